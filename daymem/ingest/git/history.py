"""The commits of all clones of a project, as one graph."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from graphlib import TopologicalSorter

from daymem.core import files
from daymem.ingest.git.clone import Branch, Clone, Commit, Lines

# GitHub, GitLab and Gitee put such an address on what is done in their pages.
HIDDEN_ADDRESS = r"@users?\.noreply\."


def address_key(address: str) -> str:
    return files.digest(address, length=12)


def without_merges(commits: Iterable[Commit]) -> list[Commit]:
    return [commit for commit in commits if not commit.is_merge]


def hashes_of(commits: Iterable[Commit]) -> list[str]:
    return [commit.hash for commit in commits]


class History:
    def __init__(self, clones: list[Clone], since: int, known_hashes: list[str]) -> None:
        """`known_hashes` are from the logs and the store. They may be on no branch any more."""
        self.clones = clones
        self.branches: list[Branch] = []
        self.whole_hashes: dict[str, str] = {}  # by each of `known_hashes` that a clone has
        self.own_addresses: set[str] = set()  # their keys
        self._own_names: set[str] = set()
        commits: dict[str, Commit] = {}
        for clone in clones:
            self.branches += clone.branches
            self.own_addresses.update(map(address_key, clone.own_addresses))
            self._own_names |= set(map(str.casefold, clone.setting("user.name", "author.name")))
            whole_hashes = clone.whole_hashes(known_hashes)
            self.whole_hashes |= whole_hashes
            for commit in clone.commits(since, whole_hashes.values()):
                # A shallow clone shows its oldest commit without parents, as if that had written every file.
                if commit.parents or not clone.is_shallow:
                    commits.setdefault(commit.hash, commit)
        order = TopologicalSorter({commit.hash: commit.parents for commit in commits.values()}).static_order()
        self.commits = {key: commits[key] for key in order if key in commits}  # by hash, parents first
        self._positions = {key: position for position, key in enumerate(self.commits)}
        self.default_names = {branch.name for branch in self.branches if branch.is_default}
        self.on_a_branch = self.ancestors(branch.tip for branch in self.branches)
        self._on_upstream = self.ancestors(branch.tip for branch in self.branches if branch.remote == "upstream")
        self._files: dict[str, dict[str, str]] = {}
        self._lines: dict[str, Lines] = {}

    def ancestors(self, tips: Iterable[str], stop: Container[str] = ()) -> set[str]:
        """Return the hashes of these commits and their ancestors, without passing any in `stop`."""
        seen = set()
        waiting = list(tips)
        while waiting:
            commit = self.commits.get(waiting.pop())
            if commit and commit.hash not in seen and commit.hash not in stop:
                seen.add(commit.hash)
                waiting += commit.parents
        return seen

    def reachable(self, tips: Iterable[str], stop: Container[str] = ()) -> list[Commit]:
        """Return the commits of `ancestors`, parents first."""
        return [self.commits[key] for key in sorted(self.ancestors(tips, stop), key=self._positions.__getitem__)]

    def find(self, known_hash: str) -> Commit | None:
        return self.commits.get(self.whole_hashes.get(known_hash, ""))

    def forge_of(self, commit: Commit) -> str:
        """Return the address of the remote whose pull request made the commit. A fork's are at its upstream."""
        return commit.clone.address_of("upstream" if commit.hash in self._on_upstream else "origin")

    def is_own(self, commit: Commit) -> bool:
        return self._is_person(commit.name, commit.address) or self._is_person("", commit.mapped_address)

    def credits_person(self, commit: Commit) -> bool:
        """Whether its message names the person as an author, as when a forge squashes several people's commits."""
        authors = re.findall(r"^(?:co-authored-by|author): *(.*?) *<(.+)>", commit.message.casefold(), re.MULTILINE)
        return any(self._is_person(name, address) for name, address in authors)

    def _is_person(self, name: str, address: str) -> bool:
        is_hidden_address = name in self._own_names and bool(re.search(HIDDEN_ADDRESS, address))
        return is_hidden_address or address_key(address) in self.own_addresses

    def load_files(self, commits: Iterable[Commit]) -> None:
        """Ask for the files of many commits at once, which is far quicker than asking for each."""
        for clone, hashes in _missing_by_clone(commits, self._files).items():
            self._files |= {key: {} for key in hashes} | clone.changed_files(hashes)

    def load_lines(self, commits: Iterable[Commit]) -> None:
        for clone, hashes in _missing_by_clone(commits, self._lines).items():
            self._lines |= {key: Lines() for key in hashes} | clone.changed_lines(hashes)

    def files_of(self, commit: Commit) -> dict[str, str]:
        """Return each file that the commit changed, with the hash of its new content."""
        self.load_files([commit])
        return self._files[commit.hash]

    def lines_of(self, commit: Commit) -> Lines:
        """Return the lines that the commit changed. Where there is no text to compare, a file counts as one line."""
        self.load_lines([commit])
        return self._lines[commit.hash] or Lines(self.files_of(commit).items())


def _missing_by_clone(commits: Iterable[Commit], loaded: Container[str]) -> dict[Clone, set[str]]:
    hashes = defaultdict(set)
    for commit in commits:
        if commit.hash not in loaded:
            hashes[commit.clone].add(commit.hash)
    return hashes
