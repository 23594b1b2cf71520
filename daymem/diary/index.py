"""The files of a site as a reader sees them. Any of them may be missing or half there during a sync."""

import mmap
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError
from daymem.core.pictures import PICTURE_FILE
from daymem.core.shapes import SITE_FORMAT, Json
from daymem.core.text import one_line
from daymem.search import shards
from daymem.search.postings import find_postings
from daymem.search.query import Term
from daymem.search.terms import Analyser

SPARE = "index/spare.json"  # the head of index.json again, for the moments when that file cannot be read
PICTURE_PATH = re.compile(rf"(?:devices/\w+/)?media/[\d-]{{10}}/{PICTURE_FILE.pattern}")
ADVICE = "Searching the rest; a sync may be in progress."


class Shard(NamedTuple):
    path: Path
    layout: shards.Layout
    days: dict[int, str]  # by day of the month


@contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """Held only for a moment, since Windows cannot replace a mapped file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as buffer:
        yield buffer


class SiteIndex:
    """A snapshot for one question. Make a new one for the next, and a rebuilt site is noticed."""

    def __init__(self, site: Path, unmerged: dict[str, list[Json]] | None = None) -> None:
        self.site = site
        self.warnings: list[str] = []
        self._unmerged = unmerged or {}
        self._shards: list[Shard] = []
        self._cards: dict[str, Json] = {}
        self._days: dict[str, Json | None] = {}
        head = self._add_shard("index.json") or self._add_shard(SPARE)
        if head is None:
            if (site / "index.json").exists():
                raise DaymemError(f"{site}: {self.warnings[0].removesuffix(ADVICE)}Upgrade daymem, or build again.")
            raise DaymemError(f"There is no diary in {site}. Run `daymem run`, or name the folder with --site.")
        self.head = head

    def _add_shard(self, name: str) -> Json | None:
        try:
            with mapped(self.site / name) as buffer:
                head, layout = shards.read_head(buffer)
            days = {int(card["date"][8:]): card["date"] for card in head["days"]}
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = "is missing" if isinstance(error, OSError) else str(error)
            self.warnings.append(f"{name} {reason if reason.startswith('is ') else 'is incomplete'}. {ADVICE}")
            return None
        self._shards.append(Shard(self.site / name, layout, days))
        self._cards |= {card["date"]: card for card in head["days"]}
        return head

    @cached_property
    def analyser(self) -> Analyser:
        return Analyser(self.head["words"])

    @cached_property
    def cards(self) -> dict[str, Json]:
        """Level 1 of every day, oldest first."""
        for name in self.head["files"]:
            self._add_shard(name)
        for day in self._unmerged:
            if whole := self.load_day(day):
                self._cards[day] = shards.day_card(whole, self._unmerged_counts[day][1])
        return dict(sorted(self._cards.items()))

    @cached_property
    def _unmerged_counts(self) -> dict[str, tuple[Counter[str], int]]:
        days = {day: self.load_day(day) for day in self._unmerged}
        return {day: shards.count_day(data, self.analyser, self.head["weights"]) for day, data in days.items() if data}

    def lookup(self, terms: list[Term]) -> list[dict[str, int]]:
        found: list[dict[str, int]] = [{} for _ in terms]
        wanted = [(term, counts) for term, counts in zip(terms, found, strict=True) if term.kind != "pair"]
        for shard in self._shards if self.cards and wanted else ():
            groups = self._read_groups(shard, {term.text[0] for term, _ in wanted})
            for term, counts in wanted:
                for number, count in find_postings(groups.get(term.text[0], ""), term.text, term.kind == "prefix"):
                    if day := shard.days.get(number):
                        counts[day] = counts.get(day, 0) + count
        for day, (day_counts, _) in self._unmerged_counts.items():
            for term, counts in wanted:
                if day_counts[term.text]:
                    counts[day] = day_counts[term.text]
        return found

    def _read_groups(self, shard: Shard, firsts: set[str]) -> dict[str, str]:
        try:
            with mapped(shard.path) as buffer:
                # A build may have replaced the file since its head was read.
                same = len(buffer) - shard.layout.end in (2, 3, 4)
                layout = shard.layout if same else shards.read_head(buffer)[1]
                return {first: shards.find_group(buffer, layout, first) for first in firsts}
        except (OSError, ValueError):
            self.warnings.append(f"{shard.path.name} changed while it was read. {ADVICE}")
            return {}

    def read(self, name: str) -> Json | None:
        """A data file of the site; None, with a warning, if it cannot be used."""
        try:
            data = files.read_json(self.site / name)
        except BadInput:
            data = None
        if isinstance(data, dict) and data.get("format") == SITE_FORMAT:
            return data
        self.warnings.append(f"{name} is missing, incomplete or from a newer daymem. {ADVICE}")
        return None

    def picture(self, image: Json) -> Path | None:
        """The file of a picture, if it has arrived. A site is synced input, so its paths are not trusted."""
        path = self.site / image["path"]
        return path if PICTURE_PATH.fullmatch(image["path"]) and path.is_file() else None

    def load_day(self, day: str) -> Json | None:
        if day not in self._days:
            name = f"data/{day}.json"
            data = self.read(name) if day not in self._unmerged or (self.site / name).exists() else None
            self._days[day] = _with_unmerged(day, data, self._unmerged[day]) if day in self._unmerged else data
        return self._days[day]


def _with_unmerged(day: str, data: Json | None, messages: list[Json]) -> Json:
    """A day as it will be once the writer has merged this device's messages, short of a new summary."""
    if data is None:
        data = {"date": day, "title": one_line(messages[0]["text"], 30), "summary": "", "by": "offline"}
        data |= {key: [] for key in ("events", "keywords", "entities", "aliases", "messages")} | {"inProgress": True}
    joined = {message["id"]: message for message in [*messages, *data["messages"]]}
    return data | {"messages": sorted(joined.values(), key=lambda message: (message["time"], message.get("order", 0)))}
