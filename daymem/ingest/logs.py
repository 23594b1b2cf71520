"""A JSON Lines file, plain or zstd, read row by row. What is wrong is reported, and the rest is read."""

import json
import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from itertools import groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec

from daymem.core import files
from daymem.core.errors import BadInput, log
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest.parsed import ParsedItem

LONGEST_LINE = 64 * 2**20
MOST_EXPANSION = 300  # times the compressed size, beyond the first FREE_EXPANSION bytes
FREE_EXPANSION = 128 * 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_STEP = 512  # compressed bytes at a time, which cannot expand to more than 16 MB
PLAIN_STEP = 2**20
Result = TypeVar("Result")
Item = TypeVar("Item", bound=ParsedItem)

FAST_DECODER = msgspec.json.Decoder(Json)
MOST_USELESS_LINES = 10_000  # in a row
MOST_REPORTS = 20  # a file
DECODER = json.JSONDecoder(strict=False)
GAP = " \t\r\ufeff"
NOT_GAP = regex(f"[^{GAP}]")
BETWEEN_NULS = regex("[^\0]+")
NOT_UTF8 = regex("[\udc80-\udcff]")  # as `surrogateescape` leaves it
REVERSED_TOKEN = regex(r'"\\?|[{}]')


class Place(NamedTuple):
    """Where reading can start: between two lines, and in a compressed file also between two frames."""

    offset: int = 0
    lines_before: int = 0


class Lines:
    def __init__(self, path: Path, report: Callable[[int, str], None]) -> None:
        self.path, self._report = path, report
        self.number = 0  # of the current line
        self.place = Place()  # the last one before that line
        self.is_document = False  # the whole file is one line

    def starting_at(self, place: Place) -> Iterator[tuple[bytes, bool]]:
        """Yields each line, and whether it has ended. Only a line feed ends one: U+2028 is stored raw inside rows."""
        self.place, self.number = place, place.lines_before
        pending: list[bytes] = []  # the pieces of a line that has not ended yet
        size = 0
        for chunk, offset in self._chunks(place.offset):
            if offset and not size and chunk.endswith(b"\n") and not self.is_document:  # a plain file's whole line
                self.number += 1
                yield chunk[:-1], True
                self.place = Place(offset, self.number)
                continue
            *ended, rest = [chunk] if self.is_document else chunk.split(b"\n")
            for piece in ended:
                self.number += 1
                if size + len(piece) > LONGEST_LINE:
                    self._report(self.number, f"skipped: the line is over the limit of {LONGEST_LINE >> 20} MB.")
                else:
                    yield b"".join([*pending, piece]), True
                pending, size = [], 0
            size += len(rest)
            if size <= LONGEST_LINE:
                pending.append(rest)
            if offset is not None and not size:
                self.place = Place(offset, self.number)
        if size > LONGEST_LINE:
            raise BadInput(f"{self.path}:{self.number + 1}: the line is over the limit of {LONGEST_LINE >> 20} MB.")
        if size:
            self.number += 1
            yield b"".join(pending), False

    def _chunks(self, offset: int) -> Iterator[tuple[bytes, int | None]]:
        """Yields the file's content in pieces, each with the offset after it if reading could start there."""
        with self.path.open("rb") as file:
            file.seek(offset)
            if file.peek(4).startswith(ZSTD_MAGIC) or self.path.suffix in (".zst", ".zstd"):
                yield from self._frames(file, offset)
                return
            while chunk := file.readline(PLAIN_STEP):
                offset += len(chunk)
                yield chunk, offset

    def _frames(self, file: BinaryIO, start: int) -> Iterator[tuple[bytes, int | None]]:
        """Decompresses frame by frame, not through a stream reader, so that reading goes on after a damaged one."""
        import zstandard

        decompressor = zstandard.ZstdDecompressor()
        end = os.fstat(file.fileno()).st_size
        left = FREE_EXPANSION + MOST_EXPANSION * end
        while start < end:
            frame = decompressor.decompressobj()
            file.seek(start)
            with suppress(zstandard.ZstdError):
                while not frame.eof and (data := file.read(ZSTD_STEP)):
                    chunk = frame.decompress(data)
                    left -= len(chunk)
                    if left < 0:
                        raise BadInput(f"{self.path} expands over the limit of {MOST_EXPANSION} times its size.")
                    yield chunk, None
            if frame.eof:
                start = file.tell() - len(frame.unused_data)
                yield b"", start
            else:
                start = next(_frame_starts(file, start + 1, end), end)
                self._report(self.number + 1, "a compressed block is damaged or cut short; the rest was read.")
                yield b"\n", None


def _frame_starts(file: BinaryIO, start: int, end: int) -> Iterator[int]:
    for offset in range(start, end, ZSTD_STEP):
        file.seek(offset)
        if (position := file.read(ZSTD_STEP + len(ZSTD_MAGIC)).find(ZSTD_MAGIC)) >= 0:
            yield offset + position


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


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
    def __init__(self, path: Path, zone: tzinfo = UTC, quiet: bool = False) -> None:
        super().__init__(path, quiet)
        self.path, self.zone = path, zone
        self.lines = Lines(path, self.report)
        self.line = Line(Place(), 0)  # of the current row
        self.source = ""  # that has recognised it
        self.of_subagent = False  # such a log is not expected to hold talk. Its source finds out
        self.is_hand_written = False  # so any line may have been corrected since the last reading
        # For reading on from where an earlier reading ended; bookmarks.py says how.
        self.is_resumed = False
        self.start = Place()
        self.replayed: list[Line] = []  # the earlier rows that are read before those from `start` on
        self.kept: defaultdict[str, list[Line]] = defaultdict(list)  # the rows that the next reading must replay
        self.of_all_rows: str | None = None  # see `may_resume`
        self.stamps: dict[str, str] = {}  # of a file that holds many sessions: how each stood when it was last read
        self.has_skipped = False

    def keep(self, key: str) -> None:
        """Has the current row replayed by later readings, until `release(key)`."""
        self.kept[key].append(self.line)

    def keep_only(self, key: str) -> None:
        """Keeps the current row in place of those that were kept under `key`."""
        self.kept[key] = [self.line]

    def release(self, key: str) -> list[Line]:
        return self.kept.pop(key, [])

    def may_resume(self, *of_all_rows: object) -> None:
        """Allows a bookmark. If the arguments, such as a title that all rows got, change, the log is read whole."""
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

    def each(self, read: Callable[[Json], Iterable[Item]]) -> Iterator[Item]:
        """Yields all that `read` makes of the rows. A row that it cannot read is reported and skipped."""
        for number, row in self.rows():
            for item in self.attempt(number, read, row) or ():
                item.where = str(number)
                yield item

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
        # Two writers shared the line, or a crash tore it, perhaps inside a character, which must not cost the rest.
        for piece in BETWEEN_NULS.findall(line.decode("utf-8", "surrogateescape")):
            for record in _records(piece):
                if record is None:
                    has_loss = True
                else:
                    problem = "a damaged part of the line. Its whole records were read."
                    yield record
        if has_loss:
            hint = "" if has_ended else " The last line may be half written."
            self.report(self.lines.number, f"skipped: {problem}{hint}")


def first_rows(path: Path, count: int) -> Iterator[Json]:
    """Yields the first rows of a log, and reports no problem."""
    for _, row in islice(Log(path, quiet=True).rows(), count):
        yield row


def _records(text: str) -> Iterator[Json | None]:
    """Yields each whole record in order, and None for each stretch that is lost. It takes linear time."""
    at = 0
    try:
        while (first := NOT_GAP.search(text, at)) and first[0] == "{":
            start = first.start()
            row, at = DECODER.raw_decode(text, start)
            yield None if NOT_UTF8.search(text, start, at) else row
        if first:
            yield None
    except (ValueError, RecursionError) as error:
        yield None
        if isinstance(error, json.JSONDecodeError):
            yield from _records_after_tear(text, start, error.pos)


def _records_after_tear(text: str, torn_start: int, torn_end: int) -> list[Json]:
    """Finds the records after a torn one from the end of the line, since nothing marks where a torn record stops."""
    rows = []
    with suppress(ValueError, RecursionError):
        for start, end in _objects_from_end(text):
            # An object that the decoder passed without complaint may be a part of the torn record.
            if start <= torn_start or end <= torn_end or NOT_UTF8.search(text, start, end):
                break
            rows.append(DECODER.decode(text[start:end]))
    return list(filter(None, reversed(rows)))


def _objects_from_end(text: str) -> Iterator[tuple[int, int]]:
    """Yields the spans of the balanced braces that the text ends in, last first."""
    depth = 0
    in_string = False
    end = len(text)
    for token in REVERSED_TOKEN.finditer(text[::-1]):
        at = len(text) - token.start() - 1
        if depth == 0:
            if token[0] != "}" or text[at + 1 : end].strip(GAP):
                return
            end, depth = at + 1, 1
        elif in_string:
            in_string = token[0] != '"'  # a quote inside a string has a backslash before it
        elif token[0] == "}":
            depth += 1
        elif token[0] == "{":
            depth -= 1
            if depth == 0:
                yield at, end
                end = at
        else:
            in_string = True
