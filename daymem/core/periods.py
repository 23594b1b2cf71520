"""A week, a month or a year, by the name that its files have: 2026-W51, 2026-12, 2026."""

import re
from datetime import date, timedelta

from daymem.core.days import month_of, week_of, year_of

PERIOD = r"\d{4}(?:-W?\d\d)?"


def week_name(day: str) -> str:
    year, week, _ = date.fromisoformat(day).isocalendar()
    return f"{year:04}-W{week:02}"


def is_week(period: str) -> bool:
    return "W" in period


def periods_of(day: str) -> tuple[str, str, str]:
    return week_name(day), month_of(day), year_of(day)


def period_range(period: str) -> tuple[str, str]:
    """Returns a period's first day and its last."""
    if is_week(period):
        return week_of(date.fromisoformat(period).isoformat())
    if period == year_of(period) or period.endswith("-12"):
        return f"{period}-01-01"[:10], f"{year_of(period)}-12-31"
    in_next_month = date.fromisoformat(f"{period}-01") + timedelta(31)
    return f"{period}-01", (in_next_month.replace(day=1) - timedelta(1)).isoformat()


def is_period(name: str) -> bool:
    try:
        return bool(re.fullmatch(PERIOD, name) and date.fromisoformat(period_range(name)[0]))
    except ValueError:
        return False
