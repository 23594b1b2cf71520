"""Finds the branch that a squash stands for. Git keeps no trace of that, so its message and its lines must tell."""

import re
from collections import defaultdict
from itertools import chain

from daymem.ingest.git.clone import Commit, Lines
from daymem.ingest.git.history import History, hashes_of
from daymem.ingest.git.landings import Landing

LONGEST_REVIEW = 90 * 24 * 3600  # seconds, from a branch's last commit to its squash
MOST_OF_OTHERS = 2000  # the latest of their commits are compared
LEAST_SHARE_OF_FILES, LEAST_SHARE_OF_LINES = 0.8, 0.6  # of the branch's, that the squash must have


def find_squashes(history: History, landings: dict[str, Landing], branches: list[list[Commit]]) -> None:
    """Add squashed commits to `landings`. Each branch is given as its commits that have not landed, oldest first."""
    if not branches:
        return
    unlanded = list(chain.from_iterable(branches))
    candidates = _candidates(history, landings, min(commit.authored for commit in unlanded))
    history.load_files(candidates + unlanded)
    by_file = defaultdict(set)  # empty commits stand under ""
    for candidate in candidates:
        for path in history.files_of(candidate) or [""]:
            by_file[path].add(candidate)
    for branch in sorted(branches, key=len):  # a branch before the one that was built on it
        with_same_files = set()
        for commit in branch:
            for path in history.files_of(commit) or [""]:
                with_same_files |= by_file[path]
        for squash in sorted(with_same_files, key=_commit_order):
            left = [commit for commit in branch if commit.hash not in landings and commit.authored <= squash.committed]
            if not left or squash.committed - left[-1].authored >= LONGEST_REVIEW:
                continue
            landing = landings[squash.hash]
            if count := max(_count_named(history, squash, landing, left), _count_contained(history, squash, left)):
                landing.originals.setdefault(squash, []).extend(left[:count])
                landings |= dict.fromkeys(hashes_of(left[:count]), landing)


def _commit_order(commit: Commit) -> tuple[int, str]:
    return commit.committed, commit.hash


def _candidates(history: History, landings: dict[str, Landing], earliest: int) -> list[Commit]:
    own, others = [], []
    for commit in map(history.commits.__getitem__, landings):
        if len(commit.parents) != 1 or commit.committed < earliest:
            continue
        if history.is_own(commit) or history.credits_person(commit):
            own.append(commit)
        else:
            others.append(commit)
    return own + sorted(others, key=_commit_order)[-MOST_OF_OTHERS:]


def listed_subjects(squash: Commit) -> set[str]:
    """Return the subjects of the branch's commits, which a forge and `git merge --squash` list in the body."""
    return set(re.findall(r"^(?:[*-] | {4})(\S.*?)\s*$", squash.message, re.MULTILINE))


def _count_named(history: History, squash: Commit, landing: Landing, branch: list[Commit]) -> int:
    """Count the first commits that the squash names. Any two branches may share a "fix lint", so it must name most."""
    listed = listed_subjects(squash)
    names = set(listed)
    if landing.pr and landing.commit is squash:
        names.add(landing.title)
    named = [commit for commit in branch if commit.subject in names or commit.hash in squash.message]
    if not named:
        return 0
    if len(named) == 1:  # a single one needs a second sign
        is_credited = (history.is_own(squash) or history.credits_person(squash)) and named[0].subject in listed
        if not is_credited and not _share_in(history.lines_of(squash), history.lines_of(named[0])):
            return 0
    count = branch.index(named[-1]) + 1
    return count if 2 * len(named) > count else 0


def _count_contained(history: History, squash: Commit, branch: list[Commit]) -> int:
    """Count the first commits whose changes the squash has. One that was never pushed only makes the fit worse."""
    squashed_paths = history.files_of(squash).keys()
    blobs: dict[str, str] = {}  # all zeros for a deleted file, which may have come and gone within the branch
    counts = []  # at which the files fit
    for count, commit in enumerate(branch, 1):
        blobs |= history.files_of(commit)
        paths = {path for path, blob in blobs.items() if blob.strip("0") or path in squashed_paths}
        if paths and len(paths & squashed_paths) >= LEAST_SHARE_OF_FILES * len(paths):
            counts.append(count)
    if not counts:
        return 0
    history.load_lines([squash, *branch[: counts[-1]]])
    whole = history.lines_of(squash)
    net = Lines()
    fits = []
    for count, commit in enumerate(branch[: counts[-1]], 1):
        net.update(history.lines_of(commit))
        if count in counts and _share_in(whole, net) >= LEAST_SHARE_OF_LINES:
            shared = (+net & +whole).total() + (-net & -whole).total()  # of a Counter, + is added and - is removed
            fits.append((2 * shared - (+net).total() - (-net).total(), count))
    return max(fits)[1] if fits else 0


def _share_in(whole: Lines, part: Lines) -> float:
    """Return the share of the lines that `part` adds which `whole` adds too. If it adds none, removals count."""
    for wanted, present in ((+part, +whole), (-part, -whole)):
        if wanted:
            return (wanted & present).total() / wanted.total()
    return 0
