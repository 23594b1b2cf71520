"""Projects and their tasks, gathered from the conversations of every day."""

from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from daymem.core.closings import Closing
from daymem.publish.batches import Batches
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.shapes import PublishedProject, Work
from daymem.site.task_lines import lines_in_progress, whole_line
from daymem.site.tasks import Task, find_tasks


class GatheredWork(NamedTuple):
    work: Work
    tasks: list[Task]  # for the person's own pages
    public_tasks: list[Task]  # for reports: as they are without private conversations
    newest_day: str
    reports: dict[str, str]  # by the name of each that a model has written, a hash of its lines


def gather_work(
    site: Path,
    batches: Batches,
    periods: dict[str, str],
    closings: dict[str, Closing],
    reports: dict[str, str],
) -> GatheredWork:
    """Only batches with work are read, so a long diary of chats costs nothing here."""
    with_work = [name for name, batch in batches.by_name.items() if batch.findings.has_work]
    conversations = [conversation for conversation in SiteFolder(site).read_batches(with_work) if conversation["work"]]
    public = [conversation for conversation in conversations if not conversation.get("private")]
    tasks = find_tasks(conversations)
    public_tasks = tasks if len(public) == len(conversations) else find_tasks(public)
    newest_day = batches.cards[-1]["date"] if batches.cards else ""
    projects = []
    public_by_project = by_project(public_tasks)
    for key, its_tasks in by_project(tasks).items():
        projects.append(_project(its_tasks, public_by_project.get(key, []), newest_day, closings))
    projects.sort(key=lambda project: (project["last"], project["days"]), reverse=True)
    work = Work(projects=projects, hasWork=bool(conversations), periods=periods, closed=closings)
    return GatheredWork(work, tasks, public_tasks, newest_day, reports)


def by_project(tasks: list[Task]) -> dict[str, list[Task]]:
    """Group tasks by their project's name, case-folded."""
    found = defaultdict(list)
    for task in tasks:
        if task.project:
            found[task.project.casefold()].append(task)
    return found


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
