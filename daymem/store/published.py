"""`published.json`: what this store has put into sites. With it, a site's older words are told from newer ones."""

import socket
from collections.abc import Iterable
from dataclasses import dataclass, field

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.store.folder import Store

PUBLISHED_FILE = "published.json"


def home_of(store: Store) -> str:
    return files.digest(socket.gethostname(), str(store.root.resolve()))


def text_mark(text: object) -> str:
    return files.digest(text, length=10)


@dataclass
class Published:
    home: str = ""  # where the store first built a site. Elsewhere it is a copy, or has moved
    sites: list[str] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)  # marks of hand edits, captions, pins and dictionary files

    def has(self, text: object) -> bool:
        return text_mark(text) in self.texts

    def add(self, texts: Iterable[object]) -> None:
        self.texts.update(map(text_mark, texts))

    def save(self, store: Store) -> None:
        store.write(PUBLISHED_FILE, files.pretty_json(vars(self) | {"texts": sorted(self.texts)}))


def read_published(store: Store) -> Published:
    record = files.read_disposable(store.root / PUBLISHED_FILE)
    return Published(str(record.get("home", "")), list(record.get("sites", ())), set(record.get("texts", ())))


def edits_of(day: str, entry: DayEntry) -> dict[str, object]:
    """By field. Without the messages that events cite, which a site leaves out once they are gone."""
    fields = vars(entry) | {"events": [event.text for event in entry.events]}
    return {name: (day, name, fields[name]) for name in entry.frozen}
