"""Joining a diary, merging what joined devices send, and taking in another diary whole."""

from pathlib import Path
from typing import NamedTuple

from daymem.core.changes import Change
from daymem.operations.change import apply_change, cleaned
from daymem.operations.memory import require_writer
from daymem.operations.run import refresh
from daymem.store.folder import Store
from daymem.sync import adopt, device, writer


class Adopted(NamedTuple):
    messages: int  # new ones
    days: int  # in the diary now
    conflicts: list[str]  # the days on which both sides had written


def join(store: Store, site: Path) -> Path:
    """Returns the one folder of the site that this device will write."""
    device.join(store, site)
    return device.own_folder(store)


def merge_devices(store: Store) -> int:
    """Returns how many messages were new."""

    def apply(change: Change) -> None:
        apply_change(store, cleaned(store, change), synced=True)

    return writer.merge_devices(store, apply)


def take_over(store: Store, site: Path) -> Adopted:
    return _publish(store, adopt.take_over(store, site))


def merge(store: Store, other: Store) -> Adopted:
    require_writer(store)
    return _publish(store, adopt.merge_store(store, other))


def _publish(store: Store, adoption: adopt.Adoption) -> Adopted:
    return Adopted(adoption.intake.added, refresh(store).days, adoption.conflicts)
