"""What search reads of a day, an index and a note. The site's shapes have these keys and more."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired, Protocol

import msgspec
from typing_extensions import ReadOnly, TypedDict

from daymem.core.conversations import Conversation
from daymem.core.shapes import ActionRecord, MessageRecord


class SearchedPicture(TypedDict):
    caption: NotRequired[str]


class SearchedMessage(MessageRecord):
    images: ReadOnly[Sequence[SearchedPicture]]
    page: NotRequired[int]


class SearchedEvent(TypedDict):
    text: str
    message: str | None


class SearchedDay(TypedDict):
    title: str
    summary: str
    events: ReadOnly[Sequence[SearchedEvent]]
    keywords: list[str]
    entities: list[str]
    aliases: list[str]
    by: ReadOnly[str]
    messages: ReadOnly[Sequence[SearchedMessage]]
    actions: NotRequired[list[ActionRecord]]
    conversations: NotRequired[list[Conversation]]
    private: NotRequired[list[str]]
    withheld: NotRequired[list[str]]


class Unit(msgspec.Struct, frozen=True, gc=False):
    """A section as the index knows it: a conversation, or a day's entry. Its number is its place in `Index.units`."""

    day: str
    place: int  # among the day's sections
    length: int  # of its searchable text, in characters
    messages: int
    project: str
    source: str
    session: str  # its key; empty for an entry
    private: bool  # or, for an entry, withheld


class Scope(NamedTuple):
    """Where to look."""

    today: str
    first: str
    last: str
    project: str  # in lower case, as is the source; empty for any
    source: str
    role: str = ""  # whose messages alone are searched

    @property
    def has_filter(self) -> bool:
        return bool(self.project or self.source or self.role)

    def admits(self, project: str, source: str) -> bool:
        return self.project in ("", project.lower()) and self.source in ("", source.lower())


Postings = dict[int, int]  # by a unit's number, a term's count in halves


class Index(Protocol):
    """What search needs of a site. `site/index.py` describes each method."""

    @property
    def units(self) -> Sequence[Unit]: ...

    def preload(self, terms: Iterable[str]) -> None: ...

    def lookup(self, term: str, prefix: bool = False) -> Postings: ...

    def words_starting(self, letter: str) -> set[str]: ...

    def load_day(self, day: str) -> SearchedDay | None: ...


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
