"""The text that joins every prompt. It depends on the date and on finished days only, so it holds from turn to turn."""

from bisect import bisect_left
from collections import defaultdict
from datetime import date, timedelta
from functools import cached_property

import msgspec

from daymem.core.conversations import outcome_or_title
from daymem.core.errors import Phrase
from daymem.core.projects import possible_projects
from daymem.core.shapes import NOTE
from daymem.core.text import estimate_tokens, is_chinese, one_line, within
from daymem.core.translation import Translator
from daymem.diary.framing import NOTICE, disarm, frame
from daymem.diary.project_status import project_status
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


class PromptSources(msgspec.Struct, dict=True):
    index: SiteIndex | None  # None before the first build
    entry_files: EntryFiles | None  # None if the dictionary is turned off
    core_limit: int
    language: str  # this device's setting, which may be "auto"

    @cached_property
    def days(self) -> list[str]:
        return list(self.index.cards) if self.index else []

    @cached_property
    def pins(self) -> list[str]:
        """The pins that hold in every project."""
        return [pin["text"] for pin in self.index.settings["pins"] if "project" not in pin] if self.index else []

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


def prompt_text(sources: PromptSources, today: date, folder: str | None = None) -> str:
    """`folder` is where the agent works. In a project, the history is that project's alone."""
    text = prompt_heading(sources, today) + prompt_facts(sources, today)
    if sources.index and folder and (possible := possible_projects(folder)):
        return text + project_status(sources.index, possible, today, sources.translate)
    return text + prompt_history(sources, today)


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


def prompt_facts(sources: PromptSources, today: date) -> str:
    """Return what the person has confirmed for every prompt."""
    translate = sources.translate
    parts = []
    if sources.pins:
        heading = translate("The user has confirmed these, to keep in mind always:")
        parts.append("\n".join([heading, *(f"- {pin}" for pin in sources.pins)]))
    if sources.entry_files:
        parts += _core_parts(sources.entry_files, sources.core_limit, today, translate)
        parts.append(_spaces_part(sources.entry_files, translate))
    return "".join(f"\n{disarm(part)}\n" for part in parts)


def prompt_history(sources: PromptSources, today: date) -> str:
    if sources.index and (history := _recent_days(sources.index, today, sources.translate)):
        return f"\n{frame(history, sources.translate(NOTICE))}\n"
    return ""


def _core_parts(entry_files: EntryFiles, core_limit: int, today: date, translate: Translator) -> list[str]:
    name = _space_name(entry_files, entry_files.default_space, translate)
    own_heading = translate("Core memory of the space {}:", name)
    parts = []
    for space, heading in ((None, translate("Core memory:")), (entry_files.default_space, own_heading)):
        lines, left_out = core_lines(core_facts(entry_files, space), core_limit, today)
        if left_out:
            lines.append(translate("({} more over the budget, coreLimit)", left_out))
        if lines:
            parts.append("\n".join([heading, *lines]))
    return parts


def _spaces_part(entry_files: EntryFiles, translate: Translator) -> str:
    lines = [translate(SPACES)]
    for space in entry_files.spaces():
        description = entry_files.shown_description(space, translate)
        lines.append(f"· {_space_name(entry_files, space, translate)}: {one_line(description, 40)}")
    return "\n".join(lines)


def _space_name(entry_files: EntryFiles, space: str, translate: Translator) -> str:
    """In English, call the default space by its English name, if the tools take that for the same space."""
    if translate.language == "en" and space == DEFAULT_SPACE == entry_files.space(DEFAULT_SPACE_IN_ENGLISH):
        return DEFAULT_SPACE_IN_ENGLISH
    return space


def _recent_days(index: SiteIndex, today: date, translate: Translator) -> str:
    """List the last days' titles and yesterday's summary. A day is finished once its date has passed, built or not."""
    sources: defaultdict[str, set[str]] = defaultdict(set)  # of each day's messages
    for unit in index.units:
        sources[unit.day] |= {unit.source} - {""}
    finished = [day for day in reversed(index.cards) if day < today.isoformat() and sources[day] != {NOTE}]
    shown = finished[: index.settings["recentDaysInPrompt"]]
    lines: list[str] = []
    for day in shown:
        title = index.cards[day]["title"]
        if NOTE in sources[day]:  # its entry is made from the person's own notes too, so its conversations stand in
            published = index.load_day(day)
            title = public_title(published, ()) if published else ""
        line = f"{day} {within(title, TITLE_TOKENS)}"
        if estimate_tokens("\n".join([*lines, line])) <= HISTORY_TOKENS - SUMMARY_TOKENS:
            lines.append(line)
    yesterday = (today - timedelta(1)).isoformat()
    if yesterday in shown and (published := index.load_day(yesterday)):
        summary = published["summary"]
        if NOTE in sources[yesterday]:
            summary = " ".join(map(outcome_or_title, published.get("conversations", ())))
        if summary:
            lines.append(translate("Yesterday: ") + within(summary, HISTORY_TOKENS - estimate_tokens("\n".join(lines))))
    return "\n".join(lines)
