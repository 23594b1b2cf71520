"""What a reader may ask of a site's index."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import cast
from zoneinfo import ZoneInfo

from daymem.core.config import Settings
from daymem.core.days import Clock, month_of
from daymem.core.project_names import find_project
from daymem.search.shapes import Postings, Unit
from daymem.search.tables import Tables, tables_for_site
from daymem.site import paths
from daymem.site.conversations import named_folders
from daymem.site.day import UnmergedDay
from daymem.site.folder import SiteFolder
from daymem.site.shapes import SITE_FORMAT, Card, DatedConversation, IndexHead, PublishedDay, SiteSettings
from daymem.site.steady import fault_warnings

Unmerged = Mapping[str, UnmergedDay]  # by day


class SiteIndex(SiteFolder, ABC):
    """A snapshot for one question. Open a new one for the next, and a rebuilt site is noticed.

    It is either `IndexFiles`, which has everything, or a `PrivacyFilteredIndex` of that. Whatever tells of the days is
    abstract here, so that the filter cannot inherit an unfiltered answer.
    """

    head: IndexHead

    @cached_property
    @abstractmethod
    def cards(self) -> dict[str, Card]:
        """Level 1 of every day, oldest first."""

    @cached_property
    @abstractmethod
    def units(self) -> Sequence[Unit]:
        """The conversations and entries. Those of a day stand together, and its entry last."""

    @abstractmethod
    def preload(self, terms: Iterable[str]) -> None:
        """Prepare to look these up. Reading for them all at once is quicker."""

    @abstractmethod
    def lookup(self, term: str, prefix: bool = False) -> Postings:
        """Return the units that have a term, or with `prefix` any term that starts so."""

    @abstractmethod
    def words_starting(self, letter: str) -> set[str]:
        """Return the plain words with this first letter. Some may be in no unit that `lookup` returns."""

    @abstractmethod
    def load_day(self, day: str) -> PublishedDay | None:
        """Return a day with its unmerged messages. Its file is read once."""

    @abstractmethod
    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        """Return the conversations of these months that lie between two days, in time order."""

    @property
    def takes_any_build(self) -> bool:
        """A store is restored from whatever has arrived. `BuildCheck` says what of that fits together."""
        return self.oldest_format < SITE_FORMAT

    def expected_hash(self, name: str) -> str | None:
        return None if self.takes_any_build else self.head.get("build", {}).get(name)

    def may_lack(self, day: str) -> bool:
        """Whether a file that could not be used may hold this day."""
        holders = (paths.INDEX, paths.batch_index(day), paths.batch_index(month_of(day)), paths.day_file(day))
        return any(fault.file in holders for fault in self.faults)

    @cached_property
    def tables(self) -> Tables:
        """The tables that the index was made with; this program's own while their file has not arrived."""
        return cast(Tables, self._read(paths.TABLES) or tables_for_site(Settings().time_decay))

    @property
    def settings(self) -> SiteSettings:
        return self.head["site"]

    @property
    def warnings(self) -> list[str]:
        return fault_warnings(self.faults)

    @property
    def clock(self) -> Clock:
        return Clock(ZoneInfo(self.settings["timeZone"]), self.settings.get("dayStartsAt", 0))

    def today(self) -> date:
        return self.clock.today()

    def conversations(self, first: str = "", last: str = "9") -> list[DatedConversation]:
        """Return the conversations of all days, or of those from `first` to `last`."""
        return self.read_conversations(map(month_of, self.cards), first, last)

    def find_project(self, wanted: str) -> str:
        """Return a project's name. Unlike a report's projects, one that was only talked about counts too."""
        names = sorted({unit.project for unit in self.units} - {""})
        return find_project(names, wanted, named_folders(self.read_work()))
