"""Level 3: a day's messages (in `inbox/` while it lasts, then in `l3/`), its `actions/` and its `captions/`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypedDict

import msgspec

from daymem.core import files, shapes
from daymem.core.pictures import picture_id
from daymem.core.shapes import Action, Caption, CaptionAuthor, Message, MessageOrAction, in_order
from daymem.store.folder import HIDDEN, FileChanges, Store

MESSAGE_FOLDERS = ("l3", "inbox")
FOLDERS = (*MESSAGE_FOLDERS, "actions")
FOLDERS_WITH_HIDDEN = (*FOLDERS, HIDDEN)
SHAPES: dict[str, list[type[MessageOrAction]]] = {"actions": [Action], HIDDEN: [Message, Action]}
SHAPES |= {"l3": [Message], "inbox": [Message]}
LONGEST_CAPTION = 1000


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

    def changes(self, in_progress: bool) -> FileChanges:
        hidden: list[MessageOrAction] = [*self.hidden, *self.hidden_actions]
        ours: dict[str, Sequence[MessageOrAction]] = {"actions": self.actions, HIDDEN: hidden}
        ours["inbox" if in_progress else "l3"] = self.messages
        changes: FileChanges = {}
        for folder in FOLDERS_WITH_HIDDEN:
            lines = list(self.foreign.get(folder, ()))
            for item in in_order(ours.get(folder, ())):
                earlier, line = self.as_read.get(item.id, (None, b""))
                lines.append(line if earlier == item else stored_line(item))
            changes[f"{folder}/{self.day}.jsonl"] = b"\n".join([*lines, b""]) or None
        return changes


def stored_line(item: MessageOrAction) -> bytes:
    return files.json_bytes(item.stored_fields() | item.extra)


def read_day(store: Store, day: str) -> DayLog:
    log = DayLog(day)
    ended, lasting = (_read_file(store, log, folder) for folder in MESSAGE_FOLDERS)
    log.in_progress = bool(lasting)
    log.messages = ended or lasting
    if ended and lasting:  # a run was cut short while it moved them
        log.messages = in_order({item.id: item for item in ended + lasting}.values())
    log.actions = _read_file(store, log, "actions")
    for item in _read_file(store, log, HIDDEN):
        if isinstance(item, Message):
            log.hidden.append(item)
        else:
            log.hidden_actions.append(item)
    return log


class ParsedFile:
    """The lines of one of a day's files. Those that an `earlier` state of it had are not parsed again."""

    def __init__(self, day: str, folder: str, data: bytes, earlier: "ParsedFile | None") -> None:
        self.day = day
        self.data = data
        self.as_read: dict[str, tuple[MessageOrAction, bytes]] = {}
        self.foreign: dict[int, bytes] = {}  # by the number of the line
        known = {line: item for item, line in earlier.as_read.values()} if earlier and earlier.day == day else {}
        for number, line in enumerate(data.split(b"\n"), 1):
            try:
                item = known.get(line) or shapes.parse_line(line, SHAPES[folder], day)
                self.as_read[item.id] = item, line.rstrip(b"\r")
            except ValueError:
                if line.strip():
                    self.foreign[number] = line
        self.items = in_order(item for item, _ in self.as_read.values())


_last_parsed: dict[str, ParsedFile] = {}  # by folder. After a turn, each step reads the files of the same day


def _read_file(store: Store, log: DayLog, folder: str) -> list[Any]:
    """Return its messages or actions, each once and in order, and note its other lines in `log`."""
    path = store.root / folder / f"{log.day}.jsonl"
    if not path.is_file():
        return []
    data = path.read_bytes()
    parsed = _last_parsed.get(folder)
    if not parsed or (parsed.day, parsed.data) != (log.day, data):
        parsed = _last_parsed[folder] = ParsedFile(log.day, folder, data, parsed)
    log.as_read |= parsed.as_read
    if parsed.foreign:
        log.foreign[folder] = list(parsed.foreign.values())
        first, count = min(parsed.foreign), len(parsed.foreign)
        log.problems.append(f"{path}:{first}: {count} line(s) are not daymem's; left as they are.")
    return list(map(msgspec.structs.replace, parsed.items))  # copies, which the caller may change


def save_day(store: Store, log: DayLog, also: FileChanges | None = None) -> None:
    store.commit(log.changes(in_progress=log.day >= store.today().isoformat()) | (also or {}))


def unused_pictures(store: Store, before: DayLog, after: DayLog) -> FileChanges:
    """Deletions for the pictures and captions that only the departed messages used."""
    gone = picture_names(before.messages + before.hidden) - picture_names(after.messages + after.hidden)
    if not gone:
        return {}
    ids = set(map(picture_id, gone))
    kept = {key: caption for key, caption in read_captions(store, before.day).items() if key not in ids}
    return {f"media/{before.day}/{name}": None for name in gone} | caption_changes(store, before.day, kept)


def remove_empty_media_folders(store: Store) -> None:
    for item in files.list_folder(store.root / "media"):
        with suppress(OSError):
            store.media(item.name).rmdir()


class CaptionRecord(TypedDict):
    text: str
    by: CaptionAuthor


def picture_names(messages: Iterable[Message]) -> set[str]:
    return set(chain.from_iterable(message.images for message in messages))


def picture_ids(messages: Iterable[Message]) -> set[str]:
    return set(map(picture_id, picture_names(messages)))


def read_captions(store: Store, day: str) -> dict[str, Caption]:
    return {picture: Caption(record["text"], record["by"]) for picture, record in _caption_records(store, day).items()}


def _caption_records(store: Store, day: str) -> dict[str, CaptionRecord]:
    path = store.root / "captions" / f"{day}.json"
    error = f'{path} must map picture ids to {{"text", "by"}}. Mend or remove it.'
    return files.read_checked(path, dict[str, CaptionRecord], {}, error)


def caption_changes(store: Store, day: str, captions: dict[str, Caption]) -> FileChanges:
    """Return the change that saves a day's captions. Keys that are not daymem's stay with their caption."""
    old = _caption_records(store, day)
    records = {picture: {**old.get(picture, {}), **captions[picture]._asdict()} for picture in sorted(captions)}
    return {f"captions/{day}.json": files.pretty_json(records) if records else None}


def set_caption(store: Store, day: str, picture: str, caption: Caption) -> bool:
    """Save a caption. Returns False instead if the picture has one whose author outranks this one's."""
    with store.lock():
        captions = read_captions(store, day)
        old = captions.get(picture)
        if old and shapes.CAPTION_AUTHORS.index(old.by) > shapes.CAPTION_AUTHORS.index(caption.by):
            return False
        captions[picture] = Caption(" ".join(caption.text.split())[:LONGEST_CAPTION], caption.by)
        store.commit(caption_changes(store, day, captions))
        return True
