"""Reads each project's repository as far as something has changed, and stores what git says."""

import math
import os
from collections import defaultdict
from datetime import date, timedelta
from functools import lru_cache, partial
from pathlib import Path

from daymem.core import files
from daymem.core.errors import log
from daymem.core.folders import can_look_at
from daymem.core.git import GitFailed
from daymem.core.git_facts import GitFacts
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository, read_repository
from daymem.core.shapes import Action
from daymem.ingest.git.clone import Clone
from daymem.ingest.git.facts import Facts
from daymem.ingest.git.history import DAYS_BACK, History, address_key
from daymem.ingest.git.origins import DAY
from daymem.ingest.git.own_commits import OwnWork
from daymem.ingest.git.recorder import Recorder
from daymem.ingest.git.reverts import reverts_what_is_older
from daymem.ingest.git.trace import Trace
from daymem.ingest.git.watch import HANGS, REPOSITORIES, GitCache, Watch, checkout_of, look_at
from daymem.ingest.git.worktrees import Worktrees
from daymem.store.catalog import Catalog, update_catalog
from daymem.store.folder import Store
from daymem.store.messages import read_day

VERSION = 2  # raise it to read every history again


def read_repositories(store: Store, again: bool = False) -> None:
    """The caller holds the lock, and has read the logs. A repository that cannot be read costs a warning."""
    is_wanted = store.settings.read_git and store.settings.record_actions
    catalog = update_catalog(store)
    with REPOSITORIES.open(store.root) as cached:
        if not is_wanted or not catalog.projects:
            cached.drop("")
            return
        first_day = min(store.day_stamps(), default=min(catalog.days))
        inputs = files.digest(VERSION, first_day, str(store.settings.clock), store.settings.exclude)
        cache = cached.get("", inputs)
        if cache is None or again:
            cache = GitCache()
        _Run(store, catalog, first_day, cache).read_all()
        cached.put("", inputs, cache)


class _Run:
    def __init__(self, store: Store, catalog: Catalog, first_day: str, cache: GitCache) -> None:
        self.store = store
        self.catalog = catalog
        self.first_day = first_day
        self.cache = cache
        self.recorder = Recorder(store, first_day)
        stamps = store.day_stamps("actions")
        self.due_days = {day for day, stamp in stamps.items() if self.cache.days.get(day) != stamp}
        self.due_days.update(self.cache.waiting_days)
        self.waiting_days: set[str] = set()
        self.read_day = lru_cache(maxsize=2 * DAYS_BACK)(partial(read_day, store))

    def read_all(self) -> None:
        projects = self._projects()
        folders = {ref.folder for refs in projects for ref in refs if self._may_read(ref)}
        watches = self.cache.watches = {folder: self.cache.watches.get(folder, Watch()) for folder in sorted(folders)}
        seen = look_at(watches)
        for refs in projects:
            own = {ref.folder: seen[ref.folder][0] for ref in refs if ref.folder in seen}
            _Project(self, refs, own).read()
        self.recorder.intake.flush()
        self.cache.days = self.store.day_stamps("actions") if any(one.refs for one in watches.values()) else {}
        self.cache.waiting_days = sorted(self.waiting_days)

    def _projects(self) -> list[list[ProjectRef]]:
        """The clones of each, as they were first seen."""
        groups = defaultdict(list)
        for ref in dict.fromkeys(self.catalog.projects):
            groups[self.catalog.names.same_project(ref)[0]].append(ref)
        return list(groups.values())

    def _may_read(self, ref: ProjectRef) -> bool:
        return can_look_at(ref.folder) and not self.recorder.intake.exclusion.covers_place("", ref, "")

    def days_of(self, refs: list[ProjectRef]) -> list[str]:
        return [day for day, record in self.catalog.days.items() if any(ref in refs for ref in record.projects)]


class _Project:
    def __init__(self, run: _Run, refs: list[ProjectRef], stamps: dict[str, str]) -> None:
        """`stamps` are those of each folder's branches, now."""
        self.run, self.refs, self.stamps, self.store, self.recorder = run, refs, stamps, run.store, run.recorder
        self.watches = {folder: run.cache.watches[folder] for folder in stamps}
        self.repositories: dict[str, str] = {}  # by the folder of each clone that could be opened

    def read(self) -> None:
        present = [folder for folder, stamp in self.stamps.items() if stamp not in ("", HANGS)]
        has_moved = any(self.watches[one].refs != self.stamps[one] or self.watches[one].problem for one in present)
        for folder, watch in self.watches.items():
            watch.refs, watch.dirty = self.stamps[folder], {}
            if watch.refs == HANGS:
                self._warn(folder, "its drive does not answer")
            elif not watch.refs:
                watch.read_at = 0
        days = self.run.days_of(self.refs) if present else []
        due = Trace(map(self.run.read_day, sorted(self.run.due_days.intersection(days))), self.refs)
        new = [one for one in due.edits + due.commits if not one.git]
        waiting = [one for one in due.edits if _is_waiting(one)]
        if not (has_moved or new or waiting):
            return
        try:
            if clones := list(filter(None, map(self._open, present))):
                self._read(clones, days, has_moved, new, waiting)
        except (GitFailed, ValueError) as error:  # the second, for an answer of a shape that is not known
            self._warn(present[0], str(error))
        if any(self.watches[folder].problem for folder in present):
            self.run.waiting_days.update(one.day for one in new + waiting)

    def _read(
        self, clones: list[Clone], days: list[str], has_moved: bool, new: list[Action], waiting: list[Action]
    ) -> None:
        earliest = min(map(self._earliest_change, clones)) if has_moved else math.inf
        # No commit can hold an edit that was made since the last reading, unless a branch has moved.
        read_at = min(self.watches[clone.folder].read_at for clone in clones)
        times = [one.moment for one in new if one.moment < read_at or one.kind == "commit"]
        if (earliest := min([earliest, *times])) < math.inf:
            waiting = self._read_history(clones, days, earliest)
        self._judge_unheld(clones, waiting)
        for clone in clones:
            self.watches[clone.folder].problem = ""

    def _earliest_change(self, clone: Clone) -> float:
        watch = self.watches[clone.folder]
        return clone.earliest_change(watch.tips) if watch.read_at and watch.person == _person(clone) else 0

    def _open(self, folder: str) -> Clone | None:
        """None also if another repository has taken the folder since."""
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
        has_its_remote = "" != remote == clone.address_of("origin")
        if first_commit and not (has_its_remote or clone.is_shallow or clone.whole_hashes([first_commit])):
            return None
        self.repositories[folder] = known or read_repository(folder).text
        return clone

    def _warn(self, folder: str, problem: str) -> None:
        """Once, and not after every turn."""
        if self.watches[folder].problem != problem:
            log.warning("The commits of %s are not read: %s.", folder, problem.rstrip("."))
        self.watches[folder].problem = problem

    def _read_history(self, clones: list[Clone], days: list[str], earliest: float) -> list[Action]:
        """Returns the edits that no commit holds."""
        clock, first_day = self.store.settings.clock, self.run.first_day
        start = max(
            first_day, str(date.fromtimestamp(min(max(earliest, DAY), self.recorder.now)) - timedelta(DAYS_BACK))
        )
        trace, history = self._trace_and_history(clones, days, start)
        if start > first_day and reverts_what_is_older(history, self._start_of(start)):
            start = first_day
            trace, history = self._trace_and_history(clones, days, start)
        self._learn_addresses(trace, history)
        stored_ids = {history.whole_hashes.get(one.target, ""): one.id for one in trace.facts.values()}
        work = OwnWork(history, self._repository_key(), stored_ids, {one.branch for one in trace.visits})
        observers = [self.recorder.observer(folder) for folder in self.repositories]
        facts = Facts(work, trace, self.repositories, observers, clock)
        self.recorder.record(facts, trace.facts, observers, start)
        for action in trace.commits:
            if action.id not in facts.origins.held and action.day >= start:
                is_here = history.logged(action.target) or action.target in history.whole_hashes
                self.recorder.annotate(action, GitFacts(state="dropped" if is_here else "absent"))
        for action in trace.commits + trace.edits:
            if holder := facts.origins.held.get(action.id):
                self.recorder.annotate(action, GitFacts(state="committed", commit=holder))
        for clone in clones:
            watch = self.watches[clone.folder]
            watch.tips, watch.person, watch.read_at = clone.tips, _person(clone), self.recorder.now
        unheld = [one for one in trace.edits if one.id not in facts.origins.held]
        return [one for one in unheld if one.day >= start or _is_waiting(one)]

    def _trace_and_history(self, clones: list[Clone], days: list[str], start: str) -> tuple[Trace, History]:
        trace = Trace((self.run.read_day(day) for day in days if day >= start or day in self.run.due_days), self.refs)
        hashes = [one.target for one in (*trace.commits, *trace.facts.values())]
        return trace, History(clones, self._start_of(start) - 1, hashes)

    def _start_of(self, day: str) -> int:
        return int(self.store.settings.clock.start_of(date.fromisoformat(day)).timestamp())

    def _learn_addresses(self, trace: Trace, history: History) -> None:
        """An agent may also amend or pick a colleague's commit. That one has another committer than author."""
        made = filter(None, (history.logged(one.target) for one in trace.commits))
        learnt = {address_key(one.address) for one in made if one.address == one.committer}
        self.run.cache.addresses = sorted(learnt.union(self.run.cache.addresses))
        history.own_addresses.update(self.run.cache.addresses)

    def _repository_key(self) -> str:
        known = [
            Repository.parse(text) for text in (*(ref.repository for ref in self.refs), *self.repositories.values())
        ]
        return next(filter(None, [*(one.first_commit for one in known), *(one.remote for one in known)]), "")

    def _judge_unheld(self, clones: list[Clone], edits: list[Action]) -> None:
        worktrees = Worktrees(clones)
        for edit in filter(self._may_judge, edits):
            if waiting := worktrees.waiting_file(edit):
                self.watches[waiting.clone.folder].dirty[str(waiting.path)] = files.stamp(waiting.path)
                self.run.waiting_days.add(edit.day)
            self.recorder.annotate(edit, GitFacts(state="uncommitted" if waiting else "dropped"))

    def _may_judge(self, edit: Action) -> bool:
        """Only the device that it was made on can see whether it is still there, and only in a clone that answers."""
        watch = self.watches.get(edit.project)
        if watch and watch.refs and edit.project not in self.repositories:
            return False
        return not edit.git or (edit.git["state"] != "dropped" and edit.git.get("by") == self.recorder.observer())


def _person(clone: Clone) -> str:
    return files.digest(sorted(clone.own_addresses), files.stamp(Path(clone.folder, ".mailmap")))


def _is_waiting(edit: Action) -> bool:
    return not edit.git or edit.git["state"] == "uncommitted"
