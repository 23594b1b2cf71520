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
    commits = [one for one in history.commits.values() if one.hash in history.on_a_branch]
    found = Reverts(set(), {})
    for place in reversed(range(len(commits))):  # the latest first, since a revert may be reverted
        revert = commits[place]
        if revert.is_merge or "revert" not in revert.message.lower():
            continue
        for target in _targets(revert, commits[:place], landings):
            undone = _with_what_it_brought(target, landings.get(target.hash))
            found.targets.setdefault(revert, set()).update(undone)
            if revert not in found.undone and (revert.hash in landings or target.hash not in landings):
                # A squash may hold a revert among other work.
                is_no_more = REVERTING.match(revert.subject) and any(map(history.is_own, undone))
                found.undone.update(undone, [revert] if is_no_more else [])
    return found


def reverts_what_is_older(history: History, since: int) -> bool:
    """Whether a commit after that time takes back one from before it."""
    recent = (one for one in history.commits.values() if one.committed >= since)
    named = {start for one in recent for start in REVERTED_HASH.findall(one.message)}
    targets = (history.commits.get(whole) for one in history.clones for whole in one.whole_hashes(named).values())
    return any(not target or target.committed < since for target in targets)


def _targets(revert: Commit, earlier: list[Commit], landings: dict[str, Landing]) -> list[Commit]:
    """By hash; or by subject, since a rebase or a forge's squash leaves the hash stale."""
    starts = tuple(REVERTED_HASH.findall(revert.message))
    if named := [one for one in earlier if one.hash.startswith(starts)]:
        return named
    quoted = REVERTED_SUBJECT.match(revert.subject)
    for commit in reversed(earlier) if quoted else ():
        landing = landings.get(commit.hash)
        title = landing.title if landing and landing.commit is commit else commit.subject
        if quoted and (quoted[1] or quoted[2]) in (commit.subject, title):
            return [commit]
    return []


def _with_what_it_brought(target: Commit, landing: Landing | None) -> set[Commit]:
    commits = landing.commits if landing and landing.commit is target else [target]
    originals = [one for commit in commits for one in landing.originals.get(commit, ())] if landing else []
    return {target, *commits, *originals}
