"""The only ways that messages and actions leave the store: tombstones, and retention."""

from collections.abc import Collection
from datetime import date, timedelta

from daymem.core import files
from daymem.store.entries import distilled_paths
from daymem.store.folder import HIDDEN, Store
from daymem.store.messages import (
    FOLDERS,
    FOLDERS_WITH_HIDDEN,
    DayLog,
    read_day,
    remove_empty_media_folders,
    unused_pictures,
)
from daymem.store.tombstones import Tombstones, read_tombstones


def chunk_deletions(store: Store, day: str) -> dict[str, bytes | None]:
    return dict.fromkeys(files.stamp_tree(store.root / "cache" / "chunks" / day, f"cache/chunks/{day}/"))


def erase_from_day(store: Store, log: DayLog, tombstones: Tombstones) -> dict[str, bytes | None]:
    """The changes that take covered messages and actions out of a day, with all that was made from them."""
    kept = log.only(lambda one: not tombstones.covers(one))
    for one in kept.everything:
        tombstones.scrub(one)
    if kept == log:
        return {}
    changes = kept.changes(log.in_progress) | chunk_deletions(store, log.day) | unused_pictures(store, log, kept)
    if len(kept.everything) < len(log.everything) and log.day not in tombstones.expired:
        changes |= dict.fromkeys(distilled_paths(log.day))
        if kept.is_empty:
            tombstones.emptied.add(log.day)
    return changes


def adopt_tombstones(store: Store, arrived: Tombstones) -> None:
    """Forget here what was forgotten elsewhere."""
    with store.lock():
        tombstones = read_tombstones(store)
        before = tombstones.to_json()
        tombstones.merge(arrived)
        if tombstones.to_json() != before:
            changes: dict[str, bytes | None] = {}
            for day in store.day_stamps(*FOLDERS_WITH_HIDDEN):
                changes |= erase_from_day(store, read_day(store, day), tombstones)
            store.commit(tombstones.changes() | changes)
            remove_empty_media_folders(store)


def apply_retention(store: Store, spared: Collection[str]) -> None:
    """Drop level 3 and the pictures of days older than `retentionDays`, once they have a summary. Notes stay."""
    days = store.day_stamps(*FOLDERS) if store.settings.retention_days else {}
    if not days:
        return
    # A clock that has jumped ahead must not empty the diary, so age counts from the newest day if that is earlier.
    cutoff = min(store.today(), date.fromisoformat(max(days))) - timedelta(store.settings.retention_days)
    with store.lock():
        tombstones = read_tombstones(store)
        summarised = store.day_stamps("l1").keys() & days
        only_hidden = store.day_stamps(HIDDEN).keys() - days
        old = [day for day in summarised | only_hidden if day < cutoff.isoformat() and day not in spared]
        tombstones.expired |= set(old)
        changes = tombstones.changes()
        for day in old:
            changes |= erase_from_day(store, read_day(store, day), tombstones)
        store.commit(changes)
        remove_empty_media_folders(store)
