"""How a task stands in a range of days: what of it landed then, and what was unfinished at its end."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from daymem.core.closings import Closing
from daymem.core.conversations import Commit
from daymem.core.git_facts import TaskRole
from daymem.site.shapes import DatedConversation
from daymem.site.task_names import branch_as_words, branches_in, logged_commits, opened_pulls, task_name, tickets_in
from daymem.site.tasks import GitChange, Talk, Task, TaskStatus

Section = Literal["done", "open", "explored"]
SMALL_WEIGHT, SMALL_FILES = 20, 2
LONG_SEARCH = 45  # minutes
DAYS_IN_PROGRESS = 21  # a task that nobody has touched for longer is no longer in progress


class Span(NamedTuple):
    first: str
    last: str
    now: str  # today; or the diary's newest day, since a build reads no clock

    @property
    def end(self) -> str:
        return min(self.last, self.now)

    @property
    def days(self) -> int:
        return (date.fromisoformat(self.last) - date.fromisoformat(self.first)).days + 1

    @property
    def is_long(self) -> bool:
        return self.days > 14

    def has(self, day: str) -> bool:
        return self.first <= day <= self.last


class TaskLine(msgspec.Struct, dict=True):
    """A task, as far as one line of a report or a page tells of it."""

    task: Task
    section: Section
    status: TaskStatus  # as it was at the end of the range
    changes: list[GitChange]  # that it tells of
    talks: list[Talk]
    days: list[str]
    lands_later: Sequence[GitChange] = ()  # the merges that have landed it since

    @property
    def _all_changes(self) -> list[GitChange]:
        return [*self.changes, *self.lands_later]

    @property
    def members(self) -> list[DatedConversation]:
        """The conversations that its name and its facts come from."""
        return [change.source for change in self._all_changes] + [talk.conversation for talk in self.talks]

    @cached_property
    def name(self) -> str:
        return task_name(self._all_changes, self.talks)

    @property
    def is_named_by_branch(self) -> bool:
        return self.name in map(branch_as_words, self.branches) and not self.pull_requests

    @property
    def role(self) -> TaskRole:
        changes = self._all_changes
        return "helper" if changes and all(change.role == "helper" for change in changes) else "author"

    @property
    def branches(self) -> list[str]:
        return branches_in(self._all_changes, self.talks)

    @property
    def tickets(self) -> list[str]:
        return tickets_in(self._all_changes, self.talks)

    @property
    def pull_requests(self) -> dict[str, str]:
        """The address of each pull request, if that is known, by a label such as "#118"."""
        urls: dict[str, str] = {}
        for change in self._all_changes:
            if change.pr and not urls.get(change.pr):
                urls[change.pr] = next((pull["url"] for pull in change.source.get("pulls", ())), "")
        # The log of `gh pr create` shows the address on any host. A branch may have had other pull requests before.
        for pull in opened_pulls(self.talks, self.branches):
            number = pull["url"].rpartition("/")[2]
            if known := [label for label in urls if label[1:] == number]:
                urls[known[0]] = pull["url"]
            elif self.status != "merged" and self.branches and not self.lands_later:
                sign = "!" if "/merge_requests/" in pull["url"] else "#"
                urls[sign + number] = pull["url"]
        return urls

    @property
    def commits(self) -> list[Commit]:
        if self.status == "unknown":
            return logged_commits(self.talks)
        commits = [change for change in self.changes if change.is_commit]
        squashed = _ids_landed_by(commits)
        shown = [commit for commit in commits if commit.id not in squashed]
        return [Commit(hash=commit.hash, subject=commit.source["commits"][0]["subject"]) for commit in shown]

    @property
    def edited_paths(self) -> list[str]:
        """The edited files, the most often edited first."""
        edits = sum((Counter(talk.conversation["edits"]) for talk in self.talks), Counter[str]())
        return [path for path, _ in edits.most_common()]

    @property
    def minutes(self) -> int:
        return round(sum(talk.minutes for talk in self.talks))

    def was_redone_by(self, day: str) -> bool:
        return bool(self.changes) and self.changes[-1].facts.get("redone", "9") <= day

    @property
    def is_small(self) -> bool:
        """Whether it weighs little, or changed a file or two that did not take long to find."""
        files = sum(change.facts.get("files", 0) for change in self.changes)
        return self.weight < SMALL_WEIGHT or (0 < files <= SMALL_FILES and self.minutes < LONG_SEARCH)

    @property
    def weight(self) -> int:
        """Its time, plus the number and size of its commits, since much is done outside any log."""
        if self.status == "talk":
            return self.minutes + sum(talk.conversation["weight"] for talk in self.talks) // 4
        files = [change.facts.get("files", 0) for change in self.changes if not change.facts.get("squashed")]
        from_other_days = _ids_landed_by(self.changes) - {change.id for change in self.changes}
        commits = max(len(self.commits), 2 * len(from_other_days))
        return self.minutes + 5 * commits + 2 * sum(min(count, 15) for count in files)


def _ids_landed_by(changes: list[GitChange]) -> set[str]:
    return set().union(*(change.facts.get("holds", ()) for change in changes))


def _days_of(*members: GitChange | Talk) -> list[str]:
    return sorted({member.day for member in members})


def lines_of(task: Task, span: Span, is_closed: bool) -> Iterator[TaskLine]:
    """Yield up to two lines for a task: a part of it may have landed while the rest goes on."""
    if landed := [change for change in task.changes if change.landed and span.has(change.landed)]:
        days = {change.landed for change in landed}.union(filter(span.has, _days_of(*landed, *task.talks)))
        talks = [talk for talk in task.talks if talk.day <= span.last and not talk.is_uncommitted]
        yield TaskLine(task, "done", "merged", landed, talks, sorted(days))
    if not is_closed and span.first <= span.end and (line := _unfinished(task, span.end)):
        yield line
    recent = [talk for talk in task.talks if span.has(talk.day)]
    if recent and not task.changes and task.status != "uncommitted":
        section: Section = "explored" if task.status == "talk" and task.project else "done"
        yield TaskLine(task, section, task.status, [], recent, _days_of(*recent))


def lines_in_progress(tasks: Iterable[Task], day: str, closings: Mapping[str, Closing]) -> list[TaskLine]:
    """Return a line for each task that was in progress at the end of that day."""
    return list(filter(None, (_unfinished(task, day) for task in tasks if not task.is_closed(closings))))


def _unfinished(task: Task, day: str) -> TaskLine | None:
    talks = [talk for talk in task.talks if talk.day <= day]
    unlanded = [change for change in task.changes if change.state == "unmerged" or change.landed > day]
    commits = [change for change in unlanded if change.is_commit and change.day <= day]
    status: TaskStatus = "unmerged"
    if commits:
        lands_later = [change for change in unlanded if change.is_landing and change not in commits]
    else:
        lands_later = unlanded
        # Only the talks whose edits wait for a commit now, or did then.
        later_ids = {change.id for change in unlanded}
        talks = [talk for talk in talks if talk.is_uncommitted or later_ids & set(talk.conversation.get("heldBy", ()))]
        # A squash of a branch shows that there were commits, although they are gone.
        if not any(change.is_landing and change.is_commit and change.branch for change in unlanded):
            status = "uncommitted"
    days = _days_of(*commits, *talks)
    if not days or not is_recent(days[-1], day):
        return None
    return TaskLine(task, "open", status, commits, talks, days, lands_later)


def is_recent(touched: str, day: str) -> bool:
    """Whether a task that was last touched then is still in progress on `day`."""
    return date.fromisoformat(day) - date.fromisoformat(touched) <= timedelta(DAYS_IN_PROGRESS)


def whole_line(task: Task) -> TaskLine:
    """Return the line for all of a task's days, as a project's page shows it."""
    return TaskLine(task, "done", task.status, task.changes, task.talks, task.days)
