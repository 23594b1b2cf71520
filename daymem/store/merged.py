"""`merged.json`: the ids of other devices' changes that are applied, and of their messages that were refused."""

from typing import TypedDict

from daymem.core import files
from daymem.core.checking import read_checked
from daymem.store.folder import Store

MERGED_FILE = "merged.json"


class MergedFile(TypedDict):
    ids: list[str]


def read_merged(store: Store) -> set[str]:
    """Read the ids. A damaged file is an error, since without it a device's change would be applied twice."""
    path = store.root / MERGED_FILE
    error = f'{path} must hold {{"ids": [...]}}. Mend or remove it.'
    return set(read_checked(path, MergedFile, MergedFile(ids=[]), error)["ids"])


def remember_merged(store: Store, ids: set[str]) -> None:
    if ids:
        store.write(MERGED_FILE, files.pretty_json({"ids": sorted(read_merged(store) | ids)}))
