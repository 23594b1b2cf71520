"""What a distiller writes of a day: `l1/<date>.json`, `l2/<date>.md` and `conversations/<date>.json`.

People edit levels 1 and 2, so those are read leniently: keys in any case, a text for a list, a number for a text.
"""

from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import Conversation
from daymem.core.day_entry import ENTRY_FIELDS, DayEntry, Event
from daymem.core.days import periods_of
from daymem.core.errors import BadInput
from daymem.core.shapes import Json
from daymem.store.edit_detection import HASH_VERSIONS, edited_fields
from daymem.store.folder import FileChanges, Store
from daymem.store.messages import FOLDERS, read_day
from daymem.store.reports import period_path

OUR_KEYS = ("date", "title", "events", "keywords", "entities", "aliases", "inprogress", "daymem")


class EntryPaths(NamedTuple):
    level1: str
    level2: str


def entry_paths(day: str) -> EntryPaths:
    return EntryPaths(f"l1/{day}.json", f"l2/{day}.md")


def distilled_paths(day: str) -> tuple[str, ...]:
    """Return the paths of all that a distiller writes about a day."""
    return *entry_paths(day), conversations_path(day), *map(period_path, periods_of(day))


def read_summary(store: Store, day: str) -> str | None:
    path = store.root / entry_paths(day).level2
    return files.read_text(path).strip() if path.is_file() else None


def read_entry(store: Store, day: str) -> DayEntry | None:
    """Return a day's entry, or None if it has neither file. Raises BadInput, naming the file, if one is broken."""
    path = store.root / entry_paths(day).level1
    summary = read_summary(store, day)
    if path.is_file():
        return parse_entry(files.read_json(path), summary, path)
    return None if summary is None else DayEntry(summary=summary, edited=("summary",))


def parse_entry(record: object, summary: str | None, path: Path) -> DayEntry:
    if not isinstance(record, dict):
        raise BadInput(f"{path} must hold a JSON object. Mend it, or remove it to have it made again.")
    record = {key.strip().lower(): value for key, value in record.items()}
    title = record.get("title") or ""
    if not isinstance(title, str):
        raise BadInput(f'{path}: "title" must be text.')
    metadata = _object_at(record, "daymem")
    cites = _object_at(metadata, "cites")
    entry = DayEntry(title.strip(), summary or "", by="user", in_progress=record.get("inprogress") is True)
    entry.events = [Event(text, str(cites.get(text, ""))) for text in _texts(record, "events", path)]
    for name in ("keywords", "entities", "aliases"):
        setattr(entry, name, _texts(record, name, path))
    entry.without = _session_keys(metadata.get("without"))
    entry.edited_without = _session_keys(metadata.get("editedWithout", metadata.get("without")))
    entry.departed = _session_keys(metadata.get("departed"))
    edited = edited_fields(entry, metadata, has_summary=summary is not None)
    if metadata.get("by") in ("offline", "model") and edited != ENTRY_FIELDS:
        entry.by = metadata["by"]
        entry.edited = edited
        entry.digest = "" if summary is None else str(metadata.get("digest"))  # with no digest, it is made again
    return entry


def _object_at(record: Json, key: str) -> Json:
    return record[key] if isinstance(record.get(key), dict) else {}


def _session_keys(value: object) -> frozenset[str]:
    return frozenset(map(str, value)) if isinstance(value, list) else frozenset()


def _texts(record: Json, key: str, path: Path) -> list[str]:
    items = record.get(key) or []
    if isinstance(items, str):
        items = [items]
    error = BadInput(f'{path}: "{key}" must be a list of texts.')
    if not isinstance(items, list):
        raise error
    texts = []
    for item in items:
        text = item.get("text") if isinstance(item, dict) else item
        if not isinstance(text, str | int | float):
            raise error
        texts.append(str(text).strip())
    return list(filter(None, texts))


def _metadata(entry: DayEntry) -> dict[str, object]:
    cites = {event.text: event.message for event in entry.events if event.message}
    metadata: dict[str, object] = {"by": entry.by, "cites": cites}
    if entry.without:
        metadata["without"] = sorted(entry.without)
    if entry.frozen and entry.edited_without != entry.without:
        metadata["editedWithout"] = sorted(entry.edited_without)
    if entry.frozen and entry.departed:
        metadata["departed"] = sorted(entry.departed)
    if entry.by != "user":
        version = max(HASH_VERSIONS)
        hashes = HASH_VERSIONS[version](entry)
        metadata |= {"digest": entry.digest, "seal": version}
        metadata |= {name: hashes[name] for name in hashes if name not in entry.edited}  # so an edit stays the person's
    return metadata


def unknown_keys(store: Store, day: str) -> Json:
    """Return the keys and values that someone else has put into level 1."""
    old = files.read_disposable(store.root / entry_paths(day).level1)
    return {key: value for key, value in old.items() if key.strip().lower() not in OUR_KEYS}


def leave_only_edits(store: Store, day: str, entry: DayEntry | None) -> FileChanges:
    """Return the changes that remove all that was distilled of a day, and keep what the person wrote."""
    changes: FileChanges = dict.fromkeys(distilled_paths(day))
    if entry and (edits := entry.edits_alone()):
        changes |= entry_changes(store, day, edits)
    return changes


def entry_changes(store: Store, day: str, entry: DayEntry, keep_unknown: bool = True) -> FileChanges:
    """Return the changes that save an entry. A summary that the person wrote stays byte for byte."""
    paths = entry_paths(day)
    entry = replace(entry, title=entry.title.strip(), summary=entry.summary.strip())
    record: Json = {"date": day, "title": entry.title, "events": [event.text for event in entry.events]}
    record |= {"keywords": entry.keywords, "entities": entry.entities}
    if entry.aliases:
        record["aliases"] = entry.aliases
    if entry.in_progress:
        record["inProgress"] = True
    record["daymem"] = _metadata(entry)
    if keep_unknown:
        record |= unknown_keys(store, day)
    summary = files.utf8(entry.summary + "\n")
    if "summary" in entry.frozen and read_summary(store, day) == entry.summary:
        summary = (store.root / paths.level2).read_bytes()
    return {paths.level1: files.pretty_json(record), paths.level2: summary}


def conversations_path(day: str) -> str:
    return f"conversations/{day}.json"


def read_conversations(store: Store, day: str) -> list[Conversation]:
    """A missing or damaged file counts as empty. It is made again, unless retention has dropped the day."""
    records = files.read_disposable(store.root / conversations_path(day)).get("conversations", [])
    return records if files.has_shape(records, list[Conversation]) else []


def stored_sessions(store: Store) -> set[str]:
    sessions: set[str] = set()
    for day in store.day_stamps(*FOLDERS, "conversations"):
        sessions.update(item.session for item in read_day(store, day).everything)
        sessions.update(conversation["session"] for conversation in read_conversations(store, day))
    return sessions


def holds_talk_of(store: Store, day: str, conversations: list[Conversation]) -> bool:
    """Whether the store has the first and the last message or action of each. They may be filed a day off."""
    stored = set()
    for step in (-1, 0, 1):
        log = read_day(store, str(date.fromisoformat(day) + timedelta(step)))
        stored |= {(item.session, item.time) for item in log.everything}
    for conversation in conversations:
        for time in (conversation["start"], conversation["end"]):
            if (conversation["session"], datetime.fromisoformat(time)) not in stored:
                return False
    return True


def conversation_changes(day: str, conversations: list[Conversation]) -> FileChanges:
    return {conversations_path(day): files.pretty_json({"conversations": conversations}) if conversations else None}
