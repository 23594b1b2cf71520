"""What `Diary` returns."""

import datetime
from typing import Any, NamedTuple


class Day(NamedTuple):
    date: datetime.date
    title: str
    in_progress: bool = False


class Hit(NamedTuple):
    """A day that answers the query."""

    date: datetime.date
    title: str
    score: float
    snippet: str
    marks: list[tuple[int, int]]  # the matches in `snippet`, as slices
    events: list[str]
    message: str | None  # the id of the message that `snippet` is from
    url: str  # of that message, relative to the site
    parts: dict[str, float]  # of the score: words, passage, date, recency


class Note(NamedTuple):
    """A dictionary entry or a journal note that matches the query."""

    kind: str  # "entry", "core" or "journal"
    title: str
    snippet: str
    url: str


class Results(NamedTuple):
    dates: list[tuple[datetime.date, datetime.date]]  # as read from the query, both ends included
    hits: list[Hit]
    recent: list[Day]  # only when nothing really matched
    notes: list[Note]
    warnings: list[str]

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        hits = [hit._asdict() | {"date": hit.date.isoformat()} for hit in self.hits]
        if not explain:
            for hit in hits:
                del hit["parts"]
        return {
            "dates": [{"from": first.isoformat(), "to": last.isoformat()} for first, last in self.dates],
            "hits": hits,
            "recent": [{"date": day.date.isoformat(), "title": day.title} for day in self.recent],
            "notes": [note._asdict() for note in self.notes],
            "warnings": self.warnings,
        }
