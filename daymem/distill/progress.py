"""Where each day stands with the model, read from the state alone so that an idle run stays cheap."""

from collections import defaultdict
from datetime import timedelta
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.days import month_of
from daymem.core.periods import period_range, periods_of, week_name
from daymem.core.writings import report_name
from daymem.store.folder import Store
from daymem.store.periods import period_stamps
from daymem.store.private import PRIVATE_FILE
from daymem.store.reports import report_path
from daymem.store.state import DayState, State

MOST_FAILED_RUNS = 5
MOST_CAPTION_RUNS = 3

DayStatus = Literal["inProgress", "broken", "user", "model", "offline", "pending", "failed"]


class Plan(NamedTuple):
    """What `daymem distill` was asked for. The default is an unattended run."""

    dates: tuple[str, ...] = ()
    everything: bool = False
    force: bool = False
    resend: bool = False  # what a provider once refused. `force` does that too, and discards edits

    @property
    def is_asked_for(self) -> bool:
        """Such a run goes past `backfillDays`, the budget and the limit on failures."""
        return bool(self.dates or self.everything)


def may_see(source: str, settings: Settings) -> bool:
    """The automatic choice of `install dsh` covers only DSH's own chats."""
    only_dsh = settings.distiller == "dsh" and settings.distiller_automatic
    return source == "dsh" or not only_dsh


def can_send(record: DayState, settings: Settings) -> bool:
    if settings.distiller == "offline" or record.in_progress:
        return False
    return any(may_see(source, settings) for source in record.sources)


def day_status(record: DayState, settings: Settings) -> DayStatus:
    by = record.by or "offline"
    if record.in_progress:
        return "inProgress"
    if can_send(record, settings) and (by == "offline" or (by == "model" and not record.current)):
        return "failed" if record.failures else "pending"
    return "user" if record.edited else by


def wants_captions(record: DayState, settings: Settings) -> bool:
    wanted = settings.caption_pictures and record.pictures and can_send(record, settings)
    return wanted and record.caption_runs < MOST_CAPTION_RUNS


def window_start(store: Store) -> str:
    return (store.today() - timedelta(store.settings.backfill_days)).isoformat()


def due_days(store: Store, state: State) -> list[str]:
    """The days that an unattended run summarises: missed ones too, as far back as `backfillDays`."""
    start = window_start(store)
    return [
        day
        for day, record in sorted(state.days.items())
        if day >= start
        and day_status(record, store.settings) in ("pending", "failed")
        and record.failures < MOST_FAILED_RUNS
    ]


def model_name(settings: Settings, lent: bool) -> str:
    if settings.distiller == "dsh":
        return f"dsh:{'bridge' if lent else 'headless'}"
    return f"{settings.distiller}:{settings.model}"


def plan_days(store: Store, state: State, plan: Plan, lent: bool) -> tuple[list[str], list[str]]:
    """The days to summarise, and the days whose pictures to caption."""
    settings, start = store.settings, "" if plan.everything else window_start(store)
    scope = [day for day in sorted(state.days) if (day in plan.dates if plan.dates else day >= start)]
    scope = [day for day in scope if can_send(state.days[day], settings)]
    if plan.force:
        return scope, [day for day in scope if settings.caption_pictures and state.days[day].pictures]
    if plan.is_asked_for:
        summaries = [day for day in scope if day_status(state.days[day], settings) in ("pending", "failed")]
    else:
        summaries = due_days(store, state)
    sees = state.blind != model_name(settings, lent)
    return summaries, [day for day in scope if sees and wants_captions(state.days[day], settings)]


def due_periods(store: Store, state: State, plan: Plan) -> list[str]:
    """Finished weeks, months and years that have no paragraphs yet, once the model is through with their days."""
    settings, today = store.settings, store.today().isoformat()
    if plan.dates or settings.distiller == "offline":
        return []
    start = "" if plan.everything else window_start(store)
    days_of = defaultdict(list)
    for day, record in state.days.items():
        if can_send(record, settings):
            for period in periods_of(day):
                days_of[period].append(day)
    waiting, written, due = set(due_days(store, state)), period_stamps(store), []
    for period, days in days_of.items():
        is_ready = len(days) > 1 and start <= period_range(period)[1] < today and not waiting.intersection(days)
        # Without `told`, an upgrade alone would start calls.
        is_wanted = plan.everything or any(state.days[day].told for day in days)
        is_given_up = state.periods.get(period, 0) >= MOST_FAILED_RUNS and not plan.everything
        if is_ready and is_wanted and not is_given_up and (plan.force or period not in written):
            due.append(period)
    return sorted(due, key=len, reverse=True)  # weeks first


def due_reports(store: Store, state: State, plan: Plan) -> list[str]:
    """The weeks, this one too, and the finished months in which a day has changed since their report was seen to."""
    settings, today = store.settings, store.today().isoformat()
    if plan.dates or settings.distiller == "offline":
        return []
    start, periods = "" if plan.everything else window_start(store), set()
    for day, record in state.days.items():
        # Without `told`, days that were written before models told of conversations would start calls.
        if start <= day < today and (record.told or plan.everything or week_name(day) in state.reports):
            periods.add(week_name(day))
            if month_of(day) != month_of(today):
                periods.add(month_of(day))
    stale = [period for period in periods if not _is_seen_to(store, state, period)]
    # Weeks first, since a month is made from their lines; and the latest first.
    return sorted(periods if plan.everything or plan.force else stale, key=lambda name: (len(name), name), reverse=True)


def note_report_run(store: Store, state: State, period: str, is_written: bool) -> None:
    """A report that has failed is tried again on each of a few days, and after that when one of its days changes."""
    name = report_name(*period_range(period))
    failures = state.periods.pop(name, 0) + 1
    if not is_written:
        state.periods[name] = failures
    is_final = is_written or failures >= MOST_FAILED_RUNS
    state.reports[period] = _report_stamp(store, state, period) + ("" if is_final else str(store.today()))


def _is_seen_to(store: Store, state: State, period: str) -> bool:
    stamp = _report_stamp(store, state, period)
    return state.reports.get(period) in (stamp, stamp + str(store.today()))


def _report_stamp(store: Store, state: State, period: str) -> str:
    """Of its days that have ended, of what is private, of its file and of the model."""
    (first, last), today = period_range(period), store.today().isoformat()
    days = sorted(day for day in state.days if first <= day <= last and day < today)
    names = [report_path(report_name(first, last)), PRIVATE_FILE, *(f"actions/{day}.jsonl" for day in days)]
    stamps = [files.stamp(store.root / name) for name in names] + [state.days[day].digest for day in days]
    return files.digest(stamps, store.settings.distiller, store.settings.model, length=8)
