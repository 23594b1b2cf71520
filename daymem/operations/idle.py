"""Lets a run see, from the stamps of files alone, that nothing has changed since the last one."""

from typing import NamedTuple

from daymem.core import files
from daymem.ingest import discover
from daymem.site import paths
from daymem.store.folder import PROMPT_FILE, Store
from daymem.store.periods import period_stamps
from daymem.store.private import PRIVATE_FILE

SETTLED = "cache/settled.json"
STORE_FILES = ("config.toml", "store.json", "state.json", "pinned.json", "forgotten.json", "merged.json", PRIVATE_FILE)


class Settled(NamedTuple):
    """What the last run reported."""

    days: int
    waiting: int | None


def still_settled(store: Store) -> Settled | None:
    """None if there is work to do."""
    saved = files.read_disposable(store.root / SETTLED)
    if saved.get("stamps") != [input_stamp(store), store_stamp(store), output_stamp(store)]:
        return None
    return Settled(saved["days"], saved["waiting"])


def settle(store: Store, of_input: str, of_store: str, result: Settled) -> None:
    """The caller took each stamp before the step that reads those files, so a change during the run is not missed."""
    saved = {"stamps": [of_input, of_store, output_stamp(store)], **result._asdict()}
    store.write(SETTLED, files.pretty_json(saved), durable=False)


def input_stamp(store: Store) -> str:
    logs = [(str(path), files.stamp(path)) for path in discover.configured_files(store, warn=False)]
    trees = [
        store.dictionary_dir / "spaces",
        store.site / paths.DEVICES,
        store.root / "templates",
        store.root / "static",
    ]
    return files.digest(store.today(), files.installation_stamp(), logs, [files.stamp_tree(tree) for tree in trees])


def store_stamp(store: Store) -> str:
    unfinished = files.stamp(store.scratch / "plan.json")
    return files.digest(
        store.day_stamps(), period_stamps(store), [files.stamp(store.root / name) for name in STORE_FILES], unfinished
    )


def output_stamp(store: Store) -> str:
    """A folder's own stamp changes when a file in it is added, replaced or removed."""
    site = [(item.name, files.stamp(item)) for item in files.list_folder(store.site)]
    return files.digest(site, files.stamp(store.root / PROMPT_FILE))
