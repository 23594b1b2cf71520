"""One module a source. To add one, write what its protocol asks for, and put it into that protocol's list.

The module of a program whose logs are read in place also says:

    LABEL   its name for people
    HOMES   where its folder may be. The first whose `$VARIABLE` is set holds, and the last begins with `~/`
    LOGS    its logs, as patterns within that folder or from a `$VARIABLE`. A final `**` is every JSON Lines file below
    RESUME  if it can take up a session again: that command, up to the id
    BESIDE  if reading a log depends on another file: pairs of the log's name and that file's path from the log's folder

A log source may have a function `repository(row)`: the agent's folder, if the row says that it lies in a repository.
A log that is one JSON document over many lines is known by the pattern `DOCUMENT_START`, and comes as one row.

Raise a module's `VERSION` when it learns to read more or better: its logs are then read again, and stored messages are
mended under their ids. So a message's id must come out as it did before.
"""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Protocol

from daymem.core.shapes import Json
from daymem.ingest.exports import Export
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedItem
from daymem.ingest.parsed_messages import ParsedMessage
from daymem.ingest.programs import program_of
from daymem.ingest.sources import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    deepseek_web,
    dsh,
    gemini,
    kimi,
    opencode,
    pi,
    plain,
    qwen,
)


class LogSource(Protocol):
    NAME: str
    VERSION: int

    def recognises(self, row: Json) -> bool: ...

    def read(self, log: Log) -> Iterable[ParsedItem]: ...


class DatabaseSource(Protocol):
    """One SQLite file holds all sessions."""

    NAME: str
    VERSION: int

    def recognises(self, path: Path) -> bool: ...

    def span(self, path: Path) -> list[datetime]:
        """The times of the first and the last message, if there are any."""

    def read(self, log: Log) -> Iterable[ParsedItem]: ...


class ExportSource(Protocol):
    NAME: str
    VERSION: int

    def recognises(self, conversation: Json) -> bool: ...

    def read(self, conversation: Json, export: Export) -> list[ParsedMessage]: ...


# The first that recognises a row has the log, so Qwen Code stands before Claude Code, whose rows its own resemble.
LOG_SOURCES: tuple[LogSource, ...] = (dsh, qwen, claude_code, codex, gemini, kimi, pi, plain)
DATABASE_SOURCES: tuple[DatabaseSource, ...] = (opencode,)
EXPORT_SOURCES: tuple[ExportSource, ...] = (deepseek_web, chatgpt, claude_ai)
Source = LogSource | DatabaseSource | ExportSource
SOURCES: tuple[Source, ...] = (*LOG_SOURCES, *DATABASE_SOURCES, *EXPORT_SOURCES)

PROGRAMS = tuple(program_of(source) for source in SOURCES if hasattr(source, "HOMES"))
ACCEPTED = (
    f"Accepted: the home or a log of {', '.join(program.label for program in PROGRAMS)}; a ChatGPT, DeepSeek or "
    "Claude.ai export (zip, folder or JSON); and the plain chat format (JSON Lines of time, role and text)."
)
