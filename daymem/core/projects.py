"""Which project a folder belongs to: its repository or working folder, never a subfolder or worktree of that.

A folder is text with `/`, since a log may come from another machine. The disk is asked first, then the path itself.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.patterns import regex
from daymem.core.project_names import project_name

HOME = r"(?:(?:[a-z]:|/mnt/[a-z]|/[a-z]|/var|//wsl[^/]*/[^/]+)?/(?:home|users)(?:/[^/]+)?|/root|~)"
CATCH_ALLS = "desktop|documents|downloads|桌面|文档|下载"
NO_PROJECT = regex(rf"|[a-z]:|{HOME}(?:/onedrive[^/]*)?(?:/(?:{CATCH_ALLS}))?", re.IGNORECASE)
UNIX_TEMPORARY = r"(?:/private)?(?:(?:/var)?/tmp|/var/folders(?:/[^/]+){0,3})"
WINDOWS_TEMPORARY = rf"[a-z]:(?:/windows)?/te?mp|{HOME}/appdata/local/temp"
TEMPORARY = regex(rf"(?:{UNIX_TEMPORARY}|{WINDOWS_TEMPORARY})(?:/|$)", re.IGNORECASE)
# Where tools put worktrees. The match is the worktree; its group is the repository, or at least its name.
WORKTREE_PLACES = [
    regex(pattern)
    for pattern in (
        r".*/\.codex/worktrees/[^/]+/([^/]+)",
        rf"(?i:{HOME})/(?:\.\w+/worktrees|\.[\w-]*worktrees|conductor/workspaces)/([^/]+)/[^/]+",
        r"(.+?)/(?:\.[\w-]+/worktrees|\.worktrees?|\.trees|\.conductor)/[^/]+",
        r"(.+?[^/])[._-]+worktrees/[^/]+",
    )
]
WORKTREE_LINK = regex(r"gitdir: *(.+?)(?:/\.git|/\.bare|\.git)/worktrees/[^/]+")


class Place(NamedTuple):
    project: str  # empty if the folder is none
    checkout: str  # the top of the project, or of its worktree that holds the folder


def folder_text(path: str) -> str:
    """With `/`, and with one spelling of a drive."""
    text = files.valid_text(path).replace("\\", "/").removeprefix("//?/").rstrip("/")
    return text[0].upper() + text[1:] if text[1:2] == ":" else text


def is_home(folder: str) -> bool:
    is_own = folder.casefold() == folder_text(str(Path.home())).casefold()
    return is_own or bool(re.fullmatch(HOME, folder, re.IGNORECASE))


class Projects:
    """`repositories` are hashes of the folders that logs have shown to lie in one. They stand in for a missing disk."""

    def __init__(self, repositories: list[str]) -> None:
        self.repositories = set(repositories)
        self._places: dict[tuple[str, bool], Place] = {}

    def learn_repository(self, folder: str) -> None:
        if not _is_no_project(folder):
            self.repositories.add(files.digest(folder))

    def place_of(self, folder: str, in_repository: bool) -> Place:
        if (folder, in_repository) not in self._places:
            place = _place_on_disk(folder) or _worktree_by_name(folder) or self._by_path(folder, in_repository)
            self._places[folder, in_repository] = place
        return self._places[folder, in_repository]

    def _by_path(self, folder: str, in_repository: bool) -> Place:
        if _is_no_project(folder) or _is_temporary(folder):
            return Place("", folder)
        enclosing = [one for one in _upwards(folder) if in_repository and files.digest(one) in self.repositories]
        top = enclosing[-1] if enclosing else folder
        return Place(top, top)


def possible_projects(path: str) -> list[str]:
    """For a folder of this machine: its repository, or else itself and the folders above it, the nearest first."""
    try:
        folder = folder_text(os.path.abspath(os.path.expanduser(path)))
    except OSError:  # the process's own folder has been deleted
        return []
    if place := _place_on_disk(folder) or _worktree_by_name(folder):
        return [place.project]
    return [one for one in _upwards(folder) if not _is_temporary(one)]


def _is_no_project(folder: str) -> bool:
    return bool(NO_PROJECT.fullmatch(folder)) or folder == folder_text(str(Path.home()))


def _is_temporary(folder: str) -> bool:
    """Someone may keep a working folder deeper inside a temporary one. It is known by still being there."""
    start = TEMPORARY.match(folder)
    if not start:
        return False
    is_deeper = "/" in folder[start.end() :]
    return not (is_deeper and os.path.isdir(folder))


def _upwards(folder: str) -> Iterator[str]:
    """A folder and those above it. A repository of dot files at home does not make everything one project."""
    while not _is_no_project(folder):
        yield folder
        folder = folder.rpartition("/")[0]


def _place_on_disk(folder: str) -> Place | None:
    # Asking for a network path would connect to a host that the log has named.
    if folder.startswith("//") or not Path(folder).is_absolute():
        return None
    with suppress(OSError, ValueError):
        for top in _upwards(folder):
            marker = Path(top, ".git")
            if marker.is_dir():
                # A worktree that was removed has left no marker of its own.
                worktree = _worktree_by_name(folder)
                return worktree if worktree and worktree.project == top else Place(top, top)
            if marker.is_file():
                link = WORKTREE_LINK.fullmatch(folder_text(marker.read_text("utf-8", "replace").strip()))
                return Place(posixpath.normpath(_beside(top, link[1])) if link else top, top)
    return None


def _beside(folder: str, path: str) -> str:
    return f"{folder}/{path}" if path.startswith(".") else path


def _worktree_by_name(folder: str) -> Place | None:
    for pattern in WORKTREE_PLACES:
        if (match := pattern.match(folder)) and not _is_no_project(match[1]):
            return Place(match[1], match[0])
    return None


def relative_path(path: str, place: Place, folder: str) -> str:
    """A file's path within its project, or the whole path if it lies outside. `folder` is where the agent stood."""
    path = folder_text(path)
    if folder and not re.match("/|[A-Z]:|~", path):
        path = f"{folder}/{path}"
    path = posixpath.normpath(path)
    worktree = _worktree_by_name(path.rpartition("/")[0])
    if worktree and project_name(worktree.project) == project_name(place.project):
        place = worktree
    for top in (place.checkout, place.project) if place.project else ():
        if path.casefold().startswith(f"{top.casefold()}/"):
            return path[len(top) + 1 :]
    return path
