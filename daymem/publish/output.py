"""A page before it is rendered, and writing into a site."""

from pathlib import Path
from typing import Any

import msgspec

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.site.folder import SiteFolder
from daymem.site.shapes import PublishedDay

Context = dict[str, Any]  # what a template is given. Users have templates of their own, so a key never goes


class Page(msgspec.Struct):
    name: str
    template: str
    context: Context
    stamps: Context = {}  # short values that change whenever those long ones of the context do


def put(site: Path, name: str, data: bytes) -> str:
    # Not flushed: after a power cut the next build sees from the file's stamp that it must write it again.
    files.write(site / name, data, site, durable=False)
    return name


def put_twins(site: Path, name: str, data: bytes) -> list[str]:
    """Write a JSON file, and the same bytes as a script, since a page on file:// may load only scripts."""
    return [put(site, name.removesuffix(".json") + ".js", b"daymemLoaded(" + data + b");\n"), put(site, name, data)]


def built_day(site: Path, day: str) -> PublishedDay:
    """Read a day that this build has written or kept."""
    folder = SiteFolder(site)
    if published := folder.read_day(day):
        return published
    raise DaymemError(f"{site}: {folder.faults[0]}. Something changed it during the build; run `daymem build` again.")
