"""Levels 1 and 2: `l1/<date>.json` and `l2/<date>.md`, which people may edit.

The checks are written by hand, since every build and some tool calls would otherwise wait for pydantic's import.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import DayEntry, Event, Json
from daymem.store.folder import Store
from daymem.store.seals import UNSTATED_VERSION, newest_version, seal_of

OUR_KEYS = ("date", "title", "events", "keywords", "entities", "aliases", "inprogress", "daymem")


class EntryPaths(NamedTuple):
    level1: str
    level2: str


def entry_paths(day: str) -> EntryPaths:
    return EntryPaths(f"l1/{day}.json", f"l2/{day}.md")


def read_summary(store: Store, day: str) -> str | None:
    path = store.root / entry_paths(day).level2
    return files.read_text(path).strip() if path.is_file() else None


def read_entry(store: Store, day: str) -> DayEntry | None:
    """None if the day has neither file. Raises BadInput, naming the file, if one cannot be read."""
    path = store.root / entry_paths(day).level1
    record, summary = files.read_json(path), read_summary(store, day)
    if not path.is_file():
        return None if summary is None else DayEntry(summary=summary, by="user")
    return parse_entry(record, summary, path)


def parse_entry(record: object, summary: str | None, path: Path) -> DayEntry:
    if not isinstance(record, dict):
        raise BadInput(f"{path} must hold a JSON object. Mend it, or remove it to have it made again.")
    record = {key.strip().lower(): value for key, value in record.items()}
    title = record.get("title") or ""
    if not isinstance(title, str):
        raise BadInput(f'{path}: "title" must be text.')
    mark = record["daymem"] if isinstance(record.get("daymem"), dict) else {}
    cites = mark["cites"] if isinstance(mark.get("cites"), dict) else {}
    entry = DayEntry(
        title=title.strip(),
        summary=summary or "",
        events=[Event(text, str(cites.get(text, ""))) for text in _texts(record, "events", path)],
        keywords=_texts(record, "keywords", path),
        entities=_texts(record, "entities", path),
        aliases=_texts(record, "aliases", path),
        by="user",
        in_progress=record.get("inprogress") is True,
    )
    seal = seal_of(entry, mark.get("seal", UNSTATED_VERSION))
    if seal and mark.get("l1") == seal.level1 and mark.get("by") in ("offline", "model"):
        if summary is None:  # deleted, not edited: with no digest, the entry is made again
            entry.by = mark["by"]
        elif mark.get("l2") == seal.level2:
            entry.by, entry.digest = mark["by"], str(mark.get("digest"))
    return entry


def _texts(record: Json, key: str, path: Path) -> list[str]:
    value = record.get(key) or []
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list):
        items = [item.get("text") if isinstance(item, dict) else item for item in items]
        if all(isinstance(item, str | int | float) for item in items):
            return [str(item).strip() for item in items if str(item).strip()]
    raise BadInput(f'{path}: "{key}" must be a list of texts.')


def _level1_record(day: str, entry: DayEntry, keep_summary: bool) -> dict[str, object]:
    record: dict[str, object] = {"date": day, "title": entry.title, "events": [event.text for event in entry.events]}
    record |= {"keywords": entry.keywords, "entities": entry.entities}
    if entry.aliases:
        record["aliases"] = entry.aliases
    if entry.in_progress:
        record["inProgress"] = True
    return record | {"daymem": _mark(entry, keep_summary)}


def _mark(entry: DayEntry, keep_summary: bool) -> dict[str, object]:
    cites = {event.text: event.message for event in entry.events if event.message}
    mark: dict[str, object] = {"by": entry.by, "cites": cites}
    version = newest_version()
    if entry.by != "user" and (seal := seal_of(entry, version)):
        mark |= {"digest": entry.digest, "l1": seal.level1, "l2": "" if keep_summary else seal.level2}
        if version != UNSTATED_VERSION:
            mark["seal"] = version
    return mark


def entry_changes(
    store: Store, day: str, entry: DayEntry, keep_summary: bool = False, keep_unknown: bool = True
) -> dict[str, bytes | None]:
    """`keep_summary` leaves a level 2 that is the user's, beside a level 1 that is not."""
    names = entry_paths(day)
    entry = replace(entry, title=entry.title.strip(), summary=entry.summary.strip())
    old = files.read_disposable(store.root / names.level1) if keep_unknown else {}
    unknown = {key: value for key, value in old.items() if key.strip().lower() not in OUR_KEYS}
    record = _level1_record(day, entry, keep_summary) | unknown
    changes: dict[str, bytes | None] = {names.level1: files.pretty_json(record)}
    if not keep_summary:
        changes[names.level2] = files.utf8(entry.summary + "\n")
    return changes
