"""One file of the index: valid JSON, laid out in lines so that Python reads only what a query needs.

    {"format":3,"month":"2026-10","hash":"...","days":[...],"blocks":[...],  the head: the card of each day
    "extras":[...],                                                          what only the page builder needs of each
    "terms":{
    "一":" :%% 下:%$",                                                       one group of postings a line, sorted by key
    ...
    }}

The groups are read in blocks of some lines. `blocks` has a string with the first key of each block, and how many bytes
before the closing line each starts. The browser parses the whole file, so this module has no twin there.
"""

import os
from bisect import bisect_right
from collections.abc import Mapping
from typing import IO, Any, NamedTuple, NotRequired

import msgspec
from typing_extensions import TypedDict

from daymem.core.files import json_bytes, utf8
from daymem.site.folder import Unusable, check_format, site_json
from daymem.site.shapes import Card, CardExtras, FullCard, IndexHead

CLOSING = b"}}"
BLOCK_BYTES = 4096


class ShardHead(TypedDict):
    month: str  # the name of its batch. Every release looks for this key, to tell a newer index from a broken one
    hash: NotRequired[str]  # see `hashes.py`
    days: list[Card]


class Layout(NamedTuple):
    size: int
    end: int  # where the closing line starts
    firsts: str  # the first key of each block
    distances: list[int]  # of each block from `end`, and then 0


def encode_shard(head: ShardHead, extras: list[CardExtras], groups: Mapping[str, str]) -> bytes:
    body = bytearray()
    firsts = ""
    starts: list[int] = []
    for first, group in groups.items():
        if not starts or len(body) + len(group) > starts[-1] + BLOCK_BYTES:
            firsts += first
            starts.append(len(body))
        # Terms are letters and digits, and postings avoid `"` and `\`, so nothing here needs escaping.
        body += utf8(f'"{first}":"{group}",\n')
    body[-2:] = b"\n"  # without the last comma
    head_line = _head_line({**head, "blocks": [firsts, [len(body) - start for start in starts]]})
    return b"".join([head_line, b'"extras":', json_bytes(extras), b',\n"terms":{\n', body, CLOSING, b"\n"])


def empty_shard() -> bytes:
    return encode_shard(ShardHead(month="", days=[]), [], {})


def with_site_head(shard: bytes, site_head: IndexHead) -> bytes:
    """Return the newest batch as `index.json` holds it: its head also describes the whole site."""
    line, _, rest = shard.partition(b"\n")
    head = _parse_lines(line)
    return _head_line({"month": head["month"], "days": head["days"], "blocks": head["blocks"], **site_head}) + rest


def _head_line(head: Mapping[str, object]) -> bytes:
    return site_json(head).removesuffix(b"}") + b",\n"


def _parse_lines(first_lines: bytes) -> Any:
    """Parse a shard's first lines as if nothing followed them."""
    return msgspec.json.decode(first_lines.rstrip(b",\r\n") + b"}")


def read_head(shard: IO[bytes], oldest_format: int) -> tuple[ShardHead, Layout]:
    """Raises Unusable for a file that is cut short, damaged or of another format."""
    line = shard.readline()
    try:
        head = _parse_lines(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Unusable("is incomplete") from None
    check_format(head.get("format"), oldest_format)
    size = shard.seek(0, os.SEEK_END)
    tail_start = shard.seek(size - len(b"\r\n}}\r\n"))
    tail = shard.read()
    if not tail.rstrip().endswith(b"\n" + CLOSING) or not isinstance(head.get("days"), list):
        raise Unusable("is incomplete")
    end = tail_start + tail.rindex(CLOSING)
    try:
        firsts, distances = msgspec.convert(head.get("blocks"), tuple[str, list[int]])
    except msgspec.ValidationError:
        firsts, distances = "", []
    fits = len(firsts) == len(distances) > 0 and min(distances) >= 0 and max(distances) <= end
    if not fits or line.endswith(b"\r\n"):  # git may rewrite the line ends, which moves the blocks
        firsts, distances = "\0", [end]  # the whole file as one block
    return head, Layout(size, end, firsts, [*distances, 0])


def read_full_cards(shard: IO[bytes]) -> list[FullCard]:
    """Read the first two lines of a file without checking them. The writer trusts its own."""
    start = _parse_lines(shard.readline() + shard.readline())
    return [card | extras for card, extras in zip(start["days"], start["extras"], strict=True)]


def read_group(shard: IO[bytes], layout: Layout, first: str) -> bytes:
    """Return the postings of the terms with this first character."""
    at = bisect_right(layout.firsts, first) - 1
    if at < 0:
        return b""
    start = shard.seek(layout.end - layout.distances[at])
    end = layout.end - layout.distances[at + 1]
    block = shard.read(max(0, end - start))
    return block.partition(utf8(f'"{first}":"'))[2].partition(b'"')[0]
