"""A project's conversations and tasks, and which of them belong to one checkout."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from typing import NamedTuple

import msgspec

from daymem.core.conversations import TRUNKS, group_by, start_and_end
from daymem.core.days import month_of
from daymem.core.git_facts import GIT
from daymem.diary.endings import Ending
from daymem.site.index import SiteIndex
from daymem.site.shapes import DatedConversation
from daymem.site.tasks import Task, find_tasks, is_feature_branch

DAYS_LOOKED_AT = 60  # before the project's last, and before the branch's
DAYS_ON_THE_TRUNK = 3  # of the project's working days. An older conversation there is not where the person left off
MOST_LOOKED_AT = 12  # conversations on a trunk, to find one that was held in the checkout


class Workplace(NamedTuple):
    """What is known of the checkout that asks."""

    branch: str  # empty for a detached HEAD
    folder_name: str = ""
    created_at: float = 0  # when its branch was begun, in Unix seconds
    holds: Callable[[str], bool] = lambda _: False  # whether a folder is a part of it
    still_uncommitted: Callable[[list[str]], list[str]] = lambda paths: paths


class OwnWork(msgspec.Struct):
    """What the diary has of a workplace."""

    conversations: list[DatedConversation]  # the latest first
    task: Task | None = None
    earlier_task: Task | None = None  # merged from a branch of the same name
    unmerged: Ending | None = None  # the latest on this device, if the diary has nothing as late


def read_project(index: SiteIndex, name: str, today: date, branch: str = "") -> list[DatedConversation]:
    """Return a project's recent conversations up to today, and those of a branch however old. `name` is folded."""
    days = sorted({unit.day for unit in index.units if unit.day <= str(today) and unit.project.casefold() == name})
    if not days:
        return []

    def between(first: str, last: str) -> list[DatedConversation]:
        months = dict.fromkeys(month_of(day) for day in days if first <= day <= last)
        return [row for row in index.read_conversations(months, first, last) if row["project"].casefold() == name]

    first = days_before(days[-1], DAYS_LOOKED_AT)
    recent = between(first, days[-1])
    if not is_feature_branch(branch) or any(row["branch"] == branch for row in recent):
        return recent
    older = between(days[0], days_before(first, 1))
    if on_branch := [row["date"] for row in older if row["branch"] == branch]:
        first = days_before(on_branch[-1], DAYS_LOOKED_AT)
    return [row for row in older if row["date"] >= first] + recent


def days_before(day: str, count: int) -> str:
    return str(date.fromordinal(max(1, date.fromisoformat(day).toordinal() - count)))


class ProjectWork:
    def __init__(
        self,
        conversations: list[DatedConversation],
        has_work: bool,
        read_endings: Callable[[str], list[Ending]],
        unmerged: list[Ending],
        lacks_files: Callable[[], bool],
    ) -> None:
        """`conversations` are in time order. Without `has_work` they are all chats. `read_endings` takes a day.

        `unmerged` are the endings that this device has sent, and which are in no conversation yet.
        """
        self.lacks_files = lacks_files
        self._unmerged = sorted(unmerged, key=lambda ending: -ending.last_moment)
        self.name = conversations[-1]["project"]
        self.last_day = conversations[-1]["date"]
        branches = {conversation["branch"] for conversation in conversations}
        self.branches = sorted({*TRUNKS, *branches, *(ending.branch for ending in unmerged)})
        self.tasks = find_tasks(conversation for conversation in conversations if conversation["work"] or not has_work)
        self._has_work = has_work
        self._read_endings = read_endings
        talks = [conversation for conversation in conversations if conversation["source"] != GIT]
        self._talks = sorted(talks, key=_end, reverse=True)

    def folders_on(self, branch: str) -> list[str]:
        """Return where the latest conversations on a trunk or a detached HEAD were held, the latest first."""
        endings: list[Ending | None] = [ending for ending in self._unmerged if ending.branch in (branch, "")]
        endings += [self._ending_of(talk, talk["branch"]) for talk in self._talks_off_features(branch)]
        return list(dict.fromkeys(ending.folder for ending in endings if ending and ending.folder))

    def merged_until(self, branch: str) -> float:
        """Return the last moment of a merged branch, after which one of its name is another. 0 if it is not merged."""
        task = self._task_with_commits.get(branch)
        if not task or task.status != "merged":
            return 0
        return max(map(_end, [*(change.source for change in task.changes), *self._talks_by_branch[branch]]))

    @cached_property
    def _talks_by_branch(self) -> dict[str, list[DatedConversation]]:
        return group_by(self._talks, lambda talk: talk["branch"])

    @cached_property
    def _task_with_commits(self) -> dict[str, Task]:
        """By branch: the task that is not merged, or else the latest. A name such as `fix` is used again and again."""
        tasks: dict[str, Task] = {}
        with_commits = [task for task in self.tasks if task.changes]
        for task in sorted(with_commits, key=lambda task: (task.status == "unmerged", _last_change(task))):
            tasks |= {change.branch: task for change in task.changes}
        return tasks

    @cached_property
    def _main_tasks(self) -> dict[tuple[str, str], Task]:
        """By session and day: the task that it left uncommitted, or else the one that it spent most on."""
        shares = [(talk, task) for task in self.tasks for talk in task.talks]
        shares.sort(key=lambda share: (share[0].is_uncommitted, share[0].minutes))
        return {(talk.conversation["session"], talk.day): task for talk, task in shares}

    def _task_of(self, conversation: DatedConversation) -> Task | None:
        return self._main_tasks.get((conversation["session"], conversation["date"]))

    def own_work(self, place: Workplace | None) -> OwnWork:
        own = self._merged_work(place)
        latest = next((ending for ending in self._unmerged if _has_ended_in(ending, place)), None)
        others = [talk for talk in own.conversations if latest and talk["session"] != latest.session]
        if latest and all(_end(talk) < latest.last_moment for talk in others):
            own.unmerged = latest
        return own

    def _merged_work(self, place: Workplace | None) -> OwnWork:
        if place and is_feature_branch(place.branch):
            return self._work_on_feature(place)
        if place:
            talks = self._talks_off_features(place.branch)
            here = [talk for talk in talks if self._was_held_in(talk, place)]
            # Another clone's trunk is still this branch. Another detached HEAD has nothing to do with this one.
            talks = here or [talk for talk in talks if place.branch and talk["branch"] == place.branch]
        else:
            talks = list(filter(self._is_about_work, self._talks))
        return OwnWork(talks, self._task_of(talks[0]) if talks else None)

    def _work_on_feature(self, place: Workplace) -> OwnWork:
        talks = self._talks_by_branch[place.branch]
        task = self._task_with_commits.get(place.branch)
        if not task:
            tasks = filter(None, map(self._task_of, talks))  # a question on the way is not the branch's task
            return OwnWork(talks, max(tasks, key=lambda task: task.status != "talk", default=None))
        its_talks = [talk.conversation for talk in task.talks]
        if task.status == "merged":
            merged_at = _last_change(task)
            is_reused = place.created_at > merged_at
            if is_reused:
                later = [talk for talk in talks if _end(talk) > place.created_at]
            else:
                later = [talk for talk in talks if _end(talk) > merged_at and talk["work"] and talk not in its_talks]
            if is_reused or later:
                new_task = self._task_of(later[0]) if later else None
                return OwnWork(later, None if new_task is task else new_task, task)
        went_elsewhere = [talk for talk in its_talks if talk["branch"] != place.branch]
        return OwnWork(sorted(talks + went_elsewhere, key=_end, reverse=True), task)

    def _talks_off_features(self, branch: str) -> list[DatedConversation]:
        """Return the latest conversations on a trunk, and those whose branch is unknown, as on a detached HEAD."""
        talks = [talk for talk in self._talks if talk["branch"] in (branch, "") and self._is_about_work(talk)]
        if branch and talks:
            since = sorted({talk["date"] for talk in self._talks})[-DAYS_ON_THE_TRUNK:][0]
            recent = [talk for talk in talks if talk["date"] >= since and not self._went_on_elsewhere(talk)]
            talks = [talk for talk in talks if talk.get("uncommitted") or talk in recent]
        return talks[:MOST_LOOKED_AT] if branch else talks

    def _went_on_elsewhere(self, talk: DatedConversation) -> bool:
        """Whether work that began on the trunk has moved to a branch, and was not brought back in this conversation."""
        task = self._task_of(talk)
        if not task or not any(is_feature_branch(change.branch) for change in task.changes):
            return False
        return task.status == "unmerged" or any(_end(other.conversation) > _end(talk) for other in task.talks)

    def _is_about_work(self, talk: DatedConversation) -> bool:
        """A personal question may be asked in a project's folder. But a request with no answer had no time to show."""
        if talk["work"] or not self._has_work:
            return True
        ending = self._ending_of(talk, talk["branch"]) if talk is self._talks[0] else None
        return ending is not None and ending.first_message == talk["message"] and not ending.answer

    def _was_held_in(self, talk: DatedConversation, place: Workplace) -> bool:
        ending = self._ending_of(talk, talk["branch"])
        return ending is not None and place.holds(ending.folder)

    def _ending_of(self, talk: DatedConversation, branch: str) -> Ending | None:
        for ending in self._read_endings(talk["date"]):
            is_same_talk = ending.session == talk["session"] and ending.project in (talk["project"], "")
            if is_same_talk and ending.branch == branch:
                return ending
        return None

    def last_ending(self, own: OwnWork, place: Workplace | None) -> Ending | None:
        """A conversation that has gone on to another branch is quoted as it left this one."""
        if own.unmerged:
            return own.unmerged
        ending = None
        for talk in own.conversations:
            ending = self._ending_of(talk, place.branch) if place else None
            if not ending and not (place and is_feature_branch(talk["branch"])) and self._task_of(talk) is own.task:
                ending = self._ending_of(talk, talk["branch"])  # its edits were carried over, or made in a worktree
            if ending:
                break
        if not ending and own.conversations:  # they were all on a branch of another name
            ending = self._ending_of(own.conversations[0], own.conversations[0]["branch"])
        if ending and not ending.request:  # the turn ran past midnight
            for other in self._read_endings(days_before(ending.day, 1)):
                if other.session == ending.session and other.project == ending.project:
                    ending = msgspec.structs.replace(ending, request=other.request)
        return ending


def _has_ended_in(ending: Ending, place: Workplace | None) -> bool:
    if not place:
        return True
    if is_feature_branch(place.branch):
        return ending.branch == place.branch
    return ending.branch in (place.branch, "") and place.holds(ending.folder)


def _end(conversation: DatedConversation) -> float:
    return start_and_end(conversation)[1]


def _last_change(task: Task) -> float:
    return max(_end(change.source) for change in task.changes)
