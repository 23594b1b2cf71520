"""Writing into a site."""

from pathlib import Path
from typing import cast

from daymem.core import files
from daymem.site import paths
from daymem.site.shapes import PublishedDay


def put(site: Path, name: str, data: bytes) -> str:
    # Not flushed to disk: after a power cut the ledger sees what is wrong, and the next build mends it.
    files.write(site / name, data, site, durable=False)
    return name


def put_twins(site: Path, name: str, data: bytes) -> list[str]:
    """A JSON file, and the same bytes as a script."""
    return [put(site, paths.script_twin(name), b"daymemLoaded(" + data + b");\n"), put(site, name, data)]


def built_day(site: Path, day: str) -> PublishedDay:
    """A day that this build has written or kept."""
    return cast(PublishedDay, files.read_json(site / paths.day_file(day)))
