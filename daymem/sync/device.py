"""A device that has joined a diary. It writes only `devices/<its id>/`, and clears that as the writer merges."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.shapes import Json, Message
from daymem.diary.index import SiteIndex
from daymem.publish.days import message_data
from daymem.publish.ownership import WRITER
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, message_line, read_day
from daymem.store.tombstones import Tombstones

MESSAGES_FILE = re.compile(r"messages/(\d{4}-\d\d-\d\d)\.jsonl")
CHANGE_FILE = re.compile(r"changes/(\d+-[0-9a-f]+)\.json")


def own_folder(store: Store) -> Path:
    return store.site / "devices" / str(store.identity["id"])


def join(store: Store, site: Path) -> None:
    zone = SiteIndex(site).head["site"]["timeZone"]
    with store.lock():
        if files.read_disposable(site / WRITER).get("store") == store.identity["id"]:
            raise DaymemError(f"This store is the writer of {site}; it has no need to join.")
        store.configure(site_dir=str(site.absolute()), time_zone=zone)
        store.identify(joined=True)


def follow_writer(store: Store) -> None:
    """Take over the writer's zone, and forget what it has forgotten."""
    index = SiteIndex(store.site)
    if index.head["site"]["timeZone"] != store.settings.time_zone:
        store.configure(time_zone=index.head["site"]["timeZone"])
    if published := index.read("sync.json"):
        adopt_tombstones(store, Tombstones.from_json(published["forgotten"], store.site / "sync.json"))


def send(store: Store) -> int:
    """Make this device's folder hold exactly what the writer has not merged. Returns how many messages that is."""
    folder, merged = own_folder(store), merged_ids(store.site)
    cleared, wanted, count = files.read_disposable(store.root / "cache" / "cleared.json"), set(), 0
    for day, stamp in store.day_stamps(*FOLDERS).items():
        mark = stamp + files.stamp(store.site / "data" / f"{day}.json")
        if cleared.get(day) == mark:
            continue
        if waiting := _unmerged(store, day, merged):
            wanted |= _write_day(store, folder, day, waiting)
            count += len(waiting)
        else:
            cleared[day] = mark
    for name in files.stamp_tree(folder):
        change = CHANGE_FILE.fullmatch(name)
        ours = MESSAGES_FILE.fullmatch(name) or name.startswith("media/") or name.endswith(files.TEMPORARY_SUFFIX)
        if change[1] in merged if change else ours and name not in wanted:
            files.remove(folder / name)
    store.write("cache/cleared.json", files.pretty_json(cleared), durable=False)
    return count


def merged_ids(site: Path) -> set[str]:
    """Changes that the writer has applied, and messages that it has refused. Merged messages are in their day."""
    return set(files.read_disposable(site / "sync.json").get("merged", []))


def _unmerged(store: Store, day: str, merged: set[str]) -> list[Message]:
    published = files.read_disposable(store.site / "data" / f"{day}.json").get("messages", [])
    done = merged | {message["id"] for message in published}
    return [message for message in read_day(store, day).messages if message.id not in done]


def _write_day(store: Store, folder: Path, day: str, messages: list[Message]) -> set[str]:
    """Pictures first, since the writer waits for a message's pictures."""
    media, names, lines = store.root / "media" / day, {f"messages/{day}.jsonl"}, []
    for message in messages:
        present = [name for name in message.images if (media / name).is_file()]
        for name in present:
            files.write(folder / "media" / day / name, (media / name).read_bytes(), folder)
            names.add(f"media/{day}/{name}")
        lines.append(message_line(replace(message, images=present)) + b"\n")
    files.write(folder / "messages" / f"{day}.jsonl", b"".join(lines), folder)
    return names


def send_change(store: Store, change: Json) -> None:
    with store.lock():
        name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
        files.write(own_folder(store) / "changes" / name, files.pretty_json(change), own_folder(store))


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


def unmerged_days(store: Store) -> dict[str, list[Json]]:
    """This device's waiting messages as the site would carry them, for its own readers."""
    folder, days = own_folder(store), {}
    for day, messages in read_messages(folder).items():
        days[day] = [message_data(message) for message in messages]
        for message, data in zip(messages, days[day], strict=True):
            prefix = f"devices/{folder.name}/media/{day}/"
            data["images"] = [{"id": name.partition(".")[0], "path": prefix + name} for name in message.images]
    return days
