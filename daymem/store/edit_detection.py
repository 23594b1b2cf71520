"""A distiller seals what it wrote with hashes. Content that no longer fits its seal is the user's.

A seal is checked by the version that made it. So a new field of an entry goes into a new version, and the entries
that are already stored still fit theirs. A version, once released, never changes. Hashes are of the content, not the
bytes: saving a file again with a BOM, CRLF or other indentation is no edit.
"""

from collections.abc import Callable, Mapping

from daymem.core import files
from daymem.core.day_entry import ENTRY_FIELDS, DayEntry

FieldHashes = dict[str, str]  # a hash of each part, by its name


def _version_1(entry: DayEntry) -> FieldHashes:
    level1 = (entry.title, [event.text for event in entry.events], entry.keywords, entry.entities, entry.aliases)
    return {"l1": files.digest(level1), "l2": files.digest(entry.summary.split())}


def _version_2(entry: DayEntry) -> FieldHashes:
    """Field by field, so that an edit freezes only what it changed."""
    parts = {
        "title": entry.title,
        "summary": entry.summary.split(),
        "events": [event.text for event in entry.events],
        "keywords": entry.keywords,
        "entities": entry.entities,
        "aliases": entry.aliases,
    }
    return {name: files.digest(content, length=8) for name, content in parts.items()}


UNSTATED_VERSION = 1  # of a seal that names none
HASH_VERSIONS: dict[int, Callable[[DayEntry], FieldHashes]] = {1: _version_1, 2: _version_2}


def field_hashes(entry: DayEntry) -> dict[str, object]:
    """What the user has edited gets no hash, and so stays theirs."""
    version = max(HASH_VERSIONS)
    return {"seal": version} | {
        name: part for name, part in HASH_VERSIONS[version](entry).items() if name not in entry.edited
    }


def edited_fields(entry: DayEntry, mark: Mapping[str, object], has_summary: bool) -> tuple[str, ...]:
    """All of them if the seal cannot tell which, or is of a version that is unknown here."""
    version = mark.get("seal", UNSTATED_VERSION)
    if not isinstance(version, int) or version not in HASH_VERSIONS:
        return ENTRY_FIELDS
    broken = {name for name, part in HASH_VERSIONS[version](entry).items() if mark.get(name) != part}
    if not has_summary:  # deleted, not edited
        broken -= {"l2", "summary"}
    return tuple(name for name in ENTRY_FIELDS if name in broken) if broken <= set(ENTRY_FIELDS) else ENTRY_FIELDS
