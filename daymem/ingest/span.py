"""When a program's first and last messages were said, from as few of its logs as can tell."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.ingest.logs import Log
from daymem.ingest.opening import database_source, found_in
from daymem.ingest.parsed_messages import ParsedMessage, read_time

TIME_KEYS = ("timestamp", "time", "startTime", "createdAt", "created_at")
WRITTEN_TIME = regex(rb'"(?:timestamp|time)": ?(?:"(\d{4}-[^"]{10,40})"|(\d{13}))')
OPENING_ROWS = 10
TAIL_BYTES = 2**15
LONG_AGO = datetime.min.replace(tzinfo=UTC)


def span(logs: Sequence[Path], zone: ZoneInfo) -> tuple[datetime, datetime] | None:
    """None if they hold no talk. A log's two ends bound its times, so only the outermost logs are read whole."""
    known: dict[Path, list[datetime]] = {}
    times: list[datetime] = []
    for start, path in sorted((_start(path, zone), path) for path in logs):
        if times and start >= min(times):
            break
        known[path] = _times(path, zone)
        times += known[path]
    for end, path in sorted(((_end(path), path) for path in logs if path not in known), reverse=True):
        if times and end <= max(times):
            break
        times += _times(path, zone)
    return (min(times), max(times)) if times else None


def _times(path: Path, zone: ZoneInfo) -> list[datetime]:
    with suppress(BadInput, OSError):  # a run will say what is wrong
        if database := database_source(path):
            return database.span(path)
        said = [one for _, one in found_in(Log(path, zone, quiet=True)) if isinstance(one, ParsedMessage)]
        talk = [one for one in said if one.role != "tool" and not one.hidden and (one.text.strip() or one.pictures)]
        return [one.time for one in talk]
    return []


def _start(path: Path, zone: ZoneInfo) -> datetime:
    """Long ago if the log does not tell, so that it is read."""
    with suppress(BadInput, OSError):
        if not database_source(path):
            rows = islice(Log(path, zone, quiet=True).rows(), OPENING_ROWS)
            return min((read_time(row[key]) for _, row in rows for key in TIME_KEYS if row.get(key)), default=LONG_AGO)
    return LONG_AGO


def _end(path: Path) -> datetime:
    """A copied file's own time is later than its talk, so that stands in only where the tail shows none."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        with suppress(BadInput):
            if written := WRITTEN_TIME.findall(file.read()):
                return max(read_time((text or number).decode("ascii", "replace")) for text, number in written)
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return LONG_AGO
