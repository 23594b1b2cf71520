"""A month's postings: which conversations hold a term, and how often.

Terms are grouped by their first character. A group is one string, ` rest:postings rest:postings`, so a browser parses
a few thousand strings and not a hundred thousand. A posting is two digits of `DIGITS`: the step from the unit of the
posting before, and the count in halves (an assistant's word counts one half). A count of 0 only makes a long step.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

# Printable ASCII from `#` on, without the separator and what JSON or a script would have to escape.
DIGITS = "".join(chr(code) for code in range(ord("#"), ord("~") + 1) if chr(code) not in ":<\\")
VALUES = {digit: value for value, digit in enumerate(DIGITS)}
GREATEST = len(DIGITS) - 1
LONG_STEP = DIGITS[GREATEST] + DIGITS[0]


@dataclass
class Encoder:
    """Takes the terms of a month's units in order. Only the writer needs this."""

    units: int = 0
    postings: dict[str, str] = field(default_factory=dict)
    last_in: dict[str, int] = field(default_factory=dict)  # the unit in which each term last stood

    def add(self, counts: Mapping[str, int]) -> None:
        number, postings, last_in = self.units, self.postings, self.last_in
        steps = [LONG_STEP * (step // GREATEST) + DIGITS[step % GREATEST] for step in range(number + 1)]
        for term, count in counts.items():
            posting = steps[number - last_in.get(term, 0)] + DIGITS[count if count < GREATEST else GREATEST]
            postings[term] = postings.get(term, "") + posting
        last_in.update(dict.fromkeys(counts, number))
        self.units += 1

    def groups(self) -> dict[str, str]:
        """In the order of their keys."""
        groups = defaultdict(list)
        for term, found in self.postings.items():
            groups[term[0]].append(f" {term[1:]}:{found}")
        return {first: "".join(sorted(groups[first])) for first in sorted(groups)}


def find_digits(group: str, term: str, prefix: bool) -> Iterator[list[int]]:
    """The postings of a term, or of every term that starts with it. Damage is passed over."""
    needle = f" {term[1:]}" if prefix else f" {term[1:]}:"
    at = group.find(needle)
    while at >= 0:
        end = group.find(" ", at + 1)
        _, _, digits = group[at : end if end >= 0 else len(group)].partition(":")
        yield [VALUES.get(digit, 0) for digit in digits]
        at = group.find(needle, at + 1) if prefix else -1


def find_postings(group: str, term: str, prefix: bool) -> Iterator[tuple[int, int]]:
    """(the unit's place in its month, count)"""
    for values in find_digits(group, term, prefix):
        place = 0
        for step, count in zip(values[::2], values[1::2], strict=False):
            place += step
            if count:
                yield place, count


def words_in(group: str, letter: str) -> list[str]:
    return [letter + rest for rest in re.findall(" ([a-z]+):", group)]
