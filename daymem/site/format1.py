"""The reader of format 1: a file a month, with postings by day."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from daymem.core.days import day_of_month
from daymem.search.postings import find_postings
from daymem.search.query import Term
from daymem.site import paths, shards
from daymem.site.day import day_card
from daymem.site.folder import Fault, Problem, Unusable
from daymem.site.index import SiteIndex
from daymem.site.shapes import Card, SiteHead

FORMAT = 1


class Month(NamedTuple):
    path: Path
    layout: shards.Layout
    days: dict[int, str]  # by day of the month


class Format1Index(SiteIndex):
    def _read_head(self) -> SiteHead:
        self._months: list[Month] = []
        self._cards: dict[str, Card] = {}
        head = self._add_month(paths.INDEX) or self._add_month(paths.SPARE_INDEX)
        if head is None:
            raise Unusable(self.faults[0].problem)
        return cast(SiteHead, head)

    def _add_month(self, name: str) -> shards.ShardHead | None:
        problem: Problem
        try:
            with shards.mapped(self.site / name) as buffer:
                head, layout = shards.read_head(buffer, FORMAT)
            days = {day_of_month(card["date"]): card["date"] for card in head["days"]}
        except OSError:
            problem = "is missing"
        except Unusable as error:
            problem = error.problem
        except (ValueError, KeyError, TypeError):  # an empty file, or cards of another shape
            problem = "is incomplete"
        else:
            self._months.append(Month(self.site / name, layout, days))
            self._cards |= {card["date"]: card for card in head["days"]}
            return head
        self.faults.append(Fault(name, problem))
        return None

    @cached_property
    def cards(self) -> dict[str, Card]:
        for name in self.head["files"]:
            self._add_month(name)
        for day, (card, _) in self._unmerged_days.items():
            self._cards[day] = card
        return dict(sorted(self._cards.items()))

    @cached_property
    def _unmerged_days(self) -> dict[str, tuple[Card, Counter[str]]]:
        """The card and the terms of each day that has unmerged messages, which the index does not know."""
        indexed = {}
        for day in filter(None, map(self.load_day, self.unmerged)):
            terms, length = shards.count_day(day, self.analyser, self.head["weights"])
            indexed[day["date"]] = day_card(day, length), terms
        return indexed

    def lookup(self, terms: list[Term]) -> list[dict[str, int]]:
        found: list[dict[str, int]] = [{} for _ in terms]
        wanted = [(term, counts) for term, counts in zip(terms, found, strict=True) if term.kind != "pair"]
        if not self.cards or not wanted:  # asking for the cards opens the months
            return found
        for month in self._months:
            groups = self._read_groups(month, {term.text[0] for term, _ in wanted})
            for term, counts in wanted:
                for number, count in find_postings(groups.get(term.text[0], ""), term.text, term.kind == "prefix"):
                    if day := month.days.get(number):
                        counts[day] = counts.get(day, 0) + count
        for day, (_, day_terms) in self._unmerged_days.items():
            for term, counts in wanted:
                if day_terms[term.text]:
                    counts[day] = day_terms[term.text]
        return found

    def _read_groups(self, month: Month, firsts: set[str]) -> dict[str, str]:
        try:
            with shards.mapped(month.path) as buffer:
                layout = month.layout
                if not layout.fits(buffer):  # a build has replaced the file since its head was read
                    _, layout = shards.read_head(buffer, FORMAT)
                return {first: shards.find_group(buffer, layout, first) for first in firsts}
        except (OSError, ValueError, Unusable):
            self.faults.append(Fault(month.path.name, "changed while it was read"))
            return {}
