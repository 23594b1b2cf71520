"""A device that has joined a diary. It writes only `devices/<its id>/`, and clears that as the writer merges."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from daymem.core import files
from daymem.core.changes import Change, SaveEntry, WriteJournal
from daymem.core.errors import DaymemError
from daymem.core.pictures import picture_id
from daymem.core.shapes import Json, Message
from daymem.site import paths
from daymem.site.day import publish_message
from daymem.site.folder import SiteFolder
from daymem.site.formats import open_index
from daymem.site.index import Unmerged
from daymem.site.shapes import PublishedPicture
from daymem.site.writer import known_writer
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, message_line, read_day
from daymem.store.state import DayState, editing_state
from daymem.store.tombstones import Tombstones

MESSAGES_FILE = re.compile(r"messages/(\d{4}-\d\d-\d\d)\.jsonl")
CHANGE_FILE = re.compile(r"changes/(\d+-[0-9a-f]+)\.json")


def own_folder(store: Store) -> Path:
    return store.site / paths.device_folder(store.identity.id)


def join(store: Store, site: Path) -> None:
    zone = open_index(site).settings["timeZone"]
    with store.lock():
        if (writer := known_writer(site)) and writer.store == store.identity.id:
            raise DaymemError(f"This store is the writer of {site}; it has no need to join.")
        store.configure(site_dir=str(site.absolute()), time_zone=zone)
        store.identify(store.identity._replace(joined=True))


def follow_writer(store: Store) -> None:
    """Take over the writer's zone, and forget what it has forgotten."""
    index = open_index(store.site)
    if index.settings["timeZone"] != store.settings.time_zone:
        store.configure(time_zone=index.settings["timeZone"])
    if news := index.read_sync_news():
        adopt_tombstones(store, Tombstones.from_json(news["forgotten"], store.site / paths.SYNC))


def send(store: Store) -> int:
    """Make this device's folder hold exactly what the writer has not merged. Returns how many messages that is."""
    folder, merged = own_folder(store), merged_ids(store.site)
    wanted: set[str] = set()
    count = 0
    with editing_state(store) as state:
        for day, stamp in store.day_stamps(*FOLDERS).items():
            known = state.days.setdefault(day, DayState())
            both_stamps = stamp + files.stamp(store.site / paths.day_file(day))
            if known.merged == both_stamps:
                continue
            if waiting := _unmerged(store, day, merged):
                wanted |= _write_day(store, folder, day, waiting)
                count += len(waiting)
            else:
                known.merged = both_stamps
    for name in files.stamp_tree(folder):
        if _is_done_with(name, wanted, merged):
            files.remove(folder / name)
    return count


def _is_done_with(name: str, wanted: set[str], merged: set[str]) -> bool:
    if change := CHANGE_FILE.fullmatch(name):
        return change[1] in merged
    is_ours = MESSAGES_FILE.fullmatch(name) or name.startswith("media/") or name.endswith(files.TEMPORARY_SUFFIX)
    return bool(is_ours) and name not in wanted


def merged_ids(site: Path) -> set[str]:
    """Changes that the writer has applied, and messages that it has refused. Merged messages are in their day."""
    news = SiteFolder(site).read_sync_news()
    return set(news["merged"]) if news else set()


def _unmerged(store: Store, day: str, merged: set[str]) -> list[Message]:
    published = SiteFolder(store.site).read_day(day)
    done = merged | {message["id"] for message in published["messages"]} if published else merged
    return [message for message in read_day(store, day).messages if message.id not in done]


def _write_day(store: Store, folder: Path, day: str, messages: list[Message]) -> set[str]:
    """Pictures first, since the writer waits for a message's pictures."""
    media, names, lines = store.media(day), {f"messages/{day}.jsonl"}, []
    for message in messages:
        present = [name for name in message.images if (media / name).is_file()]
        for name in present:
            files.write(folder / "media" / day / name, (media / name).read_bytes(), folder)
            names.add(f"media/{day}/{name}")
        lines.append(message_line(replace(message, images=present)) + b"\n")
    files.write(folder / "messages" / f"{day}.jsonl", b"".join(lines), folder)
    return names


def send_change(store: Store, change: Change) -> None:
    with store.lock():
        name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
        files.write(own_folder(store) / "changes" / name, files.pretty_json(asdict(change)), own_folder(store))


def read_messages(folder: Path) -> dict[str, list[Message]]:
    """A line that has only half arrived is passed over, and so is a sync tool's conflict copy."""
    days: dict[str, list[Message]] = {}
    for name in files.stamp_tree(folder / "messages", "messages/"):
        if match := MESSAGES_FILE.fullmatch(name):
            with suppress(OSError):
                for line in (folder / name).read_bytes().split(b"\n"):
                    with suppress(ValueError, RecursionError):
                        message = Message.from_json(json.loads(line))
                        days.setdefault(match[1], []).append(message)
    return days


def read_changes(folder: Path, merged: set[str]) -> dict[str, Json]:
    """By id, oldest first."""
    matches = filter(None, map(CHANGE_FILE.fullmatch, files.stamp_tree(folder / "changes", "changes/")))
    changes = {match[1]: files.read_disposable(folder / match[0]) for match in matches if match[1] not in merged}
    return {identity: change for identity, change in changes.items() if change}


def unmerged_notes(store: Store) -> list[SaveEntry | WriteJournal]:
    """This device's waiting changes to the dictionary. It wrote them itself, so a tool need not wait for pydantic."""
    notes: list[SaveEntry | WriteJournal] = []
    for record in read_changes(own_folder(store), merged_ids(store.site)).values():
        with suppress(TypeError):
            if record.get("kind") == "entry":
                notes.append(SaveEntry(**record))
            elif record.get("kind") == "journal":
                notes.append(WriteJournal(**record))
    return notes


def unmerged_days(store: Store) -> Unmerged:
    """This device's waiting messages as the site would carry them, for its own readers."""
    days = {}
    for day, messages in read_messages(own_folder(store)).items():
        media = f"{paths.device_folder(store.identity.id)}/{paths.media(day)}"
        days[day] = [publish_message(message, _pictures_in(media, message)) for message in messages]
    return days


def _pictures_in(media: str, message: Message) -> list[PublishedPicture]:
    return [PublishedPicture(id=picture_id(name), path=f"{media}/{name}") for name in message.images]
