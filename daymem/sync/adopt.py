"""Taking in another diary whole: from its site (`takeover`) or from its store (`merge`). Nothing is lost."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.core.config import Settings, key_of
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.exclusion import Exclusion
from daymem.core.private import Rule
from daymem.core.workers import track
from daymem.dictionary.entry_files import folder_entry_files
from daymem.publish.built_files import claim_days, claim_site
from daymem.site import paths
from daymem.site.builds import BuildCheck
from daymem.site.day import day_pictures, restore_day
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.shapes import DiarySettings, PublishedDay, PublishedPin
from daymem.store import cache, catalog, erase, pins, reports, sync_records
from daymem.store.apply_tombstones import DayRecord
from daymem.store.arrivals import Arrivals, add_to_day
from daymem.store.folder import ALL_FOLDERS, Store
from daymem.store.messages import FOLDERS, DayLog, read_day
from daymem.store.state import editing_state
from daymem.store.tombstones import Tombstones, read_tombstones
from daymem.sync.adoption import Adoption
from daymem.sync.device import settings_in_site

FIRST_SITE_FORMAT = 1  # a store can be restored from a site of any release: its days' files have kept their shape


def take_over(store: Store, site: Path, as_it_is: bool = False) -> Adoption:
    """Restore everything that the site holds, and only then become its writer."""
    index = open_index(site, oldest_format=FIRST_SITE_FORMAT)
    days = sorted({*index.cards, *paths.days_in(site)})
    news = index.read_sync_news()  # which notes a fault
    dictionary = index.read_dictionary()
    lacking = [problem for day in days if (problem := _what_is_lacking(index, day))]
    lacking = [*map(str, index.faults), *lacking]
    lacking += [f"{name} is of another build" for name in files_of_other_builds(index)]
    if lacking and not as_it_is:
        advice = "Let the sync finish first. If the rest will never come, add --as-it-is."
        raise DaymemError(f"{site} has not fully arrived: {lacking[0]}. {advice}")
    for problem in lacking:
        log.warning("%s.", problem)
    with store.lock():
        store.set_clock(index.clock)
        adoption = adoption_of_site(store, index, index.settings.get("private", []), heard=not lacking)
        adoption.look_ahead(site_records(index, days))
        settings = files.checked(DiarySettings, news["settings"]) if news and "settings" in news else None
        theirs = settings_in_site(settings)
        if theirs.exclude:
            in_site: set[str] = set()
            for published in site_records(index, days):
                in_site.update(item.id for item in published.log.everything)
            adoption.result.excluded = hide_excluded(store, Exclusion(theirs.exclude), in_site)
        adoption.result.settings = adopt_settings(store, theirs)
        for record in site_records(index, track(days, len(days), "Restoring")):
            adoption.take_day(record)
        if work := index.read_work():
            adoption.take_periods(work["periods"])
            pins.adopt_closings(store, work.get("closed", {}))
        for name in paths.reports_in(site):
            adoption.take_report(name, index.read_written(name))
        for pin in index.settings["pins"]:
            adoption.offer_pin(pin, "Pinned on the previous writer.")
        if dictionary:
            adoption.take_dictionary(dictionary["files"], trusted=False)
        claim_days(store, site, days)
        store.configure(site_dir=str(site.absolute()))
        store.identify(store.identity._replace(joined=False))
        msgspec.structs.replace(sync_records.read_published(store), home=sync_records.home_of(store)).save(store)
        claim_site(store, site)
    return adoption


def adoption_of_site(store: Store, folder: SiteFolder, rules: list[Rule], heard: bool) -> Adoption:
    news = folder.read_sync_news()
    theirs = Tombstones.from_json(news["forgotten"] if news else {}, folder.site / paths.SYNC)
    adoption = Adoption(store, folder.site, theirs, rules, heard, is_store=False)
    sync_records.remember_merged(store, set(news["merged"]) if news else set())
    return adoption


def site_records(folder: SiteFolder, days: Iterable[str]) -> Iterator[DayRecord]:
    """Yield the site's days in the store's shapes, apart from those whose file is missing or damaged."""
    for day in days:
        with suppress(BadInput, ValueError):
            if published := folder.read_day(day):
                files.checked(PublishedDay, published)
                restored = restore_day(published)
                log = DayLog(day, restored.messages, actions=restored.actions)
                yield DayRecord(log, restored.entry, restored.conversations, restored.captions, published["expired"])


def _what_is_lacking(index: SiteIndex, day: str) -> str:
    """Empty if the day's file has the right shape and its pictures are there. The index notes a missing file."""
    published = index.read_day(day)
    if published is None:
        return ""
    try:
        restore_day(files.checked(PublishedDay, published))
    except (BadInput, ValueError) as error:
        return f"{paths.day_file(day)} is damaged ({error})"
    return "" if all(map(index.picture, day_pictures(published))) else f"a picture of {day} is missing"


def merge_store(store: Store, other: Store) -> Adoption:
    """Take in another store, which is only read."""
    days = other.day_stamps(*ALL_FOLDERS)
    other.check_format()
    if other.root.resolve() == store.root.resolve() or not (days or other.identity.id):
        raise DaymemError(f"{other.root} is not another daymem store. Name the folder that holds l1/, l2/ and l3/.")
    with store.lock():
        tombstones = read_tombstones(other)
        rules = catalog.read_catalog(other).rules.all
        adoption = Adoption(store, other.root, tombstones, rules, heard=True, is_store=True)
        adoption.look_ahead(erase.read_record(other, day, tombstones) for day in days)
        for day in track(days, len(days), "Merging"):
            theirs = erase.read_record(other, day, tombstones)
            for problem in theirs.log.problems:
                log.warning("Not merged: %s", problem)
            adoption.take_day(theirs)
        # Its retention would drop days of this store, and it has already done its work on its own.
        adoption.result.settings = adopt_settings(store, other.settings._replace(retention_days=0))
        adoption.take_periods(reports.read_periods(other))
        for name in reports.report_stamps(other):
            adoption.take_report(name, reports.read_written(other, name))
        pins.adopt_closings(store, pins.read_closings(other))
        _merge_pins(adoption, other)
        for identity, change in sync_records.waiting_changes(other).items():  # the next run applies them
            sync_records.keep_change(store, identity, change)
        is_same_dictionary = other.dictionary_dir.resolve() == store.dictionary_dir.resolve()
        if not is_same_dictionary and (texts := folder_entry_files(other).texts()):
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


def files_of_other_builds(index: SiteIndex) -> list[str]:
    """Format 1 has no hashes. All that it can show is how many messages each day should have."""
    if index.head.get("format") != FIRST_SITE_FORMAT:
        return BuildCheck(index).misfits()
    names = []
    for day in sorted({*index.cards, *paths.days_in(index.site)}):
        published = files.read_disposable(index.site / paths.day_file(day))
        card = index.cards.get(day)
        if not (published and card and len(published.get("messages", ())) == card["messages"]):
            names.append(paths.day_file(day))
    if index.faults:
        names.append("a file of the index")
    return names


def adopt_settings(store: Store, theirs: Settings) -> list[str]:
    """Merge another diary's settings so that both keep their protection. Returns the keys of those that changed."""
    ours = store.settings
    retentions = [days for days in (ours.retention_days, theirs.retention_days) if days]
    exclude = ours.exclude + theirs.exclude
    implied = set(Exclusion(exclude).repositories) - set(ours.exclude)
    merged = {
        "exclude": tuple(pattern for pattern in dict.fromkeys(exclude) if pattern not in implied),
        "redact_secrets": ours.redact_secrets or theirs.redact_secrets,
        "retention_days": min(retentions, default=0),
        "project_names": tuple(dict.fromkeys(ours.project_names + theirs.project_names)),
    }
    changes = {name: value for name, value in merged.items() if value != getattr(ours, name)}
    if changes:
        store.configure(**changes)
    with editing_state(store) as state:
        state.cutoff = ""  # retention meets days that it has not seen, so a large drop must be confirmed again
    return list(map(key_of, changes))


def hide_excluded(store: Store, exclusion: Exclusion, in_site: set[str]) -> int:
    """Hide what the diary excludes and does not have yet, so that it stays out of the site. Counts the messages."""
    summary_only = read_tombstones(store).summary_only
    count = 0
    for day in store.day_stamps(*FOLDERS):
        log = read_day(store, day).only(lambda item: item.id not in in_site and exclusion.covers(item))
        if not log.is_empty:
            to_hide = DayLog(day, hidden=log.messages, hidden_actions=log.actions).to_hide
            cache.remove_talk(store.root, [day])
            add_to_day(store, day, Arrivals(to_hide=to_hide, are_excluded=day not in summary_only))
            count += len(log.messages)
    return count
