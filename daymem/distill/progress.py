"""What is left for the model to do. It reads only the cache and the state, so that an idle run stays cheap."""

from collections import defaultdict
from datetime import timedelta
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.days import month_of, period_range, periods_of, week_name
from daymem.core.writings import report_name
from daymem.distill.day_facts import DAY_FACTS, DayFacts
from daymem.store.cache import Step
from daymem.store.folder import Store
from daymem.store.private import PRIVATE_FILE
from daymem.store.reports import period_stamps, report_path
from daymem.store.state import Attempts, editing_state, load_state

MOST_FAILED_RUNS = 5
MOST_CAPTION_RUNS = 3
DayStatus = Literal["inProgress", "broken", "user", "model", "offline", "pending", "failed"]
# By week or month whose report the model was asked for: the day on which that failed, or "" if it need not be retried.
REPORT_RUNS = Step("reports", str, holds="hashes")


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


def model_name(settings: Settings, uses_host_model: bool) -> str:
    if settings.distiller == "dsh":
        return f"dsh:{'bridge' if uses_host_model else 'headless'}"
    return f"{settings.distiller}:{settings.model}"


def window_start(store: Store, everything: bool = False) -> str:
    """The first day that the model is given: `backfillDays` ago, unless the user has asked for `everything`."""
    if everything:
        return ""
    return (store.today() - timedelta(store.settings.backfill_days)).isoformat()


class Progress:
    """Where each day, period and report stands with the model, at the time when this object is made."""

    def __init__(self, store: Store, days: dict[str, DayFacts] | None = None) -> None:
        self.store = store
        self.settings = store.settings
        self.today = store.today().isoformat()
        self.state = load_state(store)
        self.days = days or DAY_FACTS.open(store.root).all()
        if not self.days and not store.joined and store.day_stamps():  # the cache has been deleted
            from daymem.distill.local import survey_days

            self.days = survey_days(store)

    def attempts(self, day: str) -> Attempts:
        return self.state.attempts_on(day, self.days.get(day, DayFacts()).digest)

    def can_send(self, day: str) -> bool:
        facts = self.days[day]
        if self.settings.distiller == "offline" or facts.in_progress:
            return False
        return any(may_see(source, self.settings) for source in facts.sources)

    def status(self, day: str) -> DayStatus:
        if day not in self.days:
            return "pending"
        facts = self.days[day]
        author = facts.by or "offline"
        if facts.in_progress:
            return "inProgress"
        lacks_model_entry = author == "offline" or (author == "model" and not facts.current)
        if lacks_model_entry and self.can_send(day):
            return "failed" if self.attempts(day).failures else "pending"
        return "user" if facts.edited else author

    def is_unwritten(self, day: str) -> bool:
        return self.status(day) in ("pending", "failed")

    def due_days(self) -> list[str]:
        """The days that an unattended run summarises: missed ones too, as far back as `backfillDays`."""
        return self.days_to_summarise(Plan())

    def days_to_summarise(self, plan: Plan) -> list[str]:
        if plan.force:
            return self._scope(plan)
        unwritten = filter(self.is_unwritten, self._scope(plan))
        return [day for day in unwritten if plan.is_asked_for or self.attempts(day).failures < MOST_FAILED_RUNS]

    def days_to_caption(self, plan: Plan, uses_host_model: bool) -> list[str]:
        if not self.settings.caption_pictures:
            return []
        days = [day for day in self._scope(plan) if self.days[day].pictures]
        if plan.force:
            return days
        if self.state.blind == model_name(self.settings, uses_host_model):
            return []
        return [day for day in days if self.attempts(day).caption_runs < MOST_CAPTION_RUNS]

    def _scope(self, plan: Plan) -> list[str]:
        if plan.dates:
            return [day for day in self.days if day in plan.dates and self.can_send(day)]
        start = window_start(self.store, plan.everything)
        return [day for day in self.days if day >= start and self.can_send(day)]

    def due_periods(self, plan: Plan) -> list[str]:
        """Finished weeks, months and years that have no paragraphs yet, once the model is through with their days."""
        if plan.dates:
            return []
        days_of = defaultdict(list)
        for day in filter(self.can_send, self.days):
            for period in periods_of(day):
                days_of[period].append(day)
        start = window_start(self.store, plan.everything)
        waiting = set(self.due_days())
        written = period_stamps(self.store)
        due = []
        for period, days in days_of.items():
            is_ready = len(days) > 1 and start <= period_range(period)[1] < self.today and waiting.isdisjoint(days)
            # An upgrade alone must not start calls, so days that a model wrote before it wrote gists do not count.
            is_wanted = plan.everything or any(self.days[day].has_model_gists for day in days)
            is_given_up = self.state.period_failures.get(period, 0) >= MOST_FAILED_RUNS and not plan.everything
            if is_ready and is_wanted and not is_given_up and (plan.force or period not in written):
                due.append(period)
        return sorted(due, key=len, reverse=True)  # weeks first

    def due_reports(self, plan: Plan) -> list[str]:
        """The weeks and finished months whose days have changed since the model last wrote their reports."""
        if plan.dates:
            return []
        runs = REPORT_RUNS.open(self.store.root)
        start = window_start(self.store, plan.everything)
        periods = set()
        for day, facts in self.days.items():
            if start <= day < self.today and (facts.has_model_gists or plan.everything or week_name(day) in runs):
                periods.add(week_name(day))
                if month_of(day) != month_of(self.today):
                    periods.add(month_of(day))
        if not (plan.everything or plan.force):
            periods = {name for name in periods if runs.get(name, self._report_inputs(name)) not in ("", self.today)}
        # Weeks first, since a month is made from their lines; and the latest first.
        return sorted(periods, key=lambda name: (len(name), name), reverse=True)

    def note_report_run(self, period: str, is_written: bool) -> None:
        """A report that has failed is tried again on each of a few days, and after that when its days change."""
        name = report_name(*period_range(period))
        with editing_state(self.store) as state, REPORT_RUNS.open(self.store.root) as runs:
            failures = state.period_failures.pop(name, 0) + 1
            if not is_written:
                state.period_failures[name] = failures
            is_final = is_written or failures >= MOST_FAILED_RUNS
            runs.put(period, self._report_inputs(period), "" if is_final else self.today)

    def _report_inputs(self, period: str) -> str:
        """A hash of the period's days that have ended, of what is private, of the report's file and of the model."""
        first, last = period_range(period)
        days = [day for day in self.days if first <= day <= last and day < self.today]
        names = [report_path(report_name(first, last)), PRIVATE_FILE, *(f"actions/{day}.jsonl" for day in days)]
        stamps = [files.stamp(self.store.root / name) for name in names]
        digests = [self.days[day].digest for day in days]
        return files.digest(stamps, digests, self.settings.distiller, self.settings.model)
