"""The shapes that the layers share. `docs/architecture.md` has the glossary."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, get_args

from typing_extensions import TypedDict

from daymem.core.pictures import PICTURE_FILE

# Only for foreign data where it enters: a log's row, a host's request, a file that a person may have edited.
Json = dict[str, Any]

Role = Literal["user", "assistant", "tool"]
EntryAuthor = Literal["offline", "model", "user"]
CaptionAuthor = Literal["model", "agent", "user"]

ROLES: tuple[Role, ...] = get_args(Role)
# In both, a later author outranks an earlier one.
ENTRY_AUTHORS: tuple[EntryAuthor, ...] = get_args(EntryAuthor)
CAPTION_AUTHORS: tuple[CaptionAuthor, ...] = get_args(CaptionAuthor)

MESSAGE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


class MessageRecord(TypedDict):
    """What the store and the site both write of a message."""

    id: str
    time: str
    session: str
    role: Role
    text: str
    source: str
    title: NotRequired[str]
    project: NotRequired[str]
    speaker: NotRequired[str]
    order: NotRequired[int]


@dataclass(slots=True)
class Message:
    """One thing that was said: a line of level 3."""

    id: str
    time: datetime
    session: str
    role: Role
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

    def record(self) -> MessageRecord:
        record = MessageRecord(
            id=self.id,
            time=self.time.isoformat(),
            session=self.session,
            role=self.role,
            text=self.text,
            source=self.source,
        )
        if self.title:
            record["title"] = self.title
        if self.project:
            record["project"] = self.project
        if self.speaker:
            record["speaker"] = self.speaker
        if self.order:
            record["order"] = self.order
        return record

    def to_json(self) -> dict[str, object]:
        images = {"images": self.images} if self.images else {}
        return {**self.record(), **images, **self.extra}

    @classmethod
    def from_json(cls, record: Any) -> "Message":
        """Raises ValueError for anything but a message that daymem wrote."""
        try:
            rest = dict(record)
            message = cls(
                id=rest.pop("id"),
                time=datetime.fromisoformat(rest.pop("time")),
                session=rest.pop("session"),
                role=rest.pop("role"),
                text=rest.pop("text"),
                source=rest.pop("source"),
                title=rest.pop("title", ""),
                project=rest.pop("project", ""),
                speaker=rest.pop("speaker", ""),
                order=rest.pop("order", 0),
                images=rest.pop("images", []),
                extra=rest,
            )
            if message._is_sound():
                return message
        except (KeyError, TypeError):
            pass
        raise ValueError("not a daymem message")

    def _is_sound(self) -> bool:
        """Checked by hand, since a joined device's searches read messages and must not wait for pydantic."""
        texts = (self.session, self.text, self.source, self.title, self.project, self.speaker)
        typed = set(map(type, texts)) == {str} and type(self.order) is int and type(self.images) is list
        # The id and the pictures' names become parts of links and paths.
        safe = MESSAGE_ID.fullmatch(self.id) and all(map(PICTURE_FILE.fullmatch, self.images))
        return bool(typed and safe and self.time.tzinfo and self.role in ROLES)


class Caption(NamedTuple):
    text: str
    by: CaptionAuthor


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
    by: EntryAuthor = "offline"  # "user" once a person has edited it
    digest: str = ""  # of the messages that it was made from
    in_progress: bool = False

    def outranks(self, other: "DayEntry") -> bool:
        return ENTRY_AUTHORS.index(self.by) > ENTRY_AUTHORS.index(other.by)
