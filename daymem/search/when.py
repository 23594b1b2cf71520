"""Reads a text that is one date and nothing else, for every command and tool. The browser has no twin of this."""

import re
from contextlib import suppress
from datetime import date

from daymem.core.days import DayOfPeriod, is_period, parse_day, period_range
from daymem.core.errors import DaymemError, Phrase
from daymem.core.patterns import regex
from daymem.search.calendar import Range, month_range, resolve
from daymem.search.dates import cut_out, find_dates, find_pieces, join_pieces
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser, squeeze

SEASONS = "春夏秋冬"
WHOLE_YEAR = "全年"
WRITTEN = regex(rf"(?P<year>[12]\d\d\d)(?:-?(?P<season>[{SEASONS}])|-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?")
LONGEST_WHEN = 100  # characters
NUMBERS = regex(r"([0-9]{1,2})[-/.]([0-9]{1,2})(?:[-/.]([0-9]{4}|[0-9]{1,2}))?\.?")
RANGE_SIGN = regex(r"\.\.+|[~至到]| (?:to|until|through|[-–—]) ")
OPENING_WORD = regex("^(?:从|from (?=[0-9]))")
FILLER = regex(r"\b(?:on|in|the|of|for|from|between|during|over|around|about)\b|[\W的在于从]|大[概约]|之?[内间]|里")
WEEKDAYS = {name[:3]: name for name in ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")}
SHORT_WEEKDAY = regex(r"\b(mon|tues?|wed|thu|thurs?|fri|sat|sun)\b\.?")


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
    """Read a day, a period or a range: the forms of `written_range`, and every phrase that search understands."""
    folded = squeeze(Analyser(load_tables()["words"]).fold(text[:LONGEST_WHEN]))
    folded = SHORT_WEEKDAY.sub(lambda short: WEEKDAYS[short[1][:3]], folded)
    days = _read_period(folded, today)
    if not days and len(ends := RANGE_SIGN.split(folded)) == 2:
        start, end = (_read_period(one_end.strip(), today) for one_end in ends)
        days = start and end and (start[0], end[1])
    if not days or len(text) > LONGEST_WHEN:
        raise _not_a_date(text, folded, today)
    if days[0] > days[1]:
        raise DaymemError(Phrase("The range starts ({}) after it ends ({}). Swap the two dates.", *days))
    return days


def read_day(text: str, today: date, part: DayOfPeriod = "only") -> date:
    first, last = read_when(text, today)
    if part == "only" and first != last:
        raise DaymemError(Phrase("{} is {} to {}, and one day is needed. Name one.", repr(text[:40]), first, last))
    return last if part == "last" else first


def _read_period(folded: str, today: date) -> Range | None:
    folded = OPENING_WORD.sub("", folded)
    with suppress(DaymemError):
        return (day := parse_day(folded)), day
    if is_period(folded.upper()):
        first, last = period_range(folded.upper())
        return date.fromisoformat(first), date.fromisoformat(last)
    try:
        if days := written_range(folded):
            return days
    except ValueError:
        return None
    if readings := _readings_of_numbers(folded, today):
        if len(readings) > 1:
            choices = " / ".join(map(str, readings))
            raise DaymemError(Phrase("{} is ambiguous: {}. Write it as YYYY-MM-DD.", repr(folded), choices))
        return readings[0], readings[0]
    return _read_phrase(re.sub(r"(?<=\d)-?(?=q[1-4])", " ", folded), today)  # 2026-q3 becomes 2026 q3


def _read_phrase(folded: str, today: date) -> Range | None:
    """Any other word may change the meaning, as in "the day after Monday", so there must be none."""
    grammar = load_tables()["dates"]
    phrases = find_dates(folded, today, grammar)
    if len(phrases) != 1 or FILLER.sub("", cut_out(folded, phrases)):
        return None
    first, last = phrases[0].first, phrases[0].last
    weekdays = {piece.fields["weekday"] for piece in find_pieces(folded, grammar) if "weekday" in piece.fields}
    if first == last and weekdays - {first.isoweekday()}:
        raise DaymemError(Phrase("{} is ambiguous: {} is another day of the week. Leave one out.", repr(folded), first))
    return first, last


def _readings_of_numbers(folded: str, today: date) -> list[date]:
    """Return every day that 3/5 or 5.3.26 means somewhere: with the day first, the month first, or the year first."""
    if not (match := NUMBERS.fullmatch(folded)):
        return []
    one, two, three = match.groups()
    orders = [(three, one, two), (three, two, one)]
    if three and len(one) == 2 and len(three) <= 2:
        orders.append((one, two, three))
    readings = set()
    for year, month, day in orders:
        fields = {"month": int(month), "day": int(day)}
        if year and len(year) == 1:
            continue
        if year:
            fields["year" if len(year) == 4 else "shortYear"] = int(year)
        if days := resolve(fields, today, load_tables()["dates"]):
            readings.add(days[0])
    return sorted(readings)


def _not_a_date(text: str, folded: str, today: date) -> DaymemError:
    shown = repr(text[:40])
    grammar = load_tables()["dates"]
    if len(phrases := find_dates(folded, today, grammar)) > 1:
        return DaymemError(Phrase("{} is not a date but {} of them. Name one.", shown, len(phrases)))
    pieces = join_pieces(folded, find_pieces(folded, grammar), grammar)
    if not phrases and any({"month", "day"} <= piece.fields.keys() for piece in pieces):
        return DaymemError(Phrase("{} is not a date: the calendar has no such day.", shown))
    problem = Phrase("{} is not a date that daymem knows. Write 2026-10-18, Oct 18, yesterday or 上周三.", shown)
    return DaymemError(problem)
