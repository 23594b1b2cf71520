"""Where a project stands, for the prompt of an agent that works in its folder. Nothing from today is in it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from itertools import islice, zip_longest

from daymem.core.closings import Closing
from daymem.core.days import month_of
from daymem.core.project_names import ProjectRef, name_in_table
from daymem.core.text import estimate_tokens, within
from daymem.diary.framing import disarm, frame
from daymem.diary.wording import Wording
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


def finished_conversations(index: SiteIndex, names: set[str], today: date) -> dict[str, list[DatedConversation]]:
    """These projects' conversations before today, by folded name. Where there is work, the chats are left out."""
    days = sorted({unit.day for unit in index.units if unit.project.casefold() in names and unit.day < str(today)})
    found = defaultdict(list)
    for one in index.read_conversations(dict.fromkeys(map(month_of, days)), days[0], days[-1]) if days else ():
        if (name := one["project"].casefold()) in names:
            found[name].append(one)
    work = index.read_work()
    with_work = {project["name"].casefold() for project in work["projects"]} if work else set()
    return {name: [one for one in its if one["work"] or name not in with_work] for name, its in found.items()}


def project_status(index: SiteIndex, possible: list[ProjectRef], today: date, words: Wording) -> str:
    """Of the first that has a finished day or a pin. Empty if none has."""
    table = named_folders(index.read_work())
    for ref in possible:
        name = name_in_table(table, ref).casefold()
        conversations = finished_conversations(index, {name}, today).get(name, []) if name else []
        text = _project_pins(index, name, words)
        if conversations:
            text += status_text(conversations, _closings(index), today, words)
        if text:
            return text
    return ""


def coming_statuses(index: SiteIndex, days: list[date], words: Wording) -> dict[str, list[str]]:
    """By a project's folded name, its standing on each of these days. The last holds from then on."""
    names, statuses = {row.name.casefold() for row in named_folders(index.read_work())}, {}
    closings = _closings(index)
    for name, conversations in finished_conversations(index, names, days[-1]).items():
        is_at_rest = not conversations or conversations[-1]["date"] < str(days[0])
        counts = [sum(one["date"] < str(day) for one in conversations) for day in (days[:1] if is_at_rest else days)]
        texts = {count: status_text(conversations[:count], closings, days[0], words) for count in set(counts)}
        statuses[name] = [texts[count] for count in counts]
    for name in names:
        if pinned := _project_pins(index, name, words):
            statuses[name] = [pinned + text for text in statuses.get(name, [""])]
    return statuses


def _project_pins(index: SiteIndex, name: str, words: Wording) -> str:
    """`name` is folded."""
    pins = [f"- {pin['text']}" for pin in index.settings["pins"] if name and pin.get("project", "").casefold() == name]
    return "\n" + disarm("\n".join([words.project_pins, *pins])) + "\n" if pins else ""


def _closings(index: SiteIndex) -> Mapping[str, Closing]:
    work = index.read_work()
    return work.get("closed", {}) if work else {}


def status_text(
    conversations: list[DatedConversation], closings: Mapping[str, Closing], today: date, words: Wording
) -> str:
    """The text that follows the rest of the prompt. What was done and what is open take turns at the room there is."""
    if not conversations:
        return ""
    name, last = within(conversations[-1]["project"], NAME_TOKENS), conversations[-1]["date"]
    first = str(date.fromordinal(max(1, date.fromisoformat(last).toordinal() - DAYS_LOOKED_AT)))
    tasks = find_tasks(one for one in conversations if one["date"] >= first)
    lines = [line for task in tasks for line in lines_of(task, Span(first, last, last), task.is_closed(closings))]
    lines = [line for line in lines if line.section != "open" or is_recent(line.days[-1], str(today))]
    lines.sort(key=lambda line: (line.days[-1], line.task.last_moment), reverse=True)
    finished = islice((_line(line, words) for line in lines if line.section != "open"), MOST_OUTCOMES)
    unfinished = islice((_line(line, words) for line in lines if line.section == "open"), MOST_OPEN)
    outcomes: list[str] = []
    items: list[str] = []
    for outcome, item in zip_longest(finished, unfinished):
        if outcome and _fits(_text(name, [*outcomes, outcome], items, words)):
            outcomes.append(outcome)
        if item and _fits(_text(name, outcomes, [*items, item], words)):
            items.append(item)
    return _text(name, outcomes, items, words)


def _line(line: TaskLine, words: Wording) -> str:
    """What becomes of it today stays out, so that the text holds from turn to turn."""
    text = task_item(line, words.report)["text"] if line.section != "open" else line.name
    return f"- {line.days[-1]} {within(text, LINE_TOKENS)}"


def _fits(text: str) -> bool:
    return estimate_tokens(text) <= STATUS_TOKENS


def _text(name: str, outcomes: list[str], items: list[str], words: Wording) -> str:
    lines = [words.project.format(name=name)]
    if outcomes:
        lines += [words.outcomes, *outcomes]
    if items:
        lines += [words.open_items, *items]
    return "\n" + frame("\n".join(lines), words.notice) + "\n"
