"""Gathers one session of an agent. Its source tells it what was said, and what each tool did."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from daymem.core.projects import NO_CLUES
from daymem.core.shapes import Json, MessageKind, Role
from daymem.ingest.logs import Line, Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedCall, ParsedItem, TodoList
from daymem.ingest.parsed_messages import ParsedMessage, Picture, Reply


class Origin(NamedTuple):
    """The session that a fork was made from. What is older than `until` was copied from it, and stays its own."""

    session: str
    until: datetime


class Chat:
    """A fork copies its origin, times included. So ids come from time and text, and a copy doubles nothing."""

    def __init__(self, session: str = "", folder: str = "") -> None:
        self.session, self.folder = session, folder
        self.title = self.branch = ""
        self.of_subagent = False  # `session` is then its parent's
        self.origin: Origin | None = None
        self.clues = NO_CLUES
        self.todos = TodoList()
        self._items: list[ParsedItem] = []

    def add_message(
        self,
        where: object,
        time: datetime,
        role: Role,
        text: str,
        pictures: Sequence[Picture] = (),
        kind: MessageKind = "",
    ) -> None:
        if text.strip() or pictures:
            self._add(ParsedMessage(str(where), time, "", role, text.strip(), pictures=list(pictures), kind=kind))

    def add_command(self, where: object, time: datetime, typed: str) -> None:
        """Adds `/review the cart`, in place of the prompt that it expands to. One without arguments says nothing."""
        if len(typed.split()) > 1:
            self.add_message(where, time, "user", typed, kind="command")

    def add_actions(self, where: object, key: str, call: Call, actions: list[ParsedAction]) -> None:
        if actions:
            key = f"{key}@{call.time.timestamp()}"  # some models number their calls anew in each session
            self._add(ParsedCall(str(where), call.time, "", key, actions, workdir=call.workdir))

    def add_result(self, where: object, time: datetime, call: Call, output: str, replies: Iterable[Reply] = ()) -> None:
        """Adds the talk that a tool's result holds, or its output if there is none."""
        talk = [reply.as_message(where, time) for reply in replies if reply.text.strip()]
        for message in talk:
            message.text = message.text.strip()
            self._add(message)
        if not talk and call.has_recordable_result:
            self.add_message(where, time, "tool", output)

    def _add(self, item: ParsedItem) -> None:
        item.branch = self.branch
        self._items.append(item)

    def finish(self) -> list[ParsedItem]:
        """Returns what was added, each item with its session. Of a subagent, only the actions count."""
        items = [item for item in self._items if isinstance(item, ParsedCall) or not self.of_subagent]
        for item in items:
            item.session, item.folder, item.clues = self.session, self.folder, self.clues
            item.copy = True
            if self.origin and item.time < self.origin.until:
                item.session = self.origin.session
            elif isinstance(item, ParsedMessage):
                item.title = self.title
                if self.origin:
                    item.continues = (self.origin.session,)
        return items


class LoggedChat(Chat):
    """A chat whose log grows. It keeps the rows that later ones depend on, so that the log can have a bookmark."""

    def __init__(self, log: Log, session: str = "", folder: str = "") -> None:
        super().__init__(session, folder)
        self.log = log
        self._waiting: dict[str, Call] = {}
        self._rows_of_call: list[Line] = []  # of the call that ended last

    def read_row(self, number: int, row: Json) -> None:
        """A source's subclass adds what a row tells, if it uses `read`."""
        raise NotImplementedError

    def read(self) -> list[ParsedItem]:
        """Passes each row to `read_row`, and keeps those that change a fact about the whole session."""
        for number, row in self.log.rows():
            before = self._session_facts()
            self.log.attempt(number, self.read_row, number, row)
            for name, value in self._session_facts().items():
                if value != before[name]:
                    self.log.keep_only(name)
        return self.finish()

    def _session_facts(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("session", "folder", "title", "of_subagent", "origin")}

    def finish(self) -> list[ParsedItem]:
        self.log.of_subagent = self.of_subagent
        self.log.may_resume(self._session_facts())
        return super().finish()

    def start_call(self, key: str, call: Call) -> None:
        self._waiting[key] = call
        self.log.keep_only(f"call {key}")

    def end_call(self, key: str) -> Call | None:
        """Returns the call that a result belongs to."""
        self._rows_of_call = [*self.log.release(f"call {key}"), self.log.line]
        return self._waiting.pop(key, None)

    def write_todos(self, items: Iterable[tuple[str, str]], rows: Iterable[Line] = ()) -> list[ParsedAction]:
        """Keeps the `rows` of this list, by default those of the call just ended: the next is compared with it."""
        for line in rows or self._rows_of_call:
            self.log.keep("todos", line)
        return self.todos.write(items)
