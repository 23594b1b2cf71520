"""Keeps every day's offline entry and conversations, and its cached `DayFacts`, in step with the store."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import accounts_for, merge_conversations
from daymem.core.day_entry import DayEntry
from daymem.core.days import periods_of
from daymem.core.errors import BadInput
from daymem.core.parts import split_day
from daymem.core.private import session_key
from daymem.core.project_names import ShownNames, shown_name
from daymem.core.shapes import messages_digest
from daymem.distill.day_facts import DAY_FACTS, DayFacts
from daymem.distill.facts import bare_conversation, with_gists, without_gist
from daymem.store.catalog import read_catalog, update_catalog
from daymem.store.entries import (
    conversation_changes,
    conversations_path,
    entry_changes,
    entry_paths,
    leave_only_edits,
    read_conversations,
    read_entry,
)
from daymem.store.folder import FileChanges, Store
from daymem.store.messages import read_day
from daymem.store.migrations import open_store
from daymem.store.private import private_sessions, read_rules
from daymem.store.reports import period_path
from daymem.store.state import editing_state
from daymem.store.tombstones import read_tombstones

FOLDERS = ("inbox", "l3", "actions", "l1", "l2", "conversations")
VERSION = 4  # of the offline distiller. Raising it makes every offline entry again
DAYS_WORTH_WORKERS, BYTES_WORTH_WORKERS = 100, 2_000_000


class Job(NamedTuple):
    root: Path
    day: str
    force: bool
    model_chosen: bool
    summary_only: bool  # its talk is gone
    names: ShownNames  # of its projects
    only_looking: bool = False  # only its facts are wanted


def distill_days(store: Store, forced: Collection[str] = ()) -> int:
    """Look at each day whose files have changed. Returns how many entries were written."""
    model_chosen = store.settings.distiller != "offline"
    written = 0
    with store.lock(), DAY_FACTS.open(store.root) as cached:
        catalog = update_catalog(store)
        summary_only = read_tombstones(store).summary_only
        recipes = catalog.recipes()
        jobs = []
        for day, inputs in _inputs(store, recipes).items():
            facts = cached.get(day, inputs)
            is_abandoned = facts and facts.by == "model" and not facts.current and not model_chosen
            if facts is None or day in forced or is_abandoned:
                names = catalog.names_on(day)
                jobs.append(Job(store.root, day, day in forced, model_chosen, day in summary_only, names))
        size = sum(files.size(store.root / "l3" / f"{job.day}.jsonl") or 0 for job in jobs)
        is_worth = len(jobs) >= DAYS_WORTH_WORKERS or size >= BYTES_WORTH_WORKERS
        examined = {}
        for job, (facts, changes) in zip(jobs, store.workers.map(examine, jobs, "Distilling", is_worth), strict=True):
            store.commit(changes)
            written += bool(changes.get(entry_paths(job.day).level1))
            examined[job.day] = facts
        inputs_now = _inputs(store, recipes)  # the files that were just written are among them
        for day, facts in examined.items():
            cached.put(day, inputs_now.get(day, ""), facts)
        cached.keep_only(inputs_now)
        with editing_state(store) as state:
            for day, attempts in list(state.attempts.items()):
                is_current = attempts.digest == (cached.last(day) or DayFacts()).digest
                if not is_current or not (attempts.failures or attempts.caption_runs):
                    del state.attempts[day]  # its error's text may quote talk that has since been forgotten
    return written


def _inputs(store: Store, recipes: dict[str, str]) -> dict[str, str]:
    return {day: f"{stamp}{VERSION} {recipes[day]}" for day, stamp in store.day_stamps(*FOLDERS).items()}


def survey_days(store: Store) -> dict[str, DayFacts]:
    """The facts of every day, as `distill_days` would find them. It writes nothing."""
    cached = DAY_FACTS.open(store.root)
    summary_only = read_tombstones(store).summary_only
    days = {}
    for day, inputs in _inputs(store, read_catalog(store).recipes()).items():
        facts = cached.get(day, inputs)
        if facts is None:
            facts, _ = examine(Job(store.root, day, False, True, day in summary_only, {}, only_looking=True))
            facts.in_progress = day >= store.today().isoformat()
        days[day] = facts
    return days


def examine(job: Job) -> tuple[DayFacts, FileChanges]:
    """Find a day's facts, and the files to change. A worker runs this, so it writes nothing."""
    day = _Day(job)
    changes = day.changes()
    return day.facts, changes


class _Day:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.store = open_store(job.root)
        self.log = read_day(self.store, job.day)
        self.conversations = read_conversations(self.store, job.day)
        self.private = private_sessions(read_rules(self.store), self.log, self.conversations)
        self.entry: DayEntry | None = None
        shown = [message for message in self.log.talk if message.session not in self.private and not job.summary_only]
        self.facts = DayFacts(
            digest=messages_digest(shown),
            current=True,
            in_progress=self.log.in_progress,
            sources=tuple(sorted({message.source for message in shown})),
            pictures=any(message.images for message in shown),
            has_model_gists=any(conversation["by"] == "model" for conversation in self.conversations),
        )

    @property
    def entry_tells_of_private(self) -> bool:
        return self.entry is not None and not self.entry.without.issuperset(map(session_key, self.private))

    def changes(self) -> FileChanges:
        """The files to change. This also completes `facts`."""
        try:
            self.entry = read_entry(self.store, self.job.day)
        except BadInput:
            if not self.job.force or self.log.is_empty:
                self.facts.by, self.facts.current = "broken", False
                return {}
        if self.entry:
            self.facts.by, self.facts.edited = self.entry.by, bool(self.entry.edited)
        if self.job.summary_only:
            changes = self._add_late_talk()
        elif self.log.talk or self.log.actions:
            changes = self._bring_up_to_date()
        else:
            changes = self._remove_if_moved()
        if self.entry_tells_of_private:
            return {**changes, **dict.fromkeys(map(period_path, periods_of(self.job.day)))}
        return changes

    def _bring_up_to_date(self) -> FileChanges:
        job, entry = self.job, self.entry
        parts = split_day(self.log.talk, self.log.actions)
        conversations = list(map(bare_conversation, parts))
        # An offline entry also depends on what was done. A model's does not: new actions are no reason to pay again.
        labels = []
        for part in parts:
            labels.append((shown_name(part.project_ref, job.names), [last.title for last in part.messages[-1:]]))
        digest = files.digest(VERSION, self.facts.digest, conversations, labels, *sorted(self.private))
        is_by_model = entry is not None and entry.by == "model"
        is_current = entry is not None and entry.digest == self.facts.digest and not self.entry_tells_of_private
        needs_entry = job.force or self._needs_offline_entry(digest, is_current)
        if needs_entry:
            self.facts.by = "offline"
            self.facts.edited &= not job.force
        elif is_by_model:
            self.facts.current = is_current

        by_model = [conversation for conversation in self.conversations if conversation["by"] == "model"]
        kept_gists = [] if job.force else by_model
        if is_by_model and self.entry_tells_of_private:  # they came from one request, so any gist may tell of it
            kept_gists = [conversation for conversation in kept_gists if conversation["session"] in self.private]
        is_unchanged = list(map(without_gist, self.conversations)) == conversations and kept_gists == by_model
        if job.only_looking or (is_unchanged and not needs_entry):
            return {}

        from daymem.distill.offline import make_offline_entry

        fresh = make_offline_entry(self.log.talk, parts, conversations, self.private, job.names)
        gists = {conversation["digest"]: conversation for conversation in kept_gists}
        changes = conversation_changes(job.day, with_gists(conversations, gists))
        if needs_entry:
            made = replace(fresh, digest=digest, in_progress=self.log.in_progress)
            changes |= entry_changes(self.store, job.day, made if job.force else made.with_edits_of(entry))
        return changes

    def _needs_offline_entry(self, digest: str, is_current: bool) -> bool:
        """A model's outdated entry stays until the model has written a better one."""
        if self.entry is None:
            return True
        if self.entry.by == "model":
            return not self.entry.digest or not (is_current or self.job.model_chosen)
        is_outdated = self.entry.digest != digest or self.entry.in_progress != self.log.in_progress
        return self.entry.by == "offline" and is_outdated

    def _add_late_talk(self) -> FileChanges:
        """The summary of a day whose talk is gone cannot be made again, so talk that reaches it late is added to it."""
        stored = self.conversations
        late = self.log.only(lambda item: not item.is_note and not accounts_for(stored, item.session, item.time))
        parts = split_day(late.talk, late.actions)
        if self.job.only_looking or not parts:
            return {}

        from daymem.distill.offline import make_offline_entry

        conversations = list(map(bare_conversation, parts))
        fresh = make_offline_entry(late.talk, parts, conversations, self.private, self.job.names)
        entry = self.entry or fresh
        if self.entry and any(part.session not in self.private for part in parts):
            entry = entry.combined_with(fresh)
        if stored:  # which show that the entry was made without the newcomers
            newcomers = self.private - {conversation["session"] for conversation in stored}
            keys = frozenset(map(session_key, newcomers))
            entry = replace(entry, without=entry.without | keys, edited_without=entry.edited_without | keys)
        changes = entry_changes(self.store, self.job.day, replace(entry, title=entry.title or fresh.title))
        return changes | conversation_changes(self.job.day, merge_conversations(stored, conversations))

    def _remove_if_moved(self) -> FileChanges:
        """A changed clock can move every message to another day. What the offline distiller made of them goes too."""
        entry = self.entry
        is_offline = entry is not None and entry.by == "offline" and bool(entry.digest)
        if not (is_offline or self.conversations) or not self._has_talk_moved():
            return {}
        if is_offline:
            return leave_only_edits(self.store, self.job.day, entry)
        return {conversations_path(self.job.day): None}

    def _has_talk_moved(self) -> bool:
        cited = {conversation["message"] for conversation in self.conversations}
        if self.entry:
            cited.update(event.message for event in self.entry.events)
        for step in (-1, 1):
            neighbour = read_day(self.store, str(date.fromisoformat(self.job.day) + timedelta(step)))
            if any(message.id in cited for message in neighbour.messages):
                return True
        return not any(cited)
