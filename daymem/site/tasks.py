"""Tasks: the pieces of work that commits and conversations add up to. Only facts join them, never their wording."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.core.closings import Closing
from daymem.core.conversations import TRUNKS, start_and_end
from daymem.core.git_facts import GIT, GitFacts, GitState, TaskRole, change_id_of, is_later
from daymem.site.conversations import project_of
from daymem.site.shapes import DatedConversation
from daymem.site.tickets import tickets_of

TaskStatus = Literal["merged", "unmerged", "uncommitted", "unknown", "talk", "reverted"]
ID_LENGTH = 8
DAYS_BEFORE_A_COMMIT = 14  # within which talk on its branch is taken to be about it

Key = tuple[str, ...]  # what the members of a task have in common


@dataclass(slots=True)
class GitChange:
    """A commit or a merge."""

    id: str
    hash: str
    title: str  # without the number of its pull request
    branch: str
    state: GitState
    landed: str  # the day; empty unless it has
    facts: GitFacts
    source: DatedConversation

    @property
    def day(self) -> str:
        return self.source["date"]

    @property
    def is_landing(self) -> bool:
        """A merge or a squash."""
        return "holds" in self.facts

    @property
    def is_commit(self) -> bool:
        """One of the person's. A squash is, if they made it."""
        return "files" in self.facts

    @property
    def pr(self) -> str:
        return self.facts.get("pr", "")

    @property
    def role(self) -> TaskRole:
        return self.facts.get("role", "author")


class Talk(NamedTuple):
    """A conversation, as far as it went into one task."""

    conversation: DatedConversation
    minutes: float
    is_uncommitted: bool = False

    @property
    def day(self) -> str:
        return self.conversation["date"]

    @property
    def is_unchecked(self) -> bool:
        """It changed something, and no repository has said what became of that."""
        one = self.conversation
        return bool(one["edits"] or one["commits"]) and ("heldBy" not in one or "absent" in one)


@dataclass
class Task:
    project: str
    changes: list[GitChange] = field(default_factory=list)  # oldest first, like the next
    talks: list[Talk] = field(default_factory=list)

    @property
    def members(self) -> list[DatedConversation]:
        return [one.source for one in self.changes] + [one.conversation for one in self.talks]

    @property
    def ids(self) -> list[str]:
        """The first is the one that is shown. Tasks grow together, so it goes on answering to those of its parts."""
        commits = sorted(self.changes, key=lambda one: not one.is_commit)
        own = [one.conversation for one in self.talks if one.is_uncommitted or not self.changes]
        ids = [one.id for one in commits] + [files.digest(one["session"], one["start"]) for one in own]
        return [identity[:ID_LENGTH] for identity in ids]

    @property
    def status(self) -> TaskStatus:
        states = {one.state for one in self.changes}
        if "unmerged" in states:
            return "unmerged"
        if any(talk.is_uncommitted for talk in self.talks):
            return "uncommitted"
        if states:
            return "merged" if "merged" in states else "reverted"
        return "unknown" if any(talk.is_unchecked for talk in self.talks) else "talk"

    @property
    def is_unfinished(self) -> bool:
        return self.status in ("unmerged", "uncommitted")

    @property
    def days(self) -> list[str]:
        landed = [one.landed for one in self.changes if one.landed]
        return sorted({*landed, *(one["date"] for one in self.members)})

    @property
    def last_moment(self) -> float:
        return max(start_and_end(one)[1] for one in self.members)

    def is_closed(self, closings: Mapping[str, Closing]) -> bool:
        until = max((closings[one]["until"] for one in self.ids if one in closings), default=0) if closings else 0
        return bool(until) and self.last_moment <= until


def find_tasks(conversations: Iterable[DatedConversation]) -> list[Task]:
    """`conversations` stand in time order. Those of no project get tasks too."""
    by_project = defaultdict(list)
    for one in conversations:
        by_project[project_of(one).casefold()].append(one)
    return [task for its_own in by_project.values() for task in _Grouping(its_own).tasks()]


class _Grouping:
    """Of one project."""

    def __init__(self, conversations: list[DatedConversation]) -> None:
        self._project = project_of(conversations[-1])
        self._talk = [one for one in conversations if one["source"] != GIT]
        self._changes = _changes_in(conversations)
        self._tasks: dict[Key, Task] = {}
        self._task_of: dict[str, Task] = {}  # by the id of a change
        self._on_branch: defaultdict[str, list[Task]] = defaultdict(list)

    def tasks(self) -> list[Task]:
        for key, changes in self._group_changes().items():
            task = self._task(_ticket_key(changes) or key)
            task.changes = sorted(task.changes + changes, key=lambda one: one.source["start"])
            self._task_of |= dict.fromkeys((one.id for one in changes), task)
            for branch in {one.branch for one in changes} - {""}:
                self._on_branch[branch].append(task)
        for conversation in self._talk:
            self._add_talk(conversation)
        return list(self._tasks.values())

    def _task(self, key: Key) -> Task:
        return self._tasks.setdefault(key, Task(self._project))

    def _group_changes(self) -> dict[Key, list[GitChange]]:
        """By the merge that landed them, else by their branch, their conversation, or the commit that they follow."""
        landings = {held: one for one in self._changes.values() for held in one.facts.get("holds", ())}
        sources, keys, groups = self._main_conversations(), dict[str, Key](), defaultdict(list)
        for change in self._changes.values():
            key: Key = ("commit", change.id)
            if landing := (change if change.is_landing else landings.get(change.id)):
                key = ("landing", landing.id)
                if change.state == "unmerged":  # it was last seen by a clone that is behind
                    change = replace(change, state=landing.state, landed=landing.landed)
            elif change.pr:
                key = ("pull request", change.pr)
            elif change.branch:
                key = ("branch", change.branch)
            elif source := sources.get(change.id):
                key = ("conversation", source["session"], source["date"])
            elif (earlier := keys.get(change.facts.get("follows", ""))) and earlier[0] == "commit":
                key = earlier
            keys[change.id] = key
            groups[key].append(change)
        return groups

    def _main_conversations(self) -> dict[str, DatedConversation]:
        """By the id of a commit, the one that it holds most of."""
        claims = [(count, identity, one) for one in self._talk for identity, count in one.get("heldBy", {}).items()]
        return {identity: one for _, identity, one in sorted(claims, key=lambda claim: claim[0])}

    def _add_talk(self, one: DatedConversation) -> None:
        """Its time is shared among the tasks that its edits went into."""
        shares: Counter[int] = Counter()
        tasks, waiting = {}, None
        for identity, count in one.get("heldBy", {}).items():
            if task := self._task_of.get(identity):
                tasks[id(task)] = task
                shares[id(task)] += count
        if one.get("uncommitted"):
            waiting = self._task_on_branch(one, is_waiting=True) or self._own_task(one)
            tasks[id(waiting)] = waiting
            shares[id(waiting)] += len(one["uncommitted"])
        if not tasks:
            task = self._task_on_branch(one, is_waiting=False) or self._own_task(one)
            tasks[id(task)], shares[id(task)] = task, 1
        for number, task in tasks.items():
            task.talks.append(Talk(one, one.get("minutes", 0) * shares[number] / shares.total(), task is waiting))

    def _task_on_branch(self, one: DatedConversation, is_waiting: bool) -> Task | None:
        """A name such as `fix` is used again and again, so the task must have been going on then."""
        for task in self._on_branch.get(one["branch"], ()):
            is_going_on = any(change.state == "unmerged" or change.landed >= one["date"] for change in task.changes)
            begins_in = (date.fromisoformat(task.changes[0].day) - date.fromisoformat(one["date"])).days
            is_over = is_waiting and all(change.state != "unmerged" for change in task.changes)
            if is_going_on and begins_in <= DAYS_BEFORE_A_COMMIT and not is_over:
                return task
        return None

    def _own_task(self, one: DatedConversation) -> Task:
        """With no commit to go by. What was changed stays apart from what was only talked about."""
        kind = "uncommitted" if one.get("uncommitted") else "unknown" if Talk(one, 0).is_unchecked else "talk"
        if is_feature_branch(one["branch"]) and one["work"]:
            return self._task((kind, "branch", one["branch"]))
        return self._task((kind, "session", one["session"] or one["date"]))


def is_feature_branch(name: str) -> bool:
    return name not in (*TRUNKS, "HEAD")


def _changes_in(conversations: list[DatedConversation]) -> dict[str, GitChange]:
    """By id. Two devices may have stored one commit under two, and retention may have parted two accounts of one."""
    changes: dict[str, GitChange] = {}
    ids: dict[str, str] = {}  # by hash
    for one in conversations:
        if (facts := one.get("git")) and one["commits"]:
            commit = one["commits"][0]
            identity = ids.setdefault(commit["hash"], change_id_of(one["session"]))
            title = commit["subject"].removesuffix(f" ({facts.get('pr')})")
            landed = facts.get("landed", one["date"]) if facts["state"] == "merged" else ""
            change = GitChange(identity, commit["hash"], title, one["branch"], facts["state"], landed, facts, one)
            known = changes.setdefault(identity, change)
            if is_later(facts, known.facts):
                changes[identity] = change
    return changes


def _ticket_key(changes: list[GitChange]) -> Key | None:
    titles = [one.title for one in changes if one.is_landing] or [one.title for one in changes]
    tickets = tickets_of(changes[-1].branch, titles)
    return ("ticket", tickets[0], changes[-1].role) if tickets else None
