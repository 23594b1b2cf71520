"""Where a project stands, for the prompt of an agent that works in its folder. Nothing from today is in it."""

from bisect import bisect_left
from collections.abc import Mapping
from datetime import date
from itertools import zip_longest

from daymem.core.closings import Closing
from daymem.core.days import month_of
from daymem.core.project_names import ProjectRef, name_in_table
from daymem.core.text import estimate_tokens, within
from daymem.core.translation import Translator
from daymem.diary.framing import NOTICE, disarm, frame
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.report_items import task_item
from daymem.site.shapes import DatedConversation
from daymem.site.task_lines import Span, TaskLine, is_recent, lines_of
from daymem.site.tasks import find_tasks

STATUS_TOKENS = 250  # with its frame
NAME_TOKENS, LINE_TOKENS = 15, 34
MOST_OUTCOMES, MOST_OPEN = 3, 5
DAYS_LOOKED_AT = 60  # before the project's last


def _finished_conversations(index: SiteIndex, names: set[str], today: date) -> dict[str, list[DatedConversation]]:
    """Return these projects' conversations before today, by folded name. Where there is work, chats are left out."""
    days = sorted({unit.day for unit in index.units if unit.project.casefold() in names and unit.day < str(today)})
    if not days:
        return {}
    work = index.read_work()
    with_work = {project["name"].casefold() for project in work["projects"]} if work else set()
    by_name: dict[str, list[DatedConversation]] = {}
    for conversation in index.read_conversations(dict.fromkeys(map(month_of, days)), days[0], days[-1]):
        if (name := conversation["project"].casefold()) in names:
            by_name.setdefault(name, [])
            if conversation["work"] or name not in with_work:
                by_name[name].append(conversation)
    return by_name


def project_status(index: SiteIndex, possible: list[ProjectRef], today: date, translate: Translator) -> str:
    """Return the pins and status of the first possible project that has a finished day or a pin, or else nothing."""
    table = named_folders(index.read_work())
    for ref in possible:
        if name := name_in_table(table, ref).casefold():
            conversations = _finished_conversations(index, {name}, today).get(name, [])
            status = _status(conversations, _closings(index), today, translate)
            if text := _project_pins(index, name, translate) + status:
                return text
    return ""


def coming_statuses(index: SiteIndex, days: list[date], translate: Translator) -> dict[str, list[str]]:
    """Return, by a project's folded name, its status on each of these days. The last holds from then on."""
    names = {row.name.casefold() for row in named_folders(index.read_work())}
    closings = _closings(index)
    statuses = {}
    for name, conversations in _finished_conversations(index, names, days[-1]).items():
        dates = [conversation["date"] for conversation in conversations]
        counts = [bisect_left(dates, str(day)) for day in days]  # how many are finished on each day
        if counts[0] == len(conversations):
            counts = counts[:1]
        texts = {count: _status(conversations[:count], closings, days[0], translate) for count in set(counts)}
        statuses[name] = [texts[count] for count in counts]
    for name in filter(None, names):
        if pinned := _project_pins(index, name, translate):
            statuses[name] = [pinned + text for text in statuses.get(name, [""])]
    return statuses


def _project_pins(index: SiteIndex, folded_name: str, translate: Translator) -> str:
    pins = [f"- {pin['text']}" for pin in index.settings["pins"] if pin.get("project", "").casefold() == folded_name]
    heading = translate("The user has confirmed these, for all work in this project:")
    return "\n" + disarm("\n".join([heading, *pins])) + "\n" if pins else ""


def _closings(index: SiteIndex) -> Mapping[str, Closing]:
    work = index.read_work()
    return work.get("closed", {}) if work else {}


def _status(
    conversations: list[DatedConversation], closings: Mapping[str, Closing], today: date, translate: Translator
) -> str:
    """List what was done and what is open. The two lists take turns at the room there is."""
    if not conversations:
        return ""
    name = within(conversations[-1]["project"], NAME_TOKENS)
    last = conversations[-1]["date"]
    first = str(date.fromordinal(max(1, date.fromisoformat(last).toordinal() - DAYS_LOOKED_AT)))
    lines: list[TaskLine] = []
    for task in find_tasks(conversation for conversation in conversations if conversation["date"] >= first):
        lines += lines_of(task, Span(first, last, last), task.is_closed(closings))
    lines.sort(key=lambda line: (line.days[-1], line.task.last_moment), reverse=True)
    finished = [line for line in lines if line.section != "open"]
    unfinished = [line for line in lines if line.section == "open" and is_recent(line.days[-1], str(today))]
    outcomes: list[str] = []
    items: list[str] = []
    for pair in zip_longest(finished[:MOST_OUTCOMES], unfinished[:MOST_OPEN]):
        for line, shown in zip(pair, (outcomes, items), strict=True):
            if line:
                shown.append(_line(line, translate))
                if estimate_tokens(_text(name, outcomes, items, translate)) > STATUS_TOKENS:
                    shown.pop()
    return _text(name, outcomes, items, translate)


def _line(line: TaskLine, translate: Translator) -> str:
    """An open task is only named: its state may change today, and the text must hold from turn to turn."""
    text = line.name if line.section == "open" else task_item(line, translate)["text"]
    return f"- {line.days[-1]} {within(text, LINE_TOKENS)}"


def _text(name: str, outcomes: list[str], items: list[str], translate: Translator) -> str:
    lines = [translate("This folder's project, {}, before today (more: memory_report).", name)]
    if outcomes:
        lines += [translate("Latest work:"), *outcomes]
    if items:
        lines += [translate("In progress:"), *items]
    return "\n" + frame("\n".join(lines), translate(NOTICE)) + "\n"
