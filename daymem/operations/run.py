"""Ingest, distill, build, in order. Heavy modules are imported where they are used, so an idle run starts none."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from daymem.core.errors import DaymemError, Phrase, log
from daymem.distill.progress import Plan, Progress
from daymem.ingest.discover import list_sources
from daymem.ingest.git.watch import have_repositories_changed
from daymem.operations.run_inputs import LAST_RUN, RunReport, known_programs, output_stamp, sources_stamp, store_stamp
from daymem.site import paths
from daymem.store.cache import Results
from daymem.store.failures import note_failure
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.distill.model import Complete, ModelRun
    from daymem.ingest.run import Ingested
    from daymem.site.task_lines import Span
    from daymem.store.retention import Drop


class Refreshed(NamedTuple):
    messages: int = 0  # new ones
    days: int = 0  # in the diary
    changed: int = 0  # files of the site
    waiting: int | None = None  # on a joined device: messages that the writer has yet to merge
    drop: "Drop | None" = None  # what retention has dropped, or would
    unread: tuple[str, ...] = ()  # the labels of programs that have logs here, and are not in `sources`


def refresh(store: Store, confirmed: bool = False) -> Refreshed:
    """Everything but the model: new messages are published first, and never wait for one.

    `confirmed` lets retention make a large drop.
    """
    cached = LAST_RUN.open(store.root)
    programs = known_programs(cached)
    listing = list_sources(store, programs)
    unread = tuple(program.label for program in listing.unread)
    # Each stamp is taken before the step that reads those files, so that a change during the run is not missed.
    of_sources = sources_stamp(store, listing.logs, programs)
    if last_run := _last_run_if_unchanged(store, cached, of_sources):
        for warning in listing.warnings:  # as reading would have given
            log.warning("%s", warning)
        return Refreshed(days=last_run.days, waiting=last_run.waiting, unread=unread)

    from daymem.operations.publish import publish

    with store.lock():
        if store.joined:
            result = _refresh_device(store)
            of_store = store_stamp(store)
        else:
            added, drop = _bring_store_up_to_date(store, confirmed)
            of_store = store_stamp(store)
            built = publish(store, prepared=True)
            result = Refreshed(added, built.days, built.changed, drop=drop)
        if not (result.drop and result.drop.needs_confirming):  # or the next run would not ask
            report = RunReport(result.days, result.waiting, programs)
            cached.put("", of_sources + of_store + output_stamp(store), report)
            cached.save()
    return result._replace(unread=unread)


def _last_run_if_unchanged(store: Store, cached: Results[RunReport], of_sources: str) -> RunReport | None:
    if not (cached.inputs("") or "").startswith(of_sources):  # which spares listing the store after each turn
        return None
    last_run = cached.get("", of_sources + store_stamp(store) + output_stamp(store))
    if last_run and not have_repositories_changed(store):
        return last_run
    return None


def ingest(store: Store, named: Sequence[Path] = (), again: bool = False, reopen: Sequence[str] = ()) -> "Ingested":
    """Without paths, read the configured sources. `reopen` are days that retention has closed, to fill again."""
    from daymem.ingest import run

    if not reopen:
        return run.ingest(store, named, again)

    from daymem.ingest.git.run import read_repositories
    from daymem.store.retention import reopen_days, restore_reopened_days

    with store.lock():
        reopen_days(store, reopen)
        result = run.ingest(store, named, again=True)
        read_repositories(store, again=True)
        restore_reopened_days(store, reopen)
    return result


def _bring_store_up_to_date(store: Store, confirmed: bool) -> tuple[int, "Drop | None"]:
    """Returns how many messages were new, and what retention came to."""
    from daymem.distill.local import distill_days
    from daymem.ingest.git.run import read_repositories
    from daymem.operations.publish import catch_up_with_sites
    from daymem.publish.built_files import check_site

    added = ingest(store).messages
    check_site(store, store.site)
    catch_up_with_sites(store, store.site)
    if (store.site / paths.DEVICES).is_dir() or (store.root / "outbox").is_dir():
        from daymem.operations.change import merge_devices

        added += merge_devices(store)
    read_repositories(store)
    distill_days(store)
    return added, _apply_retention(store, confirmed)


def _apply_retention(store: Store, confirmed: bool) -> "Drop | None":
    from daymem.distill.local import distill_days
    from daymem.store.retention import apply_drop

    drop = coming_drop(store)
    if drop.needs_confirming and not confirmed:
        note_failure(store, "retention", Phrase("Retention would drop {}. `daymem run --yes` confirms that.", drop))
        return drop
    note_failure(store, "retention", None)
    if drop.cutoff:
        apply_drop(store, drop)
        distill_days(store)
    return drop._replace(needs_confirming=False) if drop.days else None


def coming_drop(store: Store) -> "Drop":
    from daymem.store.retention import plan_drop

    return plan_drop(store, spared=Progress(store).due_days() if store.settings.retention_days else ())


def _refresh_device(store: Store) -> Refreshed:
    from daymem.ingest.git.run import read_repositories
    from daymem.operations.publish import catch_up_with_sites, refresh_prompt
    from daymem.sync import device, writer

    try:
        catch_up_with_sites(store, store.site)  # the one that it built before it joined
        device.follow_writer(store)
        writer.take_back_sent(store)
    finally:  # even with the synced folder away, logs are saved before their program deletes them
        added = ingest(store).messages
    read_repositories(store)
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
            raise DaymemError(Phrase("The store has no messages for {}. `daymem days` lists the days.", missing[0]))
        offline_days = held if store.settings.distiller == "offline" else store.day_stamps("inbox")
        forced = offline_days.keys() & (plan.dates or held) if plan.force else set()
        return distill_days(store, forced)


def distill_with_model(store: Store, plan: Plan, lent: "Complete | None" = None) -> "ModelRun | None":
    """None if there is nothing for a model to do."""
    if store.joined or store.settings.distiller == "offline":
        return None
    progress = Progress(store)
    days = progress.days_to_summarise(plan) + progress.days_to_caption(plan, bool(lent))
    if not (days or progress.due_periods(plan) or progress.due_reports(plan)):
        note_failure(store, "model", None)
        return None
    from daymem.distill import nightly

    result = nightly.distill_with_model(store, plan, lent)
    if not result.was_busy:
        note_failure(store, "model", result.stopped or None)
    _note_unwritten(store, result)
    return result


def _note_unwritten(store: Store, result: "ModelRun") -> None:
    """Without the project's name, which may be forgotten or become private."""
    if reason := next(iter(result.unwritten.values()), ""):
        problem = Phrase("A report keeps to the facts: {}. `daymem report --force` tries again.", reason)
        note_failure(store, "report", problem)
    elif result.reports:
        note_failure(store, "report", None)


def run(store: Store, lent: "Complete | None" = None, confirmed: bool = False) -> tuple[Refreshed, "ModelRun | None"]:
    refreshed = refresh(store, confirmed)
    by_model = distill_with_model(store, Plan(), lent)
    if by_model:
        again = refresh(store, confirmed)
        refreshed = refreshed._replace(changed=refreshed.changed + again.changed, drop=again.drop or refreshed.drop)
    return refreshed, by_model


def write_report(store: Store, span: "Span", project: str, force: bool) -> "ModelRun":
    """Have the model write what is unwritten of a report, and publish that. The caller has refreshed the diary."""
    from daymem.distill import nightly

    result = nightly.write_report(store, span, project, force)
    if result.stopped or result.tokens:
        note_failure(store, "model", result.stopped or None)
    _note_unwritten(store, result)
    refresh(store)
    return result


def retry_day(store: Store, day: str, lent: "Complete | None") -> None:
    """Distill one day again, by the model if one is chosen, and publish it."""
    from daymem.operations.publish import publish

    plan = Plan(dates=(day,), resend=True)
    distill_offline(store, plan)
    result = distill_with_model(store, plan, lent)
    publish(store)
    if result and (problem := result.stopped or result.failed.get(day)):
        raise DaymemError(problem)
    if result and result.was_busy:
        raise DaymemError(Phrase("Another daymem process is distilling. Try again when it has finished."))
    if day in (progress := Progress(store)).days and progress.is_unwritten(day):
        raise DaymemError(Phrase("The model has not written {0}. `daymem distill {0}` says why.", day))
