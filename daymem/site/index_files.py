"""Reads the index from its files: `index.json` with the newest day, and one file for each earlier batch."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from daymem.core.days import is_day, month_of
from daymem.core.errors import DaymemError, Phrase
from daymem.search.postings import find_postings, words_in
from daymem.search.shapes import Postings, Unit
from daymem.site import paths, shards
from daymem.site.day import day_card, with_unmerged
from daymem.site.folder import OTHER_BUILD, Fault, Problem, Unusable, check_format, places_of
from daymem.site.hashes import OPENING_BYTES, own_hash, read_own_hash
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.shapes import SITE_FORMAT, Card, DatedConversation, IndexHead, PublishedDay
from daymem.site.steady import OpenedIndex, note_opened

INDEX_START = rb'\{"format":(\d+),"month"'  # in every format
REMEDIES: dict[Problem, str] = {
    "is from a newer daymem": "Upgrade daymem.",
    "is from an older daymem": "Upgrade daymem on the device that writes the diary, and run `daymem build` there.",
}
REPLACED = -1  # the number of a published unit whose day has unmerged messages


def formats_found(site: Path) -> Iterator[int]:
    """Yield the format of the index, then that of its spare. During a sync they may differ, or be missing."""
    for name in (paths.INDEX, paths.SPARE_INDEX):
        with suppress(OSError), (site / name).open("rb") as file:
            if match := re.match(INDEX_START, file.read(40)):
                yield int(match[1])


def open_index(site: Path, unmerged: Unmerged | None = None, oldest_format: int = SITE_FORMAT) -> SiteIndex:
    """Of a site in an older format only the head and the cards can be used, which is enough to restore it."""
    index_hash = read_own_hash(site / paths.INDEX)
    problem: Problem = "is incomplete"
    for number in list(formats_found(site)):
        try:
            check_format(number, oldest_format)
            index = IndexFiles(site, unmerged or {}, oldest_format)
            note_opened(OpenedIndex(site, index_hash, index.faults))
            return index
        except Unusable as error:
            problem = error.problem
    if not (site / paths.INDEX).exists():
        if _is_being_built(site) or not paths.days_in(site):
            no_diary = Phrase("There is no diary in {}. Run `daymem run`, or name the folder with --site.", site)
            raise DaymemError(no_diary)
        problem = "is missing"
    note_opened(OpenedIndex(site, index_hash, [Fault(paths.INDEX, problem)]))
    remedy = REMEDIES.get(problem, "Let the sync finish, or run `daymem build`.")
    raise DaymemError(f"{site}: {Fault(paths.INDEX, problem)}. {remedy}")


def _is_being_built(site: Path) -> bool:
    return (site / paths.PREVIOUS).is_dir()


class IndexFile(NamedTuple):
    name: str
    own_hash: str
    head: shards.ShardHead
    layout: shards.Layout


class IndexFiles(SiteIndex):
    """The whole index, with the days that this device has added to. Those are indexed here, and replace their own."""

    def __init__(self, site: Path, unmerged: Unmerged, oldest_format: int) -> None:
        super().__init__(site, oldest_format)
        self._unmerged = unmerged
        self._days: dict[str, PublishedDay | None] = {}
        self._groups: dict[str, tuple[bytes, ...]] = {}  # by first character, that of each file
        newest = self._open_file(paths.INDEX, None) or self._open_file(paths.SPARE_INDEX, None)
        if newest is None:
            raise Unusable(self.faults[0].problem)
        self._newest = newest
        self.head = cast(IndexHead, newest.head)

    def _open_file(self, name: str, expected: str | None) -> IndexFile | None:
        problems = []
        for place in places_of(name, expected):
            try:
                head, layout = self._read_head(place)
                if expected in (None, found := head.get("hash", "")):
                    return IndexFile(name, found, head, layout)
                problems.append(OTHER_BUILD)
            except Unusable as error:
                problems.append(error.problem)
        self.faults.append(Fault(name, problems[0]))
        return None

    def _read_head(self, name: str) -> tuple[shards.ShardHead, shards.Layout]:
        try:
            with (self.site / name).open("rb") as shard:
                head, layout = shards.read_head(shard, self.oldest_format)
            if all(is_day(card["date"]) for card in head["days"]):
                return head, layout
        except OSError:
            raise Unusable("is missing") from None
        except (ValueError, KeyError, TypeError):  # cards of another shape
            pass
        raise Unusable("is incomplete")

    @cached_property
    def _files(self) -> list[IndexFile]:
        earlier = [self._open_file(name, self.expected_hash(name)) for name in self.head["files"]]
        return [self._newest, *filter(None, earlier)]

    @cached_property
    def _published_cards(self) -> dict[str, Card]:
        cards = {}
        for file in self._files:
            for card in file.head["days"]:
                cards[card["date"]] = card
        return cards

    @cached_property
    def _unmerged_units(self) -> list[tuple[Unit, dict[str, int]]]:
        indexed = []
        for day in filter(None, map(self.load_day, self._unmerged)):
            from daymem.search.indexing import index_day  # which most readers never need
            from daymem.search.terms import Analyser

            indexed += index_day(day["date"], day, Analyser(self.tables["words"]), self.tables["weights"])
        return indexed

    @cached_property
    def cards(self) -> dict[str, Card]:
        cards = self._published_cards.copy()
        for day in filter(None, map(self.load_day, self._unmerged)):
            cards[day["date"]] = day_card(day, [unit for unit, _ in self._unmerged_units if unit.day == day["date"]])
        return {day: cards[day] for day in sorted(cards)}

    @cached_property
    def units(self) -> list[Unit]:
        return self._numbered[0]

    @cached_property
    def _numbered(self) -> tuple[list[Unit], list[list[int]]]:
        """All units, the unmerged ones first; and for each file the numbers of its own."""
        units = [unit for unit, _ in self._unmerged_units]
        numbers_by_file = []
        for file in self._files:
            numbers = []
            for card in file.head["days"]:
                day = card["date"]
                if day in self._unmerged:
                    numbers += [REPLACED] * len(card["units"])
                    continue
                for place, row in enumerate(card["units"]):
                    numbers.append(len(units))
                    units.append(Unit(day, place, *row))
            numbers_by_file.append(numbers)
        return units, numbers_by_file

    def preload(self, terms: Iterable[str]) -> None:
        if firsts := sorted({term[0] for term in terms} - self._groups.keys()):
            by_file = [self._read_groups(file, firsts) for file in self._files]
            self._groups.update(zip(firsts, zip(*by_file, strict=True), strict=True))

    def _read_groups(self, file: IndexFile, firsts: list[str]) -> list[bytes]:
        """Postings count units from the file's first, so those of a newer build cannot be used with this head."""
        for place in places_of(file.name, file.own_hash):
            with suppress(OSError), (self.site / place).open("rb", buffering=0) as shard:
                is_same = own_hash(shard.read(OPENING_BYTES)) == file.own_hash
                if is_same and shard.seek(0, os.SEEK_END) == file.layout.size:
                    return [shards.read_group(shard, file.layout, first) for first in firsts]
        if (fault := Fault(file.name, "changed while it was read")) not in self.faults:
            self.faults.append(fault)
        return [b""] * len(firsts)

    def lookup(self, term: str, prefix: bool = False) -> Postings:
        self.preload([term])
        postings = find_postings(zip(self._groups[term[0]], self._numbered[1], strict=True), term, prefix)
        postings.pop(REPLACED, None)
        for number, (_, counts) in enumerate(self._unmerged_units):
            count = counts.get(term)
            if prefix:
                count = sum(counts[other] for other in counts if other.startswith(term))
            if count:
                postings[number] = count
        return postings

    def words_starting(self, letter: str) -> set[str]:
        self.preload([letter])
        return set(words_in(b"".join(self._groups[letter]), letter))

    def read_day(self, day: str) -> PublishedDay | None:
        """The index knows a conversation by its place in the day, so another build's file would show the wrong one."""
        if self.takes_any_build:
            return self._read_day(day, None)
        if card := self._published_cards.get(day):
            return self._read_day(day, card.get("file"))
        if not self.has(paths.day_file(day)):
            return None
        if self.may_lack(day) and not any(fault.problem == OTHER_BUILD for fault in self.faults):
            return self._read_day(day, None)  # its card has not arrived, so nothing is found by its place either
        if not _is_being_built(self.site):  # the day is new, or has been forgotten
            self.faults.append(Fault(paths.day_file(day), OTHER_BUILD))
        return None

    def load_day(self, day: str) -> PublishedDay | None:
        if day not in self._days:
            published = self.read_day(day)
            if day in self._unmerged:
                published = with_unmerged(day, published, self._unmerged[day])
            self._days[day] = published
        return self._days[day]

    @property
    def _batches(self) -> list[str]:
        names = [PurePosixPath(name).stem for name in reversed(self.head["files"])] + [self._newest.head["month"]]
        return list(filter(None, names))

    def conversations(self, first: str = "", last: str = "9") -> list[DatedConversation]:
        """Also those of a batch whose index file cannot be used: a private rule follows forks through them."""
        return self.read_batches(self._batches, first, last)

    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        wanted = set(months)
        return self.read_batches([batch for batch in self._batches if month_of(batch) in wanted], first, last)
