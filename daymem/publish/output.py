"""Writing into a site."""

from pathlib import Path

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.shapes import PublishedDay


def put(site: Path, name: str, data: bytes) -> str:
    # Not flushed: after a power cut the next build sees from the file's stamp that it must write it again.
    files.write(site / name, data, site, durable=False)
    return name


def put_twins(site: Path, name: str, data: bytes) -> list[str]:
    """A JSON file, and the same bytes as a script."""
    return [put(site, paths.script_twin(name), b"daymemLoaded(" + data + b");\n"), put(site, name, data)]


def built_day(site: Path, day: str) -> PublishedDay:
    """A day that this build has written or kept."""
    folder = SiteFolder(site)
    if published := folder.read_day(day):
        return published
    raise DaymemError(f"{site}: {folder.faults[0]}. Something changed it during the build; run `daymem build` again.")
