"""Lets a run see, from the stamps of files alone, that nothing has changed since the last one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.ingest import discover
from daymem.ingest.git.watch import have_repositories_changed
from daymem.ingest.programs import Program, known_programs
from daymem.site import paths
from daymem.store.closed import CLOSED_FILE
from daymem.store.folder import GIT_FILE, PROMPT_FILE, Store
from daymem.store.periods import period_stamps
from daymem.store.private import PRIVATE_FILE
from daymem.store.reports import report_stamps

SETTLED = "cache/settled.json"
STORE_FILES = (
    "config.toml",
    "store.json",
    "state.json",
    "pinned.json",
    "forgotten.json",
    "merged.json",
    PRIVATE_FILE,
    CLOSED_FILE,
    GIT_FILE,
)


class Settled(NamedTuple):
    """What the last run reported."""

    days: int
    waiting: int | None


class Input(NamedTuple):
    """Stamps of what a run starts from."""

    installation: str
    files: str


def still_settled(store: Store) -> tuple[Settled, discover.Listing] | None:
    """None if there is work to do. Where programs keep their logs is remembered, to spare the readers' import."""
    saved = files.read_disposable(store.root / SETTLED)
    if saved.get("installation") != files.installation_stamp():
        return None
    programs = [Program(*fields) for fields in saved["agents"]]
    listing = discover.list_sources(store, programs)
    if saved["stamps"] != [_input_stamp(store, listing.logs, programs), store_stamp(store), output_stamp(store)]:
        return None
    if have_repositories_changed(store):
        return None
    return Settled(saved["days"], saved["waiting"]), listing


def look_at_input(store: Store) -> tuple[Input, discover.Listing]:
    installation = files.installation_stamp()
    listing = discover.list_sources(store, known_programs())
    return Input(installation, _input_stamp(store, listing.logs, known_programs())), listing


def settle(store: Store, of_input: Input, of_store: str, result: Settled) -> None:
    """The caller took each stamp before the step that reads those files, so a change during the run is not missed."""
    stamps = [of_input.files, of_store, output_stamp(store)]
    saved = {"stamps": stamps, "installation": of_input.installation, "agents": known_programs(), **result._asdict()}
    store.write(SETTLED, files.pretty_json(saved), durable=False)


def _input_stamp(store: Store, logs: Sequence[Path], programs: Sequence[Program]) -> str:
    stamps = [(str(path), discover.log_stamp(path, programs)) for path in logs]
    trees = [
        store.dictionary_dir / "spaces",
        store.site / paths.DEVICES,
        store.root / "templates",
        store.root / "static",
    ]
    return files.digest(store.today(), stamps, [files.stamp_tree(tree) for tree in trees])


def store_stamp(store: Store) -> str:
    unfinished = files.stamp(store.scratch / "plan.json")
    others = [files.stamp(store.root / name) for name in STORE_FILES]
    return files.digest(store.day_stamps(), period_stamps(store), report_stamps(store), others, unfinished)


def output_stamp(store: Store) -> str:
    """A folder's own stamp changes when a file in it is added, replaced or removed."""
    site = [(item.name, files.stamp(item)) for item in files.list_folder(store.site)]
    modes = [files.folder_mode(folder) for folder in (store.root, store.site, store.dictionary_dir)]
    return files.digest(site, modes, files.stamp(store.root / PROMPT_FILE))
