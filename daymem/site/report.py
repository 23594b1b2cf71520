"""A report: per project, the tasks that landed between two days, those in progress, and what was looked into."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

from daymem.core.folders import without_homes
from daymem.core.periods import period_range
from daymem.site.report_items import MOST_NAMED, Item, TaskItem, shared_item, task_item
from daymem.site.report_words import ReportWords, report_words
from daymem.site.shapes import Work
from daymem.site.task_lines import Span, TaskLine, lines_of
from daymem.site.tasks import Task

MOST_LINES, MOST_LINES_OF_A_MONTH = 20, 17  # of one project, with its headings
TITLE_LINES = 2
MOST_EXPLORED, MOST_DECIDED = 2, 5
REAL_TIME = 10  # minutes of talk that changed nothing, to be worth a line
SMALL = 20  # the weight of a commit or two, and a few minutes
FEW_ENOUGH_FOR_A_LINE_EACH = 6

Heading = Literal["done", "helped", "unknown", "chats", "open", "explored"]


class ProjectReport(TypedDict):
    name: str  # empty in a diary of chats
    done: list[TaskItem]
    decided: list[Item]
    open: list[TaskItem]
    explored: list[TaskItem]


Report = TypedDict("Report", {"from": str, "to": str, "summary": str, "projects": list[ProjectReport]})


def make_report(
    tasks: Iterable[Task], work: Work, span: Span, language: str, project: str = "", most_lines: int = 0
) -> Report:
    """Someone who works with agents sends this to others, so it holds only their work in projects."""
    by_project: defaultdict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        if (task.project or not work["hasWork"]) and project.casefold() in ("", task.project.casefold()):
            by_project[task.project.casefold()].append(task)
    most_lines = most_lines or (MOST_LINES_OF_A_MONTH if span.is_long else MOST_LINES)
    reports = [
        _project_report(its_tasks, work, span, report_words(language), most_lines) for its_tasks in by_project.values()
    ]
    reports = [one for one in reports if any(sections_of(one).values()) or one["decided"]]
    written = [text for period, text in work["periods"].items() if period_range(period) == span[:2]]
    return {
        "from": span.first,
        "to": span.last,
        "summary": written[0] if written and not project else "",
        "projects": sorted(reports, key=lambda one: -sum(item["weight"] for item in one["done"] + one["open"])),
    }


def sections_of(project: ProjectReport) -> dict[Heading, list[TaskItem]]:
    """Its lines, under the headings that a reader sees."""
    sections: dict[Heading, list[TaskItem]] = {"done": [], "helped": [], "unknown": [], "chats": []}
    for item in project["done"]:
        sections[_heading_of_done(item["status"], item["role"])].append(item)
    return sections | {"open": project["open"], "explored": project["explored"]}


def _heading_of_done(status: str, role: str) -> Heading:
    if status == "merged":
        return "helped" if role == "helper" else "done"
    return "chats" if status == "talk" else "unknown"


@dataclass
class _Group:
    """Tasks that may share a line."""

    lines: list[TaskLine]  # the weightiest first
    is_untouched: bool  # they are in progress from before the range
    alone: int = 0  # how many of the first have a line to themselves
    most_shared: int = 3  # lines

    def lead(self, lines: list[TaskLine], words: ReportWords) -> str:
        """Of a shared line."""
        if self.is_untouched:
            return words.waiting
        if not self.alone:
            return ""
        return words.smaller if lines[0].status == "merged" and lines[0].weight < 2 * SMALL else words.also

    @property
    def shared(self) -> list[list[TaskLine]]:
        rest = self.lines[self.alone :]
        count = min(math.ceil(len(rest) / MOST_NAMED), self.most_shared)
        size = min(MOST_NAMED, math.ceil(len(rest) / max(count, 1)))
        return [rest[at * size : None if at == count - 1 else (at + 1) * size] for at in range(count)]

    def items(self, words: ReportWords) -> list[TaskItem]:
        items = [task_item(line, words) for line in self.lines[: self.alone]]
        for lines in self.shared:
            items.append(
                shared_item(lines, self.lead(lines, words), words) if lines[1:] else task_item(lines[0], words)
            )
        return items


def _project_report(tasks: list[Task], work: Work, span: Span, words: ReportWords, most_lines: int) -> ProjectReport:
    closings = work.get("closed", {})
    lines = [line for task in tasks for line in lines_of(task, span, task.is_closed(closings))]
    lines.sort(key=lambda line: (-line.weight, line.days))
    talked = [line for line in lines if line.section == "explored"]
    lines = [line for line in lines if line.section != "explored"]
    explored = [line for line in talked if line.minutes >= REAL_TIME][:MOST_EXPLORED]
    if not lines and not explored:  # then there is room for what took less time
        explored = list(filter(_is_more_than_a_question, talked))[:FEW_ENOUGH_FOR_A_LINE_EACH]
    groups = _groups(lines, span)
    headings = {
        _heading_of_done(one.status, one.role) if one.section == "done" else one.section for one in lines + explored
    }
    _fit(groups, most_lines - TITLE_LINES - len(headings) - len(explored))
    return ProjectReport(
        name=tasks[0].project,
        done=[item for group in groups if group.lines[0].section == "done" for item in group.items(words)],
        decided=_decisions(tasks, span),
        open=[item for group in groups if group.lines[0].section == "open" for item in group.items(words)],
        explored=[task_item(line, words) for line in explored],
    )


def _is_more_than_a_question(line: TaskLine) -> bool:
    """A try that was undone; or a plain chat that names its project, whose times may be mere dates."""
    return any(talk.conversation["edits"] or talk.conversation["source"] == "chat" for talk in line.talks)


def _groups(lines: list[TaskLine], span: Span) -> list[_Group]:
    """Tasks share a line only with those of the same section, status and role."""
    alike = defaultdict(list)
    for line in lines:
        is_untouched = line.section == "open" and line.days[-1] < span.first
        alike[line.section, is_untouched, line.role, line.status != "merged", line.status].append(line)
    groups = []
    for (_, is_untouched, _, _, status), its_lines in sorted(alike.items()):
        group = _Group(its_lines, is_untouched, len(its_lines))
        if span.is_long:  # its lesser tasks are too many to name, so the room goes to the greater ones
            group.most_shared = 1
        small = sum(line.weight < SMALL for line in its_lines)
        if is_untouched:
            group.most_shared = 1
            group.alone = 0 if len(lines) > FEW_ENOUGH_FOR_A_LINE_EACH or its_lines[2:] else len(its_lines)
        elif status == "merged" and len(its_lines) > FEW_ENOUGH_FOR_A_LINE_EACH and 1 < small < len(its_lines):
            group.alone -= small
        groups.append(group)
    return groups


def _fit(groups: list[_Group], most_lines: int) -> None:
    """The lightest task that has a line to itself gives that up, until the lines are few enough."""
    while sum(group.alone + len(group.shared) for group in groups) > most_lines:
        can_give = [group for group in groups if group.alone and len(group.lines) > 1]
        if can_give:
            min(can_give, key=lambda group: _worth(group.lines[group.alone - 1])).alone -= 1
        elif crowded := [group for group in groups if len(group.shared) > 1]:
            crowded[-1].most_shared -= 1
        else:
            return


def _worth(line: TaskLine) -> float:
    """What the person has delivered counts most."""
    return line.weight * (1 if line.section == "done" and line.role == "author" else 0.5)


def _decisions(tasks: list[Task], span: Span) -> list[Item]:
    """Only a model can tell what was decided."""
    told = [talk.conversation for task in tasks for talk in task.talks if span.has(talk.day)]
    decided = {text: one for one in told if one["by"] == "model" for text in one["decided"]}
    weightiest = sorted(decided, key=lambda text: -decided[text]["weight"])[:MOST_DECIDED]
    items = [
        Item(text=without_homes(text), date=decided[text]["date"], url=decided[text]["url"]) for text in weightiest
    ]
    return sorted(items, key=lambda item: item["date"])
