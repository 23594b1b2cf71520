"""Stores what git would have said of the sample's projects, so that the demo needs no repository and no git.

A commit in a session holds the edits made on its branch since the last one, except those that a `restore` step undid.
Edits after that are uncommitted. A commit on `main` is merged at once. What no log shows is in two kinds of table,
each with a `project`, a `branch`, a `day` and a time (`at`):

    [[commit]]    typed by hand: its `subject`, and how many `files` it changed
    [[merge]]     a pull request that lands the branch: its `title` and `number`; `helped = true` if it is a colleague's
"""

from collections import defaultdict
from datetime import date, datetime

from msgspec.structs import replace

from daymem.core import files
from daymem.core.git_facts import GIT, GitFacts, git_session
from daymem.core.private import session_key
from daymem.core.shapes import Action, ActionKind, Json
from daymem.demo.transcript import RESTORE, commit_hash, moment_of, project_folder, pull_request_url
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day

TRUNK = "main"


def add_git_facts(store: Store, sample: Json, monday: date) -> None:
    """Stores the sample's commits and merges. Its sessions must have been read."""
    logs = [read_day(store, day) for day in sorted(store.day_stamps("actions"))]
    zone = store.settings.zone
    projects = {session["project"]: _Project(session["project"]) for session in sample["session"]}
    for project in projects.values():
        project.follow_logs(logs)
    for commit in sample["commit"]:
        time = moment_of(commit, monday, zone)
        projects[commit["project"]].add_commit(commit["subject"], commit["branch"], time, commit["files"])
    for merge in sample["merge"]:
        projects[merge["project"]].merge(merge, moment_of(merge, monday, zone))
    by_day: defaultdict[str, Arrivals] = defaultdict(Arrivals)
    for project in projects.values():
        for action in project.changes + project.annotated:
            by_day[action.day].items.append(Arrival(action))
    for day, arrivals in by_day.items():
        add_to_day(store, day, arrivals)


class _Project:
    def __init__(self, name: str) -> None:
        self._name = name
        self._folder = project_folder(name)
        self.changes: list[Action] = []  # git's commits and merges
        self.annotated: list[Action] = []  # the agent's edits and commits, with what became of each

    def follow_logs(self, logs: list[DayLog]) -> None:
        """Makes a commit of each that the logs show, and notes what became of every edit."""
        branches: dict[str, str] = {}
        actions = []
        for log in logs:
            branches |= {message.session: message.branch for message in log.messages}
            actions += [action for action in log.actions if action.project == self._folder]
        waiting: defaultdict[str, list[Action]] = defaultdict(list)  # edits, by branch
        for action in actions:
            branch = branches[action.session]
            if action.kind == "commit":
                self._commit_in_session(action, branch, waiting.pop(branch, []))
            elif action.kind == "edit" and action.ok:
                waiting[branch].append(action)
            elif action.target.startswith(RESTORE):
                undone = [edit for edit in waiting[branch] if edit.target == action.target.removeprefix(RESTORE)]
                self._annotate(undone, GitFacts(state="dropped"))
                waiting[branch] = [edit for edit in waiting[branch] if edit not in undone]
        for edits in waiting.values():
            self._annotate(edits, GitFacts(state="uncommitted"))

    def merge(self, merge: Json, time: datetime) -> None:
        label = f"#{merge['number']}"
        facts = GitFacts(state="merged", pr=label, url=pull_request_url(self._name, merge["number"]))
        if merge.get("helped"):
            facts["role"] = "helper"
        commits = [commit for commit in self.changes if commit.branch == merge["branch"]]
        action = self._add_change("merge", f"{merge['title']} ({label})", merge["branch"], time)
        action.git = facts | {"holds": [commit.id for commit in commits]}
        for commit in commits:
            action.continues = sorted({*action.continues, session_key(commit.session), *commit.continues})
            commit.git = (commit.git or facts) | facts
            if commit.day != action.day:
                commit.git["landed"] = action.day

    def _commit_in_session(self, logged: Action, branch: str, edits: list[Action]) -> None:
        commit = self.add_commit(logged.detail, branch, logged.time, len({edit.target for edit in edits}))
        commit.continues = sorted({session_key(action.session) for action in (logged, *edits)})
        self._annotate([logged, *edits], GitFacts(state="committed", commit=commit.id))

    def add_commit(self, subject: str, branch: str, time: datetime, file_count: int) -> Action:
        commit = self._add_change("commit", subject, branch, time)
        commit.git = GitFacts(state="merged" if branch == TRUNK else "unmerged", files=file_count)
        return commit

    def _add_change(self, kind: ActionKind, subject: str, branch: str, time: datetime) -> Action:
        identity = files.digest(self._name, subject)
        action = Action(
            id=identity,
            time=time,
            session=git_session(identity),
            kind=kind,
            target=commit_hash(subject),
            ok=True,
            detail=subject,
            source=GIT,
            project=self._folder,
            folder=self._folder,
            branch="" if branch == TRUNK else branch,
        )
        self.changes.append(action)
        return action

    def _annotate(self, actions: list[Action], facts: GitFacts) -> None:
        self.annotated += [replace(action, git=facts) for action in actions]
