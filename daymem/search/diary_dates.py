"""What the diary itself says about a date in a question."""

import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from daymem.core.patterns import regex
from daymem.search.calendar import add_months
from daymem.search.dates import DatePhrase
from daymem.search.postings import units_with_all
from daymem.search.shapes import Index
from daymem.search.terms import Analyser

MAY_OPEN_A_NAME = regex("[今明昨]日|[一二三四五六七八九十]{1,2}月")
MOST_YEARS_BACK = 30


def without_titles(text: str, titles: Sequence[str]) -> str:
    """Blot out what `titles.py` has found, so that no date is read there. Everything else keeps its place."""
    blotted = list(text)
    for title in titles:
        for match in re.finditer(re.escape(title), text):
            blotted[match.start() : match.end()] = "|" * len(title)
    return "".join(blotted)


def in_this_diary(dates: list[DatePhrase], text: str, index: Index, analyser: Analyser) -> list[DatePhrase]:
    for phrase in dates:
        phrase.vague = phrase.vague or is_part_of_a_name(phrase, text, index, analyser)
        if phrase.yearless:
            move_to_known_year(phrase, index)
    return dates


def is_part_of_a_name(phrase: DatePhrase, text: str, index: Index, analyser: Analyser) -> bool:
    """Return whether a date opens a name, as in 五月天. It does if some conversation has that name."""
    written = text[phrase.start : phrase.end]
    following = text[phrase.end : phrase.end + 1]
    if not MAY_OPEN_A_NAME.fullmatch(written) or not analyser.runs(following):
        return False
    if following in analyser.words["dropAlone"] + analyser.words["lightCharacters"] + "份里":
        return False
    return bool(units_with_all([index.lookup("".join(pair)) for pair in pairwise(written + following)]))


def move_to_known_year(phrase: DatePhrase, index: Index) -> None:
    """Move a phrase to the latest year in which the diary has its month, if there is one."""
    months = {unit.day[:7] for unit in index.units}
    for years in range(min(MOST_YEARS_BACK, phrase.first.year - 1)):
        first = add_months(phrase.first, -12 * years)
        last = add_months(phrase.last + timedelta(1), -12 * years) - timedelta(1) if years else phrase.last
        if any(first.isoformat()[:7] <= month <= last.isoformat()[:7] for month in months):
            phrase.first, phrase.last = first, max(first, last)
            return
