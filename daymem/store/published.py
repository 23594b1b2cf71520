"""`published.json`: hashes of the person's own texts that this store has published.

They are used after restoring a backup: a text in the site whose hash is missing here is newer than the store.
"""

import socket
from collections.abc import Iterable
from dataclasses import dataclass, field

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.store.folder import Store

PUBLISHED_FILE = "published.json"


def home_of(store: Store) -> str:
    """Return a hash of the machine and the folder that the store is in now."""
    return files.digest(socket.gethostname(), str(store.root.resolve()))


def _text_hash(text: object) -> str:
    return files.digest(text, length=10)


@dataclass
class Published:
    home: str = ""  # `home_of` at the first build. If that differs now, the store is a copy, or has moved
    sites: list[str] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)  # hashes of hand edits, captions, pins and dictionary files

    def has(self, text: object) -> bool:
        return _text_hash(text) in self.texts

    def add(self, texts: Iterable[object]) -> None:
        self.texts.update(map(_text_hash, texts))

    def save(self, store: Store) -> None:
        store.write(PUBLISHED_FILE, files.pretty_json(vars(self) | {"texts": sorted(self.texts)}))


def read_published(store: Store) -> Published:
    record = files.read_disposable(store.root / PUBLISHED_FILE)
    return Published(str(record.get("home", "")), list(record.get("sites", ())), set(record.get("texts", ())))


def edits_of(day: str, entry: DayEntry) -> dict[str, object]:
    """Return the person's edits by field, to be hashed. Events lose their message ids, which a site may lack."""
    fields = vars(entry) | {"events": [event.text for event in entry.events]}
    return {name: (day, name, fields[name]) for name in entry.frozen}
