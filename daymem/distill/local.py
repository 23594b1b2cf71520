"""Keeps every day's offline entry, and what the state says of each day, in step with the store."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import Conversation, told_by_model
from daymem.core.errors import BadInput
from daymem.core.project_names import project_name
from daymem.core.shapes import DayEntry
from daymem.core.workers import Workers
from daymem.distill.parts import Part, split_day
from daymem.store.conversations import conversation_changes, conversations_path, read_conversations
from daymem.store.entries import distilled_paths, entry_changes, entry_paths, read_entry
from daymem.store.folder import Store
from daymem.store.messages import messages_digest, read_day
from daymem.store.migrations import FileChanges
from daymem.store.state import DayState, State, editing_state, load_state
from daymem.store.tombstones import read_tombstones

FOLDERS = ("inbox", "l3", "actions", "l1", "l2", "conversations")
VERSION = 2  # of the offline distiller. Raising it makes every offline entry again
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
        for day, stamp in _stamps(store).items():
            known = state.days.setdefault(day, DayState())
            abandoned = known.by == "model" and not known.current and not model_chosen
            if known.stamp != stamp or day in forced or abandoned:
                jobs.append(Job(store.root, day, day in forced, model_chosen, day in expired))
        results = workers.map(examine, jobs, "Distilling", DAYS_WORTH_WORKERS)
        for job, (record, changes) in zip(jobs, results, strict=True):
            store.commit(changes)
            if changes.get(entry_paths(job.day).level1):
                written += 1
            known = state.days[job.day]
            if known.digest == record.digest:  # failed attempts count against these messages, not the day for ever
                record.failures, record.error, record.caption_runs = known.failures, known.error, known.caption_runs
            state.days[job.day] = record
        stamps = _stamps(store)
        for day, record in state.days.items():
            record.stamp = stamps.get(day, "")
    return written


def _stamps(store: Store) -> dict[str, str]:
    recipe = files.digest(VERSION, store.settings.project_names, length=6)
    return {day: stamp + recipe for day, stamp in store.day_stamps(*FOLDERS).items()}


def survey(store: Store) -> State:
    """The state as `distill_days` would leave it, with nothing written."""
    state = load_state(store)
    for day, stamp in _stamps(store).items():
        if state.days.get(day, DayState()).stamp != stamp:
            record, _ = examine(Job(store.root, day, force=False, model_chosen=True, expired=False, only_looking=True))
            state.days[day] = replace(record, in_progress=day >= store.today().isoformat())
    return state


def examine(job: Job) -> tuple[DayState, FileChanges]:
    """What is true of a day, and the files to change. A worker runs this, so it writes nothing."""
    store = Store(job.root)
    log, stored = read_day(store, job.day), read_conversations(store, job.day)
    talk = [] if job.expired else log.talk  # a note may outlast its day's talk, and must not become the whole entry
    record = DayState(
        digest=messages_digest(talk),
        current=True,
        in_progress=log.in_progress,
        sources=sorted({message.source for message in talk}),
        pictures=any(message.images for message in talk),
        told=any(one["by"] == "model" for one in stored),
    )
    try:
        entry = read_entry(store, job.day)
    except BadInput:
        if not job.force or log.is_empty:
            return replace(record, by="broken", current=False), {}
        entry = None
    if entry:
        record.by, record.edited = entry.by, bool(entry.edited)
    if not talk and not log.actions:
        return record, {} if job.expired else _leftovers(store, job.day, entry, stored)
    # An offline entry also depends on what was done. A model's does not: new actions are no reason to pay again.
    parts = split_day(talk, log.actions)
    labels = [(part.digest, project_name(part.project), [one.title for one in part.messages[-1:]]) for part in parts]
    digest = files.digest(VERSION, record.digest, labels, store.settings.project_names)
    remake = entry is None or _needs_offline(entry, record.digest, digest, log.in_progress, job)
    if remake:
        record.by, record.edited = "offline", record.edited and not job.force
    elif entry and entry.by == "model":
        record.current = entry.digest == record.digest
    if job.only_looking or (not remake and _are_current(stored, parts)):
        return record, {}
    from daymem.distill.offline import distill_offline

    fresh = distill_offline(talk, log.actions, store.settings.project_names)
    changes = conversation_changes(job.day, _with_models_gists(fresh.conversations, [] if job.force else stored))
    if remake:
        made = replace(fresh.entry, digest=digest, in_progress=log.in_progress)
        changes |= entry_changes(store, job.day, made if job.force else made.with_edits_of(entry))
    return record, changes


def _are_current(stored: list[Conversation], parts: list[Part]) -> bool:
    held = [(one["digest"], one["project"], one["start"]) for one in stored]
    return held == [(part.digest, project_name(part.project), part.happenings[0].time.isoformat()) for part in parts]


def _with_models_gists(fresh: list[Conversation], stored: list[Conversation]) -> list[Conversation]:
    """What a model wrote stands for as long as its conversation is unchanged."""
    written = {one["digest"]: one for one in stored if one["by"] == "model"}
    return [told_by_model(one, written[one["digest"]]) if one["digest"] in written else one for one in fresh]


def _leftovers(store: Store, day: str, entry: DayEntry | None, stored: list[Conversation]) -> FileChanges:
    """A changed clock can move every message away. What a distiller made of them goes too."""
    is_offline = entry is not None and entry.by == "offline" and not entry.edited
    cited = {event.message for event in entry.events} if entry else set()
    if not (is_offline or stored) or not _has_moved(store, cited | {one["message"] for one in stored}, day):
        return {}
    return dict.fromkeys(distilled_paths(day) if is_offline else [conversations_path(day)])


def _needs_offline(entry: DayEntry, of_talk: str, of_all: str, in_progress: bool, job: Job) -> bool:
    """A model's stale entry stands until the model has written a better one."""
    if job.force:
        return True
    if entry.by == "model":
        return not entry.digest or (entry.digest != of_talk and not job.model_chosen)
    return entry.by == "offline" and (entry.digest != of_all or entry.in_progress != in_progress)


def _has_moved(store: Store, cited: set[str], day: str) -> bool:
    neighbours = [(date.fromisoformat(day) + timedelta(step)).isoformat() for step in (-1, 1)]
    return not any(cited) or any(
        message.id in cited for other in neighbours for message in read_day(store, other).messages
    )
