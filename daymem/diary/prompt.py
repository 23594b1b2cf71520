"""The text that joins every prompt. It depends on the date and on finished days only, so it holds from turn to turn."""

from bisect import bisect_left
from collections import defaultdict
from datetime import date, timedelta
from functools import cached_property
from itertools import chain, islice, zip_longest

import msgspec

from daymem.core.conversations import outcome_or_title
from daymem.core.days import month_of
from daymem.core.errors import Phrase
from daymem.core.project_names import name_in_table
from daymem.core.projects import possible_projects
from daymem.core.shapes import NOTE
from daymem.core.text import estimate_tokens, is_chinese, one_line, within
from daymem.core.translation import Translator
from daymem.diary.framing import NOTICE, disarm, frame
from daymem.dictionary.entry_files import DEFAULT_SPACE, DEFAULT_SPACE_IN_ENGLISH, EntryFiles
from daymem.dictionary.rendering import core_lines
from daymem.dictionary.saving import core_facts
from daymem.site.conversations import named_folders
from daymem.site.day import public_title
from daymem.site.index import SiteIndex
from daymem.site.report_items import task_item
from daymem.site.shapes import DatedConversation, Work
from daymem.site.task_lines import DateRange, TaskLine, is_recent, lines_of
from daymem.site.tasks import find_tasks

HISTORY_TOKENS = 340  # with the fixed sentences, under 600 before pins and core memory
SUMMARY_TOKENS = 60  # of those, what the titles must leave for yesterday's summary
TITLE_TOKENS = 30
SPACES = Phrase(
    "Lasting facts: memory_recall, memory_save. "
    "Stay in one space; propose a new one only for a lasting, bounded topic. The spaces:"
)
STATUS_TOKENS = 250  # for where a project stands, with its frame
NAME_TOKENS, LINE_TOKENS = 15, 34
MOST_OUTCOMES, MOST_OPEN = 3, 5
DAYS_LOOKED_AT = 60  # before the project's last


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
    if not (sources.index and folder and (possible := possible_projects(folder))):
        return text + prompt_history(sources, today)
    table = named_folders(sources.index.read_work())
    for ref in possible:  # the first that has a finished day or a pin
        name = name_in_table(table, ref).casefold()
        if name and (status := coming_statuses(sources.index, [today], sources.translate, name).get(name, [""])[0]):
            return text + status
    return text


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
        parts += _dictionary_parts(sources.entry_files, sources.core_limit, today, translate)
    return "".join(f"\n{disarm(part)}\n" for part in parts)


def _dictionary_parts(entry_files: EntryFiles, core_limit: int, today: date, translate: Translator) -> list[str]:
    name = _space_name(entry_files, entry_files.default_space, translate)
    own_heading = translate("Core memory of the space {}:", name)
    parts = []
    for space, heading in ((None, translate("Core memory:")), (entry_files.default_space, own_heading)):
        lines, left_out = core_lines(core_facts(entry_files, space), core_limit, today)
        if left_out:
            lines.append(translate("({} more over the budget, coreLimit)", left_out))
        if lines:
            parts.append("\n".join([heading, *lines]))
    lines = [translate(SPACES)]
    for space in entry_files.spaces():
        description = entry_files.shown_description(space, translate)
        lines.append(f"· {_space_name(entry_files, space, translate)}: {one_line(description, 40)}")
    return [*parts, "\n".join(lines)]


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
    return _framed(lines, translate) if lines else ""


def _framed(lines: list[str], translate: Translator) -> str:
    return "\n" + frame("\n".join(lines), translate(NOTICE)) + "\n"


def _finished(index: SiteIndex, work: Work, names: set[str], today: date) -> dict[str, list[DatedConversation]]:
    """Return these projects' conversations before today, by folded name. Where there is work, chats are left out."""
    days = sorted({unit.day for unit in index.units if unit.project.casefold() in names and unit.day < str(today)})
    if not days:
        return {}
    with_work = {project["name"].casefold() for project in work["projects"]}
    by_name: dict[str, list[DatedConversation]] = {}
    for conversation in index.read_conversations(dict.fromkeys(map(month_of, days)), days[0], days[-1]):
        if (name := conversation["project"].casefold()) in names:
            by_name.setdefault(name, [])
            if conversation["work"] or name not in with_work:
                by_name[name].append(conversation)
    return by_name


def coming_statuses(index: SiteIndex, days: list[date], translate: Translator, only: str = "") -> dict[str, list[str]]:
    """Return, by a project's folded name, its pins and status on each of these days. The last holds from then on."""
    work = index.read_work() or Work(projects=[], hasWork=False, periods={})
    names = {only} if only else {row.name.casefold() for row in named_folders(work)}
    statuses = {}
    for name, conversations in _finished(index, work, names, days[-1]).items():
        dates = [conversation["date"] for conversation in conversations]
        counts = [bisect_left(dates, str(day)) for day in days]  # how many are finished on each day
        if counts[0] == len(conversations):
            counts = counts[:1]
        texts = {count: _status(conversations[:count], work, days[0], translate) for count in set(counts)}
        statuses[name] = [texts[count] for count in counts]
    heading = translate("The user has confirmed these, for all work in this project:")
    for name in filter(None, names):
        if pins := [f"- {pin['text']}" for pin in index.settings["pins"] if pin.get("project", "").casefold() == name]:
            pinned = disarm("\n".join([heading, *pins]))
            statuses[name] = [f"\n{pinned}\n{text}" for text in statuses.get(name, [""])]
    return statuses


def _status(conversations: list[DatedConversation], work: Work, today: date, translate: Translator) -> str:
    """List what was done and what is open. The two lists take turns at the room there is."""
    if not conversations:
        return ""
    name = within(conversations[-1]["project"], NAME_TOKENS)
    last = conversations[-1]["date"]
    first = str(date.fromordinal(max(1, date.fromisoformat(last).toordinal() - DAYS_LOOKED_AT)))
    lines: list[TaskLine] = []
    for task in find_tasks(conversation for conversation in conversations if conversation["date"] >= first):
        lines += lines_of(task, DateRange(first, last, last), task.is_closed(work.get("closed", {})))
    lines.sort(key=lambda line: (line.days[-1], line.task.last_moment), reverse=True)
    finished = [line for line in lines if line.section != "open"]
    unfinished = [line for line in lines if line.section == "open" and is_recent(line.days[-1], str(today))]
    heading = translate("This folder's project, {}, before today (more: memory_report).", name)
    outcomes = [translate("Latest work:")]
    items = [translate("In progress:")]

    def text() -> str:
        return _framed([heading, *chain.from_iterable(rows for rows in (outcomes, items) if len(rows) > 1)], translate)

    for pair in zip_longest(finished[:MOST_OUTCOMES], unfinished[:MOST_OPEN]):
        for line, rows in zip(pair, (outcomes, items), strict=True):
            if line:
                # An open task is only named: its state may change today, and the text must hold from turn to turn.
                words = line.name if line.section == "open" else task_item(line, translate)["text"]
                rows.append(f"- {line.days[-1]} {within(words, LINE_TOKENS)}")
                if estimate_tokens(text()) > STATUS_TOKENS:
                    rows.pop()
    return text()
