"""Which commits have been taken back."""

import re
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.ingest.git.clone import Commit
from daymem.ingest.git.history import History
from daymem.ingest.git.landings import Landing

REVERTED_HASH = regex(r"This reverts (?:merge )?commit ([0-9a-f]{7,64})")
REVERTING = regex("revert|reapply", re.IGNORECASE)
REVERTED_SUBJECT = regex(r'(?:Revert "(.+)"|revert: (.+))', re.IGNORECASE)


class Reverts(NamedTuple):
    undone: set[Commit]  # with the reverts of the person's own work, which are no work themselves
    targets: dict[Commit, set[Commit]]  # by revert, also one that was reverted in turn


def find_reverts(history: History, landings: dict[str, Landing]) -> Reverts:
    commits = [commit for commit in history.commits.values() if commit.hash in history.on_a_branch]
    reverts = Reverts(set(), {})
    for position, revert in reversed(list(enumerate(commits))):  # the latest first, since a revert may be reverted
        if revert.is_merge or "revert" not in revert.message.lower():
            continue
        for target in _targets(revert, commits[:position], landings):
            undone = _with_what_it_brought(target, landings.get(target.hash))
            reverts.targets.setdefault(revert, set()).update(undone)
            if revert not in reverts.undone and (revert.hash in landings or target.hash not in landings):
                reverts.undone.update(undone)
                # Its subject must say so, since a squash may hold a revert among other work.
                if REVERTING.match(revert.subject) and any(map(history.is_own, undone)):
                    reverts.undone.add(revert)
    return reverts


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


def _with_what_it_brought(target: Commit, landing: Landing | None) -> set[Commit]:
    commits = {target}
    if landing:
        for commit in landing.commits if landing.commit is target else [target]:
            commits.update([commit], landing.originals.get(commit, ()))
    return commits
