"""What the store holds of a project over some days, as far as it bears on git."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable
from operator import attrgetter
from typing import NamedTuple

from daymem.core.folders import is_absolute
from daymem.core.git_facts import GIT
from daymem.core.project_names import ProjectRef
from daymem.core.shapes import Action
from daymem.store.messages import DayLog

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
                if action.project_ref in refs:
                    self._add_action(action)

    def _add_action(self, action: Action) -> None:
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

    def visits_between(self, start: float, end: float) -> list[Visit]:
        key = attrgetter("moment")
        return self.visits[bisect_right(self.visits, start, key=key) : bisect_right(self.visits, end, key=key)]
