"""Tells a file that is not text at all from text in another encoding, since they need different advice."""

import codecs
import re
from pathlib import Path

from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.ingest.lines import ZSTD_MAGIC
from daymem.ingest.sources import ACCEPTED

KINDS = {
    "a PNG picture": rb"\x89PNG",
    "a JPEG picture": rb"\xff\xd8\xff",
    "a GIF picture": rb"GIF8[79]a",
    "a WebP picture": rb"RIFF.{4}WEBP",
    "a BMP picture": rb"BM.{4}\0{4}",
    "a TIFF picture": rb"II\*\0|MM\0\*",
    "an AVIF picture": rb"\0.{3}ftypavi[fs]",
    "a HEIC picture": rb"\0.{3}ftyp(?:hei[cx]|mif1)",
    "a sound or video file": rb"\0.{3}ftyp|RIFF.{4}(?:WAVE|AVI )|ID3[\2-\4]|OggS\0",
    "a PDF document": rb"%PDF-",
    "an SQLite database": rb"SQLite format 3\0",
}
ARCHIVES = {
    "a gzip archive": rb"\x1f\x8b",
    "a bzip2 archive": rb"BZh\d1AY&SY",
    "an xz archive": rb"\xfd7zXZ",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ][0 ][0\0]",
}
# Control characters, but for white space and those in terminal output.
CONTROL = regex("[\x00-\x06\x0e-\x19\x1c-\x1f]")
RECORD_START = regex(rb'(?:\A(?:\xef\xbb\xbf)?|\n)[\0 \t\r\[]*\{\s*"')
WIDE_ENCODINGS = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def refuse_binary(path: Path, start: bytes) -> None:
    """Raises BadInput unless `start`, the file's first 4096 bytes, is that of a zip, zstd or text in any encoding."""
    if start.startswith((b'{"', b"PK", ZSTD_MAGIC)):
        return
    if kind := _kind(start, ARCHIVES):
        raise BadInput(f"{path} is {kind}, not a chat log or export. Unpack it and ingest what it holds.")
    if kind := _kind(start, KINDS):
        raise BadInput(f"{path} is {kind}, not a chat log or export. {ACCEPTED}")
    # The log reader goes on after a damaged first block.
    if path.suffix not in (".zst", ".zstd") and not _may_be_text(start):
        raise BadInput(f"{path} is a binary file, not a chat log or export. {ACCEPTED}")


def _kind(start: bytes, signatures: dict[str, bytes]) -> str | None:
    for kind, signature in signatures.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    return None


def _may_be_text(start: bytes) -> bool:
    # A crash leaves NULs or other rubbish in a log whose other lines can be read.
    if not start.strip(b"\0") or RECORD_START.search(start):
        return True
    if not CONTROL.search(start.decode("latin-1")):
        return True
    return any(_is_wide_text(start, encoding) for encoding in WIDE_ENCODINGS)


def _is_wide_text(start: bytes, encoding: str) -> bool:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(start)  # `start` may end inside a character
    except UnicodeDecodeError:
        return False
    # Almost any two bytes are some character, so it must also begin with a byte order mark or with ASCII.
    return (text.startswith("\ufeff") or text[:1].isascii()) and not CONTROL.search(text)
