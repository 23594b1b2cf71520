"""Migrates a store from format 1 to format 2."""

import json
import time
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.folders import folder_text
from daymem.core.projects import NO_CLUES, Projects
from daymem.core.shapes import Message
from daymem.store.messages import stored_line

AGENTS = ("dsh", "claude-code", "codex")


def resolve_projects(root: Path) -> dict[str, bytes | None]:
    """Resolve the project of each stored message, since its log may be gone. It was the agent's current folder."""
    paths = sorted([*root.glob("l3/*.jsonl"), *root.glob("inbox/*.jsonl")], key=lambda path: path.name)
    projects = Projects(set(), {})
    first_folders: dict[str, str] = {}  # by session
    changes: dict[str, bytes | None] = {}
    for path in paths:
        lines = []
        for line in path.read_bytes().split(b"\n"):
            if message := _unresolved_message(line):
                folder = first_folders.setdefault(message.session, folder_text(message.project))
                project = projects.place_of(folder, NO_CLUES).project
                if project != message.project:
                    message.project = project
                    message.folder = folder
                    line = stored_line(message)
            lines.append(line)
        if not files.holds(path, data := b"\n".join(lines)):
            changes[path.relative_to(root).as_posix()] = data
    return changes


def _unresolved_message(line: bytes) -> Message | None:
    with suppress(ValueError, RecursionError):
        message = Message.from_json(json.loads(line))
        if message.source in AGENTS and message.project and not message.folder:
            return message
    return None


def mend_tombstones(root: Path) -> dict[str, bytes | None]:
    """Mend two faults of format 1.

    A joined device took the writer's retention for its own, and a message dated ahead moved `until` into the future.
    """
    path = root / "forgotten.json"
    record = files.read_disposable(path)
    before = files.compact_json(record)
    if files.read_disposable(root / "store.json").get("joined") and (expired := record.pop("expired", None)):
        record["inherited"] = [day for day in expired if (root / "l1" / f"{day}.json").exists()]
    now = time.time()
    with suppress(KeyError, TypeError):  # reading the file will say that it is damaged
        for tombstone in (*record.get("phrases", ()), *record.get("sessions", ())):
            tombstone["until"] = min(tombstone["until"], now)
    return {path.name: files.pretty_json(record)} if files.compact_json(record) != before else {}
