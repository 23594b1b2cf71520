"""Has the model write the entries and captions of several days at once, and stores each as it comes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.workers import track
from daymem.distill.caller import Caller, NoUsableAnswer, OverBudget
from daymem.distill.model import CallFailed, CannotSee, Postponed, Refused, TooLong
from daymem.distill.model_run import ModelRun
from daymem.distill.progress import MOST_CAPTION_RUNS, Plan, Progress, model_name
from daymem.distill.summarise import DayChanged, DaySummary
from daymem.store import pins
from daymem.store.conversations import conversation_changes
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import editing_state, load_state


def write_days(store: Store, plan: Plan, is_lent: bool, call: Caller, result: ModelRun) -> None:
    progress = Progress(store)
    summaries = progress.days_to_summarise(plan)
    captions = progress.days_to_caption(plan, is_lent)
    days = sorted({*summaries, *captions}, reverse=True)  # if the budget runs out, yesterday matters most

    def work(day: str) -> None:
        own = open_store(store.root)
        digest = progress.days[day].digest
        try:
            if day in summaries:
                _summarise(DaySummary(own, day), digest, call, plan.force, result)
            if day in captions and day not in result.failed:
                _caption(DaySummary(own, day), digest, call, model_name(own.settings, is_lent), plan.force)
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


def _summarise(summary: DaySummary, digest: str, call: Caller, force: bool, result: ModelRun) -> None:
    store, day, before = summary.store, summary.day, _current_entry(summary)
    may_be_replaced = force or (before is not None and before.by != "user")
    if not summary.shown or not may_be_replaced:  # it has changed since it was planned
        return
    try:
        answer = summary.answer(call, fresh=force)
    except NoUsableAnswer as error:
        with editing_state(store) as state:
            attempts = state.attempts_on(day, digest)
            attempts.failures += 1
            attempts.error = str(error)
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
        if day in state.attempts:
            state.attempts[day].failures = 0
            state.attempts[day].error = ""
    result.done.append(day)


def _caption(summary: DaySummary, digest: str, call: Caller, model: str, force: bool) -> None:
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
            attempts = state.attempts_on(summary.day, digest)
            attempts.caption_runs = attempts.caption_runs + 1 if missed else MOST_CAPTION_RUNS
