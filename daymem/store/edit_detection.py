"""Detects the person's edits to an entry, by comparing it with the hashes of what the distiller wrote.

Hashes are checked by the version that made them, which is stored under the key `seal`. So a new field of an entry needs
a new version, and a released version never changes. Hashes are of the content, not the bytes: saving a file again with
a BOM, CRLF or other indentation is no edit.
"""

from collections.abc import Callable, Mapping

from daymem.core import files
from daymem.core.day_entry import ENTRY_FIELDS, DayEntry

FieldHashes = dict[str, str]  # a hash of each part, by its name


def _version_1(entry: DayEntry) -> FieldHashes:
    level1 = (entry.title, [event.text for event in entry.events], entry.keywords, entry.entities, entry.aliases)
    return {"l1": files.digest(level1), "l2": files.digest(entry.summary.split())}


def _version_2(entry: DayEntry) -> FieldHashes:
    """Hash each field alone, so that an edit freezes only what it changed."""
    parts = {
        "title": entry.title,
        "summary": entry.summary.split(),
        "events": [event.text for event in entry.events],
        "keywords": entry.keywords,
        "entities": entry.entities,
        "aliases": entry.aliases,
    }
    return {name: files.digest(content, length=8) for name, content in parts.items()}


UNSTATED_VERSION = 1  # of hashes that name none
HASH_VERSIONS: dict[int, Callable[[DayEntry], FieldHashes]] = {1: _version_1, 2: _version_2}


def field_hashes(entry: DayEntry) -> dict[str, object]:
    """Return the hashes to store with an entry. An edited field gets none, and so stays the person's."""
    version = max(HASH_VERSIONS)
    hashes = HASH_VERSIONS[version](entry)
    return {"seal": version} | {name: hashes[name] for name in hashes if name not in entry.edited}


def edited_fields(entry: DayEntry, stored: Mapping[str, object], has_summary: bool) -> tuple[str, ...]:
    """Return the fields that differ from their stored hashes, or all fields if the hashes cannot tell which."""
    version = stored.get("seal", UNSTATED_VERSION)
    if not isinstance(version, int) or version not in HASH_VERSIONS:
        return ENTRY_FIELDS
    changed = {name for name, digest in HASH_VERSIONS[version](entry).items() if stored.get(name) != digest}
    if not has_summary:  # deleted, not edited
        changed -= {"l2", "summary"}
    if not changed.issubset(ENTRY_FIELDS):  # version 1 hashes whole files
        return ENTRY_FIELDS
    return tuple(name for name in ENTRY_FIELDS if name in changed)
