"""Splits a file, plain or zstd, into lines, from any position at which reading can start."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from daymem.core.errors import BadInput

LONGEST_LINE = 64 * 2**20
MOST_EXPANSION = 300  # times the compressed size, beyond the first FREE_EXPANSION bytes
FREE_EXPANSION = 128 * 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_STEP = 512  # compressed bytes at a time, which cannot expand to more than 16 MB
PLAIN_STEP = 2**20


class LogPosition(NamedTuple):
    """Where reading can start: between two lines, and in a compressed file also between two frames."""

    offset: int = 0
    lines_before: int = 0


class Lines:
    def __init__(self, path: Path, report: Callable[[int, str], None]) -> None:
        self.path, self._report = path, report
        self.number = 0  # of the current line
        self.position = LogPosition()  # the last one before that line
        self.is_document = False  # the whole file is one line

    def starting_at(self, position: LogPosition) -> Iterator[tuple[bytes, bool]]:
        """Yields each line, and whether it has ended. Only a line feed ends one: U+2028 is stored raw inside rows."""
        self.position, self.number = position, position.lines_before
        pending: list[bytes] = []  # the pieces of a line that has not ended yet
        size = 0
        for chunk, offset in self._chunks(position.offset):
            if offset and not size and chunk.endswith(b"\n") and not self.is_document:  # a plain file's whole line
                self.number += 1
                yield chunk[:-1], True
                self.position = LogPosition(offset, self.number)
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
                self.position = LogPosition(offset, self.number)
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
