"""A device that has joined a diary. It writes only `devices/<its id>/`, and clears that as the writer merges."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from daymem.core import files
from daymem.core.changes import Change, SaveEntry, WriteJournal
from daymem.core.errors import DaymemError
from daymem.core.pictures import picture_id
from daymem.core.shapes import Action, Happening, Json, Message
from daymem.site import paths
from daymem.site.day import UnmergedDay, publish_action, publish_message
from daymem.site.folder import SiteFolder
from daymem.site.formats import open_index
from daymem.site.index import Unmerged
from daymem.site.shapes import PublishedPicture
from daymem.site.writer import known_writer
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS_WITH_HIDDEN, DayLog, Line, read_day, stored_line
from daymem.store.state import DayState, editing_state
from daymem.store.tombstones import Tombstones

DAY_FILE = re.compile(r"(?:messages|actions|hidden)/(\d{4}-\d\d-\d\d)\.jsonl")
CHANGE_FILE = re.compile(r"changes/(\d+-[0-9a-f]+)\.json")


def own_folder(store: Store) -> Path:
    return store.site / paths.device_folder(store.identity.id)


def join(store: Store, site: Path) -> None:
    clock = open_index(site).clock
    with store.lock():
        if (writer := known_writer(site)) and writer.store == store.identity.id:
            raise DaymemError(f"This store is the writer of {site}; it has no need to join.")
        store.configure(site_dir=str(site.absolute()))
        store.set_clock(clock)
        store.identify(store.identity._replace(joined=True))


def follow_writer(store: Store) -> None:
    """Take over the writer's clock, and forget what it has forgotten."""
    index = open_index(store.site)
    store.set_clock(index.clock)
    if news := index.read_sync_news():
        adopt_tombstones(store, Tombstones.from_json(news["forgotten"], store.site / paths.SYNC))


def send(store: Store) -> int:
    """Make this device's folder hold exactly what the writer has not merged. Returns how many messages that is."""
    folder, merged = own_folder(store), merged_ids(store.site)
    wanted: set[str] = set()
    count = 0
    with editing_state(store) as state:
        for day, stamp in store.day_stamps(*FOLDERS_WITH_HIDDEN).items():
            known = state.days.setdefault(day, DayState())
            both_stamps = stamp + files.stamp(store.site / paths.day_file(day))
            if known.merged == both_stamps:
                continue
            waiting = _unmerged(store, day, merged)
            if waiting.everything:
                wanted |= _write_day(store, folder, waiting)
                count += len(waiting.messages)
            else:
                known.merged = both_stamps
    for name in files.stamp_tree(folder):
        if _is_done_with(name, wanted, merged):
            files.remove(folder / name)
    return count


def _is_done_with(name: str, wanted: set[str], merged: set[str]) -> bool:
    if change := CHANGE_FILE.fullmatch(name):
        return change[1] in merged
    is_ours = DAY_FILE.fullmatch(name) or name.startswith("media/") or name.endswith(files.TEMPORARY_SUFFIX)
    return bool(is_ours) and name not in wanted


def merged_ids(site: Path) -> set[str]:
    """Changes that the writer has applied, and what it has refused. Merged messages and actions are in their day."""
    news = SiteFolder(site).read_sync_news()
    return set(news["merged"]) if news else set()


def _unmerged(store: Store, day: str, merged: set[str]) -> DayLog:
    """What the site lacks, has from an older reader, or shows though it is hidden here."""
    published = SiteFolder(store.site).read_day(day)
    readers = {one["id"]: one.get("reader", 1) for one in published["messages"]} if published else {}
    outcomes = {one["id"]: one["ok"] for one in published.get("actions", ())} if published else {}
    log = read_day(store, day).only(lambda one: one.id not in merged)
    log.messages = [one for one in log.messages if readers.get(one.id, 0) < one.reader]
    log.actions = [one for one in log.actions if one.id not in outcomes or (outcomes[one.id] and not one.ok)]
    log.hidden = [one for one in log.hidden if one.id in readers and readers[one.id] <= one.reader]
    return log


def _write_day(store: Store, folder: Path, log: DayLog) -> set[str]:
    """Pictures first, since the writer waits for a message's pictures."""
    media = store.media(log.day)
    for message in log.messages:
        message.images = [name for name in message.images if (media / name).is_file()]
        for name in message.images:
            files.write(folder / "media" / log.day / name, (media / name).read_bytes(), folder)
    parts: dict[str, Sequence[Happening]] = {"messages": log.messages, "actions": log.actions, "hidden": log.hidden}
    contents = {f"{kind}/{log.day}.jsonl": lines for kind, lines in parts.items() if lines}
    for name, lines in contents.items():
        files.write(folder / name, b"".join(stored_line(line) + b"\n" for line in lines), folder)
    return {*contents, *(f"media/{log.day}/{name}" for message in log.messages for name in message.images)}


def send_change(store: Store, change: Change) -> None:
    with store.lock():
        name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
        files.write(own_folder(store) / "changes" / name, files.pretty_json(asdict(change)), own_folder(store))


def read_sent(folder: Path) -> list[DayLog]:
    """What a device has sent, by day. A sync tool's conflict copy is passed over."""
    days = {match[1] for match in map(DAY_FILE.fullmatch, files.stamp_tree(folder)) if match}
    return [
        DayLog(
            day,
            messages=_whole_lines(folder / "messages" / f"{day}.jsonl", Message.from_json),
            actions=_whole_lines(folder / "actions" / f"{day}.jsonl", Action.from_json),
            hidden=_whole_lines(folder / "hidden" / f"{day}.jsonl", Message.from_json),
        )
        for day in sorted(days)
    ]


def _whole_lines(path: Path, parse: Callable[[object], Line]) -> list[Line]:
    """Without a line that has only half arrived."""
    found = []
    with suppress(OSError):
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError, RecursionError):
                found.append(parse(json.loads(line)))
    return found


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
    """What waits on this device, as the site would carry it, for its own readers."""
    days = {}
    for log in read_sent(own_folder(store)):
        media = f"{paths.device_folder(store.identity.id)}/{paths.media(log.day)}"
        messages = [publish_message(message, _pictures_in(media, message)) for message in log.messages]
        if not log.is_empty:
            days[log.day] = UnmergedDay(messages, [publish_action(action) for action in log.actions])
    return days


def _pictures_in(media: str, message: Message) -> list[PublishedPicture]:
    return [PublishedPicture(id=picture_id(name), path=f"{media}/{name}") for name in message.images]
