"""One month of the index: valid JSON, laid out in lines so that Python reads only what a query needs.

    {"format":1,"month":"2026-10","days":[...],     the head: level 1 of each day
    "shelf":[...],                                  what only the page builder needs
    "terms":{
    "一":" :%% 下:%$",                              one group of postings a line, sorted by key
    ...
    }}

The browser parses the whole file, so this module has no twin there.
"""

import json
from collections import Counter
from collections.abc import Mapping
from mmap import mmap
from typing import NamedTuple

from daymem.core.files import compact_json, utf8
from daymem.core.shapes import SITE_FORMAT, Json
from daymem.search.passages import day_passages
from daymem.search.terms import Analyser

Buffer = bytes | mmap


class Layout(NamedTuple):
    groups: int  # where the first group's line starts
    end: int  # where the closing line starts


def count_day(day: Json, analyser: Analyser, weights: Json) -> tuple[Counter[str], int]:
    """A day's terms, counted in halves, and its length."""
    passages = day_passages(day, weights)
    whole = analyser.fold("\n".join(passage.text for passage in passages if passage.weight == 1))
    half = analyser.fold("\n".join(passage.text for passage in passages if 0 < passage.weight < 1))
    return Counter(analyser.all_terms(whole) * 2 + analyser.all_terms(half)), len(whole) + len(half)


def day_card(day: Json, length: int) -> Json:
    """Level 1 as the head holds it, with the sizes that ranking needs."""
    card = {key: day[key] for key in ("date", "title", "keywords", "entities", "inProgress")}
    return card | {"events": [e["text"] for e in day["events"]], "messages": len(day["messages"]), "length": length}


def encode_shard(head: Json, shelf: list[Json], groups: Mapping[str, str]) -> bytes:
    # Terms are letters and digits, and postings avoid `"` and `\`, so nothing here needs escaping.
    lines = ",\n".join(f'"{first}":"{group}"' for first, group in groups.items())
    body = f'"shelf":{compact_json(shelf)},\n"terms":{{\n{lines}\n}}}}\n'
    return with_head(head, b"\n" + utf8(body))


def with_head(head: Json, shard: bytes) -> bytes:
    """A shard with another first line."""
    return utf8(compact_json({"format": SITE_FORMAT} | head)[:-1]) + b"," + shard[shard.index(b"\n") :]


def read_head(buffer: Buffer) -> tuple[Json, Layout]:
    """Raises ValueError, with the reason, for a file that is cut short, damaged or of another format."""
    shelf = buffer.find(b"\n", 0) + 1
    try:
        head = json.loads(buffer[:shelf].rstrip(b",\r\n") + b"}")
    except (ValueError, RecursionError):
        raise ValueError("is incomplete, damaged or from a newer daymem") from None
    if head.get("format") != SITE_FORMAT:
        raise ValueError("is from a newer daymem")
    groups = buffer.find(b"\n", buffer.find(b"\n", shelf) + 1) + 1
    tail = buffer[-6:]
    if not tail.rstrip().endswith(b"\n}}") or groups <= shelf or not isinstance(head.get("days"), list):
        raise ValueError("is incomplete")
    return head, Layout(groups, len(buffer) - len(tail) + tail.rindex(b"}}"))


def read_days(shard: bytes) -> tuple[list[Json], list[Json]]:
    """The cards and the shelf, for the writer, which needs only the first two lines of a file it trusts."""
    whole = json.loads(shard[: shard.index(b"\n", shard.index(b"\n") + 1) - 1] + b"}")
    return whole["days"], whole["shelf"]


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
