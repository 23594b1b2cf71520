"""Whether a site's files belong to one build. A sync tool brings them in any order.

`index.json` has hashes of the files that other stores act on, and one of all cards. A card has one of its day's file.
"""

import hashlib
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
    """Empty for a missing file."""
    return content_hash(path.read_bytes()) if path.is_file() else ""


def build_hashes(site: Path, cards: Collection[Card]) -> dict[str, str]:
    named = {name: file_hash(site / name) for name in NAMED_FILES}
    return {CARDS: _of_cards(cards), CONVERSATIONS: _of_conversations(site, cards), **named}


def _of_conversations(site: Path, cards: Collection[Card]) -> str:
    months = sorted({card["date"][:7] for card in cards})
    return files.digest([file_hash(site / paths.month_conversations(month)) for month in months], length=12)


def _of_cards(cards: Iterable[Card]) -> str:
    return files.digest([card.get("file") for card in cards], length=12)


class BuildCheck:
    """A site of format 1 has no hashes. All that it can show is how many messages a day should have."""

    def __init__(self, index: SiteIndex) -> None:
        self._index, self._hashes = index, index.head.get("build")

    def index_fits(self) -> bool:
        cards = self._index.cards.values()
        return not self._index.faults and (self._hashes is None or self._hashes[CARDS] == _of_cards(cards))

    def file_fits(self, name: str) -> bool:
        return self._hashes is None or self._hashes.get(name) == file_hash(self._index.site / name)

    def overviews_fit(self) -> bool:
        """The files that tell of many days, and the tombstones."""
        if self._hashes is None:
            return True
        of_conversations = _of_conversations(self._index.site, self._index.cards.values())
        named_fit = all(map(self.file_fits, NAMED_FILES))
        return self.index_fits() and named_fit and self._hashes[CONVERSATIONS] == of_conversations

    def day_fits(self, day: str) -> bool:
        """Also if neither the index nor the folder has the day."""
        card, path = self._index.cards.get(day), self._index.site / paths.day_file(day)
        if card is None:
            return not path.exists()
        if "file" in card:
            return card["file"] == file_hash(path)
        return len(files.read_disposable(path).get("messages", ())) == card["messages"] and path.exists()

    def misfits(self) -> list[str]:
        days = sorted({*self._index.cards, *paths.days_in(self._index.site)})
        names = [paths.day_file(day) for day in days if not self.day_fits(day)]
        names += [name for name in NAMED_FILES if not self.file_fits(name)]
        return names if self.index_fits() else [*names, "a month of the index"]
