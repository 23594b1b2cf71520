"""Opens a site of any release, to restore a store from it. The files of its days have kept their shape."""

from pathlib import Path

from daymem.core import files
from daymem.site import paths
from daymem.site.builds import BuildCheck
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index

FIRST_SITE_FORMAT = 1


def folder_of_any_format(site: Path) -> SiteFolder:
    return SiteFolder(site, FIRST_SITE_FORMAT)


def index_of_any_format(site: Path) -> SiteIndex:
    return open_index(site, oldest_format=FIRST_SITE_FORMAT)


def files_of_other_builds(index: SiteIndex) -> list[str]:
    """Format 1 has no hashes. All that it can show is how many messages each day should have."""
    if index.head.get("format") != FIRST_SITE_FORMAT:
        return BuildCheck(index).misfits()
    names = []
    for day in sorted({*index.cards, *paths.days_in(index.site)}):
        published = files.read_disposable(index.site / paths.day_file(day))
        if (
            day not in index.cards
            or not published
            or len(published.get("messages", ())) != index.cards[day]["messages"]
        ):
            names.append(paths.day_file(day))
    if index.faults:
        names.append("a file of the index")
    return names
