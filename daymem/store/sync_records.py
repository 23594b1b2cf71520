"""What a store knows of its site and its devices: `published.json`, `merged.json` and `outbox/`."""

import socket
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import msgspec

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.store.folder import Store

PUBLISHED_FILE = "published.json"
MERGED_FILE = "merged.json"
CHANGE_FILE = regex(r"(\d+-[0-9a-f]+)\.json")


def home_of(store: Store) -> str:
    """Return a hash of the machine and the folder that the store is in now."""
    return files.digest(socket.gethostname(), str(store.root.resolve()))


class Published(msgspec.Struct):
    """What this store has published. After restoring a backup, a site's text that is missing here is the newer one."""

    home: str = ""  # `home_of` at the first build. If that differs now, the store is a copy, or has moved
    sites: list[str] = []
    texts: set[str] = set()  # hashes of hand edits, captions, pins and dictionary files

    def has(self, text: object) -> bool:
        return files.digest(text, length=10) in self.texts

    def add(self, texts: Iterable[object]) -> None:
        self.texts.update(files.digest(text, length=10) for text in texts)

    def save(self, store: Store) -> None:
        store.write(PUBLISHED_FILE, files.pretty_json(msgspec.structs.asdict(self) | {"texts": sorted(self.texts)}))


def read_published(store: Store) -> Published:
    record = files.read_disposable(store.root / PUBLISHED_FILE)
    return Published(str(record.get("home", "")), list(record.get("sites", ())), set(record.get("texts", ())))


def edits_of(day: str, entry: DayEntry) -> dict[str, object]:
    """Return the person's edits by field, to be hashed. Events lose their message ids, which a site may lack."""
    fields = vars(entry) | {"events": [event.text for event in entry.events]}
    return {name: (day, name, fields[name]) for name in entry.frozen}


class MergedFile(TypedDict):
    ids: list[str]  # of other devices' changes that are applied, and of their messages that were refused


def read_merged(store: Store) -> set[str]:
    """Read the ids. A damaged file is an error, since without it a device's change would be applied twice."""
    path = store.root / MERGED_FILE
    error = f'{path} must hold {{"ids": [...]}}. Mend or remove it.'
    return set(files.read_checked(path, MergedFile, MergedFile(ids=[]), error)["ids"])


def remember_merged(store: Store, ids: set[str]) -> None:
    if ids:
        store.write(MERGED_FILE, files.pretty_json({"ids": sorted(read_merged(store) | ids)}))


def read_changes(folder: Path) -> dict[str, Json]:
    """Return the changes in a folder by id, oldest first. One that has only half arrived is passed over."""
    changes = {}
    for item in files.list_folder(folder):
        if (match := CHANGE_FILE.fullmatch(item.name)) and (record := files.read_disposable(folder / item.name)):
            changes[match[1]] = record
    return changes


def waiting_changes(store: Store) -> dict[str, Json]:
    """Return a joined device's changes, which it keeps until the writer has merged them. The site has only a copy."""
    return read_changes(store.root / "outbox")


def keep_change(store: Store, identity: str, record: Json) -> None:
    store.write(f"outbox/{identity}.json", files.pretty_json(record))


def drop_change(store: Store, identity: str) -> None:
    files.remove(store.root / "outbox" / f"{identity}.json")
