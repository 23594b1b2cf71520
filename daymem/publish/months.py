"""The index, a month at a time. A night therefore changes one month's file, however long the diary is."""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import log
from daymem.core.shapes import Json
from daymem.core.workers import Workers
from daymem.publish.days import gather_day, shelf_item
from daymem.publish.output import Ledger, put_twins, site_json
from daymem.search import shards
from daymem.search.postings import encode_groups
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser
from daymem.store.folder import Store

MONTHS_WORTH_WORKERS = 4


class MonthJob(NamedTuple):
    root: Path
    site: Path
    month: str
    days: list[tuple[str, str, bool]]  # with its stamp, and whether retention has dropped its level 3
    newest: bool

    @property
    def key(self) -> str:
        return files.digest(self.days, self.newest)


class Months(NamedTuple):
    cards: list[Json]  # level 1 and shelf of every day, oldest first
    keys: dict[str, str]  # by month
    newest_shard: bytes  # for `index.json`, which is written last


@cache
def analyser() -> Analyser:
    return Analyser(load_tables()["words"])


def publish_months(
    store: Store, site: Path, stamps: dict[str, str], expired: set[str], ledger: Ledger, workers: Workers
) -> Months:
    newest = max(stamps, default="")[:7]
    jobs = [
        MonthJob(store.root, site, month, [(day, stamps[day], day in expired) for day in days], month == newest)
        for month, days in groupby(stamps, key=lambda day: day[:7])
    ]
    index_key = ledger.intact("index") or ""
    reusable = [job for job in jobs if not job.newest or index_key.startswith(job.key)]
    stale = [job for job in jobs if not (job in reusable and ledger.keep(f"month/{job.month}", job.key))]
    shard = None
    for job, (names, problems, made) in zip(
        stale, workers.map(publish_month, stale, "Indexing", MONTHS_WORTH_WORKERS), strict=True
    ):
        ledger.record(f"month/{job.month}", job.key, names, problems)
        shard = made or shard
    if shard is None:
        shard = (site / "index.json").read_bytes() if jobs else shards.encode_shard({"month": "", "days": []}, [], {})
    cards = []
    for job in jobs:
        cards += _cards(shard) if job.newest else _cards(_first_lines(site / "index" / f"{job.month}.json"))
        for problem in ledger.note(f"month/{job.month}"):
            log.warning("%s", problem)
    return Months(cards, {job.month: job.key for job in jobs}, shard)


def _first_lines(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline() + file.readline()


def _cards(shard: bytes) -> list[Json]:
    return [card | item for card, item in zip(*shards.read_days(shard), strict=True)]


def publish_month(job: MonthJob) -> tuple[list[str], list[str], bytes | None]:
    """Write a month's day files, pictures and postings. The newest month's postings are returned instead."""
    store, names, cards, shelf, counts = Store(job.root), [], [], [], []
    problems: list[str] = []
    for date, _, expired in job.days:
        if day := gather_day(store, job.site, date, expired, problems):
            names += put_twins(job.site, f"data/{date}.json", site_json(day))
            terms, length = shards.count_day(day, analyser(), load_tables()["weights"])
            counts.append((int(date[8:]), terms))
            cards.append(shards.day_card(day, length))
            shelf.append(shelf_item(day))
            names += [picture[key] for picture in shelf[-1]["pictures"] for key in ("path", "thumb")]
    shard = shards.encode_shard({"month": job.month, "days": cards}, shelf, encode_groups(counts))
    if not job.newest:
        names += put_twins(job.site, f"index/{job.month}.json", shard)
    return names, problems, shard if job.newest else None


def publish_index(site: Path, months: Months, about: Json, time_decay: float, ledger: Ledger) -> None:
    """`about` is what readers need to know of the site: zone, language, pins."""
    tables, (newest, *earlier) = load_tables(), sorted(months.keys, reverse=True) or [""]
    shared = {"files": [f"index/{month}.json" for month in earlier], "site": about} | tables
    shared["weights"] = tables["weights"] | {"timeDecay": time_decay}
    key = months.keys.get(newest, "") + files.digest(shared["files"], about, time_decay)
    if not ledger.keep("index", key):
        spare = shards.encode_shard({"month": "", "days": []} | shared, [], {})
        head = {"month": newest, "days": shards.read_days(months.newest_shard)[0]} | shared
        names = put_twins(site, "index/spare.json", spare)
        ledger.record("index", key, names + put_twins(site, "index.json", shards.with_head(head, months.newest_shard)))
