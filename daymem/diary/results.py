"""What `Diary` returns."""

import datetime
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

MOST_LACKS_NAMED = 3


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


# `Hit`, `Note` and `Results` were released as tuples, which a program may unpack. What they gain is an attribute.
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
    """A day that matches the query, or nearly. `session`, `project` and `conversation` are its best passage's."""

    passages: tuple[Passage, ...] = ()
    session = project = conversation = ""
    near = False  # it is no match, and not counted: it lacks a word of the question, or is of another date
    lacks: tuple[str, ...] = ()

    def to_json(self, explain: bool) -> dict[str, Any]:
        fields = self._asdict() | {"date": self.date.isoformat()}
        if not explain:
            del fields["parts"]
        fields |= {"session": self.session, "project": self.project, "conversation": self.conversation}
        fields |= {"near": self.near, "lacks": list(self.lacks)}
        return fields | {"passages": [passage._asdict() for passage in self.passages]}


class _Note(NamedTuple):
    kind: str  # "entry", "core" or "journal"
    title: str
    snippet: str
    url: str


class Note(_Note):
    """A dictionary entry or a journal note that matches the query, or nearly."""

    near = False
    lacks: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"near": self.near, "lacks": list(self.lacks)}


class _Results(NamedTuple):
    dates: list[tuple[datetime.date, datetime.date]]  # as read from the query, both ends included
    hits: list[Hit]
    recent: list[Day]  # only when nothing really matched
    notes: list[Note]
    warnings: list[str]


class Results(_Results):
    total = 0  # matching days
    has_every_word = True  # false if no day has, and those with the most words of a long question are counted
    near_total = 0  # of the near matches, only the best are kept
    by_time = False  # then they are not among the hits
    notes_total = near_notes_total = 0
    words: tuple[str, ...] = ()  # that a day needs to match, besides any quoted phrase
    missing: tuple[str, ...] = ()  # words asked for that occur nowhere
    corrected: Mapping[str, str] = MappingProxyType({})  # from the word typed to the word used

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        return {
            "dates": [{"from": first.isoformat(), "to": last.isoformat()} for first, last in self.dates],
            "hits": [hit.to_json(explain) for hit in self.hits],
            "total": self.total,
            "nearTotal": self.near_total,
            "words": list(self.words),
            "missing": list(self.missing),
            "corrected": dict(self.corrected),
            "notesTotal": self.notes_total,
            "recent": [{"date": day.date.isoformat(), "title": day.title} for day in self.recent],
            "notes": [note.to_json() for note in self.notes],
            "warnings": self.warnings,
        }


def remarks(results: Results, offset: int, way_on: str) -> list[str]:
    """Return what the command line and the tools say about an answer. `way_on` asks for more, and has {} in it."""
    lines = []
    for first, last in results.dates:
        lines.append(f"Date read as {first}." if first == last else f"Date read as {first} to {last}.")
    for typed, used in results.corrected.items():
        lines.append(f"Searched for {used} in place of {typed}.")
    if results.missing and not results.warnings:  # a file that could not be read may have them
        lines.append(f"Nowhere in the diary: {', '.join(results.missing)}.")
    if not results.has_every_word:
        lines.append("No day has every word, so those that have the most are counted.")
    near_days = 0 if results.by_time else results.near_total
    if results.total or near_days:
        lines.append(_count_line("Days", results.total, near_days, len(results.hits), offset, way_on))
    if results.notes_total or results.near_notes_total:
        shown = len(results.notes)
        lines.append(_count_line("Notes", results.notes_total, results.near_notes_total, shown, offset, way_on))
    if results.recent:
        lines.append("No real match. The latest titles, in case one rings a bell:")
    elif not results.total and results.by_time and results.near_total:
        lines.append("No day has all that was asked for. In order of score, near matches are listed.")
    elif not (results.total or near_days or results.notes_total):
        lines.append("No real match.")
    return lines


def _count_line(name: str, total: int, near: int, shown: int, offset: int, way_on: str) -> str:
    """`near` matches are listed among the `total` real ones, so a place in the list is no number of a match."""
    line = f"{name} found: {total}."
    if near and total:
        line += " Near matches are marked, and not counted."
    elif near:
        line += " None has all that was asked for; these are only near matches."
    elif 0 < shown < total:
        line = f"{name} found: {total}; these are {offset + 1} to {offset + shown}."
    if offset + shown < total + near:
        line += f" For more: {way_on.format(offset + shown)}"
    return line


def near_label(found: Hit | Note) -> str:
    """Return what follows the title of a hit that lacks something."""
    if not found.lacks:
        return " (near match: another date)" if found.near else ""
    more = ", …" if len(found.lacks) > MOST_LACKS_NAMED else ""
    lacks = f"lacks {', '.join(found.lacks[:MOST_LACKS_NAMED])}{more}"
    return f" (near match: {lacks})" if found.near else f" ({lacks})"
