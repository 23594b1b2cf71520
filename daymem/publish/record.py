"""Notes in the store which of the person's own words a build has put into a site."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from daymem.core.errors import BadInput
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.store import pins
from daymem.store.captions import read_captions
from daymem.store.entries import read_entry
from daymem.store.folder import Store
from daymem.store.periods import read_periods
from daymem.store.published import edits_of, home_of, read_published


def remember_published(store: Store, site: Path, written: Collection[str]) -> None:
    """`written` are the files that the build has made again."""
    published = read_published(store)
    published.home = published.home or home_of(store)
    published.sites = list(dict.fromkeys([*published.sites, str(site)]))
    published.add(_own_words(store, site, written))
    published.save(store)


def _own_words(store: Store, site: Path, written: Collection[str]) -> Iterator[object]:
    for day in paths.days_among(written):
        with suppress(BadInput):
            yield from (caption.text for caption in read_captions(store, day).values())
            if entry := read_entry(store, day):
                yield from edits_of(day, entry).values()
    with suppress(BadInput):
        yield from (pin["text"] for pin in pins.pins(store).items)
    yield from read_periods(store).values()
    if paths.DICTIONARY in written and (copy := SiteFolder(site).read_dictionary()):
        yield from copy["files"].values()
