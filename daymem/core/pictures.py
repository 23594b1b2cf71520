"""A picture is named by the hash of its bytes. Pillow is imported only when one is opened."""

import io
import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core.errors import BadInput
from daymem.core.patterns import regex

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

PICTURE_FILE = regex(r"[0-9a-f]{64}\.(?:png|jpg|gif|webp|bmp|avif)")
THUMBNAIL = (720, 720)
LONG = 2.5  # a picture that is so many times as high as it is wide is a scrolled screenshot
MOST_PIECES = 8


def picture_id(name: str) -> str:
    """The hash in a picture's file name."""
    return name.partition(".")[0]


def is_long(size: tuple[int, int]) -> bool:
    width, height = size
    return height > LONG * width


def make_thumbnail(source: Path, box: tuple[int, int] = THUMBNAIL, kind: str = "WEBP") -> tuple[bytes, tuple[int, int]]:
    """Of a long picture, its top."""
    picture = _upright(source, box)
    if is_long(picture.size):
        picture = picture.crop((0, 0, picture.width, picture.width * 4 // 3))
    picture.thumbnail(box)
    return _encoded(picture, kind), picture.size


def readable_pieces(source: Path, box: tuple[int, int], kind: str) -> list[bytes]:
    """The whole picture. A long one is cut, top to bottom, since shrunk whole it could not be read."""
    picture = _upright(source, box)
    count = min(MOST_PIECES, math.ceil(picture.height / max(box[1], picture.width))) if is_long(picture.size) else 1
    pieces = []
    for number in range(count):
        top, bottom = (picture.height * edge // count for edge in (number, number + 1))
        piece = picture.crop((0, top, picture.width, bottom))
        piece.thumbnail(box)
        pieces.append(_encoded(piece, kind))
    return pieces


def _upright(source: Path, box: tuple[int, int]) -> "Picture":
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # ingest has applied daymem's own limit
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
            image.draft(None, box)
            mode = "RGBA" if image.has_transparency_data else "RGB"
            # A palette cannot be resampled, and 16-bit grey would be clipped to white.
            small = image.point(lambda value: value / 256) if image.mode.startswith("I") else image
            can_resample = small.mode in ("RGB", "RGBA", "L") and mode in (small.mode, "RGB")
            if not can_resample:
                small = small.convert(mode)
            if max(small.size) <= LONG * min(small.size):
                small.thumbnail(box)  # early, to spare memory
            return ImageOps.exif_transpose(small).convert(mode)
    except (OSError, ValueError, SyntaxError, EOFError):
        raise BadInput(f"{source} is not a readable picture, so the diary shows its message without it.") from None


def _encoded(picture: "Picture", kind: str) -> bytes:
    """With no metadata, so no location. JPEG has no transparency, so it gets a ground on which its lines show."""
    from PIL import Image, ImageStat

    if kind == "JPEG" and picture.mode == "RGBA":
        lines = ImageStat.Stat(picture.convert("L"), picture.getchannel("A"))
        are_light = lines.count[0] and lines.mean[0] > 200
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "black" if are_light else "white"), picture)
        picture = picture.convert("RGB")
    picture.info.clear()
    buffer = io.BytesIO()
    picture.save(buffer, kind, quality=82, method=3)
    return buffer.getvalue()
