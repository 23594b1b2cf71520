"""Finds the unmerged branches that were a first attempt: the person went on to change the same files on another."""

from collections import defaultdict

from daymem.ingest.git.history import History
from daymem.ingest.git.own_commits import OwnCommit

LONGEST_GAP = 7 * 24 * 3600  # seconds after its last commit
FEWEST_FILES, LEAST_SHARE = 2, 2 / 3


def find_redone(history: History, commits: list[OwnCommit]) -> dict[str, int]:
    """By the name of each such branch, when most of its files had been changed again. `commits` are in time order."""
    by_branch = defaultdict(list)
    for own in commits:
        if own.branch and own.state in ("unmerged", "merged"):
            by_branch[own.branch].append(own)
    redone = {}
    for name, its_commits in by_branch.items():
        paths = {path for own in its_commits if own.state == "unmerged" for path in history.files_of(own.commit)}
        left_at, again = its_commits[-1].commit.authored, defaultdict[str, set[str]](set)
        for own in commits if len(paths) >= FEWEST_FILES else ():
            if own.branch and own.state != "dropped" and 0 < own.commit.authored - left_at < LONGEST_GAP:
                again[own.branch] |= paths.intersection(history.files_of(own.commit))
                if len(again[own.branch]) >= LEAST_SHARE * len(paths):
                    redone[name] = own.commit.authored
                    break
    return redone
