"""What `Diary` returns."""

import datetime
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple


class Day(NamedTuple):
    date: datetime.date
    title: str
    in_progress: bool = False


class Passage(NamedTuple):
    """The best match in one conversation."""

    session: str
    project: str
    conversation: str  # its title
    snippet: str
    marks: list[tuple[int, int]]
    message: str | None
    action: str | None  # the id of the action that `snippet` is from
    url: str


# `Hit` and `Results` were released as tuples, which a program may unpack. What they gain is an attribute.
class _Hit(NamedTuple):
    date: datetime.date
    title: str
    score: float
    snippet: str
    marks: list[tuple[int, int]]  # the matches in `snippet`, as slices
    events: list[str]
    message: str | None  # the id of the message that `snippet` is from
    url: str  # of that message, relative to the site
    parts: dict[str, float]  # of the score: words, passage, deed, date, recency


class Hit(_Hit):
    """A day that answers the query. `session`, `project` and `conversation` are those of its best passage."""

    passages: tuple[Passage, ...] = ()
    session = project = conversation = ""

    def to_json(self, explain: bool) -> dict[str, Any]:
        fields = self._asdict() | {"date": self.date.isoformat()}
        if not explain:
            del fields["parts"]
        fields |= {"session": self.session, "project": self.project, "conversation": self.conversation}
        return fields | {"passages": [passage._asdict() for passage in self.passages]}


class Note(NamedTuple):
    """A dictionary entry or a journal note that matches the query."""

    kind: str  # "entry", "core" or "journal"
    title: str
    snippet: str
    url: str


class _Results(NamedTuple):
    dates: list[tuple[datetime.date, datetime.date]]  # as read from the query, both ends included
    hits: list[Hit]
    recent: list[Day]  # only when nothing really matched
    notes: list[Note]
    warnings: list[str]


class Results(_Results):
    total = 0  # matching days
    notes_total = 0
    missing: tuple[str, ...] = ()  # words asked for that occur nowhere
    corrected: Mapping[str, str] = MappingProxyType({})  # from the word typed to the word used

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        return {
            "dates": [{"from": first.isoformat(), "to": last.isoformat()} for first, last in self.dates],
            "hits": [hit.to_json(explain) for hit in self.hits],
            "total": self.total,
            "missing": list(self.missing),
            "corrected": dict(self.corrected),
            "notesTotal": self.notes_total,
            "recent": [{"date": day.date.isoformat(), "title": day.title} for day in self.recent],
            "notes": [note._asdict() for note in self.notes],
            "warnings": self.warnings,
        }


def remarks(results: Results, offset: int, way_on: str) -> list[str]:
    """Return what the command line and the tools say about an answer. `way_on` asks for more, and has {} in it."""
    lines = []
    for first, last in results.dates:
        lines.append(f"Date read as {first}." if first == last else f"Date read as {first} to {last}.")
    for typed, used in results.corrected.items():
        lines.append(f"Searched for {used} in place of {typed}.")
    if results.missing:
        lines.append(f"Nowhere in the diary: {', '.join(results.missing)}.")
    if results.total:
        lines.append(_count_line("Days", results.total, len(results.hits), offset, way_on))
    if results.notes_total:
        lines.append(_count_line("Notes", results.notes_total, len(results.notes), offset, way_on))
    if results.recent:
        lines.append("No real match. The latest titles, in case one rings a bell:")
    elif not results.total and not results.notes_total:
        lines.append("No real match.")
    return lines


def _count_line(name: str, total: int, shown: int, offset: int, way_on: str) -> str:
    line = f"{name} found: {total}."
    if 0 < shown < total:
        line = f"{name} found: {total}; these are {offset + 1} to {offset + shown}."
    if offset + shown < total:
        line += f" For more: {way_on.format(offset + shown)}"
    return line
