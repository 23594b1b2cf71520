"""A line of a report, as `report --json` gives it: one task, or several that share it."""

import re
from itertools import accumulate, chain
from typing import Literal

from typing_extensions import TypedDict

from daymem.core.conversations import Commit, outcome_or_title
from daymem.core.folders import without_homes
from daymem.core.git_facts import TaskRole
from daymem.core.patterns import regex
from daymem.core.text import LONGEST_TITLE, as_title
from daymem.core.translation import Translator
from daymem.site.task_lines import MANY_COMMITS, TaskLine, branch_as_words, union
from daymem.site.tasks import TaskStatus

MOST_NUMBERS = 30  # of the pull requests of tasks that it has no room to name
FEW_FIXES = 3  # commits
ID_SEPARATOR = ","
PULL_NUMBER = regex(r"([#!]\d+)")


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
    """A line about one or more tasks. `date` is their last day, and `text` is all its `pieces` joined."""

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


def task_item(line: TaskLine, translate: Translator) -> TaskItem:
    """Give the task's name and facts; and how its last conversation ended, if a model has said so or it was a chat."""
    facts = _unfinished_facts(line, translate) if line.section == "open" else _finished_facts(line, translate)
    details = [translate(", ").join(filter(None, facts))]
    last = next((talk.conversation for talk in reversed(line.talks) if talk.day in line.days), None)
    if last and outcome_or_title(last) not in (last["title"], line.name):
        details.append(outcome_or_title(last))
    details = without_homes(list(filter(None, details)))
    pieces = _name_pieces(line, translate)
    if details:
        pieces.append(_piece(translate(": ") + translate("; ").join(details)))
    return _item([line], pieces[0]["text"], pieces) | {"details": details}


def shared_item(lines: list[TaskLine], follows_others: bool, room: int, translate: Translator) -> TaskItem:
    """Name as many tasks of one kind as fit in `room` characters, and count the others, with their pull requests."""
    first = lines[0]
    is_merged_help = first.role == "helper" and first.status == "merged"
    if is_merged_help and all(len(line.commits) <= FEW_FIXES and line.pull_requests for line in lines):
        lead = translate("A few commits in ")  # their titles would claim more than the person did
        return _item(lines, lead, [_piece(lead), *_link_pieces(_pull_requests(lines), translate(", ", context="list"))])
    lead = translate("Also") if follows_others else ""
    if first.section == "open" and all(line.task.status == line.status for line in lines):
        state = translate("not merged") if first.status == "unmerged" else translate("not committed")
        lead = lead + translate(", ") + state if follows_others else state.capitalize()
    elif first.status == "merged" and first.is_small:
        lead = translate("Smaller")
    lengths = accumulate(len(line.name) for line in lines)
    count = max(1, sum(length <= room for length in lengths))
    parts = [_name_pieces(line, translate) for line in lines[:count]]
    if rest := lines[count:]:
        numbers = _in_brackets(_if_few(_pull_requests(rest)), translate)
        parts.append([_piece(translate("{} more", len(rest))), *numbers])
    pieces = _join(parts, translate("; "))
    if lead:
        pieces.insert(0, _piece(lead + translate(": ")))
    return _item(lines, lead or parts[0][0]["text"], pieces)


def written_item(lines: list[TaskLine], text: str, translate: Translator) -> TaskItem:
    """Add to a model's sentence the links, the numbers that it has not named, and the state of its tasks."""
    links = dict.fromkeys(union(line.tickets for line in lines), "") | _pull_requests(lines)
    text = without_homes(text).rstrip(".。")
    parts = PULL_NUMBER.split(text) if any(links.values()) else [text]
    pieces = [_piece(part, links.get(part, "")) for part in parts if part]
    if pieces and not pieces[0]["link"]:
        pieces[0]["url"] = lines[0].url
    unnamed = {label: link for label, link in links.items() if not re.search(rf"{re.escape(label)}(?!\d)", text)}
    state = []
    if lines[0].section == "open":  # what has landed or been committed since is not called unfinished
        if lines[0].role == "helper":
            state.append(translate("mostly by others"))
        if all(map(_is_still_unmerged, lines)):
            state.append(translate("not merged"))
        elif all(not line.changes and _uncommitted_paths(line) for line in lines):
            state.append(translate("not committed"))
    pieces += _in_brackets(_if_few(unnamed) | dict.fromkeys(state, ""), translate)
    return _item(lines, text, pieces) | {"by": "model"}


def _is_still_unmerged(line: TaskLine) -> bool:
    return any(change.state == "unmerged" for change in line.changes)


def _uncommitted_paths(line: TaskLine) -> list[str]:
    return union(talk.conversation["uncommitted"] for talk in line.talks if talk.is_uncommitted)


def _item(lines: list[TaskLine], title: str, pieces: list[Piece]) -> TaskItem:
    days = sorted(union(line.days for line in lines))
    numbers = [int(label[1:]) for label in _pull_requests(lines) if label[1:].isdecimal()]
    talks = chain.from_iterable(line.talks for line in lines)
    return TaskItem(
        text="".join(piece["text"] for piece in pieces),
        date=days[-1],
        url=lines[0].url,
        id=ID_SEPARATOR.join(line.task.ids[0] for line in lines),
        status=lines[0].status,
        role=lines[0].role,
        title=title,
        details=[line.shown_name for line in lines],
        dates=days,
        prs=list(dict.fromkeys(numbers)),
        branches=union(line.branches for line in lines),
        tickets=union(line.tickets for line in lines),
        sessions=list(dict.fromkeys(talk.conversation["session"] for talk in talks)),
        minutes=sum(line.minutes for line in lines),
        commits=list(chain.from_iterable(line.commits for line in lines)),
        weight=sum(line.weight for line in lines),
        pieces=pieces,
        by="offline",
    )


def _pull_requests(lines: list[TaskLine]) -> dict[str, str]:
    return dict(chain.from_iterable(line.pull_requests.items() for line in lines))


def _if_few(links: dict[str, str]) -> dict[str, str]:
    return links if len(links) <= MOST_NUMBERS else {}


def _piece(text: str, link: str = "", url: str = "") -> Piece:
    return Piece(text=text, link=link, url=url)


def _join(parts: list[list[Piece]], separator: str) -> list[Piece]:
    pieces = []
    for part in parts:
        pieces += [_piece(separator), *part]
    return pieces[1:]


def _link_pieces(links: dict[str, str], separator: str) -> list[Piece]:
    return _join([[_piece(label, link)] for label, link in links.items()], separator)


def _name_pieces(line: TaskLine, translate: Translator) -> list[Piece]:
    tickets = {ticket: "" for ticket in line.tickets if ticket not in line.shown_name}
    return [_piece(line.shown_name, url=line.url), *_in_brackets(tickets | line.pull_requests, translate)]


def _in_brackets(links: dict[str, str], translate: Translator) -> list[Piece]:
    opening, closing = translate(" ({})").split("{}")
    return [_piece(opening), *_link_pieces(links, translate(", ")), _piece(closing)] if links else []


def _finished_facts(line: TaskLine, translate: Translator) -> list[str]:
    commits = line.commits
    if line.status == "unknown":
        hashes = [commit["hash"][:7] for commit in commits]
        made = count_commits(len(commits), translate)
        if 0 < len(hashes) <= 2 and all(hashes):
            made = translate("committed {}", translate(", ", context="list").join(hashes))
        return [edited_files(line.edited_paths, translate), made]
    is_in_name = all(commit["subject"].rstrip(".。") in line.name for commit in commits)
    if len(commits) < 2 or line.pull_requests or is_in_name:
        return []
    return [count_commits(len(commits), translate)]


def _unfinished_facts(line: TaskLine, translate: Translator) -> list[str]:
    count = len(line.commits)
    if count:  # as git counts them: a commit on the branch and its revert are two
        reverted = [change for change in line.task.changes if change.state == "reverted" and change.is_commit]
        count += sum(change.day <= line.days[-1] for change in reverted)
    facts = [count_commits(count, translate)]
    if count >= MANY_COMMITS and line.name in map(branch_as_words, line.branches) and not line.pull_requests:
        subject = without_homes(as_title(line.commits[0]["subject"], LONGEST_TITLE))
        facts = [translate("“{}” and {} more commits", subject, count - 1)]
    if line.role == "helper":
        facts.append(translate("mostly by others"))
    if _is_still_unmerged(line):
        facts.append(translate("not merged"))
    if paths := _uncommitted_paths(line):
        facts += [edited_files(paths, translate), translate("not committed")]
    return facts


def headings(translate: Translator) -> dict[str, str]:
    return {
        "done": translate("Done"),
        "helped": translate("Helped with"),
        "unknown": translate("Worked on"),
        "chats": translate("Talked about"),
        "open": translate("In progress"),
        "explored": translate("Looked into"),
        "decided": translate("Decided"),
        "followUps": translate("Left for later"),
    }


def count_commits(count: int, translate: Translator) -> str:
    if count == 1:
        return translate("1 commit")
    return translate("{} commits", count) if count else ""


def edited_files(paths: list[str], translate: Translator, most: int = 3) -> str:
    """Say which files were edited, by their names alone."""
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    comma = translate(", ", context="list")
    if len(names) > most + 1:
        names = [translate("{} and {} more", comma.join(names[:most]), len(names) - most)]
    return translate("edited {}", comma.join(names)) if names else ""
