"""`daymem ingest`: read the files that have changed, each with the source that recognises it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.errors import BadInput, DaymemError, describe, log
from daymem.core.workers import track
from daymem.ingest import discover
from daymem.ingest.exports import Export
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log, Reporter
from daymem.ingest.said import Said
from daymem.ingest.sources import ACCEPTED, EXPORT_SOURCES, LOG_SOURCES, LogSource, plain
from daymem.store.folder import Store
from daymem.store.messages import file_by_date
from daymem.store.state import LogState, editing_state

SAMPLE_ROWS = 200


class Ingested(NamedTuple):
    messages: int
    days: int
    files: int


class UnknownShape(BadInput):
    pass


class Empty(BadInput):
    """Worth a word only if the user named the file: a program makes its log before it writes to it."""


def ingest(store: Store, paths: Sequence[Path] = ()) -> Ingested:
    """Without paths, the configured sources. A file that the user named must be readable; any other is a warning."""
    found = (
        [file for path in paths for file in _named_files(store, path)] if paths else discover.configured_files(store)
    )
    settings, failed, recognised, read = store.settings, [], 0, 0
    with store.lock():
        file_by_date(store)
        with editing_state(store) as state:
            intake = Intake(store)
            for path in track(_oldest_first(found), len(found), "Reading"):
                # The stamp is taken first, so that what is appended during the reading is read next time.
                key = files.digest(str(path.absolute()))
                stamp = files.digest(files.stamp(path), settings.include_tool_results, settings.exclude)
                known = state.logs.get(key, LogState())
                if known.stamp == stamp and not (paths and known.problems):
                    recognised += 1
                    continue
                reporter = Reporter(path)
                try:
                    _read_file(path, intake, reporter)
                    recognised, read = recognised + 1, read + 1
                except BadInput as error:
                    reporter.problems += 1
                    if path in paths:
                        failed.append(describe(error))
                    elif not _is_bystander(path, error):
                        log.warning("%s", describe(error))
                    if isinstance(error.__cause__, OSError):
                        continue  # it may open next time, though its stamp is the same
                state.logs[key] = LogState(stamp, reporter.problems)
            intake.flush()
    if failed or (paths and not recognised):
        raise DaymemError(" ".join(failed) or f"Found no chats in {paths[0]}. {ACCEPTED}")
    return Ingested(intake.added, len(intake.days), read)


def _is_bystander(path: Path, error: BadInput) -> bool:
    return isinstance(error, Empty) or (isinstance(error, UnknownShape) and path.suffix in (".json", ".zip"))


def _named_files(store: Store, path: Path) -> list[Path]:
    if not path.exists():
        raise DaymemError(f"{path} does not exist.")
    if discover.ACCOUNT_FILE.fullmatch(path.name):
        raise DaymemError(f"{path} is an account file, which daymem never reads. {ACCEPTED}")
    return discover.find_files(store, path)


def _oldest_first(paths: list[Path]) -> list[Path]:
    """A resumed session repeats its original, which ended sooner and keeps the credit."""
    return sorted(dict.fromkeys(paths), key=lambda path: int(files.stamp(path).partition(":")[2] or 0))


def _read_file(path: Path, intake: Intake, reporter: Reporter) -> None:
    intake.start_file()
    for source, said in _said_in(path, intake.store, reporter):
        intake.add(source, said, reporter)


def _said_in(path: Path, store: Store, reporter: Reporter) -> Iterator[tuple[str, Said]]:
    """Trouble with the file is bad input. Trouble with the store, in the caller's loop, is not caught here."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if not start:
            raise Empty(f"{path} is empty. Export or copy it again.")
        like_export = start.startswith(b"PK") or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
        source = None if like_export else _log_source(path, store)
        if source:
            chat = Log(path, store.settings.zone)
            yield from ((source.NAME, said) for said in source.read(chat))
            reporter.problems += chat.problems
        else:
            yield from _said_in_export(path, reporter)
    except OSError as error:
        raise BadInput(describe(error)) from error


def _log_source(path: Path, store: Store) -> LogSource | None:
    is_log = path.name.lower().endswith(discover.LOG_SUFFIXES)
    sample = Log(path, store.settings.zone, quiet=True)
    with suppress(*(() if is_log else (BadInput,))):
        for _, row in islice(sample.rows(), SAMPLE_ROWS):
            if source := next((source for source in LOG_SOURCES if source.recognises(row)), None):
                return source
    if path.suffix in (".zst", ".zstd") and sample.problems:
        raise BadInput(f"{path}:1: the log is damaged or cut short from its start.")
    return None


def _said_in_export(path: Path, reporter: Reporter) -> Iterator[tuple[str, Said]]:
    recognised, number = False, 0
    with Export(path) as export:
        try:
            for number, conversation in enumerate(export.conversations(), 1):
                known = [s for s in EXPORT_SOURCES if isinstance(conversation, dict) and s.recognises(conversation)]
                for source in known[:1]:
                    recognised, where = True, f"conversation {number}"
                    for said in reporter.attempt(where, source.read, conversation, export) or ():
                        said.where = where
                        yield source.NAME, said
                if not recognised and isinstance(conversation, dict) and plain.recognises(conversation):
                    raise BadInput(f"{path} has plain chat messages, but not one JSON object on each line.")
                if not recognised and number > SAMPLE_ROWS:
                    break
        except BadInput as error:
            raise (error if recognised else UnknownShape(f"{error} {ACCEPTED}")) from None
    if not recognised:
        raise UnknownShape(f"{path} has no shape that daymem knows. {ACCEPTED}")
