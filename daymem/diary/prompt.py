"""The text that joins every prompt: a heading, the facts that the person has confirmed, and some history."""

from bisect import bisect_left
from collections import defaultdict
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from daymem.core.conversations import outcome_or_title
from daymem.core.errors import Phrase
from daymem.core.shapes import NOTE
from daymem.core.text import estimate_tokens, is_chinese, one_line, within
from daymem.core.translation import Translator
from daymem.diary.framing import NOTICE, disarm, frame
from daymem.dictionary.entry_files import DEFAULT_SPACE, DEFAULT_SPACE_IN_ENGLISH, EntryFiles
from daymem.dictionary.rendering import core_lines
from daymem.dictionary.saving import core_facts
from daymem.site.day import public_title
from daymem.site.index import SiteIndex

HISTORY_TOKENS = 340  # with the fixed sentences, under 600 before pins and core memory
SUMMARY_TOKENS = 60  # of those, what the titles must leave for yesterday's summary
TITLE_TOKENS = 30
SPACES = Phrase(
    "Lasting facts: memory_recall, memory_save. "
    "Stay in one space; propose a new one only for a lasting, bounded topic. The spaces:"
)


class Section(NamedTuple):
    heading: str
    lines: list[str]  # the oldest first
    note: str = ""


class PromptSources(msgspec.Struct, dict=True):
    index: SiteIndex | None  # None before the first build
    entry_files: EntryFiles | None  # None if the dictionary is turned off
    core_limit: int
    language: str  # this device's setting, which may be "auto"

    @cached_property
    def days(self) -> list[str]:
        return list(self.index.cards) if self.index else []

    @cached_property
    def sources_by_day(self) -> defaultdict[str, set[str]]:
        by_day = defaultdict(set)
        for unit in self.index.units if self.index else ():
            if unit.source:
                by_day[unit.day].add(unit.source)
        return by_day

    @cached_property
    def pins(self) -> list[str]:
        """The pins that hold in every project."""
        return [pin["text"] for pin in self.index.settings["pins"] if "project" not in pin] if self.index else []

    @cached_property
    def project_pins(self) -> dict[str, list[str]]:
        """By a project's folded name."""
        pins = defaultdict(list)
        for pin in self.index.settings["pins"] if self.index else ():
            if project := pin.get("project"):
                pins[project.casefold()].append(pin["text"])
        return dict(pins)

    @cached_property
    def translate(self) -> Translator:
        """Translates to the site's language. A site with no days has none yet, so the user's own facts decide."""
        if self.index and self.days:
            return Translator(self.index.settings["language"])
        if self.language != "auto":
            return Translator(self.language)
        texts = list(self.pins)
        if self.entry_files:
            for space in (None, self.entry_files.default_space):
                texts += [fact.text for fact in core_facts(self.entry_files, space)]
        return Translator("zh" if is_chinese(" ".join(texts)) else "en")


def prompt_heading(sources: PromptSources, today: date) -> str:
    translate = sources.translate
    finished = bisect_left(sources.days, today.isoformat())
    span = translate(", {} to {}", sources.days[0], sources.days[finished - 1]) if finished else ""
    weekday = translate(today.strftime("%A"), context="weekdayNames")
    date_line = translate("Today is {} ({}).", today, weekday)
    purpose = translate(  # the first line must stand alone: some hosts show no more
        "# Memory (daymem): the user's diary of past chats and work{}. "
        "When they refer to something earlier, use memory_search.",
        span,
    )
    return f"{purpose}\n{date_line}\n"


def prompt_facts(sources: PromptSources, today: date, project: str, room: float) -> str:
    """Return what the person has confirmed, in at most `room` characters. `project` is a folded name, or empty."""
    translate = sources.translate
    sections = [
        Section(translate("The user has confirmed these, to keep in mind always:"), _pin_lines(sources.pins)),
        Section(
            translate("The user has confirmed these, for all work in this project:"),
            _pin_lines(sources.project_pins.get(project, [])),
        ),
    ]
    if sources.entry_files:
        sections += _dictionary_sections(sources.entry_files, sources.core_limit, today, translate)
    sections = [section for section in sections if section.lines or section.note]
    text = _joined(sections)
    return text if host_length(text) <= room else _joined(_fitted(sections, room, translate))


def host_length(text: str) -> int:
    """Count characters as JavaScript does, in which the hosts with a limit are written. One writes `<` as `&lt;`."""
    return len(text.replace("<", "&lt;").encode("utf-16-le", "replace")) // 2


def _pin_lines(pins: list[str]) -> list[str]:
    return [f"- {pin}" for pin in pins]


def _joined(sections: list[Section]) -> str:
    parts = ["\n".join(filter(None, [heading, *lines, note])) for heading, lines, note in sections]
    return "".join(f"\n{disarm(part)}\n" for part in parts)


def _fitted(sections: list[Section], room: float, translate: Translator) -> list[Section]:
    """The sections take turns at the room, each with its newest line first, so that a new pin always arrives."""

    def with_only(section: Section, numbers: set[int]) -> Section:
        lines = [section.lines[number] for number in sorted(numbers)]
        if left_out := len(section.lines) - len(lines):
            lines.append(translate("({} more had no room. `daymem prompt --cwd . --all` prints them.)", left_out))
        return section._replace(lines=lines)

    while sections and host_length(_joined([with_only(section, set()) for section in sections])) > room:
        sections = sections[:-1]  # not even the headings fit
    room -= host_length(_joined([with_only(section, set()) for section in sections]))
    chosen: list[set[int]] = [set() for _ in sections]
    for age in range(max((len(section.lines) for section in sections), default=0)):
        for section, numbers in zip(sections, chosen, strict=True):
            number = len(section.lines) - 1 - age
            if number >= 0 and (size := host_length(disarm(section.lines[number])) + 1) <= room:
                numbers.add(number)
                room -= size
    return list(map(with_only, sections, chosen))


def _dictionary_sections(entry_files: EntryFiles, core_limit: int, today: date, translate: Translator) -> list[Section]:
    name = _space_name(entry_files, entry_files.default_space, translate)
    own_heading = translate("Core memory of the space {}:", name)
    sections = []
    for space, heading in ((None, translate("Core memory:")), (entry_files.default_space, own_heading)):
        lines, left_out = core_lines(core_facts(entry_files, space), core_limit, today)
        note = translate("({} more over the budget, coreLimit)", left_out) if left_out else ""
        sections.append(Section(heading, lines, note))
    lines = []
    for space in entry_files.spaces():
        description = entry_files.shown_description(space, translate)
        lines.append(f"· {_space_name(entry_files, space, translate)}: {one_line(description, 40)}")
    return [*sections, Section(translate(SPACES), lines)]


def _space_name(entry_files: EntryFiles, space: str, translate: Translator) -> str:
    """In English, call the default space by its English name, if the tools take that for the same space."""
    if translate.language == "en" and space == DEFAULT_SPACE == entry_files.space(DEFAULT_SPACE_IN_ENGLISH):
        return DEFAULT_SPACE_IN_ENGLISH
    return space


def prompt_history(sources: PromptSources, today: date) -> str:
    """List the last days' titles and yesterday's summary. A day is finished once its date has passed, built or not."""
    if not (index := sources.index):
        return ""
    translate = sources.translate
    day_sources = sources.sources_by_day
    finished = (day for day in reversed(index.cards) if day < today.isoformat() and day_sources[day] != {NOTE})
    shown = list(islice(finished, index.settings["recentDaysInPrompt"]))
    lines: list[str] = []
    for day in shown:
        title = index.cards[day]["title"]
        if NOTE in day_sources[day]:  # its entry is made from the person's own notes too, so its conversations stand in
            published = index.load_day(day)
            title = public_title(published, ()) if published else ""
        line = f"{day} {within(title, TITLE_TOKENS)}"
        if estimate_tokens("\n".join([*lines, line])) <= HISTORY_TOKENS - SUMMARY_TOKENS:
            lines.append(line)
    yesterday = (today - timedelta(1)).isoformat()
    if yesterday in shown and (published := index.load_day(yesterday)):
        summary = published["summary"]
        if NOTE in day_sources[yesterday]:
            summary = " ".join(map(outcome_or_title, published.get("conversations", ())))
        if summary:
            lines.append(translate("Yesterday: ") + within(summary, HISTORY_TOKENS - estimate_tokens("\n".join(lines))))
    return "\n" + frame("\n".join(lines), translate(NOTICE)) + "\n" if lines else ""
