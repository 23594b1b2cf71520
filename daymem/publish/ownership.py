"""A site has one writer, named in `.writer`. A build takes over neither a foreign folder nor another store's days."""

import re
import socket
from collections.abc import Iterable
from pathlib import Path

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.shapes import SITE_FORMAT
from daymem.store.folder import Store
from daymem.store.state import load_state
from daymem.store.tombstones import read_tombstones

WRITER = ".writer"
HARMLESS = ("desktop.ini", "thumbs.db")


def site_format(site: Path) -> int | None:
    """The format of the diary in a folder, or None if it holds none."""
    for name in ("index.json", "index/spare.json"):
        if (site / name).is_file():
            with (site / name).open("rb") as file:
                if match := re.match(rb'\{"format":(\d+),"month"', file.read(40)):
                    return int(match[1])
    return None


def check_site(store: Store, site: Path) -> None:
    """Raises unless this store may build into the folder."""
    writer, found = files.read_disposable(site / WRITER), site_format(site)
    names = [item.name for item in files.list_folder(site)]
    if site.exists() and not site.is_dir():
        raise DaymemError(f"{site} is a file. Name a folder for the site.")
    if found is None and WRITER not in names and any(n[0] != "." and n.lower() not in HARMLESS for n in names):
        raise DaymemError(f"{site} is not empty and is not a daymem site. Name an empty or new folder.")
    if (found or 0) > SITE_FORMAT:
        raise DaymemError(f"{site} was built by a newer daymem. Upgrade daymem on this device.")
    if writer.get("store", store.identity["id"]) != store.identity["id"]:
        raise DaymemError(
            f"The writer of {site} is another store, on the device {writer.get('host')!r}. To add this device's "
            f'chats to that diary, run `daymem join "{site}"`; to take over, `daymem takeover "{site}"`.'
        )


def check_days(store: Store, site: Path, site_files: Iterable[str], days: Iterable[str]) -> None:
    lost = {name[5:15] for name in site_files if re.fullmatch(r"data/[\d-]{10}\.json", name)} - set(days)
    if lost and (lost := lost - load_state(store).days.keys() - read_tombstones(store).emptied):
        raise DaymemError(
            f"{site} has {len(lost)} day(s) that this store never held, such as {min(lost)}. "
            f'To restore them into this store, run `daymem takeover "{site}"`.'
        )


def claim_site(store: Store, site: Path) -> None:
    site.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write(site / WRITER, files.pretty_json({"store": store.identity["id"], "host": socket.gethostname()}))
