"""Finds the unmerged branches that were a first attempt: the person went on to change the same files on another."""

from collections import defaultdict

from daymem.ingest.git.history import History
from daymem.ingest.git.own_commits import OwnCommit

LONGEST_GAP = 7 * 24 * 3600  # seconds after its last commit
FEWEST_FILES, LEAST_SHARE = 2, 2 / 3


def find_redone(history: History, commits: list[OwnCommit]) -> dict[str, int]:
    """Return, by branch, when most of its files had been changed again. `commits` are in time order."""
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
