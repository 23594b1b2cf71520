"""What an agent did, in the kinds that all sources share. A source maps its own tools to these functions."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from daymem.core.patterns import regex
from daymem.core.projects import NO_CLUES, Clues
from daymem.core.shapes import ActionKind, Json, TodoState
from daymem.ingest.fields import as_text, objects
from daymem.ingest.parsed_messages import ParsedMessage

# Recalled memory must not be remembered again, whatever prefix a host gives the tools.
OWN_TOOL = regex(r"daymem|(?:^|[\W_])(?:memory|journal)_", re.IGNORECASE)
OWN_TOOL_IN_SCRIPT = regex(r"\btools\W{1,2}\w{0,80}?(?:daymem|memory_|journal_)")
OWN_COMMAND = regex(
    r"""(?:^|[\n;&|("'`]|\s-m|\buvx|\brun)[ \t]*(?:[^\s"']{0,200}[/\\])?daymem(?:\.exe)?["']?[ \t]+[\w-]"""
)
# A subagent's report is not the person's conversation.
SUBAGENT_TOOL = regex(r"subagent|(?:spawn|wait|invoke)_agent|[Tt]ask$|[Aa]gent(?:Swarm)?$")
PATCHED_FILE = regex(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
CODE_ARGUMENTS = {"command", "cmd", "input", "code"}
TODO_STATES: dict[str, TodoState] = {
    "completed": "done",
    "done": "done",
    "cancelled": "dropped",
    "canceled": "dropped",
    "deleted": "dropped",
}


class ParsedAction(Struct, frozen=True):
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
    actions: list[ParsedAction]
    folder: str = ""  # as for `ParsedMessage`, like the next three
    branch: str = ""
    clues: Clues = NO_CLUES
    copy: bool = False
    workdir: str = ""  # where the call was made, if that may be elsewhere than `folder`


ParsedItem = ParsedMessage | ParsedCall


class Call(Struct):
    """A call of a tool that waits for its result."""

    name: str
    arguments: Json
    time: datetime

    def text(self, *keys: str) -> str:
        """Returns the first of these arguments that is a text and not empty."""
        for key in keys:
            if text := as_text(self.arguments.get(key)):
                return text
        return ""

    @property
    def workdir(self) -> str:
        """The folder that a shell tool was told to run in."""
        return self.text("workdir", "working_directory", "cwd", "dir_path", "directory")

    @property
    def is_own(self) -> bool:
        """Whether it asks daymem itself: by a tool, from a script that calls tools, or in a shell."""
        for key in self.arguments.keys() & CODE_ARGUMENTS:
            code = str(self.arguments[key])
            if runs_daymem(code) or ("tools" in code and OWN_TOOL_IN_SCRIPT.search(code)):
                return True
        return _is_own_tool(self.name)

    @property
    def has_recordable_result(self) -> bool:
        return not self.is_own and not SUBAGENT_TOOL.match(self.name)


@lru_cache
def _is_own_tool(name: str) -> bool:
    return bool(OWN_TOOL.search(name))


def runs_daymem(line: str) -> bool:
    return "daymem" in line and bool(OWN_COMMAND.search(line))


def edit(path: str, ok: bool, added: int = 0, removed: int = 0) -> list[ParsedAction]:
    """Returns the action of changing a file. A refusal's text is not kept, since it quotes the file."""
    if not path.strip():
        return []
    if ok and (added or removed):
        return [ParsedAction("edit", path, ok, f"+{added} -{removed}")]
    return [ParsedAction("edit", path, ok)]


def edit_by_text(path: str, ok: bool, old: str, new: str) -> list[ParsedAction]:
    """Returns the edit that replaces one text by another."""
    before, after = old.splitlines(), new.splitlines()
    unchanged = (Counter(before) & Counter(after)).total()
    return edit(path, ok, len(after) - unchanged, len(before) - unchanged)


def edit_by_arguments(path: str, ok: bool, arguments: Json, old_key: str, new_key: str) -> list[ParsedAction]:
    """Returns the edit of a tool that takes a file's `content`, one replacement, or a list of `edits`."""
    before, after = [], []
    for replacement in objects(arguments.get("edits")) or [arguments]:
        before.append(as_text(replacement.get(old_key)))
        after.append(as_text(replacement.get(new_key) or replacement.get("content")))
    return edit_by_text(path, ok, "\n".join(filter(None, before)), "\n".join(filter(None, after)))


def edit_by_diff(path: str, ok: bool, diff: Iterable[str]) -> list[ParsedAction]:
    """Returns the edit that the lines of a diff describe."""
    signs = [line[:1] for line in diff if not line.startswith(("+++ ", "--- "))]
    return edit(path, ok, signs.count("+"), signs.count("-"))


def patch(text: str, ok: bool) -> list[ParsedAction]:
    """Returns the edits in a text of the `apply_patch` format."""
    _, *pieces = PATCHED_FILE.split(text)
    actions = []
    for path, diff in zip(pieces[::2], pieces[1::2], strict=True):
        actions += edit_by_diff(path.strip(), ok, diff.split("\n"))
    return actions


def todo_items(items: object, text_key: str) -> list[tuple[str, str]]:
    """Returns the text and the status of each item of a host's todo list."""
    return [(as_text(item.get(text_key)), as_text(item.get("status"))) for item in objects(items)]


class TodoList:
    """Hosts write the whole list each time. Only what has changed is an action."""

    def __init__(self) -> None:
        self._states: dict[str, TodoState] = {}

    def write(self, items: Iterable[tuple[str, str]]) -> list[ParsedAction]:
        """Takes the new list, as `todo_items` gives it. An open item that it lacks has been dropped."""
        statuses = {text.strip(): status for text, status in items}
        actions = []
        for text, state in list(self._states.items()):
            if state == "open" and text not in statuses:
                actions += self.change(text, "deleted")
        for text, status in statuses.items():
            actions += self.change(text, status)
        return actions

    def change(self, text: str, status: str) -> list[ParsedAction]:
        state = TODO_STATES.get(status.lower(), "open")
        before = self._states.get(text)
        if not text or before == state or (before == "done" and state == "dropped"):
            return []
        self._states[text] = state
        return [ParsedAction("todo", text, True, state)]
