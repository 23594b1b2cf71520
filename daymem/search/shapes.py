"""What search reads of a day, a card and a note. The site's shapes have these keys and more."""

from collections.abc import Sequence
from typing import NotRequired

from typing_extensions import ReadOnly, TypedDict


class SearchedPicture(TypedDict):
    caption: NotRequired[str]


class SearchedMessage(TypedDict):
    id: str
    time: str
    session: str
    role: ReadOnly[str]
    text: str
    images: ReadOnly[Sequence[SearchedPicture]]
    title: NotRequired[str]
    speaker: NotRequired[str]
    page: NotRequired[int]


class SearchedEvent(TypedDict):
    text: str


class SearchedDay(TypedDict):
    title: str
    summary: str
    events: ReadOnly[Sequence[SearchedEvent]]
    keywords: list[str]
    entities: list[str]
    aliases: list[str]
    by: ReadOnly[str]
    messages: ReadOnly[Sequence[SearchedMessage]]


class DaySize(TypedDict):
    messages: int
    length: int  # of its searchable text, in characters


# "from" and "to" are the first and last day of a journal note. `from` cannot be written in a class.
SearchedNote = TypedDict(
    "SearchedNote",
    {
        "kind": str,
        "title": str,
        "names": list[str],
        "text": str,
        "url": str,
        "from": NotRequired[str],
        "to": NotRequired[str],
    },
)
