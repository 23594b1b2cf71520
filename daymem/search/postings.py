"""The postings of one index file: which units hold a term, and how often.

Terms are grouped by their first character. A group is one string, ` rest:postings rest:postings`, so a browser parses
a few thousand strings and not a hundred thousand. A posting is two digits of `DIGITS`: the step from the unit of the
posting before, and the count in halves (an assistant's word counts one half). A count of 0 only makes a long step.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress
from typing import Any

from daymem.search.shapes import Postings

# Printable ASCII from `#` on, without the separator and what JSON or a script would have to escape.
DIGITS = re.sub(r"[:<\\]", "", bytes(range(ord("#"), ord("~") + 1)).decode("ascii"))
VALUES = bytes(max(0, DIGITS.find(chr(code))) for code in range(256))  # for `translate`
GREATEST = len(DIGITS) - 1
LONG_STEP = DIGITS[GREATEST] + DIGITS[0]

Group = tuple[bytes, Sequence[int]]  # its text, and the number that each unit of its file has in the whole index


class Encoder:
    """Takes the terms of a file's units in order. Only the writer needs this."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Any]] = {}  # by term: the place of its last unit, then its postings
        self._postings: list[list[str]] = []  # the digits of every posting, by its step and its count

    def add(self, counts: Mapping[str, int]) -> None:
        rows, postings = self._rows, self._postings
        place = len(postings)
        step = LONG_STEP * (place // GREATEST) + DIGITS[place % GREATEST]
        postings.append([step + digit for digit in DIGITS])
        for term, count in counts.items():
            if count > GREATEST:
                count = GREATEST
            if row := rows.get(term):
                row.append(postings[place - row[0]][count])
                row[0] = place
            else:
                rows[term] = [place, postings[place][count]]

    def groups(self) -> dict[str, str]:
        """Return the groups by their first character, sorted."""
        entries = defaultdict(list)
        for term, row in self._rows.items():
            entries[term[0]].append(f"{term[1:]}:{''.join(row[1:])}")
        return {first: " " + " ".join(sorted(entries[first])) for first in sorted(entries)}


def find_postings(groups: Iterable[Group], term: str, prefix: bool) -> Postings:
    """Return the postings of a term, or the sum of those of every term that starts with it. Damage is passed over."""
    needle = (f" {term[1:]}" if prefix else f" {term[1:]}:").encode("utf-8", "replace")
    postings: Postings = {}
    for text, numbers in groups:
        at = text.find(needle)
        try:
            if not prefix and at >= 0:
                postings.update(read_postings(text, at, numbers))
            while prefix and at >= 0:
                for number, count in read_postings(text, at, numbers):
                    postings[number] = postings.get(number, 0) + count
                at = text.find(needle, at + 1)
        except IndexError:  # a step beyond the last unit
            continue
    return postings


def read_postings(text: bytes, at: int, numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Decode the entry of a group that starts at `at`. No line of Python runs per posting: a search reads 100,000."""
    end = text.find(b" ", at + 1)
    values = text[at : end if end >= 0 else None].partition(b":")[2].translate(VALUES)
    units = map(numbers.__getitem__, accumulate(values[::2]))
    counts = values[1::2]
    return compress(zip(units, counts, strict=False), counts)


def words_in(text: bytes, letter: str) -> list[str]:
    """Return the terms of a group that are plain words."""
    return [letter + rest.decode("ascii") for rest in re.findall(b" ([a-z]+):", text)]


def units_with_all(needed: list[Postings]) -> set[int]:
    return set(needed[0]).intersection(*needed[1:])
