"""Levels 1 and 2: `l1/<date>.json` and `l2/<date>.md`, which people may edit.

The checks are written by hand, since every build and some tool calls would otherwise wait for pydantic's import.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.day_entry import ENTRY_FIELDS, DayEntry, Event
from daymem.core.errors import BadInput
from daymem.core.periods import periods_of
from daymem.core.shapes import Json
from daymem.store.conversations import conversations_path
from daymem.store.edit_detection import edited_fields, field_hashes
from daymem.store.folder import Store
from daymem.store.periods import period_path

OUR_KEYS = ("date", "title", "events", "keywords", "entities", "aliases", "inprogress", "daymem")


class EntryPaths(NamedTuple):
    level1: str
    level2: str


def entry_paths(day: str) -> EntryPaths:
    return EntryPaths(f"l1/{day}.json", f"l2/{day}.md")


def distilled_paths(day: str) -> tuple[str, ...]:
    """Everything that is written about a day."""
    return *entry_paths(day), conversations_path(day), *(period_path(period) for period in periods_of(day))


def read_summary(store: Store, day: str) -> str | None:
    path = store.root / entry_paths(day).level2
    return files.read_text(path).strip() if path.is_file() else None


def read_entry(store: Store, day: str) -> DayEntry | None:
    """None if the day has neither file. Raises BadInput, naming the file, if one cannot be read."""
    path = store.root / entry_paths(day).level1
    record, summary = files.read_json(path), read_summary(store, day)
    if not path.is_file():
        return None if summary is None else DayEntry(summary=summary, edited=("summary",))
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
    entry.without = _keys(mark.get("without"))
    entry.edited_without = _keys(mark.get("editedWithout", mark.get("without")))
    entry.departed = _keys(mark.get("departed"))
    edited = edited_fields(entry, mark, has_summary=summary is not None)
    if mark.get("by") in ("offline", "model") and edited != ENTRY_FIELDS:
        entry.by, entry.edited = mark["by"], edited
        entry.digest = "" if summary is None else str(mark.get("digest"))  # with no digest, it is made again
    return entry


def _keys(value: object) -> frozenset[str]:
    return frozenset(map(str, value)) if isinstance(value, list) else frozenset()


def _texts(record: Json, key: str, path: Path) -> list[str]:
    value = record.get(key) or []
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list):
        items = [item.get("text") if isinstance(item, dict) else item for item in items]
        if all(isinstance(item, str | int | float) for item in items):
            return [str(item).strip() for item in items if str(item).strip()]
    raise BadInput(f'{path}: "{key}" must be a list of texts.')


def _level1_record(day: str, entry: DayEntry) -> dict[str, object]:
    record: dict[str, object] = {"date": day, "title": entry.title, "events": [event.text for event in entry.events]}
    record |= {"keywords": entry.keywords, "entities": entry.entities}
    if entry.aliases:
        record["aliases"] = entry.aliases
    if entry.in_progress:
        record["inProgress"] = True
    return record | {"daymem": _mark(entry)}


def _mark(entry: DayEntry) -> dict[str, object]:
    cites = {event.text: event.message for event in entry.events if event.message}
    mark: dict[str, object] = {"by": entry.by, "cites": cites}
    if entry.without:
        mark["without"] = sorted(entry.without)
    if entry.frozen and entry.edited_without != entry.without:
        mark["editedWithout"] = sorted(entry.edited_without)
    if entry.frozen and entry.departed:
        mark["departed"] = sorted(entry.departed)
    return mark if entry.by == "user" else mark | {"digest": entry.digest} | field_hashes(entry)


def unknown_keys(store: Store, day: str) -> Json:
    """What someone else has put into level 1."""
    old = files.read_disposable(store.root / entry_paths(day).level1)
    return {key: value for key, value in old.items() if key.strip().lower() not in OUR_KEYS}


def leave_only_edits(store: Store, day: str, entry: DayEntry | None) -> dict[str, bytes | None]:
    """The changes that remove all that was distilled of a day, and keep what the person wrote."""
    changes: dict[str, bytes | None] = dict.fromkeys(distilled_paths(day))
    edits = entry.edits_alone() if entry else None
    return changes | entry_changes(store, day, edits) if edits else changes


def entry_changes(store: Store, day: str, entry: DayEntry, keep_unknown: bool = True) -> dict[str, bytes | None]:
    """A summary that the user wrote stays byte for byte."""
    names = entry_paths(day)
    entry = replace(entry, title=entry.title.strip(), summary=entry.summary.strip())
    unknown = unknown_keys(store, day) if keep_unknown else {}
    changes: dict[str, bytes | None] = {names.level1: files.pretty_json(_level1_record(day, entry) | unknown)}
    path = store.root / names.level2
    is_untouched = "summary" in entry.frozen and read_summary(store, day) == entry.summary
    changes[names.level2] = path.read_bytes() if is_untouched else files.utf8(entry.summary + "\n")
    return changes
