"""The readers of all formats. Each has a file a month: 1 with postings by day, the later ones by conversation."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from daymem.core.days import day_of_month, is_day
from daymem.search.indexing import index_day
from daymem.search.postings import find_digits, find_postings, words_in
from daymem.search.shapes import Postings, Unit
from daymem.search.tables import load_tables
from daymem.site import paths, shards
from daymem.site.day import day_card
from daymem.site.folder import Fault, Problem, Unusable
from daymem.site.index import SiteIndex
from daymem.site.shapes import Card, SiteHead


class Month(NamedTuple):
    path: Path
    layout: shards.Layout
    cards: list[Card]


class MonthlyIndex(SiteIndex):
    FORMAT: int

    @abstractmethod
    def _units_of(self, card: Card) -> list[Unit]: ...

    @abstractmethod
    def _postings(self, month: Month, group: str, text: str, prefix: bool) -> Iterator[tuple[int, int]]:
        """(the unit's place in its month, count)"""

    def _read_head(self) -> SiteHead:
        self._months: list[Month] = []
        self._groups: dict[str, Sequence[str]] = {}  # by first character, one for each month
        head = self._add_month(paths.INDEX) or self._add_month(paths.SPARE_INDEX)
        if head is None:
            raise Unusable(self.faults[0].problem)
        return cast(SiteHead, head)

    def _add_month(self, name: str) -> shards.ShardHead | None:
        problem: Problem
        try:
            with shards.mapped(self.site / name) as buffer:
                head, layout = shards.read_head(buffer, self.FORMAT)
            if not all(is_day(card["date"]) for card in head["days"]):
                raise Unusable("is incomplete")
        except OSError:
            problem = "is missing"
        except Unusable as error:
            problem = error.problem
        except (ValueError, KeyError, TypeError):  # an empty file, or cards of another shape
            problem = "is incomplete"
        else:
            self._months.append(Month(self.site / name, layout, head["days"]))
            return head
        self.faults.append(Fault(name, problem))
        return None

    @cached_property
    def _all_months(self) -> list[Month]:
        """Only the newest is opened before they are needed."""
        for name in self.head["files"]:
            self._add_month(name)
        return self._months

    @cached_property
    def cards(self) -> dict[str, Card]:
        cards = {card["date"]: card for month in self._all_months for card in month.cards}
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
        for month in self._all_months:
            numbers.append([])
            for card in month.cards:
                own = self._units_of(card)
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
        for numbers, month, group in zip(self._numbering[1], self._all_months, self._groups_of(text[0]), strict=True):
            for place, count in self._postings(month, group, text, prefix):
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
            of_months = [self._read_groups(month, firsts) for month in self._all_months]
            self._groups.update(zip(firsts, zip(*of_months, strict=True), strict=True))

    def _groups_of(self, first: str) -> Sequence[str]:
        self.expect(first)
        return self._groups[first]

    def _read_groups(self, month: Month, firsts: list[str]) -> list[str]:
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


class Format2Index(MonthlyIndex):
    FORMAT = 2

    def _units_of(self, card: Card) -> list[Unit]:
        return [Unit(card["date"], place, *sizes) for place, sizes in enumerate(card.get("units", ()))]

    def _postings(self, month: Month, group: str, text: str, prefix: bool) -> Iterator[tuple[int, int]]:
        return find_postings(group, text, prefix)


class Format3Index(Format2Index):
    """A session may have several conversations on a day."""

    FORMAT = 3


class Format1Index(MonthlyIndex):
    FORMAT = 1

    def _read_head(self) -> SiteHead:
        """It cuts words by its own lists, and takes from today's what it lacks."""
        head, tables = super()._read_head(), load_tables()
        head["words"], head["weights"] = tables["words"] | head["words"], tables["weights"] | head["weights"]
        return head

    def _units_of(self, card: Card) -> list[Unit]:
        return [Unit(card["date"], -1, card["length"], card["messages"])]

    def _postings(self, month: Month, group: str, text: str, prefix: bool) -> Iterator[tuple[int, int]]:
        """A posting is the day of the month and the count."""
        places = {day_of_month(card["date"]): place for place, card in enumerate(month.cards)}
        for values in find_digits(group, text, prefix):
            pairs = zip(values[::2], values[1::2], strict=False)
            yield from ((places[day], count) for day, count in pairs if day in places)
