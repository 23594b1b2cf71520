"""Which branch a checkout is on, and was on. It reads git's own files, and starts git only where those are binary."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from daymem.core.folders import can_look_at, enclosing, is_home, seen_from
from daymem.core.patterns import regex
from daymem.core.repositories import ask_git

BRANCH_PREFIX = "refs/heads/"
IN_REFTABLE = ".invalid"  # the branch that HEAD's file names in a repository that keeps its refs in tables
REFLOG_LINE = regex(r"(?m)^(\w+) \w+ .*?> (\d+) [+-]\d+\t?(.*)$")
SWITCH = regex(r"checkout: moving from (\S+) to (\S+)|Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")
WHOLE_HASH = regex("[0-9a-f]{40,64}")


class ReflogEntry(NamedTuple):
    moment: int  # in Unix seconds
    message: str
    is_creation: bool


class Switch(NamedTuple):
    moment: int
    left: str  # the branch; empty for a detached HEAD


class Checkout:
    """A clone's own working folder, or one of its worktrees."""

    def __init__(self, folder: str, git_folder: str) -> None:
        self.folder = folder
        self._git_folder = git_folder  # for a worktree, its own part of the repository
        self._head = _read(f"{git_folder}/HEAD")
        self._has_reftable = self._head.endswith(BRANCH_PREFIX + IN_REFTABLE)

    @cached_property
    def branch(self) -> str:
        """Empty for a detached HEAD. During a rebase, it is the branch that is being rebased."""
        refs = [self._head.removeprefix("ref:").strip()]
        if self._has_reftable:
            refs = ask_git(self.folder, "symbolic-ref", "--quiet", "HEAD")
        refs += [_read(f"{self._git_folder}/{rebase}/head-name") for rebase in ("rebase-merge", "rebase-apply")]
        return next((ref.removeprefix(BRANCH_PREFIX) for ref in refs if ref.startswith(BRANCH_PREFIX)), "")

    def branch_created_at(self) -> float:
        """When the branch was begun here. It is 0 if that is unknown, or if it is a copy of a remote's branch."""
        for entry in self._reflog(self._shared_folder, BRANCH_PREFIX + self.branch)[:1]:
            if entry.message.startswith("branch: Created from") and not entry.message.endswith(f"/{self.branch}"):
                return entry.moment
        return 0

    def has_moved_since(self, written: Path) -> bool:
        """Whether the branch has got another commit since a file was written. In a reftable, that does not show."""
        with suppress(OSError):
            ref = Path(self._shared_folder, BRANCH_PREFIX + self.branch)
            return ref.is_file() and ref.stat().st_mtime > written.stat().st_mtime
        return False

    def branch_at(self, moment: float) -> str:
        """Return the branch that was checked out then. It is empty if there was none, or git no longer knows."""
        if self._head_log:
            is_known = self._head_log[0].is_creation or self._head_log[0].moment <= moment
        else:
            is_known = os.path.getmtime(f"{self._git_folder}/HEAD") <= moment
        if not is_known:
            return ""
        return next((switch.left for switch in self._switches if switch.moment > moment), self.branch)

    def had_left(self, branch: str, moment: float) -> bool:
        return any(switch.left == branch and switch.moment <= moment for switch in self._switches)

    def holds(self, folder: str) -> bool:
        """Whether a folder is a part of it, and not of another checkout inside it."""
        other = find_checkout(folder)
        with suppress(OSError):
            return other is not None and os.path.samefile(other.folder, self.folder)
        return False

    @cached_property
    def _shared_folder(self) -> str:
        """The part of the repository that all its worktrees share."""
        return seen_from(self._git_folder, _read(f"{self._git_folder}/commondir") or ".")

    @cached_property
    def _head_log(self) -> list[ReflogEntry]:
        return self._reflog(self._git_folder, "HEAD")

    @cached_property
    def _switches(self) -> list[Switch]:
        """Oldest first. Only what was left is certain: a switch may have been to a tag or a remote's branch."""
        switches = []
        for entry in self._head_log:
            if match := SWITCH.fullmatch(entry.message):
                left = match[1] or match[3]
                switches.append(Switch(entry.moment, "" if WHOLE_HASH.fullmatch(left) else left))
        return switches

    def _reflog(self, git_folder: str, ref: str) -> list[ReflogEntry]:
        """Oldest first."""
        entries = []
        if self._has_reftable:
            for row in reversed(ask_git(self.folder, "log", "-g", "--date=unix", "--format=%gd %gs", ref, "--")):
                selector, _, message = row.partition(" ")  # such as HEAD@{1790000000}
                entries.append(ReflogEntry(int(selector.rpartition("{")[2].rstrip("}")), message, False))
            return entries
        for before, moment, message in REFLOG_LINE.findall(_read(f"{git_folder}/logs/{ref}")):
            entries.append(ReflogEntry(int(moment), message, not before.strip("0")))
        return entries


def find_checkout(folder: str) -> Checkout | None:
    """Return the innermost checkout around a folder of this machine. A repository of dot files at home is none."""
    if not can_look_at(folder):
        return None
    for top in enclosing(folder):
        marker = f"{top}/.git"
        if not is_home(top) and os.path.exists(marker):
            link = _read(marker).removeprefix("gitdir:").strip()
            git_folder = seen_from(top, link) if link else marker
            is_readable = can_look_at(git_folder) and os.path.isfile(f"{git_folder}/HEAD")
            return Checkout(top, git_folder) if is_readable else None
    return None


def _read(path: str) -> str:
    try:
        return Path(path).read_text("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""
