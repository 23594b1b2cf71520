"""A JSON Lines file, plain or zstd, read row by row. What is wrong is reported, and the rest is read."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import msgspec

from daymem.core import files
from daymem.core.errors import BadInput, log
from daymem.core.shapes import Json
from daymem.ingest.lines import Lines, Place
from daymem.ingest.salvage import DECODER, salvage

Result = TypeVar("Result")

FAST_DECODER = msgspec.json.Decoder(Json)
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
        self.name, self.quiet = name, quiet
        self.problems = 0
        self.of_subagent = False  # such a log is not expected to hold talk. Its source finds out
        self.is_hand_written = False  # so any line may have been corrected since the last reading

    def report(self, where: object, problem: str) -> None:
        self.problems += 1
        if not self.quiet and self.problems <= MOST_REPORTS:
            more = " Further problems in this file are only counted." if self.problems == MOST_REPORTS else ""
            log.warning("%s:%s: %s%s", self.name, where, problem, more)

    def attempt(self, where: object, read: Callable[..., Result], *arguments: Any) -> Result | None:
        """Calls a source's code on one row or conversation. If its shape is wrong, reports that and returns None."""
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
        self.path, self.zone = path, zone
        self.lines = Lines(path, self.report)
        self.line = Line(Place(), 0)  # of the current row
        self.source = ""  # that has recognised it
        # For reading on from where an earlier reading ended; bookmarks.py says how.
        self.start = Place()
        self.replayed: list[Line] = []  # the earlier rows that are read before those from `start` on
        self.kept: dict[str, list[Line]] = {}  # the rows that the next reading must replay
        self.of_all_rows: str | None = None  # see `may_resume`
        # Of a file that holds many sessions: the stamp that each had when it was last read, and has now.
        self.earlier_stamp: Callable[[str], str] = lambda session: ""
        self.stamps: dict[str, str] = {}
        self.has_skipped = False

    @property
    def is_resumed(self) -> bool:
        return bool(self.start.offset)

    def keep(self, key: str, line: Line | None = None) -> None:
        """Has the current row, or `line`, replayed by later readings, until `release(key)`."""
        self.kept.setdefault(key, []).append(line or self.line)

    def keep_only(self, key: str) -> None:
        """Keeps the current row in place of those that were kept under `key`."""
        self.kept[key] = [self.line]

    def release(self, key: str) -> list[Line]:
        return self.kept.pop(key, [])

    def may_resume(self, *of_all_rows: object) -> None:
        """Allows a bookmark, since later rows depend on the kept ones alone.

        The arguments are what was applied to every row, such as a title. If they change, the log is read whole.
        """
        if not self.lines.is_document:
            self.of_all_rows = files.digest(of_all_rows)

    def bears_on_earlier_rows(self) -> None:
        """Says that the current row changes what earlier ones mean. If those were skipped, raises ReadWhole."""
        if self.is_resumed and self.lines.number > self.start.lines_before:
            raise ReadWhole

    def rows(self) -> Iterator[tuple[int, Json]]:
        """Yields each row with the number of its line. Several rows may share a line."""
        useless = 0
        for text, has_ended in self._wanted_lines():
            useless += 1
            number = self.lines.number
            self.line = Line(self.lines.place, number)
            try:
                rows: Iterable[Json] = [FAST_DECODER.decode(text)]
            except (msgspec.DecodeError, ValueError, RecursionError):
                rows = self._parse_leniently(text, has_ended)
            for row in rows:
                useless = 0
                yield number, row
            if useless > MOST_USELESS_LINES:
                raise BadInput(f"{self.path}:{number}: over {MOST_USELESS_LINES} lines in a row hold no JSON.")

    def first_row(self) -> Json:
        return next((row for _, row in self.rows()), {})

    def each(self, read: Callable[[int, Json], Iterable[Result]]) -> Iterator[Result]:
        """Yields all that `read` makes of the rows. A row that it cannot read is reported and skipped."""
        for number, row in self.rows():
            yield from self.attempt(number, read, number, row) or ()

    def _wanted_lines(self) -> Iterator[tuple[bytes, bool]]:
        for place, lines in groupby(self.replayed, key=lambda line: line.place):
            numbers = {line.number for line in lines}
            for line in islice(self.lines.starting_at(place), max(numbers) - place.lines_before):
                if self.lines.number in numbers:
                    yield line
        yield from self.lines.starting_at(self.start)

    def _parse_leniently(self, line: bytes, has_ended: bool) -> Iterator[Json]:
        """Reads what msgspec refuses: real logs hold lone surrogates, control characters and torn lines."""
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
        has_loss = False
        for record in salvage(line):
            if record is None:
                has_loss = True
            else:
                problem = "a damaged part of the line. Its whole records were read."
                yield record
        if has_loss:
            hint = "" if has_ended else " The last line may be half written."
            self.report(self.lines.number, f"skipped: {problem}{hint}")
