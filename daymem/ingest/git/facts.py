"""The person's commits, and the merges that landed them, as actions."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from msgspec.structs import replace

from daymem.core import files
from daymem.core.days import Clock
from daymem.core.git_facts import GIT, GitFacts, git_session
from daymem.core.private import keys_of_folder, session_key
from daymem.core.shapes import Action, ActionKind
from daymem.ingest.git.attempts import find_redone
from daymem.ingest.git.clone import Commit
from daymem.ingest.git.landings import Landing
from daymem.ingest.git.merge_messages import pull_request_url
from daymem.ingest.git.origins import Holder, Origins
from daymem.ingest.git.own_commits import OwnCommit, OwnWork
from daymem.ingest.git.squashes import listed_subjects
from daymem.ingest.git.trace import Trace

HASH_DIGITS = 12
LONGEST_BODY, MOST_PATHS = 4000, 12
SAME_SITTING = 3 * 3600  # seconds between two commits of a run


class Facts:
    def __init__(
        self, work: OwnWork, trace: Trace, repositories: dict[str, str], observers: list[str], clock: Clock
    ) -> None:
        """`repositories` are by the folder of each clone. `observers` stand for those clones in stored facts."""
        self._work, self._history, self._trace = work, work.history, trace
        self._repositories, self._observers, self._clock = repositories, observers, clock
        self._landed: defaultdict[Landing, list[OwnCommit]] = defaultdict(list)
        for own in work.commits:
            if own.landing:
                self._landed[own.landing].append(own)
        holders = [Holder(own.id, own.versions, own.branch) for own in work.commits if own.state != "dropped"]
        for landing in self._crediting_squashes():
            self._landed[landing] = []
            holders.append(Holder(_merge_id(landing), [landing.commit], landing.branch))
        self._keys_of = cache(keys_of_folder)
        self._redone = find_redone(work.history, work.commits)
        self.origins = Origins(work, trace, holders)
        self.files: dict[str, list[str]] = {}  # by id, the whole path of each that it changed

    def _crediting_squashes(self) -> list[Landing]:
        """Those of colleagues, in which the person's commits have gone with their branch."""
        squashes = (one for one in dict.fromkeys(self._work.landings.values()) if one.pr and not one.commit.is_merge)
        return [one for one in squashes if one not in self._landed and self._history.credits_person(one.commit)]

    def actions(self) -> list[Action]:
        commits = {}
        for earlier, own in zip([None, *self._work.commits], self._work.commits, strict=False):
            commits[own.id] = self._commit_action(own, earlier)
        self._let_reverts_inherit(commits)
        merges = []
        for landing, landed in self._landed.items():
            if not landing.is_direct:
                squash = next((commits[own.id] for own in landed if own.commit is landing.commit), None)
                action = squash or self._merge_action(landing, landed)
                self._add_what_it_holds(action, landing, [commits[own.id] for own in landed if own.id != action.id])
                merges += [] if squash else [action]
        found = {one.id: one for one in (*commits.values(), *merges)}
        for action in self._left_behind(found):
            found[action.id] = action
        # A commit that was dropped before anyone saw it on a branch is no part of the day.
        return [one for one in found.values() if one.id in self._trace.facts or _state(one) != "dropped"]

    def _commit_action(self, own: OwnCommit, earlier: OwnCommit | None) -> Action:
        commit, landing = own.commit, own.landing
        facts = GitFacts(state=own.state, files=len(self._history.files_of(commit)))
        if own.role == "helper":
            facts["role"] = own.role
        if landing:
            self._add_landing(facts, landing, commit.authored)
            if any(commit in originals and self._history.is_own(one) for one, originals in landing.originals.items()):
                facts["squashed"] = True
        if own.state == "unmerged" and own.branch in self._redone:
            facts["redone"] = self._day(self._redone[own.branch])
        branch = own.branch or self.origins.branch_of(own.id)
        if not branch and earlier and self._is_related(earlier.commit, own):
            facts["follows"] = earlier.id
        action = self._action(own.id, "commit", commit, commit.authored, facts)
        action.body, action.paths = commit.body[:LONGEST_BODY], list(self._history.files_of(commit))[:MOST_PATHS]
        action.branch, action.continues = branch, sorted(self.origins.sessions_of(own.id, commit.authored, branch))
        return action

    def _is_related(self, earlier: Commit, own: OwnCommit) -> bool:
        if own.state == "unmerged":  # on a detached HEAD
            return earlier.hash in own.commit.parents
        before, now = self._history.files_of(earlier).keys(), self._history.files_of(own.commit).keys()
        shares_files = bool(before & now) and 2 * len(before & now) >= min(len(before), len(now))
        return shares_files and own.commit.authored - earlier.authored < SAME_SITTING

    def _let_reverts_inherit(self, actions: dict[str, Action]) -> None:
        """A revert quotes the subject of what it takes back, so it is as private as that."""
        by_commit = {commit: actions[own.id] for own in self._work.commits for commit in own.versions}
        for revert, action in by_commit.items():
            targets = [by_commit[one] for one in self._work.reverts.targets.get(revert, ()) if one in by_commit]
            action.continues = sorted({*action.continues, *_origins_of(targets)})

    def _merge_action(self, landing: Landing, landed: list[OwnCommit]) -> Action:
        status_text = [own for own in landed if own.state == "merged"]
        is_reverted = landing.commit in self._work.reverts.undone or (landed and not status_text)
        facts = GitFacts(state="reverted" if is_reverted else "merged")
        self._add_landing(facts, landing, landing.time)
        if self._work.role_in(landing) == "helper":
            facts["role"] = "helper"
        return self._action(_merge_id(landing), "merge", landing.commit, landing.time, facts)

    def _add_what_it_holds(self, action: Action, landing: Landing, commits: list[Action]) -> None:
        """A title tells of all the work on its branch, so it is as private as any of that."""
        branches = [landing.branch, *(one.branch for one in commits), action.branch, self.origins.branch_of(action.id)]
        action.branch = next(filter(None, branches), "")
        action.git = (action.git or GitFacts(state="merged")) | {"holds": [one.id for one in commits]}
        number = f" ({landing.pr})" if landing.pr else ""
        title = "; ".join(filter(None, [landing.title, self._inner_title(landing)]))
        action.detail = (title or action.branch or landing.commit.subject.removesuffix(number)) + number
        if commits:  # a squash repeats their messages, and one of them may be forgotten
            action.body, action.paths = "", []
        written = [one for commit in landing.commits for one in landing.originals.get(commit, [commit])]
        if others := sum(not self._history.is_own(commit) for commit in written):
            action.git["others"] = others
        self.files[action.id] += [path for one in commits for path in self.files[one.id]]
        sessions = _origins_of(commits)
        sessions |= self.origins.sessions_on(action.branch, action.moment)
        if not commits:
            sessions |= self.origins.sessions_of(action.id, 0, "")
        action.continues = sorted(sessions | set(action.continues))

    def _inner_title(self, landing: Landing) -> str:
        """Of the person's pull requests into their own branch, the one that adds most to its own title."""
        inner = landing.inner if self._work.role_in(landing) == "author" else []
        titles = [one.title for one in inner if any(map(self._history.is_own, one.commits))]
        said = set(landing.title.casefold().split())
        news = {title: len(set(title.casefold().split()) - said) for title in titles}
        return max(filter(news.get, news), key=news.__getitem__, default="")

    def _add_landing(self, facts: GitFacts, landing: Landing, own_time: int) -> None:
        if (day := self._day(landing.time)) != self._day(own_time):
            facts["landed"] = day
        if landing.pr:
            facts["pr"] = landing.pr
            if url := pull_request_url(self._history.forge_of(landing.commit), landing.pr):
                facts["url"] = url

    def _day(self, moment: int) -> str:
        return self._clock.day_of(datetime.fromtimestamp(moment, self._clock.zone)).isoformat()

    def _action(self, identity: str, kind: ActionKind, commit: Commit, moment: int, facts: GitFacts) -> Action:
        top = commit.clone.folder
        paths = [] if commit.is_merge else [f"{top}/{path}" for path in self._history.files_of(commit)]
        self.files[identity] = paths
        folders = {posixpath.dirname(path) for path in paths}
        if places := {key for folder in folders for key in self._keys_of(folder)} - self._keys_of(top):
            facts["places"] = sorted(places)
        action = Action(
            id=identity,
            time=datetime.fromtimestamp(moment, self._clock.zone),
            session=git_session(identity),
            kind=kind,
            target=commit.hash[:HASH_DIGITS],
            ok=True,
            detail=commit.subject or commit.hash[:7],
            source=GIT,
            project=top,
            repository=self._repositories[top],
            folder=_common_folder(paths) or top,  # by which another device's `exclude` knows it
            git=facts,
        )
        action.place(self._clock)
        return action

    def _left_behind(self, found: dict[str, Action]) -> Iterator[Action]:
        """What was stored, and is not among the person's commits and merges now."""
        by_hash = {one.target: one for one in found.values() if one.git and "holds" in one.git}
        squashes: dict[str, Action] = {}  # by each subject that they name
        for landing in self._landed:
            if action := by_hash.get(landing.commit.hash[:HASH_DIGITS]):
                squashes |= dict.fromkeys((landing.title, *listed_subjects(landing.commit)), action)
        for stored in (one for one in self._trace.facts.values() if one.id not in found):
            squash = squashes.get(stored.detail)
            if commit := self._history.logged(stored.target):
                if commit in self._work.reverts.undone and stored.git:
                    yield replace(stored, git=stored.git | {"state": "reverted"})
                elif commit.hash not in self._work.landings:
                    yield replace(stored, git=GitFacts(state="dropped"))
            elif squash and squash.git and _state(stored) == "unmerged" and stored.time <= squash.time:
                # It was made on another device, whose branch this clone has never had.
                squash.git["holds"].append(stored.id)
                squash.continues = sorted({*squash.continues, session_key(stored.session)})
                squash.branch = squash.branch or stored.branch
            elif _state(stored) == "unmerged" and stored.git and stored.git.get("by") in self._observers:
                yield replace(stored, git=GitFacts(state="dropped"))  # it was here, and git has pruned it


def _merge_id(landing: Landing) -> str:
    return files.digest(landing.commit.hash)


def _origins_of(commits: list[Action]) -> set[str]:
    return {key for one in commits for key in (session_key(one.session), *one.continues)}


def _state(action: Action) -> str:
    return action.git["state"] if action.git else ""


def _common_folder(paths: list[str]) -> str:
    return posixpath.commonprefix([f"{posixpath.dirname(path)}/" for path in paths]).rpartition("/")[0]
