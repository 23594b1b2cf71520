"""A page before it is rendered, and writing into a site."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.hashes import own_hash, read_own_hash, with_own_hash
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
    return [put(site, paths.script_twin(name), b"daymemLoaded(" + data + b");\n"), put(site, name, data)]


class Indexed(NamedTuple):
    names: list[str]
    content_hash: str


def put_indexed(site: Path, name: str, data: bytes, with_twin: bool = True) -> Indexed:
    """Write a data file whose hash goes into the index. Until that is written, readers still need the old one."""
    data = with_own_hash(data)
    old_hash = read_own_hash(site / name)
    if old_hash != own_hash(data):
        (site / paths.PREVIOUS).mkdir(exist_ok=True)  # also for a new file: it tells readers why that is not indexed
        if old_hash:
            _keep(site, name, paths.previous_file(old_hash))
            _keep(site, paths.script_twin(name), paths.script_twin(paths.previous_file(old_hash)))
    return Indexed(put_twins(site, name, data) if with_twin else [put(site, name, data)], own_hash(data))


def _keep(site: Path, name: str, second_name: str) -> None:
    try:
        os.link(site / name, site / second_name)
    except (FileNotFoundError, FileExistsError):
        pass
    except OSError:  # a file system without hard links
        if (site / name).is_file():
            put(site, second_name, (site / name).read_bytes())


def built_day(site: Path, day: str) -> PublishedDay:
    """Read a day that this build has written or kept."""
    folder = SiteFolder(site)
    if published := folder.read_day(day):
        return published
    raise DaymemError(f"{site}: {folder.faults[0]}. Something changed it during the build; run `daymem build` again.")
