"""`merged.json`: the ids of other devices' changes that are applied, and of their messages that were refused."""

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.store.folder import Store

MERGED_FILE = "merged.json"


def read_merged(store: Store) -> set[str]:
    """A damaged file is an error: without it, a device's change would be applied a second time."""
    path = store.root / MERGED_FILE
    record = files.read_json(path, {"ids": []})
    ids = record.get("ids") if isinstance(record, dict) else None
    if not isinstance(ids, list) or not all(isinstance(one, str) for one in ids):
        raise BadInput(f'{path} must hold {{"ids": [...]}}. Mend or remove it.')
    return set(ids)


def remember_merged(store: Store, ids: set[str]) -> None:
    if ids:
        store.write(MERGED_FILE, files.pretty_json({"ids": sorted(read_merged(store) | ids)}))
