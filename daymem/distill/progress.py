"""Where each day stands with the model, read from the state alone so that an idle run stays cheap."""

from datetime import timedelta
from typing import NamedTuple

from daymem.core.config import Settings
from daymem.core.shapes import Json
from daymem.store.folder import Store
from daymem.store.state import State

MOST_FAILED_RUNS = 5
MOST_CAPTION_RUNS = 3


class Plan(NamedTuple):
    """What `daymem distill` was asked for. The default is an unattended run."""

    dates: tuple[str, ...] = ()
    everything: bool = False
    force: bool = False

    @property
    def is_asked_for(self) -> bool:
        """Such a run goes past `backfillDays`, the budget and the limit on failures."""
        return bool(self.dates or self.everything)


def can_send(record: Json, settings: Settings) -> bool:
    """The automatic choice of `install dsh` covers only DSH's own chats."""
    sources = record.get("sources", [])
    only_dsh = settings.distiller == "dsh" and settings.distiller_automatic
    return (
        settings.distiller != "offline"
        and not record.get("inProgress")
        and ("dsh" in sources if only_dsh else bool(sources))
    )


def day_status(record: Json, settings: Settings) -> str:
    """One of inProgress, broken, user, model, offline, pending and failed."""
    by = record.get("by") or "offline"
    if record.get("inProgress"):
        return "inProgress"
    if can_send(record, settings) and (by == "offline" or (by == "model" and not record.get("current"))):
        return "failed" if record.get("failures") else "pending"
    return str(by)


def wants_captions(record: Json, settings: Settings) -> bool:
    wanted = settings.caption_pictures and record.get("pictures") and can_send(record, settings)
    return bool(wanted) and record.get("captionRuns", 0) < MOST_CAPTION_RUNS


def window_start(store: Store) -> str:
    return (store.today() - timedelta(store.settings.backfill_days)).isoformat()


def due_days(store: Store, state: State) -> list[str]:
    """The days that an unattended run summarises: missed ones too, as far back as `backfillDays`."""
    start = window_start(store)
    return [
        day
        for day, record in sorted(state.days.items())
        if day >= start
        and day_status(record, store.settings) in ("pending", "failed")
        and record.get("failures", 0) < MOST_FAILED_RUNS
    ]


def model_name(settings: Settings, lent: bool) -> str:
    return (
        f"{settings.distiller}:{settings.model if settings.distiller == 'openai' else 'bridge' if lent else 'headless'}"
    )


def plan_days(store: Store, state: State, plan: Plan, lent: bool) -> tuple[list[str], list[str]]:
    """The days to summarise, and the days whose pictures to caption."""
    settings, start = store.settings, "" if plan.everything else window_start(store)
    scope = [day for day in sorted(state.days) if (day in plan.dates if plan.dates else day >= start)]
    scope = [day for day in scope if can_send(state.days[day], settings)]
    if plan.force:
        summaries = scope
    elif plan.is_asked_for:
        summaries = [day for day in scope if day_status(state.days[day], settings) in ("pending", "failed")]
    else:
        summaries = due_days(store, state)
    sees = plan.force or state.blind != model_name(settings, lent)
    return summaries, [day for day in scope if sees and wants_captions(state.days[day], settings)]
