"""Joins a model's lines to the tasks of a report. A line holds only while each of its tasks is as the model saw it."""

from collections.abc import Collection, Iterable

from daymem.core import files
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, TaskSection, Writing, WrittenLine
from daymem.site.task_lines import TaskLine


def section_of(line: TaskLine) -> TaskSection:
    if line.section == "explored":
        return "explored"
    if line.status == "uncommitted":
        return "uncommitted"
    if line.section == "open":
        return "helping" if line.role == "helper" else "unmerged"
    if line.status != "merged":
        return "worked"
    return "helped" if line.role == "helper" else "done"


def task_key(line: TaskLine) -> str:
    """Hash all that a line is written from. A rebase, a renamed project or a talk's new title does not change it."""
    changes = sorted((change.id, change.title) for change in line.changes)
    talks = sorted({talk.conversation["digest"] for talk in line.talks})
    return files.digest(section_of(line), changes, talks, length=12)


def lines_that_hold(writing: Writing, keys: Iterable[str]) -> list[WrittenLine]:
    present = set(keys)
    return [line for line in writing["lines"] if present.issuperset(line["tasks"])]


def tasks_covered(lines: Iterable[WrittenLine]) -> set[str]:
    """Return the keys of the tasks that the lines tell of. A decision or a follow-up does not stand in for its task."""
    return set().union(*(line["tasks"] for line in lines if line["section"] not in REMARK_SECTIONS))


def apply_writing(
    lines: list[TaskLine], writings: Collection[Writing]
) -> tuple[list[tuple[WrittenLine, list[TaskLine]]], list[TaskLine]]:
    """Return a model's lines about one project, each with its tasks; and the tasks that are left to the facts."""
    if not writings:
        return [], lines
    by_key = {task_key(line): line for line in lines}
    writing = max(writings, key=lambda writing: len(tasks_covered(lines_that_hold(writing, by_key))))
    holding = lines_that_hold(writing, by_key)
    if len(holding) > MOST_WRITTEN_LINES:  # it was written in parts, which have yet to be joined
        return [], lines
    written = []
    for line in holding:
        written.append((line, [by_key[key] for key in line["tasks"]]))
    # Whatever has landed is reported, even if the model passed over it.
    passed_over = {key for key in writing["leftOut"] if key in by_key and by_key[key].status != "merged"}
    settled = tasks_covered(holding) | passed_over
    return written, [line for line in lines if task_key(line) not in settled]
