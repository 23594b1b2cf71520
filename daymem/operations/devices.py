"""Joining a diary, and taking in another diary whole."""

from pathlib import Path

from msgspec.structs import replace

from daymem.operations.memory import require_writer
from daymem.operations.run import refresh
from daymem.store.folder import Store
from daymem.sync import adopt, device
from daymem.sync.adoption import Adopted as Adopted  # the command line may not import from `sync`
from daymem.sync.adoption import Adoption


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
    return replace(adoption.result, messages=adoption.intake.added, days=refreshed.days, drop=refreshed.drop)
