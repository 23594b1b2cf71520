"""The person's commits, each once however often it was amended or rebased, and what has become of each."""

import math
import re
from collections import defaultdict
from itertools import filterfalse
from operator import attrgetter

import msgspec

from daymem.core import files
from daymem.core.git_facts import GitState, TaskRole
from daymem.core.patterns import regex
from daymem.ingest.git.clone import Commit
from daymem.ingest.git.history import History, hashes_of, without_merges
from daymem.ingest.git.landings import Landing, find_landings, find_squashes
from daymem.ingest.git.stored import DAY, Trace

MOST_LINES_OF_A_COMMIT = 2000  # more are generated, or copied in
FOUNDERS_WEIGHT = 3  # whoever began a branch wrote what the others then mended
REVERTED_HASH = regex(r"This reverts (?:merge )?commit ([0-9a-f]{7,64})")
REVERTING = regex("revert|reapply", re.IGNORECASE)
REVERTED_SUBJECT = regex(r'(?:Revert "(.+)"|revert: (.+))', re.IGNORECASE)
LONGEST_GAP = 7 * DAY  # from a branch's last commit to the change that redoes it
FEWEST_FILES, LEAST_SHARE = 2, 2 / 3


class OwnCommit(msgspec.Struct, eq=False):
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

    def __init__(self, history: History, trace: Trace, repository_key: str) -> None:
        self.history = history
        self.landings = find_landings(history)
        self._branches = self._unmerged_branches(trace)
        self._branch_names: dict[str, str] = {}  # by hash
        for name, commits in reversed(self._branches):
            self._branch_names |= dict.fromkeys(hashes_of(commits), name)
        self.commits = self._group_versions()
        self.undone: set[Commit] = set()  # with the reverts of the person's own work, which are no work themselves
        self.revert_targets: dict[Commit, set[Commit]] = {}  # by revert, also one that was reverted in turn
        self._find_reverts()
        for own in self.commits:  # of work that was reverted and then picked again, only the later versions count
            last = max((commit.committed for commit in self.undone.intersection(own.versions)), default=math.inf)
            later = [commit for commit in own.versions if commit.committed > last]
            again = [commit for commit in later if commit.hash in history.on_a_branch]
            own.versions = again or own.versions
        find_squashes(history, self.landings, self._unlanded_branches())
        self._find_reverts()  # now with the commits that squashes stand for
        self._roles: dict[Landing | str, TaskRole] = {}  # by landing or branch
        for own in self.commits:
            self._judge(own)
        self._give_ids(trace, repository_key)

    def _unmerged_branches(self, trace: Trace) -> list[tuple[str, list[Commit]]]:
        """Return each branch's name, empty if deleted, and commits. A commit belongs to the first that it is on."""
        visited = {visit.branch for visit in trace.visits}  # by the person's sessions
        history = self.history
        ordered = sorted(history.branches, key=lambda branch: (branch.name in visited, branch.name))
        names = {branch.tip: branch.name for branch in ordered}
        parents = set().union(*(commit.parents for commit in history.commits.values()))
        names |= dict.fromkeys(history.commits.keys() - history.on_a_branch - parents, "")
        branches = []
        for tip, name in names.items():
            commits = history.reachable([tip], self.landings)
            # A branch with a root of its own is a tool's, such as `gh-pages`, and is never meant to be merged.
            if commits and all(commit.parents for commit in commits):
                branches.append((name, without_merges(commits)))
        return sorted(branches, key=lambda branch: (not branch[0], len(branch[1]), branch[0] not in visited, branch[0]))

    def _group_versions(self) -> list[OwnCommit]:
        """An amend and a rebase keep the author's time, so the versions of a commit are among those of one second."""
        positions: dict[Commit, int] = {}  # of the person's commits in the history
        for commit in without_merges(self.history.commits.values()):
            if (commit.hash in self.landings or commit.hash in self._branch_names) and self.history.is_own(commit):
                positions[commit] = len(positions)
        self.history.load_files(positions)
        groups = []
        by_second: defaultdict[int, list[OwnCommit]] = defaultdict(list)
        for commit in sorted(positions, key=self._preference, reverse=True):
            for own in by_second[commit.authored]:
                if any(self._is_version(commit, version) for version in own.versions):
                    own.versions.insert(0, commit)
                    break
            else:
                groups.append(OwnCommit([commit]))
                by_second[commit.authored].append(groups[-1])
        return sorted(groups, key=lambda own: (own.commit.authored, positions[own.commit]))

    def _preference(self, commit: Commit) -> tuple[bool, bool, int]:
        """Rank the versions of a commit: highest is the one that landed first, else the latest that is on a branch."""
        is_on_a_branch = commit.hash in self.history.on_a_branch
        if landing := self.landings.get(commit.hash):
            return True, is_on_a_branch, -landing.time
        return False, is_on_a_branch, commit.committed

    def _is_version(self, commit: Commit, preferred: Commit) -> bool:
        """Whether two commits from the same second are versions of one."""
        if commit.hash in preferred.parents or preferred.hash in commit.parents:
            return False
        ours, theirs = self.history.files_of(commit), self.history.files_of(preferred)
        if commit.subject == preferred.subject:
            return bool(ours.keys() & theirs.keys()) or not ours
        if commit.hash in self.landings:
            return False
        name = self._branch_names[commit.hash]
        is_sibling = commit.parents == preferred.parents and name in ("", self._branch_names.get(preferred.hash))
        return is_sibling or bool(ours.items() & theirs.items())

    def _find_reverts(self) -> None:
        self.undone.clear()
        self.revert_targets.clear()
        commits = [commit for commit in self.history.commits.values() if commit.hash in self.history.on_a_branch]
        for position, revert in reversed(list(enumerate(commits))):  # the latest first, since a revert may be reverted
            if revert.is_merge or "revert" not in revert.message.lower():
                continue
            for target in _targets(revert, commits[:position], self.landings):
                undone = {target}  # with what it brought
                if landing := self.landings.get(target.hash):
                    for commit in landing.commits if landing.commit is target else [target]:
                        undone.update([commit], landing.originals.get(commit, ()))
                self.revert_targets.setdefault(revert, set()).update(undone)
                if revert not in self.undone and (revert.hash in self.landings or not landing):
                    self.undone |= undone
                    # Its subject must say so, since a squash may hold a revert among other work.
                    if REVERTING.match(revert.subject) and any(map(self.history.is_own, undone)):
                        self.undone.add(revert)

    def _unlanded_branches(self) -> list[list[Commit]]:
        """Return the branches with commits of the person's, without those that have landed in another version."""
        landed = set().union(*(own.versions for own in self.commits if own.commit.hash in self.landings))
        branches = []
        for _, commits in self._branches:
            left = [commit for commit in commits if commit not in landed]
            if any(map(self.history.is_own, left)):
                branches.append(left)
        return branches

    def _judge(self, own: OwnCommit) -> None:
        own.versions.sort(key=self._preference)
        own.landing = self.landings.get(own.commit.hash)
        for version in own.versions:
            own.branch = self._branch_names.get(version.hash) or own.branch
        if own.landing:
            own.state = "merged"
            own.branch = own.landing.branch or own.branch
            own.role = self.role_in(own.landing)
        elif own.commit.hash in self.history.on_a_branch:
            own.state = "unmerged"
            commits = next(commits for _, commits in self._branches if own.commit in commits)
            commits = [commit for commit in commits if self._branch_names[commit.hash] == own.branch]
            own.role = self._role(own.branch, commits)
        if own.commit in self.undone:
            own.state = "reverted"

    def role_in(self, landing: Landing) -> TaskRole:
        written = []
        for commit in landing.commits:
            originals = landing.originals.get(commit, [])
            is_colleagues_squash = not self.history.is_own(commit) and all(map(self.history.is_own, originals))
            if originals and is_colleagues_squash and 2 * self._size(originals) <= self._size([commit]):
                written.append(commit)  # the colleague's part of the branch is gone, and is all the rest of the squash
            written += originals or [commit]
        return self._role(landing, written)

    def _role(self, key: Landing | str, commits: list[Commit]) -> TaskRole:
        """Lines are counted, since two small fixes do not outweigh one large commit."""
        if key in self._roles:
            return self._roles[key]
        own = list(filter(self.history.is_own, commits))
        others = list(filterfalse(self.history.is_own, commits))
        wrote_most = bool(own)
        if own and others:
            self.history.load_lines(commits)
            if min(commits, key=attrgetter("authored")) in own:
                wrote_most = FOUNDERS_WEIGHT * self._size(own) >= self._size(others)
            else:
                wrote_most = self._size(own) >= FOUNDERS_WEIGHT * self._size(others)
        return self._roles.setdefault(key, "author" if wrote_most else "helper")

    def _size(self, commits: list[Commit]) -> int:
        size = 0
        for commit in commits:
            lines = sum(map(abs, self.history.lines_of(commit).values()))
            size += min(max(lines, 1), MOST_LINES_OF_A_COMMIT)
        return size

    def _give_ids(self, trace: Trace, repository_key: str) -> None:
        """Give each commit an id that is the same in every clone, and after an amend or a rebase."""
        stored_ids = {self.history.whole_hashes.get(action.target): action.id for action in trace.facts.values()}
        taken = set()
        for own in self.commits:
            for version in own.versions:
                if (stored_id := stored_ids.get(version.hash)) and stored_id not in taken:
                    own.id = stored_id
            taken.add(own.id)
        for own in self.commits:
            if not own.id:
                own.id = files.digest(repository_key, own.commit.authored)
                while own.id in taken:
                    own.id = files.digest(own.id, own.commit.subject)
                taken.add(own.id)


def reverts_what_is_older(history: History, since: int) -> bool:
    """Whether a commit after that time takes back one from before it."""
    named = []
    for commit in history.commits.values():
        if commit.committed >= since:
            named += REVERTED_HASH.findall(commit.message)
    for clone in history.clones:
        for target in map(history.commits.get, clone.whole_hashes(named).values()):
            if not target or target.committed < since:
                return True
    return False


def _targets(revert: Commit, earlier: list[Commit], landings: dict[str, Landing]) -> list[Commit]:
    """Find what a revert names by hash, or else by subject, since a rebase or a squash leaves the hash stale."""
    prefixes = tuple(REVERTED_HASH.findall(revert.message))
    if named := [commit for commit in earlier if commit.hash.startswith(prefixes)]:
        return named
    if quoted := REVERTED_SUBJECT.match(revert.subject):
        subject = quoted[1] or quoted[2]
        for commit in reversed(earlier):
            landing = landings.get(commit.hash)
            if commit.subject == subject or (landing and landing.commit is commit and landing.title == subject):
                return [commit]
    return []


def find_redone(history: History, commits: list[OwnCommit]) -> dict[str, int]:
    """Return the unmerged branches that were a first attempt, with when another had changed most of their files."""
    commits = [own for own in commits if own.branch and own.state != "dropped"]
    left_at = {own.branch: own.commit.authored for own in commits if own.state != "reverted"}
    unmerged_paths: defaultdict[str, set[str]] = defaultdict(set)
    for own in commits:
        if own.state == "unmerged":
            unmerged_paths[own.branch].update(history.files_of(own.commit))
    redone = {}
    for branch, paths in unmerged_paths.items():
        changed_again: defaultdict[str, set[str]] = defaultdict(set)  # by the other branch
        for own in commits:
            if len(paths) >= FEWEST_FILES and 0 < own.commit.authored - left_at[branch] < LONGEST_GAP:
                changed_again[own.branch] |= paths.intersection(history.files_of(own.commit))
                if len(changed_again[own.branch]) >= LEAST_SHARE * len(paths):
                    redone[branch] = own.commit.authored
                    break
    return redone
