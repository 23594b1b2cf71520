"""A report, as data and as Markdown: per project, what landed between two days, is in progress, or was looked into."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Literal

import msgspec
from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.conversations import group_by
from daymem.core.days import period_range
from daymem.core.folders import without_homes
from daymem.core.patterns import regex
from daymem.core.translation import Translator
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, TaskSection, Writing, WrittenLine, WrittenReport
from daymem.site.report_items import Item, Piece, TaskItem, headings, shared_item, task_item, written_item
from daymem.site.shapes import DatedConversation, Work
from daymem.site.task_lines import DateRange, TaskLine, lines_of
from daymem.site.tasks import Task

MOST_LINES, MOST_LINES_OF_A_MONTH = 20, 17  # of one project, with its headings
LONG_SPAN = 14  # days
TITLE_LINES = 2
MOST_EXPLORED, MOST_DECIDED = 2, 5
REAL_TIME = 10  # minutes of talk that changed nothing, to be worth a line
FEWEST_ALONE = 2
SHARED_ROOM, SHARED_ROOM_OF_A_MONTH = 450, 120  # characters of names in one line
FEW = 6  # so many tasks are no burden to read one by one
MARKUP = regex(r"[\\`*\[]|<(?=[A-Za-z/!%])|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
MARKUP_AT_START = regex(r"^((?=[#>+-])|\d+(?=[.)] ))")  # up to where the backslash goes
CODE_SPAN = regex(r"(`[^`]+`)")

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
    span: DateRange,
    language: str,
    written: WrittenReport,
    project: str = "",
    most_lines: int = 0,
) -> Report:
    """`written` is what a model has written for these days. Where that no longer holds, the facts are reported."""
    most_lines = most_lines or (MOST_LINES_OF_A_MONTH if span.days > LONG_SPAN else MOST_LINES)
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
    by_project = group_by(tasks, lambda task: task.project.casefold())
    return [own for key, own in by_project.items() if (key or not work["hasWork"]) and project.casefold() in ("", key)]


def lines_to_report(tasks: list[Task], work: Work, span: DateRange) -> list[TaskLine]:
    """Return the lines of one project's tasks, the weightiest first."""
    lines: list[TaskLine] = []
    for task in tasks:
        lines += lines_of(task, span, task.is_closed(work.get("closed", {})))
    lines.sort(key=lambda line: (-line.weight, line.days))
    talked = [line for line in lines if line.section == "explored"]
    # Talk that led to commits which are private or forgotten is not for a report.
    talked = [line for line in talked if not any(talk.conversation.get("heldBy") for talk in line.talks)]
    lines = [line for line in lines if line.section != "explored"]
    # A busy week has no room for a branch that it did not touch, or that was a first attempt. A standup has.
    touched = [line for line in lines if line.days[-1] >= span.first]
    if len(touched) >= FEW and span.days >= 7:
        lines = [line for line in touched if not line.changes or line.changes[-1].facts.get("redone", "9") > span.end]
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
    tasks: list[Task], work: Work, span: DateRange, translate: Translator, most_lines: int, written: WrittenReport
) -> ProjectReport:
    all_lines = lines_to_report(tasks, work, span)
    model_lines, lines = _apply_writing(all_lines, written.values())
    report = ProjectReport(name=tasks[0].project, done=[], decided=[], open=[], explored=[], followUps=[])
    for model_line, task_lines in model_lines:
        first, text = task_lines[0], model_line["text"]
        if model_line["section"] in REMARK_SECTIONS:
            day = max(line.days[-1] for line in task_lines)
            remarks = report["decided"] if model_line["section"] == "decided" else report["followUps"]
            remarks.append(Item(text=without_homes(text).rstrip(".。"), date=day, url=first.url))
        else:
            report[first.section].append(written_item(task_lines, text, translate))
    headings = {_heading_of_done(line.status, line.role) for line in all_lines if line.section == "done"}
    headings |= {"open" for line in all_lines if line.section == "open"}
    room = most_lines - TITLE_LINES - len(headings) - len(model_lines)
    for group in _lay_out([line for line in lines if line.section != "explored"], room):
        alone = group.lines if group.length == len(group.lines) else group.lines[: group.alone]
        items = [task_item(line, translate) for line in alone]
        if rest := group.lines[len(alone) :]:
            characters = SHARED_ROOM_OF_A_MONTH if span.days > LONG_SPAN else SHARED_ROOM
            items.append(shared_item(rest, bool(alone), characters, translate))
        report[group.lines[0].section] += items
        room -= group.length
    explored = [line for line in lines if line.section == "explored"]
    room = max(0, room - 1)  # one line is for the heading
    report["explored"] += [task_item(line, translate) for line in explored[:room]]
    if not model_lines:
        report["decided"] = _decisions(tasks, span)
    return report


def _is_more_than_a_question(line: TaskLine) -> bool:
    """Whether it had edits that were undone, or is a plain chat with a project, whose times may be mere dates."""
    return any(talk.conversation["edits"] or talk.conversation["source"] == "chat" for talk in line.talks)


def _decisions(tasks: list[Task], span: DateRange) -> list[Item]:
    """Return the weightiest decisions that a model has found in the conversations."""
    sources: dict[str, DatedConversation] = {}  # by the text of a decision
    for talk in chain.from_iterable(task.talks for task in tasks):
        if span.has(talk.day) and talk.conversation["by"] == "model":
            sources |= dict.fromkeys(talk.conversation["decided"], talk.conversation)
    texts = sorted(sources, key=lambda text: -sources[text]["weight"])[:MOST_DECIDED]
    items = [Item(text=without_homes(text), date=sources[text]["date"], url=sources[text]["url"]) for text in texts]
    return sorted(items, key=lambda item: item["date"])


class Group(msgspec.Struct):
    """Tasks of one section, status and role. Only such may share a line."""

    lines: list[TaskLine]  # the weightiest first, and the small ones last
    alone: int  # how many of the first have a line to themselves. The rest share one

    @property
    def length(self) -> int:
        return min(self.alone + 1, len(self.lines))


def _lay_out(lines: list[TaskLine], most_lines: int) -> list[Group]:
    """Group the tasks, which are given the weightiest first, so that they take at most so many lines."""
    # Among a few tasks, or where all are small, none needs to make way.
    small_ones_share = len(lines) > FEW and not all(line.is_small for line in lines)
    by_kind: defaultdict[tuple[object, ...], Group] = defaultdict(lambda: Group([], 0))
    for line in sorted(lines, key=lambda line: small_ones_share and line.is_small):
        group = by_kind[line.section, line.role, line.status != "merged", line.status]
        group.lines.append(line)
        if not (small_ones_share and line.is_small):
            group.alone += 1
    groups = [by_kind[kind] for kind in sorted(by_kind)]
    if groups:  # the first is what was done, whose greatest tasks are named however small they are
        groups[0].alone = max(groups[0].alone, min(FEWEST_ALONE, len(groups[0].lines)))
    # The lightest task that has a line to itself gives that up, until the lines are few enough.
    while sum(group.length for group in groups) > max(most_lines, len(groups)):
        longer = [group for group in groups if group.length > 1]
        min(longer, key=lambda group: _worth(group.lines[group.alone - 1])).alone -= 1
    return groups


def _worth(line: TaskLine) -> float:
    """What the person has delivered counts most."""
    return line.weight * (1 if line.section == "done" and line.role == "author" else 0.5)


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
    """A line holds only while each of its tasks is as the model saw it."""
    present = set(keys)
    return [line for line in writing["lines"] if present.issuperset(line["tasks"])]


def tasks_covered(lines: Iterable[WrittenLine]) -> set[str]:
    """Return the keys of the tasks that the lines tell of. A decision or a follow-up does not stand in for its task."""
    return set().union(*(line["tasks"] for line in lines if line["section"] not in REMARK_SECTIONS))


def _apply_writing(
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
    written = [(line, [by_key[key] for key in line["tasks"]]) for line in holding]
    # Whatever has landed is reported, even if the model passed over it.
    passed_over = {key for key in writing["leftOut"] if key in by_key and by_key[key].status != "merged"}
    settled = tasks_covered(holding) | passed_over
    return written, [line for line in lines if task_key(line) not in settled]


def _escape(text: str) -> str:
    """Escape text so that Markdown shows it as it is. What its writer has marked as code stays code."""
    pieces = [text] if "``" in text else CODE_SPAN.split(text)
    pieces[::2] = [MARKUP.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _as_line(text: str) -> str:
    """Put text on one line, whose start Markdown does not take for a heading, a quote or a list."""
    return MARKUP_AT_START.sub(r"\1\\", " ".join(text.split()))


def report_markdown(report: Report, language: str) -> str:
    translate = Translator(language)
    title = translate("Report {}", translate(" to ").join(dict.fromkeys([report["from"], report["to"]])))
    return _markdown([f"# {title}", report["summary"]], report["projects"], translate)


def standup_markdown(since: str, projects: list[ProjectReport], language: str) -> str:
    translate = Translator(language)
    return _markdown(["# " + translate("Since {}", since)], projects, translate)


def _markdown(blocks: list[str], projects: list[ProjectReport], translate: Translator) -> str:
    titles = headings(translate)
    for project in projects:
        if project["name"] or len(projects) > 1:
            blocks.append("## " + (_as_line(_escape(project["name"])) or translate("Other")))
        sections: dict[str, list[str]] = {}
        for heading, items in sections_of(project).items():
            sections[heading] = ["".join(map(_piece_markdown, item["pieces"])) for item in items]
        sections["decided"] = [_escape(item["text"]) for item in project["decided"]]
        sections["followUps"] = [_escape(item["text"]) for item in project["followUps"]]
        for name, lines in sections.items():
            if lines:
                blocks.append(f"**{titles[name]}**\n\n" + "\n".join(f"- {_as_line(line)}" for line in lines))
    if not projects:
        blocks.append(translate("There is nothing to report for this time."))
    return "\n\n".join(filter(None, blocks))


def _piece_markdown(piece: Piece) -> str:
    return f"[{piece['text']}]({piece['link']})" if piece["link"] else _escape(piece["text"])
