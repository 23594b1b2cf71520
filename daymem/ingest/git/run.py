"""Reads each project's repository as far as something has changed, and stores what git says.

This runs after every turn of an agent, so the modules that question git are imported only when there is a question.
"""

import math
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.errors import log
from daymem.core.exclusion import Exclusion
from daymem.core.folders import can_look_at
from daymem.core.git_facts import GitFacts
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import GitFailed, Repository, read_repository
from daymem.core.shapes import Action
from daymem.ingest.git.stored import Recorder, is_waiting
from daymem.ingest.git.watch import HANGS, REPOSITORIES, GitCache, Watch, checkout_of, look_at
from daymem.store.catalog import update_catalog
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.ingest.git.clone import Clone

VERSION = 3  # raise it to read every history again


def read_repositories(store: Store, again: bool = False) -> None:
    """The caller holds the lock, and has read the logs. A repository that cannot be read costs a warning."""
    catalog = update_catalog(store)
    folders = []
    if store.settings.read_git and store.settings.record_actions:
        exclusion = Exclusion(store.settings.exclude)
        refs = [ref for ref in set(catalog.projects) if can_look_at(ref.folder)]
        folders = sorted({ref.folder for ref in refs if not exclusion.covers_place("", ref, "")})
    with REPOSITORIES.open(store.root) as cached:
        if not folders:
            cached.drop("")
            return
        last = cached.last("") or GitCache()
        if list(last.watches) == folders and not last.has_repository and not last.has_changed():
            return
        first_day = min(store.day_stamps(), default=min(catalog.days))
        inputs = files.digest(VERSION, first_day, str(store.settings.clock), store.settings.exclude)
        cache = cached.get("", inputs)
        if cache is None or again:
            cache = GitCache()
        cache.watches = {folder: cache.watches.get(folder, Watch()) for folder in folders}
        recorder = Recorder(store, catalog, first_day, cache)
        projects = defaultdict(list)  # the clones of each, as they were first seen
        for ref in dict.fromkeys(catalog.projects):
            projects[catalog.names.same_project(ref)[0]].append(ref)
        stamps = look_at(cache.watches)
        for refs in projects.values():
            own_stamps = {ref.folder: stamps[ref.folder][0] for ref in refs if ref.folder in stamps}
            _ProjectReader(recorder, refs).read(own_stamps)
        recorder.intake.flush()
        cache.days = store.day_stamps("actions") if cache.has_repository else {}
        cache.waiting_days = sorted(recorder.waiting_days)
        cached.put("", inputs, cache)


class _ProjectReader:
    def __init__(self, recorder: Recorder, refs: list[ProjectRef]) -> None:
        self.recorder = recorder
        self.refs = refs
        self.watches = recorder.cache.watches
        self.clones: list[Clone] = []  # those that could be opened

    def read(self, stamps: dict[str, str]) -> None:
        """`stamps` has the current stamp of each folder's branches."""
        folders = []  # that have a repository
        has_moved = False
        for folder, stamp in stamps.items():
            watch = self.watches[folder]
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
        due = self.recorder.trace(self.refs)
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
            self.recorder.waiting_days.update(action.day for action in new + waiting)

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
        from daymem.ingest.git.clone import find_worktree

        # No commit can hold an edit that was made since the last reading, unless a branch has moved.
        read_at = min(self.watches[clone.folder].read_at for clone in self.clones)
        times = [action.moment for action in new if action.moment < read_at or action.kind == "commit"]
        if has_moved:
            for clone in self.clones:
                watch = self.watches[clone.folder]
                is_known = watch.read_at and watch.person == clone.person_key()
                times.append(clone.earliest_change(watch.tips) if is_known else 0)
        if (earliest := min(times, default=math.inf)) < math.inf:
            from daymem.ingest.git.read_history import read_history

            waiting = read_history(self.recorder, self.clones, self.refs, earliest)
            for clone in self.clones:
                watch = self.watches[clone.folder]
                watch.tips = clone.tips
                watch.person = clone.person_key()
                watch.read_at = self.recorder.now
        for edit in filter(self._may_judge, waiting):  # no commit holds it, so it still waits for one or was undone
            holder, worktree = find_worktree(self.clones, edit.folder or edit.project)
            if holder and holder.has_uncommitted(worktree, edit.target, edit.moment):
                path = Path(worktree, edit.target)
                self.watches[holder.folder].dirty[str(path)] = files.stamp(path)
                self.recorder.waiting_days.add(edit.day)
                self.recorder.annotate(edit, GitFacts(state="uncommitted"))
            else:
                self.recorder.annotate(edit, GitFacts(state="dropped"))
        for clone in self.clones:
            self.watches[clone.folder].problem = ""

    def _may_judge(self, edit: Action) -> bool:
        """Only the device that made an edit can see whether it is still there, and only in a clone that answers."""
        watch = self.watches.get(edit.project)
        if watch and watch.refs and all(clone.folder != edit.project for clone in self.clones):
            return False
        return not edit.git or (edit.git["state"] != "dropped" and edit.git.get("by") == self.recorder.observer())
