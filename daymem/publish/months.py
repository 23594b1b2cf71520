"""The index, a month at a time. A night therefore changes one month's file, however long the diary is."""

import io
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast

from daymem.core import files
from daymem.core.days import month_of
from daymem.core.errors import log
from daymem.core.workers import Workers
from daymem.publish.days import gather_day
from daymem.publish.ledger import Ledger
from daymem.publish.output import put, put_twins
from daymem.publish.quotes import StoredQuote, day_quotes
from daymem.search.indexing import index_day
from daymem.search.postings import encode_groups
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser
from daymem.site import paths, shards
from daymem.site.builds import build_hashes, content_hash
from daymem.site.conversations import dated
from daymem.site.day import card_extras, day_card
from daymem.site.folder import site_json
from daymem.site.shapes import DatedConversation, FullCard, SiteHead, SiteSettings
from daymem.store.folder import Store
from daymem.store.private import read_rules

MONTHS_WORTH_WORKERS = 4


class DayJob(NamedTuple):
    day: str
    stamp: str
    expired: bool


class MonthJob(NamedTuple):
    root: Path
    site: Path
    month: str
    days: list[DayJob]
    newest: bool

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
    store: Store, site: Path, stamps: dict[str, str], expired: set[str], ledger: Ledger, workers: Workers
) -> Months:
    newest = month_of(max(stamps, default=""))
    jobs = [
        MonthJob(store.root, site, month, [DayJob(day, stamps[day], day in expired) for day in days], month == newest)
        for month, days in groupby(stamps, key=month_of)
    ]
    stale = [job for job in jobs if not _keep_month(job, ledger)]
    shard = None
    for job, done in zip(stale, workers.map(publish_month, stale, "Indexing", MONTHS_WORTH_WORKERS), strict=True):
        ledger.record(job.unit, job.key, done.written, done.problems)
        shard = done.shard or shard
    if shard is None:
        shard = (site / paths.INDEX).read_bytes() if jobs else shards.empty_shard()
    cards = []
    for job in jobs:
        with io.BytesIO(shard) if job.newest else (site / paths.month_index(job.month)).open("rb") as file:
            cards += shards.read_full_cards(file)
        for problem in ledger.findings(job.unit):
            log.warning("%s", problem)
    return Months(cards, {job.month: job.key for job in jobs}, shard)


def _keep_month(job: MonthJob, ledger: Ledger) -> bool:
    """The newest month lives in `index.json`, so that file must be intact too, and made from this month."""
    if job.newest and not (ledger.intact("index") or "").startswith(job.key):
        return False
    return ledger.keep(job.unit, job.key)


def publish_month(job: MonthJob) -> MonthDone:
    """Write a month's day files, pictures, quotes and postings. The newest month's postings are returned instead."""
    store, written, cards, extras, counts = Store(job.root), [], [], [], []
    problems: list[str] = []
    conversations: list[DatedConversation] = []
    quotes: dict[str, list[StoredQuote]] = {}
    rules = read_rules(store)
    for one in job.days:
        day = gather_day(store, job.site, one.day, one.expired, rules, problems)
        if day is None:
            continue
        data = site_json(day)
        written += put_twins(job.site, paths.day_file(one.day), data)
        indexed = index_day(one.day, day, analyser(), load_tables()["weights"])
        counts += [terms for _, terms in indexed]
        cards.append(day_card(day, [unit for unit, _ in indexed]) | {"file": content_hash(data)})
        extras.append(card_extras(day))
        conversations += dated(day)
        quotes[one.day] = day_quotes(day)
        for picture in extras[-1]["pictures"]:
            written += [picture["path"], picture["thumb"]]
    written.append(put(job.site, paths.month_conversations(job.month), site_json({"conversations": conversations})))
    written.append(put(job.site, paths.month_quotes(job.month), site_json(quotes)))
    shard = shards.encode_shard({"month": job.month, "days": cards}, extras, encode_groups(counts))
    if job.newest:
        return MonthDone(written, problems, shard)
    return MonthDone(written + put_twins(job.site, paths.month_index(job.month), shard), problems, None)


def publish_index(site: Path, months: Months, settings: SiteSettings, time_decay: float, ledger: Ledger) -> None:
    newest, *earlier = sorted(months.keys, reverse=True) or [""]
    earlier_files = [paths.month_index(month) for month in earlier]
    head = cast(SiteHead, {"files": earlier_files, "site": settings, **load_tables()})
    head["weights"] = {**head["weights"], "timeDecay": time_decay}
    build = build_hashes(site, months.cards)
    key = months.keys.get(newest, "") + files.digest(earlier, settings, time_decay, build)
    if not ledger.keep("index", key):
        written = put_twins(site, paths.SPARE_INDEX, shards.with_site_head(shards.empty_shard(), head))
        written += put_twins(site, paths.INDEX, shards.with_site_head(months.newest_shard, head | {"build": build}))
        ledger.record("index", key, written)
