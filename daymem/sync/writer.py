"""The writer's side: merge what other devices have left under `devices/`, by id."""

import hashlib
import re
import shutil
from functools import partial
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.redact import redact_all
from daymem.core.shapes import Message
from daymem.ingest.intake import Intake, is_excluded
from daymem.ingest.logs import Reporter
from daymem.ingest.pictures import read_picture
from daymem.ingest.said import Picture
from daymem.store.folder import Store
from daymem.store.tombstones import read_tombstones
from daymem.sync.changes import apply_change
from daymem.sync.device import read_changes, read_messages


def device_folders(site: Path) -> list[Path]:
    return [Path(item) for item in files.list_folder(site / "devices") if re.fullmatch(r"[0-9a-f]{12}", item.name)]


def stored_pictures(media: Path, message: Message) -> list[Picture]:
    return [Picture(name, partial(read_picture, media / name)) for name in message.images]


def remember_merged(store: Store, ids: set[str]) -> set[str]:
    merged = {*files.read_disposable(store.root / "merged.json").get("ids", []), *ids}
    if merged:
        store.write("merged.json", files.pretty_json({"ids": sorted(merged)}))
    return merged


def merge_devices(store: Store) -> int:
    """Returns how many messages were new."""
    with store.lock():
        intake = Intake(store)
        for folder in device_folders(store.site):
            complete = _merge_messages(store, folder, intake)
            _merge_changes(store, folder, complete)
            if folder.name == store.identity["id"] and complete:  # left from before this store took over
                shutil.rmtree(folder, ignore_errors=True)
        return intake.added


def _merge_messages(store: Store, folder: Path, intake: Intake) -> bool:
    """Returns False if some message still waits for its pictures."""
    refused, complete = set(), True
    for day, messages in read_messages(folder).items():
        media = folder / "media" / day
        for message in messages:
            if is_excluded(message, store.settings.exclude):
                refused.add(message.id)
            elif all(_has_arrived(media / name) for name in message.images):
                intake.admit(message, stored_pictures(media, message), True, Reporter(folder), day)
            else:
                complete = False
    intake.flush()
    remember_merged(store, refused)
    return complete


def _has_arrived(picture: Path) -> bool:
    try:
        return hashlib.sha256(read_picture(picture)).hexdigest() == picture.stem
    except (BadInput, OSError):
        return False


def _merge_changes(store: Store, folder: Path, complete: bool) -> None:
    tombstones = read_tombstones(store)
    for identity, change in read_changes(folder, remember_merged(store, set())).items():
        if change.get("kind") == "caption" and not complete:
            continue
        try:
            if not tombstones.holds_phrase(files.compact_json(change), int(identity.partition("-")[0]) / 1e9):
                apply_change(store, redact_all(change) if store.settings.redact_secrets else change, synced=True)
        except (DaymemError, KeyError, TypeError, ValueError, AttributeError) as error:
            # It stays in the device's folder, so nothing is lost: a space that it needs may yet be confirmed.
            log.warning("%s: the change %s is not merged: %s", folder, identity, describe(error))
        else:
            remember_merged(store, {identity})
