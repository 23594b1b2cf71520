"""Projects and what is open in them, gathered from the conversations of every month."""

from collections import Counter, defaultdict
from pathlib import Path

from daymem.publish.ledger import Ledger
from daymem.publish.months import Months
from daymem.site import paths
from daymem.site.conversations import each_once, project_of, still_open
from daymem.site.folder import SiteFolder
from daymem.site.shapes import DatedConversation, PublishedProject, Work


def gather_work(site: Path, months: Months, periods: dict[str, str], ledger: Ledger) -> Work:
    """Only months with work or open items are read, so a long diary of chats costs nothing here."""
    folder, conversations = SiteFolder(site), []
    for month, key in months.keys.items():
        unit = f"work/{month}"
        if not ledger.keep(unit, key) or ledger.findings(unit):
            found = [one for one in folder.read_conversations([month]) if one["work"] or one["open"]]
            ledger.record(unit, key, [], bool(found))
            conversations += found
    items = still_open(conversations)
    by_project: defaultdict[str, list[DatedConversation]] = defaultdict(list)
    for one in conversations:
        if project_of(one):
            by_project[one["project"].casefold()].append(one)
    open_counts = Counter(item["project"].casefold() for item in each_once(items))
    projects = [_project(group, open_counts[key]) for key, group in by_project.items()]
    projects.sort(key=lambda project: (project["last"], project["days"]), reverse=True)
    return Work(projects=projects, open=items, hasWork=any(one["work"] for one in conversations), periods=periods)


def _project(conversations: list[DatedConversation], open_items: int) -> PublishedProject:
    project = PublishedProject(
        name=conversations[-1]["project"],
        url=paths.project_page(conversations[-1]["project"]),
        first=conversations[0]["date"],
        last=conversations[-1]["date"],
        days=len({one["date"] for one in conversations}),
        conversations=len({one["session"] for one in conversations}),
        commits=sum(len(one["commits"]) for one in conversations),
        open=open_items,
    )
    if all(one.get("private") for one in conversations):
        project["private"] = True
    return project
