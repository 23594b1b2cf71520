"""Level 3: a day's messages, in `inbox/` while the day lasts and in `l3/` afterwards."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from daymem.core import files
from daymem.core.pictures import picture_id
from daymem.core.shapes import Message
from daymem.store.captions import caption_changes, read_captions
from daymem.store.folder import Store
from daymem.store.migrations import FileChanges
from daymem.store.state import DayState, editing_state

FOLDERS = ("l3", "inbox")


@dataclass
class DayLog:
    """A day's messages, and the lines of its files that are not daymem's and so stay as they are."""

    day: str
    messages: list[Message] = field(default_factory=list)
    in_progress: bool = False
    foreign: dict[str, list[bytes]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def talk(self) -> list[Message]:
        """What a distiller reads."""
        return [message for message in self.messages if message.role != "tool"]

    def changes(self, in_progress: bool) -> dict[str, bytes | None]:
        ours = [message_line(message) for message in sorted(self.messages, key=Message.sort_key)]
        home, changes = "inbox" if in_progress else "l3", {}
        for folder in FOLDERS:
            lines = self.foreign.get(folder, []) + (ours if folder == home else [])
            changes[f"{folder}/{self.day}.jsonl"] = b"".join(line + b"\n" for line in lines) or None
        return changes


def message_line(message: Message) -> bytes:
    return files.utf8(files.compact_json(message.to_json()))


def read_day(store: Store, day: str) -> DayLog:
    log, found = DayLog(day), {}
    for folder in FOLDERS:
        path = store.root / folder / f"{day}.jsonl"
        numbers = []
        for number, line in enumerate(path.read_bytes().split(b"\n") if path.is_file() else (), 1):
            try:
                message = Message.from_json(json.loads(line))
            except (ValueError, RecursionError):
                if line.strip():
                    log.foreign.setdefault(folder, []).append(line)
                    numbers.append(number)
                continue
            found[message.id] = message
            log.in_progress = folder == "inbox"
        if numbers:
            log.problems.append(f"{path}:{numbers[0]}: {len(numbers)} line(s) are not daymem's; left as they are.")
    log.messages = sorted(found.values(), key=Message.sort_key)
    return log


def messages_digest(messages: Iterable[Message]) -> str:
    """What a summary depends on. A renamed session does not make it stale."""
    return files.digest([(message.id, message.text, message.images) for message in messages])


def save_day(store: Store, log: DayLog, also: FileChanges | None = None) -> None:
    store.commit({**log.changes(in_progress=log.day >= store.today().isoformat()), **(also or {})})


def add_messages(store: Store, day: str, arrivals: Iterable[tuple[Message, bool]]) -> int:
    """Merge messages into their day and return how many were new. A copy (True) never claims a stored message."""
    log = read_day(store, day)
    held = {message.id: message for message in log.messages}
    for message, is_copy in arrivals:
        old = held.setdefault(message.id, message)
        if old is not message and (old.session == message.session or not is_copy):
            held[message.id] = replace(
                old,
                session=message.session,
                title=message.title or old.title,
                project=message.project or old.project,
                images=list(dict.fromkeys([*message.images, *old.images])),
            )
    added = len(held) - len(log.messages)
    if list(held.values()) != log.messages:
        log.messages = list(held.values())
        save_day(store, log)
    return added


def unused_pictures(store: Store, day: str, before: Iterable[Message], after: Iterable[Message]) -> FileChanges:
    """Deletions for the pictures and captions that only the departed messages used."""
    gone = {name for message in before for name in message.images}
    gone -= {name for message in after for name in message.images}
    if not gone:
        return {}
    ids = {picture_id(name) for name in gone}
    kept = {key: caption for key, caption in read_captions(store, day).items() if key not in ids}
    return {**{f"media/{day}/{name}": None for name in gone}, **caption_changes(store, day, kept)}


def remove_empty_media_folders(store: Store) -> None:
    for item in files.list_folder(store.root / "media"):
        with suppress(OSError):
            store.media(item.name).rmdir()


def file_by_date(store: Store) -> None:
    """Put every message where the zone and the clock say: seal ended days, and follow a changed `timeZone`."""
    with editing_state(store) as state:
        if state.zone != store.settings.time_zone:
            for day in store.day_stamps(*FOLDERS):
                state.days.setdefault(day, DayState())  # a day that empties must count as once held
                _move_to_zone(store, day)
            remove_empty_media_folders(store)
            state.zone = store.settings.time_zone
        today = store.today().isoformat()
        ended = [day for day in store.day_stamps("inbox") if day < today]
        for day in ended + [day for day in store.day_stamps("l3") if day >= today]:
            save_day(store, read_day(store, day))


def _move_to_zone(store: Store, day: str) -> None:
    log = read_day(store, day)
    before, by_day = log.messages, defaultdict(list)
    for message in before:
        moved = replace(message, time=message.time.astimezone(store.settings.zone))
        by_day[moved.day].append(moved)
    log.messages = by_day.pop(day, [])
    # Arrive first and leave afterwards: a crash in between leaves a copy, which the next run merges.
    for other, messages in by_day.items():
        names = [name for message in messages for name in message.images]
        for name in names:
            if (picture := store.media(day) / name).is_file():
                store.write(f"media/{other}/{name}", picture.read_bytes())
        ids = {picture_id(name) for name in names}
        captions = {key: caption for key, caption in read_captions(store, day).items() if key in ids}
        store.commit(caption_changes(store, other, captions | read_captions(store, other)))
        add_messages(store, other, [(message, False) for message in messages])
    if before:
        save_day(store, log, unused_pictures(store, day, before, log.messages))
