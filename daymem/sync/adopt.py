"""Taking in another diary whole: from its site (`takeover`) or from its store (`merge`). Nothing is lost."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from daymem.core.checking import checked
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.exclusion import Exclusion
from daymem.core.private import Rule
from daymem.core.workers import track
from daymem.dictionary.entry_files import folder_entry_files
from daymem.publish.built_files import claim_days, claim_site
from daymem.site import paths
from daymem.site.day import day_pictures, restore_day
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex
from daymem.site.shapes import DiarySettings, PublishedDay, PublishedPin
from daymem.store import pins
from daymem.store.apply_tombstones import DayRecord
from daymem.store.catalog import read_catalog
from daymem.store.closed import adopt_closings, read_closings
from daymem.store.erase import read_record
from daymem.store.folder import SUFFIXES, Store
from daymem.store.merged import remember_merged
from daymem.store.messages import DayLog
from daymem.store.outbox import keep_change, waiting_changes
from daymem.store.periods import read_periods
from daymem.store.published import home_of, read_published
from daymem.store.reports import read_written, report_stamps
from daymem.store.tombstones import Tombstones, read_tombstones
from daymem.sync.adoption import Adoption
from daymem.sync.any_format import files_of_other_builds, index_of_any_format
from daymem.sync.diary_settings import adopt_settings, hide_excluded, settings_in_site


def take_over(store: Store, site: Path, as_it_is: bool = False) -> Adoption:
    """Restore everything that the site holds, and only then become its writer."""
    index = index_of_any_format(site)
    days = sorted({*index.cards, *paths.days_in(site)})
    news = index.read_sync_news()  # which notes a fault
    dictionary = index.read_dictionary()
    lacking = [problem for day in days if (problem := _what_is_lacking(index, day))]
    lacking = [*map(str, index.faults), *lacking]
    lacking += [f"{name} is of another build" for name in files_of_other_builds(index)]
    if lacking and not as_it_is:
        raise DaymemError(
            f"{site} has not fully arrived: {lacking[0]}. Let the sync finish first. "
            "If the rest will never come, add --as-it-is."
        )
    for problem in lacking:
        log.warning("%s.", problem)
    with store.lock():
        store.set_clock(index.clock)
        adoption = adoption_of_site(store, index, index.settings.get("private", []), heard=not lacking)
        adoption.look_ahead(filter(None, (site_record(index, day) for day in days)))
        theirs = settings_in_site(checked(DiarySettings, news["settings"]) if news and "settings" in news else None)
        if theirs.exclude:
            in_site: set[str] = set()
            for published in filter(None, map(partial(site_record, index), days)):
                in_site.update(item.id for item in published.log.everything)
            adoption.excluded = hide_excluded(store, Exclusion(theirs.exclude), in_site)
        adoption.settings = adopt_settings(store, theirs)
        for day in track(days, len(days), "Restoring"):
            if record := site_record(index, day):
                adoption.take_day(record)
        if work := index.read_work():
            adoption.take_periods(work["periods"])
            adopt_closings(store, work.get("closed", {}))
        for name in paths.reports_in(site):
            adoption.take_report(name, index.read_written(name))
        for pin in index.settings["pins"]:
            adoption.offer_pin(pin, "Pinned on the previous writer.")
        if dictionary:
            adoption.take_dictionary(dictionary["files"], trusted=False)
        claim_days(store, site, days)
        store.configure(site_dir=str(site.absolute()))
        store.identify(store.identity._replace(joined=False))
        replace(read_published(store), home=home_of(store)).save(store)
        claim_site(store, site)
    return adoption


def adoption_of_site(store: Store, folder: SiteFolder, rules: list[Rule], heard: bool) -> Adoption:
    news = folder.read_sync_news()
    theirs = Tombstones.from_json(news["forgotten"] if news else {}, folder.site / paths.SYNC)
    adoption = Adoption(store, folder.site, theirs, rules, heard, is_store=False)
    remember_merged(store, set(news["merged"]) if news else set())
    return adoption


def site_record(folder: SiteFolder, day: str) -> DayRecord | None:
    """A day of the site, in the store's shapes. None if its file is missing or damaged."""
    with suppress(BadInput, ValueError):
        if published := folder.read_day(day):
            checked(PublishedDay, published)
            restored = restore_day(published)
            log = DayLog(day, restored.messages, actions=restored.actions)
            return DayRecord(log, restored.entry, restored.conversations, restored.captions, published["expired"])
    return None


def _what_is_lacking(index: SiteIndex, day: str) -> str:
    """Empty if the day's file has the right shape and its pictures are there. The index notes a missing file."""
    published = index.read_day(day)
    if published is None:
        return ""
    try:
        restore_day(checked(PublishedDay, published))
    except (BadInput, ValueError) as error:
        return f"{paths.day_file(day)} is damaged ({error})"
    return "" if all(map(index.picture, day_pictures(published))) else f"a picture of {day} is missing"


def merge_store(store: Store, other: Store) -> Adoption:
    """Take in another store, which is only read."""
    days = other.day_stamps(*SUFFIXES)
    other.check_format()
    if other.root.resolve() == store.root.resolve() or not (days or other.identity.id):
        raise DaymemError(f"{other.root} is not another daymem store. Name the folder that holds l1/, l2/ and l3/.")
    with store.lock():
        tombstones = read_tombstones(other)
        adoption = Adoption(store, other.root, tombstones, read_catalog(other).rules.all, heard=True, is_store=True)
        adoption.look_ahead(read_record(other, day, tombstones) for day in days)
        for day in track(days, len(days), "Merging"):
            theirs = read_record(other, day, tombstones)
            for problem in theirs.log.problems:
                log.warning("Not merged: %s", problem)
            adoption.take_day(theirs)
        # Its retention would drop days of this store, and it has already done its work on its own.
        adoption.settings = adopt_settings(store, other.settings._replace(retention_days=0))
        adoption.take_periods(read_periods(other))
        for name in report_stamps(other):
            adoption.take_report(name, read_written(other, name))
        adopt_closings(store, read_closings(other))
        _merge_pins(adoption, other)
        for identity, change in waiting_changes(other).items():  # of a joined device; the next run applies them
            keep_change(store, identity, change)
        if other.dictionary_dir.resolve() != store.dictionary_dir.resolve() and (
            texts := folder_entry_files(other).texts()
        ):
            adoption.take_dictionary(texts, trusted=True)
    return adoption


def _merge_pins(adoption: Adoption, other: Store) -> None:
    store = adoption.store
    pinned, proposals, over = pins.pins(store), pins.proposals(store), []
    for proposal in pins.proposals(other).items:
        if not proposals.get(str(proposal["id"])) and not adoption.proposal_filter.catches(proposal):
            proposals.add(proposal)
    for pin in (pin for pin in pins.pins(other).items if not adoption.tombstones.holds_phrase(pin["text"])):
        try:
            pins.add_pin(store, pinned, pin["text"], str(pin.get("date", "")), pins.project_of(pin))
        except DaymemError:
            over.append(pin)
            # It would keep the pin from being offered again.
            if accepted := proposals.get(pins.pin_id(pin["text"], pins.project_of(pin))):
                proposals.remove(accepted)
    store.commit(pinned.changes() | proposals.changes())
    for pin in over:
        offered = PublishedPin(text=pin["text"], date=str(pin.get("date")), project=pins.project_of(pin))
        adoption.offer_pin(offered, "Pinned in the merged store; maxPinned was reached.")
