"""`daymem status`: where things stand and what to do next; with `--check`, whether store and site are sound."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from typing_extensions import TypedDict

from daymem.core import config
from daymem.core.errors import BadInput, DaymemError
from daymem.core.pictures import picture_hash
from daymem.distill.agents import billing_warning
from daymem.distill.progress import MOST_FAILED_RUNS, DayStatus, Progress, window_start
from daymem.hosts.registry import HOSTS
from daymem.ingest.discover import Finder
from daymem.ingest.sources import PROGRAMS
from daymem.publish.built_files import BuiltFiles
from daymem.site import paths
from daymem.site.index_files import open_index
from daymem.site.writer import known_writer, read_writer
from daymem.store import pins
from daymem.store.entries import read_entry
from daymem.store.folder import Store
from daymem.store.messages import read_captions, read_day
from daymem.store.private import read_rules
from daymem.store.state import Failure, failures, read_failure, read_state
from daymem.store.sync_records import read_merged
from daymem.store.tombstones import read_tombstones

PLUGIN_FAILURE = "daymem/failure.json"  # in the DSH home: what the plugin saw when Python could not answer
REREAD = "run `daymem ingest --again`, which reads the logs again."


class SourceStatus(TypedDict):
    name: str
    path: str
    logs: int
    used: bool


class HostStatus(TypedDict):
    name: str
    state: str  # connected, broken, or absent: it is on this machine, and not connected
    detail: str


class FailedDay(TypedDict):
    date: str
    runs: int
    error: str


class Tokens(TypedDict):
    today: int
    budget: int
    total: int


class Status(TypedDict):
    """What `status --json` prints."""

    store: str
    site: str
    built: bool
    joined: bool
    writer: str | None
    timeZone: str
    distiller: str
    sources: list[SourceStatus]
    hosts: list[HostStatus]
    days: int
    statuses: dict[DayStatus, list[str]]
    watermark: str
    failed: list[FailedDay]
    tokens: Tokens
    failures: dict[str, Failure]
    pins: int
    proposals: int
    next: list[str]


def status(store: Store) -> Status:
    progress = Progress(store)
    state = progress.state
    days = store.day_stamps()
    by_status: dict[DayStatus, list[str]] = {}
    for day in days:
        by_status.setdefault(progress.status(day), []).append(day)
    failed = []
    for day in by_status.get("failed", []):
        attempts = progress.attempts(day)
        failed.append(FailedDay(date=day, runs=attempts.failures, error=attempts.error))
    writer = known_writer(store.site)
    joined = _is_joined(store)
    total = sum(spending.tokens for spending in state.spent.values())
    report = Status(
        store=str(store.root),
        site=str(store.site),
        built=(store.site / paths.INDEX).is_file(),
        joined=joined,
        writer=writer.host if writer else None,
        timeZone=store.settings.zone.key,
        distiller=store.settings.distiller,
        sources=list(_sources(store)),
        hosts=list(_hosts(store)),
        days=len(days),
        statuses={} if joined else by_status,
        watermark=state.watermark,
        failed=failed,
        tokens=Tokens(today=state.spent_on(store.today()), budget=store.settings.daily_token_budget, total=total),
        failures=failures(store),
        pins=0,
        proposals=0,
        next=[],
    )
    if (plugin := config.dsh_home() / PLUGIN_FAILURE).is_file():
        report["failures"]["DSH plugin"] = read_failure(plugin)
    with suppress(BadInput):  # `--check` names the file
        report["pins"], report["proposals"] = len(pins.pins(store).items), len(pins.waiting(store))
    report["next"] = list(_advice(store, report))
    return report


def _is_joined(store: Store) -> bool:
    try:
        return store.joined
    except BadInput:  # `--check` names the file
        return False


def _sources(store: Store) -> Iterator[SourceStatus]:
    """Yields the sources in the settings, then the other programs that have logs here."""
    used = [source.lower() for source in store.settings.sources]
    unused = [program.name for program in PROGRAMS if program.name not in used]
    for source in [*store.settings.sources, *unused]:
        path, logs = Finder(store, PROGRAMS).source_logs(source)
        if logs or source.lower() in used:
            yield SourceStatus(name=source, path=str(path), logs=len(logs), used=source.lower() in used)


def _hosts(store: Store) -> Iterator[HostStatus]:
    for name, host in HOSTS.items():
        state, detail = host.connection(store)
        if state != "absent" or host.is_present():
            yield HostStatus(name=name, state=state, detail=detail)


def _advice(store: Store, report: Status) -> Iterator[str]:
    pending = report["statuses"].get("pending", [])
    start = window_start(store)
    if not report["built"] or (pending and (report["distiller"] == "offline" or pending[-1] >= start)):
        yield "`daymem run` brings the diary up to date."
    if not report["days"] and not any(source["logs"] for source in report["sources"]):
        yield "No chats yet. `daymem setup` finds your agents, `daymem ingest FILE` takes an export."
    if unused := [source["name"] for source in report["sources"] if not source["used"]]:
        yield f"`daymem config set sources {','.join([*store.settings.sources, *unused])}` adds {' and '.join(unused)}."
    for host in report["hosts"]:
        if host["state"] != "connected":
            yield f"`daymem install {host['name']}` connects {HOSTS[host['name']].label}."
    if report["distiller"] != "offline" and pending and pending[0] < start:
        yield "Some pending days are older than backfillDays: `daymem distill --all --dry-run` shows their cost."
    if given_up := [day["date"] for day in report["failed"] if day["runs"] >= MOST_FAILED_RUNS]:
        yield f"`daymem distill {' '.join(given_up[:5])}` tries again where unattended runs have given up."
    if warning := billing_warning(report["distiller"]):
        yield warning
    if report["statuses"].get("broken"):
        yield "`daymem status --check` names the broken files."
    if report["proposals"]:
        yield "`daymem proposals` shows what waits for you."
    if report["built"]:
        yield "`daymem open` opens the diary."


def check(store: Store) -> list[str]:
    """Returns every problem, each with its repair. Changes nothing."""
    return [*_check_store(store), *_check_site(store)]


def _check_store(store: Store) -> Iterator[str]:
    if (store.scratch / "plan.json").exists():
        yield "A write was cut short. `daymem run` completes it."
    for read in (Store.check_format, read_state, pins.pins, pins.proposals, read_tombstones, read_merged, read_rules):
        try:
            read(store)
        except DaymemError as error:
            yield str(error)
    for day in store.day_stamps():
        yield from _check_day(store, day)


def _check_day(store: Store, day: str) -> Iterator[str]:
    day_log = read_day(store, day)
    for problem in day_log.problems:
        yield f"{problem} If they are damaged messages, {REREAD}"
    for read in (read_entry, read_captions):
        try:
            read(store, day)
        except BadInput as error:
            yield str(error)
    for name in set(chain.from_iterable(message.images for message in day_log.messages)):
        path = store.media(day) / name
        if not path.is_file() or picture_hash(path.read_bytes()) != path.stem:
            yield f"{path} is missing or damaged. Copy it back from the site's media folder, or {REREAD}"


def _check_site(store: Store) -> Iterator[str]:
    repair = "Wait for the sync to finish." if _is_joined(store) else "`daymem build` repairs it."
    try:
        index = open_index(store.site)
        read_writer(store.site)
    except DaymemError as error:
        yield str(error)
        return
    for day in index.cards:
        index.read_day(day)
    for fault in index.faults:
        yield f"{store.site}: {fault}. {repair}"
    if not _is_joined(store):
        for name in BuiltFiles(store, store.site).disturbed()[:20]:
            yield f"{store.site / name} is missing or not as it was built. {repair}"
        if unpublished := store.day_stamps("l1").keys() - index.cards.keys():
            yield f"{len(unpublished)} day(s) of the store are not in the site, such as {min(unpublished)}. {repair}"
