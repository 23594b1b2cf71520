"""From a typed path to its changes: each commit with its task and the passages behind it."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

import msgspec

from daymem.core.conversations import group_by, start_and_end
from daymem.core.errors import DaymemError
from daymem.core.folders import typed_folder
from daymem.core.git_facts import GIT
from daymem.core.redact import redact
from daymem.core.repositories import GitFailed
from daymem.core.shapes import Action, Json
from daymem.diary.reports import read_tasks
from daymem.diary.why.checkout import UNCOMMITTED, Commit, GitReader
from daymem.diary.why.commits import Trail, file_trail, line_at, line_trail
from daymem.diary.why.evidence import SHORT_HASH, Evidence, EvidenceFinder, hash_of, holder_of, moment_of, subject_of
from daymem.diary.why.excerpts import Topic, Words
from daymem.diary.why.passages import Quotes, find_quotes
from daymem.diary.why.target import TargetFinder, split_line
from daymem.diary.why.turns import SessionTurns
from daymem.search.terms import Analyser
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.shapes import DatedConversation
from daymem.site.task_lines import TaskLine, whole_line

NO_QUOTES = Quotes([], [], [], 0)
LONGEST_BRANCH = 30 * 24 * 3600  # seconds before a commit, in which the work that its subject tells of was done

# Whether a text has a forgotten phrase, or something was forgotten between two moments.
MayBeForgotten = Callable[[str, float, float], bool]


class Change(msgspec.Struct):
    date: str
    commit: Commit
    evidence: Evidence
    subject: str = ""
    body: str = ""
    task: TaskLine | None = None
    quotes: Quotes = NO_QUOTES
    remark: str = ""

    @property
    def pull_requests(self) -> list[str]:
        """Such as "#118". A task with a ticket may have several, and then the commit's own is meant."""
        if self.evidence.change and self.evidence.change.pr:
            return [self.evidence.change.pr]
        if self.task:
            return list(self.task.pull_requests)
        return re.findall(r"\((#\d+)\)$", self.subject)  # as a forge names a squash

    def to_json(self) -> Json:
        sessions = [step.conversation["session"] for step in self.evidence.steps if not step.item]
        sessions += self.quotes.sessions
        passages = []
        for message, text in self.quotes.passages:
            sessions.append(message.session)
            passages.append({"message": message.id, "text": text, "date": message.day, "role": message.role})
        task = None
        if self.task:
            task = {"title": self.task.shown_name, "status": self.task.status, "tickets": self.task.tickets}
        return {
            "date": self.date,
            "commit": self.commit.hash[:SHORT_HASH],
            "subject": self.subject,
            "prs": [int(label[1:]) for label in self.pull_requests if label[1:].isdecimal()],
            "sessions": list(dict.fromkeys(sessions)),
            "passages": passages,
            "task": task,
            "remark": self.remark,
        }


class Why:
    """Git is asked when this is made. The diary's days are read only for the changes that are taken."""

    def __init__(
        self, index: SiteIndex, may_be_forgotten: MayBeForgotten, typed: str, line: int | None = None, cwd: str = ""
    ) -> None:
        """`cwd` is the folder that a relative path starts in; by default this process's."""
        self._index = index
        self._may_be_forgotten = may_be_forgotten
        cwd = _working_folder(cwd)
        path, typed_line = split_line(typed, cwd)
        self.line = typed_line if line is None else line
        if self.line is not None and self.line < 1:
            raise DaymemError("Lines are counted from 1.")
        tasks = read_tasks(index)
        conversations = sorted((talk.conversation for task in tasks for talk in task.talks), key=start_and_end)
        self.target = TargetFinder(index, conversations).find(path, self.line, cwd)
        if self.line and self.target.is_on_disk and os.path.isdir(self.target.whole_path):
            raise DaymemError(f"{self.target.whole_path} is a folder, which has no lines. Ask without a line.")
        self._sessions = SessionTurns(index)
        self._work = EvidenceFinder(tasks, self._sessions, self.target, named_folders(index.read_work()))
        self._words = Words(Analyser(index.tables["words"]))
        self._checkout = GitReader(self.target.top)
        self._logged: list[Evidence] = []  # for each commit of the trail, if that is not from git
        try:
            self._trail = self._trail_from_git()
        except GitFailed as error:
            self._trail = self._trail_from_diary(redact(str(error)).rstrip("."))
        self.remark = self._trail.remark
        self.total = len(self._trail.commits)

    def _trail_from_git(self) -> Trail:
        if not self.target.has_repository:
            raise GitFailed("it lies in no repository on this device")
        if self.line:
            return line_trail(self._checkout, self.target, self.line)
        return file_trail(self._checkout, self.target)

    def _trail_from_diary(self, problem: str) -> Trail:
        """Return the file's edits by the commit that was found to hold them, or else by conversation."""
        lines = self.target.read_lines()
        line = line_at(self.target, lines, self.line) if self.line and lines is not None else None
        paths = [self.target.path]
        groups: dict[object, Evidence] = {}
        for conversation in self._work.talks:
            steps = self._work.edits_in(conversation, paths)
            by_holder = group_by(steps, lambda step: holder_of(step.item) if isinstance(step.item, Action) else "")
            for holder, held in by_holder.items():
                change = self._work.changes.get(holder)
                groups.setdefault(change or id(conversation), Evidence(change)).steps += held
        self._logged = sorted(groups.values(), key=lambda evidence: -moment_of(evidence.steps[-1]))
        commits = []
        for evidence in self._logged:
            moment = moment_of(evidence.steps[-1])
            commits.append(Commit(hash_of(evidence.change) if evidence.change else UNCOMMITTED, paths, moment, moment))
        edits = "the file's edits in the logs, which may not be of that line" if self.line else "its edits in the logs"
        return Trail(commits, line, f"Git cannot tell ({problem}), so these are {edits}.")

    def changes(self, offset: int = 0) -> Iterator[Change]:
        """Yield the changes, newest first."""
        if offset and not 0 < offset < self.total:
            raise DaymemError(f"The offset must be from 0 to {max(self.total - 1, 0)}.")
        for at in range(offset, self.total):
            commit = self._trail.commits[at]
            try:
                change = self._explained(commit, self._logged[at]) if self._logged else self._change_of(commit)
            except GitFailed as error:
                raise DaymemError(f"git cannot read {self.target.top}: {redact(str(error))}") from None
            if self.line and not self._logged and at + 1 < self.total:
                change.remark = f"It only moved or reformatted the line. {change.remark}".strip()
            yield change

    def to_json(self, offset: int) -> Json:
        changes = [change.to_json() for change in self.changes(offset)]
        return {"path": self.target.whole_path, "line": self.line, "remark": self.remark, "changes": changes}

    def _change_of(self, commit: Commit) -> Change:
        if self._checkout.is_cut_off(commit):
            remark = "This clone's history begins here, so what it has may be older. `git fetch --unshallow` gets it."
            return Change(self._day(commit.authored), commit, Evidence(), remark=remark)
        evidence = self._work.behind(commit, self._checkout, self._trail.line)
        if not evidence.change and self._is_hidden(commit):
            evidence = Evidence()
        return self._explained(commit, evidence)

    def _explained(self, commit: Commit, evidence: Evidence) -> Change:
        moment = commit.authored
        if moment == math.inf:
            moment = moment_of(evidence.steps[-1]) if evidence.steps else datetime.now().timestamp()
        change = Change(self._day(moment), commit, evidence, self._subject(commit, evidence))
        if task := self._work.task_of(evidence):
            change.task = whole_line(task)
        if commit.hash and change.date < self._first_day and not evidence.steps:
            change.remark = "It is older than the diary."
        elif not commit.hash and not self._logged:
            change.remark = "It is not committed."
        if evidence.steps:
            topic = Topic(self._words, commit.paths, change.subject, self._trail.line)
            change.quotes = find_quotes(self._sessions, evidence.steps, topic)
            if self.line and change.quotes.turns > 1:
                doubt = f"The logs do not show which of {change.quotes.turns} turns wrote the line."
                change.remark = f"{change.remark} {doubt}".strip()
        if evidence.change and (evidence.steps or self.line):
            part = self._sessions.part_of(evidence.change.source, evidence.change.day)
            change.body = next((action.body for action in part.actions), "")
        return change

    def _subject(self, commit: Commit, evidence: Evidence) -> str:
        """A commit of the person's that the diary lacks may be private, excluded or forgotten, so git's is not told."""
        if evidence.change:  # it may have been reworded since the diary saw it
            is_same = commit.hash.startswith(hash_of(evidence.change))
            return subject_of(evidence.change) if is_same or self._may_tell_too_much(commit) else redact(commit.subject)
        if not commit.hash or self._is_hidden(commit) or self._may_tell_too_much(commit):
            return ""
        is_too_old = self._day(commit.committed) < self._first_day
        if evidence.steps or is_too_old or not self._checkout.is_own(commit):
            return redact(commit.subject)
        return ""

    def _may_tell_too_much(self, commit: Commit) -> bool:
        """Git keeps what the diary has forgotten or withholds, and anyone's squash may repeat it."""
        start, end = commit.authored - LONGEST_BRANCH, max(commit.authored, commit.committed) + 1
        for conversation in self._withheld:
            # A project that is private as a whole has no name here.
            is_this_project = self.target.project in ("", conversation["project"])
            if is_this_project and conversation["work"] and start <= start_and_end(conversation)[0] < end:
                return True
        return self._may_be_forgotten(f"{commit.subject}\n{commit.author}", start, end)

    def _is_hidden(self, commit: Commit) -> bool:
        """Whether the diary has this commit, and keeps it from this reader. A colleague's squash can be private too."""
        return not self._hidden.isdisjoint([commit.hash[:SHORT_HASH], (commit.authored, commit.subject)])

    @cached_property
    def _whole(self) -> SiteIndex:
        """With the private conversations. It only decides what to leave out, and no text of it is shown."""
        return open_index(self._index.site)

    @cached_property
    def _withheld(self) -> list[DatedConversation]:
        if self._whole.units == self._index.units:
            return []
        shown = {conversation["session"] for conversation in self._index.conversations()}
        return [conversation for conversation in self._whole.conversations() if conversation["session"] not in shown]

    @cached_property
    def _hidden(self) -> set[str | tuple[float, str]]:
        hidden: set[str | tuple[float, str]] = set()
        for conversation in self._withheld:
            if conversation["source"] == GIT:
                for commit in conversation["commits"]:
                    hidden |= {commit["hash"], (start_and_end(conversation)[0], commit["subject"])}
        return hidden

    @cached_property
    def _first_day(self) -> str:
        return min([*self._whole.cards, *self._index.cards], default="")

    def _day(self, moment: float) -> str:
        clock = self._index.clock
        return clock.day_of(datetime.fromtimestamp(moment, clock.zone)).isoformat()


def _working_folder(given: str) -> str:
    with suppress(OSError):  # this process's own folder has been deleted
        return typed_folder(given or ".")
    return ""
