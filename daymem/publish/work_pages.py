"""Week and project pages, and the report at the head of a month.

A report is made in the worker, and only for a page that has changed: a stamp stands in for the tasks in its context.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import group_by
from daymem.core.days import month_of, period_range, week_name, with_neighbours
from daymem.core.shapes import Closing
from daymem.core.translation import Translator
from daymem.core.writings import report_name
from daymem.publish.batches import Batches
from daymem.publish.output import Context, Page
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.report import make_report
from daymem.site.report_items import Item, task_item
from daymem.site.shapes import PublishedProject, Work
from daymem.site.task_lines import DAYS_IN_PROGRESS, DateRange, lines_in_progress, whole_line
from daymem.site.tasks import Task, find_tasks
from daymem.store.folder import Store
from daymem.store.pins import read_closings
from daymem.store.reports import read_periods


class Source(NamedTuple):
    """What a report or a project's page is made from."""

    span: DateRange
    tasks: list[Task]
    work: Work  # only as far as it bears on the page
    batches: list[str]  # that hold its days
    is_written: bool  # by a model. The site's file cannot tell: one that has to go is there until the build ends
    stamp: str  # of all that


class WorkPages:
    def __init__(
        self, site: Path, batches: Batches, stamps: dict[str, str], store: Store, reports: dict[str, str]
    ) -> None:
        """`reports` has a hash of each that a model has written. Only batches with work are read."""
        self._stamps = stamps
        self._reports = reports
        self._titles = {card["date"]: card["title"] for card in batches.cards}
        self._today = max(self._titles, default="")
        self._newest_stored = max(stamps, default="")
        with_work = [name for name, batch in batches.by_name.items() if batch.findings.has_work]
        conversations = list(filter(itemgetter("work"), SiteFolder(site).read_batches(with_work)))
        public = [conversation for conversation in conversations if not conversation.get("private")]
        tasks = find_tasks(conversations)  # for the person's own pages. Reports have only the public ones
        public_tasks = tasks if len(public) == len(conversations) else find_tasks(public)
        self._tasks_of = group_by(tasks, lambda task: task.project.casefold())
        public_of = group_by(public_tasks, lambda task: task.project.casefold())
        periods, closings = read_periods(store), read_closings(store)
        projects = [_project(own, public_of[key], self._today, closings) for key, own in self._tasks_of.items() if key]
        projects.sort(key=itemgetter("last", "days"), reverse=True)
        self.work = Work(projects=projects, hasWork=bool(conversations), periods=periods, closed=closings)
        self._tasks_in: defaultdict[str, list[Task]] = defaultdict(list)  # by month, those that may have a line
        for task in public_tasks:
            month = date.fromisoformat(task.days[0]).replace(day=1)
            while month <= date.fromisoformat(task.days[-1]) + timedelta(DAYS_IN_PROGRESS):
                self._tasks_in[month_of(str(month))].append(task)
                month = (month + timedelta(31)).replace(day=1)

    def source(self, period: str, days: list[str]) -> Source:
        first, last = period_range(period)
        tasks = dict.fromkeys(self._tasks_in[month_of(first)] + self._tasks_in[month_of(last)])
        earliest = str(date.fromisoformat(first) - timedelta(DAYS_IN_PROGRESS)) if first > "0002" else first
        near = [task for task in tasks if task.days[0] <= last and earliest <= task.days[-1]]
        written = {period: self.work["periods"][period]} if period in self.work["periods"] else {}
        return self._source(DateRange(first, last, min(last, self._today)), near, days, written)

    def _source(self, span: DateRange, tasks: list[Task], days: list[str], periods: dict[str, str]) -> Source:
        closings = self.work.get("closed", {})
        closed: dict[str, Closing] = {}
        touched = set(days)
        for task in tasks:
            closed |= {task_id: closings[task_id] for task_id in task.ids if task_id in closings}
            touched.update(member["date"] for member in task.members)
        work = Work(projects=[], hasWork=self.work["hasWork"], periods=periods, closed=closed)
        written = self._reports.get(report_name(span.first, span.last))
        batches = list(dict.fromkeys(paths.batch_of(day, self._newest_stored) for day in days))
        stamp = files.fingerprint(span, work, written, [self._stamps[day] for day in sorted(touched)])
        return Source(span, tasks, work, batches, bool(written), stamp)

    def pages(self) -> Iterator[Page]:
        weeks = group_by(self._titles, week_name)
        for before, week, after in with_neighbours(list(weeks)):
            source = self.source(week, weeks[week])
            context: Context = {"week": week, "previous": before, "next": after, "source": source}
            context["days"] = [{"date": day, "title": self._titles[day]} for day in weeks[week]]
            yield Page(paths.week_page(week), "week.html", context, {"source": source.stamp})
        for project in self.work["projects"]:
            # Long after its last day, nothing in it is in progress, and a new day does not change its page.
            now = min(self._today, str(date.fromisoformat(project["last"]) + timedelta(DAYS_IN_PROGRESS + 1)))
            source = self._source(DateRange(now, now, now), self._tasks_of[project["name"].casefold()], [], {})
            yield Page(project["url"], "project.html", {"project": project, "source": source}, {"source": source.stamp})
        yield Page("projects.html", "projects.html", {"projects": self.work["projects"]})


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
    talks = chain.from_iterable(task.talks for task in source.tasks)
    by_session = {(talk.day, talk.conversation["session"]): talk.conversation for talk in talks}
    conversations = sorted(by_session.values(), key=itemgetter("start"))
    edits: Counter[str] = Counter()
    decided = []
    for gist in conversations:
        edits.update(gist["edits"])
        if gist["by"] == "model":
            decided += [Item(text=text, date=gist["date"], url=gist["url"]) for text in gist["decided"]]
    return {
        "tasks": shown,
        "conversations": conversations,
        "open": [task_item(line, translate) for line in lines_in_progress(tasks, source.span.now, closings)],
        "decided": decided[::-1][:30],
        "files": edits.most_common(12),
    }


def _project(tasks: list[Task], public: list[Task], today: str, closings: dict[str, Closing]) -> PublishedProject:
    days = sorted(set(chain.from_iterable(task.days for task in tasks)))
    in_progress = lines_in_progress((task for task in public if task.is_unfinished), today, closings)
    project = PublishedProject(
        name=tasks[0].project,
        url=paths.project_page(tasks[0].project),
        first=days[0],
        last=days[-1],
        days=len(days),
        conversations=len({talk.conversation["session"] for task in tasks for talk in task.talks}),
        commits=sum(len(whole_line(task).commits) for task in tasks),
        open=len(in_progress),
    )
    if not public:
        project["private"] = True
    return project
