"""Finds the file that a typed path means. A tool's process may run anywhere, so the diary's projects are tried too."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.folders import can_look_at, folder_text, is_absolute, is_on_disk, is_within, seen_from, spellings
from daymem.core.patterns import regex
from daymem.core.project_names import ProjectRef, name_in_table
from daymem.core.projects import NO_CLUES, Projects, possible_projects, relative_path
from daymem.core.repositories import GitFailed, read_repository
from daymem.diary.why.checkout import GitReader, checkout_around
from daymem.site.conversations import named_folders
from daymem.site.index import SiteIndex
from daymem.site.shapes import DatedConversation

# As compilers, editors and forges write a place: `:12`, `:12:5`, `:12-20`, `#L12` and `(12,5)`.
PLACE = regex(r"(.+?)(?:[:：](\d{1,9})(?:[:：-]\d+)?|#L(\d{1,9})(?:C\d+)?(?:-L?[\dC]+)?|\((\d{1,9})(?:, ?\d+)?\)):?")
LONGEST_PATH = 1000  # characters
MOST_CHOICES = 8


class Target(NamedTuple):
    top: str  # of its checkout or working folder, which may be another device's
    path: str  # within that; empty for the top itself
    project: str  # its name; empty if the diary has none there

    @property
    def whole_path(self) -> str:
        return f"{self.top}/{self.path}".rstrip("/")

    @property
    def is_on_disk(self) -> bool:
        return can_look_at(self.top) and os.path.exists(self.whole_path)

    @property
    def has_repository(self) -> bool:
        return can_look_at(self.top) and os.path.exists(f"{self.top}/.git")

    def read_lines(self) -> list[str] | None:
        """Return None unless it is a file on this disk. Lines are counted as git counts them."""
        if not (self.is_on_disk and os.path.isfile(self.whole_path)):
            return None
        with open(self.whole_path, "rb") as file:
            return [line.decode("utf-8", "replace") for line in file]


def path_key(path: str) -> str:
    """Windows and macOS take a name in either case, and macOS takes an accent in either form."""
    return unicodedata.normalize("NFC", path).casefold()


def split_line(typed: str, cwd: str) -> tuple[str, int | None]:
    """Return the path and the line. A file that is really named `notes:12` is taken whole."""
    if not typed.strip() or len(typed) > LONGEST_PATH or "\0" in typed:
        raise DaymemError("Give the path of a file, such as src/cart.py or src/cart.py:12.")
    if _exists(seen_from(cwd, typed)):
        return typed, None
    text = typed.strip().strip("\"'`")
    path, _, number = text.rpartition(":")
    if path and re.fullmatch("[0-9]{1,9}", number) and _exists(seen_from(cwd, path)):
        return path, int(number)
    if match := PLACE.fullmatch(text):
        return match[1].strip("\"'`"), int(match[2] or match[3] or match[4])
    return text, None


def _exists(path: str) -> bool:
    return can_look_at(path) and os.path.lexists(path)


class TargetFinder:
    def __init__(self, index: SiteIndex, conversations: list[DatedConversation]) -> None:
        self._table = named_folders(index.read_work())
        self._conversations = conversations

    def find(self, path: str, line: int | None, cwd: str) -> Target:
        whole_path = seen_from(cwd, path)
        if is_absolute(whole_path):
            here = self._around(whole_path)
            if here.is_on_disk or self._has_known(here):
                return here
            if is_absolute(folder_text(path)):
                return self._in_another_checkout(here) or _not_found(path)
        ending = posixpath.normpath(folder_text(path))
        own = self._around(cwd) if cwd else None
        matches = self._matches(ending, own.project, [own.top]) if own else []
        if not matches:
            for project in sorted({row.name for row in self._table}):
                matches += self._matches(ending, project, self._folders_of(project))
        return _only_one(path, line, matches)

    def _around(self, whole_path: str) -> Target:
        """Place a path in its checkout; else in a project of the diary's; else in its own folder."""
        for spelling in reversed(spellings(whole_path)):  # git and the logs have it with its links followed
            if top := checkout_around(spelling):
                refs = possible_projects(top)[:1] or [ProjectRef(top, read_repository(top).text)]
                return _as_tracked(Target(top, spelling[len(top) + 1 :], name_in_table(self._table, refs[0])))
        for spelling in reversed(spellings(whole_path)):
            if rows := [row for row in self._table if is_within(spelling, row.folder)]:
                row = max(rows, key=lambda row: len(row.folder))
                return Target(row.folder, spelling[len(row.folder) + 1 :], row.name)
        top, _, name = spellings(whole_path)[-1].rpartition("/")
        return Target(top, name, "")

    def _has_known(self, target: Target) -> bool:
        """Whether the history of its own checkout has a file that is gone."""
        with suppress(GitFailed):
            return target.has_repository and bool(GitReader(target.top).history(target.path, "-1", "--all"))
        return False

    def _in_another_checkout(self, gone: Target) -> Target | None:
        """Find a path of a removed worktree or of another device in a checkout of the same project."""
        path, project = gone.path, gone.project
        place = Projects(set(), {}).place_of(posixpath.dirname(gone.whole_path), NO_CLUES)
        if place.project and place.checkout != place.project:  # a place where tools keep worktrees
            path, project = relative_path(gone.whole_path, place), name_in_table(self._table, place.project_ref)
        for top in self._folders_of(project):
            target = Target(top, path, project)
            if target.has_repository and (target.is_on_disk or self._has_known(target)):
                return target
        if any(is_within(known, path) for known in self._edited_paths(project)):
            return Target(gone.whole_path.removesuffix(f"/{path}"), path, project)
        return None

    def _folders_of(self, project: str) -> list[str]:
        """Return a project's folders and their worktrees: those on this disk first, then the last used first."""
        used = [row.get("folder", "") for row in reversed(self._conversations) if row["project"] == project]
        known = [row.folder for row in self._table if row.name == project]
        folders = [folder for folder in dict.fromkeys(used + known) if folder in known]
        for folder in list(folders):
            if Target(folder, "", project).has_repository:
                with suppress(GitFailed):
                    folders += GitReader(folder).worktrees
        return sorted(dict.fromkeys(folders), key=lambda folder: not is_on_disk(folder))

    def _edited_paths(self, project: str) -> Iterable[str]:
        for conversation in self._conversations:
            if project and conversation["project"] == project:
                yield from (path for path in conversation["edits"] if not is_absolute(path))

    def _matches(self, ending: str, project: str, folders: list[str]) -> list[Target]:
        """Return the project's files with that path, or else those whose paths end so."""
        if not folders or ending.startswith(".."):
            return []
        exact = [Target(top, ending, project) for top in folders]
        if found := [target for target in exact if target.is_on_disk] or list(filter(self._has_known, exact[:1])):
            return list(map(_as_tracked, found))
        tracked = []
        if exact[0].has_repository:
            with suppress(GitFailed):
                tracked = GitReader(folders[0]).tracked_paths
        for paths in (tracked, sorted(set(self._edited_paths(project)))):
            if matching := [path for path in paths if path_key(f"/{path}").endswith(path_key(f"/{ending}"))]:
                return [Target(folders[0], path, project) for path in matching]
        return []


def _as_tracked(target: Target) -> Target:
    """Spell a path as git does, which tells cases apart where the disk does not."""
    if target.has_repository and target.is_on_disk:
        with suppress(GitFailed):
            tracked = GitReader(target.top).tracked_paths
            if target.path not in tracked:
                for path in tracked:
                    other = target._replace(path=path)
                    is_alike = path_key(path) == path_key(target.path) and other.is_on_disk
                    if is_alike and os.path.samefile(other.whole_path, target.whole_path):
                        return other
    return target


def _only_one(typed: str, line: int | None, matches: list[Target]) -> Target:
    """The checkouts of one project count as one, unless they differ in the line that is asked for."""
    choices: dict[tuple[str, str, str], Target] = {}
    for target in matches:
        lines = (target.read_lines() or [])[line - 1 : line] if line else []
        choices.setdefault((target.project, target.path, "".join(lines).strip()), target)
    paths = [target.whole_path for target in choices.values()]
    if len(paths) > 1:
        more = f" and {len(paths) - MOST_CHOICES} more" if len(paths) > MOST_CHOICES else ""
        raise DaymemError(f"{typed!r} is ambiguous. Give one of: {', '.join(paths[:MOST_CHOICES])}{more}.")
    return matches[0] if matches else _not_found(typed)


def _not_found(typed: str) -> Target:
    raise DaymemError(f"There is no file {typed!r} on this disk, in git's history or in the diary. Check its path.")
