"""`state.json`: progress that can be worked out again, so losing the file loses nothing that was said."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Literal, TypeVar

from daymem.core import config, files
from daymem.core.day_entry import EntryAuthor
from daymem.core.errors import BadInput, log
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.store.folder import Store

OUR_KEY = "daymem"  # the original plugin keeps its own keys in the same file
VERSION = 1
MISSHAPEN_REPLY = regex("because the (?:reply held no|JSON had)")

Record = TypeVar("Record")


@dataclass
class LogState:
    stamp: str = ""  # of the file when it was read, with the settings that it was read under
    problems: int = 0
    source: str = ""  # that recognised it
    reader: str = ""  # that source's version, and whether it read actions


@dataclass
class DayState:
    """A day that has one was once in the store, even if it is empty now."""

    stamp: str = ""  # of its files, when the rest was worked out
    digest: str = ""  # of its talk
    by: EntryAuthor | Literal["broken", ""] = ""  # empty if it has no entry
    current: bool = False  # its entry was made from this talk, or by the user
    in_progress: bool = False
    sources: list[str] = field(default_factory=list)
    pictures: bool = False
    edited: bool = False  # the user has changed a part of its entry
    told: bool = False  # a model has written about its conversations
    failures: int = 0  # runs in which the model failed on this talk
    error: str = ""
    caption_runs: int = 0
    merged: str = ""  # on a joined device: the stamps of its files and the site's, when the writer had all of it


@dataclass
class Spending:
    input: int = 0
    output: int = 0
    calls: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output


@dataclass
class State:
    version: int = 0
    zone: str = ""  # the clock that the messages are filed under
    watermark: str = ""  # the model has nothing left to do up to this day, within backfillDays
    cutoff: str = ""  # of the last drop by retention,
    retention_days: int = 0  # and the setting that it was made under
    redaction: int = 0  # the version of the rules that all stored text has passed
    blind: str = ""  # the model that turned out not to see pictures
    logs: dict[str, LogState] = field(default_factory=dict)  # by a hash of the path
    repositories: list[str] = field(default_factory=list)  # see `Projects`, as for the next
    worktrees: dict[str, str] = field(default_factory=dict)
    days: dict[str, DayState] = field(default_factory=dict)
    periods: dict[str, int] = field(default_factory=dict)  # runs in which the model failed on a period or a report
    reports: dict[str, str] = field(default_factory=dict)  # by week or month: a stamp, when its report was last seen to
    spent: dict[str, Spending] = field(default_factory=dict)  # by the day of spending

    def spent_on(self, day: date) -> int:
        return self.spent.get(day.isoformat(), Spending()).tokens


def load_state(store: Store) -> State:
    state = _read_record(State, files.read_disposable(store.root / "state.json").get(OUR_KEY))
    state.logs = {key: _read_record(LogState, record) for key, record in state.logs.items()}
    state.days = {day: _read_record(DayState, record) for day, record in state.days.items()}
    state.spent = {day: _read_record(Spending, record) for day, record in state.spent.items()}
    if state.version < VERSION:
        _forgive_failures(store, state)
        state.version = VERSION
    return state


def _forgive_failures(store: Store, state: State) -> None:
    """Before version 1, an outage or an empty balance counted against a day, and one refused picture against all."""
    state.blind, state.periods = "", {}
    for record in state.days.values():
        # Through DSH 0.1.5 a misshapen reply says nothing of the day, since the model was not shown it.
        if not (MISSHAPEN_REPLY.search(record.error) and store.settings.distiller == "openai"):
            record.failures, record.error = 0, ""


def _read_record(shape: type[Record], stored: object) -> Record:
    """A field that is missing or of the wrong type keeps its default. An idle run reads this, so not by pydantic."""
    record = shape()
    if isinstance(stored, dict):
        for name, default in vars(record).items():
            value = stored.get(_key_of(name))
            if type(value) is type(default):
                setattr(record, name, value)
    return record


_key_of = cache(config.key_of)


def _as_json(record: object) -> dict[str, object]:
    return {_key_of(name): value for name, value in vars(record).items() if value}


@contextmanager
def editing_state(store: Store) -> Iterator[State]:
    """Hold the lock, and save the state afterwards unless the work failed."""
    with store.lock():
        state = load_state(store)
        yield state
        whole = _other_keys(store) | {OUR_KEY: state}
        store.write(
            "state.json", files.utf8(json.dumps(whole, default=_as_json, ensure_ascii=False, separators=(",", ":")))
        )


def _other_keys(store: Store) -> Json:
    path = store.root / "state.json"
    try:
        whole = files.read_json(path, {})
        if isinstance(whole, dict):
            return whole
    except BadInput:
        pass
    log.warning("%s was damaged. It is kept as state.damaged.json and made again.", path)
    store.write("state.damaged.json", path.read_bytes())
    return {}
