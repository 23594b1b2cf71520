"""The model's run over several days, and their reports. The store's lock is never held during a call."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial

from filelock import FileLock, Timeout

from daymem.core.errors import log
from daymem.core.periods import is_week, period_range, week_name
from daymem.distill.caller import Caller, NoUsableAnswer, OverBudget
from daymem.distill.daily import write_days
from daymem.distill.habits import propose_habits
from daymem.distill.local import distill_days, survey_days
from daymem.distill.model import Complete, Postponed, Stop
from daymem.distill.model_run import ModelRun
from daymem.distill.periods import write_period
from daymem.distill.progress import Plan, Progress, window_start
from daymem.distill.reports import ProjectWriter, Window, project_reports
from daymem.distill.routes import choose_route
from daymem.distill.stored_work import StoreChanged, StoredWork
from daymem.distill.summarise import DaySummary
from daymem.site.task_lines import Span
from daymem.store.folder import Store
from daymem.store.state import editing_state, load_state


def estimate(store: Store, plan: Plan) -> dict[str, int]:
    days = Progress(store, survey_days(store)).days_to_summarise(plan)
    return {day: DaySummary(store, day).estimate(plan.force) for day in days}


def estimate_reports(store: Store, plan: Plan, days: Collection[str]) -> int:
    """Of the weeks of these days."""
    if plan.dates or not days:
        return 0
    stored, window = StoredWork(store), _window(store, plan)
    spans = [_span(store, week) for week in set(map(week_name, days))]
    return sum(writer.estimate(plan.force) for span in spans for writer in project_reports(stored, span, window))


def distill_with_model(store: Store, plan: Plan, lent: Complete | None = None) -> ModelRun:
    return _as_only_distiller(store, plan, lent, partial(_run, store, plan, bool(lent)))


def write_report(store: Store, span: Span, project: str, force: bool) -> ModelRun:
    """For someone who waits for it: with today's talk, and however old the days are. The budget holds."""

    def work(call: Caller, result: ModelRun) -> None:
        try:
            _write_report(project_reports(StoredWork(store), span, Window(), project), call, force, result)
        except OverBudget:
            result.stopped = "dailyTokenBudget is used up. Raise it, or wait until tomorrow."

    return _as_only_distiller(store, Plan(force=force), None, work)


def _as_only_distiller(
    store: Store, plan: Plan, lent: Complete | None, work: Callable[[Caller, ModelRun], None]
) -> ModelRun:
    result, gate = ModelRun(), FileLock(store.root / ".distill.lock")
    try:
        gate.acquire(blocking=False)
    except Timeout:
        log.warning("Another daymem process is distilling; this one leaves the model's work to it.")
        return ModelRun(was_busy=True)
    route = cache(partial(choose_route, store, lent))  # an agent's program is started only if there is something to ask
    spent = load_state(store).spent_on(store.today())
    allowance = None if plan.is_asked_for else store.settings.daily_token_budget - spent
    call = Caller(store, lambda request: route()(request), allowance, plan.force or plan.resend)
    try:
        work(call, result)
    except (Stop, Postponed) as error:
        result.stopped = str(error)
    except StoreChanged:
        log.warning("Something was forgotten or made private while the model was writing; its answer was dropped.")
    finally:
        gate.release()
    result.tokens = call.tokens
    return result


def _run(store: Store, plan: Plan, is_lent: bool, call: Caller, result: ModelRun) -> None:
    write_days(store, plan, is_lent, call, result)
    distill_days(store)  # which notes what the model has written
    progress = Progress(store)
    with editing_state(store) as state:
        first_open = min(progress.due_days(), default=progress.today)
        state.watermark = (date.fromisoformat(first_open) - timedelta(1)).isoformat()
    stored = cache(partial(StoredWork, store))
    try:
        for period in progress.due_reports(plan):
            writers = project_reports(stored(), _span(store, period), _window(store, plan))
            # Under `force` a month is still made from its weeks.
            is_written = _write_report(writers, call, plan.force and is_week(period), result)
            progress.note_report_run(period, is_written)
        for period in progress.due_periods(plan):
            result.periods += write_period(store, call, period)
        if result.done:
            with suppress(NoUsableAnswer):  # the next instruction brings them all up again
                propose_habits(stored(), call, result.done)
    except OverBudget:
        result.has_reports_left = True


def _span(store: Store, period: str) -> Span:
    return Span(*period_range(period), str(store.today()))


def _window(store: Store, plan: Plan) -> Window:
    return Window(window_start(store, plan.everything), str(store.today() - timedelta(1)))


def _write_report(writers: Iterable[ProjectWriter], call: Caller, fresh: bool, result: ModelRun) -> bool:
    """Returns whether the model has failed on no project."""
    failures = {}
    for writer in writers:
        try:
            result.reports += writer.write(call, fresh)
        except NoUsableAnswer as error:
            failures[writer.project] = str(error)
    result.unwritten |= failures
    return not failures
