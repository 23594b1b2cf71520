"""One module a source. To add one, write what its protocol asks for, and list it here.

Raise a module's `VERSION` when it learns to read more or better: its logs are then read again, and stored messages are
mended under their ids. So a message's id must come out as it did before.
"""

from collections.abc import Iterable
from typing import Protocol

from daymem.core.shapes import Json
from daymem.ingest.exports import Export
from daymem.ingest.logs import Log
from daymem.ingest.said import Said
from daymem.ingest.sources import chatgpt, claude_ai, claude_code, codex, deepseek_web, dsh, plain
from daymem.ingest.work import Done


class LogSource(Protocol):
    NAME: str
    VERSION: int

    def recognises(self, row: Json) -> bool: ...

    def repository(self, row: Json) -> str:
        """The agent's folder, if the row says that it lies in a repository."""

    def read(self, log: Log) -> Iterable[Said | Done]: ...


class ExportSource(Protocol):
    NAME: str
    VERSION: int

    def recognises(self, conversation: Json) -> bool: ...

    def read(self, conversation: Json, export: Export) -> list[Said]: ...


LOG_SOURCES: tuple[LogSource, ...] = (dsh, claude_code, codex, plain)
EXPORT_SOURCES: tuple[ExportSource, ...] = (deepseek_web, chatgpt, claude_ai)
Source = LogSource | ExportSource
SOURCES: tuple[Source, ...] = (*LOG_SOURCES, *EXPORT_SOURCES)
# A source whose program can take up a session again names that command, up to the id, as `RESUME`.
RESUME_COMMANDS = tuple((source.NAME, getattr(source, "RESUME", "")) for source in LOG_SOURCES)

ACCEPTED = (
    "Accepted: a DSH home or log, Claude Code or Codex logs, a ChatGPT, DeepSeek or Claude.ai export "
    "(zip, folder or JSON), and the plain chat format (JSON Lines of time, role and text)."
)
