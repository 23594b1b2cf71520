"""Ingest, distill, build, in order. Heavy modules are imported where they are used, so an idle run starts none."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.distill.progress import Plan, due_days, plan_days
from daymem.ingest import discover
from daymem.store.folder import Store
from daymem.store.state import load_state, note_failure

if TYPE_CHECKING:
    from daymem.distill.model import Complete
    from daymem.distill.nightly import ModelRun
    from daymem.publish.site import Built

SETTLED = "cache/settled.json"
STORE_FILES = ("config.toml", "store.json", "state.json", "pinned.json", "forgotten.json", "merged.json")


class Refreshed(NamedTuple):
    messages: int = 0  # new ones
    days: int = 0  # in the diary
    changed: int = 0  # files of the site
    waiting: int | None = None  # on a joined device: messages that the writer has yet to merge


def refresh(store: Store) -> Refreshed:
    """Everything but the model: new messages are published first, and never wait for one."""
    outside = _outside_stamp(store)
    settled = files.read_disposable(store.root / SETTLED)
    if settled.get("stamps") == [outside, _store_stamp(store), _site_stamp(store)]:
        discover.configured_files(store)  # for its warnings
        return Refreshed(days=settled["days"], waiting=settled["waiting"])
    with store.lock():
        # Each stamp is taken before the step that reads those files, so that a change during the run is not missed.
        outside = _outside_stamp(store)
        result, inside = _refresh_device(store) if store.joined else _refresh_writer(store)
        settled = {"stamps": [outside, inside, _site_stamp(store)], "days": result.days, "waiting": result.waiting}
        store.write(SETTLED, files.pretty_json(settled), durable=False)
    return result


def _refresh_writer(store: Store) -> tuple[Refreshed, str]:
    from daymem.distill.local import distill_days
    from daymem.ingest.run import ingest
    from daymem.publish.ownership import check_site
    from daymem.store.erase import apply_retention

    added = ingest(store).messages
    check_site(store, store.site)
    if (store.site / "devices").is_dir():
        from daymem.sync.writer import merge_devices

        added += merge_devices(store)
    distill_days(store)
    if store.settings.retention_days:
        apply_retention(store, spared=due_days(store, load_state(store)))
        distill_days(store)
    inside, built = _store_stamp(store), build(store)
    return Refreshed(added, built.days, built.changed), inside


def _refresh_device(store: Store) -> tuple[Refreshed, str]:
    from daymem.ingest.run import ingest
    from daymem.sync import device

    try:
        device.follow_writer(store)
    finally:  # even with the synced folder away, logs are saved before their program deletes them
        added = ingest(store).messages
    return Refreshed(added, waiting=device.send(store)), _store_stamp(store)


def _outside_stamp(store: Store) -> str:
    logs = [(str(path), files.stamp(path)) for path in discover.configured_files(store, warn=False)]
    trees = [store.dictionary_dir / "spaces", store.site / "devices", store.root / "templates", store.root / "static"]
    return files.digest(store.today(), files.installation_stamp(), logs, [files.stamp_tree(tree) for tree in trees])


def _store_stamp(store: Store) -> str:
    unfinished = files.stamp(store.scratch / "plan.json")
    return files.digest(store.day_stamps(), [files.stamp(store.root / name) for name in STORE_FILES], unfinished)


def _site_stamp(store: Store) -> str:
    """A folder's own stamp changes when a file in it is added, replaced or removed."""
    return files.digest([(item.name, files.stamp(item)) for item in files.list_folder(store.site)])


def require_writer(store: Store) -> None:
    if store.joined:
        raise DaymemError(
            f'This device has joined {store.site}. Do that on the writer, or run `daymem takeover "{store.site}"`.'
        )


def build(store: Store, site: Path | None = None, full: bool = False) -> "Built":
    from daymem.publish.site import build_site

    require_writer(store)
    return build_site(store, (site or store.site).absolute(), full)


def distill_offline(store: Store, plan: Plan) -> int:
    """With a model chosen, `--force` is the model's to carry out: the old entry stands until it has succeeded."""
    from daymem.distill.local import distill_days
    from daymem.store.messages import FOLDERS, file_by_date

    require_writer(store)
    with store.lock():
        file_by_date(store)
        held = store.day_stamps(*FOLDERS)
        if missing := [day for day in plan.dates if day not in held]:
            raise DaymemError(f"The store has no messages for {missing[0]}. `daymem days` lists the days.")
        local = held if store.settings.distiller == "offline" else store.day_stamps("inbox")
        return distill_days(store, {day for day in plan.dates or held if plan.force and day in local})


def distill_with_model(store: Store, plan: Plan, lent: "Complete | None" = None) -> "ModelRun | None":
    """None if there is nothing for a model to do."""
    if store.joined or store.settings.distiller == "offline":
        return None
    if not any(plan_days(store, load_state(store), plan, bool(lent))):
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
