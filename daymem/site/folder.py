"""The data files of a site as a reader sees them. Any of them may be missing or half there during a sync."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, cast

import msgspec

from daymem.core import files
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


class Unusable(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def check_format(number: object, oldest: int) -> None:
    if not isinstance(number, int):
        raise Unusable("is incomplete")
    if number > SITE_FORMAT:
        raise Unusable("is from a newer daymem")
    if number < oldest:
        raise Unusable("is from an older daymem")


def site_json(value: Mapping[str, object]) -> bytes:
    return files.json_bytes({"format": SITE_FORMAT, **value})


class SiteFolder:
    """Each method gives None or nothing for a file that cannot be used, and notes the fault.

    A search waits for these files, so only their format is checked. `takeover` checks their whole shape.
    """

    def __init__(self, site: Path, oldest_format: int = SITE_FORMAT) -> None:
        """Only `sync/adopt.py` opens a site of an older format, to restore a store from it."""
        self.site = site
        self.oldest_format = oldest_format
        self.faults: list[Fault] = []

    def read_day(self, day: str) -> PublishedDay | None:
        published = self._read(paths.day_file(day))
        if published and "parts" in published:
            parts = [self._read_part(day, content_hash) for content_hash in published.pop("parts")]
            if not all(parts):
                return None
            for key in ("messages", "actions"):
                published[key] = list(chain.from_iterable(part.get(key, ()) for part in (*parts, published)))
        return cast(PublishedDay | None, published)

    def _read_part(self, day: str, content_hash: object) -> Json:
        """Return nothing for a part that cannot be used. A site is synced input, so the hash may be any path."""
        name = paths.day_part(day, str(content_hash))
        if not re.fullmatch(paths.DAY_PART, name):
            self.faults.append(Fault(paths.day_file(day), "is incomplete"))
            return {}
        return self._read(name) or {}

    def read_sync_news(self) -> SyncNews | None:
        return cast(SyncNews | None, self._read(paths.SYNC))

    def read_dictionary(self) -> DictionaryCopy | None:
        return cast(DictionaryCopy | None, self._read_optional(paths.DICTIONARY))

    def read_threads(self) -> list[PublishedThread]:
        data = self._read(paths.THREADS)
        return data["threads"] if data else []

    def read_work(self) -> Work | None:
        return cast(Work | None, self._read_optional(paths.PROJECTS))

    def read_written(self, name: str) -> WrittenReport:
        """Return nothing if no model has written that report, or its file has not arrived. That is no fault."""
        try:
            return report_in(self._load(paths.written_report(name)))
        except Unusable:
            return {}

    def read_batches(self, batches: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        """Return the conversations in the files of these batches that lie between two days."""
        conversations = []
        for batch in batches:
            is_in_range = first[: len(batch)] <= batch <= last[: len(batch)]
            if is_in_range and (data := self._read(paths.batch_conversations(batch))):
                conversations += [row for row in data["conversations"] if first <= row["date"] <= last]
        return conversations

    def read_notes(self) -> list[SearchedNote]:
        data = self._read(paths.NOTES)
        return data["notes"] if data else []

    def has(self, name: str) -> bool:
        return (self.site / name).exists()

    def picture(self, image: PublishedPicture) -> Path | None:
        """Return a picture's file, if it has arrived. A site is synced input, so its paths are not trusted."""
        path = self.site / image["path"]
        if re.fullmatch(paths.PICTURE, image["path"]) and path.is_file():
            return path
        return None

    def _read_optional(self, name: str) -> Json | None:
        return self._read(name) if self.has(name) else None

    def _read(self, name: str) -> Json | None:
        try:
            return self._load(name)
        except Unusable as error:
            self.faults.append(Fault(name, error.problem))
            return None

    def _load(self, name: str) -> Json:
        try:
            data = msgspec.json.decode((self.site / name).read_bytes(), type=dict)
        except (FileNotFoundError, NotADirectoryError):
            raise Unusable("is missing") from None
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise Unusable("is incomplete") from None
        check_format(data.get("format"), self.oldest_format)
        return data
