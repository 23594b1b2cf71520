"""A month's postings: which conversations hold a term, and how often.

Terms are grouped by their first character. A group is one string, ` rest:postings rest:postings`, so a browser parses
a few thousand strings and not a hundred thousand. A posting is two digits of `DIGITS`: the step from the unit of the
posting before, and the count in halves (an assistant's word counts one half). A count of 0 only makes a long step.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from operator import itemgetter

# Printable ASCII from `#` on, without the separator and what JSON or a script would have to escape.
DIGITS = "".join(chr(code) for code in range(ord("#"), ord("~") + 1) if chr(code) not in ":<\\")
VALUES = bytes(max(0, DIGITS.find(chr(code))) for code in range(256))  # for `translate`
GREATEST = len(DIGITS) - 1
LONG_STEP = DIGITS[GREATEST] + DIGITS[0]


def _step(length: int) -> str:
    return LONG_STEP * (length // GREATEST) + DIGITS[length % GREATEST]


def _values(digits: str) -> bytes:
    return digits.encode("utf-8", "replace").translate(VALUES)


class Encoder:
    """Takes the terms of a month's units in order. Only the writer needs this."""

    def __init__(self) -> None:
        self.units = 0
        # By term: its postings, and the number of its last unit as one more character. That is half as many
        # look-ups as with a second table, and they are most of the time that indexing takes.
        self._added: dict[str, str] = {}
        self._steps: list[str] = []  # by length

    def add(self, counts: Mapping[str, int]) -> None:
        number, added, steps = self.units, self._added, self._steps
        steps += map(_step, range(len(steps), number + 1))
        endings = [digit + chr(number) for digit in DIGITS]
        firsts = [steps[number] + ending for ending in endings]  # which most terms share
        for term, count in counts.items():
            earlier, digit = added.get(term), count if count < GREATEST else GREATEST
            if earlier:
                added[term] = f"{earlier[:-1]}{steps[number - ord(earlier[-1])]}{endings[digit]}"
            else:
                added[term] = firsts[digit]
        self.units += 1

    def groups(self) -> dict[str, str]:
        """In the order of their keys."""
        entries = defaultdict(list)
        for term, postings in self._added.items():
            entries[term[0]].append(f"{term[1:]}:{postings[:-1]}")
        return {first: " " + " ".join(sorted(entries[first])) for first in sorted(entries)}


def find_digits(group: str, term: str, prefix: bool) -> Iterator[bytes]:
    """The postings of a term, or of every term that starts with it. Damage is passed over."""
    needle = f" {term[1:]}" if prefix else f" {term[1:]}:"
    at = group.find(needle)
    while at >= 0:
        end = group.find(" ", at + 1)
        _, _, digits = group[at : end if end >= 0 else len(group)].partition(":")
        yield _values(digits)
        at = group.find(needle, at + 1) if prefix else -1


def find_postings(group: str, term: str, prefix: bool) -> Iterator[tuple[int, int]]:
    """(the unit's place in its month, count)"""
    for values in find_digits(group, term, prefix):
        yield from filter(itemgetter(1), zip(accumulate(values[::2]), values[1::2], strict=False))


def words_in(group: str, letter: str) -> list[str]:
    return [letter + rest for rest in re.findall(" ([a-z]+):", group)]
