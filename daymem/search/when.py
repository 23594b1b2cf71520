"""Reads a text that is one date and nothing else, such as the `when` of a tool. The browser has no twin of this."""

import re
from datetime import date

from daymem.core.days import is_period, parse_day, period_range
from daymem.core.errors import DaymemError
from daymem.core.patterns import regex
from daymem.search.calendar import Range, month_range
from daymem.search.dates import cut_out, find_dates
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser, squeeze

SEASONS = "春夏秋冬"
WHOLE_YEAR = "全年"
WRITTEN = regex(rf"(?P<year>[12]\d\d\d)(?:-?(?P<season>[{SEASONS}])|-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?")
LONGEST_WHEN = 100  # characters


def heading_range(year: int, heading: str) -> Range:
    """Return the days of a journal heading. An impossible one, such as 02-30, counts as its month or its year."""
    if heading in SEASONS:
        first_month = 3 * SEASONS.index(heading) + 3  # spring starts in March
        return month_range(year, first_month, 3)
    month, day, *_ = *map(int, re.findall(r"\d+", heading)), 0, 0
    if not 1 <= month <= 12:
        return month_range(year, 1, 12)
    first, last = month_range(year, month)
    if 1 <= day <= last.day:
        first = last = first.replace(day=day)
    return first, last


def written_range(text: str) -> Range | None:
    """Read 2026-10-18, 2026年3月, 2026-秋 or 2026. Raises ValueError for a day that does not exist."""
    bare = re.sub(r"[日号\s]", "", text)
    dashed = re.sub("[-年月/／.]+", "-", bare).strip("-")
    match = WRITTEN.fullmatch(dashed)
    if not match:
        return None
    year = int(match["year"])
    if match["day"]:
        day = date(year, int(match["month"]), int(match["day"]))
        return day, day
    if match["month"]:
        first = date(year, int(match["month"]), 1)  # refuses month 13, which `month_range` would take
        return month_range(year, first.month)
    return heading_range(year, match["season"] or WHOLE_YEAR)


def read_when(text: str, today: date) -> Range:
    """Read the forms of `written_range`, and every phrase that search understands."""
    tables = load_tables()
    folded = squeeze(Analyser(tables["words"]).fold(text[:LONGEST_WHEN]))
    try:
        if days := written_range(folded):
            return days
        folded = re.sub(r"(?<=\d)-?(?=q[1-4])", " ", folded)  # 2026-q3 becomes 2026 q3
        phrases = find_dates(folded, today, tables["dates"])
        if len(phrases) == 1 and not re.search(r"\d|[日号]", cut_out(folded, phrases)):
            return phrases[0].first, phrases[0].last
    except ValueError:
        pass
    raise DaymemError(f"{text[:40]!r} is not a date. Use 2026-10-18, 2026-10, 2026-秋, 2026, 昨天 or last month.")


def read_span(text: str, today: date) -> Range:
    """Read one date phrase, or a range from one to another."""
    if is_period(text.upper()):
        first, last = period_range(text.upper())
        return date.fromisoformat(first), date.fromisoformat(last)
    ends = re.split(r"\.\.+|[~～至到]|\s(?:to|until|[-–—])\s", text[:LONGEST_WHEN].removeprefix("从"), flags=re.I)
    try:
        return read_when(text, today)
    except DaymemError:
        if len(ends) != 2:
            raise
    start, _ = read_when(ends[0], today)
    _, end = read_when(ends[1], today)
    if start > end:
        raise DaymemError(f"The range starts ({start}) after it ends ({end}). Swap the two dates.")
    return start, end


def read_one_day(text: str, today: date) -> date:
    try:
        return parse_day(text)
    except DaymemError:
        first, last = read_when(text, today)
    if first != last:
        raise DaymemError(f"{text[:40]!r} is {first} to {last}. Name one day, as YYYY-MM-DD.")
    return first
