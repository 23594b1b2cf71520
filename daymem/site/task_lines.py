"""How a task stands in a range of days: what of it landed then, and what was unfinished at its end."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from daymem.core.closings import Closing
from daymem.core.conversations import Commit
from daymem.core.git_facts import TaskRole
from daymem.site.shapes import DatedConversation
from daymem.site.task_names import branch_as_words, branches_in, logged_commits, opened_pulls, task_name, tickets_in
from daymem.site.tasks import GitChange, Talk, Task, TaskStatus

Section = Literal["done", "open", "explored"]
SMALL_WEIGHT, SMALL_FILES, LONG_SEARCH = 20, 2, 45  # the last in minutes
DAYS_IN_PROGRESS = 21  # after which a task that nobody has touched no longer is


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


@dataclass
class TaskLine:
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
        """All that its name and its facts come from."""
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
        return "helper" if changes and all(one.role == "helper" for one in changes) else "author"

    @property
    def branches(self) -> list[str]:
        return branches_in(self._all_changes, self.talks)

    @property
    def tickets(self) -> list[str]:
        return tickets_in(self._all_changes, self.talks)

    @property
    def pull_requests(self) -> dict[str, str]:
        """Each, such as "#118", with its address if that is known."""
        found: dict[str, str] = {}
        for change in self._all_changes:
            if change.pr and not found.get(change.pr):
                found[change.pr] = next((pull["url"] for pull in change.source.get("pulls", ())), "")
        # The log of `gh pr create` shows the address on any host. A branch may have had other pull requests before.
        for pull in opened_pulls(self.talks, self.branches):
            number = pull["url"].rpartition("/")[2]
            label = next((one for one in found if one[1:] == number), "")
            if label or (self.status != "merged" and self.branches and not self.lands_later):
                found[label or ("!" if "/merge_requests/" in pull["url"] else "#") + number] = pull["url"]
        return found

    @property
    def commits(self) -> list[Commit]:
        if self.status == "unknown":
            return logged_commits(self.talks)
        own = [one for one in self.changes if one.is_commit]
        squashed = {held for one in own for held in one.facts.get("holds", ())}
        shown = [one for one in own if one.id not in squashed]
        return [Commit(hash=one.hash, subject=one.source["commits"][0]["subject"]) for one in shown]

    @property
    def edited_paths(self) -> list[str]:
        """The most often edited first."""
        edits = sum((Counter(talk.conversation["edits"]) for talk in self.talks), Counter[str]())
        return [path for path, _ in edits.most_common()]

    @property
    def minutes(self) -> int:
        return round(sum(talk.minutes for talk in self.talks))

    def was_redone_by(self, day: str) -> bool:
        return bool(self.changes) and self.changes[-1].facts.get("redone", "9") <= day

    @property
    def is_small(self) -> bool:
        """A file or two, however long it took to find them; or little time and few files."""
        files = sum(one.facts.get("files", 0) for one in self.changes)
        return self.weight < SMALL_WEIGHT or (0 < files <= SMALL_FILES and self.minutes < LONG_SEARCH)

    @property
    def weight(self) -> int:
        """Time, and the size of the commits, since much is done outside any log."""
        if self.status == "talk":
            return self.minutes + sum(talk.conversation["weight"] for talk in self.talks) // 4
        commits = [one.facts["files"] for one in self.changes if one.is_commit and not one.facts.get("squashed")]
        held = {identity for one in self.changes for identity in one.facts.get("holds", ())}
        count = max(len(self.commits), 2 * len(held - {one.id for one in self.changes}))  # from other days
        return self.minutes + 5 * count + 2 * sum(min(files, 15) for files in commits)


def lines_of(task: Task, span: Span, is_closed: bool) -> Iterator[TaskLine]:
    """None, one or two: a part of it may have landed while the rest goes on."""
    talks = [one for one in task.talks if one.day <= span.last]
    if landed := [one for one in task.changes if one.landed and span.has(one.landed)]:
        days = set(filter(span.has, [*(one.day for one in landed), *(one.day for one in talks)]))
        days |= {one.landed for one in landed}
        yield TaskLine(task, "done", "merged", landed, [one for one in talks if not one.is_uncommitted], sorted(days))
    if not is_closed and span.first <= span.end and (line := _unfinished(task, span)):
        yield line
    recent = [one for one in talks if span.has(one.day)]
    if recent and not task.changes and task.status != "uncommitted":
        line = TaskLine(task, "done", task.status, [], recent, sorted({one.day for one in recent}))
        if task.status == "talk" and task.project:
            line.section = "explored"
        yield line


def lines_in_progress(tasks: Iterable[Task], day: str, closings: Mapping[str, Closing]) -> list[TaskLine]:
    """At the end of that day."""
    lines = (_unfinished(task, Span(day, day, day)) for task in tasks if not task.is_closed(closings))
    return list(filter(None, lines))


def _unfinished(task: Task, span: Span) -> TaskLine | None:
    end, talks = span.end, [one for one in task.talks if one.day <= span.end]
    to_come = [one for one in task.changes if one.state == "unmerged" or one.landed > end]
    commits = [one for one in to_come if one.is_commit and one.day <= end]
    if not commits:
        # Edits that wait for a commit now, or did then.
        later = {one.id for one in to_come}
        talks = [one for one in talks if one.is_uncommitted or later & one.conversation.get("heldBy", {}).keys()]
    days = sorted({one.day for one in commits} | {one.day for one in talks})
    if not days or not is_recent(days[-1], end):
        return None
    coming = [one for one in to_come if one not in commits and (one.is_landing or not commits)]
    is_squash_of_talk = not commits and any(one.is_landing and one.is_commit and one.branch for one in coming)
    status: TaskStatus = "unmerged" if commits or is_squash_of_talk else "uncommitted"
    return TaskLine(task, "open", status, commits, talks, days, coming)


def is_recent(touched: str, day: str) -> bool:
    """Whether a task that was last touched then is still in progress."""
    return date.fromisoformat(day) - date.fromisoformat(touched) <= timedelta(DAYS_IN_PROGRESS)


def whole_line(task: Task) -> TaskLine:
    """Over all its days, as a project's page shows it."""
    return TaskLine(task, "done", task.status, task.changes, task.talks, task.days)
