"""Takes out of a picture's file all but what is needed to show it, and copies the image data as it is.

Pillow can only encode a picture anew, which costs quality. So each format's parts are walked here, and only the kinds
that are known to be needed stay: a location can be in EXIF, XMP, IPTC, a comment, a preview or an appended video.
"""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from daymem.core.errors import BadInput
from daymem.core.patterns import regex

EXIF_ORIENTATION = 0x0112

JPEG_MARKER = regex(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # the others have no length, or stand inside a scan
JPEG_JFIF, JPEG_EXIF, JPEG_SCAN, JPEG_END = 0xE0, 0xE1, 0xDA, 0xD9
JPEG_CODING = range(0xC0, 0xE0)
JPEG_COLOUR = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_IMAGE = (b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"bKGD", b"pHYs", b"acTL", b"fcTL", b"fdAT")
PNG_COLOUR = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"sBIT", b"cICP", b"mDCV", b"cLLI")

WEBP_IMAGE = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
WEBP_HAS_EXIF, WEBP_HAS_XMP = 0x08, 0x04

GIF_FRAME, GIF_EXTENSION = b",", b"!"
GIF_NEEDED_EXTENSIONS = (b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0", b"!\xff\x0bICCRGBG1012")

AVIF_TOP_BOXES = (b"ftyp", b"meta", b"moov", b"mdat")
AVIF_USER_BOXES = (b"udta", b"uuid", b"xml ", b"bxml", b"ilst", b"udes", b"free", b"skip")
AVIF_CONTAINERS = {b"moov": 0, b"trak": 0, b"meta": 4, b"iprp": 0, b"ipco": 0}  # and the bytes before their first box
AVIF_IMAGE_ITEMS = (b"av01", b"grid", b"iovl", b"iden", b"tmap", b"sato")


def without_metadata(data: bytes) -> bytes:
    """Keeps orientation, colour profile, transparency and animation. Doing it twice changes nothing more."""
    with suppress(OSError, ValueError, SyntaxError, EOFError, LookupError, RecursionError, struct.error):
        for signature, clean in ((b"\xff\xd8", _clean_jpeg), (PNG_SIGNATURE, _clean_png), (b"RIFF", _clean_webp)):
            if data.startswith(signature):
                return clean(data, _orientation_exif(data))
        if data.startswith(b"GIF"):
            return _clean_gif(data)
        if data.startswith(b"ftyp", 4):
            return _clean_avif(data)
        if data.startswith(b"BM"):  # it has no place for metadata
            return data
    raise BadInput("it is not a readable picture")


def _orientation_exif(data: bytes) -> bytes:
    """Returns an EXIF block with the orientation alone, or nothing for an upright picture."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # ingest has applied daymem's own limit
    orientation = None
    despite_broken_exif = suppress(OSError, ValueError, SyntaxError, struct.error)  # such a picture can still be shown
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image, despite_broken_exif:
        # A PNG's own `getexif` decodes the whole picture, in case EXIF follows it.
        exif = image.getexif() if b"eXIf" in data else Image.Image.getexif(image)
        orientation = exif.get(EXIF_ORIENTATION)
    if not isinstance(orientation, int) or not 2 <= orientation <= 8:
        return b""
    one_short_value = struct.pack(">HHIHxx", EXIF_ORIENTATION, 3, 1, orientation)
    return b"MM\0*\0\0\0\x08\0\x01" + one_short_value + bytes(4)


def _clean_jpeg(data: bytes, exif: bytes) -> bytes:
    jfif = b""
    kept = []
    match = JPEG_MARKER.search(data)
    while match and (marker := match[0][1]) != JPEG_END:  # of the file's first picture
        start = match.end()
        end = start + int.from_bytes(data[start : start + 2])
        content = data[start + 2 : end]
        match = JPEG_MARKER.search(data, end)
        if marker == JPEG_JFIF and content.startswith(b"JFIF\0"):
            jfif = _jpeg_segment(marker, content[:12].ljust(14, b"\0"))  # the rest is a preview
        elif marker in JPEG_CODING or (marker in JPEG_COLOUR and content.startswith(JPEG_COLOUR[marker])):
            kept.append(_jpeg_segment(marker, content))
        if marker == JPEG_SCAN:  # the image data follows it
            kept.append(data[end : match.start() if match else None])
    if exif:
        kept.insert(0, _jpeg_segment(JPEG_EXIF, b"Exif\0\0" + exif))
    return b"".join([b"\xff\xd8", jfif, *kept, b"\xff\xd9"])


def _jpeg_segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _clean_png(data: bytes, exif: bytes) -> bytes:
    kept = [PNG_SIGNATURE]
    start = len(PNG_SIGNATURE)
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + length + 12
        if kind == b"IEND" or end > len(data):
            break
        if kind in PNG_IMAGE or kind in PNG_COLOUR:
            kept.append(data[start:end])
        if kind == b"IHDR" and exif:
            kept.append(_png_chunk(b"eXIf", exif))
        start = end
    return b"".join([*kept, _png_chunk(b"IEND", b"")])


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _clean_webp(data: bytes, exif: bytes) -> bytes:
    kept = bytearray()
    start = 12
    riff_end = min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while start + 8 <= riff_end:
        kind, length = struct.unpack_from("<4sI", data, start)
        if kind in WEBP_IMAGE:
            kept += _webp_chunk(kind, data[start + 8 : start + 8 + length])
        start += 8 + length + length % 2
    if kept.startswith(b"VP8X"):  # only this form can have metadata, which its flags announce
        kept[8] &= ~(WEBP_HAS_EXIF | WEBP_HAS_XMP)
        if exif:
            kept[8] |= WEBP_HAS_EXIF
            kept += _webp_chunk(b"EXIF", exif)
    return _webp_chunk(b"RIFF", b"WEBP" + kept)


def _webp_chunk(kind: bytes, content: bytes) -> bytes:
    return kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)


def _clean_gif(data: bytes) -> bytes:
    start = 13 + _gif_palette_size(data[10])
    kept = [data[:start]]
    with suppress(IndexError):  # the file ends within a later frame
        while (kind := data[start : start + 1]) not in (b";", b""):
            end = start + 1
            if kind == GIF_FRAME:
                end = _gif_block_end(data, start + 11 + _gif_palette_size(data[start + 9]))
            elif kind == GIF_EXTENSION:
                end = _gif_block_end(data, start + 2)
            if kind == GIF_FRAME or data.startswith(GIF_NEEDED_EXTENSIONS, start):
                kept.append(data[start:end])
            start = end
    return b"".join([*kept, b";"])


def _gif_palette_size(flags: int) -> int:
    return 3 << (flags & 7) + 1 if flags & 0x80 else 0


def _gif_block_end(data: bytes, start: int) -> int:
    while data[start]:
        start += data[start] + 1
    return start + 1


class _Box(NamedTuple):
    kind: bytes
    start: int
    content: int  # where its header ends
    end: int


def _clean_avif(data: bytes) -> bytes:
    """Its parts point to each other by position, so what goes is overwritten with zeros where it stands."""
    end = max(box.end for box in _boxes(data, 0, len(data)) if box.kind in AVIF_TOP_BOXES)
    file = bytearray(data[:end])
    for box in _boxes(data, 0, end):
        _blank_metadata_in(file, box, is_unknown=box.kind not in AVIF_TOP_BOXES)
    return bytes(file)


def _boxes(data: bytes | bytearray, start: int, end: int) -> Iterator[_Box]:
    while start + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, start)
        content = start + 8
        if size == 1:  # the real size follows, in eight bytes
            size = int.from_bytes(data[content : content + 8])
            content += 8
        box_end = start + size if size else end
        if not content <= box_end <= end or (kind == b"ftyp" and start):  # the second is an appended video
            return
        yield _Box(kind, start, content, box_end)
        start = box_end


def _blank_metadata_in(file: bytearray, box: _Box, is_unknown: bool = False) -> None:
    if is_unknown or box.kind in AVIF_USER_BOXES:
        file[box.start + 4 : box.start + 8] = b"free"
        _blank(file, box.content, box.end)
    elif box.kind in AVIF_CONTAINERS:
        children = list(_boxes(file, box.content + AVIF_CONTAINERS[box.kind], box.end))
        for child in children:
            _blank_metadata_in(file, child)
        tables = {child.kind: child for child in children}
        if box.kind == b"meta" and b"iinf" in tables:
            _blank_items(file, tables)


def _blank_items(file: bytearray, tables: dict[bytes, _Box]) -> None:
    """EXIF, XMP and previews are items beside the picture. A reader passes over an item whose type it does not know."""
    listing = tables[b"iinf"]
    previews = set()
    if references := tables.get(b"iref"):
        id_size = 4 if file[references.content] else 2
        boxes = _boxes(file, references.content + 4, references.end)
        previews = {int.from_bytes(file[box.content : box.content + id_size]) for box in boxes if box.kind == b"thmb"}
    blanked = set()
    for entry in _boxes(file, listing.content + (8 if file[listing.content] else 6), listing.end):
        id_end = entry.content + (8 if file[entry.content] > 2 else 6)
        item = int.from_bytes(file[entry.content + 4 : id_end])
        kind = file[id_end + 2 : id_end + 6]
        if kind not in AVIF_IMAGE_ITEMS or item in previews:
            blanked.add(item)
            _blank(file, id_end + 2, entry.end, b"free")
    for item, start, end in _item_extents(file, tables):
        if item in blanked:
            _blank(file, start, end)


def _item_extents(file: bytearray, tables: dict[bytes, _Box]) -> Iterator[tuple[int, int, int]]:
    """Reads the `iloc` box, and yields each piece of an item's data as the item's id, a start and an end."""
    table = io.BytesIO(file[tables[b"iloc"].content : tables[b"iloc"].end])

    def read(size: int) -> int:
        if len(field := table.read(size)) < size:
            raise EOFError
        return int.from_bytes(field)

    version = read(4) >> 24
    offset_size, length_size = divmod(read(1), 16)
    base_size, index_size = divmod(read(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(read(id_size)):
        item = read(id_size)
        is_in_idat = version > 0 and read(2) & 15 == 1
        read(2)  # the data reference
        base = read(base_size)
        if is_in_idat:
            base += tables[b"idat"].content
        for _ in range(read(2)):
            read(index_size if version else 0)
            start = base + read(offset_size)
            yield item, start, start + read(length_size)


def _blank(file: bytearray, start: int, end: int, opening: bytes = b"") -> None:
    length = len(file[start:end])
    file[start:end] = opening.ljust(length, b"\0")[:length]
