"""Detects a person's edits of an entry, by hashes of what the distiller wrote.

The hashes are checked by the version that made them, which is stored under the key `seal`. So a new field of an entry
needs a new version, and a released version never changes. They are of the content, not the bytes: saving a file again
with a BOM, CRLF or other indentation is no edit.
"""

from collections.abc import Mapping

from daymem.core import files
from daymem.core.day_entry import ENTRY_FIELDS, DayEntry


def _hashes_1(entry: DayEntry) -> dict[str, str]:
    level1 = (entry.title, [event.text for event in entry.events], entry.keywords, entry.entities, entry.aliases)
    return {"l1": files.digest(level1), "l2": files.digest(entry.summary.split())}


def _hashes_2(entry: DayEntry) -> dict[str, str]:
    """Hash each field alone, so that an edit freezes only what it changed."""
    parts = vars(entry) | {"summary": entry.summary.split(), "events": [event.text for event in entry.events]}
    names = ("title", "summary", "events", "keywords", "entities", "aliases")
    return {name: files.digest(parts[name], length=8) for name in names}


HASH_VERSIONS = {1: _hashes_1, 2: _hashes_2}


def edited_fields(entry: DayEntry, stored: Mapping[str, object], has_summary: bool) -> tuple[str, ...]:
    """Return the fields that differ from their stored hashes, or all fields if the hashes cannot tell which."""
    version = stored.get("seal", 1)  # the first version did not name itself
    if not isinstance(version, int) or version not in HASH_VERSIONS:
        return ENTRY_FIELDS
    changed = {name for name, digest in HASH_VERSIONS[version](entry).items() if stored.get(name) != digest}
    if not has_summary:  # deleted, not edited
        changed -= {"l2", "summary"}
    if not changed.issubset(ENTRY_FIELDS):  # version 1 hashes whole files
        return ENTRY_FIELDS
    return tuple(name for name in ENTRY_FIELDS if name in changed)
