"""The commits behind a file or one of its lines, by git alone."""

import math
import os
from contextlib import suppress
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.repositories import GitFailed
from daymem.diary.why.checkout import UNCOMMITTED, BlamedLine, Commit, GitReader, bare_line
from daymem.diary.why.target import Target

EVERY_BRANCH = ("--branches", "--remotes")


class Line(NamedTuple):
    text: str
    neighbours: str = ""  # the lines around it that were written with it


class Trail(NamedTuple):
    commits: list[Commit]  # newest first. Of a line there are two if the first only moved or reformatted it
    line: Line | None = None
    remark: str = ""


def line_at(target: Target, lines: list[str], number: int) -> Line:
    if number > len(lines):
        raise DaymemError(f"{target.whole_path} has no line {number}: it has {len(lines)}.")
    return Line(lines[number - 1])


def file_trail(checkout: GitReader, target: Target) -> Trail:
    is_folder = os.path.isdir(target.whole_path)
    history = checkout.history if is_folder else checkout.history_with_renames
    paths = [target.path]
    commits = history(target.path, "HEAD")
    remark = "" if target.is_on_disk else "It has been deleted or renamed."
    if not commits and not target.is_on_disk:
        commits = history(target.path, *EVERY_BRANCH)
        remark = "It is on another branch than this checkout's." if commits else "No commit has it, and it is gone."
    elif not commits and not is_folder and (old_path := checkout.committed_path(target.path)):
        paths.append(old_path)
        commits = history(old_path, "HEAD")
    commits.sort(key=lambda commit: -commit.authored)
    # A file that git ignores has no commit, and is not dirty either.
    if not commits or checkout.is_dirty(target.path):
        commits.insert(0, _uncommitted(paths, commits))
    return Trail(commits, remark=remark)


def line_trail(checkout: GitReader, target: Target, number: int) -> Trail:
    path, revision, remark = target.path, "", ""
    lines = target.read_lines()
    if lines is None:
        revision = _last_version(checkout, target)
        lines = checkout.lines_at(path, revision)
        remark = f"It is not in this checkout, so the line is that of commit {revision[:7]}."
    line = line_at(target, lines, number)
    if not revision and path not in checkout.tracked_paths:
        path, revision = checkout.committed_path(path), "HEAD"
    if not path or not checkout.history("", "-1", revision or "HEAD"):  # a new file, or a new repository
        return Trail([_uncommitted([target.path], [])], line)
    blamed = checkout.blame(path, number, revision)
    if number not in blamed:
        raise DaymemError(f"git has no line {number} of {target.whole_path}.")
    last = blamed[number]
    neighbours = "\n".join(other.text for other in blamed.values() if other.hash == last.hash)
    commits = [_commit_of(checkout, last)]
    with suppress(GitFailed):
        first = checkout.blame(path, number, revision, through_moves=True)[number]
        if first.hash != last.hash and _has_only_moved(checkout, last):
            commits.append(_commit_of(checkout, first))
    return Trail(commits, Line(line.text, neighbours), remark)


def _last_version(checkout: GitReader, target: Target) -> str:
    """Return the last commit that had a file which is not on the disk."""
    for commit in checkout.history(target.path, "-1", "HEAD") or checkout.history(target.path, "-1", *EVERY_BRANCH):
        for revision in (commit.hash, *commit.parents):
            with suppress(GitFailed):
                checkout.lines_at(target.path, revision)
                return revision
    raise DaymemError(f"{target.whole_path} is no file that git has, so it has no lines. Ask without a line.")


def _has_only_moved(checkout: GitReader, line: BlamedLine) -> bool:
    """Git also follows a line that was copied, but whoever copies one has reasons of their own."""
    changed = checkout.changed_lines(line.hash)
    return checkout.is_skipped(line.hash) or bool(changed and bare_line(line.text) in changed.removed)


def _commit_of(checkout: GitReader, line: BlamedLine) -> Commit:
    if line.hash:
        return checkout.commit_of(line)
    paths = list(filter(None, [line.path, checkout.committed_path(line.path)]))
    return _uncommitted(paths, checkout.history(paths[-1], "-1", "HEAD"))


def _uncommitted(paths: list[str], earlier: list[Commit]) -> Commit:
    """Its time is after all that the diary may hold, whatever the clocks of its devices say."""
    return Commit(UNCOMMITTED, paths, math.inf, math.inf, earlier[0].authored if earlier else 0)
