"""The text that joins every prompt. It depends on the date and on finished days only, so it holds from turn to turn."""

from dataclasses import dataclass
from datetime import date, timedelta

from daymem.core.text import estimate_tokens, one_line
from daymem.diary.framing import disarm, frame
from daymem.dictionary.rendering import show_core
from daymem.dictionary.saving import core_facts
from daymem.dictionary.shelf import Shelf
from daymem.site.index import SiteIndex

HISTORY_TOKENS = 340  # with the fixed sentences, under 600 before pins and core memory
SUMMARY_TOKENS = 60  # of those, what the titles must leave for yesterday's summary
TITLE_TOKENS = 30
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GUIDE = "You have a diary of past chats. When the user refers to something earlier, use memory_search."
SPACES_GUIDE = (
    "Lasting facts: memory_recall, memory_save. Stay in one space; propose a new one only for a lasting, bounded topic."
)


@dataclass(frozen=True)
class PromptSources:
    index: SiteIndex | None  # None before the first build
    shelf: Shelf | None  # None if the dictionary is turned off
    core_limit: int


def prompt_text(sources: PromptSources, today: date) -> str:
    return prompt_heading(today) + prompt_body(sources, today)


def prompt_heading(today: date) -> str:
    return f"# Memory (daymem)\nToday is {today} ({WEEKDAYS[today.weekday()]}). "


def prompt_body(sources: PromptSources, today: date) -> str:
    parts = [GUIDE]
    if sources.index and sources.index.settings["pins"]:
        lines = [f"- {pin['text']}" for pin in sources.index.settings["pins"]]
        parts.append("\n".join(["The user has confirmed these, to keep in mind always:", *lines]))
    if sources.shelf:
        parts += dictionary_parts(sources.shelf, sources.core_limit, today)
    parts = [disarm(part) for part in parts]
    if sources.index and (history := recent_days(sources.index, today)):
        parts.append(frame(history))
    return "\n\n".join(parts) + "\n"


def dictionary_parts(shelf: Shelf, core_limit: int, today: date) -> list[str]:
    cores = [show_core(space, core_facts(shelf, space), core_limit, today) for space in (None, shelf.default_space)]
    spaces = [f"· {space}: {one_line(shelf.description(space), 40)}" for space in shelf.spaces()]
    return [*filter(None, cores), "\n".join([f"【记忆分区】{SPACES_GUIDE}", *spaces])]


def recent_days(index: SiteIndex, today: date) -> str:
    """A day counts as finished once the date has passed, even if nothing has been built since."""
    finished = [day for day in reversed(index.cards) if day < today.isoformat()]
    shown = finished[: index.settings["recentDaysInPrompt"]]
    lines: list[str] = []
    for day in shown:
        line = f"{day} {within(index.cards[day]['title'], TITLE_TOKENS)}"
        if estimate_tokens("\n".join([*lines, line])) <= HISTORY_TOKENS - SUMMARY_TOKENS:
            lines.append(line)
    date_of_yesterday = (today - timedelta(1)).isoformat()
    yesterday = index.load_day(date_of_yesterday) if date_of_yesterday in shown else None
    if yesterday and yesterday["summary"]:
        lines.append("Yesterday: " + within(yesterday["summary"], HISTORY_TOKENS - estimate_tokens("\n".join(lines))))
    return "\n".join(lines)


def within(text: str, tokens: int) -> str:
    length = min(len(text), 3 * tokens)
    while estimate_tokens(one_line(text, length)) > tokens:
        length -= 1 + length // 20
    return one_line(text, length)
