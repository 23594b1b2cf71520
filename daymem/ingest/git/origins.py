"""Which commit holds each edit of an agent's, and so which sessions a commit came out of."""

from collections import Counter, defaultdict
from typing import NamedTuple

from daymem.core.private import session_key
from daymem.core.shapes import Action
from daymem.ingest.git.history import History
from daymem.ingest.git.own_commits import OwnCommit
from daymem.ingest.git.stored import DAY, Trace

SLACK = 2  # seconds, like the rest. A commit's time has no fractions, and a log's is taken before the step
REACH = 14 * DAY  # from an edit or a session to a commit that may have come out of it
LONG_WEEKEND = 4 * DAY
CARRIED_OVER = 3 * 3600  # people carry an edit over to another branch at once
AT_WORK = 15 * 60  # a commit this soon after a session's message was made during it
MOST_CHOICES = 20  # that are kept for an edit


class Choice(NamedTuple):
    """A commit that may hold an edit."""

    is_elsewhere: bool  # and not on the edit's feature branch
    wait: float
    holder: OwnCommit


def _was_seen_waiting(edit: Action) -> bool:
    return bool(edit.git and edit.git["state"] in ("uncommitted", "committed"))


class Origins:
    def __init__(self, history: History, trace: Trace, holders: list[OwnCommit]) -> None:
        """`holders` may hold the person's edits: their own commits, and colleagues' squashes of their work."""
        self._history = history
        self._trace = trace
        self.holder_ids: dict[str, str] = {}  # by the id of an agent's action
        self._sessions: defaultdict[str, set[str]] = defaultdict(set)  # by a holder's id, like the next two
        self._branches: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._files: defaultdict[str, set[str]] = defaultdict(set)
        self._by_file: defaultdict[str, list[OwnCommit]] = defaultdict(list)
        self._edited: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by session and day
        # By a holder's id and a file, the folders in which that was edited for it on its own branch.
        self._edited_in: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        by_hash, by_subject = {}, {}
        for holder in holders:
            for commit in holder.versions:
                by_hash[commit.hash] = by_subject[commit.subject] = holder
                self._files[holder.id].update(map(str.casefold, history.files_of(commit)))
            for path in self._files[holder.id]:
                self._by_file[path].append(holder)
        for edit in trace.edits:
            self._edited[edit.session, edit.day].add(edit.target.casefold())
        candidates = [(edit, choices) for edit in trace.edits if (choices := self._choices(edit))]
        for edit, choices in candidates:
            if (holder := choices[0].holder).branch == self._branch_of(edit):
                self._edited_in[holder.id, edit.target.casefold()].add(edit.folder)
        for edit, choices in candidates:
            self._place_edit(edit, choices)
        for action in trace.commits:
            logged = history.find(action.target)  # it is gone if a rebase has replaced it and git has pruned it
            own = by_hash.get(logged.hash) if logged else by_subject.get(action.detail)
            if own and (logged or abs(own.commit.authored - action.moment) < DAY):
                self.holder_ids[action.id] = own.id
                self._sessions[own.id].add(action.session)
                self._branches[own.id][self._branch_of(action)] += 1

    def _feature_branch(self, name: str) -> str:
        return "" if name in self._history.default_names or name == "HEAD" else name

    def _branch_of(self, action: Action) -> str:
        return self._feature_branch(self._trace.branch_of(action))

    def _choices(self, edit: Action) -> list[Choice]:
        """Return the file's later commits. The edit's branch goes first: worktrees change one file side by side."""
        branch = self._branch_of(edit)
        was_seen_waiting = _was_seen_waiting(edit)
        choices = []
        for holder in self._by_file[edit.target.casefold()]:
            is_elsewhere = not branch or holder.branch != branch
            for commit in holder.versions:
                for time in (commit.authored, commit.committed):  # an amend takes in edits after the author's time
                    wait = time - edit.moment
                    if wait >= -SLACK and (wait < REACH or was_seen_waiting or branch):
                        choices.append(Choice(is_elsewhere, wait, holder))
        return sorted(choices, key=lambda choice: choice[:2])[:MOST_CHOICES]

    def _choose(self, edit: Action, choices: list[Choice]) -> Choice | None:
        """Pass over a commit of another branch whose change to the file was made there, beside this edit."""
        branch = self._branch_of(edit)
        for choice in choices:
            folders = self._edited_in[choice.holder.id, edit.target.casefold()]
            if choice.holder.branch == branch or not folders:
                return choice
            if edit.folder in folders:  # one checkout. The session may have got a branch of its own only later
                next_branch = "" if branch else self._feature_branch(self._trace.next_branch_of(edit))
                soon = (other for other in choices if next_branch and other.wait < CARRIED_OVER)
                return next((other for other in soon if other.holder.branch == next_branch), choice)
        return None

    def _place_edit(self, edit: Action, choices: list[Choice]) -> None:
        self._sessions[choices[0].holder.id].add(edit.session)  # on a doubt too, since the session may be private
        if not (choice := self._choose(edit, choices)):
            return
        is_elsewhere, wait, holder = choice
        branch = self._branch_of(edit)
        self._sessions[holder.id].add(edit.session)
        edited = self._edited[edit.session, edit.day]
        if not is_elsewhere:
            longest_wait = REACH
        elif branch and holder.branch:
            longest_wait = CARRIED_OVER
        elif 2 * len(edited & self._files[holder.id]) >= len(edited):  # it has most of the session's files of that day
            longest_wait = LONG_WEEKEND
        else:
            longest_wait = DAY
        if _was_seen_waiting(edit) or wait < longest_wait:
            self.holder_ids[edit.id] = holder.id
            self._branches[holder.id][branch] += 1

    def branch_of(self, holder_id: str) -> str:
        """Return the branch that most of a commit's edits were made on, which git forgets in a squash or a rebase."""
        counts = self._branches[holder_id]
        return max(counts, key=counts.__getitem__, default="")

    def sessions_of(self, holder_id: str, moment: float, branch: str) -> set[str]:
        """Return the keys of the sessions whose edits a commit holds, or else of those at work just before it."""
        sessions = self._sessions[holder_id]
        if not sessions:
            recent = self._trace.visits_between(moment - AT_WORK, moment + SLACK)
            sessions = {visit.session for visit in recent if self._feature_branch(visit.branch) in ("", branch)}
        return set(map(session_key, sessions)) or self.sessions_on(branch, moment)

    def sessions_on(self, branch: str, moment: float) -> set[str]:
        """Return the keys of the sessions that were on a feature branch up to that moment."""
        if not self._feature_branch(branch):
            return set()
        visits = self._trace.visits_between(moment - REACH, moment + SLACK)
        return set(map(session_key, {visit.session for visit in visits if visit.branch == branch}))
