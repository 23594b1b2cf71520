"""Reads the `.writer` file of a site, which names the one store that builds it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.site import paths


class WriterMark(NamedTuple):
    store: str  # its id
    host: str


def read_writer(site: Path) -> WriterMark | None:
    """Return None if the site has no mark. Raises BadInput if it has one that cannot be read."""
    path = site / paths.WRITER
    if not path.exists():
        return None
    record = files.read_disposable(path)
    if not isinstance(record.get("store"), str):
        raise BadInput(f"{path} cannot be read. Let the sync finish; if this device is the writer, remove the file.")
    return WriterMark(record["store"], str(record.get("host", "")))


def known_writer(site: Path) -> WriterMark | None:
    """Like `read_writer`, but a damaged mark counts as none. A reader need not stop at it."""
    with suppress(BadInput):
        return read_writer(site)
    return None
