"""Where a project stands, for the prompt of an agent that works in its folder. Nothing from today is in it."""

from collections import defaultdict
from datetime import date
from itertools import zip_longest

from daymem.core.days import month_of
from daymem.core.project_names import ProjectRef, name_in_table
from daymem.core.text import estimate_tokens, within
from daymem.diary.framing import frame
from daymem.diary.wording import Wording
from daymem.site.conversations import each_once, named_folders, still_open
from daymem.site.index import SiteIndex
from daymem.site.shapes import DatedConversation

STANDING_TOKENS = 250  # with its frame
NAME_TOKENS, LINE_TOKENS = 15, 34
MOST_OUTCOMES, MOST_OPEN = 3, 5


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


def project_standing(index: SiteIndex, possible: list[ProjectRef], today: date, words: Wording) -> str:
    """Of the first that has a finished day. Empty if none has."""
    table = named_folders(index.read_work())
    for ref in possible:
        name = name_in_table(table, ref).casefold()
        if name and (conversations := finished_conversations(index, {name}, today).get(name)):
            return standing(conversations, words)
    return ""


def coming_standings(index: SiteIndex, days: list[date], words: Wording) -> dict[str, list[str]]:
    """By a project's folded name, its standing on each of these days. The last holds from then on."""
    names, standings = {row.name.casefold() for row in named_folders(index.read_work())}, {}
    for name, conversations in finished_conversations(index, names, days[-1]).items():
        is_at_rest = not conversations or conversations[-1]["date"] < str(days[0])
        counts = [sum(one["date"] < str(day) for one in conversations) for day in (days[:1] if is_at_rest else days)]
        texts = {count: standing(conversations[:count], words) for count in set(counts)}
        standings[name] = [texts[count] for count in counts]
    return standings


def standing(conversations: list[DatedConversation], words: Wording) -> str:
    """The text that follows the rest of the prompt. Outcomes and open items take turns at the room there is."""
    if not conversations:
        return ""
    name = within(conversations[-1]["project"], NAME_TOKENS)
    outcomes: list[str] = []
    items: list[str] = []
    for outcome, item in zip_longest(_outcome_lines(conversations), _open_lines(conversations)):
        if outcome and _fits(_text(name, [*outcomes, outcome], items, words)):
            outcomes.append(outcome)
        if item and _fits(_text(name, outcomes, [*items, item], words)):
            items.append(item)
    return _text(name, outcomes, items, words)


def _outcome_lines(conversations: list[DatedConversation]) -> list[str]:
    """The latest first."""
    days: dict[str, str] = {}  # by outcome
    for one in sorted(conversations, key=lambda one: (one["date"], one["end"]), reverse=True):
        if outcome := one["outcome"] or one["title"]:
            days.setdefault(outcome, one["date"])
    return [_line(day, outcome) for outcome, day in list(days.items())[:MOST_OUTCOMES]]


def _open_lines(conversations: list[DatedConversation]) -> list[str]:
    """The latest first. The site's own list would not do: it drops an item as soon as today's work closes it."""
    items = sorted(each_once(still_open(conversations)), key=lambda item: item["date"], reverse=True)
    return [_line(item["date"], item["text"]) for item in items[:MOST_OPEN]]


def _line(day: str, text: str) -> str:
    return f"- {day} {within(text, LINE_TOKENS)}"


def _fits(text: str) -> bool:
    return estimate_tokens(text) <= STANDING_TOKENS


def _text(name: str, outcomes: list[str], items: list[str], words: Wording) -> str:
    lines = [words.project.format(name=name)]
    if outcomes:
        lines += [words.outcomes, *outcomes]
    if items:
        lines += [words.open_items, *items]
    return "\n" + frame("\n".join(lines), words.notice) + "\n"
