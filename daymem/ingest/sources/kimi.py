"""Kimi Code's sessions: a folder with `state.json`, and a `wire.jsonl` of events for each of its agents."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.chat import LoggedChat, Origin
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedCall
from daymem.ingest.parsed_messages import (
    ParsedMessage,
    Picture,
    Reply,
    as_object,
    as_text,
    blocks_of,
    inline_picture,
    join_texts,
    listed,
    objects,
    parsed_object,
    read_time,
    text_of,
)
from daymem.ingest.pictures import read_picture
from daymem.ingest.wrapped import own_words

NAME = "kimi"
LABEL = "Kimi Code"
HOMES = ("$KIMI_CODE_HOME", "~/.kimi-code")
LOGS = ("sessions/*/*/agents/*/wire.jsonl",)
BESIDE = (("wire.jsonl", "../../state.json"),)
RESUME = "kimi --resume"
VERSION = 2
ADDED = regex(r'<system>.*?</system>|<(image|video|audio|file) path="[^>]*>(?:</\1>)?|^</(?:image|video)>$', re.S)
EXIT_LINE = regex(r"Command failed with exit code: -?\d+\.\s*\Z")
REFUSAL = regex(r'Tool "[^"]*" was not run because [^.]*\.(?: Reason: (.+))?', re.DOTALL)
PLAN_FEEDBACK = "User rejected the plan. Feedback:"
APPROVED_PLAN = "## Approved Plan:\n"
STORED_PICTURE = regex(r"blobref:[^;]*;(?P<blob>\w+)|kimi-file://(?P<upload>[\w-]+)(?:\?.*)?")


def recognises(row: Json) -> bool:
    is_header = row.get("type") == "metadata" and "protocol_version" in row and "created_at" in row
    return is_header or row.get("type") in ("turn.prompt", "context.append_loop_event")


def repository(row: Json) -> str:
    return ""  # its logs do not say


def read(log: Log) -> list[ParsedMessage | ParsedCall]:
    wire = Wire(log)
    return wire.chat.read(wire.read_row)


def _chat_of(log: Log, agent: Path, state: Json) -> LoggedChat:
    """A title that is neither made by a model nor by the person is the first prompt, cut off."""
    is_in_place = agent.parent.name == "agents"
    folder = as_text(state.get("cwd") or state.get("workDir"))
    chat = LoggedChat(log, agent.parent.parent.name if is_in_place else "", folder)
    chat.of_subagent = is_in_place and agent.name != "main"
    if state.get("isCustomTitle") or state.get("titleKind") in ("generated", "custom"):
        chat.title = as_text(state.get("title"))
    if origin := as_text(state.get("forkedFrom")):
        with suppress(BadInput):
            chat.origin = Origin(origin, read_time(state.get("createdAt")))
    return chat


class Wire:
    def __init__(self, log: Log) -> None:
        self._agent = log.path.absolute().parent
        state = files.read_disposable(self._agent.parent.parent / "state.json")
        self.chat = _chat_of(log, self._agent, state)
        self._is_imported = bool(as_object(state.get("custom")).get("imported_from_kimi_cli"))
        self._began: object = None

    def read_row(self, number: int, row: Json) -> None:
        kind, message = row.get("type"), as_object(row.get("message"))
        if kind == "metadata":
            self._began = row.get("created_at")
            self.chat.log.keep_only("began")
            self.chat.session = self.chat.session or f"kimi-{self._began}"  # a log that was copied out of its folder
        elif kind == "profile.bind":
            self.chat.folder = self.chat.folder or as_text(as_object(row.get("environmentDisclosure")).get("cwd"))
        elif kind in ("turn.prompt", "turn.steer"):
            self._read_prompt(number, row)
        elif kind == "context.append_loop_event":
            self._read_event(number, read_time(row["time"]), row["event"])
        elif kind == "context.append_message" and self._is_imported and message.get("role") == "assistant":
            # What was imported from kimi-cli has no events, and only the time at which its session began.
            text = "" if "time" in row else text_of(blocks_of(message.get("content")))
            self.chat.say(number, read_time(self._began), "assistant", text)

    def _read_prompt(self, number: int, row: Json) -> None:
        origin, time = as_object(row.get("origin")), read_time(row["time"])
        if origin.get("trigger") == "user-slash":
            name = origin.get("commandName") or f"skill:{origin.get('skillName')}"
            self.chat.command(number, time, f"/{name} {as_text(origin.get('skillArgs') or origin.get('commandArgs'))}")
        elif origin.get("kind", "user") == "user":
            blocks = blocks_of(row["input"])[len(objects(origin.get("skillActivations"))) :]  # skills come first
            text = join_texts([own_words(ADDED.sub("", text_of([block])), typed=True) for block in blocks])
            urls = [as_text(as_object(block.get("imageUrl")).get("url")) for block in blocks]
            pictures = [picture for url in urls if (picture := self._picture(url))]
            self.chat.say(number, time, "user", text, pictures, "queued" if row["type"] == "turn.steer" else "")

    def _picture(self, url: str) -> Picture | None:
        if url.startswith("data:"):
            return inline_picture(url)
        if not (stored := STORED_PICTURE.fullmatch(url)):
            return None
        if stored["blob"]:
            return Picture(stored["blob"], lambda: read_picture(self._agent / "blobs" / stored["blob"]))
        media = self._agent.parent.parent / "media"
        found = (path for path in media.glob(f"{stored['upload']}.*") if path.suffix != ".json")
        path = next(found, media / stored["upload"])
        return Picture(stored["upload"], lambda: read_picture(path))

    def _read_event(self, number: int, time: datetime, event: Json) -> None:
        kind, key = event.get("type"), as_text(event.get("toolCallId"))
        if kind == "content.part":
            self.chat.say(number, time, "assistant", text_of([event["part"]]))
        elif kind == "tool.call":
            self.chat.called(key, Call(event["name"], parsed_object(event.get("args")), time))
        elif kind == "tool.result" and (call := self.chat.answered(key)):
            output, ok = text_of(blocks_of(event["result"].get("output"))), not event["result"].get("isError")
            self.chat.did(number, key, call, self._deeds(call, output, ok))
            self.chat.heard(number, time, call, output, _replies(call, output))

    def _deeds(self, call: Call, output: str, ok: bool) -> list[ParsedAction]:
        given, is_refused = call.arguments, bool(REFUSAL.match(output))
        ok = ok and not is_refused
        if call.name in ("Write", "Edit"):
            return parsed_actions.edit(
                as_text(given.get("path")), ok, *parsed_actions.changed_lines(given, "old_string", "new_string")
            )
        if call.name == "Bash":
            return commands.command(as_text(given.get("command")), "" if is_refused else EXIT_LINE.sub("", output), ok)
        if call.name == "TodoList" and ok and isinstance(given.get("todos"), list):  # without them it only reads
            return self.chat.write_todos(parsed_actions.todo_items(given, "title"))
        return []


def _replies(call: Call, output: str) -> list[Reply]:
    if refusal := REFUSAL.match(output):
        return [Reply("user", "rejection", refusal[1] or "")]
    if call.name == "AskUserQuestion":
        answers = as_object(parsed_object(output).get("answers"))
        return [Reply("user", "answer", listed(answer), asked) for asked, answer in answers.items()]
    if call.name == "ExitPlanMode" and output.startswith(PLAN_FEEDBACK):
        return [Reply("user", "rejection", output.removeprefix(PLAN_FEEDBACK))]
    if call.name == "ExitPlanMode":
        return [Reply("assistant", "plan", output.partition(APPROVED_PLAN)[2])]
    return []
