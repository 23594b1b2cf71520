"""Joining a diary, and taking in another diary whole."""

from pathlib import Path
from typing import NamedTuple

from daymem.core.config import key_of
from daymem.operations.memory import require_writer
from daymem.operations.run import refresh
from daymem.store.folder import Store
from daymem.store.retention import Drop
from daymem.sync import adopt, device
from daymem.sync.adoption import Adoption


class Adopted(NamedTuple):
    messages: int  # new ones
    days: int  # in the diary now
    conflicts: list[str]  # the days on which both sides had written
    left_out: list[str]  # the days whose hand edit was not taken
    forgotten: int  # messages that have gone from here, since the other side had forgotten them
    excluded: int  # messages of this store that the diary excludes
    settings: list[str]  # the keys of the settings that have changed
    drop: Drop | None


def join(store: Store, site: Path) -> Path:
    """Join a diary, and return the one folder of its site that this device will write."""
    device.join(store, site)
    return device.own_folder(store)


def take_over(store: Store, site: Path, as_it_is: bool = False) -> Adopted:
    return _publish(store, adopt.take_over(store, site, as_it_is))


def merge(store: Store, other: Store) -> Adopted:
    require_writer(store)
    return _publish(store, adopt.merge_store(store, other))


def _publish(store: Store, adoption: Adoption) -> Adopted:
    refreshed = refresh(store)
    return Adopted(
        messages=adoption.intake.added,
        days=refreshed.days,
        conflicts=adoption.conflicts,
        left_out=adoption.left_out,
        forgotten=adoption.forgotten,
        excluded=adoption.excluded,
        settings=list(map(key_of, adoption.settings)),
        drop=refreshed.drop,
    )
