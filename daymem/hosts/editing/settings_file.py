"""daymem's entries in one settings file of a host, in either format."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.patterns import regex
from daymem.hosts.editing import Place, json_text, toml_text

OWN_COMMAND = regex(r"-P\W+-m\W+daymem\W+--data-dir")  # `own_command`, however it is quoted


class Entry(NamedTuple):
    parent: tuple[str, ...]
    key: str | None  # None for an item of a list
    value: Any


@dataclass
class Undo:
    """What `uninstall` cannot tell from the file. It is no copy, since settings files hold keys."""

    existed: bool = True
    digest: str = ""  # of the text as `install` left it
    splices: list[tuple[int, int, str]] = field(default_factory=list)  # start, end, and what stood there before
    empty: list[list[str]] = field(default_factory=list)  # the objects and lists that were there already, empty
    words: list[str] = field(default_factory=list)  # list items that were added and name no command
    replaced: dict[str, Any] = field(default_factory=dict)  # by key, the server that the user had set up by hand


def value_at(value: Any, place: Place) -> Any:
    """None if there is no such value."""
    try:
        for key in place:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _covers(found: Any, wanted: Any) -> bool:
    """The user, or the host, may have added to an entry."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return all(_covers(found.get(key), value) for key, value in wanted.items())
    if isinstance(found, list) and isinstance(wanted, list) and all(isinstance(item, dict) for item in wanted):
        return all(any(_covers(one, item) for one in found) for item in wanted)
    return bool(found == wanted)


def holds(settings: dict[str, Any], entry: Entry) -> bool:
    parent = value_at(settings, entry.parent)
    if entry.key is None:
        return isinstance(parent, list) and any(_covers(item, entry.value) for item in parent)
    return _covers(value_at(parent, (entry.key,)), entry.value)


def is_own(value: object) -> bool:
    return bool(OWN_COMMAND.search(json.dumps(value, default=str)))


def _own_places(settings: dict[str, Any], entry: Entry, undo: Undo) -> Iterator[Place]:
    """Also what an installation with another Python or store has left."""
    parent = value_at(settings, entry.parent)
    if entry.key is not None:
        if is_own(value_at(parent, (entry.key,))):
            yield (*entry.parent, entry.key)
        return
    for at, item in enumerate(parent if isinstance(parent, list) else []):
        if isinstance(group := value_at(item, ("hooks",)), list):  # the user's own hooks may have joined it
            for inner, hook in enumerate(group):
                if is_own(hook):
                    yield (*entry.parent, at, "hooks", inner)
        elif is_own(item) or item in undo.words:
            yield (*entry.parent, at)


def _filled(value: Any) -> Any:
    """Without empty objects and lists: in TOML they come and go with what they hold."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _filled(item)) not in ({}, [])}
    if isinstance(value, list):
        return [kept for item in value if (kept := _filled(item)) not in ({}, [])]
    return repr(value)  # since nan differs from itself


def _common_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


def _splice(before: str, after: str) -> tuple[int, int, str]:
    """The one replacement that turns `after` back into `before`."""
    start = _common_length(before, after)
    tail = _common_length(before[start:][::-1], after[start:][::-1])
    return start, len(after) - tail, before[start : len(before) - tail]


class SettingsFile:
    """Works on text, and writes nothing. Each edit is parsed again, so one that changed anything else is refused."""

    def __init__(self, path: Path, entries: list[Entry]) -> None:
        self.path, self.entries = path, entries
        self._format = toml_text if path.suffix == ".toml" else json_text

    def parse(self, text: str) -> dict[str, Any]:
        settings: dict[str, Any] = self._format.parse(text)
        return settings

    def is_complete(self, text: str, undo: Undo) -> bool:
        settings = self.parse(text)
        return all(holds(settings, entry) for entry in self._wanted(settings, undo))

    def _wanted(self, settings: dict[str, Any], undo: Undo) -> Iterator[Entry]:
        """With what the user has added to daymem's server, and without the permissions that they have taken back."""
        given = undo.words if is_own(settings) else []  # a file that has lost all of daymem's starts afresh
        for entry in self.entries:
            if entry.key and is_own(found := value_at(settings, (*entry.parent, entry.key))):
                yield entry._replace(value=found | entry.value if isinstance(found, dict) else entry.value)
            elif entry.value not in given or holds(settings, entry):
                yield entry

    def has_entry_by_hand(self, text: str) -> bool:
        found = [value_at(self.parse(text), (*entry.parent, entry.key)) for entry in self.entries if entry.key]
        return any(value and not is_own(value) for value in found)

    def connect(self, text: str, earlier: Undo | None) -> tuple[str, Undo]:
        earlier = earlier or Undo(existed=self.path.exists())
        wanted, undo = list(self._wanted(self.parse(text), earlier)), deepcopy(earlier)
        if earlier.digest == files.digest(text):
            text, undo.empty = self.disconnect(text, earlier), []
        for entry in wanted:
            if not holds(self.parse(text), entry) and not isinstance(entry.value, str):
                text = self._without(text, entry, earlier)  # an outdated one
        undo.splices, left = [], self.parse(text)
        is_from_scratch = not any(any(_own_places(left, entry, earlier)) for entry in wanted)
        for entry in wanted:
            settings, steps = self.parse(text), [text]
            if holds(settings, entry):
                continue
            if entry.key is not None and (by_hand := value_at(settings, (*entry.parent, entry.key))) is not None:
                undo.replaced[entry.key] = by_hand
                steps.append(self._remove(text, (*entry.parent, entry.key)))
            steps.append(text := self._add(steps[-1], entry, undo))
            undo.splices += map(_splice, steps, steps[1:])
            if isinstance(entry.value, str) and entry.value not in undo.words:
                undo.words.append(entry.value)
        undo.digest = files.digest(text) if is_from_scratch else ""  # or the splices would not take everything out
        return text, undo

    def disconnect(self, text: str, undo: Undo) -> str:
        if undo.digest == files.digest(text):
            for start, end, before in reversed(undo.splices):
                text = text[:start] + before + text[end:]
            return text
        for entry in self.entries:
            text = self._without(text, entry, undo)
            if entry.key in undo.replaced and value_at(self.parse(text), (*entry.parent, entry.key)) is None:
                text = self._add(text, entry._replace(value=undo.replaced[entry.key]), Undo())
        return text

    def _without(self, text: str, entry: Entry, undo: Undo) -> str:
        """Also without the objects and lists that were made for it."""
        while place := next(_own_places(self.parse(text), entry, undo), None):
            text = self._remove(text, place)
            while (place := place[:-1]) and list(place) not in undo.empty:
                if value_at(self.parse(text), place) not in ({}, []):
                    break
                text = self._remove(text, place)
        return text

    def _add(self, text: str, entry: Entry, undo: Undo) -> str:
        settings = self.parse(text)
        place, key, value = entry
        parent = settings
        for depth, name in enumerate(entry.parent):
            if name not in parent:  # the rest of the way comes with the value
                value = [value] if key is None else {key: value}
                for inner in reversed(entry.parent[depth + 1 :]):
                    value = {inner: value}
                place, key = entry.parent[:depth], name
                break
            parent = parent[name]
            is_list = entry.key is None and depth == len(entry.parent) - 1
            if not isinstance(parent, list if is_list else dict):
                raise DaymemError(f"its `{name}` is not {'a list' if is_list else 'a set of named values'}")
        if not parent:
            undo.empty.append(list(place))
        edited = self._format.insert(text, place, key, value, "\r\n" if "\r\n" in text else "\n")
        if key is None:
            value_at(settings, place).append(value)
        else:
            parent[key] = value
        return self._checked(edited, settings)

    def _remove(self, text: str, place: Place) -> str:
        settings = self.parse(text)
        del value_at(settings, place[:-1])[place[-1]]
        return self._checked(self._format.remove(text, place), settings)

    def _checked(self, text: str, expected: dict[str, Any]) -> str:
        with suppress(DaymemError):
            if _filled(self.parse(text)) == _filled(expected):
                return text
        raise DaymemError("daymem cannot edit it without changing other settings; a key may be there twice")
