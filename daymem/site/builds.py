"""Checks that a site's files belong to one build. A sync tool brings them in any order.

`index.json` has the hash of each data file but the days', and one of all cards. A card has that of its day's file.
A reader checks the files that it opens; this is for a store that is about to act on a whole site.
"""

import json
from collections.abc import Iterable

from daymem.core import files
from daymem.site import paths
from daymem.site.hashes import content_hash, file_hash
from daymem.site.index import SiteIndex
from daymem.site.shapes import Card

NAMED_FILES = (paths.SYNC, paths.DICTIONARY, paths.PROJECTS)  # that other stores act on
CARDS = "cards"


def cards_hash(cards: Iterable[Card]) -> str:
    return files.digest([card.get("file") for card in cards], length=12)


class BuildCheck:
    def __init__(self, index: SiteIndex) -> None:
        self._index = index
        self._hashes = index.head.get("build", {})  # the spare index has none

    def index_fits(self) -> bool:
        cards = self._index.cards.values()
        return not self._index.faults and self._hashes.get(CARDS) == cards_hash(cards)

    def file_fits(self, name: str) -> bool:
        return self._hashes.get(name) == file_hash(self._index.site / name)

    def overviews_fit(self) -> bool:
        """Return whether the files that tell of many days, and the tombstones, are of the index's build."""
        newest = max(self._index.cards, default="")
        conversations = {paths.batch_conversations(paths.batch_of(day, newest)) for day in self._index.cards}
        return self.index_fits() and all(map(self.file_fits, [*NAMED_FILES, *conversations]))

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
