"""A data file opens with the hash of the rest of it, by which a reader tells whether it is the one in its index.

The file says so itself, since a page on file:// never sees a file's bytes, and a search reads only bits of the index.
"""

import hashlib
from pathlib import Path

from daymem.core.patterns import regex

# `month` stays second, where every release looks for it.
OPENING = regex(r'(\{"format":\d+,(?:"month":"[\d-]*",)?)(?:"hash":"([0-9a-f]{12})",)?')
OPENING_BYTES = 64


def _split(data: bytes) -> tuple[bytes, str, memoryview]:
    """Return what stands before a file's own hash, that hash if it has one, and what follows."""
    match = OPENING.match(data[:OPENING_BYTES].decode("latin-1"))
    if not match:
        return b"", "", memoryview(data)
    return data[: match.end(1)], match[2] or "", memoryview(data)[match.end() :]


def content_hash(data: bytes) -> str:
    """Return the hash of all but the file's own hash."""
    before, _, after = _split(data)
    hashed = hashlib.sha256(before)
    hashed.update(after)
    return hashed.hexdigest()[:12]


def with_own_hash(data: bytes) -> bytes:
    before, _, after = _split(data)
    return b"".join([before, f'"hash":"{content_hash(data)}",'.encode(), after])


def own_hash(data: bytes) -> str:
    """Return the hash that a file opens with, or an empty string."""
    return _split(data)[1]


def read_own_hash(path: Path) -> str:
    try:
        with path.open("rb", buffering=0) as file:
            return own_hash(file.read(OPENING_BYTES))
    except OSError:
        return ""


def file_hash(path: Path) -> str:
    """Return an empty string for a missing file."""
    return content_hash(path.read_bytes()) if path.is_file() else ""
