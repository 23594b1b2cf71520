"""Asks git about the files of one checkout. What a file contains is only compared, and never leaves this package."""

import ast
import os
import re
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import msgspec

from daymem.core.folders import can_look_at, enclosing, folder_text, home_of
from daymem.core.git_settings import GitSettings, read_git_settings, without_filters
from daymem.core.repositories import GitFailed, rows_of, run_git

PATIENCE = 25  # seconds
COMMIT_FORMAT = "--format=%P%x00%at%x00%ct%x00%aE%x00%aN%x00%s"
PLAIN_DIFF = ("-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
NEIGHBOURS = 3  # lines on each side, by which git recognises a block that was moved
SKIPPED_COMMITS = ".git-blame-ignore-revs"
UNCOMMITTED = ""  # in place of a hash


class Commit(msgspec.Struct):
    """A commit of one file, or the changes to it that are not committed."""

    hash: str
    paths: list[str]  # the file's name then; and its name before, if this renamed it
    authored: float  # in Unix seconds. An amend, a rebase and a cherry-pick keep it
    committed: float
    since: float = 0  # when the commit of that file before it was made
    parents: list[str] = []
    address: str = ""  # of its author
    author: str = ""
    subject: str = ""


class BlamedLine(NamedTuple):
    hash: str
    path: str  # the file's name in that commit
    text: str


class ChangedLines(NamedTuple):
    """Each line is without its white space."""

    added: set[str]
    removed: set[str]


def bare_line(line: str) -> str:
    return "".join(line.split())


def checkout_around(folder: str) -> str:
    """Return the top of the innermost checkout that a path lies in, or nothing."""
    if can_look_at(folder):
        for top in [*enclosing(folder), home_of(folder)]:
            if top and os.path.exists(f"{top}/.git"):
                return top
    return ""


class GitReader:
    """Runs git in one checkout. A method raises GitFailed if git is missing, or cannot read it."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.changed_lines = cache(self._changed_lines)

    def _run(self, *arguments: str, lines: str = "") -> str:
        options = ("--literal-pathspecs", "-c", "core.quotePath=false", *without_filters(self._settings))
        return run_git(self.top, *options, *arguments, lines=lines, patience=PATIENCE)

    @cached_property
    def _settings(self) -> GitSettings:
        return read_git_settings(self.top)

    @cached_property
    def tracked_paths(self) -> list[str]:
        return self._run("ls-files", "-z").split("\0")[:-1]

    @cached_property
    def worktrees(self) -> list[str]:
        folders = re.findall("^worktree (.+)", self._run("worktree", "list", "--porcelain"), re.MULTILINE)
        return list(map(folder_text, folders))

    def is_own(self, commit: Commit) -> bool:
        own = {value.casefold() for key, value in self._settings if key in ("user.email", "user.name")}
        return not commit.hash or commit.address.casefold() in own or commit.author.casefold() in own

    def is_cut_off(self, commit: Commit) -> bool:
        """A shallow clone shows its oldest commit without parents, as if that had written every line."""
        if not commit.hash or commit.parents:
            return False
        return self._run("rev-parse", "--is-shallow-repository").strip() == "true"

    def is_dirty(self, path: str) -> bool:
        options = ("--porcelain", "--untracked-files=all", "--ignore-submodules=all")
        return bool(self._run("status", *options, "--", path or "."))

    def history(self, path: str, *revisions: str) -> list[Commit]:
        """Return the commits of a file or folder under this one name, newest first."""
        commits = self._commits(path, "--no-merges", *revisions, "--", path or ".")
        for later, earlier in pairwise(commits):
            later.since = earlier.authored
        return commits

    def history_with_renames(self, path: str, *revisions: str) -> list[Commit]:
        """`git log --follow` would follow copies too, and lose what a side branch did under the other name."""
        commits = self.history(path, *revisions)
        hashes = "".join(f"{commit.hash}\n" for commit in commits)
        adding = self._run("diff-tree", "--stdin", "-r", "--name-only", "--diff-filter=A", "--", path, lines=hashes)
        for commit in list(commits):
            if commit.hash in adding and (old_path := self._old_path(path, "diff-tree", commit.hash)):
                earlier = self.history_with_renames(old_path, commit.parents[0])
                commit.paths.append(old_path)
                commit.since = earlier[0].authored if earlier else 0
                commits += earlier
        return list({commit.hash: commit for commit in reversed(commits)}.values())[::-1]

    def commit_of(self, line: BlamedLine) -> Commit:
        [commit] = self._commits(line.path, "-1", line.hash, "--")
        if commit.parents:
            if old_path := self._old_path(line.path, "diff-tree", commit.hash):
                commit.paths.append(old_path)
            earlier = self.history(commit.paths[-1], "-1", *commit.parents)
            commit.since = earlier[0].authored if earlier else 0
        return commit

    def _commits(self, path: str, *arguments: str) -> list[Commit]:
        rows = rows_of(self._run("rev-list", "--ignore-missing", "--encoding=UTF-8", COMMIT_FORMAT, *arguments))
        commits = []
        for heading, row in zip(rows[::2], rows[1::2], strict=True):
            parents, authored, committed, *texts = row.split("\0", 5)
            times = int(authored or 0), int(committed or 0)
            commits.append(Commit(heading.split()[1], [path], *times, 0, parents.split(), *texts))
        return commits

    def _old_path(self, path: str, command: str, revision: str) -> str:
        with suppress(GitFailed):  # a partial clone may lack the contents to compare
            fields = self._run(command, *PLAIN_DIFF, "-M", "-z", "--name-status", "--diff-filter=R", revision, "--")
            for old_path, new_path in re.findall("R\\d+\0([^\0]+)\0([^\0]+)", fields):
                if new_path == path:
                    return str(old_path)
        return ""

    def committed_path(self, path: str) -> str:
        """Return the name in the last commit of a file that has been renamed since, or nothing."""
        if path in self.tracked_paths:
            return self._old_path(path, "diff-index", "HEAD")
        with suppress(GitFailed):  # git has not been told of the new name, so only the same content shows it
            content = self._run("hash-object", "--no-filters", "--", path).strip()
            deleted = self._run("diff-index", *PLAIN_DIFF, "--raw", "-z", "--diff-filter=D", "HEAD", "--")
            if os.path.getsize(f"{self.top}/{path}") and (match := re.search(f"{content} 0+ D\0([^\0]+)", deleted)):
                return match[1]
        return ""

    def lines_at(self, path: str, revision: str) -> list[str]:
        return self._run("cat-file", "blob", f"{revision}:{path}").removesuffix("\n").split("\n")

    def blame(self, path: str, number: int, revision: str, through_moves: bool = False) -> dict[int, BlamedLine]:
        """Return a line and its neighbours, by number. With no revision, it is the working file's."""
        # The settings may name a list of commits to skip that this repository lacks, and then git would stop.
        options = ["--line-porcelain", "--no-textconv", "--no-ignore-revs-file"]
        options.append(f"-L{max(number - NEIGHBOURS, 1)},{number + NEIGHBOURS}")
        if through_moves:
            options += ["-w", "-M", "-C20"]  # letters and digits that a moved block must have, as within a file
            if os.path.isfile(f"{self.top}/{SKIPPED_COMMITS}"):
                options.append(f"--ignore-revs-file={SKIPPED_COMMITS}")
        lines = {}
        heading: list[str] = []
        for row in rows_of(self._run("blame", *options, *filter(None, [revision]), "--", path)):
            if not heading:
                heading = row.split()
            elif row.startswith("filename "):
                name = row.removeprefix("filename ")
                path = ast.literal_eval(name) if name.startswith('"') else name
            elif row.startswith("\t"):
                commit_hash = heading[0] if heading[0].strip("0") else UNCOMMITTED
                lines[int(heading[2])] = BlamedLine(commit_hash, path, row[1:])
                heading = []
        return lines

    def is_skipped(self, commit_hash: str) -> bool:
        """Whether the repository lists it among the commits that only reformat."""
        with suppress(OSError), open(f"{self.top}/{SKIPPED_COMMITS}", "rb") as file:
            return bool(commit_hash) and commit_hash.encode() in file.read()
        return False

    def _changed_lines(self, commit_hash: str, *paths: str) -> ChangedLines | None:
        """Return None if this clone does not have the commit. With no path, it is of all files."""
        if not commit_hash:
            command = ["diff-index", "HEAD"]
        elif commit_hash.isalnum():  # it may come from a synced site
            command = ["diff-tree", "--root", commit_hash]
        else:
            return None
        try:
            patch = self._run(*command, *PLAIN_DIFF, "-M", "--patch", "--unified=0", "--", *paths)
        except GitFailed:
            return None
        lines = ChangedLines(set(), set())
        in_hunk = False
        for row in patch.split("\n"):
            if row.startswith(("@@", "diff --git ")):
                in_hunk = row.startswith("@@")
            elif in_hunk and row.startswith("+"):
                lines.added.add(bare_line(row[1:]))
            elif in_hunk and row.startswith("-"):
                lines.removed.add(bare_line(row[1:]))
        return lines
