"""Keeps level 3 filed under the right dates as the clock moves, or the zone changes."""

from contextlib import suppress

from daymem.core.errors import BadInput
from daymem.core.pictures import picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Message
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.cache import remove_talk
from daymem.store.captions import caption_changes, read_captions
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.messages import (
    FOLDERS_WITH_HIDDEN,
    DayLog,
    read_day,
    remove_empty_media_folders,
    save_day,
    unused_pictures,
)
from daymem.store.state import editing_state
from daymem.store.tombstones import remember_zone


def file_by_date(store: Store) -> None:
    """Put every message where the zone and the clock say: seal ended days, and follow changed settings."""
    with editing_state(store) as state:
        if state.zone != str(store.settings.clock):
            if state.zone and store.day_stamps():
                remember_zone(store, state.zone.partition(" ")[0])
            for day in store.day_stamps(*FOLDERS_WITH_HIDDEN):
                _move_to_zone(store, day)
            remove_empty_media_folders(store)
            state.zone = str(store.settings.clock)
        today = store.today().isoformat()
        ended = [day for day in store.day_stamps("inbox") if day < today]
        for day in ended + [day for day in store.day_stamps("l3") if day >= today]:
            save_day(store, read_day(store, day))


def _move_to_zone(store: Store, day: str) -> None:
    log = read_day(store, day)
    moved = log.only(lambda one: True)
    for one in moved.everything:
        one.place(store.settings.clock)
    # Arrive first and leave afterwards: a crash in between leaves a copy, which the next run merges.
    for other in sorted({one.day for one in moved.everything} - {day}):
        leaving = _part_on(moved, other)
        _copy_pictures(store, day, other, leaving.messages + leaving.hidden)
        add_to_day(store, other, Arrivals([Arrival(one) for one in leaving.everything], leaving.to_hide))
    if log.everything:
        staying = _part_on(moved, day)
        left = {item.session for item in moved.everything if item.day != day}
        if left:
            remove_talk(store.root, [day])
        save_day(store, staying, unused_pictures(store, log, staying) | _departure(store, day, left))


def _departure(store: Store, day: str, sessions: set[str]) -> dict[str, bytes | None]:
    """What the person wrote of the day stays, and must still be withheld if one of these sessions is private."""
    with suppress(BadInput):  # a broken entry is shown to nobody
        if sessions and (entry := read_entry(store, day)) and entry.frozen:
            return entry_changes(store, day, entry.after_departure(frozenset(map(session_key, sessions))))
    return {}


def _part_on(log: DayLog, day: str) -> DayLog:
    return log.only(lambda one: one.day == day)


def _copy_pictures(store: Store, day: str, other: str, messages: list[Message]) -> None:
    names = [name for message in messages for name in message.images]
    for name in names:
        if (picture := store.media(day) / name).is_file():
            store.write(f"media/{other}/{name}", picture.read_bytes())
    ids = {picture_id(name) for name in names}
    captions = {key: caption for key, caption in read_captions(store, day).items() if key in ids}
    store.commit(caption_changes(store, other, captions | read_captions(store, other)))
