"""Reports and projects, read from a site."""

from datetime import date

from daymem.core.errors import DaymemError
from daymem.core.project_names import find_project
from daymem.search.when import read_span
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.report import Report, make_report
from daymem.site.shapes import Work


def read_work(index: SiteIndex) -> Work:
    if work := index.read_work():
        return work
    raise DaymemError(
        f"{index.site} has no list of projects. Let the sync finish, or run `daymem run` on the device that writes it."
    )


def read_report(index: SiteIndex, when: str, project: str, today: date) -> Report:
    """This week by default. A month's file that has not arrived is an error: the report would look whole."""
    work = read_work(index)
    first, last = (day.isoformat() for day in read_span(when.strip() or "this week", today))
    name = find_project([one["name"] for one in work["projects"]], project, named_folders(work)) if project else ""
    conversations = index.conversations(first, last)
    if index.faults:
        raise DaymemError(f"{index.site}: {index.faults[0]}. Let the sync finish, or run `daymem build`.")
    return make_report(conversations, work, first, last, name)


def known_project(index: SiteIndex, wanted: str) -> str:
    """Its name in lower case."""
    return index.find_project(wanted).casefold()
