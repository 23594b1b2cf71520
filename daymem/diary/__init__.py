"""The site reader. It needs the site folder and nothing else."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from daymem.core.days import DayOfPeriod
from daymem.core.errors import DaymemError, Phrase
from daymem.core.files import valid_text
from daymem.diary.reading import check_level, day_at_level, days_between, find_day
from daymem.diary.results import Day, Hit, Note, Results
from daymem.search.shapes import SearchedNote
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.privacy_filter import with_privacy_filter
from daymem.site.steady import once_per_attempt, steadily

__all__ = ["Day", "Diary", "Hit", "Note", "Results"]


class Diary:
    """A built diary. Every call reads the folder afresh, so a rebuilt or newly synced site is seen at once."""

    def __init__(self, site: str | os.PathLike[str], *, private: bool = False) -> None:
        """Private conversations are left out, unless `private` asks for them."""
        self.site = Path(site).expanduser()
        self._with_private = private

    def _open(self) -> SiteIndex:
        whole = open_index(self.site)
        return whole if self._with_private else with_privacy_filter(whole)

    @steadily
    def search(
        self,
        query: str,
        limit: int = 10,
        today: date | str | None = None,
        *,
        start: date | str | None = None,
        end: date | str | None = None,
        project: str = "",
        source: str = "",
        order: str = "score",
        offset: int = 0,
        role: str | None = None,
    ) -> Results:
        """Rank the days up to `today` for a question. The other arguments filter.

        `total` counts the days that have the question's words and date. Other hits are marked `near`.
        """
        # Every command imports this module, and most of them do not search.
        from daymem.diary.searching import make_scope, search_site
        from daymem.search.query import LONGEST_QUERY

        if len(query) > LONGEST_QUERY:
            problem = Phrase("A query may have {} characters; this one has {}. Shorten it.", LONGEST_QUERY, len(query))
            raise DaymemError(problem)
        if limit < 1 or offset < 0:
            raise DaymemError("The limit must be 1 or more, and the offset 0 or more.")
        if order.lower() not in ("score", "time"):
            raise DaymemError('The order must be "score" or "time".')
        index = self._open()
        now = _as_date(today, index.today()) if today else index.today()
        allowed = _bounds(start, end, now)
        scope = make_scope(index, now.isoformat(), allowed, project, source, role or "")
        window = slice(offset, offset + limit)
        return search_site(index, self._notes(index), valid_text(query), scope, order.lower() == "time", window)

    def _notes(self, index: SiteIndex) -> list[SearchedNote]:
        return index.read_notes() if index.settings["hasNotes"] else []

    @steadily
    def days(self, start: date | str | None = None, end: date | str | None = None) -> list[Day]:
        """Return the days that the diary holds, newest first."""
        index = self._open()
        return days_between(index, *_bounds(start, end, index.today()))

    @steadily
    def read(self, day: date | str, level: int = 2) -> dict[str, Any]:
        """Level 1 is the title, events and keywords; level 2 adds the summary; level 3 is the messages."""
        check_level(level)
        index = self._open()
        return day_at_level(index, find_day(index, _as_date(day, index.today()).isoformat()), level)


class DeviceDiary(Diary):
    """The diary as one request on one device sees it: with unmerged messages, or without private conversations."""

    def __init__(self, site: Path, open_site: Callable[[], SiteIndex]) -> None:
        super().__init__(site)
        self._open_site = once_per_attempt(open_site)

    def _open(self) -> SiteIndex:
        return self._open_site()

    def index(self) -> SiteIndex:
        return self._open()


def _as_date(value: date | str, today: date, part: DayOfPeriod = "only") -> date:
    if isinstance(value, date):
        return date(value.year, value.month, value.day)  # it may be a datetime
    from daymem.search.when import read_day  # which every command would else import

    return read_day(value, today, part)


def _bounds(start: date | str | None, end: date | str | None, today: date) -> tuple[str, str]:
    first, last = _as_date(start or date.min, today, "first"), _as_date(end or date.max, today, "last")
    if first > last:
        raise DaymemError(f"The range starts ({first}) after it ends ({last}). Swap the two dates.")
    return first.isoformat(), last.isoformat()
