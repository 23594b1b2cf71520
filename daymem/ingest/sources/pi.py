"""Pi's sessions. Their entries form a tree; they are read in file order, so abandoned branches are kept too."""

import re
from datetime import datetime

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands
from daymem.ingest.chat import LoggedChat, Origin
from daymem.ingest.fields import as_object, as_text, blocks_of, nested, objects, read_time, text_of
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedItem, edit_by_arguments
from daymem.ingest.parsed_messages import inline_picture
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


def read(log: Log) -> list[ParsedItem]:
    return Session(log, log.path.stem.rpartition("Z_")[2]).read()


class Session(LoggedChat):
    def read_row(self, number: int, row: Json) -> None:
        kind = row.get("type")
        if kind == "session":
            self.session = as_text(row.get("id")) or self.session
            self.folder = as_text(row.get("cwd"))
            if origin := LOG_NAME.fullmatch(as_text(row.get("parentSession"))):
                self.origin = Origin(origin[1], read_time(row["timestamp"]))
        elif kind == "session_info":
            self.title = as_text(row.get("name"))
        elif kind == "message":
            self._read_message(number, read_time(row["timestamp"]), row["message"])

    def _read_message(self, number: int, time: datetime, message: Json) -> None:
        blocks = blocks_of(message.get("content"))
        if message["role"] == "user":
            self._read_prompt(number, time, blocks)
        elif message["role"] == "assistant":
            self.add_message(number, time, "assistant", text_of(blocks))
            for block in blocks:
                if block.get("type") == "toolCall":
                    self.start_call(block["id"], Call(block["name"], as_object(block.get("arguments")), time))
        elif message["role"] == "toolResult" and (call := self.end_call(message["toolCallId"])):
            output = text_of(blocks)
            self.add_actions(number, message["toolCallId"], call, _actions(call, output, not message.get("isError")))
            inner_calls = self._read_nested_calls(number, call.time, message)
            if not any(inner.is_own for inner in inner_calls):
                self.add_result(number, time, call, output)

    def _read_prompt(self, number: int, time: datetime, blocks: list[Json]) -> None:
        text = ATTACHED_FILES.sub("", text_of(blocks))
        pictures = [inline_picture(block.get("data")) for block in blocks if block.get("type") == "image"]
        if skill := SKILL.fullmatch(text):
            self.add_command(number, time, f"/skill:{skill[1]} {skill[2] or ''}")
            text = ""
        self.add_message(number, time, "user", own_words(text), pictures)

    def _read_nested_calls(self, number: int, time: datetime, result: Json) -> list[Call]:
        """Adds what the tools did that a script has called, and returns their calls. Their output is in no log."""
        calls = []
        for record in objects(nested(result, "nestedCalls", "calls")):
            call = Call(record["name"], as_object(record.get("arguments")), time)
            actions = _actions(call, as_text(record.get("error")), record.get("status") == "ok")
            self.add_actions(number, as_text(record.get("id")), call, actions)
            calls.append(call)
        return calls


def _actions(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    if call.name in ("write", "edit"):
        return edit_by_arguments(call.text("path"), ok, call.arguments, "oldText", "newText")
    if call.name in ("bash", "powershell"):
        return commands.command(call.text("command"), EXIT_LINE.sub("", output), ok)
    return []
