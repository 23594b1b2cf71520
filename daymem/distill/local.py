"""Keeps every day's offline entry and conversations, and its cached `DayFacts`, in step with the store."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import Conversation, Gist, accounts_for, all_of, blank_conversation, told_by_model
from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput
from daymem.core.parts import split_day
from daymem.core.periods import periods_of
from daymem.core.private import session_key
from daymem.core.project_names import ShownNames, shown_name
from daymem.core.shapes import messages_digest
from daymem.core.workers import Workers
from daymem.distill.day_facts import DAY_FACTS, DayFacts
from daymem.distill.facts import bare_conversation
from daymem.store.catalog import read_catalog, update_catalog
from daymem.store.conversations import conversation_changes, conversations_path, read_conversations
from daymem.store.entries import entry_changes, entry_paths, leave_only_edits, read_entry
from daymem.store.folder import FileChanges, Store
from daymem.store.messages import DayLog, read_day
from daymem.store.migrations import open_store
from daymem.store.periods import period_path
from daymem.store.private import private_sessions, read_rules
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
    summary_only: bool
    names: ShownNames  # of its projects
    only_looking: bool = False


class Day(NamedTuple):
    store: Store
    log: DayLog
    entry: DayEntry | None
    conversations: list[Conversation]
    private: set[str]  # sessions
    names: ShownNames

    @property
    def was_told_with_private(self) -> bool:
        return self.entry is not None and any(session_key(one) not in self.entry.without for one in self.private)


def distill_days(store: Store, forced: Collection[str] = ()) -> int:
    """Look at each day whose files have changed. Returns how many entries were written."""
    model_chosen = store.settings.distiller != "offline"
    written = 0
    with store.lock(), DAY_FACTS.open(store.root) as cached, Workers() as workers:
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
        for job, (facts, changes) in zip(jobs, workers.map(examine, jobs, "Distilling", is_worth), strict=True):
            store.commit(changes)
            written += bool(changes.get(entry_paths(job.day).level1))
            examined[job.day] = facts
        inputs_now = _inputs(store, recipes)  # the files that were just written are among them
        for day, facts in examined.items():
            cached.put(day, inputs_now.get(day, ""), facts)
        cached.keep_only(inputs_now)
        _drop_outdated_attempts(store, examined)
    return written


def _inputs(store: Store, recipes: dict[str, str]) -> dict[str, str]:
    return {day: f"{stamp}{VERSION} {recipes[day]}" for day, stamp in store.day_stamps(*FOLDERS).items()}


def _drop_outdated_attempts(store: Store, examined: dict[str, DayFacts]) -> None:
    """An error's text may quote talk that has since been forgotten."""
    with editing_state(store) as state:
        for day in state.attempts.keys() & examined.keys():
            attempts = state.attempts[day]
            if attempts.digest != examined[day].digest or not (attempts.failures or attempts.caption_runs):
                del state.attempts[day]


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
    """What is true of a day, and the files to change. A worker runs this, so it writes nothing."""
    store = open_store(job.root)
    log, stored = read_day(store, job.day), read_conversations(store, job.day)
    private = private_sessions(read_rules(store), log, stored)
    talk = [] if job.summary_only else [message for message in log.talk if message.session not in private]
    record = DayFacts(
        digest=messages_digest(talk),
        current=True,
        in_progress=log.in_progress,
        sources=tuple(sorted({message.source for message in talk})),
        pictures=any(message.images for message in talk),
        has_model_gists=any(one["by"] == "model" for one in stored),
    )
    try:
        entry = read_entry(store, job.day)
    except BadInput:
        if not job.force or log.is_empty:
            record.by, record.current = "broken", False
            return record, {}
        entry = None
    if entry:
        record.by, record.edited = entry.by, bool(entry.edited)
    day = Day(store, log, entry, stored, private, job.names)
    if job.summary_only:
        changes = {} if job.only_looking else _extend(day)
    elif log.talk or log.actions:
        changes = _bring_up_to_date(day, record, job)
    else:
        changes = _leftovers(day)
    if day.was_told_with_private:
        changes |= dict.fromkeys(map(period_path, periods_of(job.day)))
    return record, changes


def _bring_up_to_date(day: Day, record: DayFacts, job: Job) -> dict[str, bytes | None]:
    store, log, entry = day.store, day.log, day.entry
    # An offline entry also depends on what was done. A model's does not: new actions are no reason to pay again.
    parts = split_day(log.talk, log.actions)
    facts = list(map(bare_conversation, parts))
    labels = [(shown_name(part.project_ref, day.names), [one.title for one in part.messages[-1:]]) for part in parts]
    digest = files.digest(VERSION, record.digest, facts, labels, *sorted(day.private))
    is_current = entry is not None and entry.digest == record.digest and not day.was_told_with_private
    remake = entry is None or job.force or _needs_offline(entry, is_current, digest, log.in_progress, job)
    if remake:
        record.by, record.edited = "offline", record.edited and not job.force
    elif entry and entry.by == "model":
        record.current = is_current
    gists = [] if job.force else day.conversations
    if day.was_told_with_private and entry and entry.by == "model":  # in one request, so any gist may tell of it
        gists = [one for one in gists if one["session"] in day.private]
    is_unchanged = _are_current(day.conversations, facts) and all(
        one in gists for one in day.conversations if one["by"] == "model"
    )
    if job.only_looking or (is_unchanged and not remake):
        return {}
    from daymem.distill.offline import distill_around

    fresh = distill_around(day.private, log.talk, parts, facts, day.names)
    changes = conversation_changes(job.day, _with_models_gists(fresh.conversations, gists))
    if remake:
        made = replace(fresh.entry, digest=digest, in_progress=log.in_progress)
        changes |= entry_changes(store, job.day, made if job.force else made.with_edits_of(entry))
    return changes


def _extend(day: Day) -> dict[str, bytes | None]:
    """What is written of an outlived day cannot be made again. Talk that reaches it late is added."""
    late = day.log.only(lambda one: not one.is_note and not accounts_for(day.conversations, one.session, one.time))
    if not late.talk and not late.actions:
        return {}
    from daymem.distill.offline import distill_around

    parts = split_day(late.talk, late.actions)
    fresh = distill_around(day.private, late.talk, parts, list(map(bare_conversation, parts)), day.names)
    entry = day.entry or fresh.entry
    if day.entry and any(one["session"] not in day.private for one in fresh.conversations):
        entry = entry.combined_with(fresh.entry)
    if day.conversations:  # which show that the entry was made without the newcomers
        newcomers = day.private - {one["session"] for one in day.conversations}
        keys = frozenset(map(session_key, newcomers))
        entry = replace(entry, without=entry.without | keys, edited_without=entry.edited_without | keys)
    entry = replace(entry, title=entry.title or fresh.entry.title)
    conversations = all_of(day.conversations, fresh.conversations)
    return entry_changes(day.store, day.log.day, entry) | conversation_changes(day.log.day, conversations)


def _are_current(stored: list[Conversation], facts: list[Conversation]) -> bool:
    """`facts` are those of the day's conversations now, with empty gists."""
    no_gist = {key: value for key, value in blank_conversation().items() if key in (*Gist.__annotations__, "by")}
    return [{**_without(one, "instructions"), **no_gist} for one in stored] == facts


def _without(conversation: Conversation, unwanted: str) -> dict[str, object]:
    return {key: value for key, value in conversation.items() if key != unwanted}


def _with_models_gists(fresh: list[Conversation], stored: list[Conversation]) -> list[Conversation]:
    """What a model wrote stands for as long as its conversation is unchanged."""
    written = {one["digest"]: one for one in stored if one["by"] == "model"}
    return [told_by_model(one, written[one["digest"]]) if one["digest"] in written else one for one in fresh]


def _leftovers(day: Day) -> dict[str, bytes | None]:
    """A changed clock can move every message away. What the offline distiller made of them goes too."""
    entry, name = day.entry, day.log.day
    is_offline = entry is not None and entry.by == "offline" and bool(entry.digest)
    cited = {event.message for event in entry.events} if entry else set()
    cited |= {one["message"] for one in day.conversations}
    if not (is_offline or day.conversations) or not _has_moved(day.store, cited, name):
        return {}
    if not (entry and is_offline):
        return {conversations_path(name): None}
    return leave_only_edits(day.store, name, entry)


def _needs_offline(entry: DayEntry, is_current: bool, digest: str, in_progress: bool, job: Job) -> bool:
    """A model's stale entry stands until the model has written a better one."""
    if entry.by == "model":
        return not entry.digest or not (is_current or job.model_chosen)
    return entry.by == "offline" and (entry.digest != digest or entry.in_progress != in_progress)


def _has_moved(store: Store, cited: set[str], day: str) -> bool:
    neighbours = [(date.fromisoformat(day) + timedelta(step)).isoformat() for step in (-1, 1)]
    return not any(cited) or any(
        message.id in cited for other in neighbours for message in read_day(store, other).messages
    )
