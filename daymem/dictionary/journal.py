"""The journal: a file a year, with sections for days, months, seasons and the whole year."""

import re
from datetime import date
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.dictionary.document import Fact
from daymem.dictionary.shelf import JOURNAL, Shelf
from daymem.search.calendar import Range, month_range
from daymem.search.dates import find_dates
from daymem.search.query import cut_out, squeeze
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

SEASONS, WHOLE_YEAR = "春夏秋冬", "全年"
SECTION = re.compile(rf"##\s*(\d\d-\d\d|(?:0?[1-9]|1[0-2])月|[{SEASONS}]|{WHOLE_YEAR})\s*")
WRITTEN = re.compile(rf"([12]\d\d\d)(?:-?([{SEASONS}])|-(\d\d?)(?:-(\d\d?))?)?")
LONGEST_WHEN = 100


class Section(NamedTuple):
    year: int
    heading: str
    first: date
    last: date
    text: str


def heading_range(year: int, heading: str) -> Range:
    """An impossible day that the original accepted (02-30) counts as its month, or its year."""
    if heading in SEASONS:
        return month_range(year, 3 * SEASONS.index(heading) + 3, 3)
    month, *day = map(int, re.findall(r"\d+", heading) or [0])
    if not 1 <= month <= 12:
        return month_range(year, 1, 12)
    first, last = month_range(year, month)
    return (first.replace(day=day[0]),) * 2 if day and 1 <= day[0] <= last.day else (first, last)


def written_range(text: str) -> Range | None:
    """The original's forms: 2026-10-18, 2026年3月, 2026-秋, 2026. ValueError for a day that does not exist."""
    match = WRITTEN.fullmatch(re.sub(r"-+", "-", re.sub("[年月/／.]", "-", re.sub(r"[日号\s]", "", text))).strip("-"))
    if not match:
        return None
    year, season, month, day = int(match[1]), match[2], match[3], match[4]
    if month:
        first = date(year, int(month), int(day or 1))
        return (first, first) if day else month_range(year, first.month)
    return heading_range(year, season or WHOLE_YEAR)


def read_when(text: str, today: date) -> Range:
    """The original's forms, and every phrase that search understands."""
    tables = load_tables()
    folded = squeeze(Analyser(tables["words"]).fold(text[:LONGEST_WHEN]))
    try:
        if days := written_range(folded):
            return days
        folded = re.sub(r"(?<=\d)-?(?=q[1-4])", " ", folded)
        phrases = find_dates(folded, today, tables["dates"])
        if len(phrases) == 1 and not re.search(r"\d|[日号]", cut_out(folded, phrases)):
            return phrases[0].first, phrases[0].last
    except ValueError:
        pass
    raise DaymemError(f"{text[:40]!r} is not a date. Use 2026-10-18, 2026-10, 2026-秋, 2026, 昨天 or last month.")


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
