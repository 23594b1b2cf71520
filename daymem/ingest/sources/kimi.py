"""Kimi Code's sessions: a folder with `state.json`, and a `wire.jsonl` of events for each of its agents."""

import re
from contextlib import suppress
from datetime import datetime

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands
from daymem.ingest.chat import LoggedChat, Origin
from daymem.ingest.fields import as_object, as_text, blocks_of, join_texts, objects, parsed_object, read_time, text_of
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedItem, edit_by_arguments, todo_items
from daymem.ingest.parsed_messages import Picture, Reply, inline_picture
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


def read(log: Log) -> list[ParsedItem]:
    return Session(log).read()


class Session(LoggedChat):
    def __init__(self, log: Log) -> None:
        self._agent = log.path.absolute().parent
        state = files.read_disposable(self._agent.parent.parent / "state.json")
        super().__init__(log, folder=as_text(state.get("cwd") or state.get("workDir")))
        if self._agent.parent.name == "agents":
            self.session = self._agent.parent.parent.name
            self.of_subagent = self._agent.name != "main"
        # A title that is neither made by a model nor by the person is the first prompt, cut off.
        if state.get("isCustomTitle") or state.get("titleKind") in ("generated", "custom"):
            self.title = as_text(state.get("title"))
        if origin := as_text(state.get("forkedFrom")):
            with suppress(BadInput):
                self.origin = Origin(origin, read_time(state.get("createdAt")))
        self._is_imported = bool(as_object(state.get("custom")).get("imported_from_kimi_cli"))
        self._began: object = None

    def read_row(self, number: int, row: Json) -> None:
        kind, message = row.get("type"), as_object(row.get("message"))
        is_untimed_answer = message.get("role") == "assistant" and "time" not in row
        if kind == "metadata":
            self._began = row.get("created_at")
            self.log.keep_only("began")
            self.session = self.session or f"kimi-{self._began}"  # a log that was copied out of its folder
        elif kind == "profile.bind":
            self.folder = self.folder or as_text(as_object(row.get("environmentDisclosure")).get("cwd"))
        elif kind in ("turn.prompt", "turn.steer"):
            self._read_prompt(number, row)
        elif kind == "context.append_loop_event":
            self._read_event(number, read_time(row["time"]), row["event"])
        elif kind == "context.append_message" and self._is_imported and is_untimed_answer:
            # What was imported from kimi-cli has no events, and only the time at which its session began.
            self.add_message(number, read_time(self._began), "assistant", text_of(blocks_of(message.get("content"))))

    def _read_prompt(self, number: int, row: Json) -> None:
        origin = as_object(row.get("origin"))
        time = read_time(row["time"])
        if origin.get("trigger") == "user-slash":
            name = origin.get("commandName") or f"skill:{origin.get('skillName')}"
            arguments = as_text(origin.get("skillArgs") or origin.get("commandArgs"))
            self.add_command(number, time, f"/{name} {arguments}")
        elif origin.get("kind", "user") == "user":
            blocks = blocks_of(row["input"])[len(objects(origin.get("skillActivations"))) :]  # skills come first
            text = join_texts([own_words(ADDED.sub("", text_of([block])), typed=True) for block in blocks])
            pictures = list(filter(None, map(self._picture, blocks)))
            self.add_message(number, time, "user", text, pictures, "queued" if row["type"] == "turn.steer" else "")

    def _picture(self, block: Json) -> Picture | None:
        url = as_text(as_object(block.get("imageUrl")).get("url"))
        if url.startswith("data:"):
            return inline_picture(url)
        if not (stored := STORED_PICTURE.fullmatch(url)):
            return None
        if stored["blob"]:
            return Picture(stored["blob"], lambda: read_picture(self._agent / "blobs" / stored["blob"]))
        media = self._agent.parent.parent / "media"
        uploads = (path for path in media.glob(f"{stored['upload']}.*") if path.suffix != ".json")
        path = next(uploads, media / stored["upload"])
        return Picture(stored["upload"], lambda: read_picture(path))

    def _read_event(self, number: int, time: datetime, event: Json) -> None:
        kind, key = event.get("type"), as_text(event.get("toolCallId"))
        if kind == "content.part":
            self.add_message(number, time, "assistant", text_of([event["part"]]))
        elif kind == "tool.call":
            self.start_call(key, Call(event["name"], parsed_object(event.get("args")), time))
        elif kind == "tool.result" and (call := self.end_call(key)):
            output = text_of(blocks_of(event["result"].get("output")))
            ok = not event["result"].get("isError")
            self.add_actions(number, key, call, self._actions(call, output, ok))
            self.add_result(number, time, call, output, _replies(call, output))

    def _actions(self, call: Call, output: str, ok: bool) -> list[ParsedAction]:
        if REFUSAL.match(output):
            output, ok = "", False
        if call.name in ("Write", "Edit"):
            return edit_by_arguments(call.text("path"), ok, call.arguments, "old_string", "new_string")
        if call.name == "Bash":
            return commands.command(call.text("command"), EXIT_LINE.sub("", output), ok)
        if call.name == "TodoList" and ok and isinstance(call.arguments.get("todos"), list):  # else it only reads
            return self.write_todos(todo_items(call.arguments["todos"], "title"))
        return []


def _replies(call: Call, output: str) -> list[Reply]:
    if refusal := REFUSAL.match(output):
        return [Reply("user", "rejection", refusal[1] or "")]
    if call.name == "AskUserQuestion":
        answers = as_object(parsed_object(output).get("answers"))
        return [Reply.answer(answer, question) for question, answer in answers.items()]
    if call.name == "ExitPlanMode" and output.startswith(PLAN_FEEDBACK):
        return [Reply("user", "rejection", output.removeprefix(PLAN_FEEDBACK))]
    if call.name == "ExitPlanMode":
        return [Reply("assistant", "plan", output.partition(APPROVED_PLAN)[2])]
    return []
