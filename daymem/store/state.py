"""`state.json`: progress that can be worked out again, so losing the file loses nothing that was said."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields

from daymem.core import files
from daymem.core.errors import BadInput, log
from daymem.core.shapes import STORE_FORMAT, Json
from daymem.store.folder import Store

OUR_KEY = "daymem"  # the original plugin keeps its own keys in the same file


@dataclass
class State:
    format: int = STORE_FORMAT
    zone: str = ""  # the zone that the messages are filed under
    watermark: str = ""  # the model has nothing left to do up to this day, within backfillDays
    blind: str = ""  # the model that turned out not to see pictures
    logs: dict[str, Json] = field(default_factory=dict)  # by a hash of the path: stamp, problems
    days: dict[str, Json] = field(default_factory=dict)  # stamp, by, digest, current, sources, failures, error
    spent: dict[str, Json] = field(default_factory=dict)  # by the day of spending: input, output, calls


def load_state(store: Store) -> State:
    ours = files.read_disposable(store.root / "state.json").get(OUR_KEY)
    state = State()
    for item in fields(State) if isinstance(ours, dict) else ():
        value = ours.get(item.name) if ours else None
        if type(value) is type(getattr(state, item.name)):
            if isinstance(value, dict):
                value = {key: record for key, record in value.items() if isinstance(record, dict)}
            setattr(state, item.name, value)
    return state


@contextmanager
def editing_state(store: Store) -> Iterator[State]:
    """Hold the lock, and save the state afterwards unless the work failed."""
    with store.lock():
        state = load_state(store)
        yield state
        store.write("state.json", files.utf8(files.compact_json(_other_keys(store) | {OUR_KEY: vars(state)})))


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


def note_failure(store: Store, kind: str, message: str | None) -> None:
    """Keep the last failure of unattended work for `status`; None clears it. Needs no lock, which may be the fault."""
    path = store.root / "cache" / f"failure-{kind}.json"
    if message is None:
        files.remove(path)
    else:
        files.write(path, files.pretty_json({"date": store.today().isoformat(), "error": message}))


def failures(store: Store) -> dict[str, Json]:
    paths = sorted((store.root / "cache").glob("failure-*.json"))
    return {path.stem.removeprefix("failure-"): files.read_disposable(path) for path in paths}
