"""A day is named by its date, as YYYY-MM-DD, so that days sort as text."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from daymem.core.errors import DaymemError, Phrase
from daymem.core.patterns import regex

DAY_NAME = regex(r"\d{4}-\d\d-\d\d")
WRITTEN_DATE = regex(r"(\d{4})\s*[-/.年]?\s*(\d\d?)\s*(?:[-/.月]\s*|(?<=\d{6}))(\d\d?)\s*[日号]?")


class Clock(NamedTuple):
    """Where one day ends and the next begins."""

    zone: ZoneInfo
    starts_at: int = 0  # the hour

    def day_of(self, moment: datetime) -> date:
        return (moment.astimezone(self.zone) - timedelta(hours=self.starts_at)).date()

    def today(self) -> date:
        return self.day_of(datetime.now(self.zone))

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(self.starts_at), self.zone)

    def __str__(self) -> str:
        return f"{self.zone.key} from {self.starts_at}" if self.starts_at else self.zone.key


def parse_day(text: str) -> date:
    """Reads a full date, year first, in any of its usual spellings."""
    if match := WRITTEN_DATE.fullmatch(text.strip()):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    raise DaymemError(Phrase("{} is not a date. Write it as YYYY-MM-DD.", repr(text[:40])))


def is_day(name: str) -> bool:
    try:
        return bool(DAY_NAME.fullmatch(name) and date.fromisoformat(name))
    except ValueError:
        return False


def month_of(day: str) -> str:
    return day[:7]


def year_of(day: str) -> str:
    """Returns the year of a day, or of a month."""
    return day[:4]


def day_of_month(day: str) -> int:
    return int(day[8:])


def clock_of(time: str) -> str:
    """Returns HH:MM, from a time in ISO 8601."""
    return time[11:16]


def week_of(day: str) -> tuple[str, str]:
    """Returns the Monday and the Sunday of a day's week."""
    number = date.fromisoformat(day).toordinal()
    monday = number - date.fromordinal(number).weekday()
    return date.fromordinal(monday).isoformat(), date.fromordinal(min(monday + 6, date.max.toordinal())).isoformat()


def with_neighbours(days: list[str]) -> Iterator[tuple[str | None, str, str | None]]:
    """Yields each day, month or year between the one before it and the one after it."""
    return zip([None, *days], days, [*days[1:], None], strict=False)
