"""Opens a file with the source that recognises it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.core.errors import BadInput, describe
from daymem.ingest import database, discover
from daymem.ingest.binary import refuse_binary
from daymem.ingest.exports import Export
from daymem.ingest.logs import Log, Reporter
from daymem.ingest.parsed_actions import ParsedCall
from daymem.ingest.parsed_messages import ParsedMessage
from daymem.ingest.sources import (
    ACCEPTED,
    DATABASE_SOURCES,
    EXPORT_SOURCES,
    LOG_SOURCES,
    DatabaseSource,
    LogSource,
    Source,
    plain,
)
from daymem.store.folder import Store

SAMPLE_ROWS = 200
OPENING_ROWS = 20


class UnknownShape(BadInput):
    pass


class Empty(BadInput):
    """Worth a word only if the user named the file: a program makes its log before it writes to it."""


def found_in(log: Log) -> Iterator[tuple[Source, ParsedMessage | ParsedCall]]:
    """Trouble with the file is bad input. Trouble with the store, in the caller's loop, is not caught here."""
    try:
        if source := database_source(log.path) or _document_source(log) or _log_source(log.path, log.zone):
            log.source = source.NAME
            yield from ((source, found) for found in source.read(log))
        else:
            yield from _said_in_export(log.path, log)
    except OSError as error:
        raise BadInput(describe(error)) from error


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def database_source(path: Path) -> DatabaseSource | None:
    is_database = _start_of(path).startswith(database.MAGIC)
    return next((source for source in DATABASE_SOURCES if is_database and source.recognises(path)), None)


def _document_source(log: Log) -> LogSource | None:
    start = _start_of(log.path).removeprefix(BOM_UTF8)
    for source in LOG_SOURCES:
        if (pattern := getattr(source, "DOCUMENT_START", None)) and pattern.match(start):
            log.lines.is_document = True
            return source
    return None


def _log_source(path: Path, zone: ZoneInfo) -> LogSource | None:
    """None for what may be an export."""
    if not (start := _start_of(path)):
        raise Empty(f"{path} is empty. Export or copy it again.")
    refuse_binary(path, start)
    if start.startswith(b"PK") or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        return None
    is_log = path.name.lower().endswith(discover.LOG_SUFFIXES)
    sample = Log(path, zone, quiet=True)
    with suppress(*(() if is_log else (BadInput,))):
        for _, row in islice(sample.rows(), SAMPLE_ROWS):
            if source := next((source for source in LOG_SOURCES if source.recognises(row)), None):
                return source
    if path.suffix in (".zst", ".zstd") and sample.problems:
        raise BadInput(f"{path}:1: the log is damaged or cut short from its start.")
    return None


def _said_in_export(path: Path, reporter: Reporter) -> Iterator[tuple[Source, ParsedMessage]]:
    recognised, number = False, 0
    with Export(path) as export:
        try:
            for number, conversation in enumerate(export.conversations(), 1):
                known = [s for s in EXPORT_SOURCES if isinstance(conversation, dict) and s.recognises(conversation)]
                for source in known[:1]:
                    recognised, where = True, f"conversation {number}"
                    for said in reporter.attempt(where, source.read, conversation, export) or ():
                        said.where = where
                        yield source, said
                if not recognised and isinstance(conversation, dict) and plain.recognises(conversation):
                    raise BadInput(f"{path} has plain chat messages, but not one JSON object on each line.")
                if not recognised and number > SAMPLE_ROWS:
                    break
        except BadInput as error:
            raise (error if recognised else UnknownShape(f"{error} {ACCEPTED}")) from None
    if not recognised:
        raise UnknownShape(f"{path} has no shape that daymem knows. {ACCEPTED}")


def repository_of(path: Path, store: Store) -> str:
    """The folder in which a log's session began, if the log says that it lies in a repository."""
    with suppress(BadInput, OSError):  # reading it will say what is wrong
        if source := _log_source(path, store.settings.zone):
            rows = islice(Log(path, store.settings.zone, quiet=True).rows(), OPENING_ROWS)
            return next(filter(None, (source.repository(row) for _, row in rows)), "")
    return ""
