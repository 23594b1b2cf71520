"""What a source hands over, and the helpers that all sources use."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.core.projects import NO_CLUES, Clues
from daymem.core.shapes import Json, MessageKind, Role

UUID = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
YEARS = range(1970, 2200)


class Picture(NamedTuple):
    name: str  # for a warning
    load: Callable[[], bytes]


@dataclass
class ParsedMessage:
    """A message as its source has it."""

    where: str  # the line or conversation, for a warning
    time: datetime
    session: str
    role: Role
    text: str
    key: str = ""  # the source's id for it
    scope: str = ""  # the session, if `key` is unique only within it
    title: str = ""
    project: str = ""
    speaker: str = ""
    pictures: list[Picture] = field(default_factory=list)
    copy: bool = False  # it may have been said in another session first, which then keeps the credit
    folder: str = ""  # where the session was held, from which the project is worked out
    branch: str = ""
    clues: Clues = NO_CLUES
    continues: tuple[str, ...] = ()  # the sessions that its own was forked from, or goes on with
    kind: MessageKind = ""
    asked: str = ""
    named_by: str = ""  # without a key: the text that its id is made from, if an earlier reader kept more than `text`
    floating: bool = False  # its time had no offset, and was read in the store's zone
    hidden: bool = False  # it is no talk, but an earlier reader may have stored it as such


class Reply(NamedTuple):
    """Talk that the log holds as a tool's result."""

    role: Role
    kind: MessageKind
    text: str
    asked: str = ""


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def parsed_object(value: Any) -> Json:
    """An object that a log holds as JSON text. A model wrote it, so it may be broken."""
    try:
        return as_object(json.loads(value, strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


def branch_name(value: Any) -> str:
    """Hosts write HEAD for a detached head, and outside a repository too."""
    return "" if value == "HEAD" else as_text(value)


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def blocks_of(content: Any) -> list[Json]:
    """Content is a string or a list of blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)


def join_texts(texts: list[Any]) -> str:
    return "\n\n".join(text for text in texts if as_text(text).strip())


def listed(answer: Any) -> str:
    """An answer is a text, or a list of the choices that were made."""
    return ", ".join(map(str, answer)) if isinstance(answer, list) else as_text(answer)


def text_of(blocks: list[Json]) -> str:
    """By block type, since reasoning blocks have a `text` field too."""
    return join_texts([block.get("text") for block in blocks if block.get("type") == "text"])


def inline_picture(encoded: Any) -> Picture:
    """From base64, bare or as a `data:` URL."""
    return Picture("an inline image", lambda: base64.b64decode(as_text(encoded).rpartition(",")[2]))


def read_time(value: Any, zone: tzinfo = UTC) -> datetime:
    """ISO 8601, Unix seconds or milliseconds, or any spelling that can mean only one moment."""
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", value.strip()):
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            moment = _written_time(value.strip())
        if moment.year in YEARS:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    except (ValueError, OverflowError, OSError, AttributeError, ArithmeticError, Warning):
        pass
    raise BadInput(f"{str(value)[:40]!r} is not a time. Write it as 2026-10-27T15:00:00+08:00.")


def _written_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > 64:
            raise
    import unicodedata
    import warnings

    from dateutil import parser

    plain = re.sub("[年月]", "-", unicodedata.normalize("NFKC", text)).replace("日", " ")
    plain = re.sub(r"(上午|下午|晚上)\s*([\d:]+)", lambda m: m[2] + (" am" if m[1] == "上午" else " pm"), plain)
    plain = re.sub(r"(?:GMT|UTC)(?=[+-])", "", plain)  # dateutil reads GMT+8 as eight hours west
    year_first = bool(re.match(r"\d{4}", plain))
    # Read it both ways round and with two defaults: only a complete, unambiguous date comes out the same.
    with warnings.catch_warnings(action="error"):
        one = parser.parse(plain, default=datetime(2000, 1, 1))
        other = parser.parse(plain, default=datetime(2004, 3, 2), dayfirst=not year_first)
    if one != other or not re.search(r"\d{4}", plain):
        raise BadInput(f"the time {text!r} is ambiguous. Write it as 2026-10-27T15:00:00+08:00.")
    return one
