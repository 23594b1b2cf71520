"""Draws the demo's pictures into `daymem/demo/pictures/`: `python tests/support/demo_pictures.py`."""

import io
import math
import random
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from PIL.ImageDraw import ImageDraw as Pen

WIDTH, HEIGHT = 1800, 1200  # drawn large and halved, for smooth edges
WAVES = ((80, 330 / 0.8), (36, 330 / 2.1), (11, 330 / 5.3))  # the heights and widths that add up to a skyline


def draw(name: str) -> bytes:
    top, bottom, paint = SCENES[name]
    image = ImageOps.colorize(Image.linear_gradient("L").resize((WIDTH, HEIGHT)), top, bottom)
    paint(ImageDraw.Draw(image, "RGBA"))
    buffer = io.BytesIO()
    image.reduce(2).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def ridges(pen: Pen, seed: int, top: int, step: int, *colours: str, floor: int = HEIGHT) -> None:
    chance = random.Random(seed)
    for number, colour in enumerate(colours):
        waves = [(chance.uniform(0, 6), height, width) for height, width in WAVES]
        skyline = []
        for x in range(0, WIDTH + 9, 9):
            y = top + number * step + sum(height * math.sin(phase + x / width) for phase, height, width in waves)
            skyline.append((x, min(y, floor)))
        pen.polygon([*skyline, (WIDTH, floor), (0, floor)], colour)


def sunrise(pen: Pen) -> None:
    for radius, colour in ((330, "#fff3d622"), (230, "#fff3d644"), (140, "#fff3d6")):
        pen.circle((1180, 440), radius, colour)
    ridges(pen, 4, 560, 130, "#d9977f", "#b07473", "#7d5a6b", "#4e4258", "#2e2b40")


def tea_hills(pen: Pen) -> None:
    ridges(pen, 9, 380, 110, "#b5cbc0", "#8fb3a0")
    for top, colour in zip(range(640, HEIGHT, 66), cycle(["#6a9a6b", "#47784f"])):
        ridges(pen, 2, top, 0, colour)


def lake(pen: Pen) -> None:
    pen.circle((520, 430), 105, "#fff0cf")
    ridges(pen, 7, 520, 90, "#a98a9c", "#6f6485", floor=760)
    pen.rectangle((0, 760, WIDTH, HEIGHT), "#4d5679")
    for row in range(11):
        half = 150 - row * 9 + row % 3 * 26
        pen.rounded_rectangle((520 - half, 785 + row * 34, 520 + half, 795 + row * 34), 5, "#ffe3b599")
    pen.polygon([(1130, 930), (1450, 930), (1395, 975), (1185, 975)], "#22243a")
    pen.pieslice((1220, 865, 1360, 995), 180, 360, "#22243a")


def cat(pen: Pen) -> None:
    pen.rounded_rectangle((380, 90, 1420, 900), 16, "#cfe3ea", "#fffaf0", 26)
    pen.line((900, 90, 900, 900), "#fffaf0", 20)
    pen.rectangle((260, 880, 1540, 950), "#b98f66")
    pen.ellipse((700, 600, 1250, 930), "#e09a4c")
    pen.arc((960, 700, 1370, 1080), 300, 110, "#cf853a", 58)
    pen.polygon([(585, 640), (610, 470), (735, 620)], "#d68c3e")  # the ears
    pen.polygon([(745, 640), (870, 470), (895, 620)], "#d68c3e")
    pen.ellipse((570, 560, 910, 850), "#e8a659")
    for x in (640, 770):
        pen.arc((x, 660, x + 70, 720), 10, 170, "#5a3a1e", 10)
    pen.polygon([(720, 740), (760, 740), (740, 766)], "#a8523c")
    for x in (980, 1060, 1140):
        pen.arc((x - 70, 615, x + 40, 820), 280, 350, "#c47a30", 22)


def coffee(pen: Pen) -> None:
    pen.circle((925, 625), 440, "#00000022")
    pen.circle((900, 600), 440, "#f3ede2")
    pen.rounded_rectangle((1150, 545, 1400, 655), 55, "#2f5d62")
    for radius, colour in ((315, "#2f5d62"), (278, "#fffaf0"), (255, "#8a5329"), (225, "#b5783f")):
        pen.circle((900, 600), radius, colour)
    for x in (835, 965):
        pen.circle((x, 560), 88, "#fdf3e0")
    pen.polygon([(765, 614), (1035, 614), (900, 765)], "#fdf3e0")


def tomatoes(pen: Pen) -> None:
    chance = random.Random(3)
    pen.rectangle((0, 1080, WIDTH, HEIGHT), "#c9b79c")
    for x in (480, 920, 1340):
        pen.line((x, 860, x, 230), "#4c7a43", 16)
        for y in range(250, 760, 62):
            side = chance.choice((-190, 0))
            pen.ellipse((x + side, y, x + side + 190, y + 66), chance.choice(("#5f9150", "#79a862", "#4c7a43")))
        for y in range(400, 790, 95):
            pen.circle((x + chance.randint(-85, 85), y), 40, chance.choice(("#d9482b", "#d9482b", "#ec9a3c")))
        pen.polygon([(x - 150, 850), (x + 150, 850), (x + 110, 1110), (x - 110, 1110)], "#b9643f")


def bars(pen: Pen, heights: tuple[int, ...], colour: str) -> None:
    for y in range(240, 1041, 200):
        pen.line((160, y, 1640, y), "#00000022", 4)
    step = 1400 // len(heights)
    for number, height in enumerate(heights):
        shade = colour if number == len(heights) - 1 else colour + "77"
        pen.rounded_rectangle((230 + number * step, 1040 - height, 160 + (number + 1) * step, 1040), 14, shade)


# The background's colour at the top and at the bottom, and what paints the rest.
SCENES: dict[str, tuple[str, str, Callable[[Pen], None]]] = {
    "sunrise": ("#f0b48c", "#fde6c0", sunrise),
    "tea": ("#dfeae8", "#f7f3df", tea_hills),
    "lake": ("#8c86ad", "#ffd9a8", lake),
    "cat": ("#efe2cd", "#e2cfb2", cat),
    "coffee": ("#c9a176", "#a87c52", coffee),
    "tomatoes": ("#cfe5ee", "#f6f1e0", tomatoes),
    "latency": ("#fbfaf7", "#f1eee7", lambda pen: bars(pen, (790, 760, 430, 260, 70), "#2f5d8a")),
    "mileage": ("#fbfaf7", "#f1eee7", lambda pen: bars(pen, (330, 410, 180, 470, 590, 720), "#a8402a")),
}


if __name__ == "__main__":
    for name in SCENES:
        (Path(__file__).parents[2] / "daymem" / "demo" / "pictures" / f"{name}.jpg").write_bytes(draw(name))
