"""One file of the index: valid JSON, laid out in lines so that Python reads only what a query needs.

    {"format":3,"month":"2026-10","days":[...],     the head: the card of each day
    "extras":[...],                                 the cards' extras, which only the page builder needs
    "terms":{
    "一":" :%% 下:%$",                              one group of postings a line, sorted by key
    ...
    }}

The browser parses the whole file, so this module has no twin there.
"""

import mmap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
from typing_extensions import TypedDict

from daymem.core.files import json_bytes, utf8
from daymem.site.folder import Unusable, check_format, site_json
from daymem.site.shapes import Card, CardExtras, FullCard, IndexHead

Buffer = bytes | mmap.mmap
CLOSING = b"}}"


class ShardHead(TypedDict):
    month: str  # the name of its batch. Every release looks for this key, to tell a newer index from a broken one
    days: list[Card]


class Layout(NamedTuple):
    groups: int  # where the first group's line starts
    end: int  # where the closing line starts

    def fits(self, buffer: Buffer) -> bool:
        """Whether a file still has this length. Its closing line may end in nothing, LF or CRLF."""
        return 0 <= len(buffer) - self.end - len(CLOSING) <= 2


@contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """Held only for a moment, since Windows cannot replace a mapped file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as buffer:
        yield buffer


def encode_shard(head: ShardHead, extras: list[CardExtras], groups: Mapping[str, str]) -> bytes:
    # Terms are letters and digits, and postings avoid `"` and `\`, so nothing here needs escaping.
    lines = ",\n".join(f'"{first}":"{group}"' for first, group in groups.items())
    return _head_line(head) + b'"extras":' + json_bytes(extras) + utf8(f',\n"terms":{{\n{lines}\n}}}}\n')


def empty_shard() -> bytes:
    return encode_shard(ShardHead(month="", days=[]), [], {})


def with_site_head(shard: bytes, site_head: IndexHead) -> bytes:
    """The newest batch as `index.json` holds it: its head also describes the whole site."""
    line, _, rest = shard.partition(b"\n")
    head = _parse_lines(line)
    return _head_line({"month": head["month"], "days": head["days"], **site_head}) + rest


def _head_line(head: Mapping[str, object]) -> bytes:
    return site_json(head).removesuffix(b"}") + b",\n"


def _parse_lines(first_lines: bytes) -> Any:
    """The object that a shard's first lines would be if nothing followed them."""
    return msgspec.json.decode(first_lines.rstrip(b",\r\n") + b"}")


def read_head(buffer: Buffer, oldest_format: int) -> tuple[ShardHead, Layout]:
    """Raises Unusable for a file that is cut short, damaged or of another format."""
    extras = buffer.find(b"\n", 0) + 1
    try:
        head = _parse_lines(buffer[:extras])
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Unusable("is incomplete") from None
    check_format(head.get("format"), oldest_format)
    terms = buffer.find(b"\n", extras) + 1
    groups = buffer.find(b"\n", terms) + 1
    tail = buffer[-6:]
    if not tail.rstrip().endswith(b"\n" + CLOSING) or groups <= extras or not isinstance(head.get("days"), list):
        raise Unusable("is incomplete")
    return head, Layout(groups, len(buffer) - len(tail) + tail.rindex(CLOSING))


def read_full_cards(shard: IO[bytes]) -> list[FullCard]:
    """For the writer, which needs only the first two lines of a file that it trusts."""
    start = _parse_lines(shard.readline() + shard.readline())
    return [card | extras for card, extras in zip(start["days"], start["extras"], strict=True)]


def find_group(buffer: Buffer, layout: Layout, first: str) -> str:
    """Binary search over the lines; UTF-8 sorts as its characters do."""
    wanted, low, high = b'"' + utf8(first) + b'"', layout.groups, layout.end
    while low < high:
        start = max(low, buffer.rfind(b"\n", low, (low + high) // 2) + 1)
        end, key = buffer.find(b"\n", start), buffer[start : start + len(wanted)]
        if key == wanted:
            return buffer[start + len(wanted) + 2 : end].rpartition(b'"')[0].decode("utf-8", "replace")
        low, high = (max(end, start) + 1, high) if key < wanted else (low, start)
    return ""
