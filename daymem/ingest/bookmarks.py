"""Reading a growing log from where it was left, so that a turn costs what it added.

A bookmark holds places and hashes, never text. The few earlier rows that later ones depend on, such as a call that
waits for its result, are read from the log again: its source names them with `Log.keep`. Whenever that might not give
what a reading from the start gives, the log is read whole.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from daymem.ingest.lines import PLAIN_STEP, Place
from daymem.ingest.logs import Line, Log, ReadWhole
from daymem.ingest.parsed_actions import ParsedItem
from daymem.ingest.parsed_messages import ParsedMessage

SMALLEST_LOG = 2**17  # bytes. A smaller one is read whole in a few milliseconds
SAMPLES, SAMPLE_SIZE = 32, 4096


class Latest(NamedTuple):
    """The times of the newest message and action. What is not later may be a repeat, or need a place among equals."""

    message_time: float = 0
    action_time: float = 0

    def after(self, item: ParsedItem) -> "Latest":
        moment = item.time.timestamp()
        if isinstance(item, ParsedMessage):
            return Latest(max(self.message_time, moment), self.action_time)
        return Latest(self.message_time, max(self.action_time, moment)) if item.actions else self

    def precedes(self, item: ParsedItem) -> bool:
        if isinstance(item, ParsedMessage):
            return item.hidden or item.time.timestamp() > self.message_time
        return not item.actions or item.time.timestamp() > self.action_time


class Bookmark(msgspec.Struct):
    settings: str  # a hash of those that the log was read under
    is_hand_written: bool
    fingerprint: str  # of the part that was read
    place: Place
    kept: list[Line]
    of_all_rows: str
    latest: Latest
    problems: int
    title_project: str  # see `Reading`


def _fingerprint(log: Path, size: int, is_hand_written: bool) -> str:
    """A person may change one letter anywhere. A program appends, and its log is too large to hash at every turn."""
    return _hash_of_every_byte(log, size) if is_hand_written else _hash_of_samples(log, size)


def _hash_of_every_byte(log: Path, size: int) -> str:
    found = hashlib.sha256()
    with log.open("rb") as file:
        for offset in range(0, size, PLAIN_STEP):
            found.update(file.read(min(PLAIN_STEP, size - offset)))
    return found.hexdigest()[:16]


def _hash_of_samples(log: Path, size: int) -> str:
    """With the file's inode, since what rewrites a log mostly puts a new file in its place, as `sed -i` does."""
    with log.open("rb", buffering=0) as file:
        found = hashlib.sha256(str(os.fstat(file.fileno()).st_ino).encode())
        for number in range(SAMPLES + 1):
            file.seek(max(0, size - SAMPLE_SIZE) * number // SAMPLES)
            found.update(file.read(SAMPLE_SIZE))
    return found.hexdigest()[:16]


def can_resume(mark: Bookmark, path: Path, settings: str) -> bool:
    """Whether the log has grown since, and is otherwise as it was."""
    try:
        if mark.settings != settings or path.stat().st_size <= mark.place.offset:
            return False
        return mark.fingerprint == _fingerprint(path, mark.place.offset, mark.is_hand_written)
    except OSError:
        return False


def only_new(log: Log, mark: Bookmark, found: Iterable[ParsedItem]) -> list[ParsedItem]:
    """Raises ReadWhole if the new rows bear on the old ones."""
    new = [item for item in found if int(item.where) > mark.place.lines_before]
    if log.of_all_rows not in (None, mark.of_all_rows) or not all(map(mark.latest.precedes, new)):
        raise ReadWhole
    return new


def make_bookmark(log: Log, settings: str, latest: Latest, title_project: str) -> Bookmark | None:
    """None for a small log, and for one that ends in the middle of something."""
    place = log.lines.place
    if log.of_all_rows is None or place.lines_before != log.lines.number or place.offset < SMALLEST_LOG:
        return None
    return Bookmark(
        settings=settings,
        is_hand_written=log.is_hand_written,
        fingerprint=_fingerprint(log.path, place.offset, log.is_hand_written),
        place=place,
        kept=sorted(set().union(*log.kept.values())),
        of_all_rows=log.of_all_rows,
        latest=latest,
        problems=log.problems,
        title_project=title_project,
    )
