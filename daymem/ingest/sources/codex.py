"""Codex CLI rollouts. Only `response_item` rows are read: every history mode writes them, and events repeat them."""

import re
from itertools import takewhile
from pathlib import Path

from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Log
from daymem.ingest.said import (
    UNRECORDED_TOOLS,
    Said,
    as_object,
    as_text,
    blocks_of,
    inline_picture,
    join_texts,
    read_time,
)

NAME = "codex"
INJECTED = (
    "# AGENTS.md",
    "<environment_context>",
    "<INSTRUCTIONS>",
    "<user_instructions>",
    "<permissions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<skill>",
    "<image",
    "</image>",
)


def recognises(row: Json) -> bool:
    return "type" in row and isinstance(row.get("payload"), dict)


def read(log: Log) -> list[Said]:
    thread = Thread(log)
    said = list(log.each(thread.read_row))
    if "subagent" in as_object(thread.meta.get("source")):
        return []
    # A fork or a revert copies its origin's history, with new times. Leave out the start that they share.
    copied = 0
    for path in origins(log.path, thread):
        origin = Log(path, log.zone, quiet=True)
        pairs = zip(said, origin.each(Thread(origin).read_row), strict=False)
        same = takewhile(lambda pair: (pair[0].role, pair[0].text) == (pair[1].role, pair[1].text), pairs)
        copied = max(copied, len(list(same)))
    return said[copied:]


def origins(path: Path, thread: "Thread") -> list[Path]:
    """The rollouts of the threads that this one came from, and earlier rollouts of the same thread."""
    own = as_text(thread.meta.get("id"))
    wanted = thread.parents - {own, ""}
    if own and f"{own}_" in path.name:
        wanted.add(own)
    wanted = {identity for identity in wanted if re.fullmatch(r"[\w-]+", identity)}
    roots = [folder for folder in path.absolute().parents if folder.name in ("sessions", "archived_sessions")]
    folders = [roots[0].parent / name for name in ("sessions", "archived_sessions")] if roots else [path.parent]
    found = [other for identity in wanted for folder in folders for other in folder.rglob(f"*{identity}*.jsonl*")]
    return [other for other in found if other.name != path.name and (own not in other.name or other.name < path.name)]


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.meta: Json = {}
        self.parents: set[str] = set()
        self.tools: dict[str, str] = {}

    def read_row(self, number: int, row: Json) -> Said | None:
        payload = as_object(row.get("payload"))
        kind = as_text(payload.get("type"))
        if row.get("type") == "session_meta":
            self.meta = self.meta or payload
            self.parents |= {as_text(payload.get("id")), as_text(payload.get("forked_from_id"))}
        if row.get("type") != "response_item":
            return None
        if kind in ("function_call", "custom_tool_call"):
            self.tools[payload["call_id"]] = payload["name"]
        elif kind.endswith("_output") and (tool := self.tools.get(as_text(payload.get("call_id")))):
            return None if UNRECORDED_TOOLS.search(tool) else self.said(number, row, "tool", payload.get("output"))
        elif kind == "message" and payload["role"] in ("user", "assistant"):
            return self.said(number, row, payload["role"], payload["content"])
        return None

    def said(self, number: int, row: Json, role: Role, content: object) -> Said | None:
        blocks = blocks_of(content)
        texts = [as_text(b.get("text")) for b in blocks if b.get("type") in ("text", "input_text", "output_text")]
        text = join_texts([text for text in texts if role != "user" or not text.lstrip().startswith(INJECTED)])
        urls = [as_text(block.get("image_url")) for block in blocks]
        pictures = [inline_picture(url) for url in urls if url.startswith("data:")]
        if not text and not pictures:
            return None
        session, project = as_text(self.meta.get("id")) or self.log.path.stem, as_text(self.meta.get("cwd"))
        time = read_time(row["timestamp"])
        return Said(str(number), time, session, role, text, project=project, pictures=pictures, copy=True)
