"""Which commit holds each edit of an agent's, and so which sessions a commit came out of."""

from collections import Counter, defaultdict
from typing import NamedTuple

from daymem.core.private import session_key
from daymem.core.shapes import Action
from daymem.ingest.git.clone import Commit
from daymem.ingest.git.own_commits import OwnWork
from daymem.ingest.git.trace import Trace

# In seconds.
MINUTE, DAY = 60, 24 * 3600
SLACK = 2  # a commit's time has no fractions, and a log's is taken before the step
REACH = 14 * DAY  # from an edit or a session to a commit that may have come out of it
LONG_WEEKEND, CARRIED_OVER = 4 * DAY, 180 * MINUTE
AT_WORK = 15 * MINUTE  # a commit this soon after a session's message was made during it


class Holder(NamedTuple):
    """A commit that may hold the person's edits: their own, or a colleague's squash that credits them."""

    id: str
    versions: list[Commit]
    branch: str


class Origins:
    def __init__(self, work: OwnWork, trace: Trace, holders: list[Holder]) -> None:
        self._history, self._trace = work.history, trace
        self.held: dict[str, str] = {}  # by the id of an agent's action, that of the commit
        self._sessions: defaultdict[str, set[str]] = defaultdict(set)
        self._branches: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._by_file: defaultdict[str, list[Holder]] = defaultdict(list)
        self._files: defaultdict[str, set[str]] = defaultdict(set)  # by the id of a commit
        self._edited: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by session and day
        for holder in holders:
            self._files[holder.id] = {path.casefold() for one in holder.versions for path in work.history.files_of(one)}
            for path in self._files[holder.id]:
                self._by_file[path].append(holder)
        for edit in trace.edits:
            self._edited[edit.session, edit.day].add(edit.target.casefold())
        for edit in trace.edits:
            self._place_edit(edit)
        by_hash = {one.hash: holder for holder in holders for one in holder.versions}
        by_subject = {one.subject: holder for holder in holders for one in holder.versions}
        for action in trace.commits:
            self._place_commit(action, by_hash, by_subject)

    def _feature_branch(self, name: str) -> str:
        return "" if name in self._history.default_names or name == "HEAD" else name

    def _place_edit(self, edit: Action) -> None:
        """In the next commit to that file; on the edit's own branch, since worktrees change one file side by side."""
        branch, choices = self._feature_branch(self._trace.branch_of(edit)), []
        was_seen_waiting = bool(edit.git and edit.git["state"] in ("uncommitted", "committed"))
        for holder in self._by_file[edit.target.casefold()]:
            # An amend takes in edits that are later than the author's time.
            waits = [time - edit.moment for one in holder.versions for time in (one.authored, one.committed)]
            wait = min((one for one in waits if one >= -SLACK), default=None)
            if wait is not None and (wait < REACH or was_seen_waiting or branch):
                choices.append((not branch or holder.branch != branch, wait, holder))
        if not choices:
            return
        is_elsewhere, wait, holder = min(choices, key=lambda choice: choice[:2])
        self._sessions[holder.id].add(edit.session)  # on a doubt too, since the session may be private
        edited = self._edited[edit.session, edit.day]
        has_most = 2 * len(edited & self._files[holder.id]) >= len(edited)
        longest = LONG_WEEKEND if has_most else DAY
        if branch and holder.branch:  # it was carried over to another branch, which people do at once
            longest = CARRIED_OVER
        if was_seen_waiting or wait < (longest if is_elsewhere else REACH):
            self.held[edit.id] = holder.id
            self._branches[holder.id][branch] += 1

    def _place_commit(self, action: Action, by_hash: dict[str, Holder], by_subject: dict[str, Holder]) -> None:
        """A rebase has given it another hash, and perhaps the old one is gone."""
        logged = self._history.logged(action.target)
        holder = by_hash.get(logged.hash) if logged else by_subject.get(action.detail)
        if holder and (logged or abs(holder.versions[-1].authored - action.moment) < DAY):
            self.held[action.id] = holder.id
            self._sessions[holder.id].add(action.session)
            self._branches[holder.id][self._feature_branch(self._trace.branch_of(action))] += 1

    def branch_of(self, identity: str) -> str:
        """That most of a commit's edits were made on. After a squash or a rebase, git no longer knows."""
        return next((name for name, _ in self._branches[identity].most_common(1)), "")

    def sessions_of(self, identity: str, moment: float, branch: str) -> set[str]:
        """As keys. Where no edit explains a commit, it may have come out of what was said just before."""
        sessions = set(self._sessions[identity])
        if not sessions:
            recent = self._trace.visits_between(moment - AT_WORK, moment + SLACK)
            sessions = {one.session for one in recent if self._feature_branch(one.branch) in ("", branch)}
            sessions = sessions or self._on_branch(branch, moment)
        return set(map(session_key, sessions))

    def sessions_on(self, branch: str, moment: float) -> set[str]:
        """As keys, up to that moment."""
        return set(map(session_key, self._on_branch(branch, moment)))

    def _on_branch(self, branch: str, moment: float) -> set[str]:
        visits = self._trace.visits_between(moment - REACH, moment + SLACK) if self._feature_branch(branch) else []
        return {one.session for one in visits if one.branch == branch}
