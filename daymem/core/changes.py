"""What an agent may change, as plain data: carried out at once on the writer, or sent to it from a joined device.

A device sends these very fields as JSON, with the tag as `kind`, so they are part of the site's format.
"""

from typing import cast

import msgspec

from daymem.core.files import checked
from daymem.core.shapes import CaptionAuthor


class DatedChange(msgspec.Struct, tag_field="kind"):
    date: str  # the day on which it was asked for; for a caption, the day of its picture


class ProposePin(DatedChange, tag="pin"):
    text: str
    reason: str = ""


class SetCaption(DatedChange, tag="caption"):
    picture: str
    text: str
    by: CaptionAuthor


class SaveEntry(DatedChange, tag="entry", kw_only=True):
    space: str | None = None  # None is the default space
    entry: str
    facts: list[str]
    summary: str = ""
    details: str = ""
    aliases: list[str] = []
    related: list[str] = []


class WriteJournal(DatedChange, tag="journal"):
    first: str
    last: str
    text: str


class SaveCore(DatedChange, tag="core"):
    space: str | None  # None is the global core
    facts: list[str]


class CreateSpace(DatedChange, tag="space"):
    space: str
    description: str
    aliases: list[str] = []


class CloseTask(DatedChange, tag="close"):
    """Only the person asks for this. See `Closing`."""

    ids: list[str]
    until: float
    at: float


DictionaryChange = SaveEntry | WriteJournal | SaveCore | CreateSpace
Change = ProposePin | SetCaption | CloseTask | DictionaryChange


def parse_change(record: object) -> Change:
    """Decode a change that a device has sent. Raises BadInput if it is none."""
    return checked(cast(type[Change], Change), record)
