"""`daymem ingest`: read the files that have changed, each with the source that recognises it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.folders import folder_text
from daymem.core.projects import Projects
from daymem.core.workers import Workers, track
from daymem.ingest import ahead, discover
from daymem.ingest.bookmarks import Bookmark, Latest, can_resume, make_bookmark, only_new
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log, ReadWhole, Reporter
from daymem.ingest.opening import Empty, UnknownShape, read_file, repository_of
from daymem.ingest.parsed_actions import ParsedItem
from daymem.ingest.placing import Placing
from daymem.ingest.reading import Reading
from daymem.ingest.sources import ACCEPTED, LOG_SOURCES, PROGRAMS, SOURCES, LogSource, Source
from daymem.store.cache import Results, Step, clear_cache
from daymem.store.catalog import update_catalog
from daymem.store.cleaning import clean_stored_days
from daymem.store.filing import file_by_date
from daymem.store.folder import Store
from daymem.store.state import State, editing_state, load_state

MOST_LIVE_LOGS = 20  # of those that a run reads, the newest get a bookmark

Opened = tuple[Log, Iterable[tuple[Source, ParsedItem]], Bookmark | None]


class LogReading(msgspec.Struct, array_like=True):
    """What the last reading of a log, or of one session in a database, came to."""

    source: str = ""  # that recognised it
    reader: str = ""  # a hash of that source's version and of the settings that it depends on
    problems: int = 0
    bookmark: Bookmark | None = None


# By a hash of the path. The inputs are the file's stamp and the settings that say what is kept.
LOG_READINGS = Step("logs", LogReading, holds="hashes")
INGESTS = Step("ingests", int, holds="hashes")  # the same count as in the state


class Ingested(NamedTuple):
    messages: int
    days: int
    files: int
    actions: int


class NoTalk(BadInput):
    """The file was recognised and read, and gave nothing."""


def ingest(store: Store, paths: Sequence[Path] = (), again: bool = False) -> Ingested:
    """Read the files that have changed, or with `again` all. Without paths, those of the configured sources.

    A file that the user named must be readable; any other gives a warning.
    """
    finder = discover.Finder(store, PROGRAMS)
    if paths:
        found = list(chain.from_iterable(_named_files(finder, path) for path in paths))
        warnings = finder.problems
    else:
        found, warnings, _ = discover.list_sources(store, PROGRAMS)
    for warning in warnings:
        log.warning("%s", warning)
    with store.lock():
        _discard_cache_that_is_ahead(store)
        file_by_date(store)
        # The cache is saved after the state, so that it is never ahead.
        with (
            LOG_READINGS.open(store.root) as readings,
            INGESTS.open(store.root) as count,
            editing_state(store) as state,
        ):
            clean_stored_days(store, state)
            every = _oldest_first(found)
            if again:
                readings.keep_only(())
            run = _Run(store, state, readings, paths)
            due = [path for path in every if run.is_due(path)]
            # First, so that a session in a subfolder finds its repository whichever log comes first.
            for path in due:
                run.projects.learn_repository(folder_text(repository_of(path, store)))
            run.read_all(due)
            run.finish()
            state.ingests += bool(due)
            count.put("", "", state.ingests)
    if run.failed or (paths and not run.files and len(due) == len(every)):
        raise DaymemError(" ".join(run.failed) or f"Found no chats in {paths[0]}. {ACCEPTED}")
    return Ingested(run.intake.added, len(run.intake.days), run.files, run.intake.actions)


def _discard_cache_that_is_ahead(store: Store) -> None:
    """A store that was restored from a backup lacks messages of logs which the cache counts as read."""
    if (INGESTS.open(store.root).last("") or 0) > load_state(store).ingests:
        clear_cache(store.root)


class _Run:
    def __init__(self, store: Store, state: State, readings: Results[LogReading], named: Sequence[Path]) -> None:
        self.store = store
        self.state = state
        self.readings = readings
        self.named = list(map(files.reachable, named))
        known = update_catalog(store).projects  # before a log that is read again can change a session's project
        self.projects = Projects(set(state.repositories), state.worktrees, known)
        self.intake = Intake(store)
        self.files = 0  # that gave something
        self.failed: list[str] = []
        self._without_talk: list[Path] = []

    def is_due(self, path: Path) -> bool:
        known = self.readings.get(_key(path), self._stamp(path))
        if known is None or known.reader != self._reader(known.source):
            return True
        return bool(self.named and known.problems)

    def _last_reading(self, path: Path) -> LogReading:
        return self.readings.last(_key(path)) or LogReading()

    def _stamp(self, path: Path, parsed: ahead.Parsed | None = None) -> str:
        settings = self.store.settings
        of_file = parsed.stamp if parsed else discover.log_stamp(path, PROGRAMS)
        return files.digest(of_file, settings.include_tool_results, settings.exclude)

    def _session_settings(self, source: str) -> str:
        """A hash of all that a database's session is read under, so that it is read again when that changes."""
        settings = self.store.settings
        return files.digest(self._reader(source), settings.include_tool_results, settings.exclude, length=6)

    def _earlier_stamp(self, opened: Log, session: str) -> str:
        known = self.readings.last(_key(opened.path, session))
        if known is None or known.reader != self._session_settings(opened.source):
            return ""
        return self.readings.inputs(_key(opened.path, session)) or ""

    def _reader(self, name: str) -> str:
        """A hash of a source's version. For a file that no source knew, of all, so that any upgrade retries it."""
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
        """Whether this version of its reader has never read it, so that it has no bookmark."""
        known = self._last_reading(path)
        return known.reader != self._reader(known.source)

    def _read(self, path: Path, parsed: ahead.Parsed | None, may_be_live: bool) -> None:
        # The stamp is taken first, so that what is appended during the reading is read next time.
        stamp, known = self._stamp(path, parsed), self._last_reading(path)
        reread = self.readings.inputs(_key(path)) == stamp and known.reader != self._reader(known.source)
        opened, found_there, mark = self._take(path, parsed) if parsed else self._open(path, known)
        name, latest = "", mark.latest if mark else Latest()
        opened.earlier_stamp = partial(self._earlier_stamp, opened)
        reading = Reading(self.intake, self.projects, opened, reread, mark.title_project if mark else "")
        bookmark = None
        try:
            for source, found in found_there:
                name, latest = source.NAME, latest.after(found)
                reading.add(source, found)
            reading.flush()
            if not reading.found and not opened.has_skipped:
                raise NoTalk(f"{path} holds no messages or actions that daymem keeps.")
            self.files += 1
            if may_be_live and reading.may_be_bookmarked:
                bookmark = (
                    make_bookmark(opened, self._bookmark_settings(opened.source), latest, reading.title_project) or mark
                )
        except BadInput as error:
            reading.flush()
            opened.problems += 1
            self._report(path, error, opened)
            if isinstance(error.__cause__, OSError):
                return  # it may open next time, though its stamp is the same
        name = name or opened.source
        self.readings.put(_key(path), stamp, LogReading(name, self._reader(name), opened.problems, bookmark))
        for session, its_stamp in opened.stamps.items():
            self.readings.put(_key(path, session), its_stamp, LogReading(name, self._session_settings(name)))

    def _bookmark_settings(self, source: str) -> str:
        return f"{self._session_settings(source)} {self.store.settings.zone}"

    def _take(self, path: Path, parsed: ahead.Parsed) -> Opened:
        source, opened = _log_source(parsed.source), Log(path, self.store.settings.zone)
        opened.source, opened.of_subagent = parsed.source, parsed.of_subagent
        opened.is_hand_written = parsed.is_hand_written
        return opened, [(source, item) for item in parsed.found if source], None

    def _open(self, path: Path, known: LogReading) -> Opened:
        """Open a log, at its bookmark if possible. One that the user names is read whole if it has problems to tell."""
        source = _log_source(known.source)
        mark = None if self.named and known.problems else known.bookmark
        if source and mark and can_resume(mark, path, self._bookmark_settings(known.source)):
            opened = Log(path, self.store.settings.zone)
            opened.start, opened.replayed, opened.problems = mark.place, mark.kept, mark.problems
            opened.source, opened.has_skipped = source.NAME, True
            with suppress(ReadWhole, BadInput, OSError):
                new = only_new(opened, mark, source.read(opened))
                if opened.of_subagent or not Placing(self.projects, self.intake.exclusion, new).starts_elsewhere:
                    return opened, [(source, item) for item in new], mark
        opened = Log(path, self.store.settings.zone)
        return opened, read_file(opened), None

    def _report(self, path: Path, error: BadInput, reporter: Reporter) -> None:
        if path in self.named:
            self.failed.append(describe(error))
        elif isinstance(error, NoTalk):
            if not reporter.of_subagent:
                self._without_talk.append(path)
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
    """Whether it is just some file among the logs, which is not worth a warning."""
    return isinstance(error, Empty) or (isinstance(error, UnknownShape) and path.suffix in (".json", ".zip"))


def _named_files(finder: discover.Finder, path: Path) -> list[Path]:
    if not files.reachable(path).exists():
        raise DaymemError(f"{path} does not exist.")
    if discover.ACCOUNT_FILE.fullmatch(path.name):
        raise DaymemError(f"{path} is an account file, which daymem never reads. {ACCEPTED}")
    return finder.files_at(path)


def _oldest_first(paths: list[Path]) -> list[Path]:
    """A resumed session repeats its original, so the original must be read first to keep its messages."""
    return sorted(dict.fromkeys(paths), key=lambda path: int(files.stamp(path).partition(":")[2] or 0))
