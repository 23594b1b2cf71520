"""Turns the fields of a date phrase (`weeksBack: 1, weekday: 3`) into a range of days."""

from datetime import date, timedelta

from daymem.search.tables import Grammar

Fields = dict[str, int]
Range = tuple[date, date]

ANCHORS = ("year", "shortYear", "yearsBack", "monthsBack", "quartersBack", "weeksBack", "daysBack")
SPANS = ("lastDays", "lastWeeks", "lastMonths", "lastYears")
WITHIN_YEAR = ("month", "season", "quarter", "half", "yearPart")
WITHIN_MONTH = ("day", "part", "weekOfMonth")
LEAP_CYCLE = 9  # years to look through for a 29 February, of which two can be eight years apart
MONDAY, SATURDAY, SUNDAY = 1, 6, 7


def has_any(fields: Fields, names: tuple[str, ...]) -> bool:
    return not fields.keys().isdisjoint(names)


def month_start(year: int, month: int) -> date:
    """Return the first of a month, where month 13 is next January and month 0 last December."""
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)


def month_range(year: int, month: int, count: int = 1) -> Range:
    return month_start(year, month), month_start(year, month + count) - timedelta(1)


def add_months(day: date, count: int) -> date:
    first, last = month_range(day.year, day.month + count)
    return min(first + timedelta(day.day - 1), last)


def resolve(fields: Fields, today: date, grammar: Grammar) -> Range | None:
    """Return the days that a phrase means, or None if there are none (30 February)."""
    try:
        if has_any(fields, SPANS):
            return recent_span(fields, today)
        if "daysBack" in fields:
            years = today.year - fields["year"] if "year" in fields else fields.get("yearsBack", 0)
            months = 12 * years + fields.get("monthsBack", 0)
            day = add_months(today - timedelta(fields["daysBack"]), -months)
            return day, day
        if "weeksBack" in fields:
            return within_week(fields, today - timedelta(today.weekday() + 7 * fields["weeksBack"]))
        if "monthsBack" in fields:
            return within_month(fields, today.year, today.month - fields["monthsBack"], grammar)
        if "quartersBack" in fields:
            this_quarter = (today.month - 1) // 3 * 3 + 1  # its first month
            return month_range(today.year, this_quarter - 3 * fields["quartersBack"], 3)
        if has_any(fields, ANCHORS):
            year = 2000 + fields["shortYear"] if "shortYear" in fields else today.year - fields.get("yearsBack", 0)
            return within_year(fields, fields.get("year", year), grammar)
        return latest(fields, today, grammar)
    except (ValueError, OverflowError):  # before year 1
        return None


def recent_span(fields: Fields, today: date) -> Range | None:
    months = fields.get("lastMonths", 0) + 12 * fields.get("lastYears", 0)
    days = fields.get("lastDays", 0) + 7 * fields.get("lastWeeks", 0)
    if not months and not days:
        return None
    return add_months(today, -months) - timedelta(days - 1), today


def latest(fields: Fields, today: date, grammar: Grammar) -> Range | None:
    """Return the latest match that has begun; with "last", the latest that is over."""
    for back in range(LEAP_CYCLE):
        if has_any(fields, WITHIN_YEAR):
            days = within_year(fields, today.year - back, grammar)
        elif has_any(fields, WITHIN_MONTH):
            days = within_month(fields, today.year, today.month - back, grammar)
        elif has_any(fields, ("weekday", "weekend")):
            days = within_week(fields, today - timedelta(today.weekday() + 7 * back))
        else:
            return None
        if days:
            first, last = days
            if last < today or (first <= today and "past" not in fields):
                return days
    return None


def within_week(fields: Fields, monday: date) -> Range:
    first, last = MONDAY, SUNDAY
    if "weekday" in fields:
        first = last = fields["weekday"]
    elif "weekend" in fields:
        first = SATURDAY
    return monday + timedelta(first - 1), monday + timedelta(last - 1)


def within_month(fields: Fields, year: int, month: int, grammar: Grammar) -> Range | None:
    start, end = month_range(year, month)
    first, last = 1, end.day
    if "day" in fields:
        first = last = fields["day"]
    elif "part" in fields:
        first, last = grammar["monthParts"][fields["part"] - 1]
    elif "weekOfMonth" in fields:
        last = min(7 * fields["weekOfMonth"], end.day)
        first = last - 6
    if not 1 <= first <= end.day:
        return None
    return start + timedelta(first - 1), min(start + timedelta(last - 1), end)


def within_year(fields: Fields, year: int, grammar: Grammar) -> Range | None:
    if "month" in fields:
        if not 1 <= fields["month"] <= 12:
            return None
        return within_month(fields, year, fields["month"], grammar)
    if "season" in fields:
        return month_range(year, 3 * fields["season"], 3)
    if "quarter" in fields:
        return month_range(year, 3 * fields["quarter"] - 2, 3)
    if "half" in fields:
        return month_range(year, 6 * fields["half"] - 5, 6)
    if has_any(fields, ("yearPart", "part")):
        part = fields.get("yearPart", fields.get("part", 1))
        first_month, count = grammar["yearParts"][part - 1]
        return month_range(year, first_month, count)
    return month_range(year, 1, 12)
