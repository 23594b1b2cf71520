"""`outbox/`: a joined device's changes, kept until the writer has merged them. The site has only a copy."""

import os
import time
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.core.changes import Change
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.store.folder import Store

CHANGE_FILE = regex(r"(\d+-[0-9a-f]+)\.json")


def sent_at(identity: str) -> float:
    """Return when a change was made, in Unix seconds. Its id starts with that time in nanoseconds."""
    return int(identity.partition("-")[0]) / 1e9


def read_changes(folder: Path) -> dict[str, Json]:
    """Return the changes in a folder by id, oldest first. One that has only half arrived is passed over."""
    changes = {}
    for item in files.list_folder(folder):
        if (match := CHANGE_FILE.fullmatch(item.name)) and (record := files.read_disposable(folder / item.name)):
            changes[match[1]] = record
    return changes


def waiting_changes(store: Store) -> dict[str, Json]:
    return read_changes(store.root / "outbox")


def keep_change(store: Store, identity: str, record: Json) -> None:
    store.write(f"outbox/{identity}.json", files.pretty_json(record))


def add_change(store: Store, change: Change) -> None:
    """Add a change. Its id sorts after those that wait, even if the clock was set back."""
    latest = max((int(identity.partition("-")[0]) for identity in waiting_changes(store)), default=0)
    keep_change(store, f"{max(time.time_ns(), latest + 1)}-{os.urandom(4).hex()}", msgspec.to_builtins(change))


def drop_change(store: Store, identity: str) -> None:
    files.remove(store.root / "outbox" / f"{identity}.json")
