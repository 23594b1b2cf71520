"""Reports, tasks and projects, read from a site."""

from collections import Counter
from datetime import date, timedelta

from daymem.core.errors import DaymemError
from daymem.core.project_names import find_project
from daymem.core.shapes import Json
from daymem.core.writings import report_name
from daymem.search.when import read_when
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.report import Report, make_report
from daymem.site.shapes import PublishedProject, Work
from daymem.site.task_lines import DateRange, TaskLine, lines_in_progress
from daymem.site.tasks import Task, find_tasks

FRIDAY = 4


def read_work(index: SiteIndex) -> Work:
    if work := index.read_work():
        return work
    raise DaymemError(
        f"{index.site} has no list of projects. Let the sync finish, or run `daymem run` on the device that writes it."
    )


def read_tasks(index: SiteIndex, first: str = "", last: str = "9") -> list[Task]:
    """Return the tasks. A month's file that has not arrived is an error, since the report would look whole."""
    # A task reaches over any number of days, while a chat matters only on its own.
    if read_work(index)["hasWork"]:
        conversations = [conversation for conversation in index.conversations() if conversation["work"]]
    else:
        conversations = index.conversations(first, last)
    if index.faults:
        raise DaymemError(f"{index.site}: {index.faults[0]}. Let the sync finish, or run `daymem build`.")
    return find_tasks(conversations)


def _project_name(index: SiteIndex, typed: str) -> str:
    if not typed:
        return ""
    work = read_work(index)
    return find_project([project["name"] for project in work["projects"]], typed, named_folders(work))


def asked_range(index: SiteIndex, when: str, project: str, today: date) -> tuple[DateRange, str]:
    """Return the days and the project's name that a report is asked for: this week by default."""
    first, last = read_when(when.strip() or "this week", today)
    return DateRange(str(first), str(last), str(today)), _project_name(index, project)


def read_report(index: SiteIndex, when: str, project: str, today: date, facts_only: bool = False) -> Report:
    span, name = asked_range(index, when, project, today)
    written = {} if facts_only else index.read_written(report_name(span.first, span.last))
    tasks = read_tasks(index, span.first, span.last)
    return make_report(tasks, read_work(index), span, index.settings["language"], written, name)


def read_standup(index: SiteIndex, project: str, today: date) -> Json:
    name = _project_name(index, project)
    tasks = [task for task in _project_tasks(index, today) if name.casefold() in ("", task.project.casefold())]
    span = DateRange(str(_last_working_day(tasks, today)), str(today), str(today))
    reports = make_report(tasks, read_work(index), span, index.settings["language"], {}, name)["projects"]
    projects = [report | {"explored": [], "decided": []} for report in reports if report["done"] or report["open"]]
    return {"since": span.first, "projects": projects}


def _project_tasks(index: SiteIndex, today: date) -> list[Task]:
    return [task for task in read_tasks(index, str(today), str(today)) if task.project]


def _last_working_day(tasks: list[Task], today: date) -> date:
    """Return the last day on which the person did something. Work on a weekend does not hide the Friday before it."""
    days: set[str] = set()
    for task in tasks:
        days.update(talk.day for talk in task.talks)
        days.update(change.day for change in task.changes if change.is_commit)
    last = date.fromisoformat(max((day for day in days if day < str(today)), default=str(today - timedelta(1))))
    friday = last - timedelta(last.weekday() - FRIDAY)
    return friday if friday < last and str(friday) in days else last


def tasks_in_progress(index: SiteIndex, today: date) -> list[TaskLine]:
    """Return the tasks in progress, the latest first."""
    lines = lines_in_progress(_project_tasks(index, today), str(today), read_work(index).get("closed", {}))
    return sorted(lines, key=lambda line: line.days[-1], reverse=True)


def read_projects(index: SiteIndex, today: date) -> list[PublishedProject]:
    """Return the projects with today's count of open tasks. The site has its newest day's: a build reads no clock."""
    projects = read_work(index)["projects"]
    if not any(project["open"] for project in projects):
        return projects
    counts = Counter(line.task.project.casefold() for line in tasks_in_progress(index, today))
    return [project | {"open": counts[project["name"].casefold()]} for project in projects]


def known_project(index: SiteIndex, wanted: str) -> str:
    """Return the project's name in lower case."""
    return index.find_project(wanted).casefold()
