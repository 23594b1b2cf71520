"""The journal: a file a year, with sections for days, months, seasons and the whole year."""

import re
from datetime import date
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.dictionary.document import Fact
from daymem.dictionary.shelf import JOURNAL, Shelf
from daymem.search.calendar import Range
from daymem.search.when import SEASONS, WHOLE_YEAR, heading_range, written_range

SECTION = re.compile(rf"##\s*(\d\d-\d\d|(?:0?[1-9]|1[0-2])月|[{SEASONS}]|{WHOLE_YEAR})\s*")


class Section(NamedTuple):
    year: int
    heading: str
    first: date
    last: date
    text: str


def has_expired(fact: Fact, today: date) -> bool:
    """`@until 2026-11` holds to the end of November. A token that is no date never expires."""
    try:
        days = written_range(fact.until) if fact.until else None
    except ValueError:
        return False
    return days is not None and days[1] < today


def split_sections(text: str, year: int) -> list[Section]:
    """Only a date heading ends a section; any other heading is part of its text."""
    parts: list[tuple[str, list[str]]] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        if match := SECTION.fullmatch(line):
            parts.append((match[1], []))
        elif parts:
            parts[-1][1].append(line[1:] if re.match(r"\\+##", line) else line)
    return [Section(year, name, *heading_range(year, name), "\n".join(lines).strip()) for name, lines in parts]


def read_journal(shelf: Shelf, first: date = date.min, last: date = date.max) -> list[Section]:
    """The sections that overlap these days. The year before is read too: its winter runs on."""
    years = sorted(int(name[:4]) for name in shelf.names(f"{JOURNAL}/") if re.fullmatch(r"[12]\d{3}\.md", name))
    sections = []
    for year in years:
        if first.year - 1 <= year <= last.year:
            sections += split_sections(shelf.readable(f"{JOURNAL}/{year}.md") or "", year)
    overlapping = [one for one in sections if one.text and one.first <= last and first <= one.last]
    return sorted(overlapping, key=lambda section: section.first)


def smallest_heading(first: date, last: date) -> tuple[int, str]:
    season = (first.month - 3) // 3
    year = first.year
    for option in (
        (year, f"{first:%m-%d}"),
        (year, f"{first.month}月"),
        (year - (season < 0), SEASONS[season]),
        (year, WHOLE_YEAR),
    ):
        if last <= heading_range(*option)[1]:
            return option
    raise DaymemError(f"{first} to {last} does not fit in a day, month, season or year. Name a shorter time.")


def write_journal(shelf: Shelf, days: Range, text: str, once: bool = False) -> Section:
    """A time with no heading of its own (上周) goes under the smallest that holds it, and says its dates.

    With `once`, a text that the section holds already is not added, so that a merge can be repeated.
    """
    text = text.replace("\r\n", "\n").strip()
    if not text:
        raise DaymemError("There is nothing to write: `text` is empty.")
    year, heading = smallest_heading(*days)
    if heading_range(year, heading) != days:
        text = f"（{days[0]} – {days[1]}）{text}"
    paragraph = re.sub(r"(?m)^(?=\\*##)", r"\\", text).split("\n")  # so that no reader takes it for a heading
    with shelf.lock():
        old = shelf.read(f"{JOURNAL}/{year}.md") or f"---\nyear: {year}\n---\n\n# {year} 年日记\n"
        held = [f"\n\n{one.text}\n\n" for one in split_sections(old, year) if one.heading == heading]
        if once and any(f"\n\n{text}\n\n" in section for section in held):
            return Section(year, heading, *days, text)
        lines = old.replace("\r\n", "\n").rstrip("\n").split("\n")
        headings = {at: match[1] for at, line in enumerate(lines) if (match := SECTION.fullmatch(line))}
        start = next((at for at, name in headings.items() if name == heading), None)
        if start is None:
            lines += ["", f"## {heading}", "", *paragraph]
        else:
            end = next((at for at in headings if at > start), len(lines))
            while not lines[end - 1].strip():
                end -= 1
            lines[end:end] = ["", *paragraph]
        shelf.write(f"{JOURNAL}/{year}.md", "\n".join(lines) + "\n")
    return Section(year, heading, *days, text)
