"""Week and project pages, and the report at the head of a month.

A report is made in the worker, and only for a page that has changed: a stamp stands in for the tasks in its context.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.closings import Closing
from daymem.core.days import month_of, with_neighbours
from daymem.core.periods import period_range, week_name
from daymem.core.translation import Translator
from daymem.core.writings import report_name
from daymem.publish.page import Context, Page
from daymem.publish.work import GatheredWork, by_project
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.report import make_report
from daymem.site.report_items import Item, task_item
from daymem.site.shapes import FullCard, Work
from daymem.site.task_lines import DAYS_IN_PROGRESS, Span, lines_in_progress, whole_line
from daymem.site.tasks import Task, find_tasks

MOST_FILES, MOST_DECISIONS = 12, 30


class Source(NamedTuple):
    """What a report or a project's page is made from."""

    span: Span
    tasks: list[Task]
    work: Work  # only as far as it bears on the page
    batches: list[str]  # that hold its days
    is_written: bool  # by a model. The site's file cannot tell: one that has to go is there until the build ends
    stamp: str  # of all that


class WorkPages:
    def __init__(self, gathered: GatheredWork, cards: dict[str, FullCard], stamps: dict[str, str]) -> None:
        self._gathered = gathered
        self._work = gathered.work
        self._cards = cards
        self._stamps = stamps
        self._newest_stored = max(stamps, default="")
        self.weeks: defaultdict[str, list[str]] = defaultdict(list)
        for day in cards:
            self.weeks[week_name(day)].append(day)
        self._tasks_in: defaultdict[str, list[Task]] = defaultdict(list)  # by month, those that may have a line
        for task in gathered.public_tasks:
            for month in _months_of(task):
                self._tasks_in[month].append(task)

    def source(self, period: str, days: list[str]) -> Source:
        first, last = period_range(period)
        tasks = {id(task): task for month in (month_of(first), month_of(last)) for task in self._tasks_in[month]}
        earliest = str(date.fromisoformat(first) - timedelta(DAYS_IN_PROGRESS)) if first > "0002" else first
        near = [task for task in tasks.values() if task.days[0] <= last and earliest <= task.days[-1]]
        written = {period: self._work["periods"][period]} if period in self._work["periods"] else {}
        return self._source(Span(first, last, min(last, self._gathered.newest_day)), near, days, written)

    def _source(self, span: Span, tasks: list[Task], days: list[str], periods: dict[str, str]) -> Source:
        closings = self._work.get("closed", {})
        closed: dict[str, Closing] = {}
        touched = set(days)
        for task in tasks:
            closed |= {task_id: closings[task_id] for task_id in task.ids if task_id in closings}
            touched.update(member["date"] for member in task.members)
        work = Work(projects=[], hasWork=self._work["hasWork"], periods=periods, closed=closed)
        written = self._gathered.reports.get(report_name(span.first, span.last))
        batches = list(dict.fromkeys(paths.batch_of(day, self._newest_stored) for day in days))
        stamp = files.fingerprint(span, work, written, [self._stamps[day] for day in sorted(touched)])
        return Source(span, tasks, work, batches, bool(written), stamp)

    def pages(self) -> Iterator[Page]:
        for before, week, after in with_neighbours(list(self.weeks)):
            source = self.source(week, self.weeks[week])
            context: Context = {"week": week, "previous": before, "next": after, "source": source}
            context["days"] = [{"date": day, "title": self._cards[day]["title"]} for day in self.weeks[week]]
            yield Page(paths.week_page(week), "week.html", context, {"source": source.stamp})
        tasks, today = by_project(self._gathered.tasks), self._gathered.newest_day
        for project in self._work["projects"]:
            # Long after its last day, nothing in it is in progress, and a new day does not change its page.
            now = min(today, str(date.fromisoformat(project["last"]) + timedelta(DAYS_IN_PROGRESS + 1)))
            source = self._source(Span(now, now, now), tasks[project["name"].casefold()], [], {})
            yield Page(project["url"], "project.html", {"project": project, "source": source}, {"source": source.stamp})
        yield Page("projects.html", "projects.html", {"projects": self._work["projects"]})


def _months_of(task: Task) -> Iterator[str]:
    days = task.days
    month, last = date.fromisoformat(days[0]).replace(day=1), date.fromisoformat(days[-1]) + timedelta(DAYS_IN_PROGRESS)
    while month <= last:
        yield month_of(month.isoformat())
        month = (month + timedelta(31)).replace(day=1)


def from_source(site: Path, template: str, source: Source, language: str) -> Context:
    if template == "project.html":
        return _project_view(source, language)
    tasks, (first, last, _) = source.tasks, source.span
    if not source.work["hasWork"]:
        chats = SiteFolder(site).read_batches(source.batches, first, last)
        tasks = find_tasks(chat for chat in chats if not chat.get("private"))
    written = SiteFolder(site).read_written(report_name(first, last)) if source.is_written else {}
    return {"report": make_report(tasks, source.work, source.span, language, written)}


def _project_view(source: Source, language: str) -> Context:
    translate = Translator(language)
    closings = source.work.get("closed", {})
    tasks = sorted(source.tasks, key=lambda task: (task.days[-1], task.last_moment), reverse=True)
    shown = []
    for task in tasks:
        row: Context = {"item": task_item(whole_line(task), translate), "closed": task.is_closed(closings)}
        row["conversations"] = [talk.conversation for talk in task.talks]
        row["private"] = any(member.get("private") for member in task.members)
        shown.append(row)
    by_session = {}
    for task in source.tasks:
        for talk in task.talks:
            by_session[talk.conversation["date"], talk.conversation["session"]] = talk.conversation
    conversations = sorted(by_session.values(), key=lambda conversation: conversation["start"])
    edits: Counter[str] = Counter()
    decided = []
    for conversation in conversations:
        edits.update(conversation["edits"])
        if conversation["by"] == "model":
            day, url = conversation["date"], conversation["url"]
            decided += [Item(text=text, date=day, url=url) for text in conversation["decided"]]
    return {
        "tasks": shown,
        "conversations": conversations,
        "open": [task_item(line, translate) for line in lines_in_progress(tasks, source.span.now, closings)],
        "decided": decided[::-1][:MOST_DECISIONS],
        "files": edits.most_common(MOST_FILES),
    }
