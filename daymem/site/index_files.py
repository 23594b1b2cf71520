"""Reads the index from its files: `index.json` with the newest day, and one file for each earlier batch."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from daymem.core.days import is_day, month_of
from daymem.core.errors import DaymemError, Phrase
from daymem.search.indexing import index_day
from daymem.search.postings import find_postings, words_in
from daymem.search.shapes import Postings, Unit
from daymem.search.tables import load_tables
from daymem.site import paths, shards
from daymem.site.day import day_card
from daymem.site.folder import Fault, Problem, Unusable, check_format
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.shapes import SITE_FORMAT, Card, DatedConversation, SiteHead

INDEX_START = rb'\{"format":(\d+),"month"'  # in every format
REMEDIES: dict[Problem, str] = {
    "is from a newer daymem": "Upgrade daymem.",
    "is from an older daymem": "Upgrade daymem on the device that writes the diary, and run `daymem build` there.",
}


def formats_found(site: Path) -> Iterator[int]:
    """The format of the index, then that of its spare. During a sync they may differ, or be missing."""
    for name in (paths.INDEX, paths.SPARE_INDEX):
        with suppress(OSError), (site / name).open("rb") as file:
            if match := re.match(INDEX_START, file.read(40)):
                yield int(match[1])


def open_index(site: Path, unmerged: Unmerged | None = None, oldest_format: int = SITE_FORMAT) -> SiteIndex:
    """Of a site in an older format only the head and the cards can be used, which is enough to restore it."""
    problem: Problem = "is incomplete"
    for number in list(formats_found(site)):
        try:
            check_format(number, oldest_format)
            return IndexFiles(site, unmerged or {}, oldest_format)
        except Unusable as error:
            problem = error.problem
    if not (site / paths.INDEX).exists():
        raise DaymemError(Phrase("There is no diary in {}. Run `daymem run`, or name the folder with --site.", site))
    remedy = REMEDIES.get(problem, "Let the sync finish, or run `daymem build`.")
    raise DaymemError(f"{site}: {Fault(paths.INDEX, problem)}. {remedy}")


class IndexFile(NamedTuple):
    name: str
    path: Path
    layout: shards.Layout
    cards: list[Card]


class IndexFiles(SiteIndex):
    def _read_head(self) -> SiteHead:
        self._files: list[IndexFile] = []
        self._groups: dict[str, Sequence[str]] = {}  # by first character, one for each month
        head = self._add_file(paths.INDEX) or self._add_file(paths.SPARE_INDEX)
        if head is None:
            raise Unusable(self.faults[0].problem)
        if "words" in head:  # as formats 1 and 2 had it
            return cast(SiteHead, head)
        return cast(SiteHead, {**head, **(self._read(paths.TABLES) or load_tables())})

    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        wanted = set(months)
        batches = [PurePosixPath(name).stem for name in reversed(self.head["files"])] + [self._files[0].name]
        return self.read_batches([batch for batch in batches if month_of(batch) in wanted], first, last)

    def _add_file(self, name: str) -> shards.ShardHead | None:
        problem: Problem
        try:
            with shards.mapped(self.site / name) as buffer:
                head, layout = shards.read_head(buffer, self.oldest_format)
            if not all(is_day(card["date"]) for card in head["days"]):
                raise Unusable("is incomplete")
        except OSError:
            problem = "is missing"
        except Unusable as error:
            problem = error.problem
        except (ValueError, KeyError, TypeError):  # an empty file, or cards of another shape
            problem = "is incomplete"
        else:
            self._files.append(IndexFile(head["month"], self.site / name, layout, head["days"]))
            return head
        self.faults.append(Fault(name, problem))
        return None

    @cached_property
    def _all_files(self) -> list[IndexFile]:
        """Only the newest is opened before they are needed."""
        for name in self.head["files"]:
            self._add_file(name)
        return self._files

    @cached_property
    def cards(self) -> dict[str, Card]:
        cards = {card["date"]: card for month in self._all_files for card in month.cards}
        for day in filter(None, map(self.load_day, self.unmerged)):
            cards[day["date"]] = day_card(day, [unit for unit, _ in self._unmerged_units if unit.day == day["date"]])
        return dict(sorted(cards.items()))

    @cached_property
    def _unmerged_units(self) -> list[tuple[Unit, Counter[str]]]:
        """Of the days that have unmerged messages, which the index does not know."""
        days = filter(None, map(self.load_day, self.unmerged))
        return [pair for day in days for pair in index_day(day["date"], day, self.analyser, self.head["weights"])]

    @cached_property
    def _numbering(self) -> tuple[list[Unit], list[list[int]]]:
        """All units, and for each month the numbers of its own; -1 for one that an unmerged day replaces."""
        units = [unit for unit, _ in self._unmerged_units]
        numbers: list[list[int]] = []
        for month in self._all_files:
            numbers.append([])
            for card in month.cards:
                own = [Unit(card["date"], place, *sizes) for place, sizes in enumerate(card["units"])]
                if card["date"] in self.unmerged:
                    numbers[-1] += [-1] * len(own)
                else:
                    numbers[-1] += range(len(units), len(units) + len(own))
                    units += own
        return units, numbers

    @property
    def units(self) -> list[Unit]:
        return self._numbering[0]

    def lookup(self, text: str, prefix: bool = False) -> Postings:
        found: Postings = {}
        for numbers, group in zip(self._numbering[1], self._groups_of(text[0]), strict=True):
            for place, count in find_postings(group, text, prefix):
                if place < len(numbers) and (number := numbers[place]) >= 0:
                    found[number] = found.get(number, 0) + count
        for number, (_, terms) in enumerate(self._unmerged_units):
            if count := sum(n for term, n in terms.items() if term.startswith(text)) if prefix else terms[text]:
                found[number] = count
        return found

    def words_starting(self, letter: str) -> set[str]:
        return {word for group in self._groups_of(letter) for word in words_in(group, letter)}

    def expect(self, texts: Iterable[str]) -> None:
        if firsts := sorted({text[0] for text in texts} - self._groups.keys()):
            of_months = [self._read_groups(month, firsts) for month in self._all_files]
            self._groups.update(zip(firsts, zip(*of_months, strict=True), strict=True))

    def _groups_of(self, first: str) -> Sequence[str]:
        self.expect(first)
        return self._groups[first]

    def _read_groups(self, month: IndexFile, firsts: list[str]) -> list[str]:
        """Postings count units from the month's first, so those of a newer build cannot be used with this head."""
        try:
            with shards.mapped(month.path) as buffer:
                if month.layout.fits(buffer):
                    return [shards.find_group(buffer, month.layout, first) for first in firsts]
        except (OSError, ValueError):
            pass
        if (fault := Fault(month.path.name, "changed while it was read")) not in self.faults:
            self.faults.append(fault)
        return [""] * len(firsts)
