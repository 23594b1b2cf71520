"""What an agent did, in the kinds that all sources share. A source maps its own tools to these functions."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.projects import NO_CLUES, Clues
from daymem.core.shapes import ActionKind, Json, TodoState
from daymem.ingest.parsed_messages import as_text, objects

# Recalled memory must not be remembered again, whatever prefix a host gives the tools.
OWN_TOOL = regex(r"daymem|(?:^|[\W_])(?:memory|journal)_", re.IGNORECASE)
OWN_TOOL_IN_SCRIPT = regex(r"\btools\W{1,2}\w{0,80}?(?:daymem|memory_|journal_)")
OWN_COMMAND = regex(
    r"""(?:^|[\n;&|("'`]|\s-m|\buvx|\brun)[ \t]*(?:[^\s"']{0,200}[/\\])?daymem(?:\.exe)?["']?[ \t]+[\w-]"""
)
# Its report is not the person's conversation.
SUBAGENT_TOOL = regex(r"subagent|(?:spawn|wait|invoke)_agent|[Tt]ask$|[Aa]gent(?:Swarm)?$")
PATCHED_FILE = regex(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
WORKDIR_ARGUMENTS = ("workdir", "working_directory", "cwd", "dir_path", "directory")
TODO_STATES: dict[str, TodoState] = {
    "completed": "done",
    "done": "done",
    "cancelled": "dropped",
    "canceled": "dropped",
    "deleted": "dropped",
}


class ParsedAction(NamedTuple):
    """An action, before it has a time and a place."""

    kind: ActionKind
    target: str
    ok: bool = True
    detail: str = ""
    folder: str = ""  # the way to where a command ran, from where its line began
    amends: bool = False


@dataclass
class ParsedCall:
    """What one call of a tool did."""

    where: str
    time: datetime
    session: str
    key: str  # the source's id for the call
    deeds: list[ParsedAction]
    folder: str = ""  # as for `ParsedMessage`, like the next three
    branch: str = ""
    clues: Clues = NO_CLUES
    copy: bool = False
    workdir: str = ""  # where the call was made, if that may be elsewhere than `folder`


class Call(NamedTuple):
    """A call of a tool that waits for its result."""

    name: str
    arguments: Json
    time: datetime

    @property
    def workdir(self) -> str:
        """The folder that a shell tool was told to run in."""
        return next(filter(None, (as_text(self.arguments.get(key)) for key in WORKDIR_ARGUMENTS)), "")

    @property
    def is_own(self) -> bool:
        """Whether it asks daymem itself: by a tool, from a script that calls tools, or in a shell."""
        if OWN_TOOL.search(self.name):
            return True
        texts = [str(self.arguments.get(key, "")) for key in ("command", "cmd", "input", "code")]
        return any(runs_daymem(text) or OWN_TOOL_IN_SCRIPT.search(text) for text in texts)

    @property
    def has_recordable_result(self) -> bool:
        return not self.is_own and not SUBAGENT_TOOL.match(self.name)


def runs_daymem(line: str) -> bool:
    return "daymem" in line and bool(OWN_COMMAND.search(line))


def edit(path: str, ok: bool, added: int = 0, removed: int = 0) -> list[ParsedAction]:
    """A refusal's text is not kept, since it quotes the file."""
    detail = f"+{added} -{removed}" if ok and (added or removed) else ""
    return [ParsedAction("edit", path, ok, detail)] if path.strip() else []


def replaced_lines(old: str, new: str) -> tuple[int, int]:
    """How many lines were added, and how many removed."""
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    return (after - before).total(), (before - after).total()


def changed_lines(arguments: Json, old: str, new: str) -> tuple[int, int]:
    """The same, from a tool's arguments: a file's `content`, one replacement under these keys, or a list of `edits`."""
    edits = objects(arguments.get("edits")) or [arguments]
    before = [as_text(one.get(old)) for one in edits]
    after = [as_text(one.get(new) or one.get("content")) for one in edits]
    return replaced_lines("\n".join(filter(None, before)), "\n".join(filter(None, after)))


def diff_lines(lines: Iterable[str]) -> tuple[int, int]:
    """The same, from the lines of a diff."""
    signs = Counter(line[:1] for line in lines if not line.startswith(("+++ ", "--- ")))
    return signs["+"], signs["-"]


def patch(text: str, ok: bool) -> list[ParsedAction]:
    """The format of `apply_patch`."""
    _, *pieces = PATCHED_FILE.split(text)
    files_with_diffs = zip(pieces[::2], pieces[1::2], strict=True)
    return [deed for path, diff in files_with_diffs for deed in edit(path.strip(), ok, *diff_lines(diff.split("\n")))]


def todo_items(arguments: Json, text: str) -> list[tuple[str, str]]:
    """`text` is the key of an item's words."""
    return [(as_text(one.get(text)), as_text(one.get("status"))) for one in objects(arguments.get("todos"))]


class TodoList:
    """Hosts write the whole list each time. Only what has changed is an action."""

    def __init__(self) -> None:
        self._states: dict[str, TodoState] = {}

    def write(self, items: Iterable[tuple[str, str]]) -> list[ParsedAction]:
        """Each item with its status in the host's words."""
        listed = {text.strip(): status for text, status in items}
        gone = [text for text, state in self._states.items() if state == "open" and text not in listed]
        statuses = dict.fromkeys(gone, "deleted") | listed
        return [deed for text, status in statuses.items() for deed in self.change(text, status)]

    def change(self, text: str, status: str) -> list[ParsedAction]:
        state = TODO_STATES.get(status.lower(), "open")
        before = self._states.get(text)
        if not text or before == state or (before == "done" and state == "dropped"):
            return []
        self._states[text] = state
        return [ParsedAction("todo", text, True, state)]
