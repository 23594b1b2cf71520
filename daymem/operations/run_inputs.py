"""The inputs of a whole run, as stamps of files. While they are the same, a run has nothing to do."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.ingest import discover
from daymem.ingest.discover import Program
from daymem.site import paths
from daymem.store.cache import Results, Step
from daymem.store.closed import CLOSED_FILE
from daymem.store.folder import PROMPT_FILE, Store
from daymem.store.periods import period_stamps
from daymem.store.private import PRIVATE_FILE
from daymem.store.reports import report_stamps
from daymem.store.state import STATE_FILE

STORE_FILES = (
    "config.toml",
    "store.json",
    "pinned.json",
    "forgotten.json",
    "merged.json",
    STATE_FILE,
    PRIVATE_FILE,
    CLOSED_FILE,
    ".tmp/plan.json",
)


class RunReport(msgspec.Struct):
    days: int
    waiting: int | None
    programs: list[Program]


LAST_RUN = Step("run", RunReport, holds="names")  # it goes with the record of the repositories, which it relies on


def known_programs(cached: Results[RunReport]) -> list[Program]:
    """Where programs keep their logs. The last run has noted that, so that an idle one need not import the readers."""
    last_run = cached.last("")
    if last_run and (cached.inputs("") or "").startswith(files.installation_stamp()):
        return last_run.programs

    from daymem.ingest.sources import PROGRAMS

    return list(PROGRAMS)


def sources_stamp(store: Store, logs: Sequence[Path], programs: Sequence[Program]) -> str:
    """Of all that a run reads outside the store's own files: logs, the dictionary, devices, templates and the date."""
    stamps = [(str(path), discover.log_stamp(path, programs)) for path in logs]
    folders = [
        store.dictionary_dir / "spaces",
        store.site / paths.DEVICES,
        store.root / "templates",
        store.root / "static",
    ]
    return files.installation_stamp() + files.digest(store.today(), stamps, list(map(files.stamp_tree, folders)))


def store_stamp(store: Store) -> str:
    others = [files.stamp(store.root / name) for name in STORE_FILES]
    return files.digest(store.day_stamps(), period_stamps(store), report_stamps(store), others)


def output_stamp(store: Store) -> str:
    """A folder's own stamp changes when a file in it is added, replaced or removed."""
    site = [(item.name, files.stamp(item)) for item in files.list_folder(store.site)]
    modes = [files.folder_mode(folder) for folder in (store.root, store.site, store.dictionary_dir)]
    return files.digest(site, modes, files.stamp(store.root / PROMPT_FILE))
