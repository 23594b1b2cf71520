"""Keeps level 3 filed under the right dates as the clock moves, or the zone changes."""

from contextlib import suppress

from daymem.core.errors import BadInput
from daymem.core.private import session_key
from daymem.core.shapes import Message
from daymem.store import messages
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.cache import remove_talk
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.state import editing_state
from daymem.store.tombstones import remember_zone


def file_by_date(store: Store) -> None:
    """File every message under the day that the clock gives it, and move ended days from `inbox/` to `l3/`."""
    with editing_state(store) as state:
        if state.zone != str(store.settings.clock):
            if state.zone and store.day_stamps():
                remember_zone(store, state.zone.partition(" ")[0])
            for day in store.day_stamps(*messages.FOLDERS_WITH_HIDDEN):
                _move_to_zone(store, day)
            messages.remove_empty_media_folders(store)
            state.zone = str(store.settings.clock)
        today = store.today().isoformat()
        ended = [day for day in store.day_stamps("inbox") if day < today]
        for day in ended + [day for day in store.day_stamps("l3") if day >= today]:
            messages.save_day(store, messages.read_day(store, day))


def _move_to_zone(store: Store, day: str) -> None:
    log = messages.read_day(store, day)
    moved = log.only(lambda _: True)
    for item in moved.everything:
        item.place(store.settings.clock)
    # Arrive first and leave afterwards: a crash in between leaves a copy, which the next run merges.
    for other in sorted({item.day for item in moved.everything} - {day}):
        leaving = _items_on(moved, other)
        _copy_pictures(store, day, other, leaving.messages + leaving.hidden)
        add_to_day(store, other, Arrivals([Arrival(item) for item in leaving.everything], leaving.to_hide))
    if log.everything:
        staying = _items_on(moved, day)
        changes = messages.unused_pictures(store, log, staying)
        if departed := frozenset(session_key(item.session) for item in moved.everything if item.day != day):
            remove_talk(store.root, [day])
            # What the person wrote of the day stays, and must still be withheld if a departed session is private.
            with suppress(BadInput):  # a broken entry is shown to nobody
                if (entry := read_entry(store, day)) and entry.frozen:
                    changes |= entry_changes(store, day, entry.after_departure(departed))
        messages.save_day(store, staying, changes)


def _items_on(log: messages.DayLog, day: str) -> messages.DayLog:
    return log.only(lambda item: item.day == day)


def _copy_pictures(store: Store, day: str, other: str, talk: list[Message]) -> None:
    for name in messages.picture_names(talk):
        if (picture := store.media(day) / name).is_file():
            store.write(f"media/{other}/{name}", picture.read_bytes())
    ids = messages.picture_ids(talk)
    captions = {key: caption for key, caption in messages.read_captions(store, day).items() if key in ids}
    store.commit(messages.caption_changes(store, other, captions | messages.read_captions(store, other)))
