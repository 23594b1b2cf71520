"""What the person writes into a day: a note, a picture, a title."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, Phrase
from daymem.core.private import session_key
from daymem.core.shapes import NOTE, Message
from daymem.distill.progress import Plan
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.ingest.pictures import Picture, checked_extension, read_picture
from daymem.operations.decide import published
from daymem.operations.run import distill_offline, refresh
from daymem.store import entries, filing, messages
from daymem.store.arrivals import Arrival
from daymem.store.folder import Store
from daymem.store.private import private_sessions, read_rules
from daymem.store.tombstones import read_tombstones

LONGEST_NOTE = 20_000  # characters
LONGEST_TITLE = 200


class Photo(NamedTuple):
    name: str
    data: bytes


def read_photo(path: Path) -> Photo:
    try:
        return Photo(str(path), read_picture(path))
    except BadInput as error:
        raise DaymemError(Phrase("{} cannot be added: {}. Nothing was saved.", path, error)) from None


def add_note(store: Store, day: date, text: str, photos: Sequence[Photo] = ()) -> str:
    """Add a note to a day. It is stored as a message, so it is searched, synced and forgotten as one."""
    if not text.strip() and not photos:
        raise DaymemError(Phrase("The note is empty. Give a text or a picture."))
    if len(text) > LONGEST_NOTE:
        problem = Phrase("A note may have {} characters; this one has {}.", f"{LONGEST_NOTE:,}", f"{len(text):,}")
        raise DaymemError(problem)
    with store.lock():
        if not date(1970, 1, 2) <= day <= store.today():
            raise DaymemError(Phrase("A note is for a day from 1970 to today, and {} is none.", day))
        filing.file_by_date(store)
        note = _note(store, day, text.strip())
        for photo in photos:
            try:
                checked_extension(photo.data)
            except BadInput as error:
                raise DaymemError(Phrase("{} cannot be added: {}. Nothing was saved.", photo.name, error)) from None
        pictures = [Picture(photo.name, partial(bytes, photo.data)) for photo in photos]
        intake = Intake(store)
        intake.admit(Arrival(note), pictures, Reporter(store.root), str(day))
        intake.flush()
        if not intake.added:
            raise DaymemError(Phrase("The note was not kept: `exclude` or something that you forgot covers it."))
        refresh(store)
    return f"Added to {day}, as message {note.id}."


def _note(store: Store, day: date, text: str) -> Message:
    now = datetime.now(store.settings.zone).replace(microsecond=0)
    when = now if now.date() == day else datetime(day.year, day.month, day.day, hour=12, tzinfo=now.tzinfo)
    earlier = sum(message.is_note for message in messages.read_day(store, day.isoformat()).messages)
    return Message(os.urandom(10).hex(), when, f"note-{day}", "user", text, NOTE, order=earlier, written=time.time())


def set_title(store: Store, day: str, title: str) -> str:
    """Set a day's title, and freeze only that field. An empty title gives it back to the distiller."""
    title = " ".join(store.clean(files.valid_text(title)).split())
    if len(title) > LONGEST_TITLE:
        raise DaymemError(Phrase("A title may have {} characters; this one has {}.", LONGEST_TITLE, len(title)))
    with published(store):
        distill_offline(store, Plan())
        entry = entries.read_entry(store, day)
        if entry is None:
            raise DaymemError(Phrase("The diary has nothing for {0}. `daymem note {0} TEXT` starts the day.", day))
        if title:
            conversations = entries.read_conversations(store, day)
            private = private_sessions(read_rules(store), messages.read_day(store, day), conversations)
            without = frozenset(map(session_key, private)) | entry.departed
            entry = entry.with_edits_of(DayEntry(title=title, edited=("title",), edited_without=without))
        elif day in read_tombstones(store).summary_only:
            raise DaymemError(Phrase("Retention has dropped the talk of {}, so no title can be made from it.", day))
        elif "title" in entry.frozen:
            still_edited = tuple(name for name in entry.frozen if name != "title")
            entry = replace(entry, by="offline", digest="", edited=still_edited)
        store.commit(entries.entry_changes(store, day, entry))
        distill_offline(store, Plan())
    if title:
        return f"The title of {day} is yours now; the rest goes on changing."
    return f"{day} has its own title again."
