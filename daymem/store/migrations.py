"""How an older store becomes a current one. The first holder of the lock does it.

To change the format, append a function here and put a store of the outgoing format into `tests/fixtures/`. The
function reads the folder and returns the files to change, which land together with the new number or not at all. It
must be harmless on a store that is already newer, since a folder that has lost its `store.json` counts as format 1.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

FileChanges = Mapping[str, bytes | None]  # new content by path in the store; None deletes
Migration = Callable[[Path], FileChanges]

FIRST_FORMAT = 1


def _to_format_2(root: Path) -> FileChanges:
    from daymem.store.format2 import settle_projects, settle_tombstones

    return settle_projects(root) | settle_tombstones(root)


def _to_format_3(root: Path) -> FileChanges:
    from daymem.store.format3 import settle_rules_and_projects

    return settle_rules_and_projects(root)


MIGRATIONS: list[Migration] = [_to_format_2, _to_format_3]  # in order: the first makes format 2


def current_format() -> int:
    return FIRST_FORMAT + len(MIGRATIONS)


def migrations_after(found: int) -> Iterator[tuple[int, Migration]]:
    """Those that a store of this format has yet to go through, each with the format that it makes."""
    return enumerate(MIGRATIONS[found - FIRST_FORMAT :], found + 1)
