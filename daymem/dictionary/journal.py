"""The journal: a file a year, with sections for days, months, seasons and the whole year."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.patterns import regex
from daymem.core.text import with_plain_line_ends
from daymem.dictionary.document import Fact
from daymem.dictionary.entry_files import JOURNAL, EntryFiles
from daymem.search.calendar import Range
from daymem.search.when import SEASONS, WHOLE_YEAR, heading_range, written_range

SECTION = regex(rf"##\s*(\d\d-\d\d|(?:0?[1-9]|1[0-2])月|[{SEASONS}]|{WHOLE_YEAR})\s*")


class Section(NamedTuple):
    year: int
    heading: str
    first: date
    last: date
    text: str


def has_expired(fact: Fact, today: date) -> bool:
    """Whether a fact's `@until` has passed. `2026-11` holds to the end of November, and what is no date for ever."""
    with suppress(ValueError):
        if fact.until and (days := written_range(fact.until)):
            return days[1] < today
    return False


def split_sections(text: str, year: int) -> list[Section]:
    """Split a year's file at its date headings. Any other heading is part of a section's text."""
    bodies: list[tuple[str, list[str]]] = []
    for line in with_plain_line_ends(text).split("\n"):
        if match := SECTION.fullmatch(line):
            lines: list[str] = []
            bodies.append((match[1], lines))
        elif bodies:
            lines.append(re.sub(r"^\\(?=\\*##)", "", line))  # as `write_journal` has escaped it
    return [Section(year, name, *heading_range(year, name), "\n".join(lines).strip()) for name, lines in bodies]


def read_journal(entry_files: EntryFiles, first: date = date.min, last: date = date.max) -> list[Section]:
    """Return the sections that overlap these days. The year before is read too, since its winter runs on."""
    names = entry_files.names(f"{JOURNAL}/")
    years = sorted(int(name.removesuffix(".md")) for name in names if re.fullmatch(r"[12]\d{3}\.md", name))
    sections = []
    for year in years:
        if first.year - 1 <= year <= last.year:
            sections += split_sections(entry_files.readable(f"{JOURNAL}/{year}.md") or "", year)
    overlapping = [section for section in sections if section.text and section.first <= last and first <= section.last]
    return sorted(overlapping, key=lambda section: section.first)


def _smallest_heading(first: date, last: date) -> tuple[int, str]:
    """Return the year and the heading of the smallest section that holds these days."""
    season = SEASONS[(first.month - 3) % 12 // 3]  # spring starts in March
    season_year = first.year - 1 if first.month < 3 else first.year  # a winter belongs to the year of its December
    day, month = f"{first:%m-%d}", f"{first.month}月"
    for year, heading in ((first.year, day), (first.year, month), (season_year, season), (first.year, WHOLE_YEAR)):
        if last <= heading_range(year, heading)[1]:
            return year, heading
    raise DaymemError(f"{first} to {last} does not fit in a day, month, season or year. Name a shorter time.")


def write_journal(entry_files: EntryFiles, days: Range, text: str, once: bool = False) -> Section:
    """Add a paragraph under the smallest heading that holds its days. With `once`, not if it is there already."""
    text = with_plain_line_ends(text).strip()
    if not text:
        raise DaymemError("There is nothing to write: `text` is empty.")
    first, last = days
    year, heading = _smallest_heading(first, last)
    if not 1000 <= year <= 2999:  # no other year's file is read
        raise DaymemError(f"The journal has no year {year}. Check `when`.")
    if heading_range(year, heading) != days:
        text = f"（{first} – {last}）{text}"
    path = f"{JOURNAL}/{year}.md"
    with entry_files.lock():
        old = entry_files.read(path) or f"---\nyear: {year}\n---\n\n# {year} 年日记\n"
        sections = [section.text for section in split_sections(old, year) if section.heading == heading]
        is_repeat = once and any(f"\n\n{text}\n\n" in f"\n\n{section}\n\n" for section in sections)
        if not is_repeat:
            entry_files.write(path, _with_paragraph(old, heading, text))
    return Section(year, heading, first, last, text)


def _with_paragraph(old: str, heading: str, text: str) -> str:
    """Return a year's file with `text` at the end of a section, which is added if need be."""
    paragraph = re.sub(r"(?m)^(?=\\*##)", r"\\", text).split("\n")  # so that no reader takes it for a heading
    lines = with_plain_line_ends(old).rstrip("\n").split("\n")
    headings = {at: match[1] for at, line in enumerate(lines) if (match := SECTION.fullmatch(line))}
    start = next((at for at, name in headings.items() if name == heading), None)
    if start is None:
        lines += ["", f"## {heading}", "", *paragraph]
    else:
        end = next((at for at in headings if at > start), len(lines))
        while not lines[end - 1].strip():
            end -= 1
        lines[end:end] = ["", *paragraph]
    return "\n".join(lines) + "\n"
