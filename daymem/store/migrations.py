"""How an older store becomes a current one. The first holder of the lock does it.

To change the format, raise `CURRENT_FORMAT`, add a function here, and put a store of the outgoing format into
`tests/fixtures/`. The function reads the folder and returns the files to change, which land together with the new
number or not at all. It must be harmless on a store that is already newer, since a folder that has lost its
`store.json` counts as format 1.
"""

from pathlib import Path

from daymem.store.folder import FileChanges, Migration, Store


def open_store(root: Path) -> Store:
    """The store in this folder, which may be of any format or not exist yet. Nothing is read or created."""
    return Store(root, MIGRATIONS)


def _to_format_2(root: Path) -> FileChanges:
    from daymem.store.older_formats import to_format_2

    return to_format_2(root)


def _to_format_3(root: Path) -> FileChanges:
    from daymem.store.older_formats import to_format_3

    return to_format_3(root)


MIGRATIONS: dict[int, Migration] = {2: _to_format_2, 3: _to_format_3}  # by the format that each makes
