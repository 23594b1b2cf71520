"""A distiller seals what it wrote with a hash of each level. Content that no longer fits its seal is the user's.

A seal is checked by the version that made it. So a new field of an entry goes into a new version, and the entries
that are already stored still fit theirs. A version, once released, never changes.
"""

from collections.abc import Callable
from typing import NamedTuple

from daymem.core import files
from daymem.core.shapes import DayEntry


class Seal(NamedTuple):
    level1: str
    level2: str


def _version_1(entry: DayEntry) -> Seal:
    """Of the content, not the bytes: saving a file again with a BOM, CRLF or other indentation is no edit."""
    level1 = (entry.title, [event.text for event in entry.events], entry.keywords, entry.entities, entry.aliases)
    return Seal(files.digest(level1), files.digest(entry.summary.split()))


UNSTATED_VERSION = 1  # of a seal that names none
SEALS: dict[int, Callable[[DayEntry], Seal]] = {1: _version_1}


def newest_version() -> int:
    return max(SEALS)


def seal_of(entry: DayEntry, version: object) -> Seal | None:
    """None for a version that is unknown here. Such an entry counts as the user's, and so is left alone."""
    return SEALS[version](entry) if isinstance(version, int) and version in SEALS else None
