"""The model's run over several days. The store's lock is taken for each write, and never held during a call."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from filelock import FileLock, Timeout

from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.workers import track
from daymem.distill.caller import Caller, OverBudget
from daymem.distill.local import survey
from daymem.distill.model import CallFailed, CannotSee, Complete, Postponed, Refused, Stop, TooLong
from daymem.distill.periods import write_period
from daymem.distill.progress import MOST_CAPTION_RUNS, Plan, due_days, due_periods, model_name, plan_days
from daymem.distill.summarise import DayChanged, DayFailed, DaySummary
from daymem.store import pins
from daymem.store.conversations import conversation_changes
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.state import DayState, editing_state, load_state


@dataclass
class ModelRun:
    done: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    over_budget: list[str] = field(default_factory=list)
    periods: int = 0  # weeks, months and years that got their paragraphs
    tokens: int = 0
    stopped: str = ""  # why work is left that counts against no day
    was_busy: bool = False  # another process was distilling


def choose_route(store: Store, lent: Complete | None) -> Complete:
    """`lent` is the model that a running DSH lends through the bridge."""
    if store.settings.distiller == "openai":
        from daymem.distill.openai_route import OpenAIRoute

        return OpenAIRoute(store.settings)
    from daymem.distill.dsh_route import HeadlessRoute

    return lent or HeadlessRoute(store.settings)


def estimate(store: Store, plan: Plan) -> dict[str, int]:
    days, _ = plan_days(store, survey(store), plan, lent=False)
    return {day: DaySummary(store, day).estimate(plan.force) for day in days}


def distill_with_model(store: Store, plan: Plan, lent: Complete | None = None) -> ModelRun:
    result, gate = ModelRun(), FileLock(store.root / ".distill.lock")
    try:
        gate.acquire(blocking=False)
    except Timeout:
        log.warning("Another daymem process is distilling; this one leaves the model's work to it.")
        return ModelRun(was_busy=True)
    try:
        _run(store, plan, lent, result)
    except (Stop, Postponed) as error:
        result.stopped = str(error)
    finally:
        gate.release()
    return result


def _run(store: Store, plan: Plan, lent: Complete | None, result: ModelRun) -> None:
    state = load_state(store)
    summaries, captions = plan_days(store, state, plan, bool(lent))
    allowance = None if plan.is_asked_for else store.settings.daily_token_budget - state.spent_on(store.today())
    call = Caller(store, choose_route(store, lent), allowance, plan.force)
    days = sorted({*summaries, *captions}, reverse=True)  # if the budget runs out, yesterday matters most

    def work(day: str) -> None:
        own = Store(store.root)
        try:
            if day in summaries:
                _summarise(DaySummary(own, day), call, plan.force, result)
            if day in captions and day not in result.failed:
                _caption(DaySummary(own, day), call, model_name(own.settings, bool(lent)), plan.force)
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
            with suppress(OverBudget):
                for period in due_periods(store, load_state(store), plan):
                    result.periods += write_period(store, call, period)
        except BaseException as error:
            call.stopped = call.stopped or error
            raise
        finally:
            result.tokens = call.tokens
    with editing_state(store) as state:
        first_open = min(due_days(store, state), default=store.today().isoformat())
        state.watermark = (date.fromisoformat(first_open) - timedelta(1)).isoformat()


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
    except DayFailed as error:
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
