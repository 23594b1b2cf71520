"""Time zones by name, and the one that this system is in."""

import os
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from daymem.core.patterns import regex

FALLBACK_ZONE = "Asia/Shanghai"
POSIX_ZONE = regex(
    r"(?:[A-Za-z]{3,}|<[\w+-]+>)(?P<sign>[+-]?)(?P<hours>\d\d?)(?::(?P<minutes>\d\d)(?::\d\d)?)?(?P<summer>[A-Za-z<].*)?"
)


@cache
def system_zone() -> str:
    import warnings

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
    by_rule = [name for name in _zone_names() if _zone_file(name).endswith(f"\n{rule}\n".encode())]
    if by_rule:
        return FALLBACK_ZONE if FALLBACK_ZONE in by_rule else by_rule[0]
    wanted = {standard, standard + timedelta(hours=bool(match["summer"]))}
    year = date.today().year
    for name in sorted(_zone_names(), key=lambda name: not name.startswith("Etc/GMT")):
        if {ZoneInfo(name).utcoffset(datetime(year, month, 1)) for month in (1, 7)} == wanted:
            return name
    return ""


def _zone_names() -> list[str]:
    import tzdata

    return (Path(tzdata.__file__).parent / "zones").read_text(encoding="utf-8").split()


def _zone_file(name: str) -> bytes:
    import tzdata

    return (Path(tzdata.__file__).parent / "zoneinfo" / name).read_bytes()


def check_zone(name: str) -> str:
    """Returns the name in its proper spelling. Windows and macOS would open "utc" too, which a browser may not."""
    proper = next((known for known in _zone_names() if known.lower() == name.lower()), name)
    try:
        return ZoneInfo(proper).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("a zone name such as Asia/Shanghai") from None
