"""Format 1 to 2."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.folders import folder_text
from daymem.core.projects import NO_CLUES, Projects
from daymem.core.shapes import Message

AGENTS = ("dsh", "claude-code", "codex")


def settle_projects(root: Path) -> dict[str, bytes | None]:
    """A message's `project` was whichever folder the agent stood in. This reaches the talk whose log is gone."""
    paths = sorted([*root.glob("l3/*.jsonl"), *root.glob("inbox/*.jsonl")], key=lambda path: path.name)
    first_folders: dict[str, str] = {}
    for path in paths:
        for _, message in _lines(path):
            if message:
                first_folders.setdefault(message.session, folder_text(message.project))
    projects, changes = Projects(set(), {}), dict[str, bytes | None]()
    for path in paths:
        lines = []
        for line, message in _lines(path):
            if message:
                folder = first_folders[message.session]
                project = projects.place_of(folder, NO_CLUES).project
                if project != message.project:
                    message.project, message.folder = project, folder
                    line = files.utf8(files.compact_json(message.to_json()))
            lines.append(line)
        if not files.holds(path, data := b"\n".join(lines)):
            changes[path.relative_to(root).as_posix()] = data
    return changes


def _lines(path: Path) -> Iterator[tuple[bytes, Message | None]]:
    """Each line, with its message if that has a folder that is not resolved yet."""
    for line in path.read_bytes().split(b"\n"):
        message = None
        with suppress(ValueError, RecursionError):
            message = Message.from_json(json.loads(line))
        is_unsettled = message and message.source in AGENTS and message.project and not message.folder
        yield line, message if is_unsettled else None


def settle_tombstones(root: Path) -> dict[str, bytes | None]:
    """A joined device had taken the writer's retention for its own, and a message dated ahead had drawn out `until`."""
    path = root / "forgotten.json"
    record = files.read_disposable(path)
    before = files.compact_json(record)
    if files.read_disposable(root / "store.json").get("joined") and (expired := record.pop("expired", None)):
        record["inherited"] = [day for day in expired if (root / "l1" / f"{day}.json").exists()]
    now = time.time()
    with suppress(KeyError, TypeError):  # reading the file will say that it is damaged
        for one in (*record.get("phrases", ()), *record.get("sessions", ())):
            one["until"] = min(one["until"], now)
    return {path.name: files.pretty_json(record)} if files.compact_json(record) != before else {}
