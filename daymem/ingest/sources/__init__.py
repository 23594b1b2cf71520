"""One module a source. To add one, write `NAME`, `recognises` and `read`, and list it here."""

from collections.abc import Iterable
from typing import Protocol

from daymem.core.shapes import Json
from daymem.ingest.exports import Export
from daymem.ingest.logs import Log
from daymem.ingest.said import Said
from daymem.ingest.sources import chatgpt, claude_ai, claude_code, codex, deepseek_web, dsh, plain


class LogSource(Protocol):
    NAME: str

    def recognises(self, row: Json) -> bool: ...

    def read(self, log: Log) -> Iterable[Said]: ...


class ExportSource(Protocol):
    NAME: str

    def recognises(self, conversation: Json) -> bool: ...

    def read(self, conversation: Json, export: Export) -> list[Said]: ...


LOG_SOURCES: tuple[LogSource, ...] = (dsh, claude_code, codex, plain)
EXPORT_SOURCES: tuple[ExportSource, ...] = (deepseek_web, chatgpt, claude_ai)

ACCEPTED = (
    "Accepted: a DSH home or log, Claude Code or Codex logs, a ChatGPT, DeepSeek or Claude.ai export "
    "(zip, folder or JSON), and the plain chat format (JSON Lines of time, role and text)."
)
