"""A picture is named by the hash of its bytes. Pillow is imported only when one is opened."""

import io
import re
import warnings
from pathlib import Path

from daymem.core.errors import BadInput

PICTURE_FILE = re.compile(r"[0-9a-f]{64}\.(?:png|jpg|gif|webp|bmp|avif)")
THUMBNAIL = (720, 720)


def picture_id(name: str) -> str:
    """The hash in a picture's file name."""
    return name.partition(".")[0]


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
            can_resample = small.mode in ("RGB", "RGBA", "L") and mode in (small.mode, "RGB")
            if not can_resample:
                small = small.convert(mode)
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
