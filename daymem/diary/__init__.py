"""The site reader. It needs the site folder and nothing else."""

import os
from datetime import date
from pathlib import Path
from typing import Any

from daymem.core.days import parse_day
from daymem.core.errors import DaymemError, log
from daymem.core.files import valid_text
from daymem.diary.reading import check_level, day_at_level, find_day
from daymem.diary.results import Day, Hit, Note, Results
from daymem.search.notes import rank_notes
from daymem.search.passages import make_snippet, message_url
from daymem.search.query import LONGEST_QUERY, Query, parse_query
from daymem.search.rank import Candidate, rank
from daymem.search.shapes import SearchedNote
from daymem.site.formats import open_index
from daymem.site.index import SiteIndex, Unmerged

__all__ = ["Day", "Diary", "Hit", "Note", "Results"]


class Diary:
    """A built diary. Every call reads the folder afresh, so a rebuilt or newly synced site is seen at once."""

    def __init__(self, site: str | os.PathLike[str]) -> None:
        self.site = Path(site).expanduser()

    def _open(self) -> SiteIndex:
        return open_index(self.site)

    def _notes(self, index: SiteIndex) -> list[SearchedNote]:
        """The entries, core facts and journal notes that a search looks through."""
        return index.read_notes() if index.settings["hasNotes"] else []

    def search(
        self,
        query: str,
        limit: int = 10,
        today: date | str | None = None,
        *,
        start: date | str | None = None,
        end: date | str | None = None,
    ) -> Results:
        """Rank the days up to `today` for a question. `start` and `end` filter; a date in the question boosts."""
        if len(query) > LONGEST_QUERY:
            raise DaymemError(f"A query may have {LONGEST_QUERY} characters; this one has {len(query)}. Shorten it.")
        if limit < 1:
            raise DaymemError("The limit must be 1 or more.")
        index, allowed = self._open(), _bounds(start, end)
        now = _as_date(today) if today else index.today()
        parsed = parse_query(valid_text(query), now, index.analyser, index.head)
        ranking = rank(index, parsed, now.isoformat(), allowed, limit, index.analyser, index.head["weights"])
        parsed = parsed._replace(terms=ranking.terms)
        hits = [_hit(index, candidate, parsed) for candidate in ranking.candidates[:limit]]
        recent = [] if hits else _days(index, (allowed[0], min(allowed[1], now.isoformat())))
        dates = [(phrase.first, phrase.last) for phrase in parsed.dates]
        notes = _notes(index, parsed, allowed)
        return Results(dates, hits, recent[: index.head["weights"]["recentDays"]], notes, index.warnings)

    def days(self, start: date | str | None = None, end: date | str | None = None) -> list[Day]:
        """The days that the diary holds, newest first."""
        index = self._open()
        days = _days(index, _bounds(start, end))
        for warning in index.warnings:
            log.warning("%s", warning)
        return days

    def read(self, day: date | str, level: int = 2) -> dict[str, Any]:
        """Level 1 is the title, events and keywords; level 2 adds the summary; level 3 is the messages."""
        check_level(level)
        index = self._open()
        return day_at_level(index, find_day(index, _as_date(day).isoformat()), level)


class DeviceDiary(Diary):
    """The diary as one device sees it: the site, and its own messages that the writer has not merged yet."""

    def __init__(self, site: Path, unmerged: Unmerged) -> None:
        super().__init__(site)
        self._unmerged = unmerged

    def _open(self) -> SiteIndex:
        return open_index(self.site, self._unmerged)

    def index(self) -> SiteIndex:
        return self._open()


def _as_date(value: date | str) -> date:
    return parse_day(value) if isinstance(value, str) else date(value.year, value.month, value.day)


def _bounds(start: date | str | None, end: date | str | None) -> tuple[str, str]:
    first, last = _as_date(start or date.min), _as_date(end or date.max)
    if first > last:
        raise DaymemError(f"The range starts ({first}) after it ends ({last}). Swap the two dates.")
    return first.isoformat(), last.isoformat()


def _days(index: SiteIndex, allowed: tuple[str, str]) -> list[Day]:
    cards = [card for day, card in reversed(index.cards.items()) if allowed[0] <= day <= allowed[1]]
    return [Day(date.fromisoformat(card["date"]), card["title"], card["inProgress"]) for card in cards]


def _hit(index: SiteIndex, candidate: Candidate, query: Query) -> Hit:
    card, best = index.cards[candidate.day], candidate.best
    message = best.message if best else None
    snippet, marks = _join_pieces(make_snippet(best.text, query.terms, index.analyser) if best else [])
    parts = {"words": candidate.words, "passage": candidate.passage}
    parts |= {"date": candidate.closeness, "recency": candidate.recency}
    return Hit(
        date=date.fromisoformat(candidate.day),
        title=card["title"],
        score=round(candidate.score, 4),
        snippet=snippet,
        marks=marks,
        events=card["events"],
        message=message["id"] if message else None,
        url=message_url(candidate.day, message),
        parts={name: round(value, 4) for name, value in parts.items()},
    )


def _join_pieces(pieces: list[tuple[str, bool]]) -> tuple[str, list[tuple[int, int]]]:
    """A snippet as one text, and the slices of it that are marked."""
    snippet, marks = "", []
    for text, marked in pieces:
        if marked:
            marks.append((len(snippet), len(snippet) + len(text)))
        snippet += text
    return snippet, marks


def _notes(index: SiteIndex, query: Query, allowed: tuple[str, str]) -> list[Note]:
    notes = index.read_notes() if index.settings["hasNotes"] else []
    found = []
    for note in rank_notes(notes, query, allowed, index.analyser):
        snippet, _ = _join_pieces(make_snippet(note["text"], query.terms, index.analyser))
        found.append(Note(note["kind"], note["title"], snippet, note["url"]))
    return found
