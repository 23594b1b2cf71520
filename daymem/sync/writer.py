"""The writer's side: merge what other devices have left under `devices/`, by id."""

import hashlib
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from daymem.core import files
from daymem.core.changes import Change
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.shapes import Happening, Message
from daymem.ingest.intake import Intake, is_excluded
from daymem.ingest.logs import Reporter
from daymem.ingest.pictures import read_picture
from daymem.ingest.said import Picture
from daymem.site import paths
from daymem.store.arrivals import Arrival
from daymem.store.folder import Store
from daymem.store.merged import read_merged, remember_merged
from daymem.store.tombstones import read_tombstones
from daymem.sync.checking import CHANGE, checked
from daymem.sync.device import read_changes, read_sent


def device_folders(site: Path) -> list[Path]:
    return [Path(item) for item in files.list_folder(site / paths.DEVICES) if re.fullmatch(r"[0-9a-f]{12}", item.name)]


def stored_pictures(media: Path, one: Happening) -> list[Picture]:
    names = one.images if isinstance(one, Message) else []
    return [Picture(name, partial(read_picture, media / name)) for name in names]


def merge_devices(store: Store, apply: Callable[[Change], None]) -> int:
    """Returns how many messages were new."""
    with store.lock():
        intake = Intake(store)
        for folder in device_folders(store.site):
            complete = _merge_days(store, folder, intake)
            _merge_changes(store, folder, complete, apply)
            if folder.name == store.identity.id and complete:  # left from before this store took over
                shutil.rmtree(folder, ignore_errors=True)
        return intake.added


def _merge_days(store: Store, folder: Path, intake: Intake) -> bool:
    """Returns False if some message still waits for its pictures."""
    refused, complete = set(), True
    for sent in read_sent(folder):
        media = folder / "media" / sent.day
        arrived: list[Happening] = [*sent.messages, *sent.actions]
        for one in arrived:
            pictures = stored_pictures(media, one)
            if is_excluded(one, store.settings.exclude):
                refused.add(one.id)
            elif all(_has_arrived(media / picture.name) for picture in pictures):
                intake.admit(Arrival(one, copy=True), pictures, Reporter(folder), sent.day)
            else:
                complete = False
        for message in sent.hidden:
            intake.hide(message.id, message.time, message.reader)
    intake.flush()
    remember_merged(store, refused | intake.hidden)
    return complete


def _has_arrived(picture: Path) -> bool:
    try:
        return hashlib.sha256(read_picture(picture)).hexdigest() == picture.stem
    except (BadInput, OSError):
        return False


def _merge_changes(store: Store, folder: Path, complete: bool, apply: Callable[[Change], None]) -> None:
    tombstones = read_tombstones(store)
    for identity, record in read_changes(folder, read_merged(store)).items():
        if record.get("kind") == "caption" and not complete:
            continue
        sent_at = int(identity.partition("-")[0]) / 1e9  # the id starts with the time in nanoseconds
        try:
            if not tombstones.holds_phrase(files.compact_json(record), sent_at):
                apply(checked(CHANGE, record))
        except (DaymemError, ValueError) as error:
            # It stays in the device's folder, so nothing is lost: a space that it needs may yet be confirmed.
            log.warning("%s: the change %s is not merged: %s", folder, identity, describe(error))
        else:
            remember_merged(store, {identity})
