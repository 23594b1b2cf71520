"""Levels 1 and 2: `l1/<date>.json` and `l2/<date>.md`, which people may edit.

A distiller seals what it wrote with a hash of each level's content. Content that no longer fits its seal is the
user's. Saving a file again with a BOM, CRLF or other indentation is therefore no edit.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import DayEntry, Event, Json
from daymem.store.folder import Store

OUR_KEYS = ("date", "title", "events", "keywords", "entities", "aliases", "inprogress", "daymem")


def paths(day: str) -> tuple[str, str]:
    return f"l1/{day}.json", f"l2/{day}.md"


def read_summary(store: Store, day: str) -> str | None:
    path = store.root / paths(day)[1]
    return files.read_text(path).strip() if path.is_file() else None


def read_entry(store: Store, day: str) -> DayEntry | None:
    """None if the day has neither file. Raises BadInput, naming the file, if one cannot be read."""
    path = store.root / paths(day)[0]
    record, summary = files.read_json(path), read_summary(store, day)
    if not path.is_file():
        return None if summary is None else DayEntry(summary=summary, by="user")
    return parse_entry(record, summary, path)


def parse_entry(record: Any, summary: str | None, path: Path) -> DayEntry:
    if not isinstance(record, dict):
        raise BadInput(f"{path} must hold a JSON object. Mend it, or remove it to have it made again.")
    record = {key.strip().lower(): value for key, value in record.items()}
    title, mark = record.get("title") or "", record.get("daymem")
    if not isinstance(title, str):
        raise BadInput(f'{path}: "title" must be text.')
    mark = mark if isinstance(mark, dict) else {}
    cites = mark["cites"] if isinstance(mark.get("cites"), dict) else {}
    events, keywords, entities, aliases = (_texts(record, key, path) for key in OUR_KEYS[2:6])
    cited = [Event(text, str(cites.get(text, ""))) for text in events]
    entry = DayEntry(title.strip(), summary or "", cited, keywords, entities, aliases, "user")
    entry.in_progress = record.get("inprogress") is True
    level1, level2 = _seals(entry)
    if mark.get("l1") == level1 and mark.get("by") in ("offline", "model"):
        if summary is None:  # deleted, not edited: make it again
            entry.by = mark["by"]
        elif mark.get("l2") == level2:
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


def _seals(entry: DayEntry) -> tuple[str, str]:
    level1 = (entry.title, [event.text for event in entry.events], entry.keywords, entry.entities, entry.aliases)
    return files.digest(level1), files.digest(entry.summary.split())


def level1_record(day: str, entry: DayEntry, own_summary: bool = False) -> Json:
    """`own_summary` marks an entry whose level 2 is the user's, beside a level 1 that is not."""
    record: Json = {"date": day, "title": entry.title, "events": [event.text for event in entry.events]}
    record |= {"keywords": entry.keywords, "entities": entry.entities}
    if entry.aliases:
        record["aliases"] = entry.aliases
    if entry.in_progress:
        record["inProgress"] = True
    mark: Json = {"by": entry.by, "cites": {event.text: event.message for event in entry.events if event.message}}
    if entry.by != "user":
        level1, level2 = _seals(entry)
        mark |= {"digest": entry.digest, "l1": level1, "l2": "" if own_summary else level2}
    return record | {"daymem": mark}


def entry_changes(
    store: Store, day: str, entry: DayEntry, keep_summary: bool = False, keep_unknown: bool = True
) -> dict[str, bytes | None]:
    level1, level2 = paths(day)
    entry = replace(entry, title=entry.title.strip(), summary=entry.summary.strip())
    old = files.read_disposable(store.root / level1) if keep_unknown else {}
    unknown = {key: value for key, value in old.items() if key.strip().lower() not in OUR_KEYS}
    changes: dict[str, bytes | None] = {level1: files.pretty_json(level1_record(day, entry, keep_summary) | unknown)}
    if not keep_summary:
        changes[level2] = files.utf8(entry.summary + "\n")
    return changes
