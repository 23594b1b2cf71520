"""What a hit needs beside its words: its task and what became of that, and after a failed command what came next."""

from collections import defaultdict
from datetime import date
from functools import cache, cached_property, partial
from typing import NamedTuple

from daymem.core.git_facts import GIT, GitFacts
from daymem.core.patterns import regex
from daymem.core.private import session_key
from daymem.core.shapes import ActionRecord, Closing
from daymem.diary.reading import Record, is_action
from daymem.diary.results import Passage
from daymem.diary.retries import Retry, find_retry, is_failed_command, retry_lines
from daymem.diary.session_records import Dated, days_of_session, record_in, session_records, turn_around
from daymem.diary.task_facts import Asked, TaskFacts, task_facts, task_line
from daymem.search.terms import Analyser
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay, PublishedMessage
from daymem.site.tasks import Task, find_tasks, is_feature_branch

MOST_NAMED = 3  # tasks
# A query asks for an error that has so many characters of its words, and such a share of them.
SHORTEST_ERROR, LEAST_SHARE = 12, 0.7
WORD = regex(r"[a-z0-9_]+|[^\W\x00-\x7f]+")


class Changes(NamedTuple):
    """What git says of a session's edits and commits around a hit, the nearest first."""

    in_turn: list[GitFacts]
    later: list[GitFacts]
    earlier: list[GitFacts]


class Context(NamedTuple):
    record: Record | None = None  # the passage's message or action
    task: TaskFacts | None = None
    retry: Retry | None = None
    edits_dropped: bool = False  # its turn changed files, and none of that was committed or waits to be
    by_branch_only: bool = False  # people also talk of the next thing on the branch of the last
    next_task: TaskFacts | None = None  # then the other one that the conversation's next edits went into


def context_lines(context: Context, is_brief: bool = False, is_task_repeated: bool = False) -> list[str]:
    """Return what the command line and the tools show under a passage."""
    lines = []
    if context.retry and context.record:
        lines += retry_lines(context.retry, context.record["id"], with_remark=not is_brief)
    if context.task:
        label = "Said on the branch of" if context.by_branch_only else "Task"
        lines.append(task_line(context.task, is_task_repeated, not (is_brief or context.by_branch_only), label))
    if context.next_task:
        lines.append(task_line(context.next_task, with_effort=not is_brief, label="The next edits went into"))
    if context.edits_dropped and context.task and context.task["status"] != "talk":
        lines.append("No known commit holds the edits of this turn.")
    return lines


class HitContexts:
    """Serves one search. Tasks take the conversations of all days, so those are read only for a hit on work."""

    def __init__(self, index: SiteIndex, query: str, role: str | None = None) -> None:
        """A search for the words of one `role` is not shown those of the other."""
        self._index = index
        self._query = query
        self._role = role
        self._facts = cache(self._facts_of)
        self._session_records = cache(partial(session_records, index))

    @cached_property
    def _asked_words(self) -> set[str]:
        return set(WORD.findall(self._query.casefold())) - Analyser(self._index.tables["words"]).stop_words

    @cached_property
    def _tasks(self) -> list[Task]:
        conversations = [conversation for conversation in self._index.conversations() if conversation["work"]]
        if self._index.faults:  # a task's merge may be in the file that has not arrived
            return []
        return find_tasks(conversations)

    @cached_property
    def _tasks_by_conversation(self) -> dict[tuple[str, str], list[Task]]:
        """By its day and session."""
        tasks = defaultdict(list)
        for task in self._tasks:
            for member in task.members:
                tasks[member["date"], member["session"]].append(task)
        return tasks

    @cached_property
    def _closings(self) -> dict[str, Closing]:
        work = self._index.read_work()
        return work.get("closed", {}) if work else {}

    def _facts_of(self, task: Task) -> TaskFacts:
        return task_facts(task, task.is_unfinished and task.is_closed(self._closings))

    def named_tasks(self, project: str, start: date | None, end: date | None) -> list[TaskFacts]:
        """Return the tasks whose pull request, branch or ticket the query names, the latest first."""
        asked = Asked(self._query)
        if not asked or not any(unit.project for unit in self._index.units):
            return []
        wanted = self._index.find_project(project).casefold() if project.strip() else ""
        first, last = str(start or date.min), str(end or date.max)
        tasks = []
        for task in self._tasks:
            is_in_scope = wanted in ("", task.project.casefold()) and first <= task.days[-1] and task.days[0] <= last
            if is_in_scope and asked.names_task(task):
                tasks.append(task)
        # Talk on a branch after its merge is a task of its own, and not the one that is meant.
        tasks.sort(key=lambda task: (bool(task.changes), task.days[-1]), reverse=True)
        return list(map(self._facts, tasks[:MOST_NAMED]))

    def of(self, day: str, passage: Passage) -> Context:
        published = self._index.load_day(day)
        if not published:
            return Context()
        record = record_in(published, passage.message or passage.action or "")
        retry = None
        if record and not self._role and (failed := self._failed_command(published, record)):
            retry = self._retry(day, failed)
        conversations = published.get("conversations", ())
        if not (passage.project and any(talk["work"] for talk in conversations if talk["session"] == passage.session)):
            return Context(record, None, retry)
        is_talk = record and record["source"] != GIT
        changes = self._changes_around(day, record) if record and is_talk else Changes([], [], [])
        project = passage.project.casefold()
        tasks = self._tasks_by_conversation.get((day, passage.session), [])
        tasks = [task for task in tasks if task.project.casefold() == project]
        if not (task := self._task(day, project, record.get("branch", "") if record else "", tasks, changes)):
            return Context(record, None, retry)
        edits_dropped = bool(changes.in_turn) and all(facts["state"] == "dropped" for facts in changes.in_turn)
        context = Context(record, self._facts(task), retry, edits_dropped)
        if not is_talk or not task.changes or _tasks_holding(changes.in_turn, tasks):
            return context
        next_task = next(iter(_tasks_holding(changes.later, tasks)), task)
        if next_task is not task:
            return context._replace(by_branch_only=True, next_task=self._facts(next_task))
        return context._replace(by_branch_only=not _has_gone_into(passage.session, task))

    def _place_of(self, day: str, record: Record) -> tuple[list[Dated], int]:
        """Return its session's part of the day, and its place there. A hit needs them several times."""
        dated = self._session_records(session_key(record["session"]), (day,), record["id"])
        return dated, dated.index(Dated(day, record))

    def _changes_around(self, day: str, record: Record) -> Changes:
        dated, at = self._place_of(day, record)
        turn = turn_around(dated, at)
        changes = Changes([], [], [])
        for place in [*range(at, len(dated)), *reversed(range(at))]:
            action = dated[place].record
            if is_action(action) and "git" in action and action["source"] != GIT:
                if place in turn:
                    changes.in_turn.append(action["git"])
                elif place > at:
                    changes.later.append(action["git"])
                else:
                    changes.earlier.append(action["git"])
        return changes

    def other_side(self, day: str, record: Record) -> PublishedMessage | None:
        """Return the agent's last reply to the person's message; for anything else, what the person had last said."""
        if self._role:
            return None
        dated, at = self._place_of(day, record)
        if record.get("role") != "user":
            for _, earlier in reversed(dated[:at]):
                if not is_action(earlier) and earlier["role"] == "user":
                    return earlier
            return None
        reply = None
        for _, later in dated[at + 1 :]:
            if later.get("role") == "user":
                break
            if not is_action(later) and later["role"] == "assistant":
                reply = later
        return reply

    def next_request(self, day: str, record: Record) -> PublishedMessage | None:
        """Return what the person said after this turn, which may well turn its answer down."""
        if self._role:
            return None
        dated, at = self._place_of(day, record)
        end = turn_around(dated, at).stop
        request = dated[end].record if end < len(dated) else None
        return request if request and not is_action(request) else None

    def _task(self, day: str, project: str, branch: str, tasks: list[Task], changes: Changes) -> Task | None:
        """A conversation may go into several tasks. Its turn's edits tell which; else its branch, or the next edits."""
        of_turn = _tasks_holding(changes.in_turn, tasks)
        if is_feature_branch(branch):
            for task in of_turn or [*tasks, *self._tasks]:
                is_on_branch = any(change.branch == branch for change in task.changes)
                if is_on_branch and task.project.casefold() == project and task.days[0] <= day <= task.days[-1]:
                    return task
        return next(iter(of_turn or _tasks_holding(changes.later + changes.earlier, tasks) or tasks), None)

    def _failed_command(self, day: PublishedDay, record: Record) -> ActionRecord | None:
        """Return the hit if it is one, or the command whose output it is, or one whose error is what was asked for.

        Talk outranks a command, so a pasted error often finds only the talk about it.
        """
        if is_action(record) and is_failed_command(record):
            return record
        failures = []
        for action in day.get("actions", ()):
            if action["session"] == record["session"] and is_failed_command(action) and action["detail"]:
                failures.append(action)
        if not is_action(record) and record["role"] == "tool":
            output = " ".join(record["text"].split())
            for action in reversed(failures):
                if action["time"] <= record["time"] and action["detail"].partition("\n")[0].rstrip("…") in output:
                    return action
        if record.get("role") == "user":  # the person brings an error, so its fix follows their message
            failures = [action for action in failures if action["time"] >= record["time"]]
        best = max(failures, key=self._characters_in_error, default=None)
        least = max(SHORTEST_ERROR, LEAST_SHARE * sum(map(len, self._asked_words)))
        return best if best and self._characters_in_error(best) >= least else None

    def _characters_in_error(self, action: ActionRecord) -> int:
        error = action["detail"].casefold()
        return sum(len(word) for word in self._asked_words if word in error)

    def _retry(self, day: str, failed: ActionRecord) -> Retry:
        key = session_key(failed["session"])
        dated = session_records(self._index, key, [day])
        at = dated.index(Dated(day, failed))
        retry = find_retry(dated, at, failed)
        later_days = [other for other in days_of_session(self._index, key) if other > day]
        if later_days and not retry["passed"]:
            retry = find_retry(dated + session_records(self._index, key, later_days), at, failed)
        return retry


def _has_gone_into(session: str, task: Task) -> bool:
    """Whether the task has any edit or commit of the session's."""
    ids = {change.id for change in task.changes}
    for talk in task.talks:
        has_edits = talk.is_uncommitted or not ids.isdisjoint(talk.conversation.get("heldBy", ()))
        if has_edits and talk.conversation["session"] == session:
            return True
    return False


def _tasks_holding(changes: list[GitFacts], tasks: list[Task]) -> list[Task]:
    """Return the tasks that these edits and commits went into, in their order."""
    holders: dict[str, Task] = {}  # by the id of a commit; under "", the task of the edits that wait for one
    for task in tasks:
        holders |= {change.id: task for change in task.changes}
        if any(talk.is_uncommitted for talk in task.talks):
            holders[""] = task
    wanted = [facts.get("commit", "") for facts in changes if "commit" in facts or facts["state"] == "uncommitted"]
    return [holders[commit] for commit in dict.fromkeys(wanted) if commit in holders]
