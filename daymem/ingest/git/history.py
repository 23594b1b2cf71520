"""The commits of all clones of a project, as one graph."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from graphlib import TopologicalSorter

from daymem.core import files
from daymem.ingest.git.clone import Clone, Commit, Lines

DAYS_BACK = 30  # before the oldest commit or edit that is new, where a reading starts
# GitHub, GitLab and Gitee put such an address on what is done in their pages.
HIDDEN_ADDRESS = r"@users?\.noreply\."


def address_key(address: str) -> str:
    return files.digest(address, length=12)


class History:
    def __init__(self, clones: list[Clone], since: int, known_hashes: Iterable[str]) -> None:
        """`known_hashes` are from the logs and the store. They may be on no branch any more."""
        self.clones, self.branches = clones, [branch for clone in clones for branch in clone.branches]
        self.default_names = {one.name for one in self.branches if one.is_default}
        self.whole_hashes: dict[str, str] = {}
        self.own_addresses = {address_key(one) for clone in clones for one in clone.own_addresses}
        self._own_names = {name for clone in clones for name in clone.own_names()}
        found, known_hashes = dict[str, Commit](), list(known_hashes)
        for clone in clones:
            whole = clone.whole_hashes(known_hashes)
            self.whole_hashes |= whole
            for commit in clone.commits(since, whole.values()):
                # A shallow clone shows its oldest commit without parents, as if that had written every file.
                if commit.parents or not clone.is_shallow:
                    found.setdefault(commit.hash, commit)
        order = TopologicalSorter({one.hash: one.parents for one in found.values()}).static_order()
        self.commits = {identity: found[identity] for identity in order if identity in found}  # parents first
        self._places = {identity: place for place, identity in enumerate(self.commits)}
        self.on_a_branch = {one.hash for one in self.reachable(one.tip for one in self.branches)}
        upstream = self.reachable(one.tip for one in self.branches if one.remote == "upstream")
        self._upstream = {one.hash for one in upstream}
        self._files: dict[str, dict[str, str]] = {}
        self._lines: dict[str, Lines] = {}

    def reachable(self, tips: Iterable[str], stop: Container[str] = ()) -> list[Commit]:
        """Parents first."""
        seen, waiting = set(), list(tips)
        while waiting:
            identity = waiting.pop()
            if identity in self.commits and identity not in seen and identity not in stop:
                seen.add(identity)
                waiting += self.commits[identity].parents
        return [self.commits[identity] for identity in sorted(seen, key=self._places.__getitem__)]

    def logged(self, start: str) -> Commit | None:
        """The commit whose hash starts so."""
        return self.commits.get(self.whole_hashes.get(start, ""))

    def forge_of(self, commit: Commit) -> str:
        """The address of the remote whose pull request has made it. A fork's are at its upstream."""
        return commit.clone.address_of("upstream" if commit.hash in self._upstream else "origin")

    def is_own(self, commit: Commit) -> bool:
        return self._is_person(commit.name, commit.address) or self._is_person("", commit.mapped_address)

    def credits_person(self, commit: Commit) -> bool:
        """As a forge does when it squashes the commits of several people."""
        others = re.findall(r"^(?:co-authored-by|author): *(.*?) *<(.+)>", commit.message.casefold(), re.MULTILINE)
        return any(self._is_person(name, address) for name, address in others)

    def _is_person(self, name: str, address: str) -> bool:
        is_hidden_address = name in self._own_names and bool(re.search(HIDDEN_ADDRESS, address))
        return is_hidden_address or address_key(address) in self.own_addresses

    def load_files(self, commits: Iterable[Commit]) -> None:
        """One question for many commits is far quicker than one for each."""
        for clone, hashes in _by_clone(one for one in commits if one.hash not in self._files).items():
            self._files |= {identity: {} for identity in hashes} | clone.changed_files(hashes)

    def load_lines(self, commits: Iterable[Commit]) -> None:
        for clone, hashes in _by_clone(one for one in commits if one.hash not in self._lines).items():
            self._lines |= {identity: Lines() for identity in hashes} | clone.changed_lines(hashes)

    def files_of(self, commit: Commit) -> dict[str, str]:
        """Each that it changed, with the hash of what that became."""
        self.load_files([commit])
        return self._files[commit.hash]

    def lines_of(self, commit: Commit) -> Lines:
        """Where there is no text to compare, a file counts as one line."""
        self.load_lines([commit])
        return self._lines[commit.hash] or Lines(self.files_of(commit).items())


def _by_clone(commits: Iterable[Commit]) -> dict[Clone, set[str]]:
    hashes = defaultdict(set)
    for commit in commits:
        hashes[commit.clone].add(commit.hash)
    return hashes
