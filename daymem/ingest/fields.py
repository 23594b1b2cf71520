"""Reads the fields of a log's JSON, whose types nobody promises. A value of the wrong type counts as empty."""

import json
import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from daymem.core.errors import BadInput
from daymem.core.shapes import Json

YEARS = range(1970, 2200)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def nested(value: Any, *keys: str) -> Any:
    """Returns `value[key1][key2]…`, or None if a step on the way is missing or no object."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def parsed_object(value: Any) -> Json:
    """Returns an object that a log holds as JSON text. A model wrote it, so it may be broken."""
    try:
        return as_object(json.loads(value, strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


def branch_name(value: Any) -> str:
    """Returns "" for HEAD, which hosts write for a detached head, and outside a repository too."""
    return "" if value == "HEAD" else as_text(value)


def blocks_of(content: Any) -> list[Json]:
    """Returns a message's content, which may be a plain string, as a list of blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)


def join_texts(texts: list[Any]) -> str:
    """Joins the strings that are not blank, as paragraphs."""
    return "\n\n".join([text for text in texts if isinstance(text, str) and text and not text.isspace()])


def text_of(blocks: list[Json]) -> str:
    """Joins the blocks of the type `text`. Reasoning blocks have a `text` field too."""
    return join_texts([block.get("text") for block in blocks if block.get("type") == "text"])


def read_time(value: Any, zone: tzinfo = UTC) -> datetime:
    """Reads ISO 8601, Unix seconds or milliseconds, or any spelling that can mean only one moment."""
    try:
        if isinstance(value, str) and "-" not in value and re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", value.strip()):
            value = float(value)
        if type(value) in (int, float):
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            moment = _written_time(value.strip())
        if moment.year in YEARS:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    except (ValueError, OverflowError, OSError, AttributeError, ArithmeticError, Warning):
        pass
    raise BadInput(f"{str(value)[:40]!r} is not a time. Write it as 2026-10-27T15:00:00+08:00.")


def time_or(value: Any, default: datetime) -> datetime:
    return read_time(value) if value else default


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
    plain = re.sub(r"上午\s*([\d:]+)", r"\1 am", plain)
    plain = re.sub(r"(?:下午|晚上)\s*([\d:]+)", r"\1 pm", plain)
    plain = re.sub(r"(?:GMT|UTC)(?=[+-])", "", plain)  # dateutil reads GMT+8 as eight hours west
    year_first = bool(re.match(r"\d{4}", plain))
    # Read it both ways round and with two defaults: only a complete, unambiguous date comes out the same.
    with warnings.catch_warnings(action="error"):
        moment = parser.parse(plain, default=datetime(2000, 1, 1))
        other = parser.parse(plain, default=datetime(2004, 3, 2), dayfirst=not year_first)
    if moment != other or not re.search(r"\d{4}", plain):
        raise BadInput(f"the time {text!r} is ambiguous. Write it as 2026-10-27T15:00:00+08:00.")
    return moment
