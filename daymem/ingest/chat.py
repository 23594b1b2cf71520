"""Gathers one session of an agent. Its source says what was said and what each tool came to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from daymem.core.projects import NO_CLUES
from daymem.core.shapes import Json, MessageKind, Role
from daymem.ingest.logs import Line, Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedCall, TodoList
from daymem.ingest.parsed_messages import ParsedMessage, Picture, Reply


class Origin(NamedTuple):
    """Of a fork: what is older than `until` was copied from that session, and stays its own."""

    session: str
    until: datetime


class Chat:
    """A fork copies its origin, times included. So ids come from time and text, and a copy doubles nothing."""

    def __init__(self, session: str = "", folder: str = "", title: str = "") -> None:
        self.session, self.folder, self.title, self.branch = session, folder, title, ""
        self.of_subagent = False  # `session` is then its parent's
        self.origin: Origin | None = None
        self.clues = NO_CLUES
        self.todos = TodoList()
        self._found: list[ParsedMessage | ParsedCall] = []

    def say(
        self,
        where: object,
        time: datetime,
        role: Role,
        text: str,
        pictures: Sequence[Picture] = (),
        kind: MessageKind = "",
    ) -> None:
        if text.strip() or pictures:
            said = ParsedMessage(str(where), time, "", role, text.strip(), pictures=list(pictures), kind=kind)
            self._found.append(replace(said, branch=self.branch))

    def command(self, where: object, time: datetime, typed: str) -> None:
        """`/review the cart`, in place of the prompt that it expands to. A command without arguments says nothing."""
        if len(typed.split()) > 1:
            self.say(where, time, "user", typed, kind="command")

    def did(self, where: object, key: str, call: Call, deeds: list[ParsedAction]) -> None:
        """Some models number their calls anew in each session, so the time is part of the key."""
        if deeds:
            key = f"{key}@{call.time.timestamp()}"
            self._found.append(
                ParsedCall(str(where), call.time, "", key, deeds, branch=self.branch, workdir=call.workdir)
            )

    def heard(self, where: object, time: datetime, call: Call, output: str, replies: Iterable[Reply] = ()) -> None:
        """A tool's result: talk if it holds any, else output."""
        talk = [reply for reply in replies if reply.text.strip()]
        for reply in talk:
            said = ParsedMessage(
                str(where), time, "", reply.role, reply.text.strip(), kind=reply.kind, asked=reply.asked
            )
            self._found.append(replace(said, named_by=f"{reply.asked}\n{reply.text}", branch=self.branch))
        if not talk and call.has_recordable_result:
            self.say(where, time, "tool", output)

    def found(self) -> list[ParsedMessage | ParsedCall]:
        kept = [one for one in self._found if isinstance(one, ParsedCall) or not self.of_subagent]
        for one in kept:
            one.session, one.folder, one.clues, one.copy = self.session, self.folder, self.clues, True
            if self.origin and one.time < self.origin.until:
                one.session = self.origin.session
            elif isinstance(one, ParsedMessage):
                one.title, one.continues = self.title, (self.origin.session,) if self.origin else ()
        return kept


class LoggedChat(Chat):
    """One whose log grows. It keeps the rows that later ones depend on, so that the log can have a bookmark."""

    def __init__(self, log: Log, session: str = "", folder: str = "") -> None:
        super().__init__(session, folder)
        self.log = log
        self._waiting: dict[str, Call] = {}
        self._rows_of_call: list[Line] = []  # of the one that was answered last

    def read(self, read_row: Callable[[int, Json], None]) -> list[ParsedMessage | ParsedCall]:
        def read_and_keep(number: int, row: Json) -> None:
            before = self._of_all_rows()
            read_row(number, row)
            for name, value in self._of_all_rows().items():
                if value != before[name]:
                    self.log.keep_only(name)

        self.log.go_through(read_and_keep)
        return self.found()

    def _of_all_rows(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("session", "folder", "title", "of_subagent", "origin")}

    def found(self) -> list[ParsedMessage | ParsedCall]:
        self.log.of_subagent = self.of_subagent
        self.log.may_resume(self._of_all_rows())
        return super().found()

    def called(self, key: str, call: Call) -> None:
        self._waiting[key] = call
        self.log.keep_only(f"call {key}")

    def answered(self, key: str) -> Call | None:
        """The call that a result belongs to."""
        self._rows_of_call = [*self.log.release(f"call {key}"), self.log.line]
        return self._waiting.pop(key, None)

    def write_todos(self, items: Iterable[tuple[str, str]], rows: Iterable[Line] = ()) -> list[ParsedAction]:
        """The next list will be compared with this one, which stands in `rows`, or in the call just answered."""
        for line in rows or self._rows_of_call:
            self.log.keep("todos", line)
        return self.todos.write(items)
