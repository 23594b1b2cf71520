"""Which programs have left chats on this machine. Nothing is written."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from daymem.core.exclusion import Exclusion
from daymem.ingest import discover
from daymem.ingest.programs import VARIABLE
from daymem.ingest.sources import PROGRAMS
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, read_day


class FoundSource(NamedTuple):
    name: str  # for `sources`
    label: str
    folder: Path
    logs: int  # files: a database is one
    first: date | None  # the days of its first and last message; None if its logs hold none
    last: date | None
    is_read: bool  # `sources` has its name, or a path to its logs


def found_sources(store: Store) -> list[FoundSource]:
    from daymem.ingest.span import span

    programs, clock, found = PROGRAMS, store.settings.clock, []
    unread = discover.list_sources(store, programs).unread
    for program in programs:
        folder, logs = discover.Finder(store, PROGRAMS).source_logs(program.name)
        if logs:
            ends = span(logs, clock.zone)
            first, last = map(clock.day_of, ends) if ends else (None, None)
            is_read = program not in unread
            found.append(FoundSource(program.name, program.label, folder, len(logs), first, last, is_read))
    return found


def program_home(name: str) -> Path:
    return next(program.home for program in PROGRAMS if program.name == name)


def log_variables() -> list[str]:
    """The environment variables that move some program's logs."""
    places = [place for program in PROGRAMS for place in (*program.homes, *program.logs)]
    return sorted({match[1] for match in map(VARIABLE.match, places) if match} - {"DSH_HOME"})  # which has an option


def stored_though_excluded(store: Store) -> int:
    """How many sessions. `exclude` holds from now on, and removes nothing unseen."""
    exclusion, days = Exclusion(store.settings.exclude), store.day_stamps(*FOLDERS) if store.settings.exclude else {}
    return len({one.session for day in days for one in read_day(store, day).messages if exclusion.covers(one)})
