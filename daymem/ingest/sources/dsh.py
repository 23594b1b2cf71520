"""DeepSeek Harness session logs, formats 0 to 4."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedCall, TodoList, todo_items
from daymem.ingest.parsed_messages import (
    ParsedMessage,
    Picture,
    Reply,
    as_object,
    as_text,
    objects,
    parsed_object,
    read_time,
    text_of,
)
from daymem.ingest.pictures import read_picture
from daymem.ingest.sources import dsh_tools

NAME = "dsh"
LABEL = "DSH"
HOMES = ("$DSH_HOME", "~/.dsh")
LOGS = ("sessions/**",)
VERSION = 3
NEWEST_FORMAT = 4
ROLES: dict[str, Role] = {
    "user/message": "user",
    "steering/message": "user",
    "assistant/message": "assistant",
    "tool/result": "tool",
}
GOAL_SWITCHES = ("", "clear", "pause", "resume")
DEEPEST_SUBAGENT = 10


def recognises(row: Json) -> bool:
    is_header = row.get("type") == "session" and "version" in row and "timestamp" not in row  # which Pi's has
    return is_header or (as_text(row.get("type")) in ROLES and "data" in row)


def repository(row: Json) -> str:
    return ""  # its logs do not say


def read(log: Log) -> list[ParsedMessage | ParsedCall]:
    session = Session(log)
    found = [one for several in log.each(session.read_row) for one in several]
    parent, folder = as_text(session.header.get("parentSession")), as_text(session.header.get("cwd"))
    log.may_resume(session.title, session.header)
    if log.of_subagent:
        conversation = _conversation_of(log, parent)
        done = [one for one in found if isinstance(one, ParsedCall) and int(one.where) >= session.own_from]
        return [replace(one, session=conversation, folder=folder) for one in done if conversation]
    for one in found:
        one.folder = folder
        # A fork repeats its parent's messages. They are kept, in case the parent's log is gone.
        if parent and int(one.where) < session.own_from:
            one.session, one.copy = parent, True
        else:
            one.session = as_text(session.header.get("id")) or log.path.parent.name
            if isinstance(one, ParsedMessage):
                one.title, one.continues = session.title, (parent,) if parent else ()
    return found


def _conversation_of(log: Log, parent: str) -> str:
    """The session in which a person started the subagent, perhaps through other subagents."""
    for _ in range(DEEPEST_SUBAGENT):
        beside = log.path.parent.parent.glob(f"{parent}/session*.jsonl*") if re.fullmatch(r"[\w-]+", parent) else ()
        header = next((Log(path, log.zone, quiet=True).first_row() for path in beside), {})
        if header.get("origin") != "subagent":
            break
        parent = as_text(header.get("parentSession"))
    return parent


class Session:
    def __init__(self, log: Log) -> None:
        self.log, self.title = log, ""
        self.header: Json = {}
        self.own_from = 0  # the first line that is not inherited
        self._calls: dict[str, Call] = {}
        self._todos = TodoList()

    def read_row(self, number: int, row: Json) -> Sequence[ParsedMessage | ParsedCall]:
        kind, data = as_text(row.get("type")), as_object(row.get("data"))
        if row.get("seq", float("inf")) < self.header.get("seedLength", 0):
            self.own_from = number + 1
        if kind == "session":
            self._read_header(number, row)
            self.log.keep("header")
        elif kind == "subagent/descriptor" and not self.header:
            self.log.of_subagent = True
            self.log.bears_on_earlier_rows()
            self.log.keep("header")
        elif kind == "session/end-seed" and data.get("inherited"):
            self.own_from = number
            self.log.bears_on_earlier_rows()
        elif kind == "session/title":
            self.title = whole_words(data)
            self.log.keep_only("title")
        elif kind == "tool/call":
            self._calls[data["callId"]] = Call(
                data["name"], parsed_object(data.get("arguments")), read_time(row["time"])
            )
            self.log.keep(data["callId"])
        elif kind in ("tool/ptc-dispatch", "tool/code-dispatch"):  # a tool that a script has called
            call = Call(data["name"], parsed_object(data.get("arguments")), read_time(row["time"]))
            deeds = dsh_tools.deeds(call, text_of(objects(data.get("content"))), not data.get("isError"))
            return [ParsedCall(str(number), call.time, "", as_text(data.get("subCallId")), deeds, workdir=call.workdir)]
        elif kind == "todo/write":
            self.log.keep("todos")
            items = todo_items(data, "content")
            return [ParsedCall(str(number), read_time(row["time"]), "", "todo", self._todos.write(items))]
        elif kind == "command/run":
            return self._read_command(number, row)
        elif kind in ROLES and row.get("surfaceOp", "append") == "append":
            return (
                self._read_result(number, row) if ROLES[kind] == "tool" else self._read_talk(number, row, ROLES[kind])
            )
        return []

    def _read_header(self, number: int, row: Json) -> None:
        self.header, self.log.of_subagent = row, row.get("origin") == "subagent"
        if row["version"] not in range(NEWEST_FORMAT + 1):
            problem = f"log version {row['version']} is newer than daymem knows ({NEWEST_FORMAT})"
            self.log.report(number, f"{problem}; reading it as far as possible.")

    def _read_command(self, number: int, row: Json) -> list[ParsedMessage]:
        """Only `/goal`: what other commands are given either sets up DSH, or comes again as a message."""
        data = row["data"]
        goal = as_text(data.get("args")).strip()
        is_typed = as_object(data.get("source")).get("kind", "user") == "user"
        if data.get("name") != "goal" or goal.lower() in GOAL_SWITCHES or not is_typed:
            return []
        return self._replies(number, row, [Reply("user", "command", f"/goal {goal}")])

    def _read_talk(self, number: int, row: Json, role: Role) -> list[ParsedMessage]:
        message = _message(row)
        blocks = objects(list(message["content"]))
        # Injected text is logged as a user message too, under an open-ended set of other kinds.
        origin = message["source"]["kind"] if role == "user" else "user"
        if origin == "user-question-reply":
            return self._replies(number, row, dsh_tools.late_answers(text_of(blocks)))
        return [self._said(number, row, role, blocks)] if origin == "user" else []

    def _read_result(self, number: int, row: Json) -> list[ParsedMessage | ParsedCall]:
        message = _message(row)
        key = message.get("callId") or message["source"]["callId"]
        self.log.release(key)
        if not (call := self._calls.pop(key, None)):
            return []
        outer = objects(list(message["content"]))
        blocks = outer + [inner for block in outer for inner in objects(block.get("content"))]
        ok = not any(one.get("isError") for one in (row["data"], message, *outer))
        output = self._said(number, row, "tool", blocks)
        replies = dsh_tools.replies_in(call, output.text, ok)
        output.hidden = bool(replies) or not call.has_recordable_result
        done = ParsedCall(str(number), call.time, "", key, dsh_tools.deeds(call, output.text, ok), workdir=call.workdir)
        return [output, *self._replies(number, row, replies), done]

    def _replies(self, number: int, row: Json, replies: list[Reply]) -> list[ParsedMessage]:
        time = read_time(row["time"])
        return [
            ParsedMessage(str(number), time, "", one.role, one.text, f"{one.kind}/{at}", kind=one.kind, asked=one.asked)
            for at, one in enumerate(replies)
        ]

    def _said(self, number: int, row: Json, role: Role, blocks: list[Json]) -> ParsedMessage:
        key = as_text(_message(row).get("id"))
        if not key and role == "assistant" and "message" not in row["data"]:
            key = f"legacy-message:{self.header.get('id')}:{row.get('seq')}"  # as DSH names it when it migrates the log
        said = ParsedMessage(str(number), read_time(row["time"]), "", role, text_of(blocks), key)
        for block in blocks:
            attachment = as_object(block.get("attachment"))
            if block.get("type") == "image":
                said.pictures.append(picture(self.log.path, as_text(attachment.get("attachmentId"))))
            elif block.get("type") == "file" and attachment.get("name"):
                said.text = f"{said.text}\n\n[{attachment['name']}]".lstrip()
        return said


def _message(row: Json) -> Json:
    """A user's message is the row's data itself, and in early logs every message is."""
    return as_object(row["data"].get("message")) or as_object(row["data"])


def whole_words(data: Json) -> str:
    """A fallback title is the first message cut off. Cut inside a key, it would get past redaction."""
    title = as_text(data.get("title"))
    if as_object(data.get("source")).get("kind") == "fallback" and len(title.encode("utf-8", "replace")) >= 38:
        return re.sub("[!-~]+$", "", title).rstrip()
    return title


def picture(log: Path, identity: str) -> Picture:
    def load() -> bytes:
        digest = identity.removeprefix("sha256:")
        if not re.fullmatch("[0-9a-f]{64}", digest):
            raise BadInput("its id is not a SHA-256")
        places = [folder / "attachments/v1/objects" / digest[:2] / digest for folder in log.absolute().parents]
        return read_picture(next((place for place in places if files.reachable(place).exists()), places[0]))

    return Picture(identity, load)
