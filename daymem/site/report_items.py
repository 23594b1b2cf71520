"""A line of a report, as `report --json` gives it: one task, or several that share it."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, TypeVar

from typing_extensions import TypedDict

from daymem.core.conversations import Commit, in_brief
from daymem.core.folders import without_homes
from daymem.core.git_facts import TaskRole
from daymem.core.patterns import regex
from daymem.core.text import LONGEST_TITLE, as_title
from daymem.site.report_words import ReportWords, count_commits, edited_files
from daymem.site.task_lines import TaskLine
from daymem.site.task_names import MANY_COMMITS
from daymem.site.tasks import TaskStatus

MOST_NUMBERS = 30  # of the pull requests of tasks that it has no room to name
MOST_HASHES = 2
ID_SEPARATOR = ","
PULL_NUMBER = regex(r"([#!]\d+)")

Value = TypeVar("Value")


class Piece(TypedDict):
    """A stretch of a line's text."""

    text: str
    link: str  # to a pull request, or empty
    url: str  # within the site, for a task's name; or empty


class Item(TypedDict):
    text: str
    date: str
    url: str


class TaskItem(Item):
    """`date` is its last day, and `text` all its `pieces`."""

    id: str
    status: TaskStatus
    role: TaskRole
    title: str
    details: list[str]
    dates: list[str]
    prs: list[int]
    branches: list[str]
    tickets: list[str]
    sessions: list[str]
    minutes: int
    commits: list[Commit]
    weight: int
    pieces: list[Piece]
    by: Literal["offline", "model"]  # who worded it


def task_item(line: TaskLine, words: ReportWords) -> TaskItem:
    details = [without_homes(text) for text in _details(line, words)]
    pieces = _named(line, words) + ([_plain(words.colon + words.semicolon.join(details))] if details else [])
    return _item([line], pieces[0]["text"], details, pieces)


def shared_item(lines: list[TaskLine], lead: str, room: int, words: ReportWords) -> TaskItem:
    """`room` is in characters of names. The tasks that do not fit are counted, with their pull requests."""
    lengths = accumulate(len(line.name) for line in lines)
    named = lines[: max(1, sum(length <= room for length in lengths))]
    parts = [_named(line, words) for line in named]
    if rest := lines[len(named) :]:
        links = {label: link for line in rest for label, link in line.pull_requests.items()}
        numbers = _references(links if len(links) <= MOST_NUMBERS else {}, words)
        parts.append([_plain(words.more.format(count=len(rest))), *numbers])
    pieces = [_plain(lead + words.colon)] * bool(lead) + _joined(parts, words.semicolon)
    return _item(lines, lead or parts[0][0]["text"], [without_homes(line.name) for line in lines], pieces)


def numbers_item(lines: list[TaskLine], lead: str, words: ReportWords) -> TaskItem:
    """Only their pull requests, whose titles would claim more than the person did."""
    links = {label: link for line in lines for label, link in line.pull_requests.items()}
    numbers = _joined([[Piece(text=label, link=link, url="")] for label, link in links.items()], words.in_a_list)
    return _item(lines, lead, [without_homes(line.name) for line in lines], [_plain(lead), *numbers])


def written_item(lines: list[TaskLine], text: str, words: ReportWords) -> TaskItem:
    """A model's sentence. The links, the numbers that it has not named and the status are added from the tasks."""
    links = dict.fromkeys((ticket for line in lines for ticket in line.tickets), "")
    links |= {label: link for line in lines for label, link in line.pull_requests.items()}
    text = without_homes(text).rstrip(".。")
    parts = PULL_NUMBER.split(text) if any(links.values()) else [text]
    pieces = [Piece(text=part, link=links.get(part, ""), url="") for part in parts if part]
    if pieces and not pieces[0]["link"]:
        pieces[0]["url"] = _url(lines[0])
    unnamed = {label: link for label, link in links.items() if not re.search(rf"{re.escape(label)}(?!\d)", text)}
    unnamed = unnamed if len(unnamed) <= MOST_NUMBERS else {}
    pieces += _references(unnamed | dict.fromkeys(_state_of(lines, words), ""), words)
    return _item(lines, text, [without_homes(line.name) for line in lines], pieces) | {"by": "model"}


def _state_of(lines: list[TaskLine], words: ReportWords) -> list[str]:
    """Of tasks in progress. What has landed or been committed since is not called so."""
    if lines[0].section != "open":
        return []
    state = [words.helping] if lines[0].role == "helper" else []
    if all(any(change.state == "unmerged" for change in line.changes) for line in lines):
        state.append(words.not_merged)
    elif all(not line.changes and any(talk.is_uncommitted for talk in line.talks) for line in lines):
        state.append(words.not_committed)
    return state


def remark_item(lines: list[TaskLine], text: str) -> Item:
    """A decision or a follow-up."""
    return Item(text=without_homes(text).rstrip(".。"), date=max(line.days[-1] for line in lines), url=_url(lines[0]))


def _item(lines: list[TaskLine], title: str, details: list[str], pieces: list[Piece]) -> TaskItem:
    days = sorted({day for line in lines for day in line.days})
    return TaskItem(
        text="".join(piece["text"] for piece in pieces),
        date=days[-1],
        url=_url(lines[0]),
        id=ID_SEPARATOR.join(line.task.ids[0] for line in lines),
        status=lines[0].status,
        role=lines[0].role,
        title=title,
        details=details,
        dates=days,
        prs=_each_once(int(label[1:]) for line in lines for label in line.pull_requests if label[1:].isdecimal()),
        branches=_each_once(branch for line in lines for branch in line.branches),
        tickets=_each_once(ticket for line in lines for ticket in line.tickets),
        sessions=_each_once(talk.conversation["session"] for line in lines for talk in line.talks),
        minutes=sum(line.minutes for line in lines),
        commits=[commit for line in lines for commit in line.commits],
        weight=sum(line.weight for line in lines),
        pieces=pieces,
        by="offline",
    )


def _each_once(values: Iterable[Value]) -> list[Value]:
    return list(dict.fromkeys(values))


def _url(line: TaskLine) -> str:
    """Of its main conversation, or else of its last commit."""
    main = max(line.talks, key=lambda talk: talk.minutes, default=None)
    return main.conversation["url"] if main else line.changes[-1].source["url"]


def _plain(text: str) -> Piece:
    return Piece(text=text, link="", url="")


def _joined(parts: list[list[Piece]], joint: str) -> list[Piece]:
    return [piece for part in parts for piece in (_plain(joint), *part)][1:]


def _named(line: TaskLine, words: ReportWords) -> list[Piece]:
    name = without_homes(line.name)
    links = dict.fromkeys((one for one in line.tickets if one not in name), "") | line.pull_requests
    return [Piece(text=name, link="", url=_url(line)), *_references(links, words)]


def _references(links: dict[str, str], words: ReportWords) -> list[Piece]:
    opening, closing = words.brackets.split("{}")
    inside = _joined([[Piece(text=label, link=link, url="")] for label, link in links.items()], words.comma)
    return [_plain(opening), *inside, _plain(closing)] if links else []


def _details(line: TaskLine, words: ReportWords) -> list[str]:
    """Facts; and how its last conversation ended, if a model has said so or it was a chat."""
    told = [one.conversation for one in line.talks if one.day in line.days]
    outcomes = [in_brief(one) for one in told[-1:] if in_brief(one) not in (one["title"], line.name)]
    facts = _unfinished_facts(line, words) if line.section == "open" else _finished_facts(line, words)
    return list(filter(None, [words.comma.join(filter(None, facts)), *outcomes]))


def _finished_facts(line: TaskLine, words: ReportWords) -> list[str]:
    commits = line.commits
    if line.status == "unknown":
        hashes = [one["hash"][:7] for one in commits if one["hash"]]
        made = count_commits(len(commits), words)
        if hashes and len(commits) == len(hashes) <= MOST_HASHES:
            made = words.committed.format(hashes=words.in_a_list.join(hashes))
        return [edited_files(line.edited_paths, words), made]
    names_each = all(one["subject"].rstrip(".。") in line.name for one in commits)
    return [] if line.pull_requests or names_each or len(commits) < 2 else [count_commits(len(commits), words)]


def _unfinished_facts(line: TaskLine, words: ReportWords) -> list[str]:
    waiting = [path for talk in line.talks if talk.is_uncommitted for path in talk.conversation["uncommitted"]]
    # As git counts them: a commit on the branch and its revert are two.
    undone = [
        one for one in line.task.changes if one.state == "reverted" and one.is_commit and one.day <= line.days[-1]
    ]
    count = len(line.commits) + len(undone) if line.commits else 0
    facts = [count_commits(count, words), words.helping if line.role == "helper" else ""]
    if count >= MANY_COMMITS and line.is_named_by_branch:
        subject = without_homes(as_title(line.commits[0]["subject"], LONGEST_TITLE))
        facts[0] = words.first_and_more.format(subject=subject, count=count - 1)
    if any(one.state == "unmerged" for one in line.changes):  # what has landed since is not called so
        facts.append(words.not_merged)
    return facts + ([edited_files(waiting, words), words.not_committed] if waiting else [])
