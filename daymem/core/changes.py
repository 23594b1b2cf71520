"""What an agent may change, as plain data: carried out at once on the writer, or sent to it from a joined device.

Each has the `date` on which it was asked for, except that a caption has its picture's. A device sends these very
fields as JSON, so they are part of the site's format.
"""

from dataclasses import dataclass, field
from typing import Literal

from daymem.core.shapes import CaptionAuthor


@dataclass(frozen=True, kw_only=True)
class ProposePin:
    kind: Literal["pin"] = "pin"
    date: str
    text: str
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class SetCaption:
    kind: Literal["caption"] = "caption"
    date: str
    picture: str
    text: str
    by: CaptionAuthor


@dataclass(frozen=True, kw_only=True)
class SaveEntry:
    kind: Literal["entry"] = "entry"
    date: str
    space: str | None = None  # None is the default space
    entry: str
    facts: list[str]
    summary: str = ""
    details: str = ""
    aliases: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class WriteJournal:
    kind: Literal["journal"] = "journal"
    date: str
    first: str
    last: str
    text: str


@dataclass(frozen=True, kw_only=True)
class SaveCore:
    kind: Literal["core"] = "core"
    date: str
    space: str | None  # None is the global core
    facts: list[str]


@dataclass(frozen=True, kw_only=True)
class CreateSpace:
    kind: Literal["space"] = "space"
    date: str
    space: str
    description: str
    aliases: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class CloseTask:
    """Only the person asks for this. See `Closing`."""

    kind: Literal["close"] = "close"
    date: str
    ids: list[str]
    until: float
    at: float


DictionaryChange = SaveEntry | WriteJournal | SaveCore | CreateSpace
Change = ProposePin | SetCaption | CloseTask | DictionaryChange
