"""A picture is named by the hash of its original bytes. Pillow is imported only when one is opened."""

import hashlib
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
# The end of an `outgoing_copy`: a header, the label, and two hashes. Readers pass over what follows a picture, but
# some want it to be framed as their format's padding.
COPY_LABEL, COPY_MARK_LENGTH = b"daymem: copy of ", 88
BOX_HEADER = COPY_MARK_LENGTH.to_bytes(4) + b"free"
RIFF_HEADER = b"JUNK" + (COPY_MARK_LENGTH - 8).to_bytes(4, "little")


def picture_id(name: str) -> str:
    """Returns the hash in a picture's file name."""
    return name.partition(".")[0]


def outgoing_copy(data: bytes) -> bytes:
    """Returns a picture as it may leave the store: without metadata, so without a location.

    If that changes it, it ends with the original's hash and a checksum. So it is the same picture, under the same name,
    in every store that it reaches, and one that has only half arrived is still noticed.
    """
    from daymem.core.picture_metadata import without_metadata

    original = bytes.fromhex(picture_hash(data))
    cleaned = without_metadata(data[:-COPY_MARK_LENGTH] if is_whole_copy(data) else data)
    if cleaned == data:
        return data
    marked = cleaned + (RIFF_HEADER if data.startswith(b"RIFF") else BOX_HEADER) + COPY_LABEL + original
    return marked + hashlib.sha256(marked).digest()


def is_whole_copy(data: bytes) -> bool:
    """Tells whether these bytes end with the mark of `outgoing_copy`, and fit its checksum."""
    return data[:-64].endswith(COPY_LABEL) and hashlib.sha256(data[:-32]).digest() == data[-32:]


def picture_hash(data: bytes) -> str:
    """Returns the hash that names these bytes: their own, or for a copy its original's."""
    return data[-64:-32].hex() if is_whole_copy(data) else hashlib.sha256(data).hexdigest()


def make_thumbnail(source: Path, box: tuple[int, int] = THUMBNAIL, kind: str = "WEBP") -> tuple[bytes, tuple[int, int]]:
    """Returns a small copy and its size. Of a long picture it shows the top."""
    picture = _upright(source, box)
    if picture.height > LONG * picture.width:
        picture = picture.crop((0, 0, picture.width, picture.width * 4 // 3))
    picture.thumbnail(box)
    return _encoded(picture, kind), picture.size


def readable_pieces(source: Path, box: tuple[int, int], kind: str) -> list[bytes]:
    """Returns the picture shrunk to `box`. A long one comes in pieces, since shrunk whole it could not be read."""
    picture = _upright(source, box)
    count = 1
    if picture.height > LONG * picture.width:
        count = min(MOST_PIECES, math.ceil(picture.height / max(box[1], picture.width)))
    pieces = []
    for number in range(count):
        top, bottom = picture.height * number // count, picture.height * (number + 1) // count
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
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise BadInput(f"{source} is not a readable picture, so the diary shows its message without it.") from None


def _encoded(picture: "Picture", kind: str) -> bytes:
    """Encodes without metadata, so without a location. JPEG has no transparency, and gets a contrasting ground."""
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
