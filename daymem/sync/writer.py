"""The writer's side: merge what other devices have left under `devices/`, by id."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from daymem.core import files
from daymem.core.changes import Change
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.pictures import picture_hash
from daymem.core.shapes import Json, Message, MessageOrAction
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.ingest.parsed_messages import Picture
from daymem.ingest.pictures import read_picture
from daymem.site import paths
from daymem.store.arrivals import Arrival
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.merged import read_merged, remember_merged
from daymem.store.messages import read_day
from daymem.store.outbox import drop_change, read_changes, waiting_changes
from daymem.store.private import PRIVATE_FILE, adopt_rules
from daymem.store.tombstones import TOMBSTONES_FILE, read_tombstones
from daymem.sync.checking import CHANGE, TOMBSTONES, checked
from daymem.sync.device import is_forgotten_change, own_folder, read_sent


def device_folders(site: Path) -> list[Path]:
    return [Path(item) for item in files.list_folder(site / paths.DEVICES) if re.fullmatch(r"[0-9a-f]{12}", item.name)]


def stored_pictures(media: Path, one: MessageOrAction) -> list[Picture]:
    names = one.images if isinstance(one, Message) else []
    return [Picture(name, partial(read_picture, media / name)) for name in names]


def merge_devices(store: Store, apply: Callable[[Change], None]) -> int:
    """Returns how many messages were new."""
    with store.lock():
        for folder in device_folders(store.site):
            _merge_rules(store, folder)
            _merge_tombstones(store, folder)
        intake = Intake(store)
        for folder in device_folders(store.site):
            complete, refused = _merge_days(store, folder, intake)
            remember_merged(store, refused)
            _apply_changes(store, _changes_in_order(store, folder, complete), apply)
            if folder.name == store.identity.id and complete:  # left from before this store took over
                shutil.rmtree(folder, ignore_errors=True)
        _apply_changes(store, waiting_changes(store), apply)  # so are these
        for identity in waiting_changes(store).keys() & read_merged(store):
            drop_change(store, identity)
        return intake.added


def take_back_sent(store: Store) -> None:
    """For a joined device that was restored from a backup: its folder may hold the last copy of later chats."""
    folder = own_folder(store)
    _merge_rules(store, folder)
    for sent in read_sent(folder):
        if {one.id for one in sent.everything} - {one.id for one in read_day(store, sent.day).everything}:
            _merge_days(store, folder, Intake(store))
            return


def _merge_rules(store: Store, folder: Path) -> None:
    with suppress(BadInput):  # it has only half arrived
        if isinstance(rules := files.read_json(folder / PRIVATE_FILE), list):
            adopt_rules(store, rules)


def _merge_tombstones(store: Store, folder: Path) -> None:
    with suppress(BadInput, ValueError):  # it has only half arrived
        if record := files.read_json(folder / TOMBSTONES_FILE):
            adopt_tombstones(store, checked(TOMBSTONES, record).of_things_said())


def _merge_days(store: Store, folder: Path, intake: Intake) -> tuple[bool, set[str]]:
    """Returns False if some message still waits for its pictures, and the ids that this store does not want."""
    refused, complete = set(), True
    for sent in read_sent(folder):
        media = folder / "media" / sent.day
        arrived: list[MessageOrAction] = [*sent.messages, *sent.actions]
        for one in arrived:
            pictures = stored_pictures(media, one)
            if intake.exclusion.covers(one):
                refused.add(one.id)
            elif all(_has_arrived(media / picture.name) for picture in pictures):
                intake.admit(Arrival(one, copy=True, from_store=True), pictures, Reporter(folder), sent.day)
            else:
                complete = False
        for message in sent.hidden:
            intake.hide(message.id, message.time, message.reader)
    intake.flush()
    return complete, refused | intake.hidden


def _has_arrived(picture: Path) -> bool:
    try:
        return picture_hash(read_picture(picture)) == picture.stem
    except (BadInput, OSError):
        return False


def _changes_in_order(store: Store, folder: Path, complete: bool) -> dict[str, Json]:
    """Up to the first whose forerunner has not arrived. A caption waits for the pictures."""
    known, changes = read_merged(store) | {""}, {}
    for identity, record in read_changes(folder / "changes").items():
        if identity not in known and str(record.get("after", "")) not in known:
            break
        known.add(identity)
        if complete or record.get("kind") != "caption":
            changes[identity] = record
    return changes


def _apply_changes(store: Store, changes: dict[str, Json], apply: Callable[[Change], None]) -> None:
    tombstones, merged = read_tombstones(store), read_merged(store)
    for identity, record in changes.items():
        if identity in merged:
            continue
        try:
            if not is_forgotten_change(identity, record, tombstones):
                apply(checked(CHANGE, record))
        except (DaymemError, ValueError) as error:
            # It stays with the device, so nothing is lost: a space that it needs may yet be confirmed.
            log.warning("The change %s from another device is not merged: %s", identity, describe(error))
        else:
            remember_merged(store, {identity})
