"""A month's postings: which days hold a term, and how often.

Terms are grouped by their first character. A group is one string, ` rest:postings rest:postings`, so a browser parses
a few thousand strings and not a hundred thousand. A posting is two digits of `DIGITS`: the day of the month, and the
count in halves (an assistant's word counts one half).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

# Printable ASCII from `#` on, without the separator and what JSON or a script would have to escape.
DIGITS = "".join(chr(code) for code in range(ord("#"), ord("~") + 1) if chr(code) not in ":<\\")
VALUES = {digit: value for value, digit in enumerate(DIGITS)}


def encode_groups(days: Iterable[tuple[int, Mapping[str, int]]]) -> dict[str, str]:
    """Groups in the order of their keys, from each day of the month with its terms. Only the writer needs this."""
    postings: defaultdict[str, str] = defaultdict(str)
    for day, counts in days:
        codes = {count: DIGITS[day] + DIGITS[min(count, len(DIGITS) - 1)] for count in set(counts.values())}
        for term, count in counts.items():
            postings[term] += codes[count]
    groups = defaultdict(list)
    for term, found in postings.items():
        groups[term[0]].append(f" {term[1:]}:{found}")
    return {first: "".join(sorted(groups[first])) for first in sorted(groups)}


def find_postings(group: str, term: str, prefix: bool) -> list[tuple[int, int]]:
    """(day of the month, count) for a term, or for every term that starts with it. Damage is passed over."""
    found: list[tuple[int, int]] = []
    needle = f" {term[1:]}" if prefix else f" {term[1:]}:"
    at = group.find(needle)
    while at >= 0:
        end = group.find(" ", at + 1)
        if end < 0:
            end = len(group)
        _, _, digits = group[at:end].partition(":")
        values = [VALUES.get(digit, 0) for digit in digits]
        found += zip(values[::2], values[1::2], strict=False)
        if not prefix:
            break
        at = group.find(needle, at + 1)
    return found
