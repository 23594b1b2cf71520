"""Which project a folder belongs to: its repository or working folder, never a subfolder or worktree of that.

The disk is asked first. Of a folder that is gone, there is what was seen before, what its log says, and its path.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from daymem.core import files, folders
from daymem.core.conversations import TRUNKS
from daymem.core.folders import ANY_CASE, HOME, can_look_at, folder_text, is_on_disk, is_within, last_name
from daymem.core.patterns import regex
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository, ask_git, has_any_commit, read_repository
from daymem.core.text import contains_any

CATCH_ALLS = "desktop|documents|downloads|桌面|文档|下载"
NO_PROJECT = regex(rf"|[a-z]:|{HOME}(?:/onedrive[^/]*)?(?:/(?:{CATCH_ALLS}))?", ANY_CASE)
CODEX_CHAT_FOLDER = regex(r"/Documents/Codex/\d{4}-\d\d-\d\d")  # its app makes one for each chat without a project
UNIX_TEMPORARY = r"(?:/private)?(?:(?:/var)?/tmp|/var/folders(?:/[^/]+){0,3})"
WINDOWS_TEMPORARY = rf"[a-z]:(?:/windows)?/te?mp|{HOME}/appdata/local/temp"
TEMPORARY = regex(rf"(?:{UNIX_TEMPORARY}|{WINDOWS_TEMPORARY})(?:/|$)", ANY_CASE)
AGENTS_OWN_FOLDER = regex(r"(?:^|/)\.(?:claude|codex|dsh)/(?:plans|projects|todos)(?:/|$)")
# Where tools put worktrees. The match is the worktree; its group is the repository, or at least its name.
WORKTREE_PLACES = (
    regex(r".*/\.codex/worktrees/[^/]+/([^/]+)"),
    regex(rf"(?ai:{HOME})/(?:\.\w+/worktrees|\.[\w-]*worktrees|conductor/workspaces)/([^/]+)/[^/]+"),
    regex(r"(.+?)/(?:\.[\w-]+/worktrees|\.worktrees?|\.trees|\.conductor)/[^/]+"),
    regex(r"(.+?[^/])[._-]+worktrees/[^/]+"),
)
WORKTREE_HINTS = ("tree", "conductor")  # each of those places has one in its path
WORKTREE_LINK = regex(r"gitdir: *(.+?)(?:/\.git|/\.bare|\.git)/worktrees/[^/]+")


class Place(NamedTuple):
    project: str  # its top folder; empty if there is no project
    checkout: str  # the top of the project, or of its worktree that holds the folder
    repository: str = ""  # see `Repository.text`
    is_guess: bool = False  # the folder is gone, and only its path told

    @property
    def project_ref(self) -> ProjectRef:
        return ProjectRef(self.project, self.repository)


class Clues(NamedTuple):
    """What a log says of the repository that a session worked in."""

    branch: str = ""
    remote: str = ""
    top: str = ""  # the folder of its main checkout
    commits: tuple[str, ...] = ()  # that it holds


NO_CLUES = Clues()


class Projects:
    """Finds projects for one run. It adds to `repositories` and `worktrees`, whose hashes stand in for a lost disk."""

    def __init__(self, repositories: set[str], worktrees: dict[str, str], known: Iterable[ProjectRef] = ()) -> None:
        self.repositories = repositories  # folders that logs have shown to lie in one
        self.worktrees = worktrees  # a checkout, and the top folder of its project
        self._known = {files.digest(ref.folder): ref for ref in known if ref.repository}
        self._nearby = {ref.folder for ref in self._known.values()}  # where the person works
        self.place_of = cache(self._place_of)  # a session that was held in a folder
        self.place_of_work = cache(self._place_of_work)
        self._on_disk = cache(self._look_on_disk)
        self._read_repository = cache(read_repository)
        self._ask_git = cache(ask_git)

    def learn_repository(self, folder: str) -> None:
        if not _is_no_project(folder) and not is_temporary(folder):
            self.repositories.add(files.digest(folder))
            self._nearby.add(folder)
            self.place_of_work.cache_clear()

    def _place_of(self, folder: str, clues: Clues) -> Place:
        if _is_no_project(folder):
            return Place("", folder)
        if is_temporary(folder):
            return self._temporary_worktree(folder, clues) or Place("", folder)
        place = self._seen(folder, clues) or self._named_worktree(folder) or self._by_clues(folder, clues)
        if not place and CODEX_CHAT_FOLDER.search(folder):
            place = Place("", folder)
        elif not place:
            top = (clues.branch and self._learnt_top(folder)) or folder
            place = Place(top, top, is_guess=not is_on_disk(top))
        if clues.branch and place.checkout not in (folder, place.project) and not is_on_disk(folder):
            # A worktree that is named after the branch `feat/cart` lies two folders deep.
            checkout = f"{place.checkout.rpartition('/')[0]}/{clues.branch}"
            if is_within(folder, checkout):
                place = place._replace(checkout=checkout)
        is_another = clues.remote not in ("", Repository.parse(place.repository).remote)
        if is_another and not (is_on_disk(place.project) and has_any_commit(place.project, clues.commits)):
            return Place(place.project or folder, place.checkout, Repository(clues.remote).text)
        return place

    def _place_of_work(self, folder: str, own: Place) -> Place:
        """Returns the place of work that a session did in `folder`. That is `own`, but for another repository."""
        if AGENTS_OWN_FOLDER.search(folder):
            return own
        if is_temporary(folder):
            place = self._temporary_worktree(folder, NO_CLUES)
        else:
            place = self._seen(folder) or self._named_worktree(folder)
        if own.project and is_within(folder, own.checkout):
            if not place or is_within(own.checkout, place.checkout):  # or another checkout lies inside this one
                return own
        elif not place:
            if is_on_disk(folder) or not (top := self._learnt_top(folder)) or is_within(own.project, top):
                return own
            return Place(top, top)
        # Some tools keep only the name of the repository in the path of its worktree.
        is_same = place.project == own.project or last_name(own.project) == place.project
        is_same |= own.project == last_name(place.project)
        is_same |= bool(own.repository) and place.repository == own.repository
        return own._replace(checkout=place.checkout) if is_same else place

    def _temporary_worktree(self, folder: str, clues: Clues) -> Place | None:
        """A temporary folder is no project of its own, but it may be a worktree of one."""
        if (place := self._seen(folder, clues)) and not is_temporary(place.project):
            return place
        return self._by_clues(folder, clues)

    def _look_on_disk(self, folder: str) -> Place | None:
        if not (place := _place_on_disk(folder)):
            return None
        if place.checkout != place.project:
            self.worktrees[files.digest(place.checkout)] = files.digest(place.project)
        has_marker = os.path.exists(f"{place.project}/.git")  # which a bare repository lacks
        checkout = place.project if has_marker else place.checkout
        known = Repository.parse(self._known.get(files.digest(checkout), ProjectRef(checkout)).repository)
        return place._replace(repository=self._read_repository(checkout, known.first_commit).text)

    def _remembered(self, folder: str) -> Place | None:
        """Finds a clone or a worktree that has been removed since it was seen."""
        for checkout in _upwards(folder):
            if not can_look_at(checkout) or os.path.isdir(checkout):
                break
            key = files.digest(checkout)
            if known := self._known.get(self.worktrees.get(key, key)):
                return Place(known.folder, checkout, known.repository)
        return None

    def _seen(self, folder: str, clues: Clues = NO_CLUES) -> Place | None:
        """Finds the project by what was seen before, by the disk, or by the main checkout that the log names."""
        place = self._remembered(folder) or self._on_disk(folder)
        if place or not clues.top or _is_no_project(clues.top) or is_temporary(clues.top):
            return place
        main = self.place_of(clues.top, NO_CLUES)
        return main._replace(checkout=clues.top if is_within(folder, clues.top) else folder, is_guess=False)

    def _named_worktree(self, folder: str) -> Place | None:
        place = _worktree_by_name(folder)
        if place and (main := self._seen(place.project)) and main.project == place.project:
            return place._replace(repository=main.repository)
        return place

    def _by_clues(self, folder: str, clues: Clues) -> Place | None:
        """Finds a checkout that was gone before it was ever seen, by asking the repositories near it."""
        if (not clues.commits and clues.branch in TRUNKS) or is_on_disk(folder):
            return None
        checkout = self._learnt_top(folder) or folder
        repositories = []
        for neighbour in filterfalse(is_temporary, self._neighbours(checkout)):
            place = self._on_disk(neighbour)
            if place and place.repository and self._knows_of(place, checkout, clues):
                repositories.append(place.repository)
        remotes = {Repository.parse(repository).remote or repository for repository in repositories}
        return Place(checkout, checkout, repositories[0]) if len(remotes) == 1 else None

    def _knows_of(self, place: Place, checkout: str, clues: Clues) -> bool:
        """Tells whether the repository at `place` has a lost checkout's branch, folder or commits."""
        # Any repository may have a branch called `fix`, so the folder's name must point to it too.
        names = [last_name(place.project).casefold(), last_name(clues.branch).casefold()]
        is_named = contains_any(last_name(checkout).casefold(), names)
        if is_named and clues.branch not in TRUNKS:
            for refs, prefixes in (("refs/heads", 2), ("refs/remotes", 3)):
                shape = f"--format=%(refname:lstrip={prefixes})"
                if clues.branch in self._ask_git(place.checkout, "for-each-ref", shape, refs):
                    return True
        worktrees = self._ask_git(place.checkout, "worktree", "list", "--porcelain")  # also those deleted by hand
        return f"worktree {checkout}" in worktrees or has_any_commit(place.checkout, clues.commits)

    def _neighbours(self, checkout: str) -> list[str]:
        """Returns the folders whose name is a part of its name, and those beside it that the person works in."""
        parent, _, name = checkout.rpartition("/")
        beside = set()
        if is_on_disk(parent):
            beside = {f"{parent}/{item.name}" for item in files.list_folder(parent)}
        named = {folder for folder in beside | self._nearby if last_name(folder).casefold() in name.casefold()}
        return sorted(named | (beside & self._nearby))

    def _learnt_top(self, folder: str) -> str:
        """Returns the highest folder around it that logs have shown to lie in a repository."""
        tops = [above for above in _upwards(folder) if files.digest(above) in self.repositories]
        return tops[-1] if tops else ""


def possible_projects(path: str) -> list[ProjectRef]:
    """Returns the repository of a folder of this machine, or else the folder and those above it, the nearest first."""
    try:
        folder = folders.typed_folder(path)
    except OSError:  # the process's own folder has been deleted
        return []
    place = Projects(set(), {}).place_of(folder, NO_CLUES)
    if not place.project:
        return []
    if _place_on_disk(folder) or _worktree_by_name(folder):
        return [place.project_ref]
    return list(map(ProjectRef, _upwards(folder)))


def _is_no_project(folder: str) -> bool:
    return bool(NO_PROJECT.fullmatch(_from_own_home(folder)))


def is_temporary(folder: str) -> bool:
    """What lies in the person's home is not temporary, even if that home lies in a temporary folder."""
    return bool(TEMPORARY.match(_from_own_home(folder)))


def _from_own_home(folder: str) -> str:
    home = folders.own_home()
    return f"~{folder[len(home) :]}" if is_within(folder, home) else folder


def _upwards(folder: str) -> Iterator[str]:
    """Yields a folder and those above it, short of home: a repository of dot files there is not every project."""
    while not _is_no_project(folder):
        yield folder
        folder = folder.rpartition("/")[0]


def _place_on_disk(folder: str) -> Place | None:
    if not can_look_at(folder):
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
                return Place(folders.seen_from(top, link[1]) if link else top, top)
    return None


def _worktree_by_name(folder: str) -> Place | None:
    if not contains_any(folder, WORKTREE_HINTS):
        return None
    for pattern in WORKTREE_PLACES:
        if (match := pattern.match(folder)) and not _is_no_project(match[1]):
            return Place(match[1], match[0])
    return None


def relative_path(path: str, place: Place) -> str:
    """Returns a file's path within its project or scratch folder, or the whole path if it lies outside."""
    if place.project or not _is_no_project(place.checkout):
        for top in (place.checkout, place.project):
            if is_within(path, top):
                return path[len(top) + 1 :] or path
    return path
