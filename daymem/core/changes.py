"""What an agent may change, as plain data: carried out at once on the writer, or sent to it from a joined device.

A device sends these very fields as JSON, with the tag as `kind`, so they are part of the site's format.
"""

from typing import cast

import msgspec

from daymem.core.checking import checked
from daymem.core.shapes import CaptionAuthor


class DatedChange(msgspec.Struct, tag_field="kind", kw_only=True):
    date: str  # the day on which it was asked for; for a caption, the day of its picture


class ProposePin(DatedChange, tag="pin", kw_only=True):
    text: str
    reason: str = ""


class SetCaption(DatedChange, tag="caption", kw_only=True):
    picture: str
    text: str
    by: CaptionAuthor


class SaveEntry(DatedChange, tag="entry", kw_only=True):
    space: str | None = None  # None is the default space
    entry: str
    facts: list[str]
    summary: str = ""
    details: str = ""
    aliases: list[str] = msgspec.field(default_factory=list)
    related: list[str] = msgspec.field(default_factory=list)


class WriteJournal(DatedChange, tag="journal", kw_only=True):
    first: str
    last: str
    text: str


class SaveCore(DatedChange, tag="core", kw_only=True):
    space: str | None  # None is the global core
    facts: list[str]


class CreateSpace(DatedChange, tag="space", kw_only=True):
    space: str
    description: str
    aliases: list[str] = msgspec.field(default_factory=list)


class CloseTask(DatedChange, tag="close", kw_only=True):
    """Only the person asks for this. See `Closing`."""

    ids: list[str]
    until: float
    at: float


DictionaryChange = SaveEntry | WriteJournal | SaveCore | CreateSpace
Change = ProposePin | SetCaption | CloseTask | DictionaryChange


def parse_change(record: object) -> Change:
    """Decode a change that a device has sent. Raises BadInput if it is none."""
    return checked(cast(type[Change], Change), record)
