"""Reading a growing log from where it was left, so that a turn costs what it added.

A bookmark holds places and hashes, never text. The few earlier rows that later ones depend on, such as a call that
waits for its result, are read from the log again: its source names them with `Log.keep`. Whenever that might not give
what a reading from the start gives, the log is read whole.
"""

import hashlib
import os
from pathlib import Path

import msgspec

from daymem.ingest.lines import PLAIN_STEP, LogPosition
from daymem.ingest.logs import Line, Log, ReadWhole
from daymem.ingest.parsed import ParsedCall, ParsedItem
from daymem.ingest.sources import LOG_SOURCES_BY_NAME

SMALLEST_LOG = 2**17  # bytes. A smaller one is read whole in a few milliseconds
SAMPLES, SAMPLE_SIZE = 32, 4096


class Bookmark(msgspec.Struct):
    is_hand_written: bool
    fingerprint: str  # of the part that was read
    position: LogPosition
    kept: list[Line]
    session_facts: str
    latest: dict[str, float]  # by class of item. One that is not later may be a repeat or out of order: read all again
    title_project: str


def fingerprint_of(log: Path, size: int, is_hand_written: bool) -> str:
    """Hash the first `size` bytes: all of them if a person may have changed one, else samples of a large log."""
    digest = hashlib.sha256()
    with log.open("rb") as file:
        if is_hand_written:
            for offset in range(0, size, PLAIN_STEP):
                digest.update(file.read(min(PLAIN_STEP, size - offset)))
        else:
            # What rewrites a log mostly puts a new file in its place, as `sed -i` does.
            digest.update(str(os.fstat(file.fileno()).st_ino).encode())
            for number in range(SAMPLES + 1):
                file.seek(max(0, size - SAMPLE_SIZE) * number // SAMPLES)
                digest.update(file.read(SAMPLE_SIZE))
    return digest.hexdigest()[:16]


def read_on(log: Log, mark: Bookmark) -> list[ParsedItem]:
    """Returns what is new. Raises ReadWhole unless the log has only grown, by rows that do not bear on the old ones."""
    size = mark.position.offset
    if log.path.stat().st_size <= size or mark.fingerprint != fingerprint_of(log.path, size, mark.is_hand_written):
        raise ReadWhole
    log.start, log.replayed = mark.position, mark.kept
    log.is_resumed = log.has_skipped = True
    new = [item for item in LOG_SOURCES_BY_NAME[log.source].read(log) if int(item.where) > mark.position.lines_before]
    for item in new:
        is_kept = item.actions if isinstance(item, ParsedCall) else not item.hidden
        if is_kept and item.time.timestamp() <= mark.latest.get(type(item).__name__, 0):
            raise ReadWhole
    if log.session_facts not in (None, mark.session_facts):
        raise ReadWhole
    return new
