"""Days, weeks, months, years and time zones.

Days and periods go by the names of their files, which sort as text: 2026-12-14, 2026-W51, 2026-12, 2026.
"""

import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from daymem.core.errors import DaymemError, Phrase
from daymem.core.patterns import regex

DAY_NAME = regex(r"\d{4}-\d\d-\d\d")
WRITTEN_DATE = regex(r"(\d{4})\s*[-/.年]?\s*(\d\d?)\s*(?:[-/.月]\s*|(?<=\d{6})(?=\d\d))(\d\d?)\s*[日号]?")
PERIOD_NAME = regex(r"\d{4}(?:-W?\d\d)?")
FALLBACK_ZONE = "Asia/Shanghai"
POSIX_ZONE = regex(
    r"(?:[A-Za-z]{3,}|<[\w+-]+>)(?P<sign>[+-]?)(?P<hours>\d\d?)(?::(?P<minutes>\d\d)(?::\d\d)?)?(?P<summer>[A-Za-z<].*)?"
)
# Which day to take of a typed date that is a period. With "only", a period is refused.
DayOfPeriod = Literal["only", "first", "last"]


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
    """Reads a full date, year first, in any of its usual spellings. What a person types goes to `search/when.py`."""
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


def clock_of(time: str) -> str:
    """Returns HH:MM, from a time in ISO 8601."""
    return time[11:16]


def with_neighbours(days: list[str]) -> Iterator[tuple[str | None, str, str | None]]:
    """Yields each day, month or year between the one before it and the one after it."""
    return zip([None, *days], days, [*days[1:], None], strict=False)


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
        day = date.fromisoformat(period)
        monday = day - timedelta(day.weekday())
        return str(monday), str(monday + min(timedelta(6), date.max - monday))
    if period == year_of(period) or period.endswith("-12"):
        return f"{period}-01-01"[:10], f"{year_of(period)}-12-31"
    in_next_month = date.fromisoformat(f"{period}-01") + timedelta(31)
    return f"{period}-01", (in_next_month.replace(day=1) - timedelta(1)).isoformat()


def is_period(name: str) -> bool:
    try:
        return bool(PERIOD_NAME.fullmatch(name) and date.fromisoformat(period_range(name)[0]))
    except ValueError:
        return False


@cache
def system_zone() -> str:
    import tzlocal

    chosen = os.environ.get("TZ", "").removeprefix(":")
    if chosen and chosen in _zone_names():
        return chosen
    if chosen and (zone := _zone_of_posix_rule(chosen)):
        return zone
    try:
        with warnings.catch_warnings(action="ignore"):
            return ZoneInfo(tzlocal.get_localzone_name() or FALLBACK_ZONE).key
    except (LookupError, ValueError, OSError):
        return FALLBACK_ZONE


def _zone_of_posix_rule(rule: str) -> str:
    """Finds a zone for a rule such as `CST-8` (hours west of Greenwich). Other devices and browsers need a name."""
    match = POSIX_ZONE.fullmatch(rule)
    if not match:
        return ""
    standard = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    if match["sign"] != "-":
        standard = -standard
    # A zone's file ends with its present rule, in this same notation.
    by_rule = [name for name in _zone_names() if _tzdata_file(f"zoneinfo/{name}").endswith(f"\n{rule}\n".encode())]
    if by_rule:
        return FALLBACK_ZONE if FALLBACK_ZONE in by_rule else by_rule[0]
    wanted = {standard, standard + timedelta(hours=bool(match["summer"]))}
    year = date.today().year
    for name in sorted(_zone_names(), key=lambda name: not name.startswith("Etc/GMT")):
        if {ZoneInfo(name).utcoffset(datetime(year, month, 1)) for month in (1, 7)} == wanted:
            return name
    return ""


def _zone_names() -> list[str]:
    return _tzdata_file("zones").decode().split()


def _tzdata_file(name: str) -> bytes:
    import tzdata

    return (Path(tzdata.__file__).parent / name).read_bytes()


def check_zone(name: str) -> str:
    """Returns the name in its proper spelling. Windows and macOS would open "utc" too, which a browser may not."""
    proper = next((known for known in _zone_names() if known.lower() == name.lower()), name)
    try:
        return ZoneInfo(proper).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("a zone name such as Asia/Shanghai") from None
