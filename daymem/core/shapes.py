"""The shapes that the layers share."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from daymem.core.pictures import PICTURE_FILE

STORE_FORMAT = 1
SITE_FORMAT = 1

Json = dict[str, Any]

ROLES = ("user", "assistant", "tool")
MESSAGE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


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
class DayEntry:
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
