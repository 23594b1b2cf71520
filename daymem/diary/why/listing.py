"""The changes of a file as the command line and the tool show them."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from daymem.core.shapes import Action, Message
from daymem.core.text import one_line
from daymem.diary.why.changes import Change, Why
from daymem.diary.why.evidence import SHORT_HASH
from daymem.diary.why.excerpts import size_of

# In characters. The newest changes are told in full, and some more in a line each.
FULL_ROOM, WHOLE_ROOM = 3400, 4400
LONGEST_TITLE, LONGEST_BODY, LONGEST_REQUEST = 120, 300, 80
MOST_UNEXPLAINED = 2  # in a row. More commits than that without a conversation share a line
MOST_OTHERS = 3
NO_CONVERSATION = "The diary shows no conversation behind it."
SPEAKERS = {"plan": "Approved plan", "rejection": "Person, refusing a step", "answer": "Person, answering"}


class Listing(NamedTuple):
    lines: list[str]
    next_offset: int  # of the first change that is not told in full, or 0
    left_out: int  # how many changes it does not list at all
    has_passages: bool


def list_changes(why: Why, offset: int) -> Listing:
    place = f"{why.target.whole_path}:{why.line}" if why.line else why.target.whole_path
    count = "" if why.line else f": {_changes(why.total)}, newest first"
    lines = [f"{place}{count}. {why.remark}".rstrip()]
    if not why.total:
        lines.append(NO_CONVERSATION)
    quoted: set[str] = set()  # the passages so far
    unexplained: list[Change] = []  # since the last change with a conversation
    has_told_one = False
    changes = why.changes(offset)
    for at, change in enumerate(changes, offset):
        if not change.evidence.steps and not why.line:
            unexplained.append(change)
            continue
        lines += _unexplained_lines(unexplained)
        unexplained = []
        block = _change_lines(change, quoted)
        if has_told_one and not why.line and _size(lines, block) > FULL_ROOM:
            brief, listed = _brief_lines(chain([change], changes), WHOLE_ROOM - _size(lines))
            return Listing(lines + brief, at, why.total - at - listed, bool(quoted))
        lines += block
        quoted.update(passage.text for passage in change.quotes.passages)
        has_told_one = True
    return Listing(lines + _unexplained_lines(unexplained), 0, 0, bool(quoted))


def _brief_lines(changes: Iterable[Change], room: int) -> tuple[list[str], int]:
    """Return a line for each change with a conversation, as far as they fit, and how many changes that covers."""
    lines: list[str] = []
    unexplained = 0
    for change in changes:
        if not change.evidence.steps:
            unexplained += 1
        elif _size(lines, [line := _brief_line(change)]) <= room:
            lines.append(line)
        else:
            break
    listed = len(lines) + unexplained
    if unexplained:
        lines.append(f"Among and before these: {_changes(unexplained)} with no conversation in the diary.")
    return (["", "Earlier, in brief:", *lines] if lines else []), listed


def more_line(listing: Listing, how: str) -> str:
    """`how` has a place for the offset."""
    left_out = f"Not listed: {_changes(listing.left_out)} before those. " if listing.left_out else ""
    return f"{left_out}For the passages of the earlier changes: {how.format(listing.next_offset)}"


def _changes(count: int) -> str:
    return "1 change" if count == 1 else f"{count} changes"


def _size(*blocks: list[str]) -> int:
    return sum(size_of(line) + 1 for line in chain(*blocks))


def _heading(change: Change) -> str:
    subject = one_line(change.subject, LONGEST_TITLE)
    if subject and not change.evidence.change and not change.evidence.steps:
        subject += f" (by {one_line(change.commit.author, 40)})"
    return " ".join(filter(None, [change.date, change.commit.hash[:SHORT_HASH], subject]))


def _unexplained_lines(changes: list[Change]) -> list[str]:
    if len(changes) > MOST_UNEXPLAINED:
        days = " back to ".join(dict.fromkeys([changes[0].date, changes[-1].date]))
        return ["", f"{days}: {_changes(len(changes))} with no conversation in the diary."]
    return list(chain.from_iterable(_change_lines(change, set()) for change in changes))


def _brief_line(change: Change) -> str:
    line = _heading(change)
    if labels := [label for label in change.pull_requests if label not in line]:
        line += f" ({', '.join(labels)})"
    for message, _ in change.quotes.passages[:1]:
        line += f" [{_citation(message, change)}]"
    return line


def _citation(item: Message | Action, change: Change) -> str:
    return f"message {item.id}" if item.day == change.date else f"{item.day}, message {item.id}"


def _change_lines(change: Change, quoted: set[str]) -> list[str]:
    lines = [change.remark, _task_line(change)]
    if change.body:
        lines.append(f"Commit message: {one_line(change.body, LONGEST_BODY)}")
    steps = change.evidence.steps
    if not steps:
        lines.append(NO_CONVERSATION)
    elif all(isinstance(step.item, Message) for step in steps):
        lines.append("No log shows an edit of this file. This was said of it just before the commit:")
    if made_by := change.evidence.made_by:
        where = f"{made_by.conversation['date']}, message {made_by.item.id if made_by.item else ''}"
        lines[-1] = f"No log shows an edit of this file, or talk of it. An agent made the commit ({where})."
    expired = [conversation for conversation, item in steps if not item]
    for conversation in expired[:MOST_OTHERS]:
        title = one_line(conversation["title"], LONGEST_TITLE)
        lines.append(f"Edited on {conversation['date']}, of which only the summary is kept: {title}")
    if more := expired[MOST_OTHERS:]:
        lines.append(f"And in {len(more)} more such conversation(s), up to {more[-1]['date']}.")
    for message, text in change.quotes.passages:
        words = "(quoted above)" if text in quoted else " ".join(text.split())
        asked = f"(asked: {one_line(message.asked, LONGEST_TITLE)}) " if message.asked else ""
        speaker = SPEAKERS.get(message.kind, "Person" if message.role == "user" else "Agent")
        lines.append(f"{speaker} ({message.day}, message {message.id}): {asked}{words}")
    if others := change.quotes.others:
        ending = ", such as:" if len(others) > MOST_OTHERS else ":"
        lines.append(f"{len(others)} more turn(s) edited it for this change{ending}")
        for message in others[:MOST_OTHERS]:
            lines.append(f"- {message.day}, message {message.id}: {one_line(message.text, LONGEST_REQUEST)}")
    return ["", _heading(change), *(f"  {line}" for line in lines if line)]


def _task_line(change: Change) -> str:
    if not (task := change.task):
        return ""
    numbers = ", ".join([*task.tickets[:MOST_OTHERS], *change.pull_requests[:MOST_OTHERS]])
    line = f"Task: {task.shown_name} ({numbers})" if numbers else f"Task: {task.shown_name}"
    line += f", {task.status}"
    if (commit := change.evidence.change) and commit.state != task.status:
        line += f"; this commit is {commit.state}"
    return line
