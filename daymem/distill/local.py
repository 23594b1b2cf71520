"""Keeps every day's offline entry, and what the state says of each day, in step with the store."""

from collections.abc import Collection
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core.errors import BadInput
from daymem.core.shapes import DayEntry, Json
from daymem.core.workers import Workers
from daymem.store.entries import entry_changes, paths, read_entry
from daymem.store.folder import Store
from daymem.store.messages import messages_digest, read_day
from daymem.store.state import State, editing_state, load_state
from daymem.store.tombstones import read_tombstones

FOLDERS = ("inbox", "l3", "l1", "l2")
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
            known = state.days.get(day, {})
            abandoned = known.get("by") == "model" and not known.get("current") and not model_chosen
            if known.get("stamp") != stamp or day in forced or abandoned:
                jobs.append(Job(store.root, day, day in forced, model_chosen, day in expired))
        for job, (record, changes) in zip(
            jobs, workers.map(examine, jobs, "Distilling", DAYS_WORTH_WORKERS), strict=True
        ):
            store.commit(changes)
            written += any(changes.values())
            known = state.days.get(job.day, {})
            # Failed attempts count against these messages, not against the day for ever.
            state.days[job.day] = (known if known.get("digest") == record["digest"] else {}) | record
        stamps = store.day_stamps(*FOLDERS)
        for day, record in state.days.items():
            record["stamp"] = stamps.get(day, "")
    return written


def survey(store: Store) -> State:
    """The state as `distill_days` would leave it, with nothing written."""
    state = load_state(store)
    for day, stamp in store.day_stamps(*FOLDERS).items():
        if state.days.get(day, {}).get("stamp") != stamp:
            state.days[day] = examine(Job(store.root, day, False, True, False, only_looking=True))[0]
            state.days[day]["inProgress"] = day >= store.today().isoformat()
    return state


def examine(job: Job) -> tuple[Json, dict[str, bytes | None]]:
    """What is true of a day, and the files to change. A worker runs this, so it writes nothing."""
    store = Store(job.root)
    log = read_day(store, job.day)
    talk = [message for message in log.messages if message.role != "tool"]
    digest = messages_digest(talk)
    record: Json = {"digest": digest, "inProgress": log.in_progress, "sources": sorted({m.source for m in talk})}
    record["pictures"] = any(message.images for message in talk)
    try:
        entry = read_entry(store, job.day)
    except BadInput:
        if not (job.force and talk):
            return record | {"by": "broken", "current": False}, {}
        entry = None
    only_summary = entry is not None and not (store.root / paths(job.day)[0]).exists()
    if not talk:
        # A changed time zone can move every message away. What a distiller made of them goes too.
        orphan = entry is not None and entry.by == "offline" and not job.expired and _has_moved(store, entry, job.day)
        changes: dict[str, bytes | None] = dict.fromkeys(paths(job.day)) if orphan else {}
        return record | {"by": entry.by if entry else "", "current": True}, changes
    if entry and not only_summary and not _needs_offline(entry, digest, log.in_progress, job):
        return record | {"by": entry.by, "current": entry.by == "user" or entry.digest == digest}, {}
    keep = only_summary and not job.force
    record |= {"by": "user" if keep else "offline", "current": True}
    if job.only_looking:
        return record, {}
    from daymem.distill.offline import distill_offline

    fresh = distill_offline(talk)
    fresh.digest, fresh.in_progress = digest, log.in_progress
    return record, entry_changes(store, job.day, fresh, keep)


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
