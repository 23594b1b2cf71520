"""Has the model write the entries and captions of several days at once, and stores each as it comes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput, DaymemError, log, text_of
from daymem.core.translation import phrase_json
from daymem.core.workers import track
from daymem.distill.caller import Caller, NoUsableAnswer, OverBudget
from daymem.distill.model import CallFailed, CannotSee, Postponed, Refused, TooLong
from daymem.distill.model_run import ModelRun
from daymem.distill.progress import MOST_CAPTION_RUNS, Plan, Progress, model_name
from daymem.distill.summarise import DayChanged, DayWriter
from daymem.store import pins
from daymem.store.conversations import conversation_changes
from daymem.store.entries import entry_changes, read_entry
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import editing_state, load_state


def write_days(store: Store, plan: Plan, is_lent: bool, caller: Caller, result: ModelRun) -> None:
    progress = Progress(store)
    to_summarise = progress.days_to_summarise(plan)
    to_caption = progress.days_to_caption(plan, is_lent)
    days = sorted({*to_summarise, *to_caption}, reverse=True)  # if the budget runs out, yesterday matters most

    def write_day(day: str) -> None:
        own_store = open_store(store.root)  # a Store knows whether it holds the lock, so threads cannot share one
        digest = progress.days[day].digest
        try:
            if day in to_summarise:
                _write_entry(DayWriter(own_store, day, plan.force), digest, caller, result)
            if day in to_caption and day not in result.failed:
                model = model_name(own_store.settings, is_lent)
                _write_captions(DayWriter(own_store, day, plan.force), digest, caller, model)
        except OverBudget:
            result.over_budget.append(day)
        except Postponed as error:
            result.stopped = text_of(error)
        except DayChanged:
            log.warning("%s changed while the model was writing; it stays pending.", day)
        except BadInput as error:
            log.warning("%s", error)

    with ThreadPoolExecutor(store.settings.distill_concurrency) as pool:
        try:
            list(track(pool.map(write_day, days), len(days), "Model"))
        except BaseException as error:
            caller.stop(error)
            raise


def _current_entry(store: Store, day: str) -> DayEntry | None:
    with suppress(BadInput):
        return read_entry(store, day)
    return None


def _write_entry(writer: DayWriter, digest: str, caller: Caller, result: ModelRun) -> None:
    store, day = writer.store, writer.day
    before = _current_entry(store, day)
    may_be_replaced = writer.fresh or (before is not None and before.by != "user")
    if not writer.messages or not may_be_replaced:  # it has changed since it was planned
        return
    try:
        answer = writer.summarise(caller)
    except NoUsableAnswer as error:
        with editing_state(store) as state:
            attempts = state.attempts_on(day, digest)
            attempts.failures += 1
            attempts.error = str(error)
            attempts.phrase = phrase_json(text_of(error))
        result.failed[day] = text_of(error)
        return
    entry = writer.entry(answer).with_edits_of(None if writer.fresh else before)
    with editing_state(store) as state:
        writer.check_unchanged()
        if _current_entry(store, day) != before:  # the user has edited it meanwhile
            raise DayChanged
        for pin in answer.pinned:
            with suppress(DaymemError):
                pins.propose_pin(store, pin.text, pin.reason, day, distilled=True)
        store.commit(entry_changes(store, day, entry) | conversation_changes(day, writer.conversations()))
        if day in state.attempts:
            state.attempts[day].failures = 0
            state.attempts[day].error = ""
            state.attempts[day].phrase = None
    result.done.append(day)


def _write_captions(writer: DayWriter, digest: str, caller: Caller, model: str) -> None:
    is_worth_retrying = False
    for name in writer.uncaptioned():
        if load_state(writer.store).blind == model and not writer.fresh:  # another thread may have found that out
            return
        try:
            writer.caption(caller, name)
        except CannotSee:
            with editing_state(writer.store) as state:
                state.blind = model
            return
        except (CallFailed, TooLong, BadInput) as error:
            log.warning("A picture of %s got no caption: %s", writer.day, error)
            is_worth_retrying |= not isinstance(error, Refused)
    with editing_state(writer.store) as state:
        attempts = state.attempts_on(writer.day, digest)
        attempts.caption_runs = attempts.caption_runs + 1 if is_worth_retrying else MOST_CAPTION_RUNS
