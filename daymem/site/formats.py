"""Opens a site with the reader of its format. A released format keeps its reader for good."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from daymem.core.errors import DaymemError
from daymem.site import paths
from daymem.site.folder import Fault, Problem, Unusable, check_format
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.monthly import Format1Index, Format2Index, Format3Index

READERS: dict[int, type[SiteIndex]] = {1: Format1Index, 2: Format2Index, 3: Format3Index}
# Every format's index begins like this, so that a reader can tell one that it does not know.
INDEX_START = rb'\{"format":(\d+),"month"'


def formats_found(site: Path) -> Iterator[int]:
    """That of the index, then that of its spare. During a sync they may differ, or be missing."""
    for name in (paths.INDEX, paths.SPARE_INDEX):
        with suppress(OSError), (site / name).open("rb") as file:
            if match := re.match(INDEX_START, file.read(40)):
                yield int(match[1])


def open_index(site: Path, unmerged: Unmerged | None = None) -> SiteIndex:
    problem: Problem = "is incomplete"
    for found in list(formats_found(site)):
        try:
            check_format(found, min(READERS), max(READERS))
            return READERS[found](site, unmerged or {})
        except Unusable as error:
            problem = error.problem
    if not (site / paths.INDEX).exists():
        raise DaymemError(f"There is no diary in {site}. Run `daymem run`, or name the folder with --site.")
    remedy = "Upgrade daymem." if problem == "is from a newer daymem" else "Let the sync finish, or run `daymem build`."
    raise DaymemError(f"{site}: {Fault(paths.INDEX, problem)}. {remedy}")
