"""The index, a month at a time. A night therefore changes one month's file, however long the diary is."""

import io
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast

from daymem.core import files
from daymem.core.days import month_of
from daymem.core.errors import log
from daymem.core.project_names import NamedFolder, ProjectRef
from daymem.core.workers import Workers
from daymem.publish.built_files import BuiltFiles
from daymem.publish.days import gather_day
from daymem.publish.memo import Memo
from daymem.publish.output import put, put_twins
from daymem.publish.quotes import StoredQuote, day_quotes
from daymem.search.indexing import index_day
from daymem.search.postings import Encoder
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser
from daymem.site import paths, shards
from daymem.site.builds import build_hashes, content_hash
from daymem.site.conversations import dated
from daymem.site.day import card_extras, day_card
from daymem.site.folder import site_json
from daymem.site.shapes import Card, CardExtras, DatedConversation, FullCard, PublishedDay, SiteHead, SiteSettings
from daymem.store.catalog import Catalog
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.private import read_rules
from daymem.store.tombstones import read_tombstones

MONTHS_WORTH_WORKERS, BYTES_WORTH_WORKERS = 4, 1_500_000


class DayJob(NamedTuple):
    day: str
    stamp: str
    expired: bool
    folders: list[NamedFolder]  # of its projects


class MonthJob(NamedTuple):
    root: Path
    site: Path
    month: str
    days: list[DayJob]
    newest: bool
    is_intact: bool = False  # its files are as the last build left them

    @property
    def unit(self) -> str:
        return f"month/{self.month}"

    @property
    def key(self) -> str:
        return files.digest(self.days, self.newest)


class MonthDone(NamedTuple):
    written: list[str]
    problems: list[str]
    shard: bytes | None  # of the newest month, which is not written yet


class Months(NamedTuple):
    cards: list[FullCard]  # oldest first
    keys: dict[str, str]  # by month
    newest_shard: bytes  # for `index.json`, which is written last


@cache
def analyser() -> Analyser:
    return Analyser(load_tables()["words"])


def publish_months(
    store: Store, site: Path, stamps: dict[str, str], catalog: Catalog, built_files: BuiltFiles, workers: Workers
) -> Months:
    newest, summary_only, days = month_of(max(stamps, default="")), read_tombstones(store).summary_only, []
    for day, stamp in stamps.items():
        folders = [NamedFolder(*ref, name) for ref, name in catalog.names_on(day).items()]
        days.append(DayJob(day, stamp, day in summary_only, folders))
    jobs = [
        MonthJob(store.root, site, month, list(its_days), month == newest)
        for month, its_days in groupby(days, key=lambda one: month_of(one.day))
    ]
    stale = [
        job._replace(is_intact=bool(built_files.intact(job.unit))) for job in jobs if not _keep_month(job, built_files)
    ]
    shard = None
    results = workers.map(publish_month, stale, "Indexing", _are_worth_workers(stale))
    for job, done in zip(stale, results, strict=True):
        built_files.record(job.unit, job.key, done.written, done.problems)
        shard = done.shard or shard
    if shard is None:
        shard = (site / paths.INDEX).read_bytes() if jobs else shards.empty_shard()
    cards = []
    for job in jobs:
        with io.BytesIO(shard) if job.newest else (site / paths.month_index(job.month)).open("rb") as file:
            cards += shards.read_full_cards(file)
        for problem in built_files.findings(job.unit):
            log.warning("%s", problem)
    return Months(cards, {job.month: job.key for job in jobs}, shard)


def _are_worth_workers(jobs: list[MonthJob]) -> bool:
    """The newest month is left out of the size, since its memo spares most of its days."""
    talk = (job.root / "l3" / f"{one.day}.jsonl" for job in jobs if not job.newest for one in job.days)
    return len(jobs) >= MONTHS_WORTH_WORKERS or sum(files.size(path) or 0 for path in talk) >= BYTES_WORTH_WORKERS


def _keep_month(job: MonthJob, built_files: BuiltFiles) -> bool:
    """The newest month lives in `index.json`, so that file must be intact too, and made from this month."""
    if job.newest and not (built_files.intact("index") or "").startswith(job.key):
        return False
    return built_files.keep(job.unit, job.key)


@dataclass
class Gathered:
    """From some first days of a month."""

    days: int = 0
    written: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    extras: list[CardExtras] = field(default_factory=list)
    conversations: list[DatedConversation] = field(default_factory=list)
    quotes: dict[str, list[StoredQuote]] = field(default_factory=dict)
    encoder: Encoder = field(default_factory=Encoder)


def publish_month(job: MonthJob) -> MonthDone:
    """Write a month's day files, pictures, quotes and postings. The newest month's postings are returned instead."""
    store, memo = open_store(job.root), Memo(job.root if job.newest else None, "month")
    rules, (month, is_saved) = read_rules(store), _earlier_days(job, memo)
    for one in job.days[month.days :]:
        if job.newest and one == job.days[-1] and not is_saved:
            encoder = {"units": month.encoder.units, "groups": month.encoder.groups()}
            memo.keep(_key_of_first(job, month.days), vars(month) | {"encoder": encoder})
            memo.save()
        names = {ProjectRef(row.folder, row.repository): row.name for row in one.folders}
        if day := gather_day(store, job.site, one.day, one.expired, names, rules, month.problems):
            _add_day(month, day, job)
        month.days += 1
    conversations = site_json({"conversations": month.conversations})
    month.written.append(put(job.site, paths.month_conversations(job.month), conversations))
    month.written.append(put(job.site, paths.month_quotes(job.month), site_json(month.quotes)))
    shard = shards.encode_shard({"month": job.month, "days": month.cards}, month.extras, month.encoder.groups())
    if job.newest:
        return MonthDone(month.written, month.problems, shard)
    return MonthDone(month.written + put_twins(job.site, paths.month_index(job.month), shard), month.problems, None)


def _key_of_first(job: MonthJob, count: int) -> str:
    return files.digest(str(job.site), job.days[:count])


def _earlier_days(job: MonthJob, memo: Memo) -> tuple[Gathered, bool]:
    """What the last build gathered before its last day, if that holds; and whether it is all but this build's last."""
    for count in range(len(job.days) if job.is_intact else 0):
        if saved := memo.recall(_key_of_first(job, count)):
            return Gathered(**saved | {"encoder": Encoder(**saved["encoder"])}), count == len(job.days) - 1
    return Gathered(), False


def _add_day(month: Gathered, day: PublishedDay, job: MonthJob) -> None:
    data = site_json(day)
    month.written += put_twins(job.site, paths.day_file(day["date"]), data)
    is_growing = job.newest and day["date"] == job.days[-1].day and day["inProgress"]
    memo = Memo(job.root if is_growing else None, "terms")
    indexed = index_day(day["date"], day, analyser(), load_tables()["weights"], memo.get)
    memo.save()
    for _, terms in indexed:
        month.encoder.add(terms)
    month.cards.append(day_card(day, [unit for unit, _ in indexed]) | {"file": content_hash(data)})
    month.extras.append(card_extras(day))
    month.conversations += dated(day)
    month.quotes[day["date"]] = day_quotes(day)
    for picture in month.extras[-1]["pictures"]:
        month.written += [picture["path"], picture["thumb"]]


def publish_index(
    site: Path, months: Months, settings: SiteSettings, time_decay: float, built_files: BuiltFiles
) -> None:
    newest, *earlier = sorted(months.keys, reverse=True) or [""]
    earlier_files = [paths.month_index(month) for month in earlier]
    head = cast(SiteHead, {"files": earlier_files, "site": settings, **load_tables()})
    head["weights"] = {**head["weights"], "timeDecay": time_decay}
    build = build_hashes(site, months.cards)
    key = months.keys.get(newest, "") + files.digest(earlier, settings, time_decay, build)
    if not built_files.keep("index", key):
        written = put_twins(site, paths.SPARE_INDEX, shards.with_site_head(shards.empty_shard(), head))
        written += put_twins(site, paths.INDEX, shards.with_site_head(months.newest_shard, head | {"build": build}))
        built_files.record("index", key, written)
