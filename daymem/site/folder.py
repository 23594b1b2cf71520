"""The data files of a site as a reader sees them. Any of them may be missing or half there during a sync."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple, cast

from daymem.core import files
from daymem.core.days import month_of
from daymem.core.errors import BadInput
from daymem.core.shapes import Json
from daymem.core.writings import WrittenReport, report_in
from daymem.search.shapes import SearchedNote
from daymem.site import paths
from daymem.site.shapes import (
    SITE_FORMAT,
    DatedConversation,
    DictionaryCopy,
    PublishedDay,
    PublishedPicture,
    PublishedThread,
    SyncNews,
    Work,
)

Problem = Literal[
    "is missing",
    "is incomplete",
    "is from a newer daymem",
    "is from an older daymem",
    "changed while it was read",
]


class Fault(NamedTuple):
    """A file that could not be used."""

    file: str
    problem: Problem

    def __str__(self) -> str:
        return f"{self.file} {self.problem}"

    @property
    def warning(self) -> str:
        return f"{self}. Searching the rest; a sync may be in progress."


class Unusable(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def check_format(found: object, oldest: int, newest: int) -> None:
    if not isinstance(found, int):
        raise Unusable("is incomplete")
    if found > newest:
        raise Unusable("is from a newer daymem")
    if found < oldest:
        raise Unusable("is from an older daymem")


def site_json(value: Mapping[str, object]) -> bytes:
    return files.utf8(files.compact_json({"format": SITE_FORMAT, **value}))


class SiteFolder:
    """Each method gives None or nothing for a file that cannot be used, and notes the fault.

    A search waits for these files, so only their format is checked. `takeover` checks their whole shape.
    """

    def __init__(self, site: Path) -> None:
        self.site = site
        self.faults: list[Fault] = []

    def read_day(self, day: str) -> PublishedDay | None:
        return cast(PublishedDay | None, self._read(paths.day_file(day)))

    def read_sync_news(self) -> SyncNews | None:
        return cast(SyncNews | None, self._read(paths.SYNC))

    def read_dictionary(self) -> DictionaryCopy | None:
        """A site need not have one."""
        return cast(DictionaryCopy | None, self._read(paths.DICTIONARY)) if self.has(paths.DICTIONARY) else None

    def read_threads(self) -> list[PublishedThread]:
        data = self._read(paths.THREADS)
        return data["threads"] if data else []

    def read_work(self) -> Work | None:
        """A site that an older daymem built has none."""
        return cast(Work | None, self._read(paths.PROJECTS)) if self.has(paths.PROJECTS) else None

    def read_written(self, name: str) -> WrittenReport:
        """Empty if no model has written that report, or its file has not arrived: the facts then stand."""
        try:
            return report_in(_load(self.site / paths.written_report(name)))
        except Unusable:
            return {}

    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        """Those of these months that lie between two days, in time order."""
        wanted = [month for month in months if month_of(first) <= month <= month_of(last)]
        held = filter(None, (self._read(paths.month_conversations(month)) for month in wanted))
        return [one for data in held for one in data["conversations"] if first <= one["date"] <= last]

    def read_notes(self) -> list[SearchedNote]:
        data = self._read(paths.NOTES)
        return data["notes"] if data else []

    def has(self, name: str) -> bool:
        return (self.site / name).exists()

    def picture(self, image: PublishedPicture) -> Path | None:
        """The file of a picture, if it has arrived. A site is synced input, so its paths are not trusted."""
        path = self.site / image["path"]
        return path if re.fullmatch(paths.PICTURE, image["path"]) and path.is_file() else None

    def _read(self, name: str) -> Json | None:
        try:
            return _load(self.site / name)
        except Unusable as error:
            self.faults.append(Fault(name, error.problem))
            return None


def _load(path: Path) -> Json:
    try:
        data = files.read_json(path)
    except BadInput:
        raise Unusable("is incomplete") from None
    if not isinstance(data, dict):
        raise Unusable("is incomplete" if path.exists() else "is missing")
    check_format(data.get("format"), 1, SITE_FORMAT)
    return data
