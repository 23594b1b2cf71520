"""Level 3: a day's messages, in `inbox/` while the day lasts and in `l3/` afterwards, and its `actions/`."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace

from daymem.core import files
from daymem.core.pictures import picture_id
from daymem.core.shapes import Action, Line, Message, MessageOrAction
from daymem.store.captions import caption_changes, read_captions
from daymem.store.folder import HIDDEN, FileChanges, Store

MESSAGE_FOLDERS = ("l3", "inbox")
FOLDERS = (*MESSAGE_FOLDERS, "actions")
FOLDERS_WITH_HIDDEN = (*FOLDERS, HIDDEN)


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

    @property
    def is_empty(self) -> bool:
        return not self.messages and not self.actions

    @property
    def everything(self) -> list[MessageOrAction]:
        return [*self.messages, *self.actions, *self.hidden, *self.hidden_actions]

    @property
    def to_hide(self) -> dict[str, int]:
        """As `Arrivals` takes it."""
        return {one.id: one.reader for one in self.hidden} | {one.id: 0 for one in self.hidden_actions}

    @property
    def talk(self) -> list[Message]:
        """What a distiller reads."""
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
            in_order = sorted(ours.get(folder, ()), key=lambda one: one.sort_key())
            lines = self.foreign.get(folder, []) + [stored_line(one) for one in in_order]
            changes[f"{folder}/{self.day}.jsonl"] = b"".join(line + b"\n" for line in lines) or None
        return changes


def stored_line(item: MessageOrAction) -> bytes:
    return files.utf8(files.compact_json(item.to_json()))


def read_day(store: Store, day: str) -> DayLog:
    log = DayLog(day)
    ended, lasting = (_read_file(store, log, folder, Message.from_json) for folder in MESSAGE_FOLDERS)
    log.in_progress = bool(lasting)
    log.messages = _each_once(ended + lasting)
    log.actions = _each_once(_read_file(store, log, "actions", Action.from_json))
    hidden = _read_file(store, log, HIDDEN, _message_or_action)
    log.hidden = _each_once([one for one in hidden if isinstance(one, Message)])
    log.hidden_actions = _each_once([one for one in hidden if isinstance(one, Action)])
    return log


def _message_or_action(record: object, day: str) -> MessageOrAction:
    if isinstance(record, dict) and "role" not in record:
        return Action.from_json(record, day)
    return Message.from_json(record, day)


def _read_file(store: Store, log: DayLog, folder: str, parse: Callable[[object, str], Line]) -> list[Line]:
    path, found, numbers = store.root / folder / f"{log.day}.jsonl", [], []
    for number, line in enumerate(path.read_bytes().split(b"\n") if path.is_file() else (), 1):
        try:
            found.append(parse(json.loads(line), log.day))
        except (ValueError, RecursionError):
            if line.strip():
                log.foreign.setdefault(folder, []).append(line)
                numbers.append(number)
    if numbers:
        log.problems.append(f"{path}:{numbers[0]}: {len(numbers)} line(s) are not daymem's; left as they are.")
    return found


def _each_once(lines: list[Line]) -> list[Line]:
    return sorted({line.id: line for line in lines}.values(), key=lambda line: line.sort_key())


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
