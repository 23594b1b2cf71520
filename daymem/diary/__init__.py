"""The site reader. It needs the site folder and nothing else."""

import os
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.core.days import parse_day
from daymem.core.errors import DaymemError, log
from daymem.core.files import valid_text
from daymem.core.shapes import Json
from daymem.diary.index import SiteIndex
from daymem.diary.results import Day, Hit, Note, Results
from daymem.search.notes import rank_notes
from daymem.search.passages import make_snippet, message_url
from daymem.search.query import LONGEST_QUERY, Query, parse_query
from daymem.search.rank import Candidate, rank

__all__ = ["Day", "Diary", "Hit", "Note", "Results"]


class Diary:
    """A built diary. Every call reads the folder afresh, so a rebuilt or newly synced site is seen at once."""

    def __init__(self, site: str | os.PathLike[str]) -> None:
        self.site = Path(site).expanduser()

    def _open(self) -> SiteIndex:
        return SiteIndex(self.site)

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
        now = _as_date(today) if today else site_today(index)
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

    def read(self, day: date | str, level: int = 2) -> Json:
        """Level 1 is the title, events and keywords; level 2 adds the summary; level 3 is the messages."""
        if level not in (1, 2, 3):
            raise DaymemError("The level must be 1, 2 or 3.")
        index, wanted = self._open(), _as_date(day).isoformat()
        data = index.load_day(wanted)
        if data is None:
            raise DaymemError(_why_not(index, wanted))
        if level == 3:
            return {"date": wanted, "messages": data["messages"], "expired": data.get("expired", False)}
        result = {key: data[key] for key in ("date", "title", "keywords", "entities", "by", "inProgress")}
        result["events"] = [event["text"] for event in data["events"]]
        result["eventMessages"] = [event.get("message") for event in data["events"]]
        result["threads"] = _threads(index, wanted)
        return result | ({"summary": data["summary"]} if level == 2 else {})


class DeviceDiary(Diary):
    """A joined device's view: the site, and its own messages that the writer has not merged yet."""

    def __init__(self, site: Path, unmerged: dict[str, list[Json]]) -> None:
        super().__init__(site)
        self._unmerged = unmerged

    def _open(self) -> SiteIndex:
        return SiteIndex(self.site, self._unmerged)


def site_today(index: SiteIndex) -> date:
    return datetime.now(ZoneInfo(index.head["site"]["timeZone"])).date()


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
    snippet, marks = "", []
    for text, marked in make_snippet(best.text, query.terms, index.analyser) if best else ():
        marks += [(len(snippet), len(snippet) + len(text))] if marked else []
        snippet += text
    message = best.message if best else None
    parts = {"words": candidate.words, "passage": candidate.passage}
    parts |= {"date": candidate.closeness, "recency": candidate.recency}
    return Hit(
        date.fromisoformat(candidate.day),
        card["title"],
        round(candidate.score, 4),
        snippet,
        marks,
        card["events"],
        message["id"] if message else None,
        message_url(candidate.day, message),
        {name: round(value, 4) for name, value in parts.items()},
    )


def _notes(index: SiteIndex, query: Query, allowed: tuple[str, str]) -> list[Note]:
    data = index.read("notes.json") if index.head["site"]["hasNotes"] else None
    found = []
    for note in rank_notes(data["notes"] if data else [], query, allowed, index.analyser):
        snippet = "".join(text for text, _ in make_snippet(note["text"], query.terms, index.analyser))
        found.append(Note(note["kind"], note["title"], snippet, note["url"]))
    return found


def _threads(index: SiteIndex, day: str) -> list[Json]:
    found = []
    for thread in (index.read("threads.json") or {}).get("threads", []):
        if day in thread["days"]:
            days = [None, *thread["days"], None]
            at = days.index(day)
            found.append({"name": thread["name"], "previous": days[at - 1], "next": days[at + 1]})
    return found


def _why_not(index: SiteIndex, day: str) -> str:
    if day in index.cards:
        return f"The file of {day} is missing or incomplete. Wait for the sync to finish, or run `daymem build`."
    nearest = [other for other in index.cards if other < day][-1:] + [other for other in index.cards if other > day][:1]
    return f"The diary has nothing for {day}." + (f" Nearest: {', '.join(nearest)}." if nearest else "")
