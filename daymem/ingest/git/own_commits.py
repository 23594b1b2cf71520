"""The person's commits, each once however often it was amended or rebased, and what has become of each."""

import math
from collections import defaultdict
from dataclasses import dataclass

from daymem.core import files
from daymem.core.git_facts import GitState, TaskRole
from daymem.ingest.git.clone import Commit
from daymem.ingest.git.history import History
from daymem.ingest.git.landings import Landing, find_landings
from daymem.ingest.git.reverts import find_reverts
from daymem.ingest.git.squashes import find_squashes

MOST_LINES_OF_A_COMMIT = 2000  # more are generated, or copied in
FOUNDERS_WEIGHT = 3  # whoever began a branch wrote what the others then mended


@dataclass(eq=False)
class OwnCommit:
    versions: list[Commit]
    id: str = ""
    state: GitState = "dropped"
    landing: Landing | None = None
    branch: str = ""
    role: TaskRole = "author"

    @property
    def commit(self) -> Commit:
        """The version that stands for it."""
        return self.versions[-1]


class OwnWork:
    """What one reading of a history says of the person."""

    def __init__(self, history: History, repository: str, stored_ids: dict[str, str], logged: set[str]) -> None:
        """`stored_ids` are by whole hash. `logged` has the branches that the person's sessions were on."""
        self.history, self.landings = history, find_landings(history)
        self._branches = self._unmerged_branches(logged)
        self._branch_names = {one.hash: name for name, commits in reversed(self._branches) for one in commits}
        self.commits = self._group_versions()
        self.reverts = find_reverts(history, self.landings)
        for own in self.commits:
            self._forget_reverted_versions(own)
        rebased = {one.hash for own in self.commits if own.commit.hash in self.landings for one in own.versions}
        left = ([one for one in commits if one.hash not in rebased] for _, commits in self._branches)
        find_squashes(history, self.landings, [commits for commits in left if any(map(history.is_own, commits))])
        self.reverts = find_reverts(history, self.landings)  # now with the commits that squashes stand for
        self._roles: dict[object, TaskRole] = {}
        for own in self.commits:
            self._judge(own)
        self._give_ids(repository, stored_ids)

    def _unmerged_branches(self, logged: set[str]) -> list[tuple[str, list[Commit]]]:
        """With the nameless ones that are gone. A commit that is on several belongs to the first."""
        history, found = self.history, []
        tips = {one.tip: one.name for one in sorted(history.branches, key=lambda one: (one.name in logged, one.name))}
        parents = {parent for one in history.commits.values() for parent in one.parents}
        tips |= dict.fromkeys(history.commits.keys() - history.on_a_branch - parents, "")
        for tip, name in tips.items():
            commits = history.reachable([tip], self.landings)
            # A branch with a root of its own is a tool's, such as `gh-pages`, and is never meant to be merged.
            if commits and all(one.parents for one in commits):
                found.append((name, [one for one in commits if not one.is_merge]))
        return sorted(found, key=lambda branch: (not branch[0], len(branch[1]), branch[0] not in logged, branch[0]))

    def _group_versions(self) -> list[OwnCommit]:
        """An amend and a rebase keep the author's time, so the versions of a commit are among those of one second."""
        by_second: defaultdict[int, dict[str, OwnCommit]] = defaultdict(dict)
        known = (
            one for one in self.history.commits.values() if one.hash in self.landings or one.hash in self._branch_names
        )
        own_commits = [one for one in known if not one.is_merge and self.history.is_own(one)]
        self.history.load_files(own_commits)
        for commit in sorted(own_commits, key=self._standing, reverse=True):
            of_second = by_second[commit.authored]
            same = [own for own in of_second.values() if any(self._is_version(commit, one) for one in own.versions)]
            own = same[0] if same else of_second.setdefault(commit.hash, OwnCommit([]))
            own.versions.insert(0, commit)
        places = {commit: place for place, commit in enumerate(own_commits)}
        found = [own for of_second in by_second.values() for own in of_second.values()]
        return sorted(found, key=lambda own: (own.commit.authored, places[own.commit]))

    def _forget_reverted_versions(self, own: OwnCommit) -> None:
        """Work that was reverted may be picked again, and land a second time."""
        undone = [one for one in own.versions if one in self.reverts.undone]
        last = max((one.committed for one in undone), default=math.inf)
        again = [one for one in own.versions if one.committed > last and one.hash in self.history.on_a_branch]
        own.versions = again or own.versions

    def _standing(self, commit: Commit) -> tuple[bool, bool, int]:
        """The version that landed first, else the latest that is on a branch."""
        landing = self.landings.get(commit.hash)
        return bool(landing), commit.hash in self.history.on_a_branch, -landing.time if landing else commit.committed

    def _is_version(self, commit: Commit, better: Commit) -> bool:
        """Of two from the same second."""
        if commit.hash in better.parents or better.hash in commit.parents:
            return False
        ours, theirs = self.history.files_of(commit), self.history.files_of(better)
        if commit.subject == better.subject:
            return bool(ours.keys() & theirs.keys()) or not ours
        if commit.hash in self.landings:
            return False
        name = self._branch_names[commit.hash]
        is_sibling = commit.parents == better.parents and name in ("", self._branch_names.get(better.hash))
        return is_sibling or bool(ours.items() & theirs.items())

    def _judge(self, own: OwnCommit) -> None:
        own.versions.sort(key=self._standing)
        own.landing = self.landings.get(own.commit.hash)
        names = (self._branch_names.get(one.hash) for one in reversed(own.versions))
        own.branch = (own.landing.branch if own.landing else "") or next(filter(None, names), "")
        if own.landing:
            own.state, own.role = "merged", self.role_in(own.landing)
        elif own.commit.hash in self.history.on_a_branch:
            own.state = "unmerged"
            commits = next(commits for name, commits in self._branches if own.commit in commits)
            own.role = self._role(own.branch, [one for one in commits if self._branch_names[one.hash] == own.branch])
        if own.commit in self.reverts.undone:
            own.state = "reverted"

    def role_in(self, landing: Landing) -> TaskRole:
        written = []
        for commit in landing.commits:
            originals = landing.originals.get(commit, [])
            is_only_theirs = not self.history.is_own(commit) and all(map(self.history.is_own, originals))
            if originals and is_only_theirs and 2 * self._size(originals) <= self._size([commit]):
                written.append(commit)  # their part of the branch is gone, and is all the rest of it
            written += originals or [commit]
        return self._role(landing, written)

    def _role(self, key: object, commits: list[Commit]) -> TaskRole:
        """By lines, since two small fixes do not outweigh one large commit."""
        if key not in self._roles:
            own = [one for one in commits if self.history.is_own(one)]
            others = [one for one in commits if not self.history.is_own(one)]
            if own and others:
                self.history.load_lines(commits)
                weights = (
                    (FOUNDERS_WEIGHT, 1) if min(commits, key=lambda one: one.authored) in own else (1, FOUNDERS_WEIGHT)
                )
                is_author = weights[0] * self._size(own) >= weights[1] * self._size(others)
            else:
                is_author = bool(own)
            self._roles[key] = "author" if is_author else "helper"
        return self._roles[key]

    def _size(self, commits: list[Commit]) -> int:
        sizes = (sum(map(abs, self.history.lines_of(one).values())) for one in commits)
        return sum(min(max(size, 1), MOST_LINES_OF_A_COMMIT) for size in sizes)

    def _give_ids(self, repository: str, stored_ids: dict[str, str]) -> None:
        """The same in every clone, and after an amend or a rebase."""
        taken = set()
        for own in self.commits:
            known = (stored_ids.get(one.hash, "") for one in reversed(own.versions))
            own.id = next((identity for identity in known if identity and identity not in taken), "")
            taken.add(own.id)
        for own in (one for one in self.commits if not one.id):
            own.id = files.digest(repository, own.commit.authored)
            while own.id in taken:
                own.id = files.digest(own.id, own.commit.subject)
            taken.add(own.id)
