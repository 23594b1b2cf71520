"""Format 1 to 2. A message's `project` was whichever folder the agent stood in; now that is resolved.

A log that still exists is read again, which does the same. This reaches the talk whose log is gone.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.projects import Projects, folder_text
from daymem.core.shapes import Message

AGENTS = ("dsh", "claude-code", "codex")


def settle_projects(root: Path) -> dict[str, bytes | None]:
    paths = sorted([*root.glob("l3/*.jsonl"), *root.glob("inbox/*.jsonl")], key=lambda path: path.name)
    first_folders: dict[str, str] = {}
    for path in paths:
        for _, message in _lines(path):
            if message:
                first_folders.setdefault(message.session, folder_text(message.project))
    projects, changes = Projects([]), dict[str, bytes | None]()
    for path in paths:
        lines = []
        for line, message in _lines(path):
            if message:
                folder = first_folders[message.session]
                project = projects.place_of(folder, in_repository=False).project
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
