"""Reads a text that is one date and nothing else, such as the `when` of a tool. The browser has no twin of this."""

import re
from datetime import date

from daymem.core.errors import DaymemError
from daymem.search.calendar import Range, month_range
from daymem.search.dates import find_dates
from daymem.search.query import cut_out, squeeze
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

SEASONS, WHOLE_YEAR = "春夏秋冬", "全年"
WRITTEN = re.compile(rf"([12]\d\d\d)(?:-?([{SEASONS}])|-(\d\d?)(?:-(\d\d?))?)?")
LONGEST_WHEN = 100


def heading_range(year: int, heading: str) -> Range:
    """An impossible day that the original accepted (02-30) counts as its month, or its year."""
    if heading in SEASONS:
        return month_range(year, 3 * SEASONS.index(heading) + 3, 3)
    month, *day = map(int, re.findall(r"\d+", heading) or [0])
    if not 1 <= month <= 12:
        return month_range(year, 1, 12)
    first, last = month_range(year, month)
    return (first.replace(day=day[0]),) * 2 if day and 1 <= day[0] <= last.day else (first, last)


def written_range(text: str) -> Range | None:
    """The original's forms: 2026-10-18, 2026年3月, 2026-秋, 2026. ValueError for a day that does not exist."""
    match = WRITTEN.fullmatch(re.sub(r"-+", "-", re.sub("[年月/／.]", "-", re.sub(r"[日号\s]", "", text))).strip("-"))
    if not match:
        return None
    year, season, month, day = int(match[1]), match[2], match[3], match[4]
    if month:
        first = date(year, int(month), int(day or 1))
        return (first, first) if day else month_range(year, first.month)
    return heading_range(year, season or WHOLE_YEAR)


def read_when(text: str, today: date) -> Range:
    """The original's forms, and every phrase that search understands."""
    tables = load_tables()
    folded = squeeze(Analyser(tables["words"]).fold(text[:LONGEST_WHEN]))
    try:
        if days := written_range(folded):
            return days
        folded = re.sub(r"(?<=\d)-?(?=q[1-4])", " ", folded)
        phrases = find_dates(folded, today, tables["dates"])
        if len(phrases) == 1 and not re.search(r"\d|[日号]", cut_out(folded, phrases)):
            return phrases[0].first, phrases[0].last
    except ValueError:
        pass
    raise DaymemError(f"{text[:40]!r} is not a date. Use 2026-10-18, 2026-10, 2026-秋, 2026, 昨天 or last month.")
