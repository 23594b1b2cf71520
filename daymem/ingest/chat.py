"""Gathers one session of an agent. Its source says what was said and what each tool came to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from daymem.core.shapes import MessageKind, Role
from daymem.ingest.said import Picture, Reply, Said
from daymem.ingest.work import Call, Deed, Done, TodoList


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
        self.todos = TodoList()
        self._found: list[Said | Done] = []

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
            said = Said(str(where), time, "", role, text.strip(), pictures=list(pictures), kind=kind)
            self._found.append(replace(said, branch=self.branch))

    def command(self, where: object, time: datetime, typed: str) -> None:
        """`/review the cart`, in place of the prompt that it expands to. A command without arguments says nothing."""
        if len(typed.split()) > 1:
            self.say(where, time, "user", typed, kind="command")

    def did(self, where: object, key: str, call: Call, deeds: list[Deed]) -> None:
        """Some models number their calls anew in each session, so the time is part of the key."""
        if deeds:
            key = f"{key}@{call.time.timestamp()}"
            self._found.append(Done(str(where), call.time, "", key, deeds, branch=self.branch))

    def heard(self, where: object, time: datetime, call: Call, output: str, replies: Iterable[Reply] = ()) -> None:
        """A tool's result: talk if it holds any, else output."""
        talk = [reply for reply in replies if reply.text.strip()]
        for reply in talk:
            said = Said(str(where), time, "", reply.role, reply.text.strip(), kind=reply.kind, asked=reply.asked)
            self._found.append(replace(said, named_by=f"{reply.asked}\n{reply.text}", branch=self.branch))
        if not talk and call.has_recordable_result:
            self.say(where, time, "tool", output)

    def found(self) -> list[Said | Done]:
        kept = [one for one in self._found if isinstance(one, Done) or not self.of_subagent]
        for one in kept:
            one.session, one.folder, one.copy = self.session, self.folder, True
            if self.origin and one.time < self.origin.until:
                one.session = self.origin.session
            elif isinstance(one, Said):
                one.title = self.title
        return kept
