"""Level 3: a day's messages, in `inbox/` while the day lasts and in `l3/` afterwards, and its `actions/`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import msgspec

from daymem.core import files
from daymem.core.pictures import picture_id
from daymem.core.shapes import Action, Message, MessageOrAction, in_order, parse_line
from daymem.store.captions import caption_changes, read_captions
from daymem.store.folder import HIDDEN, FileChanges, Store

MESSAGE_FOLDERS = ("l3", "inbox")
FOLDERS = (*MESSAGE_FOLDERS, "actions")
FOLDERS_WITH_HIDDEN = (*FOLDERS, HIDDEN)
SHAPES: dict[str, list[type[MessageOrAction]]] = {
    "l3": [Message],
    "inbox": [Message],
    "actions": [Action],
    HIDDEN: [Message, Action],
}


@dataclass
class DayLog:
    """A day's messages and actions, and the lines of its files that are not daymem's and so stay as they are."""

    day: str
    messages: list[Message] = field(default_factory=list)
    in_progress: bool = False
    foreign: dict[str, list[bytes]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    hidden: list[Message] = field(default_factory=list)
    hidden_actions: list[Action] = field(default_factory=list)
    # By id, each as it was read, with its line. What has not changed need not be encoded again.
    as_read: dict[str, tuple[MessageOrAction, bytes]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_empty(self) -> bool:
        return not self.messages and not self.actions

    @property
    def everything(self) -> list[MessageOrAction]:
        return [*self.messages, *self.actions, *self.hidden, *self.hidden_actions]

    @property
    def to_hide(self) -> dict[str, int]:
        """What is hidden, in the shape that `Arrivals` takes."""
        return {item.id: item.reader for item in self.hidden} | {item.id: 0 for item in self.hidden_actions}

    @property
    def talk(self) -> list[Message]:
        """The messages that a distiller reads: all but the results of tools."""
        return [message for message in self.messages if message.role != "tool"]

    def only(self, wanted: Callable[[MessageOrAction], bool]) -> "DayLog":
        """A copy with those messages and actions alone."""
        return replace(
            self,
            messages=[copy(message) for message in self.messages if wanted(message)],
            actions=[copy(action) for action in self.actions if wanted(action)],
            hidden=[copy(message) for message in self.hidden if wanted(message)],
            hidden_actions=[copy(action) for action in self.hidden_actions if wanted(action)],
        )

    def changes(self, in_progress: bool) -> dict[str, bytes | None]:
        ours: dict[str, Sequence[MessageOrAction]] = {
            "actions": self.actions,
            HIDDEN: [*self.hidden, *self.hidden_actions],
        }
        ours["inbox" if in_progress else "l3"] = self.messages
        changes = {}
        for folder in FOLDERS_WITH_HIDDEN:
            lines = [*self.foreign.get(folder, ()), *map(self._line_of, in_order(ours.get(folder, ())))]
            changes[f"{folder}/{self.day}.jsonl"] = b"\n".join([*lines, b""]) or None
        return changes

    def _line_of(self, item: MessageOrAction) -> bytes:
        earlier, line = self.as_read.get(item.id, (None, b""))
        return line if earlier == item else stored_line(item)


def stored_line(item: MessageOrAction) -> bytes:
    return files.json_bytes(item.to_json())


def read_day(store: Store, day: str) -> DayLog:
    log = DayLog(day)
    ended, lasting = (_read_file(store, log, folder) for folder in MESSAGE_FOLDERS)
    log.in_progress = bool(lasting)
    log.messages = cast(list[Message], ended or lasting)
    if ended and lasting:  # a run was cut short while it moved them
        log.messages = cast(list[Message], in_order({item.id: item for item in ended + lasting}.values()))
    log.actions = cast(list[Action], _read_file(store, log, "actions"))
    for item in _read_file(store, log, HIDDEN):
        if isinstance(item, Message):
            log.hidden.append(item)
        else:
            log.hidden_actions.append(item)
    return log


def _read_file(store: Store, log: DayLog, folder: str) -> list[MessageOrAction]:
    """Return its messages or actions, each once and in order, and note its other lines in `log`."""
    path = store.root / folder / f"{log.day}.jsonl"
    if not path.is_file():
        return []
    parsed = _parse_file(path.read_bytes(), folder, log.day)
    log.as_read |= parsed.as_read
    if parsed.foreign:
        log.foreign[folder] = list(parsed.foreign.values())
        first, count = min(parsed.foreign), len(parsed.foreign)
        log.problems.append(f"{path}:{first}: {count} line(s) are not daymem's; left as they are.")
    return list(map(msgspec.structs.replace, parsed.items))  # copies, which the caller may change


class ParsedFile(NamedTuple):
    day: str
    data: bytes
    items: list[MessageOrAction]
    as_read: dict[str, tuple[MessageOrAction, bytes]]
    foreign: dict[int, bytes]  # by the number of the line


_last_parsed: dict[str, ParsedFile] = {}  # by folder. After a turn, each step reads the files of the same day


def _parse_file(data: bytes, folder: str, day: str) -> ParsedFile:
    known = {}
    if (last := _last_parsed.get(folder)) and last.day == day:
        if last.data == data:
            return last
        known = {line: item for item, line in last.as_read.values()}
    as_read: dict[str, tuple[MessageOrAction, bytes]] = {}
    foreign = {}
    for number, line in enumerate(data.split(b"\n"), 1):
        try:
            item = known.get(line) or parse_line(line, SHAPES[folder], day)
            as_read[item.id] = item, line.rstrip(b"\r")
        except ValueError:
            if line.strip():
                foreign[number] = line
    items = in_order(item for item, _ in as_read.values())
    parsed = _last_parsed[folder] = ParsedFile(day, data, items, as_read, foreign)
    return parsed


def save_day(store: Store, log: DayLog, also: FileChanges | None = None) -> None:
    store.commit({**log.changes(in_progress=log.day >= store.today().isoformat()), **(also or {})})


def unused_pictures(store: Store, before: DayLog, after: DayLog) -> dict[str, bytes | None]:
    """Deletions for the pictures and captions that only the departed messages used."""
    day = before.day
    gone = {name for message in before.messages + before.hidden for name in message.images}
    gone -= {name for message in after.messages + after.hidden for name in message.images}
    if not gone:
        return {}
    ids = {picture_id(name) for name in gone}
    kept = {key: caption for key, caption in read_captions(store, day).items() if key not in ids}
    return {**{f"media/{day}/{name}": None for name in gone}, **caption_changes(store, day, kept)}


def remove_empty_media_folders(store: Store) -> None:
    for item in files.list_folder(store.root / "media"):
        with suppress(OSError):
            store.media(item.name).rmdir()
