"""Keeps every day's offline entry, and what the state says of each day, in step with the store."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core.errors import BadInput
from daymem.core.shapes import DayEntry
from daymem.core.workers import Workers
from daymem.store.entries import entry_changes, entry_paths, read_entry
from daymem.store.folder import Store
from daymem.store.messages import messages_digest, read_day
from daymem.store.migrations import FileChanges
from daymem.store.state import DayState, State, editing_state, load_state
from daymem.store.tombstones import read_tombstones

FOLDERS = ("inbox", "l3", "actions", "l1", "l2")
DAYS_WORTH_WORKERS = 100


class Job(NamedTuple):
    root: Path
    day: str
    force: bool
    model_chosen: bool
    expired: bool
    only_looking: bool = False


def distill_days(store: Store, forced: Collection[str] = ()) -> int:
    """Look at each day whose files have changed. Returns how many entries were written."""
    written, model_chosen = 0, store.settings.distiller != "offline"
    with editing_state(store) as state, Workers() as workers:
        expired, jobs = read_tombstones(store).expired, []
        for day, stamp in store.day_stamps(*FOLDERS).items():
            known = state.days.setdefault(day, DayState())
            abandoned = known.by == "model" and not known.current and not model_chosen
            if known.stamp != stamp or day in forced or abandoned:
                jobs.append(Job(store.root, day, day in forced, model_chosen, day in expired))
        results = workers.map(examine, jobs, "Distilling", DAYS_WORTH_WORKERS)
        for job, (record, changes) in zip(jobs, results, strict=True):
            store.commit(changes)
            if any(changes.values()):
                written += 1
            known = state.days[job.day]
            if known.digest == record.digest:  # failed attempts count against these messages, not the day for ever
                record.failures, record.error, record.caption_runs = known.failures, known.error, known.caption_runs
            state.days[job.day] = record
        stamps = store.day_stamps(*FOLDERS)
        for day, record in state.days.items():
            record.stamp = stamps.get(day, "")
    return written


def survey(store: Store) -> State:
    """The state as `distill_days` would leave it, with nothing written."""
    state = load_state(store)
    for day, stamp in store.day_stamps(*FOLDERS).items():
        if state.days.get(day, DayState()).stamp != stamp:
            record, _ = examine(Job(store.root, day, force=False, model_chosen=True, expired=False, only_looking=True))
            state.days[day] = replace(record, in_progress=day >= store.today().isoformat())
    return state


def examine(job: Job) -> tuple[DayState, FileChanges]:
    """What is true of a day, and the files to change. A worker runs this, so it writes nothing."""
    store = Store(job.root)
    log = read_day(store, job.day)
    talk = log.talk
    record = DayState(
        digest=messages_digest(talk),
        current=True,
        in_progress=log.in_progress,
        sources=sorted({message.source for message in talk}),
        pictures=any(message.images for message in talk),
    )
    try:
        entry = read_entry(store, job.day)
    except BadInput:
        if not job.force or log.is_empty:
            return replace(record, by="broken", current=False), {}
        entry = None
    if not talk and not log.actions:
        # A changed time zone can move every message away. What a distiller made of them goes too.
        orphan = entry is not None and entry.by == "offline" and not job.expired and _has_moved(store, entry, job.day)
        return replace(record, by=entry.by if entry else ""), dict.fromkeys(entry_paths(job.day)) if orphan else {}
    only_summary = entry is not None and not (store.root / entry_paths(job.day).level1).exists()
    if entry and not only_summary and not _needs_offline(entry, record.digest, log.in_progress, job):
        return replace(record, by=entry.by, current=entry.by == "user" or entry.digest == record.digest), {}
    keep_summary = only_summary and not job.force
    record.by = "user" if keep_summary else "offline"
    if job.only_looking:
        return record, {}
    from daymem.distill.offline import distill_offline, entry_of_actions

    fresh = replace(
        distill_offline(talk) if talk else entry_of_actions(log.actions),
        digest=record.digest,
        in_progress=log.in_progress,
    )
    return record, entry_changes(store, job.day, fresh, keep_summary)


def _needs_offline(entry: DayEntry, digest: str, in_progress: bool, job: Job) -> bool:
    """A model's stale entry stands until the model has written a better one."""
    if job.force:
        return True
    if entry.by == "model":
        return not entry.digest or (entry.digest != digest and not job.model_chosen)
    return entry.by == "offline" and (entry.digest != digest or entry.in_progress != in_progress)


def _has_moved(store: Store, entry: DayEntry, day: str) -> bool:
    cited = {event.message for event in entry.events}
    neighbours = [(date.fromisoformat(day) + timedelta(step)).isoformat() for step in (-1, 1)]
    return not cited or any(message.id in cited for other in neighbours for message in read_day(store, other).messages)
