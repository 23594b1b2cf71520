"""The last failure of each kind of unattended work, kept for `status` and the panel."""

from pathlib import Path
from typing import TypedDict

from daymem.core import files
from daymem.core.translation import phrase_json, read_phrase
from daymem.store.folder import Store


class Failure(TypedDict):
    date: str
    error: str


def note_failure(store: Store, kind: str, message: str | None) -> None:
    """Save a failure, or clear it with None. It takes no lock, since the lock may be what failed."""
    path = store.root / "cache" / f"failure-{kind}.json"
    if message is None:
        files.remove(path)
    else:
        record = {"date": store.today().isoformat(), "error": message, "phrase": phrase_json(message)}
        files.write(path, files.pretty_json(record))


def read_failure(path: Path) -> Failure:
    record = files.read_disposable(path)
    error = read_phrase(record.get("phrase"), str(record.get("error", "")))
    return Failure(date=str(record.get("date", "")), error=error)


def failures(store: Store) -> dict[str, Failure]:
    paths = sorted((store.root / "cache").glob("failure-*.json"))
    return {path.stem.removeprefix("failure-"): read_failure(path) for path in paths}
