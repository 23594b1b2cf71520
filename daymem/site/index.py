"""What a reader may ask of a site's index."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.core.days import Clock, month_of
from daymem.core.project_names import find_project
from daymem.search.shapes import Postings, Unit
from daymem.search.terms import Analyser
from daymem.site import paths
from daymem.site.conversations import named_folders
from daymem.site.day import UnmergedDay, with_unmerged
from daymem.site.folder import SiteFolder
from daymem.site.shapes import SITE_FORMAT, Card, DatedConversation, PublishedDay, SiteHead, SiteSettings

Unmerged = Mapping[str, UnmergedDay]  # by day


class SiteIndex(SiteFolder, ABC):
    """A snapshot for one question. Open a new one for the next, and a rebuilt site is noticed."""

    def __init__(self, site: Path, unmerged: Unmerged, oldest_format: int = SITE_FORMAT) -> None:
        super().__init__(site, oldest_format)
        self.unmerged = unmerged
        self._days: dict[str, PublishedDay | None] = {}
        self.head = self._read_head()

    @abstractmethod
    def _read_head(self) -> SiteHead:
        """Raises Unusable if neither the index nor its spare can be read."""

    @cached_property
    @abstractmethod
    def cards(self) -> dict[str, Card]:
        """Level 1 of every day, oldest first."""

    @property
    @abstractmethod
    def units(self) -> Sequence[Unit]: ...

    @abstractmethod
    def expect(self, texts: Iterable[str]) -> None:
        """These will be looked up. Reading for them all at once is quicker."""

    @abstractmethod
    def lookup(self, text: str, prefix: bool = False) -> Postings: ...

    @abstractmethod
    def words_starting(self, letter: str) -> set[str]: ...

    @cached_property
    def analyser(self) -> Analyser:
        return Analyser(self.head["words"])

    @property
    def settings(self) -> SiteSettings:
        return self.head["site"]

    @property
    def warnings(self) -> list[str]:
        return [fault.warning for fault in self.faults]

    @property
    def clock(self) -> Clock:
        return Clock(ZoneInfo(self.settings["timeZone"]), self.settings.get("dayStartsAt", 0))

    @abstractmethod
    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        """Those of these months that lie between two days, in time order."""

    def conversations(self, first: str = "", last: str = "9") -> list[DatedConversation]:
        """Of all days, or of those from `first` to `last`."""
        return self.read_conversations(dict.fromkeys(map(month_of, self.cards)), first, last)

    def find_project(self, wanted: str) -> str:
        """Its name. Unlike a report's projects, one that was only talked about counts too."""
        names = sorted({unit.project for unit in self.units} - {""})
        return find_project(names, wanted, named_folders(self.read_work()))

    def today(self) -> date:
        return self.clock.today()

    def load_day(self, day: str) -> PublishedDay | None:
        if day not in self._days:
            if day in self.unmerged:
                published = self.read_day(day) if self.has(paths.day_file(day)) else None
                self._days[day] = with_unmerged(day, published, self.unmerged[day])
            else:
                self._days[day] = self.read_day(day)
        return self._days[day]
