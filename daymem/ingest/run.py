"""`daymem ingest`: read the files that have changed, each with the source that recognises it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.folders import folder_text
from daymem.core.projects import Projects
from daymem.core.workers import Workers, track
from daymem.ingest import ahead, discover
from daymem.ingest.bookmarks import Bookmark, Latest, find_bookmark, only_new, save_bookmark
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log, ReadWhole, Reporter
from daymem.ingest.opening import Empty, UnknownShape, found_in, repository_of
from daymem.ingest.parsed_actions import ParsedCall
from daymem.ingest.parsed_messages import ParsedMessage
from daymem.ingest.placing import Placing
from daymem.ingest.reading import Reading
from daymem.ingest.sources import ACCEPTED, LOG_SOURCES, PROGRAMS, SOURCES, LogSource, Source
from daymem.store.catalog import update_catalog
from daymem.store.cleaning import clean_stored_days
from daymem.store.filing import file_by_date
from daymem.store.folder import Store
from daymem.store.state import LogState, State, editing_state

MOST_LIVE_LOGS = 20  # of those that a run reads, the newest get a bookmark

Opened = tuple[Log, Iterable[tuple[Source, ParsedMessage | ParsedCall]], Bookmark | None]


class Ingested(NamedTuple):
    messages: int
    days: int
    files: int
    actions: int


class NoTalk(BadInput):
    """The file was recognised and read, and gave nothing."""


def ingest(store: Store, paths: Sequence[Path] = ()) -> Ingested:
    """Without paths, the configured sources. A file that the user named must be readable; any other is a warning."""
    finder = discover.Finder(store, PROGRAMS)
    if paths:
        found, warnings = [file for path in paths for file in _named_files(finder, path)], finder.problems
    else:
        found, warnings, _ = discover.list_sources(store, PROGRAMS)
    for warning in warnings:
        log.warning("%s", warning)
    with store.lock():
        file_by_date(store)
        with editing_state(store) as state:
            clean_stored_days(store, state)
            run = _Run(store, state, paths)
            every = _oldest_first(found)
            due = [path for path in every if run.is_due(path)]
            # First, so that a session in a subfolder finds its repository whichever log comes first.
            for path in due:
                run.projects.learn_repository(folder_text(repository_of(path, store)))
            run.read_all(due)
            run.finish()
    if run.failed or (paths and not run.files and len(due) == len(every)):
        raise DaymemError(" ".join(run.failed) or f"Found no chats in {paths[0]}. {ACCEPTED}")
    return Ingested(run.intake.added, len(run.intake.days), run.files, run.intake.actions)


class _Run:
    def __init__(self, store: Store, state: State, named: Sequence[Path]) -> None:
        self.store, self.state, self.named = store, state, [files.reachable(path) for path in named]
        known = update_catalog(store).projects  # before a log that is read again can change a session's project
        self.intake, self.projects = Intake(store), Projects(set(state.repositories), state.worktrees, known)
        self.files = 0  # that gave something
        self.failed: list[str] = []
        self._without_talk: list[Path] = []

    def is_due(self, path: Path) -> bool:
        known = self.state.logs.get(_key(path), LogState())
        has_changed = known.stamp != self._stamp(path) or known.reader != self._reader(known.source)
        return has_changed or bool(self.named and known.problems)

    def _stamp(self, path: Path, parsed: ahead.Parsed | None = None) -> str:
        settings, of_file = self.store.settings, parsed.stamp if parsed else discover.log_stamp(path, PROGRAMS)
        return files.digest(of_file, settings.include_tool_results, settings.exclude)

    def _session_settings(self, source: str) -> str:
        """A session of a database is read again when these change, as a file is."""
        settings = self.store.settings
        return files.digest(self._reader(source), settings.include_tool_results, settings.exclude, length=6)

    def _earlier_stamp(self, opened: Log, session: str) -> str:
        known = self.state.logs.get(_key(opened.path, session), LogState())
        return known.stamp if known.reader == self._session_settings(opened.source) else ""

    def _reader(self, name: str) -> str:
        """A file that no source knew is looked at again when any of them changes."""
        versions = {source.NAME: source.VERSION for source in SOURCES}
        return files.digest(versions.get(name, versions), self.store.settings.record_actions, length=6)

    def read_all(self, due: list[Path]) -> None:
        live = set(due[-MOST_LIVE_LOGS:])
        for_workers = ahead.worth_workers([path for path in due if path not in live and self._is_new_to_reader(path)])
        with Workers() as workers:
            results, chosen = workers.ahead(partial(ahead.parse, self.store.settings), for_workers), set(for_workers)
            for path in track(due, len(due), "Reading"):
                self._read(path, next(results) if path in chosen else None, may_be_live=path in live)

    def _is_new_to_reader(self, path: Path) -> bool:
        """Then no bookmark can spare reading it whole."""
        known = self.state.logs.get(_key(path), LogState())
        return known.reader != self._reader(known.source)

    def _read(self, path: Path, parsed: ahead.Parsed | None, may_be_live: bool) -> None:
        # The stamp is taken first, so that what is appended during the reading is read next time.
        stamp, known = self._stamp(path, parsed), self.state.logs.get(_key(path), LogState())
        reread = known.stamp == stamp and known.reader != self._reader(known.source)
        opened, found_there, mark = self._take(path, parsed) if parsed else self._open(path, known)
        name, latest = "", mark.latest if mark else Latest()
        opened.earlier_stamp = partial(self._earlier_stamp, opened)
        reading = Reading(self.intake, self.projects, opened, reread, mark.titled if mark else "")
        try:
            for source, found in found_there:
                name, latest = source.NAME, latest.after(found)
                reading.add(source, found)
            reading.flush()
            if not reading.found and not opened.has_skipped:
                raise NoTalk(f"{path} holds no messages or actions that daymem keeps.")
            self.files += 1
            if may_be_live and reading.may_be_bookmarked:
                settings = self._bookmark_settings(opened.source)
                save_bookmark(self.store, _key(path), opened, stamp, settings, latest, reading.titled, mark)
        except BadInput as error:
            reading.flush()
            opened.problems += 1
            self._report(path, error, opened)
            if isinstance(error.__cause__, OSError):
                return  # it may open next time, though its stamp is the same
        name = name or opened.source
        self.state.logs[_key(path)] = LogState(stamp, opened.problems, name, self._reader(name))
        for session, its_stamp in opened.stamps.items():
            self.state.logs[_key(path, session)] = LogState(its_stamp, 0, name, self._session_settings(name))

    def _bookmark_settings(self, source: str) -> str:
        return f"{self._session_settings(source)} {self.store.settings.zone}"

    def _take(self, path: Path, parsed: ahead.Parsed) -> Opened:
        source, opened = _log_source(parsed.source), Log(path, self.store.settings.zone)
        opened.source, opened.of_subagent = parsed.source, parsed.of_subagent
        opened.is_hand_written = parsed.is_hand_written
        return opened, [(source, one) for one in parsed.found if source], None

    def _open(self, path: Path, known: LogState) -> Opened:
        """At its bookmark if that will do. A log that the user names is read whole if it had problems, to tell them."""
        source = _log_source(known.source)
        mark = find_bookmark(self.store, _key(path), path, known.stamp, self._bookmark_settings(known.source))
        if source and mark and not (self.named and known.problems):
            opened = Log(path, self.store.settings.zone)
            opened.start, opened.replayed, opened.problems = mark.place, mark.kept, mark.problems
            opened.source, opened.has_skipped = source.NAME, True
            with suppress(ReadWhole, BadInput, OSError):
                new = only_new(opened, mark, source.read(opened))
                if opened.of_subagent or not Placing(self.projects, self.intake.exclusion, new).starts_elsewhere:
                    return opened, [(source, one) for one in new], mark
        opened = Log(path, self.store.settings.zone)
        return opened, found_in(opened), None

    def _report(self, path: Path, error: BadInput, reporter: Reporter) -> None:
        if path in self.named:
            self.failed.append(describe(error))
        elif isinstance(error, NoTalk):
            self._without_talk += [] if reporter.of_subagent else [path]
        elif not _is_bystander(path, error):
            log.warning("%s", describe(error))

    def finish(self) -> None:
        self.intake.flush()
        self.intake.carry_over(self.state)
        self.state.repositories = sorted(self.projects.repositories)
        if self._without_talk:
            first, *others = self._without_talk
            log.warning("No messages or actions in %s%s.", first, f" and {len(others)} more file(s)" if others else "")


def _key(path: Path, *session: str) -> str:
    return files.digest(str(path.absolute()), *session)


def _log_source(name: str) -> LogSource | None:
    return next((source for source in LOG_SOURCES if name == source.NAME), None)


def _is_bystander(path: Path, error: BadInput) -> bool:
    return isinstance(error, Empty) or (isinstance(error, UnknownShape) and path.suffix in (".json", ".zip"))


def _named_files(finder: discover.Finder, path: Path) -> list[Path]:
    if not files.reachable(path).exists():
        raise DaymemError(f"{path} does not exist.")
    if discover.ACCOUNT_FILE.fullmatch(path.name):
        raise DaymemError(f"{path} is an account file, which daymem never reads. {ACCEPTED}")
    return finder.files_at(path)


def _oldest_first(paths: list[Path]) -> list[Path]:
    """A resumed session repeats its original, which ended sooner and keeps the credit."""
    return sorted(dict.fromkeys(paths), key=lambda path: int(files.stamp(path).partition(":")[2] or 0))
