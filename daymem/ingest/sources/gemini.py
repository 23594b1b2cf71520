"""Gemini CLI's chats: a header, then messages, each written again whenever it changes.

What a later row removes or rewinds was said all the same, and is kept. Older versions wrote one JSON document.
"""

import hashlib
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest.chat import LoggedChat
from daymem.ingest.fields import as_object, as_text, objects, parsed_object, read_time, time_or
from daymem.ingest.logs import Line, Log
from daymem.ingest.parsed_actions import Call, ParsedItem, todo_items
from daymem.ingest.parsed_messages import Reply
from daymem.ingest.sources import genai

NAME = "gemini"
LABEL = "Gemini CLI"
HOMES = ("$GEMINI_CLI_HOME/.gemini", "~/.gemini")
LOGS = ("tmp/*/chats/**", "tmp/*/chats/session-*.json")
RESUME = "gemini --resume"
DOCUMENT_START = regex(rb'\{\s*\n\s*"sessionId": "[^"]*",\s*"projectHash"')
VERSION = 2
HEADER_KEYS = ("sessionId", "projectHash", "summary", "kind")
FINISHED = ("success", "error", "cancelled")
SLASH_COMMAND = regex(r"/([\w:.-]+)(?:\s|\Z)", re.ASCII)
# They set up the program. What is no command, such as `/tmp is full`, goes to the model as it is.
OWN_COMMANDS = ("auth", "chat", "clear", "compress", "exit", "help", "mcp", "model", "quit", "resume", "stats")
FILLERS = ("Got it. Thanks for the ", "[The previous response was interrupted")
PLAN_FEEDBACK = regex(r"Plan rejected\. User feedback: (.*?)(?:\s+The plan is stored at: .*)?\Z", re.DOTALL)


def recognises(row: Json) -> bool:
    return ("sessionId" in row and "projectHash" in row) or (row.get("type") == "gemini" and "content" in row)


def read(log: Log) -> list[ParsedItem]:
    record = Record(log)
    for number, row in log.rows():
        log.attempt(number, record.read_row, row)
    chat = LoggedChat(log, as_text(record.header.get("sessionId")) or log.path.stem, _folder(log.path, record.header))
    chat.title = as_text(record.header.get("summary"))
    if record.header.get("kind") == "subagent":
        log.of_subagent = chat.of_subagent = True
        chat.session = log.path.parent.name  # its parent's, where the version has such folders
        if chat.session == "chats":
            return []
    for line, message in record.messages.values():
        log.attempt(line.number, _read_message, chat, line, message)
    return chat.finish()


class Record:
    def __init__(self, log: Log) -> None:
        self.header: Json = {}
        self.messages: dict[str, tuple[Line, Json]] = {}  # by id
        self._log = log
        self._is_replaying = False

    def read_row(self, row: Json) -> None:
        if "id" in row and "type" in row:
            # Compression writes its summary and then the latest turns once more, under new ids and times.
            if _is_summary(row):
                self._is_replaying = True
                self._log.keep_only("replaying")
            if not self._is_replaying:
                self.messages[str(row["id"])] = self._log.line, row
            return
        self._is_replaying = False
        self._log.release("replaying")
        changes = row if "projectHash" in row else as_object(row.get("$set"))
        for key in changes.keys() & HEADER_KEYS:
            self.header[key] = changes[key]
            self._log.keep_only(key)
        for at, message in enumerate(objects(row.get("messages"))):
            if not _is_summary(message):
                self.messages[str(message.get("id", at))] = self._log.line, message


def _is_summary(message: Json) -> bool:
    if message.get("type") != "user":
        return False
    text = genai.spoken_text(genai.parts_of(message.get("content")))
    return "<state_snapshot>" in text and text.rstrip("` \n").endswith("</state_snapshot>")


def _folder(log: Path, header: Json) -> str:
    """Returns the session's folder. The log has only its hash, but it is named beside `chats` or in `projects.json`."""
    chats = next((folder for folder in log.absolute().parents[:2] if folder.name == "chats"), None)
    with suppress(BadInput, OSError):
        if chats:
            if (marker := chats.parent / ".project_root").is_file():
                return files.read_text(marker).strip()
            known = files.read_disposable(chats.parent.parent.parent / "projects.json").get("projects")
            for folder in as_object(known):
                if hashlib.sha256(files.utf8(folder)).hexdigest() == header.get("projectHash"):
                    return folder
    return ""


def _read_message(chat: LoggedChat, line: Line, message: Json) -> None:
    parts = genai.parts_of(message.get("content"))
    if message["type"] == "user" and not any("functionResponse" in part for part in parts):
        _read_prompt(chat, line, message, parts)
    elif message["type"] == "gemini":
        time = read_time(message["timestamp"])
        text = genai.spoken_text(parts)
        if "model" in message or not text.startswith(FILLERS):
            chat.add_message(line.number, time, "assistant", text)
        for record in objects(message.get("toolCalls")):
            if record.get("status") in FINISHED:
                _read_call(chat, line, time, record)


def _read_prompt(chat: LoggedChat, line: Line, message: Json, parts: list[Json]) -> None:
    time = read_time(message["timestamp"])
    shown = genai.parts_of(message.get("displayContent"))  # what was typed, if the model got something else
    text = genai.typed_text(shown or parts)
    command = SLASH_COMMAND.match(text)
    if command and shown:
        chat.add_command(line.number, time, text)
    elif not command or command[1] not in OWN_COMMANDS:
        chat.add_message(line.number, time, "user", text, genai.pictures_in(parts))


def _read_call(chat: LoggedChat, line: Line, time: datetime, record: Json) -> None:
    call = Call(record["name"], as_object(record.get("args")), time)
    ok = record["status"] == "success"
    responses = objects([part.get("functionResponse") for part in genai.parts_of(record.get("result"))])
    own = [response for response in responses if response.get("id") == record.get("id")] or responses
    output = genai.output_of(own[0]) if own else ""
    if call.name == "write_todos" and ok:
        actions = chat.write_todos(todo_items(call.arguments.get("todos"), "description"), [line])
    else:
        actions = genai.actions(call, output, ok)
    chat.add_actions(line.number, as_text(record.get("id")), call, actions)
    chat.add_result(line.number, time_or(record.get("timestamp"), time), call, output, _replies(call, output))


def _replies(call: Call, output: str) -> list[Reply]:
    if call.name == "exit_plan_mode" and (feedback := PLAN_FEEDBACK.match(output)):
        return [Reply("user", "rejection", feedback[1])]
    if call.name != "ask_user":
        return []
    answers = as_object(parsed_object(output).get("answers"))
    questions = objects(call.arguments.get("questions"))
    return [Reply.answer(answers.get(str(at)), asked.get("question")) for at, asked in enumerate(questions)]
