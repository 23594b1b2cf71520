"""Reports, tasks and projects, read from a site."""

from collections import Counter
from datetime import date, timedelta

from typing_extensions import TypedDict

from daymem.core.errors import DaymemError
from daymem.core.project_names import find_project
from daymem.core.writings import report_name
from daymem.search.when import read_span
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.report import ProjectReport, Report, make_report
from daymem.site.shapes import PublishedProject, Work
from daymem.site.task_lines import Span, TaskLine, lines_in_progress
from daymem.site.tasks import Task, find_tasks

FRIDAY = 4


class Standup(TypedDict):
    since: str
    projects: list[ProjectReport]


def read_work(index: SiteIndex) -> Work:
    if work := index.read_work():
        return work
    raise DaymemError(
        f"{index.site} has no list of projects. Let the sync finish, or run `daymem run` on the device that writes it."
    )


def read_tasks(index: SiteIndex, first: str = "", last: str = "9") -> list[Task]:
    """A month's file that has not arrived is an error: the report would look whole."""
    # A task reaches over any number of days, while a chat matters only on its own.
    has_work = read_work(index)["hasWork"]
    conversations = (
        [one for one in index.conversations() if one["work"]] if has_work else index.conversations(first, last)
    )
    if index.faults:
        raise DaymemError(f"{index.site}: {index.faults[0]}. Let the sync finish, or run `daymem build`.")
    return find_tasks(conversations)


def _project_name(work: Work, typed: str) -> str:
    return find_project([one["name"] for one in work["projects"]], typed, named_folders(work)) if typed else ""


def asked_range(index: SiteIndex, when: str, project: str, today: date) -> tuple[Span, str]:
    """The days and the project's name that a report is asked for. This week by default."""
    first, last = (day.isoformat() for day in read_span(when.strip() or "this week", today))
    return Span(first, last, str(today)), project and _project_name(read_work(index), project)


def read_report(index: SiteIndex, when: str, project: str, today: date, facts_only: bool = False) -> Report:
    span, name = asked_range(index, when, project, today)
    written = {} if facts_only else index.read_written(report_name(span.first, span.last))
    tasks = read_tasks(index, span.first, span.last)
    return make_report(tasks, read_work(index), span, index.settings["language"], written, name)


def read_standup(index: SiteIndex, project: str, today: date) -> Standup:
    work = read_work(index)
    name = _project_name(work, project)
    tasks = [task for task in read_tasks(index, str(today), str(today)) if task.project]
    since = _last_working_day([one for one in tasks if name.casefold() in ("", one.project.casefold())], today)
    report = make_report(tasks, work, Span(str(since), str(today), str(today)), index.settings["language"], {}, name)
    projects = [one | {"explored": [], "decided": []} for one in report["projects"] if one["done"] or one["open"]]
    return Standup(since=str(since), projects=projects)


def _last_working_day(tasks: list[Task], today: date) -> date:
    """On which the person did something themselves. Work on a weekend does not hide the Friday before it."""
    days = {talk.day for task in tasks for talk in task.talks}
    days |= {change.day for task in tasks for change in task.changes if change.is_commit}
    last = date.fromisoformat(max((day for day in days if day < str(today)), default=str(today - timedelta(1))))
    friday = last - timedelta(last.weekday() - FRIDAY)
    return friday if friday < last and str(friday) in days else last


def tasks_in_progress(index: SiteIndex, today: date) -> list[TaskLine]:
    """The latest first."""
    day, closings = str(today), read_work(index).get("closed", {})
    tasks = [task for task in read_tasks(index, day, day) if task.project]
    return sorted(lines_in_progress(tasks, day, closings), key=lambda line: line.days[-1], reverse=True)


def read_projects(index: SiteIndex, today: date) -> list[PublishedProject]:
    """A build reads no clock, so the site's count of tasks in progress is that of its newest day."""
    projects = read_work(index)["projects"]
    lines = tasks_in_progress(index, today) if any(one["open"] for one in projects) else []
    counts = Counter(line.task.project.casefold() for line in lines)
    return [one | {"open": counts[one["name"].casefold()]} for one in projects]


def known_project(index: SiteIndex, wanted: str) -> str:
    """Its name in lower case."""
    return index.find_project(wanted).casefold()
