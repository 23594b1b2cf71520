"""Reads each project's repository as far as something has changed, and stores what git says.

This runs after every turn of an agent, so the modules that question git are imported only when there is a question.
"""

import math
import os
from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.errors import log
from daymem.core.exclusion import Exclusion
from daymem.core.folders import can_look_at
from daymem.core.git import GitFailed
from daymem.core.git_facts import GitFacts
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository, read_repository
from daymem.core.shapes import Action
from daymem.ingest.git.recorder import Recorder
from daymem.ingest.git.trace import DAYS_BACK, Trace, is_waiting
from daymem.ingest.git.watch import HANGS, REPOSITORIES, GitCache, Watch, checkout_of, look_at
from daymem.store.catalog import Catalog, update_catalog
from daymem.store.folder import Store
from daymem.store.messages import read_day

if TYPE_CHECKING:
    from daymem.ingest.git.clone import Clone

VERSION = 2  # raise it to read every history again


def read_repositories(store: Store, again: bool = False) -> None:
    """The caller holds the lock, and has read the logs. A repository that cannot be read costs a warning."""
    catalog = update_catalog(store)
    folders = _folders_to_watch(store, catalog)
    with REPOSITORIES.open(store.root) as cached:
        if not folders:
            cached.drop("")
            return
        if _is_still_without_repository(cached.last("") or GitCache(), folders):
            return
        first_day = min(store.day_stamps(), default=min(catalog.days))
        inputs = files.digest(VERSION, first_day, str(store.settings.clock), store.settings.exclude)
        cache = cached.get("", inputs)
        if cache is None or again:
            cache = GitCache()
        cache.watches = {folder: cache.watches.get(folder, Watch()) for folder in folders}
        _Run(store, catalog, first_day, cache).read_all()
        cached.put("", inputs, cache)


def _folders_to_watch(store: Store, catalog: Catalog) -> list[str]:
    if not (store.settings.read_git and store.settings.record_actions):
        return []
    exclusion = Exclusion(store.settings.exclude)
    folders = set()
    for ref in set(catalog.projects):
        if can_look_at(ref.folder) and not exclusion.covers_place("", ref, ""):
            folders.add(ref.folder)
    return sorted(folders)


def _is_still_without_repository(cache: GitCache, folders: list[str]) -> bool:
    return list(cache.watches) == folders and not cache.has_repository and not cache.has_changed()


class _Run:
    """What the readers of all projects share."""

    def __init__(self, store: Store, catalog: Catalog, first_day: str, cache: GitCache) -> None:
        self.store = store
        self.catalog = catalog
        self.cache = cache
        self.recorder = Recorder(store, first_day)
        self.due_days = set(cache.waiting_days)  # whose actions git may have news about
        for day, stamp in store.day_stamps("actions").items():
            if cache.days.get(day) != stamp:
                self.due_days.add(day)
        self.waiting_days: set[str] = set()
        self.read_day = lru_cache(maxsize=2 * DAYS_BACK)(partial(read_day, store))

    def read_all(self) -> None:
        projects = defaultdict(list)  # the clones of each, as they were first seen
        for ref in dict.fromkeys(self.catalog.projects):
            projects[self.catalog.names.same_project(ref)[0]].append(ref)
        stamps = look_at(self.cache.watches)
        for refs in projects.values():
            own_stamps = {ref.folder: stamps[ref.folder][0] for ref in refs if ref.folder in stamps}
            _ProjectReader(self, refs).read(own_stamps)
        self.recorder.intake.flush()
        self.cache.days = self.store.day_stamps("actions") if self.cache.has_repository else {}
        self.cache.waiting_days = sorted(self.waiting_days)


class _ProjectReader:
    def __init__(self, run: _Run, refs: list[ProjectRef]) -> None:
        self.run = run
        self.refs = refs
        self.recorder = run.recorder
        self.watches: dict[str, Watch] = {}  # by folder
        self.clones: list[Clone] = []  # those that could be opened

    def read(self, stamps: dict[str, str]) -> None:
        """`stamps` has the current stamp of each folder's branches."""
        folders = []  # that have a repository
        has_moved = False
        for folder, stamp in stamps.items():
            watch = self.watches[folder] = self.run.cache.watches[folder]
            if stamp == HANGS:
                self._warn(folder, "its drive does not answer")
            elif not stamp:
                watch.read_at = 0
            else:
                folders.append(folder)
                has_moved |= watch.refs != stamp or bool(watch.problem)
            watch.refs = stamp
            watch.dirty = {}
        if not folders:
            return
        due = self._trace()
        new = [action for action in due.edits + due.commits if not action.git]
        waiting = list(filter(is_waiting, due.edits))
        if not (has_moved or new or waiting):
            return
        try:
            self.clones = list(filter(None, map(self._open, folders)))
            if self.clones:
                self._read_clones(has_moved, new, waiting)
        except (GitFailed, ValueError) as error:  # the second, for an answer of a shape that is not known
            self._warn(folders[0], str(error))
        if any(self.watches[folder].problem for folder in folders):
            self.run.waiting_days.update(action.day for action in new + waiting)

    def _trace(self, since: str = "9") -> Trace:
        """Read the project's days that are due, and all its days from `since` on."""
        days = []
        for day, record in self.run.catalog.days.items():
            if (day >= since or day in self.run.due_days) and not set(self.refs).isdisjoint(record.projects):
                days.append(day)
        return Trace(map(self.run.read_day, days), self.refs)

    def _open(self, folder: str) -> "Clone | None":
        """Return None if git cannot read the folder, or if another repository has taken it since."""
        from daymem.ingest.git.clone import Clone

        try:
            clone = Clone(folder, checkout_of(folder))
        except GitFailed as error:
            self._warn(folder, str(error))
            return None
        watch = self.watches[folder]
        if os.path.normpath(clone.git_folder) not in map(os.path.normpath, (watch.git_folder, f"{folder}/.git")):
            watch.git_folder = clone.git_folder
            watch.refs = look_at({folder: watch})[folder][0]
        known = next(ref for ref in reversed(self.refs) if ref.folder == folder).repository
        remote, first_commit = Repository.parse(known)
        has_same_remote = remote and remote == clone.address_of("origin")
        if first_commit and not (has_same_remote or clone.is_shallow or clone.whole_hashes([first_commit])):
            return None
        clone.repository = known or read_repository(folder).text
        return clone

    def _warn(self, folder: str, problem: str) -> None:
        """Warn of each problem once, and not after every turn."""
        if self.watches[folder].problem != problem:
            log.warning("The commits of %s are not read: %s.", folder, problem.rstrip("."))
        self.watches[folder].problem = problem

    def _read_clones(self, has_moved: bool, new: list[Action], waiting: list[Action]) -> None:
        # No commit can hold an edit that was made since the last reading, unless a branch has moved.
        read_at = min(self.watches[clone.folder].read_at for clone in self.clones)
        times = [action.moment for action in new if action.moment < read_at or action.kind == "commit"]
        if has_moved:
            times += map(self._earliest_change, self.clones)
        if (earliest := min(times, default=math.inf)) < math.inf:
            from daymem.ingest.git.read_history import read_history

            waiting = read_history(self.clones, self.refs, self._trace, earliest, self.recorder, self.run.cache)
            for clone in self.clones:
                watch = self.watches[clone.folder]
                watch.tips = clone.tips
                watch.person = _person_key(clone)
                watch.read_at = self.recorder.now
        for edit in filter(self._may_judge, waiting):
            self._judge_edit(edit)
        for clone in self.clones:
            self.watches[clone.folder].problem = ""

    def _earliest_change(self, clone: "Clone") -> float:
        watch = self.watches[clone.folder]
        if watch.read_at and watch.person == _person_key(clone):
            return clone.earliest_change(watch.tips)
        return 0

    def _may_judge(self, edit: Action) -> bool:
        """Only the device that made an edit can see whether it is still there, and only in a clone that answers."""
        watch = self.watches.get(edit.project)
        if watch and watch.refs and all(clone.folder != edit.project for clone in self.clones):
            return False
        return not edit.git or (edit.git["state"] != "dropped" and edit.git.get("by") == self.recorder.observer())

    def _judge_edit(self, edit: Action) -> None:
        """Record whether an edit that no commit holds still waits for one, or was undone."""
        from daymem.ingest.git.clone import find_worktree

        clone, worktree = find_worktree(self.clones, edit.folder or edit.project)
        if clone and clone.has_uncommitted(worktree, edit.target, edit.moment):
            path = Path(worktree, edit.target)
            self.watches[clone.folder].dirty[str(path)] = files.stamp(path)
            self.run.waiting_days.add(edit.day)
            self.recorder.annotate(edit, GitFacts(state="uncommitted"))
        else:
            self.recorder.annotate(edit, GitFacts(state="dropped"))


def _person_key(clone: "Clone") -> str:
    """Return a hash of the settings that decide which commits are the person's."""
    return files.digest(sorted(clone.own_addresses), files.stamp(Path(clone.folder, ".mailmap")))
