"""A report: per project, the tasks that landed between two days, those in progress, and what was looked into."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from typing_extensions import TypedDict

from daymem.core.folders import without_homes
from daymem.core.periods import period_range
from daymem.core.translation import Translator
from daymem.core.writings import WrittenReport
from daymem.site.report_items import Item, TaskItem, remark_item, task_item, written_item
from daymem.site.report_layout import FEW, lay_out
from daymem.site.report_written import apply_writing
from daymem.site.shapes import DatedConversation, Work
from daymem.site.task_lines import Span, TaskLine, lines_of
from daymem.site.tasks import Task

MOST_LINES, MOST_LINES_OF_A_MONTH = 20, 17  # of one project, with its headings
TITLE_LINES = 2
MOST_EXPLORED, MOST_DECIDED = 2, 5
REAL_TIME = 10  # minutes of talk that changed nothing, to be worth a line
DAYS_OF_A_WEEK = 7

Heading = Literal["done", "helped", "unknown", "chats", "open", "explored"]


class ProjectReport(TypedDict):
    name: str  # empty in a diary of chats
    done: list[TaskItem]
    decided: list[Item]
    open: list[TaskItem]
    explored: list[TaskItem]
    followUps: list[Item]


Report = TypedDict("Report", {"from": str, "to": str, "summary": str, "projects": list[ProjectReport]})


def make_report(
    tasks: Iterable[Task],
    work: Work,
    span: Span,
    language: str,
    written: WrittenReport,
    project: str = "",
    most_lines: int = 0,
) -> Report:
    """`written` is what a model has written for these days. Where that no longer holds, the facts are reported."""
    most_lines = most_lines or (MOST_LINES_OF_A_MONTH if span.is_long else MOST_LINES)
    reports = []
    for project_tasks in tasks_by_project(tasks, work, project):
        report = _project_report(project_tasks, work, span, Translator(language), most_lines, written)
        if report["done"] or report["open"] or report["explored"] or report["decided"]:
            reports.append(report)
    reports.sort(key=lambda report: -sum(item["weight"] for item in report["done"] + report["open"]))
    summaries = [text for period, text in work["periods"].items() if period_range(period) == (span.first, span.last)]
    summary = summaries[0] if summaries and not project else ""
    return {"from": span.first, "to": span.last, "summary": summary, "projects": reports}


def tasks_by_project(tasks: Iterable[Task], work: Work, project: str = "") -> list[list[Task]]:
    """Someone who works with agents sends a report to others, so it holds only their work in projects."""
    by_project: defaultdict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        if (task.project or not work["hasWork"]) and project.casefold() in ("", task.project.casefold()):
            by_project[task.project.casefold()].append(task)
    return list(by_project.values())


def lines_to_report(tasks: list[Task], work: Work, span: Span) -> list[TaskLine]:
    """Return the lines of one project's tasks, the weightiest first."""
    lines: list[TaskLine] = []
    for task in tasks:
        lines += lines_of(task, span, task.is_closed(work.get("closed", {})))
    lines.sort(key=lambda line: (-line.weight, line.days))
    talked = [line for line in lines if line.section == "explored" and not _has_unseen_commits(line)]
    lines = _without_old_news([line for line in lines if line.section != "explored"], span)
    explored = [line for line in talked if line.minutes >= REAL_TIME][:MOST_EXPLORED]
    if not lines and not explored:  # then there is room for what took less time
        explored = list(filter(_is_more_than_a_question, talked))[:FEW]
    return lines + explored


def sections_of(project: ProjectReport) -> dict[Heading, list[TaskItem]]:
    """Return its lines under the headings that a reader sees."""
    sections: dict[Heading, list[TaskItem]] = {"done": [], "helped": [], "unknown": [], "chats": []}
    for item in project["done"]:
        sections[_heading_of_done(item["status"], item["role"])].append(item)
    return sections | {"open": project["open"], "explored": project["explored"]}


def _heading_of_done(status: str, role: str) -> Heading:
    if status == "merged":
        return "helped" if role == "helper" else "done"
    return "chats" if status == "talk" else "unknown"


def _project_report(
    tasks: list[Task], work: Work, span: Span, translate: Translator, most_lines: int, written: WrittenReport
) -> ProjectReport:
    all_lines = lines_to_report(tasks, work, span)
    model_lines, lines = apply_writing(all_lines, written.values())
    report = ProjectReport(name=tasks[0].project, done=[], decided=[], open=[], explored=[], followUps=[])
    for model_line, task_lines in model_lines:
        if model_line["section"] == "decided":
            report["decided"].append(remark_item(task_lines, model_line["text"]))
        elif model_line["section"] == "followUp":
            report["followUps"].append(remark_item(task_lines, model_line["text"]))
        else:
            report[task_lines[0].section].append(written_item(task_lines, model_line["text"], translate))
    headings = {_heading_of_done(line.status, line.role) for line in all_lines if line.section == "done"}
    headings |= {"open" for line in all_lines if line.section == "open"}
    room = most_lines - TITLE_LINES - len(headings) - len(model_lines)
    for group in lay_out([line for line in lines if line.section != "explored"], room):
        report[group.lines[0].section] += group.items(span.is_long, translate)
        room -= group.length
    explored = [line for line in lines if line.section == "explored"]
    room = max(0, room - 1)  # one line is for the heading
    report["explored"] += [task_item(line, translate) for line in explored[:room]]
    if not model_lines:
        report["decided"] = _decisions(tasks, span)
    return report


def _without_old_news(lines: list[TaskLine], span: Span) -> list[TaskLine]:
    """A busy week has no room for a branch that it did not touch, or that was a first attempt. A standup has."""
    touched = [line for line in lines if line.days[-1] >= span.first]
    if len(touched) < FEW or span.days < DAYS_OF_A_WEEK:
        return lines
    return [line for line in touched if not line.was_redone_by(span.end)]


def _has_unseen_commits(line: TaskLine) -> bool:
    """Whether a talk led to commits that are private or forgotten. Then it is not for a report."""
    return any(talk.conversation.get("heldBy") for talk in line.talks)


def _is_more_than_a_question(line: TaskLine) -> bool:
    """Whether it had edits that were undone, or is a plain chat with a project, whose times may be mere dates."""
    return any(talk.conversation["edits"] or talk.conversation["source"] == "chat" for talk in line.talks)


def _decisions(tasks: list[Task], span: Span) -> list[Item]:
    """Return the weightiest decisions that a model has found in the conversations."""
    sources: dict[str, DatedConversation] = {}  # by the text of a decision
    for task in tasks:
        for talk in task.talks:
            if span.has(talk.day) and talk.conversation["by"] == "model":
                sources |= dict.fromkeys(talk.conversation["decided"], talk.conversation)
    texts = sorted(sources, key=lambda text: -sources[text]["weight"])[:MOST_DECIDED]
    items = [Item(text=without_homes(text), date=sources[text]["date"], url=sources[text]["url"]) for text in texts]
    return sorted(items, key=lambda item: item["date"])
