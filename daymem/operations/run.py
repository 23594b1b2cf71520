"""Ingest, distill, build, in order. Heavy modules are imported where they are used, so an idle run starts none."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from daymem.core.errors import DaymemError
from daymem.distill.progress import Plan, due_days, due_periods, plan_days
from daymem.ingest import discover
from daymem.operations import idle
from daymem.site import paths
from daymem.store.failures import note_failure
from daymem.store.folder import Store
from daymem.store.state import load_state

if TYPE_CHECKING:
    from daymem.distill.model import Complete
    from daymem.distill.nightly import ModelRun
    from daymem.ingest.run import Ingested


class Refreshed(NamedTuple):
    messages: int = 0  # new ones
    days: int = 0  # in the diary
    changed: int = 0  # files of the site
    waiting: int | None = None  # on a joined device: messages that the writer has yet to merge


def refresh(store: Store) -> Refreshed:
    """Everything but the model: new messages are published first, and never wait for one."""
    if settled := idle.still_settled(store):
        discover.configured_files(store)  # for its warnings
        return Refreshed(days=settled.days, waiting=settled.waiting)
    from daymem.operations.publish import publish

    with store.lock():
        of_input = idle.input_stamp(store)
        if store.joined:
            result = _refresh_device(store)
            of_store = idle.store_stamp(store)
        else:
            added = _bring_store_up_to_date(store)
            of_store = idle.store_stamp(store)
            built = publish(store)
            result = Refreshed(added, built.days, built.changed)
        idle.settle(store, of_input, of_store, idle.Settled(result.days, result.waiting))
    return result


def ingest(store: Store, named: Sequence[Path] = ()) -> "Ingested":
    """Without paths, the configured sources."""
    from daymem.ingest import run

    return run.ingest(store, named)


def _bring_store_up_to_date(store: Store) -> int:
    """Returns how many messages were new."""
    from daymem.distill.local import distill_days
    from daymem.publish.ownership import check_site
    from daymem.store.erase import apply_retention

    added = ingest(store).messages
    check_site(store, store.site)
    if (store.site / paths.DEVICES).is_dir():
        from daymem.operations.devices import merge_devices

        added += merge_devices(store)
    distill_days(store)
    if store.settings.retention_days:
        apply_retention(store, spared=due_days(store, load_state(store)))
        distill_days(store)
    return added


def _refresh_device(store: Store) -> Refreshed:
    from daymem.operations.publish import refresh_prompt
    from daymem.sync import device

    try:
        device.follow_writer(store)
    finally:  # even with the synced folder away, logs are saved before their program deletes them
        added = ingest(store).messages
    waiting = device.send(store)
    refresh_prompt(store)
    return Refreshed(added, waiting=waiting)


def distill_offline(store: Store, plan: Plan) -> int:
    """With a model chosen, `--force` is the model's to carry out: the old entry stands until it has succeeded."""
    from daymem.distill.local import distill_days
    from daymem.operations.memory import require_writer
    from daymem.store.filing import file_by_date
    from daymem.store.messages import FOLDERS

    require_writer(store)
    with store.lock():
        file_by_date(store)
        held = store.day_stamps(*FOLDERS)
        if missing := [day for day in plan.dates if day not in held]:
            raise DaymemError(f"The store has no messages for {missing[0]}. `daymem days` lists the days.")
        offline_days = held if store.settings.distiller == "offline" else store.day_stamps("inbox")
        forced = offline_days.keys() & (plan.dates or held) if plan.force else set()
        return distill_days(store, forced)


def distill_with_model(store: Store, plan: Plan, lent: "Complete | None" = None) -> "ModelRun | None":
    """None if there is nothing for a model to do."""
    if store.joined or store.settings.distiller == "offline":
        return None
    state = load_state(store)
    if not any(plan_days(store, state, plan, bool(lent))) and not due_periods(store, state, plan):
        note_failure(store, "model", None)
        return None
    from daymem.distill import nightly

    result = nightly.distill_with_model(store, plan, lent)
    note_failure(store, "model", result.stopped or None)
    return result


def run(store: Store, lent: "Complete | None" = None) -> tuple[Refreshed, "ModelRun | None"]:
    refreshed = refresh(store)
    by_model = distill_with_model(store, Plan(), lent)
    if by_model and by_model.tokens:
        refreshed = refreshed._replace(changed=refreshed.changed + refresh(store).changed)
    return refreshed, by_model


def retry_day(store: Store, day: str, lent: "Complete | None") -> None:
    """Distill one day again, by the model if one is chosen, and publish it."""
    from daymem.operations.publish import publish

    plan = Plan(dates=(day,))
    distill_offline(store, plan)
    result = distill_with_model(store, plan, lent)
    publish(store)
    if result and (problem := result.stopped or result.failed.get(day)):
        raise DaymemError(problem)
