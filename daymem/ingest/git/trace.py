"""What the store holds of a project over some days, as far as it bears on git."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from daymem.core.folders import is_absolute
from daymem.core.git_facts import GIT
from daymem.core.project_names import ProjectRef
from daymem.core.shapes import Action, Message
from daymem.store.messages import DayLog


class Visit(NamedTuple):
    """A session was on a branch at that moment."""

    moment: float
    session: str
    branch: str


def is_for_git_to_judge(action: Action) -> bool:
    """An agent's commit, or its edit of a file in the project."""
    is_inside = action.kind == "edit" and not is_absolute(action.target)
    return action.ok and action.source != GIT and (is_inside or action.kind == "commit")


class Trace:
    def __init__(self, logs: Iterable[DayLog], refs: Container[ProjectRef]) -> None:
        self.edits: list[Action] = []
        self.commits: list[Action] = []  # as the logs show them
        self.facts: dict[str, Action] = {}  # from earlier readings, by id
        self.visits: list[Visit] = []  # in time order
        self._by_session: defaultdict[str, list[Visit]] = defaultdict(list)
        for log in logs:
            for message in (one for one in log.messages if one.project_ref in refs):
                self._add_visit(message)
            for action in (one for one in log.actions if one.project_ref in refs):
                if action.source == GIT:
                    self.facts[action.id] = action
                elif is_for_git_to_judge(action):
                    (self.edits if action.kind == "edit" else self.commits).append(action)

    def _add_visit(self, message: Message) -> None:
        visit = Visit(message.moment, message.session, message.branch)
        self.visits.append(visit)
        self._by_session[message.session].append(visit)

    def branch_of(self, action: Action) -> str:
        """Only messages carry one."""
        visits = self._by_session[action.session]
        at = bisect_right(visits, action.moment, key=lambda visit: visit.moment)
        return visits[max(at - 1, 0)].branch if visits else ""

    def visits_between(self, start: float, end: float) -> list[Visit]:
        first, last = (bisect_right(self.visits, at, key=lambda visit: visit.moment) for at in (start, end))
        return self.visits[first:last]
