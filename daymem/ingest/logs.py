"""A JSON Lines file, plain or zstd, read row by row. What is wrong is reported, and the rest is read."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from daymem.core import files
from daymem.core.errors import BadInput, log
from daymem.core.shapes import Json
from daymem.ingest.lines import Lines, Place
from daymem.ingest.salvage import salvage

Result = TypeVar("Result")

DECODER = json.JSONDecoder(strict=False)
MOST_USELESS_LINES = 10_000  # in a row
MOST_REPORTS = 20  # a file


class Line(NamedTuple):
    place: Place
    number: int


class ReadWhole(Exception):
    """The new part of a log cannot be understood without the rest."""


class Reporter:
    """Warns about one file, but does not flood the terminal."""

    def __init__(self, name: object, quiet: bool = False) -> None:
        self.name, self.quiet, self.problems = name, quiet, 0
        self.of_subagent = False  # such a log is not expected to hold talk. Its source finds out
        self.is_hand_written = False  # so any line may have been corrected since the last reading

    def report(self, where: object, problem: str) -> None:
        self.problems += 1
        if not self.quiet and self.problems <= MOST_REPORTS:
            more = " Further problems in this file are only counted." if self.problems == MOST_REPORTS else ""
            log.warning("%s:%s: %s%s", self.name, where, problem, more)

    def attempt(self, where: object, read: Callable[..., Result], *arguments: Any) -> Result | None:
        """Call a source's code on one row or conversation, whose shape nobody promises."""
        try:
            return read(*arguments)
        except BadInput as error:
            self.report(where, f"skipped: {error}")
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            self.report(where, f"skipped: its shape is unexpected ({type(error).__name__}).")
        return None


class Log(Reporter):
    def __init__(self, path: Path, zone: ZoneInfo, quiet: bool = False) -> None:
        super().__init__(path, quiet)
        self.path, self.zone, self.lines = path, zone, Lines(path, self.report)
        self.source = ""  # that has recognised it
        # For reading on from where an earlier reading ended; bookmarks.py says how.
        self.start, self.replayed = Place(), list[Line]()
        self.kept: dict[str, list[Line]] = {}
        self.of_all_rows: str | None = None
        # Of a file that holds many sessions: the stamp that each had when it was last read, and has now.
        self.earlier_stamp: Callable[[str], str] = lambda session: ""
        self.stamps: dict[str, str] = {}
        self.has_skipped = False

    def has_read(self, session: str, stamp: str) -> bool:
        is_unchanged = self.earlier_stamp(session) == stamp
        self.has_skipped |= is_unchanged
        return is_unchanged

    def note_read(self, session: str, stamp: str) -> None:
        self.stamps[session] = stamp

    @property
    def is_resumed(self) -> bool:
        return bool(self.start.offset)

    @property
    def line(self) -> Line:
        return Line(self.lines.place, self.lines.number)

    def keep(self, key: str, line: Line | None = None) -> None:
        """Have this row read again before the next new ones, until `release`."""
        self.kept.setdefault(key, []).append(line or self.line)

    def release(self, key: str) -> list[Line]:
        return self.kept.pop(key, [])

    def keep_only(self, key: str) -> None:
        self.kept[key] = [self.line]

    def may_resume(self, *of_all_rows: object) -> None:
        """The kept rows are all that later ones depend on. The arguments are what was applied to every row."""
        self.of_all_rows = None if self.lines.is_document else files.digest(of_all_rows)

    def bears_on_earlier_rows(self) -> None:
        if self.is_resumed and self.lines.number > self.start.lines_before:
            raise ReadWhole

    def _wanted_lines(self) -> Iterator[tuple[bytes, bool]]:
        for place, lines in groupby(self.replayed, key=lambda line: line.place):
            numbers = {line.number for line in lines}
            for found in islice(self.lines.starting_at(place), max(numbers) - place.lines_before):
                if self.lines.number in numbers:
                    yield found
        yield from self.lines.starting_at(self.start)

    def rows(self) -> Iterator[tuple[int, Json]]:
        """Each row with the number of its line. Several rows may share a line."""
        useless = 0
        for line, whole in self._wanted_lines():
            useless += 1
            for row in self._parse(line, whole):
                useless = 0
                yield self.lines.number, row
            if useless > MOST_USELESS_LINES:
                raise BadInput(
                    f"{self.path}:{self.lines.number}: over {MOST_USELESS_LINES} lines in a row hold no JSON."
                )

    def first_row(self) -> Json:
        return next((row for _, row in self.rows()), {})

    def each(self, read: Callable[[int, Json], Result | None]) -> Iterator[Result]:
        """What `read` makes of each row, leaving out None and the rows that it cannot read."""
        for number, row in self.rows():
            if (result := self.attempt(number, read, number, row)) is not None:
                yield result

    def go_through(self, read: Callable[[int, Json], None]) -> None:
        """The same, for a source that gathers as it goes."""
        for number, row in self.rows():
            self.attempt(number, read, number, row)

    def _parse(self, line: bytes, whole: bool) -> Iterator[Json]:
        line = line.removeprefix(BOM_UTF8)
        if not line or line.isspace():
            return
        try:
            row = DECODER.decode(line.decode("utf-8"))
            if isinstance(row, dict):
                yield row
                return
            problem = "not a JSON object."
        except UnicodeDecodeError:
            problem = "not UTF-8 text. Save the file as UTF-8."
        except RecursionError:
            problem = "nested too deeply."
        except ValueError as error:
            problem = f"not valid JSON ({getattr(error, 'msg', 'a number is too long')})."
        found, lost = False, False
        for record in salvage(line):
            if record is None:
                lost = True
            else:
                found = True
                yield record
        if lost:
            problem = "a damaged part of the line. Its whole records were read." if found else problem
            self.report(
                self.lines.number, f"skipped: {problem}" + ("" if whole else " The last line may be half written.")
            )
