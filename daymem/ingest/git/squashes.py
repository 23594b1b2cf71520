"""Finds the branch that a squash stands for. Git keeps no trace of that, so its message and its lines must tell."""

import re
from collections import defaultdict

from daymem.ingest.git.clone import Commit, Lines
from daymem.ingest.git.history import History
from daymem.ingest.git.landings import Landing

LONGEST_REVIEW = 90 * 24 * 3600  # seconds, from a branch's last commit to its squash
MOST_OF_OTHERS = 2000  # the latest of their commits are compared
LEAST_SHARE_OF_FILES, LEAST_SHARE_OF_LINES = 0.8, 0.6  # of the branch's, that the squash must have


def find_squashes(history: History, landings: dict[str, Landing], branches: list[list[Commit]]) -> None:
    """Each branch is its commits that have not landed, oldest first. Those that are found join `landings`."""
    if not branches:
        return
    candidates = _candidates(history, landings, min(one.authored for branch in branches for one in branch))
    history.load_files([*candidates, *(one for branch in branches for one in branch)])
    by_file = defaultdict(set)
    for candidate in candidates:
        for path in history.files_of(candidate) or [""]:
            by_file[path].add(candidate)
    for branch in sorted(branches, key=len):  # a branch before the one that was built on it
        near = {one for commit in branch for path in history.files_of(commit) or [""] for one in by_file[path]}
        for squash in sorted(near, key=lambda one: (one.committed, one.hash)):
            left = [one for one in branch if one.hash not in landings and one.authored <= squash.committed]
            if left and squash.committed - left[-1].authored < LONGEST_REVIEW:
                originals = left[
                    : max(_named(history, squash, landings[squash.hash], left), _contained(history, squash, left))
                ]
                if originals:
                    landings[squash.hash].originals.setdefault(squash, []).extend(originals)
                    landings |= dict.fromkeys((one.hash for one in originals), landings[squash.hash])


def _candidates(history: History, landings: dict[str, Landing], earliest: int) -> list[Commit]:
    landed = (history.commits[identity] for identity in landings)
    plain = [one for one in landed if len(one.parents) == 1 and one.committed >= earliest]
    own = [one for one in plain if history.is_own(one) or history.credits_person(one)]
    return own + sorted(set(plain) - set(own), key=lambda one: (one.committed, one.hash))[-MOST_OF_OTHERS:]


def listed_subjects(squash: Commit) -> set[str]:
    """A forge lists those of the branch in the body, and so does `git merge --squash`."""
    return set(re.findall(r"^(?:[*-] | {4})(\S.*?)\s*$", squash.message, re.MULTILINE))


def _named(history: History, squash: Commit, landing: Landing, branch: list[Commit]) -> int:
    """How many of the first commits it names. Any two branches may share a "fix lint", so it must name most."""
    listed = listed_subjects(squash)
    names = listed | ({landing.title} if landing.pr and landing.commit is squash else set())
    places = [at for at, one in enumerate(branch, 1) if one.subject in names or one.hash in squash.message]
    if len(places) == 1:  # and a single one needs a second sign
        commit, is_theirs = branch[places[0] - 1], history.is_own(squash) or history.credits_person(squash)
        if not (is_theirs and commit.subject in listed) and not _share_in(*map(history.lines_of, (squash, commit))):
            return 0
    return places[-1] if places and 2 * len(places) > places[-1] else 0


def _contained(history: History, squash: Commit, branch: list[Commit]) -> int:
    """How many of the first commits it holds the changes of. One that was never pushed only makes the fit worse."""
    theirs, blobs, ends = history.files_of(squash).keys(), dict[str, str](), []
    for count, commit in enumerate(branch, 1):
        blobs |= history.files_of(commit)
        paths = {path for path, blob in blobs.items() if blob.strip("0") or path in theirs}  # some came and went
        if paths and len(paths & theirs) >= LEAST_SHARE_OF_FILES * len(paths):
            ends.append(count)
    if not ends:
        return 0
    history.load_lines([squash, *branch[: ends[-1]]])
    whole, net, fits = history.lines_of(squash), Lines(), []
    for count, commit in enumerate(branch[: ends[-1]], 1):
        net.update(history.lines_of(commit))
        if count in ends and _share_in(whole, net) >= LEAST_SHARE_OF_LINES:
            shared = (+net & +whole).total() + (-net & -whole).total()
            fits.append((2 * shared - (+net).total() - (-net).total(), count))
    return max(fits)[1] if fits else 0


def _share_in(whole: Lines, part: Lines) -> float:
    """Of the lines that `part` adds; or of those that it removes, if it adds none."""
    wanted, found = (+part, +whole) if +part else (-part, -whole)
    return (wanted & found).total() / wanted.total() if wanted else 0
