"""The whole records on a line that is not one JSON value: two writers shared it, or a crash tore it."""

import json
from collections.abc import Iterator

from daymem.core.patterns import regex
from daymem.core.shapes import Json

DECODER = json.JSONDecoder(strict=False)
GAP = " \t\r\ufeff"
NOT_GAP = regex(f"[^{GAP}]")
BETWEEN_NULS = regex("[^\0]+")
NOT_UTF8 = regex("[\udc80-\udcff]")  # as `surrogateescape` leaves it
REVERSED_TOKEN = regex(r'"\\?|[{}]')


def salvage(line: bytes) -> Iterator[Json | None]:
    """Yields each whole record in order, and None for each stretch that is lost. It takes linear time."""
    # A record may be torn inside a character, which must not cost its neighbours.
    for piece in BETWEEN_NULS.finditer(line.decode("utf-8", "surrogateescape")):
        yield from _records(piece[0])


def _records(text: str) -> Iterator[Json | None]:
    at = 0
    while first := NOT_GAP.search(text, at):
        if first[0] != "{":
            yield None
            return
        try:
            row, at = DECODER.raw_decode(text, first.start())
        except json.JSONDecodeError as error:
            yield None
            yield from _records_after_tear(text, first.start(), error.pos)
            return
        except (ValueError, RecursionError):
            yield None
            return
        yield None if NOT_UTF8.search(text, first.start(), at) else row


def _records_after_tear(text: str, torn_start: int, torn_end: int) -> list[Json]:
    """Finds the records after a torn one from the end of the line, since nothing marks where a torn record stops."""
    rows = []
    for start, end in _objects_from_end(text):
        # An object that the decoder passed without complaint may be a part of the torn record.
        if start <= torn_start or end <= torn_end or NOT_UTF8.search(text, start, end):
            break
        try:
            row = DECODER.decode(text[start:end])
        except (ValueError, RecursionError):
            break
        if row:
            rows.append(row)
    return rows[::-1]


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
