"""Opens a file with the source that recognises it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.core.errors import BadInput, describe
from daymem.ingest import database, discover, sources
from daymem.ingest.binary import refuse_binary
from daymem.ingest.exports import Export
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedItem
from daymem.ingest.sources import ACCEPTED, DatabaseSource, ExportSource, LogSource, Source, plain
from daymem.store.folder import Store

SAMPLE_ROWS = 200
OPENING_ROWS = 20


class UnknownShape(BadInput):
    """No source recognises the file."""


class Empty(BadInput):
    """Reported only if the user named the file, since a program makes its log before it writes to it."""


def read_file(log: Log) -> Iterator[tuple[Source, ParsedItem]]:
    """Yields the messages and calls in a file, each with its source.

    Trouble with the file raises BadInput. Trouble with the store, in the caller's loop, is not caught here.
    """
    try:
        if source := database_source(log.path) or _document_source(log) or _log_source(log.path, log.zone):
            log.source = source.NAME
            for item in source.read(log):
                yield source, item
        else:
            with ExitStack() as closing:
                yield from _read_export(_open_export(log.path, closing), log)
    except OSError as error:
        raise BadInput(describe(error)) from error


def repository_of(path: Path, store: Store) -> str:
    """Returns the folder in which a log's session began, if the log says that it lies in a repository."""
    with suppress(BadInput, OSError):  # reading it will say what is wrong
        if repository := getattr(_log_source(path, store.settings.zone), "repository", None):
            for _, row in islice(Log(path, store.settings.zone, quiet=True).rows(), OPENING_ROWS):
                if folder := repository(row):
                    return str(folder)
    return ""


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def database_source(path: Path) -> DatabaseSource | None:
    if not _start_of(path).startswith(database.MAGIC):
        return None
    return next((source for source in sources.DATABASE_SOURCES if source.recognises(path)), None)


def _document_source(log: Log) -> LogSource | None:
    """Returns the source of a log that is one JSON document, and has the log read as one row."""
    start = _start_of(log.path).removeprefix(BOM_UTF8)
    for source in sources.LOG_SOURCES:
        if (pattern := getattr(source, "DOCUMENT_START", None)) and pattern.match(start):
            log.lines.is_document = True
            return source
    return None


def _log_source(path: Path, zone: ZoneInfo) -> LogSource | None:
    """Returns the first source that recognises one of the first rows, or None for what may be an export."""
    if not (start := _start_of(path)):
        raise Empty(f"{path} is empty. Export or copy it again.")
    refuse_binary(path, start)
    if start.startswith(b"PK") or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        return None
    sample = Log(path, zone, quiet=True)
    try:
        for _, row in islice(sample.rows(), SAMPLE_ROWS):
            for source in sources.LOG_SOURCES:
                if source.recognises(row):
                    return source
    except BadInput:
        if path.name.lower().endswith(discover.LOG_SUFFIXES):
            raise
    if path.suffix in (".zst", ".zstd") and sample.problems:
        raise BadInput(f"{path}:1: the log is damaged or cut short from its start.")
    return None


def _open_export(path: Path, closing: ExitStack) -> Export:
    if not _start_of(path).startswith(b"PK"):
        return Export(path)
    from daymem.ingest.zips import ZipExport  # an agent's turn need not wait for `zipfile`

    return ZipExport(path, closing)


def _read_export(export: Export, log: Log) -> Iterator[tuple[Source, ParsedItem]]:
    is_recognised = False
    try:
        for number, conversation in enumerate(export.conversations(), 1):
            if source := _export_source(conversation):
                is_recognised = True
                where = f"conversation {number}"
                for message in log.attempt(where, source.read, conversation, export) or ():
                    message.where = where
                    yield source, message
            elif not is_recognised and isinstance(conversation, dict) and plain.recognises(conversation):
                raise BadInput(f"{log.path} has plain chat messages, but not one JSON object on each line.")
            elif not is_recognised and number > SAMPLE_ROWS:
                break
    except BadInput as error:
        if is_recognised:
            raise
        raise UnknownShape(f"{error} {ACCEPTED}") from None
    if not is_recognised:
        raise UnknownShape(f"{log.path} has no shape that daymem knows. {ACCEPTED}")


def _export_source(conversation: object) -> ExportSource | None:
    if not isinstance(conversation, dict):
        return None
    return next((source for source in sources.EXPORT_SOURCES if source.recognises(conversation)), None)
