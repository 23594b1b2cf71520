"""The shapes that the layers share."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from daymem.errors import DaymemError

STORE_FORMAT = 1
SITE_FORMAT = 1

Json = dict[str, Any]

ROLES = ("user", "assistant", "tool")
MESSAGE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
PICTURE_FILE = re.compile(r"[0-9a-f]{64}\.(?:png|jpg|gif|webp|bmp|avif)")
WRITTEN_DATE = re.compile(r"(\d{4})\s*[-/.年]?\s*(\d\d?)\s*(?:[-/.月]\s*|(?<=\d{6}))(\d\d?)\s*[日号]?")


@dataclass(slots=True)
class Message:
    """One thing that was said: a line of level 3."""

    id: str
    time: datetime
    session: str
    role: str
    text: str
    source: str
    title: str = ""  # of the session
    project: str = ""
    speaker: str = ""
    order: int = 0  # among the messages of a session that share one time
    images: list[str] = field(default_factory=list)  # names in media/<date>/
    extra: Json = field(default_factory=dict)  # keys that are not ours

    @property
    def day(self) -> str:
        return self.time.date().isoformat()

    def sort_key(self) -> tuple[datetime, str, int, str]:
        return self.time, self.session, self.order, self.id

    def to_json(self) -> Json:
        record: Json = {"id": self.id, "time": self.time.isoformat(), "session": self.session}
        record |= {"role": self.role, "text": self.text, "source": self.source}
        optional = {"title": self.title, "project": self.project, "speaker": self.speaker}
        record |= {key: value for key, value in (optional | {"order": self.order}).items() if value}
        if self.images:
            record["images"] = self.images
        return record | self.extra

    @classmethod
    def from_json(cls, record: Any) -> "Message":
        """Raises ValueError for anything but a message that daymem wrote."""
        try:
            rest = dict(record)
            time, order, images = datetime.fromisoformat(rest.pop("time")), rest.pop("order", 0), rest.pop("images", [])
            texts = [rest.pop(key) for key in ("id", "session", "role", "text", "source")]
            texts += [rest.pop(key, "") for key in ("title", "project", "speaker")]
            sound = all(type(text) is str for text in texts) and type(order) is int and type(images) is list
            named = MESSAGE_ID.fullmatch(texts[0]) and all(PICTURE_FILE.fullmatch(name) for name in images)
            if sound and named and time.tzinfo and texts[2] in ROLES:
                return cls(texts[0], time, *texts[1:], order, images, rest)  # type: ignore[call-arg]
        except (KeyError, TypeError):
            pass
        raise ValueError("not a daymem message")


class Event(NamedTuple):
    text: str
    message: str = ""  # the id of the message that it came from


@dataclass
class Entry:
    """Levels 1 and 2 of a day."""

    title: str = ""
    summary: str = ""
    events: list[Event] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)  # other words that someone might search with
    by: str = "offline"  # or "model", or "user" once a person has edited it
    digest: str = ""  # of the messages that it was made from
    in_progress: bool = False


def parse_day(text: str) -> date:
    """A full date, year first, in any of its usual spellings."""
    match = WRITTEN_DATE.fullmatch(text.strip())
    try:
        if match:
            return date(*map(int, match.groups()))
    except ValueError:
        pass
    raise DaymemError(f"{text[:40]!r} is not a date. Write it as YYYY-MM-DD.")


def count_han(text: str) -> int:
    return len(re.findall("[\u3400-\u9fff]", text))  # not compiled at import: so wide a class takes milliseconds


def is_chinese(text: str) -> bool:
    """Whether Chinese carries a text, counting one character as a word's worth of three letters."""
    return 3 * count_han(text) >= max(1, len(re.findall("[A-Za-z]", text)))


def one_line(text: str, limit: int) -> str:
    """Collapse white space, and cut to `limit` characters, at a word's end where there is one."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    cut = re.sub(r"(?<=.{8}) [A-Za-z0-9']*$", "", text[: limit - 1])
    return cut.rstrip(" ,，、;；:：") + "…"


def estimate_tokens(text: str) -> int:
    """On the high side for current models: one token for each wide character, and for three of ASCII."""
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    return wide + (len(text) - wide + 2) // 3
