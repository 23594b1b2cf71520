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
    """Of one project's folder."""

    git_folder: str = ""  # that its worktrees share, once git has named it
    refs: str = ""  # a stamp of its branches and settings
    dirty: dict[str, str] = msgspec.field(default_factory=dict)  # the stamp of each file whose edit waits for a commit
    tips: dict[str, str] = msgspec.field(default_factory=dict)  # the commit of each branch then, by a hash of its name
    person: str = ""  # a hash of the addresses that were the person's then
    read_at: float = 0  # when its history was last read, in Unix seconds
    problem: str = ""  # that the person has been told of


class GitCache(msgspec.Struct):
    watches: dict[str, Watch] = msgspec.field(default_factory=dict)  # by folder
    days: dict[str, str] = msgspec.field(
        default_factory=dict
    )  # the stamp of each day's actions, after the last reading
    waiting_days: list[str] = msgspec.field(
        default_factory=list
    )  # those with edits that are uncommitted, or not judged yet
    addresses: list[str] = msgspec.field(
        default_factory=list
    )  # hashes of those that the person's agents have committed as


REPOSITORIES = Step("repositories", GitCache, holds="names")  # it has one result, whose subject is ""


def have_repositories_changed(store: Store) -> bool:
    watches = (REPOSITORIES.open(store.root).last("") or GitCache()).watches
    return look_at(watches) != {folder: (watch.refs, watch.dirty) for folder, watch in watches.items()}


def look_at(watches: dict[str, Watch]) -> dict[str, tuple[str, dict[str, str]]]:
    """Today's `refs` and `dirty` of each. On a network drive even `stat` may never return, so a thread asks."""
    found: dict[str, tuple[str, dict[str, str]]] = {}
    waiting = iter(watches.items())

    def look() -> None:
        for folder, watch in waiting:
            found[folder] = HANGS, watch.dirty
            with suppress(OSError, ValueError):
                found[folder] = _refs_stamp(folder, watch), {path: files.stamp(Path(path)) for path in watch.dirty}

    while len(found) < len(watches):
        thread = threading.Thread(target=look, daemon=True)
        thread.start()
        thread.join(PATIENCE)
    return dict(found)


def checkout_of(folder: str) -> str:
    """Where git is asked about a project. One that is kept as worktrees beside a bare repository has no `.git`."""
    if os.path.exists(f"{folder}/.git"):
        return folder
    return next((bare for bare in (f"{folder}/.bare", f"{folder}.git") if os.path.isdir(bare)), "")


def _refs_stamp(folder: str, watch: Watch) -> str:
    if not (checkout := checkout_of(folder)):
        return ""
    top = Path(watch.git_folder or (f"{folder}/.git" if checkout == folder else checkout))
    heads = [Path(item.path, "HEAD") for item in files.list_folder(top / "worktrees")]
    settings = [Path.home() / ".gitconfig", Path.home() / ".config/git/config", Path(folder, ".mailmap")]
    single = [files.stamp(path) for path in (*(top / name for name in OWN_FILES), *heads, *settings)]
    return files.digest(single, files.stamp_tree(top / "refs/heads"), files.stamp_tree(top / "refs/remotes"))
