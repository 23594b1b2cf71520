"""The one step that follows a write: build the site, and refresh the prompt file."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.projects import NO_PROJECT, TEMPORARY
from daymem.diary.prompt import coming_statuses, prompt_facts, prompt_heading, prompt_history
from daymem.operations.memory import open_memory, require_writer
from daymem.site.conversations import named_folders
from daymem.store.folder import PROMPT_FILE, Store
from daymem.store.private import read_rules

if TYPE_CHECKING:
    from daymem.publish.site import Built

DAYS_AHEAD = 400
DIFFERENT_BODIES = 3  # from the third day on there is no "yesterday", and only the heading changes


def publish(store: Store, site: Path | None = None, full: bool = False, prepared: bool = False) -> "Built":
    """Build the site. `prepared` says that the caller has just caught up with the site, and distilled."""
    from daymem.distill.local import distill_days
    from daymem.ingest.sources import PROGRAMS
    from daymem.publish.built_files import check_site
    from daymem.publish.site import build_site

    require_writer(store)
    site = (site or store.site).absolute()
    with store.lock():
        if not prepared:
            check_site(store, site)
            if catch_up_with_sites(store, site) or read_rules(store):
                distill_days(store)
        programs = tuple((program.name, program.label, program.resume) for program in PROGRAMS)
        built = build_site(store, site, full, programs)
        refresh_prompt(store)
    return built


def catch_up_with_sites(store: Store, site: Path) -> bool:
    """Take in what the site has and the store lacks, and return whether there was any."""
    from daymem.publish.built_files import remove_site
    from daymem.sync.catch_up import catch_up, is_own_site

    has_changed = catch_up(store, site)
    default = store.root / "site"
    is_in_use = any(folder.resolve().is_relative_to(default.resolve()) for folder in (site, store.site))
    if not is_in_use and is_own_site(store, default):  # `siteDir` has replaced it
        has_changed |= catch_up(store, default)
        remove_site(store, default)
    return has_changed


def refresh_prompt(store: Store) -> None:
    """Write the prompt text of each coming day, for a host that must have it at once and without starting Python."""
    with store.lock():  # or a slower process could write an older text over a newer one
        memory = open_memory(store)
        clock = memory.index.clock if memory.index else store.settings.clock
        days = [memory.today + timedelta(ahead) for ahead in range(DAYS_AHEAD)]
        sources = memory.prompt_sources()
        bodies = [prompt_facts(sources, day) for day in days[:DIFFERENT_BODIES]]
        rows = []
        for ahead, day in enumerate(days):
            start_in_ms = clock.start_of(day).timestamp() * 1000
            rows.append([start_in_ms, prompt_heading(sources, day), min(ahead, DIFFERENT_BODIES - 1)])
        statuses = coming_statuses(sources.index, days[:DIFFERENT_BODIES], sources.translate) if sources.index else {}
        table = named_folders(sources.index.read_work()) if sources.index else []
        texts = {
            "days": rows,
            "bodies": bodies,
            "histories": [prompt_history(sources, day) for day in days[:DIFFERENT_BODIES]],  # outside a project
            "standings": statuses,
            "projects": {row.folder.lower(): row.name.casefold() for row in table},
            "noProject": NO_PROJECT.pattern,
            "temporary": TEMPORARY.pattern,
        }
        store.write(PROMPT_FILE, files.utf8(files.compact_json(texts)), durable=False)
