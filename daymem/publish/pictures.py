"""A picture in the site: the original's bytes, and a thumbnail that is made once."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

from daymem import files
from daymem.errors import BadInput
from daymem.models import Json
from daymem.publish.output import put

THUMBNAIL = (720, 720)


def publish_picture(source: Path, site: Path, day: str) -> Json:
    from PIL import Image

    path, thumb = f"media/{day}/{source.name}", f"thumbs/{day}/{source.stem}.webp"
    if not source.is_file():
        raise BadInput(f"{source} is missing, so the diary shows its message without it.")
    size = None
    with suppress(OSError), Image.open(site / thumb) as made:
        size = made.size
    if size is None:
        data, size = make_thumbnail(source)
        put(site, thumb, data)
    if files.stamp(site / path).partition(":")[0] != str(source.stat().st_size):  # the name is the content's hash
        put(site, path, source.read_bytes())
    return {"id": source.stem, "path": path, "thumb": thumb, "width": size[0], "height": size[1]}


def make_thumbnail(source: Path, box: tuple[int, int] = THUMBNAIL, kind: str = "WEBP") -> tuple[bytes, tuple[int, int]]:
    """Upright, with its transparency, and with no metadata, so no location."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # ingest has applied daymem's own limit
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
            image.draft(None, box)
            mode = "RGBA" if image.has_transparency_data else "RGB"
            # A palette cannot be resampled, and 16-bit grey would be clipped to white.
            small = image.point(lambda value: value / 256) if image.mode.startswith("I") else image
            small = small if small.mode in ("RGB", "RGBA", "L") and mode in (small.mode, "RGB") else small.convert(mode)
            small.thumbnail(box)
            upright = ImageOps.exif_transpose(small).convert(mode)
    except (OSError, ValueError, SyntaxError, EOFError):
        raise BadInput(f"{source} is not a readable picture, so the diary shows its message without it.") from None
    upright.info.clear()
    buffer = io.BytesIO()
    if kind == "JPEG" and mode == "RGBA":
        upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    upright.save(buffer, kind, quality=82, method=3)
    return buffer.getvalue(), upright.size
