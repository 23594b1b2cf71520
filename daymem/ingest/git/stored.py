"""The store's side of reading git: what it holds of a project, and the way in for what git says."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable
from datetime import date
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from daymem.core import files
from daymem.core.folders import is_absolute
from daymem.core.git_facts import GIT, GitFacts, comparable_facts
from daymem.core.project_names import ProjectRef
from daymem.core.shapes import Action
from daymem.ingest.git.watch import GitCache
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.store.arrivals import Arrival
from daymem.store.catalog import Catalog
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day

DAY = 24 * 3600  # seconds
DAYS_BACK = 30  # before the oldest commit or edit that is new, where a reading of the history starts


class Visit(NamedTuple):
    """A session was on a branch at that moment."""

    moment: float
    session: str
    branch: str


def is_waiting(edit: Action) -> bool:
    """Whether an edit has not been judged yet, or was last seen waiting for a commit."""
    return not edit.git or edit.git["state"] == "uncommitted"


class Trace:
    def __init__(self, logs: Iterable[DayLog], refs: Container[ProjectRef]) -> None:
        self.edits: list[Action] = []  # of files in the project
        self.commits: list[Action] = []  # as the logs show them
        self.facts: dict[str, Action] = {}  # from earlier readings, by id
        self.visits: list[Visit] = []  # in time order
        self._by_session: defaultdict[str, list[Visit]] = defaultdict(list)
        for log in logs:
            for message in log.messages:
                if message.project_ref in refs:
                    visit = Visit(message.moment, message.session, message.branch)
                    self.visits.append(visit)
                    self._by_session[message.session].append(visit)
            for action in log.actions:
                if action.project_ref not in refs:
                    continue
                if action.source == GIT:
                    self.facts[action.id] = action
                elif action.ok and action.kind == "commit":
                    self.commits.append(action)
                elif action.ok and action.kind == "edit" and not is_absolute(action.target):
                    self.edits.append(action)

    def branch_of(self, action: Action) -> str:
        """Return the branch of the session's last message before the action, since only messages name one."""
        visits = self._by_session[action.session]
        after = bisect_right(visits, action.moment, key=attrgetter("moment"))
        return visits[max(after - 1, 0)].branch if visits else ""

    def next_branch_of(self, action: Action) -> str:
        """Return the first other branch that the session was on after the action, or nothing."""
        branch = self.branch_of(action)
        later = (visit.branch for visit in self._by_session[action.session] if visit.moment > action.moment)
        return next((name for name in later if name != branch), "")

    def visits_between(self, start: float, end: float) -> list[Visit]:
        key = attrgetter("moment")
        return self.visits[bisect_right(self.visits, start, key=key) : bisect_right(self.visits, end, key=key)]


class Recorder:
    """What the readers of all projects share. It stores only what is news, and the caller flushes `intake`."""

    def __init__(self, store: Store, catalog: Catalog, first_day: str, cache: GitCache) -> None:
        self.intake = Intake(store)
        self.now = time.time()
        self.clock = store.settings.clock
        self.first_day = first_day
        self.cache = cache
        self.waiting_days: set[str] = set()
        self._store_id = store.identity.id
        self._catalog = catalog
        self._read_day = lru_cache(maxsize=2 * DAYS_BACK)(partial(read_day, store))
        changed = store.day_stamps("actions").items() - cache.days.items()
        self._due_days = {*cache.waiting_days, *dict(changed)}  # whose actions git may have news about

    def trace(self, refs: list[ProjectRef], since: str = "9") -> Trace:
        """Read a project's days that are due, and all its days from `since` on."""
        days = []
        for day, record in self._catalog.days.items():
            if (day >= since or day in self._due_days) and not set(refs).isdisjoint(record.projects):
                days.append(day)
        return Trace(map(self._read_day, days), refs)

    def observer(self, *folder: str) -> str:
        """Return the `by` of a fact: a hash for this store, or for its view of the clone in a folder."""
        return files.digest(self._store_id, *folder, length=8)

    def annotate(self, action: Action, facts: GitFacts) -> None:
        """Store what became of an agent's edit or commit."""
        if not action.git or comparable_facts(action.git) != facts:
            self.admit(action, facts, self.observer())

    def admit(self, action: Action, facts: GitFacts, observer: str) -> None:
        seen = replace(action, git=facts | {"by": observer, "at": self.now})
        self.intake.admit(Arrival(seen), [], Reporter(Path(action.project)), action.day)

    def on_a_kept_day(self, action: Action, facts: GitFacts) -> Action | None:
        """Move a commit from before the diary's first day to the day that it landed, unless a merge tells of it."""
        if action.moment > self.now + DAY:
            return None
        if action.day >= self.first_day and action.day not in self.intake.tombstones.expired:
            return action
        if "landed" not in facts or "pr" in facts or self.intake.tombstones.covers(action):
            return None
        delay = date.fromisoformat(facts["landed"]) - date.fromisoformat(action.day)
        return replace(action, time=action.time + delay)
