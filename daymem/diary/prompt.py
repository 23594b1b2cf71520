"""The text that joins every prompt. It depends on the date and on finished days only, so it holds from turn to turn."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from daymem.core.conversations import in_brief
from daymem.core.day_entry import DayEntry
from daymem.core.projects import possible_projects
from daymem.core.shapes import NOTE
from daymem.core.text import estimate_tokens, is_chinese, one_line, within
from daymem.diary.framing import disarm, frame
from daymem.diary.project_status import project_status
from daymem.diary.wording import ENGLISH, Wording, wording
from daymem.dictionary.entry_files import (
    DEFAULT_DESCRIPTION,
    DEFAULT_DESCRIPTION_IN_ENGLISH,
    DEFAULT_SPACE,
    DEFAULT_SPACE_IN_ENGLISH,
    EntryFiles,
)
from daymem.dictionary.rendering import core_lines
from daymem.dictionary.saving import core_facts
from daymem.site.day import public_title
from daymem.site.index import SiteIndex

HISTORY_TOKENS = 340  # with the fixed sentences, under 600 before pins and core memory
SUMMARY_TOKENS = 60  # of those, what the titles must leave for yesterday's summary
TITLE_TOKENS = 30


@dataclass(frozen=True)
class PromptSources:
    index: SiteIndex | None  # None before the first build
    entry_files: EntryFiles | None  # None if the dictionary is turned off
    core_limit: int
    language: str  # this device's setting, which may be "auto"

    @cached_property
    def days(self) -> list[str]:
        return list(self.index.cards) if self.index else []

    @cached_property
    def pins(self) -> list[str]:
        """Those that hold everywhere."""
        return [pin["text"] for pin in self.index.settings["pins"] if "project" not in pin] if self.index else []

    @cached_property
    def words(self) -> Wording:
        """In the site's language. A site with no days has none yet, so the user's own facts decide."""
        if self.index and self.days:
            return wording(self.index.settings["language"])
        if self.language != "auto":
            return wording(self.language)
        facts = (
            core_facts(self.entry_files, None) + core_facts(self.entry_files, self.entry_files.default_space)
            if self.entry_files
            else []
        )
        own_words = " ".join([*self.pins, *(fact.text for fact in facts)])
        return wording("zh" if is_chinese(own_words) else "en")


def prompt_text(sources: PromptSources, today: date, folder: str | None = None) -> str:
    """`folder` is where the agent works. In a project, the history is that project's alone."""
    text = prompt_heading(sources, today) + prompt_facts(sources, today)
    if sources.index and folder and (possible := possible_projects(folder)):
        return text + project_status(sources.index, possible, today, sources.words)
    return text + prompt_history(sources, today)


def prompt_heading(sources: PromptSources, today: date) -> str:
    words = sources.words
    finished = bisect_left(sources.days, today.isoformat())
    span = words.span.format(first=sources.days[0], last=sources.days[finished - 1]) if finished else ""
    date_line = words.today.format(day=today, weekday=words.weekdays[today.weekday()])
    return f"{words.purpose.format(span=span)}\n{date_line}\n"


def prompt_facts(sources: PromptSources, today: date) -> str:
    """What the person has confirmed for every prompt."""
    words, parts = sources.words, []
    if sources.pins:
        parts.append("\n".join([words.pins, *(f"- {pin}" for pin in sources.pins)]))
    if sources.entry_files:
        parts += core_parts(sources.entry_files, sources.core_limit, today, words)
        parts.append(spaces_part(sources.entry_files, words))
    return "".join(f"\n{disarm(part)}\n" for part in parts)


def prompt_history(sources: PromptSources, today: date) -> str:
    history = recent_days(sources.index, today, sources.words) if sources.index else ""
    return f"\n{frame(history, sources.words.notice)}\n" if history else ""


def core_parts(entry_files: EntryFiles, core_limit: int, today: date, words: Wording) -> list[str]:
    own_heading = words.space_core.format(space=space_name(entry_files, entry_files.default_space, words))
    parts = []
    for space, heading in ((None, words.global_core), (entry_files.default_space, own_heading)):
        lines, left_out = core_lines(core_facts(entry_files, space), core_limit, today)
        if left_out:
            lines.append(words.over_budget.format(count=left_out))
        if lines:
            parts.append("\n".join([heading, *lines]))
    return parts


def spaces_part(entry_files: EntryFiles, words: Wording) -> str:
    lines = [words.spaces]
    for space in entry_files.spaces():
        description = entry_files.description(space)
        if words is ENGLISH and description == DEFAULT_DESCRIPTION:
            description = DEFAULT_DESCRIPTION_IN_ENGLISH
        lines.append(f"· {space_name(entry_files, space, words)}: {one_line(description, 40)}")
    return "\n".join(lines)


def space_name(entry_files: EntryFiles, space: str, words: Wording) -> str:
    """The folder that nobody named is called by an English name, if the tools take that for the same space."""
    if words is ENGLISH and space == DEFAULT_SPACE == entry_files.space(DEFAULT_SPACE_IN_ENGLISH):
        return DEFAULT_SPACE_IN_ENGLISH
    return space


def recent_days(index: SiteIndex, today: date, words: Wording) -> str:
    """A day counts as finished once the date has passed, even if nothing has been built since."""
    sources: defaultdict[str, set[str]] = defaultdict(set)  # of each day's messages
    for unit in index.units:
        sources[unit.day] |= {unit.source} - {""}
    finished = [day for day in reversed(index.cards) if day < today.isoformat() and sources[day] != {NOTE}]
    shown = finished[: index.settings["recentDaysInPrompt"]]
    told = {day: _without_notes(index, day) for day in shown if NOTE in sources[day]}
    lines: list[str] = []
    for day in shown:
        line = f"{day} {within(told[day].title if day in told else index.cards[day]['title'], TITLE_TOKENS)}"
        if estimate_tokens("\n".join([*lines, line])) <= HISTORY_TOKENS - SUMMARY_TOKENS:
            lines.append(line)
    yesterday = (today - timedelta(1)).isoformat()
    whole = index.load_day(yesterday) if yesterday in shown else None
    if whole and (summary := told[yesterday].summary if yesterday in told else whole["summary"]):
        lines.append(words.yesterday + within(summary, HISTORY_TOKENS - estimate_tokens("\n".join(lines))))
    return "\n".join(lines)


def _without_notes(index: SiteIndex, day: str) -> DayEntry:
    """A day's entry is made from the person's own notes too, so its conversations stand in for it."""
    whole = index.load_day(day)
    if whole is None:
        return DayEntry()
    outcomes = list(map(in_brief, whole.get("conversations", ())))
    return DayEntry(title=public_title(whole, ()), summary=" ".join(outcomes))
