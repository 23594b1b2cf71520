"""Checks that a site's files belong to one build. A sync tool brings them in any order.

`index.json` has hashes of the files that other stores act on, and one of all cards. A card has one of its day's file.
"""

import hashlib
import json
from collections.abc import Collection, Iterable
from pathlib import Path

from daymem.core import files
from daymem.site import paths
from daymem.site.index import SiteIndex
from daymem.site.shapes import Card

NAMED_FILES = (paths.SYNC, paths.DICTIONARY, paths.PROJECTS)
CARDS, CONVERSATIONS = "cards", "conversations"


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def file_hash(path: Path) -> str:
    """Return an empty string for a missing file."""
    return content_hash(path.read_bytes()) if path.is_file() else ""


def build_hashes(site: Path, cards: Collection[Card], conversation_hashes: list[str]) -> dict[str, str]:
    """Return the hashes for `index.json`. `conversation_hashes` are those of the batches' files, oldest first."""
    named = {name: file_hash(site / name) for name in NAMED_FILES}
    return {CARDS: _cards_hash(cards), CONVERSATIONS: files.digest(conversation_hashes, length=12), **named}


def _conversations_hash(site: Path, days: Collection[str]) -> str:
    newest = max(days, default="")
    batches = sorted({paths.batch_of(day, newest) for day in days})
    return files.digest([file_hash(site / paths.batch_conversations(batch)) for batch in batches], length=12)


def _cards_hash(cards: Iterable[Card]) -> str:
    return files.digest([card.get("file") for card in cards], length=12)


class BuildCheck:
    def __init__(self, index: SiteIndex) -> None:
        self._index = index
        self._hashes = index.head.get("build", {})  # the spare index has none

    def index_fits(self) -> bool:
        cards = self._index.cards.values()
        return not self._index.faults and self._hashes.get(CARDS) == _cards_hash(cards)

    def file_fits(self, name: str) -> bool:
        return self._hashes.get(name) == file_hash(self._index.site / name)

    def overviews_fit(self) -> bool:
        """Return whether the files that tell of many days, and the tombstones, are of the index's build."""
        if not (self.index_fits() and all(map(self.file_fits, NAMED_FILES))):
            return False
        return self._hashes[CONVERSATIONS] == _conversations_hash(self._index.site, self._index.cards)

    def day_fits(self, day: str) -> bool:
        """Return whether a day's file and its parts are those that its card names. True also if it has neither."""
        site = self._index.site
        path = site / paths.day_file(day)
        if day not in self._index.cards or not path.is_file():
            return day not in self._index.cards and not path.exists()
        data = path.read_bytes()
        if self._index.cards[day].get("file") != content_hash(data):
            return False
        if b'"parts":' not in data:  # which spares parsing it
            return True
        parts = json.loads(data).get("parts", ())
        return all(file_hash(site / paths.day_part(day, part)) == part for part in parts)

    def misfits(self) -> list[str]:
        """Return the names of the files that are of another build than the index."""
        days = sorted({*self._index.cards, *paths.days_in(self._index.site)})
        names = [paths.day_file(day) for day in days if not self.day_fits(day)]
        names += [name for name in NAMED_FILES if not self.file_fits(name)]
        if not self.index_fits():
            names.append("a file of the index")
        return names
