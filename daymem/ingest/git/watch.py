"""How each repository stood when it was read. An idle run asks this, so it starts no git."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.store.cache import Step
from daymem.store.folder import Store

PATIENCE = 3  # seconds, for a folder to answer
HANGS = "hangs"  # in place of a stamp, like the empty one of a folder with no repository
OWN_FILES = ("HEAD", "packed-refs", "config", "shallow", "logs/refs/stash", "reftable/tables.list")


class Watch(msgspec.Struct):
    """How the repository in one project's folder stood."""

    git_folder: str = ""  # that its worktrees share, once git has named it
    refs: str = ""  # a stamp of its branches and settings
    dirty: dict[str, str] = {}  # the stamp of each file whose edit waits for a commit
    tips: dict[str, str] = {}  # the commit of each branch then, by a hash of its name
    person: str = ""  # a hash of the addresses that were the person's then
    read_at: float = 0  # when its history was last read, in Unix seconds
    problem: str = ""  # that the person has been told of


class GitCache(msgspec.Struct):
    watches: dict[str, Watch] = {}  # by folder
    days: dict[str, str] = {}  # the stamp of each day's actions, after the last reading
    waiting_days: list[str] = []  # those with edits that are uncommitted, or not judged yet
    addresses: list[str] = []  # hashes of those that the person's agents have committed as

    @property
    def has_repository(self) -> bool:
        return any(watch.refs for watch in self.watches.values())

    def has_changed(self) -> bool:
        return look_at(self.watches) != {folder: (watch.refs, watch.dirty) for folder, watch in self.watches.items()}


REPOSITORIES = Step("repositories", GitCache, holds="names")  # it has one result, whose subject is ""


def have_repositories_changed(store: Store) -> bool:
    return (REPOSITORIES.open(store.root).last("") or GitCache()).has_changed()


def look_at(watches: dict[str, Watch]) -> dict[str, tuple[str, dict[str, str]]]:
    """Return the current `refs` and `dirty` of each. On a network drive even `stat` may hang, so a thread asks."""
    stamps: dict[str, tuple[str, dict[str, str]]] = {}
    waiting = iter(watches.items())

    def look() -> None:
        for folder, watch in waiting:
            stamps[folder] = HANGS, watch.dirty
            with suppress(OSError, ValueError):
                stamps[folder] = _refs_stamp(folder, watch), {path: files.stamp(Path(path)) for path in watch.dirty}

    while len(stamps) < len(watches):
        thread = threading.Thread(target=look, daemon=True)
        thread.start()
        thread.join(PATIENCE)
    return dict(stamps)


def checkout_of(folder: str) -> str:
    """Return where to run git for a project. One that is kept as worktrees beside a bare repository has no `.git`."""
    if os.path.exists(f"{folder}/.git"):
        return folder
    return next(filter(os.path.isdir, (f"{folder}/.bare", f"{folder}.git")), "")


def _refs_stamp(folder: str, watch: Watch) -> str:
    if not (checkout := checkout_of(folder)):
        return ""
    top = Path(watch.git_folder or (f"{folder}/.git" if checkout == folder else checkout))
    paths = [top / name for name in OWN_FILES]
    paths += [Path(worktree.path, "HEAD") for worktree in files.list_folder(top / "worktrees")]
    paths += [Path.home() / ".gitconfig", Path.home() / ".config/git/config", Path(folder, ".mailmap")]
    stamps = list(map(files.stamp, paths))
    return files.digest(stamps, files.stamp_tree(top / "refs/heads"), files.stamp_tree(top / "refs/remotes"))
