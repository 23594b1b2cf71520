"""What became of a task, as a search tells it: beside a hit, or because the query names the task."""

import re
from collections.abc import Iterable

from typing_extensions import TypedDict

from daymem.core.git_facts import TaskRole
from daymem.core.patterns import regex
from daymem.core.text import one_line
from daymem.site.task_lines import whole_line
from daymem.site.tasks import Task, TaskStatus

PULL_NUMBER = regex(
    r"(?:[#!＃]|(?<![a-z])(?:prs?|mr|pulls?|(?:pull|merge)[ _]requests?)[ /-]*)(\d+)|^\W*(\d+)\W*$", re.IGNORECASE
)
# Chinese has no spaces, so a name in ASCII is also taken from the middle of it.
NAMES = (regex(r"""[^\s"'`“”‘’「」,;:?()，。；：？（）]+"""), regex(r"[\w./-]+", re.ASCII))
JOINED = regex(r"\w[-_/]\w")
LONGEST_NAME, LONGEST_TALK_TITLE = 80, 60  # characters
MOST_LISTED, MOST_TALKS = 6, 5


class TaskTalk(TypedDict):
    date: str
    title: str
    message: str  # the id of its first
    minutes: int


class TaskFacts(TypedDict):
    """As `search --json` gives it."""

    id: str
    title: str
    project: str
    status: TaskStatus
    outcome: str  # the status in words, with what else git says
    role: TaskRole
    landed: str | None  # the last day on which something of it did
    tickets: list[str]
    prs: list[int]
    labels: list[str]  # of the pull requests, such as "#118" or "!12"
    branches: list[str]
    minutes: int
    dates: list[str]  # on which it was worked on
    commits: int
    conversations: list[TaskTalk]


def task_facts(task: Task, is_closed: bool) -> TaskFacts:
    line = whole_line(task)
    dates = {talk.day for talk in task.talks} | {change.day for change in task.changes if change.is_commit}
    talks = []
    for conversation, day, minutes, _ in task.talks:
        title, message = conversation["title"], conversation["message"]
        talks.append(TaskTalk(date=day, title=title, message=message, minutes=round(minutes)))
    return TaskFacts(
        id=task.ids[0],
        title=line.shown_name,
        project=task.project,
        status=task.status,
        outcome=", ".join(_outcome(task, is_closed)),
        role=line.role,
        landed=max((change.landed for change in task.changes if change.landed), default=None),
        tickets=line.tickets,
        prs=[int(label[1:]) for label in line.pull_requests if label[1:].isdecimal()],
        labels=list(line.pull_requests),
        branches=line.branches,
        minutes=line.minutes,
        dates=sorted(dates) or task.days,
        commits=len(line.commits),
        conversations=talks,
    )


def _outcome(task: Task, is_closed: bool) -> list[str]:
    if task.status == "unknown":
        return ["status unknown (no repository could tell)"]
    if task.status == "talk":
        if any(talk.conversation["edits"] or talk.conversation["commits"] for talk in task.talks):
            return ["no known commit holds its edits"]
        return ["talk only, nothing was changed"]
    facts = _landings(task)
    if unmerged := [change for change in task.changes if change.state == "unmerged"]:
        facts.append("the rest not merged" if facts else "not merged")
        if redone := unmerged[-1].facts.get("redone"):
            facts.append(f"another branch had changed most of its files by {redone}")
    if any(change.state == "reverted" for change in task.changes):
        facts.append("reverted" if task.status == "reverted" else "partly reverted")
    if any(talk.is_uncommitted for talk in task.talks):
        facts.append("some edits not committed" if task.changes else "not committed")
    if is_closed and task.is_unfinished:
        facts.append("closed by the user")
    return facts


def _landings(task: Task) -> list[str]:
    """Say when it was merged. The pull requests of one ticket may each have their own day."""
    landed = [change for change in task.changes if change.landed]
    if not landed:
        return []
    by_label = {change.pr: change.landed for change in landed if change.pr}
    if len(set(by_label.values())) > 1 or (by_label and len(landed) < len(task.changes)):
        return [f"{label} merged {day}" for label, day in by_label.items()]
    return [f"merged {max(change.landed for change in landed)}"]


class Asked:
    """The pull requests, branches and tickets that a query may name."""

    def __init__(self, query: str) -> None:
        self.numbers = {marked or alone for marked, alone in PULL_NUMBER.findall(query)}
        self.names: set[str] = set()
        for pattern in NAMES:
            words = [word.rstrip(".").casefold() for word in pattern.findall(query)]
            # A branch such as `fix` is also a word, which names it only as the whole query.
            self.names.update(word for word in words if JOINED.search(word) or word == query.strip().casefold())

    def __bool__(self) -> bool:
        return bool(self.numbers or self.names)

    def names_task(self, task: Task) -> bool:
        line = whole_line(task)
        if self.numbers and any(label[1:] in self.numbers for label in line.pull_requests):
            return True
        names = [*line.branches, *(branch.rpartition("/")[2] for branch in line.branches)]
        if any(name[-1:].isdigit() for name in self.names):  # finding the tickets takes longer
            names += line.tickets
        return not self.names.isdisjoint(map(str.casefold, names))


def task_line(facts: TaskFacts, is_repeated: bool = False, with_effort: bool = True, label: str = "Task") -> str:
    """Return the line that stands with a hit."""
    title = one_line(facts["title"], 30 if is_repeated else LONGEST_NAME)
    if numbers := _listed([*facts["tickets"], *facts["labels"]]):
        title += f" ({numbers})"
    if is_repeated or not with_effort:
        return f"{label}: {title}: {facts['outcome']}"
    return f"{label}: {title}: {facts['outcome']}; {_effort(facts)}"


def named_task_lines(facts: TaskFacts) -> list[str]:
    """Return all that is told of a task that the query names, with its longest conversations."""
    numbers = _listed([*facts["tickets"], *facts["labels"], *facts["branches"]])
    lines = [f"Task: {facts['title']} ({numbers}) [{facts['project']}]"]
    parts = [facts["outcome"], f"{_effort(facts)}: {_dates(facts['dates'])}"]
    if count := facts["commits"]:
        parts.append("1 commit of the user's" if count == 1 else f"{count} commits of the user's")
    if facts["role"] == "helper":
        parts.append("mostly by others")
    lines.append(f"  {'; '.join(parts)}")
    talks = facts["conversations"]
    longest = sorted(talks, key=lambda talk: -talk["minutes"])[:MOST_TALKS]
    for talk in talks:
        if talk in longest:
            title = one_line(talk["title"], LONGEST_TALK_TITLE)
            lines.append(f"  {talk['date']} {title} ({talk['minutes']} min, message {talk['message']})")
    if len(talks) > MOST_TALKS:
        lines.append(f"  and {len(talks) - MOST_TALKS} shorter conversation(s)")
    return lines


def _effort(facts: TaskFacts) -> str:
    days = "1 day" if len(facts["dates"]) == 1 else f"{len(facts['dates'])} days"
    if not facts["conversations"]:
        return f"no recorded conversation, commits on {days}"
    return f"{facts['minutes']} active minutes, worked on {days}"


def _dates(dates: list[str]) -> str:
    return ", ".join(dates) if len(dates) <= MOST_LISTED else f"{dates[0]} to {dates[-1]}"


def _listed(names: Iterable[str]) -> str:
    shown = list(names)
    if len(shown) > MOST_LISTED:
        shown[MOST_LISTED:] = [f"{len(shown) - MOST_LISTED} more"]
    return ", ".join(shown)
