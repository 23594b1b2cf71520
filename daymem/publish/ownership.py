"""A site has one writer. A build takes over neither a foreign folder nor another store's days."""

import socket
from collections.abc import Iterable
from pathlib import Path

from daymem.core import files
from daymem.core.errors import DaymemError, Phrase
from daymem.site import paths
from daymem.site.index_files import formats_found
from daymem.site.shapes import SITE_FORMAT
from daymem.site.writer import WriterMark, read_writer
from daymem.store.folder import Store
from daymem.store.tombstones import read_tombstones

HARMLESS = ("desktop.ini", "thumbs.db", paths.DEVICES)


def check_site(store: Store, site: Path) -> None:
    """Raises unless this store may build into the folder."""
    if site.exists() and not site.is_dir():
        raise DaymemError(f"{site} is a file. Name a folder for the site.")
    writer, formats = read_writer(site), list(formats_found(site))
    if not writer and not formats and not _is_empty(site):
        raise DaymemError(Phrase("{} is not empty and is not a daymem site. Name an empty or new folder.", site))
    if max(formats, default=0) > SITE_FORMAT:
        raise DaymemError(Phrase("{} was built by a newer daymem. Upgrade daymem on this device.", site))
    if writer and writer.store != store.identity.id:
        raise DaymemError(
            Phrase(
                "The writer of {0} is another store, on the device {1}. To add this device's "
                'chats to that diary, run `daymem join "{0}"`; to take over, `daymem takeover "{0}"`.',
                site,
                repr(writer.host),
            )
        )


def _is_empty(folder: Path) -> bool:
    """Apart from what sync tools and file managers leave everywhere, and what a joined device has sent."""
    return all(item.name.startswith(".") or item.name.lower() in HARMLESS for item in files.list_folder(folder))


def check_days(store: Store, site: Path, foreign_files: Iterable[str], days: Iterable[str]) -> None:
    """Raises if a build would delete a day that this store never held. `foreign_files` are those it did not write."""
    lost = paths.days_among(foreign_files) - set(days)
    if lost:
        lost = lost - read_tombstones(store).emptied
    if lost:
        raise DaymemError(
            f"{site} has {len(lost)} day(s) that this store never held, such as {min(lost)}. "
            f'To restore them into this store, run `daymem takeover "{site}"`.'
        )


def claim_site(store: Store, site: Path) -> None:
    files.make_own_folder(site)
    files.write(site / paths.WRITER, files.pretty_json(WriterMark(store.identity.id, socket.gethostname())._asdict()))
