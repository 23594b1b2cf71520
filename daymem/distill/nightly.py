"""The model's run over several days, and their reports. The store's lock is never held during a call."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial
from pkgutil import resolve_name

from filelock import FileLock, Timeout

from daymem.core.days import is_week, period_range, week_name
from daymem.core.errors import Phrase, log, text_of
from daymem.distill.caller import Caller, NoUsableAnswer, OverBudget
from daymem.distill.daily import DayWriter, write_days
from daymem.distill.habits import propose_habits
from daymem.distill.local import distill_days, survey_days
from daymem.distill.model import Complete, ModelRun, Postponed, Stop
from daymem.distill.periods import write_period
from daymem.distill.progress import Plan, Progress, window_start
from daymem.distill.reports import ReportWriter, Window, report_writers
from daymem.distill.stored_work import StoreChanged, StoredWork
from daymem.site.task_lines import DateRange
from daymem.store.folder import Store
from daymem.store.state import editing_state

# By the setting `distiller`. Only the chosen one is imported, since the openai package takes long.
ROUTES = {
    "openai": "daymem.distill.openai_route:OpenAIRoute",
    "dsh": "daymem.distill.dsh_route:HeadlessRoute",
    "claude-code": "daymem.distill.agent_routes:ClaudeCodeRoute",
    "codex": "daymem.distill.agent_routes:CodexRoute",
    "pi": "daymem.distill.agent_routes:PiRoute",
}


def estimate(store: Store, plan: Plan) -> dict[str, int]:
    """Return the tokens that each of the planned days would take."""
    days = Progress(store, survey_days(store)).days_to_summarise(plan)
    return {day: DayWriter(store, day, plan.force).estimate() for day in days}


def estimate_reports(store: Store, plan: Plan, days: Collection[str]) -> int:
    """Return the tokens that the reports of these days' weeks would take."""
    if plan.dates or not days:
        return 0
    stored = StoredWork(store)
    tokens = 0
    for week in set(map(week_name, days)):
        tokens += sum(map(ReportWriter.estimate, _period_writers(stored, week, plan, plan.force)))
    return tokens


def distill_with_model(store: Store, plan: Plan, host_model: Complete | None = None) -> ModelRun:
    """Have the model write the plan's days, then reports, periods and habits. `host_model` is a running DSH's model."""
    return _as_only_distiller(store, plan, host_model, partial(_run, store, plan, bool(host_model)))


def write_report(store: Store, span: DateRange, project: str, force: bool) -> ModelRun:
    """Write a report for someone who waits: with today's talk, and however old the days are. The budget holds."""

    def work(caller: Caller, result: ModelRun) -> None:
        try:
            _write_projects(report_writers(StoredWork(store), span, Window(), force, project), caller, result)
        except OverBudget:
            result.stopped = Phrase("dailyTokenBudget is used up. Raise it, or wait until tomorrow.")

    return _as_only_distiller(store, Plan(force=force), None, work)


def _as_only_distiller(
    store: Store, plan: Plan, host_model: Complete | None, work: Callable[[Caller, ModelRun], None]
) -> ModelRun:
    """Do the work unless another process is distilling, and note what stops it in the result."""
    lock = FileLock(store.root / ".distill.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Another daymem process is distilling; this one leaves the model's work to it.")
        return ModelRun(was_busy=True)
    route = cache(
        partial(choose_route, store, host_model)
    )  # an agent's program is started only if there is something to ask
    caller = Caller(store, plan, lambda request: route()(request))
    result = ModelRun()
    try:
        work(caller, result)
    except (Stop, Postponed) as error:
        result.stopped = text_of(error)
    except StoreChanged:
        log.warning("Something was forgotten or made private while the model was writing; its answer was dropped.")
    finally:
        lock.release()
    result.tokens = caller.tokens
    return result


def choose_route(store: Store, host_model: Complete | None) -> Complete:
    if store.settings.distiller == "offline":  # it has been set since the run began
        raise Stop("No model is chosen.")
    if host_model and store.settings.distiller == "dsh":
        return host_model
    route: Complete = resolve_name(ROUTES[store.settings.distiller])(store.settings)
    return route


def _run(store: Store, plan: Plan, uses_host_model: bool, caller: Caller, result: ModelRun) -> None:
    write_days(store, plan, uses_host_model, caller, result)
    distill_days(store)  # which notes what the model has written
    progress = Progress(store)
    for day in progress.days.keys() & result.done:  # its reports are due even if the answer left the gists out
        progress.days[day].has_model_gists = True
    with editing_state(store) as state:
        first_due = min(progress.due_days(), default=progress.today)
        state.watermark = (date.fromisoformat(first_due) - timedelta(1)).isoformat()
    stored = cache(partial(StoredWork, store))
    try:
        for period in progress.due_reports(plan):
            fresh = plan.force and is_week(period)  # under `force` a month is still made from its weeks
            writers = _period_writers(stored(), period, plan, fresh)
            progress.note_report_run(period, _write_projects(writers, caller, result))
        for period in progress.due_periods(plan):
            result.periods += write_period(store, caller, period)
        if result.done:
            with suppress(NoUsableAnswer):  # the next instruction brings them all up again
                propose_habits(stored(), caller, result.done)
    except OverBudget:
        result.has_reports_left = True


def _period_writers(stored: StoredWork, period: str, plan: Plan, fresh: bool) -> Iterable[ReportWriter]:
    today = stored.store.today()
    window = Window(window_start(stored.store, plan.everything), str(today - timedelta(1)))
    return report_writers(stored, DateRange(*period_range(period), str(today)), window, fresh)


def _write_projects(writers: Iterable[ReportWriter], caller: Caller, result: ModelRun) -> bool:
    """Write each project's part of a report, and return whether all succeeded."""
    failures = {}
    for writer in writers:
        try:
            result.reports += writer.write(caller)
        except NoUsableAnswer as error:
            failures[writer.project] = text_of(error)
    result.unwritten |= failures
    return not failures
