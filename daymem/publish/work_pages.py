"""Week and project pages, and the report at the head of a month.

Their conversations are read in the worker, and only for a page that has changed: its context holds a stamp of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.days import month_of, with_neighbours
from daymem.core.periods import period_range, week_name
from daymem.publish.page import Context, Page
from daymem.site import paths
from daymem.site.conversations import each_once, project_of
from daymem.site.folder import SiteFolder
from daymem.site.report import Item, ProjectReport, make_report
from daymem.site.shapes import DatedConversation, FullCard, Work

MOST_FILES, MOST_OPEN, MOST_DECISIONS = 12, 30, 30
MOST_LINES_IN_A_MONTH = 8  # of each kind, for each project


class Source(NamedTuple):
    """What a report or a project's page is made from."""

    first: str
    last: str
    months: list[str]
    work: Work  # only as far as it bears on the page
    stamp: str


class WorkPages:
    def __init__(self, work: Work, cards: dict[str, FullCard], stamps: dict[str, str]) -> None:
        self.work, self._cards, self._stamps = work, cards, stamps
        self.weeks: defaultdict[str, list[str]] = defaultdict(list)
        for day in cards:
            self.weeks[week_name(day)].append(day)

    def source(self, period: str, days: list[str]) -> Source:
        first, last = period_range(period)
        items = [item for item in self.work["open"] if first <= item["date"] <= last]
        written = {period: self.work["periods"][period]} if period in self.work["periods"] else {}
        work = Work(projects=[], open=items, hasWork=self.work["hasWork"], periods=written)
        return Source(first, last, list(dict.fromkeys(map(month_of, days))), work, self._stamp(days))

    def _stamp(self, days: list[str]) -> str:
        return files.digest([self._stamps[day] for day in days])

    def pages(self) -> Iterator[Page]:
        for before, week, after in with_neighbours(list(self.weeks)):
            context: Context = {"week": week, "previous": before, "next": after}
            context["days"] = [{"date": day, "title": self._cards[day]["title"]} for day in self.weeks[week]]
            yield Page(paths.week_page(week), "week.html", context | {"source": self.source(week, self.weeks[week])})
        days_of = defaultdict(list)
        for day, card in self._cards.items():
            for name in card["projects"]:
                days_of[name.casefold()].append(day)
        for project in self.work["projects"]:
            key = project["name"].casefold()
            days, items = days_of[key], [item for item in self.work["open"] if item["project"].casefold() == key]
            work = Work(projects=[project], open=items, hasWork=True, periods={})
            source = Source(days[0], days[-1], list(dict.fromkeys(map(month_of, days))), work, self._stamp(days))
            yield Page(project["url"], "project.html", {"project": project, "source": source})
        yield Page("projects.html", "projects.html", {"projects": self.work["projects"]})


def from_source(site: Path, template: str, source: Source) -> Context:
    conversations = SiteFolder(site).read_conversations(source.months, source.first, source.last)
    if template == "project.html":
        name = source.work["projects"][0]["name"].casefold()
        return _project_view([one for one in conversations if project_of(one).casefold() == name], source.work)
    report = make_report(conversations, source.work, source.first, source.last)
    if template == "month.html":
        report["projects"] = [_in_brief(project) for project in report["projects"]]
    return {"report": report}


def _in_brief(project: ProjectReport) -> ProjectReport:
    weightiest = sorted(project["done"], key=lambda item: -item["weight"])[:MOST_LINES_IN_A_MONTH]
    return ProjectReport(
        name=project["name"],
        done=[item for item in project["done"] if item in weightiest],
        decided=project["decided"][-MOST_LINES_IN_A_MONTH:],
        open=project["open"][-MOST_LINES_IN_A_MONTH:],
    )


def _project_view(conversations: list[DatedConversation], work: Work) -> Context:
    edits: Counter[str] = Counter()
    for one in conversations:
        edits.update(one["edits"])
    decided = [Item(text=text, date=one["date"], url=one["url"]) for one in conversations for text in one["decided"]]
    return {
        "conversations": conversations,
        "open": each_once(work["open"])[::-1][:MOST_OPEN],
        "decided": decided[::-1][:MOST_DECISIONS],
        "files": edits.most_common(MOST_FILES),
    }
