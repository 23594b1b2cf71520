"""Workers parse the coming logs while the run stores the earlier ones.

They take only the plain case. A log with a problem to report or a picture to load is left to the run itself.
"""

from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.errors import BadInput
from daymem.ingest import discover
from daymem.ingest.logs import Log
from daymem.ingest.opening import read_file
from daymem.ingest.parsed_actions import ParsedItem
from daymem.ingest.parsed_messages import ParsedMessage
from daymem.ingest.reading import is_wanted
from daymem.ingest.sources import LOG_SOURCES, PROGRAMS

LARGEST_LOG = 32 * 2**20  # bytes. What it holds waits in memory, whole
BYTES_WORTH_WORKERS = 8 * 2**20


class Parsed(NamedTuple):
    stamp: str  # that the log had before it was read
    source: str
    of_subagent: bool
    is_hand_written: bool
    found: list[ParsedItem]


def worth_workers(paths: list[Path]) -> list[Path]:
    sizes = {path: files.size(path) or 0 for path in paths if path.name.endswith(discover.LOG_SUFFIXES)}
    chosen = [path for path, size in sizes.items() if size <= LARGEST_LOG]
    return chosen if sum(sizes[path] for path in chosen) >= BYTES_WORTH_WORKERS else []


def parse(settings: Settings, path: Path) -> Parsed | None:
    """Parse a log in a worker. Returns None if the run itself must read it."""
    log, found = Log(path, settings.zone, quiet=True), []
    try:
        stamp = discover.log_stamp(path, PROGRAMS)
        for source, item in read_file(log):
            if is_wanted(item, settings):
                if source not in LOG_SOURCES or (isinstance(item, ParsedMessage) and item.pictures):
                    return None
                found.append(item)
    except (BadInput, OSError):
        return None
    if not found or log.problems:
        return None
    return Parsed(stamp, log.source, log.of_subagent, log.is_hand_written, found)
