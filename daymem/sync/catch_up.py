"""A site can be ahead of its own store: the store was restored from a backup, or a copy of it has built there.

So a build overwrites no file that it did not leave as it is, without first taking in what that holds.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, log
from daymem.publish.built_files import claim_days, last_stamps
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.index_files import open_index
from daymem.site.writer import known_writer
from daymem.store.entries import read_entry
from daymem.store.folder import Store
from daymem.store.pins import adopt_closings
from daymem.store.sync_records import Published, edits_of, read_published

WATCHED = (paths.INDEX, paths.SYNC, paths.DICTIONARY, paths.PROJECTS)


def is_own_site(store: Store, site: Path) -> bool:
    writer = known_writer(site)
    return writer is not None and writer.store == store.identity.id


def catch_up(store: Store, site: Path) -> bool:
    """Take in the site's files that this store did not write, and return whether there were any. Hold the lock."""
    changed = _changed_files(store, site) if is_own_site(store, site) else []
    if not changed:
        return False
    from daymem.sync import adopt  # which an ordinary build need not wait for

    folder = SiteFolder(site, adopt.FIRST_SITE_FORMAT)
    published = read_published(store)
    index = None
    with suppress(DaymemError):  # a damaged index is what a build mends
        index = open_index(site, oldest_format=adopt.FIRST_SITE_FORMAT)
    is_one_build = index is not None and not adopt.files_of_other_builds(index)
    adoption = adopt.adoption_of_site(store, folder, index.settings.get("private", []) if index else [], is_one_build)
    days = sorted(paths.days_among(changed))
    adoption.look_ahead(adopt.site_records(folder, days))
    taken = []
    for record in adopt.site_records(folder, days):
        day = record.log.day
        record.entry = record.entry and _without_published_edits(day, record.entry, published)
        record.captions = {key: caption for key, caption in record.captions.items() if not published.has(caption.text)}
        adoption.take_day(record, prefer_theirs=_has_only_published_edits(store, day, published))
        taken.append(day)
    claim_days(store, site, taken)
    if is_one_build and (work := folder.read_work()):
        adoption.take_periods({name: text for name, text in work["periods"].items() if not published.has(text)})
        adopt_closings(store, work.get("closed", {}))
    # A report may tell of days that were not looked at here, so the site must have heard of all that is forgotten.
    for name in paths.reports_in(site) if is_one_build and not adoption.tombstones.forgets_anything else ():
        if paths.written_report(name) in changed:
            adoption.take_report(name, folder.read_written(name))
    if published.home:  # or nothing tells what the person has since unpinned or deleted
        for pin in index.settings["pins"] if index else ():
            if not published.has(pin["text"]):
                adoption.offer_pin(pin, "Pinned in the site, and not in this store.")
        if copy := folder.read_dictionary():
            news = {path: text for path, text in copy["files"].items() if not published.has(text)}
            adoption.take_dictionary(news, trusted=False)
    if adoption.intake.added or adoption.had_new_tombstones:
        log.warning(
            "%s was ahead of this store, which has now taken in %d message(s) and what was forgotten. If this store is "
            'a copy and the original still runs, use `daymem join "%s"` here.',
            *(site, adoption.intake.added, site),
        )
    return True


def _changed_files(store: Store, site: Path) -> list[str]:
    reports = map(paths.written_report, paths.reports_in(site))
    stamps = {name: files.stamp(site / name) for name in (*WATCHED, *reports)}
    listed = files.list_folder(site / "data")
    stamps |= {f"data/{item.name}": files.stamp(item) for item in listed if item.name.endswith(".json")}
    written = last_stamps(store, site)
    return [name for name, stamp in stamps.items() if stamp and stamp != written.get(name)]


def _without_published_edits(day: str, entry: DayEntry, published: Published) -> DayEntry | None:
    """Leave out the edits that this store once published: they are older than whatever it has now."""
    news = tuple(name for name, edit in edits_of(day, entry).items() if not published.has(edit))
    return entry if news == entry.frozen else replace(entry, by="offline", edited=news).edits_alone()


def _has_only_published_edits(store: Store, day: str, published: Published) -> bool:
    with suppress(BadInput):
        entry = read_entry(store, day)
        return entry is None or all(map(published.has, edits_of(day, entry).values()))
    return False
