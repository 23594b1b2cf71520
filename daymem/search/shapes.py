"""What search reads of a day, a card and a note. The site's shapes have these keys and more."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired, Protocol

from typing_extensions import ReadOnly, TypedDict

from daymem.core.conversations import Conversation


class SearchedPicture(TypedDict):
    caption: NotRequired[str]


class SearchedMessage(TypedDict):
    id: str
    time: str
    session: str
    role: ReadOnly[str]
    text: str
    images: ReadOnly[Sequence[SearchedPicture]]
    source: str
    project: NotRequired[str]
    asked: NotRequired[str]
    title: NotRequired[str]
    speaker: NotRequired[str]
    page: NotRequired[int]


class SearchedAction(TypedDict):
    id: str
    time: str
    session: str
    kind: ReadOnly[str]
    target: str
    ok: bool
    detail: str
    source: str
    project: NotRequired[str]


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
    actions: NotRequired[ReadOnly[Sequence[SearchedAction]]]
    conversations: NotRequired[list[Conversation]]
    private: NotRequired[list[str]]
    withheld: NotRequired[list[str]]


class Unit(NamedTuple):
    """What has postings: a conversation, or a day's entry. In an index of format 1 it is a whole day."""

    day: str
    place: int  # among the day's sections; -1 for a whole day, of which the index knows no more
    length: int  # of its searchable text, in characters
    messages: int
    project: str = ""
    source: str = ""
    session: str = ""  # its key; empty for an entry
    private: bool = False  # or, for an entry, withheld


class Scope(NamedTuple):
    """Where to look."""

    today: str
    first: str
    last: str
    project: str = ""  # in lower case, as is the source
    source: str = ""

    def admits(self, project: str, source: str) -> bool:
        return self.project in ("", project.lower()) and self.source in ("", source.lower())


Postings = dict[int, int]  # by a unit's number, a term's count in halves


class Index(Protocol):
    """What search needs of a site."""

    @property
    def units(self) -> Sequence[Unit]: ...

    def expect(self, texts: Iterable[str]) -> None: ...

    def lookup(self, text: str, prefix: bool = False) -> Postings: ...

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
