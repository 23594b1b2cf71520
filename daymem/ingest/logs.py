"""A JSON Lines file, plain or zstd, read row by row. What is wrong is reported, and the rest is read."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from daymem.core.errors import BadInput, log
from daymem.core.shapes import Json
from daymem.ingest.salvage import salvage

Result = TypeVar("Result")

LONGEST_LINE = 64 * 2**20
MOST_EXPANSION = 300  # times the compressed size, beyond the first FREE_EXPANSION bytes
FREE_EXPANSION = 128 * 2**20
MOST_USELESS_LINES = 10_000  # in a row
MOST_REPORTS = 20  # a file
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_STEP = 512  # compressed bytes at a time, which cannot expand to more than 16 MB


class Reporter:
    """Warns about one file, but does not flood the terminal."""

    def __init__(self, name: object, quiet: bool = False) -> None:
        self.name, self.quiet, self.problems = name, quiet, 0
        self.of_subagent = False  # such a log is not expected to hold talk. Its source finds out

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
        self.path, self.zone, self._number = path, zone, 0
        self.source = ""  # that has recognised it
        self.is_document = False  # the whole file is one row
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

    def rows(self) -> Iterator[tuple[int, Json]]:
        """Each row with the number of its line. Several rows may share a line."""
        useless = 0
        for line, whole in self._lines():
            useless += 1
            for row in self._parse(line, whole):
                useless = 0
                yield self._number, row
            if useless > MOST_USELESS_LINES:
                raise BadInput(f"{self.path}:{self._number}: over {MOST_USELESS_LINES} lines in a row hold no JSON.")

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
        if not line.removeprefix(BOM_UTF8).strip():
            return
        try:
            row = json.loads(line.decode("utf-8-sig"), strict=False)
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
            self.report(self._number, f"skipped: {problem}" + ("" if whole else " The last line may be half written."))

    def _lines(self) -> Iterator[tuple[bytes, bool]]:
        """Split on line feeds alone: U+2028 is stored raw inside rows."""
        self._number, pending, size = 0, list[bytes](), 0
        for chunk in self._chunks():
            *ended, rest = [chunk] if self.is_document else chunk.split(b"\n")
            for piece in ended:
                self._number += 1
                if size + len(piece) > LONGEST_LINE:
                    self.report(self._number, f"skipped: the line is over the limit of {LONGEST_LINE >> 20} MB.")
                else:
                    yield b"".join([*pending, piece]), True
                pending, size = [], 0
            size += len(rest)
            if size <= LONGEST_LINE:
                pending.append(rest)
        self._number += 1
        if size > LONGEST_LINE:
            raise BadInput(f"{self.path}:{self._number}: the line is over the limit of {LONGEST_LINE >> 20} MB.")
        yield b"".join(pending), False

    def _chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            start = file.read(4)
            if start == ZSTD_MAGIC or self.path.suffix in (".zst", ".zstd"):
                yield from self._frames(start + file.read())
            else:
                yield start
                yield from iter(lambda: file.read(2**20), b"")

    def _frames(self, data: bytes) -> Iterator[bytes]:
        """Frame by frame, and not through a stream reader, so that reading goes on after a damaged one."""
        import zstandard

        decompressor, start, left = zstandard.ZstdDecompressor(), 0, FREE_EXPANSION + MOST_EXPANSION * len(data)
        while 0 <= start < len(data):
            frame, at = decompressor.decompressobj(), start
            try:
                while not frame.eof and at < len(data):
                    chunk = frame.decompress(data[at : at + ZSTD_STEP])
                    at, left = min(len(data), at + ZSTD_STEP), left - len(chunk)
                    if left < 0:
                        raise BadInput(f"{self.path} expands over the limit of {MOST_EXPANSION} times its size.")
                    yield chunk
            except zstandard.ZstdError:
                pass
            if frame.eof:
                start = at - len(frame.unused_data)
            else:
                start = data.find(ZSTD_MAGIC, start + 1)
                self.report(self._number + 1, "a compressed block is damaged or cut short; the rest was read.")
                yield b"\n"
