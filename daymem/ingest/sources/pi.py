"""Pi's sessions. Their entries form a tree; they are read in file order, so abandoned branches are kept too."""

import re
from datetime import datetime

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.chat import LoggedChat, Origin
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedCall
from daymem.ingest.parsed_messages import (
    ParsedMessage,
    as_object,
    as_text,
    blocks_of,
    inline_picture,
    objects,
    read_time,
    text_of,
)
from daymem.ingest.wrapped import own_words

NAME = "pi"
LABEL = "Pi"
HOMES = ("$PI_CODING_AGENT_DIR", "~/.pi/agent")
LOGS = ("sessions/**", "$PI_CODING_AGENT_SESSION_DIR/*.jsonl")
RESUME = "pi --session"
VERSION = 2
SKILL = regex(r'<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.+))?', re.DOTALL)
ATTACHED_FILES = regex(r'\A(?:<file name="[^"\n]+">(?:[^\n]*?|\n.*?\n)</file>(?:\n|\Z))+', re.DOTALL)
EXIT_LINE = regex(r"\A\(no output\)|Command exited with code -?\d+\s*\Z")
LOG_NAME = regex(r".*\dZ_([^/\\]+)\.jsonl")


def recognises(row: Json) -> bool:
    is_header = row.get("type") == "session" and "timestamp" in row and "cwd" in row
    return is_header or (row.get("type") == "message" and "parentId" in row and "message" in row)


def repository(row: Json) -> str:
    return ""  # its logs do not say


def read(log: Log) -> list[ParsedMessage | ParsedCall]:
    session = Session(log)
    return session.chat.read(session.read_row)


class Session:
    def __init__(self, log: Log) -> None:
        self.chat = LoggedChat(log, log.path.stem.rpartition("Z_")[2])

    def read_row(self, number: int, row: Json) -> None:
        kind = row.get("type")
        if kind == "session":
            self.chat.session, self.chat.folder = as_text(row.get("id")) or self.chat.session, as_text(row.get("cwd"))
            if origin := LOG_NAME.fullmatch(as_text(row.get("parentSession"))):
                self.chat.origin = Origin(origin[1], read_time(row["timestamp"]))
        elif kind == "session_info":
            self.chat.title = as_text(row.get("name"))
        elif kind == "message":
            self._read_message(number, read_time(row["timestamp"]), row["message"])

    def _read_message(self, number: int, time: datetime, message: Json) -> None:
        blocks = blocks_of(message.get("content"))
        if message["role"] == "user":
            self._read_prompt(number, time, blocks)
        elif message["role"] == "assistant":
            self.chat.say(number, time, "assistant", text_of(blocks))
            for block in blocks:
                if block.get("type") == "toolCall":
                    self.chat.called(block["id"], Call(block["name"], as_object(block.get("arguments")), time))
        elif message["role"] == "toolResult" and (call := self.chat.answered(message["toolCallId"])):
            self.chat.did(
                number, message["toolCallId"], call, _deeds(call, text_of(blocks), not message.get("isError"))
            )
            nested = self._read_nested_calls(number, call.time, message)
            if not any(one.is_own for one in nested):
                self.chat.heard(number, time, call, text_of(blocks))

    def _read_prompt(self, number: int, time: datetime, blocks: list[Json]) -> None:
        text = ATTACHED_FILES.sub("", text_of(blocks))
        pictures = [inline_picture(block.get("data")) for block in blocks if block.get("type") == "image"]
        if skill := SKILL.fullmatch(text):
            self.chat.command(number, time, f"/skill:{skill[1]} {skill[2] or ''}")
            text = ""
        self.chat.say(number, time, "user", own_words(text), pictures)

    def _read_nested_calls(self, number: int, time: datetime, result: Json) -> list[Call]:
        """The tools that a script has called. Their output is in no log."""
        calls = []
        for record in objects(as_object(result.get("nestedCalls")).get("calls")):
            call = Call(record["name"], as_object(record.get("arguments")), time)
            deeds = _deeds(call, as_text(record.get("error")), record.get("status") == "ok")
            self.chat.did(number, as_text(record.get("id")), call, deeds)
            calls.append(call)
        return calls


def _deeds(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    given = call.arguments
    if call.name in ("write", "edit"):
        return parsed_actions.edit(
            as_text(given.get("path")), ok, *parsed_actions.changed_lines(given, "oldText", "newText")
        )
    if call.name in ("bash", "powershell"):
        return commands.command(as_text(given.get("command")), EXIT_LINE.sub("", output), ok)
    return []
