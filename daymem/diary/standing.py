"""Where a project stands, for the prompt of an agent that works in its folder. Nothing from today is in it."""

from collections import defaultdict
from datetime import date, timedelta
from itertools import zip_longest

from daymem.core.days import month_of
from daymem.core.project_names import project_name
from daymem.core.projects import possible_projects
from daymem.core.text import estimate_tokens, within
from daymem.diary.framing import frame
from daymem.diary.wording import Wording
from daymem.site.conversations import each_once, project_of, still_open
from daymem.site.index import SiteIndex
from daymem.site.shapes import DatedConversation, PublishedProject

STANDING_TOKENS = 250  # with its frame
NAME_TOKENS, LINE_TOKENS = 15, 34
MOST_OUTCOMES, MOST_OPEN = 3, 5


def finished_work(
    index: SiteIndex, projects: list[PublishedProject], today: date
) -> dict[str, list[DatedConversation]]:
    """These projects' conversations before today, by folded name. A standing reads conversations only here."""
    if not projects:
        return {}
    names = {project["name"].casefold() for project in projects}
    first = min(project["first"] for project in projects)
    last = min(max(project["last"] for project in projects), str(today - timedelta(1)))
    found = defaultdict(list)
    for one in index.read_conversations(dict.fromkeys(map(month_of, index.cards)), first, last):
        if (name := project_of(one).casefold()) in names:
            found[name].append(one)
    return found


def folder_standing(index: SiteIndex, folder: str, today: date, words: Wording) -> str:
    """Empty if the folder belongs to no project with a finished day."""
    work = index.read_work()
    if not work:
        return ""
    for possible in possible_projects(folder):
        own_name = project_name(possible).casefold()
        name = work.get("renamed", {}).get(own_name, own_name).casefold()
        projects = [project for project in work["projects"] if project["name"].casefold() == name]
        if conversations := finished_work(index, projects, today).get(name):
            return standing(conversations, words)
    return ""


def coming_standings(index: SiteIndex, days: list[date], words: Wording) -> dict[str, list[str]]:
    """By the folded name of a project's folder, its standing on each of these days. The last holds from then on."""
    work = index.read_work()
    if not work:
        return {}
    standings = {}
    for name, conversations in finished_work(index, work["projects"], days[-1]).items():
        is_at_rest = conversations[-1]["date"] < str(days[0])
        counts = [sum(one["date"] < str(day) for one in conversations) for day in (days[:1] if is_at_rest else days)]
        texts = {count: standing(conversations[:count], words) for count in set(counts)}
        standings[name] = [texts[count] for count in counts]
    renamed = {old: standings.get(new.casefold(), [""]) for old, new in work.get("renamed", {}).items()}
    return standings | renamed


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
