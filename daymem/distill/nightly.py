"""The model's run over several days. The store's lock is taken for each write, and never held during a call."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, partial

from filelock import FileLock, Timeout

from daymem.core.config import Settings
from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.periods import period_range, week_name
from daymem.core.workers import track
from daymem.distill.agents.claude_code import ClaudeCodeRoute
from daymem.distill.agents.codex import CodexRoute
from daymem.distill.agents.pi import PiRoute
from daymem.distill.caller import Caller, NoUsableAnswer, OverBudget
from daymem.distill.dsh_route import HeadlessRoute
from daymem.distill.habits import propose_habits
from daymem.distill.local import survey
from daymem.distill.model import CallFailed, CannotSee, Complete, Postponed, Refused, Stop, TooLong
from daymem.distill.periods import write_period
from daymem.distill.progress import (
    MOST_CAPTION_RUNS,
    Plan,
    due_days,
    due_periods,
    due_reports,
    model_name,
    plan_days,
    report_stamp,
    window_start,
)
from daymem.distill.reports import ProjectWriter, Window, project_reports
from daymem.distill.stored_work import StoreChanged, StoredWork
from daymem.distill.summarise import DayChanged, DaySummary
from daymem.site.task_lines import Span
from daymem.store import pins
from daymem.store.conversations import conversation_changes
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.state import DayState, editing_state, load_state

AGENT_ROUTES: dict[str, Callable[[Settings], Complete]] = {
    "claude-code": ClaudeCodeRoute,
    "codex": CodexRoute,
    "pi": PiRoute,
}


@dataclass
class ModelRun:
    done: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    over_budget: list[str] = field(default_factory=list)
    periods: int = 0  # weeks, months and years that got their paragraphs
    reports: int = 0  # of one project each
    tokens: int = 0
    unwritten: list[str] = field(default_factory=list)  # why a project's report is left to the facts
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling


def choose_route(store: Store, lent: Complete | None) -> Complete:
    """`lent` is the model that a running DSH lends through the bridge."""
    if store.settings.distiller == "openai":
        from daymem.distill.openai_route import OpenAIRoute

        return OpenAIRoute(store.settings)
    if store.settings.distiller in AGENT_ROUTES:
        return AGENT_ROUTES[store.settings.distiller](store.settings)
    return lent or HeadlessRoute(store.settings)


def estimate(store: Store, plan: Plan) -> dict[str, int]:
    days, _ = plan_days(store, survey(store), plan, lent=False)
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


def write_report(store: Store, span: Span, project: str) -> ModelRun:
    """For someone who waits for it: with today's talk, and however old the days are. The budget holds."""

    def work(call: Caller, result: ModelRun) -> None:
        try:
            _write_report(project_reports(StoredWork(store), span, Window(), project), call, False, result)
        except OverBudget:
            result.stopped = "dailyTokenBudget is used up. Raise it, or wait until tomorrow."

    return _as_only_distiller(store, Plan(), None, work)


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
    _write_days(store, plan, is_lent, call, result)
    with editing_state(store) as state:
        first_open = min(due_days(store, state), default=store.today().isoformat())
        state.watermark = (date.fromisoformat(first_open) - timedelta(1)).isoformat()
    reports, stored = due_reports(store, load_state(store), plan), cache(partial(StoredWork, store))
    with suppress(OverBudget):
        for period in reports:
            writers = project_reports(stored(), _span(store, period), _window(store, plan))
            _write_report(writers, call, plan.force, result)
            with editing_state(store) as state:  # after a failure too: it is tried again when a day changes
                state.reports[period] = report_stamp(store, state, period)
        for period in due_periods(store, load_state(store), plan):
            result.periods += write_period(store, call, period)
        if result.done:
            with suppress(NoUsableAnswer):  # the next instruction brings them all up again
                propose_habits(stored(), call, result.done)


def _span(store: Store, period: str) -> Span:
    return Span(*period_range(period), str(store.today()))


def _window(store: Store, plan: Plan) -> Window:
    return Window("" if plan.everything else window_start(store), str(store.today() - timedelta(1)))


def _write_report(writers: Iterable[ProjectWriter], call: Caller, fresh: bool, result: ModelRun) -> None:
    for writer in writers:
        try:
            result.reports += writer.write(call, fresh)
        except NoUsableAnswer as error:
            result.unwritten.append(f"The report of {writer.project} keeps to the facts: {error}.")


def _write_days(store: Store, plan: Plan, is_lent: bool, call: Caller, result: ModelRun) -> None:
    summaries, captions = plan_days(store, load_state(store), plan, is_lent)
    days = sorted({*summaries, *captions}, reverse=True)  # if the budget runs out, yesterday matters most

    def work(day: str) -> None:
        own = Store(store.root)
        try:
            if day in summaries:
                _summarise(DaySummary(own, day), call, plan.force, result)
            if day in captions and day not in result.failed:
                _caption(DaySummary(own, day), call, model_name(own.settings, is_lent), plan.force)
        except OverBudget:
            result.over_budget.append(day)
        except Postponed as error:
            result.stopped = str(error)
        except DayChanged:
            log.warning("%s changed while the model was writing; it stays pending.", day)
        except BadInput as error:
            log.warning("%s", error)

    with ThreadPoolExecutor(store.settings.distill_concurrency) as pool:
        try:
            list(track(pool.map(work, days), len(days), "Model"))
        except BaseException as error:
            call.stopped = call.stopped or error
            raise


def _current_entry(summary: DaySummary) -> DayEntry | None:
    try:
        return read_entry(summary.store, summary.day)
    except BadInput:
        return None


def _summarise(summary: DaySummary, call: Caller, force: bool, result: ModelRun) -> None:
    store, day, before = summary.store, summary.day, _current_entry(summary)
    may_be_replaced = force or (before is not None and before.by != "user")
    if not summary.shown or not may_be_replaced:  # it has changed since it was planned
        return
    try:
        answer = summary.answer(call, fresh=force)
    except NoUsableAnswer as error:
        with editing_state(store) as state:
            record = state.days.setdefault(day, DayState())
            record.failures += 1
            record.error = str(error)
        result.failed[day] = str(error)
        return
    entry = summary.entry(answer).with_edits_of(None if force else before)
    with editing_state(store) as state:
        summary.check_unchanged()
        if _current_entry(summary) != before:  # edited by hand meanwhile
            raise DayChanged
        for pin in answer.pinned:
            with suppress(DaymemError):
                pins.propose_pin(store, pin.text, pin.reason, day, distilled=True)
        store.commit(entry_changes(store, day, entry) | conversation_changes(day, summary.conversations()))
        state.days[day] = replace(
            state.days.get(day, DayState()), by="model", current=True, told=True, failures=0, error=""
        )
    result.done.append(day)


def _caption(summary: DaySummary, call: Caller, model: str, force: bool) -> None:
    store, missed, blind = summary.store, False, False
    for name in summary.uncaptioned():
        if blind or (load_state(store).blind == model and not force):
            return
        try:
            summary.caption(call, name)
        except CannotSee:
            blind = True
            with editing_state(store) as state:
                state.blind = model
        except (CallFailed, TooLong, BadInput) as error:
            log.warning("A picture of %s got no caption: %s", summary.day, error)
            missed = missed or not isinstance(error, Refused)
    if not blind:
        with editing_state(store) as state:
            record = state.days.setdefault(summary.day, DayState())
            record.caption_runs = record.caption_runs + 1 if missed else MOST_CAPTION_RUNS
