"""Codex rollouts. Talk is read from `response_item` rows: every history mode writes them, and events repeat them."""

import re
from pathlib import Path

from daymem.core.patterns import regex
from daymem.core.projects import Clues
from daymem.core.repositories import remote_address
from daymem.core.shapes import Json, Role
from daymem.ingest.fields import as_object, as_text, blocks_of, branch_name, join_texts, nested, read_time
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedCall, ParsedItem
from daymem.ingest.parsed_messages import ParsedMessage, inline_picture
from daymem.ingest.sources.codex_tools import Tools, replies_in
from daymem.ingest.wrapped import own_words

NAME = "codex"
LABEL = "Codex"
HOMES = ("$CODEX_HOME", "~/.codex")
LOGS = ("sessions/**", "archived_sessions/**")
RESUME = "codex resume"
VERSION = 3
# Codex's messages have no ids, so theirs are made from the text without these blocks. The list must never change.
INJECTED = (
    "# AGENTS.md",
    "<environment_context>",
    "<INSTRUCTIONS>",
    "<user_instructions>",
    "<permissions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<skill>",
    "<image",
    "</image>",
)
EDITOR_PREAMBLE = regex(r"\A\s*#.*?^#+ My request(?: for Codex)?:[ \t]*\r?$", re.DOTALL | re.MULTILINE)
IMPORTED_TURN = "external-import-turn"  # another host's chat, copied in with the time of the import
DEEPEST_SUBAGENT = 10
LOG_FOLDERS = ("sessions", "archived_sessions")


def recognises(row: Json) -> bool:
    return "type" in row and isinstance(row.get("payload"), dict)


def repository(row: Json) -> str:
    payload = as_object(row.get("payload"))
    return as_text(payload.get("cwd")) if as_object(payload.get("git")) else ""


def read(log: Log) -> list[ParsedItem]:
    thread = Thread(log)
    messages, calls = thread.read()
    # A fork or a revert copies its origin's history, with new times. Leave out the start that they share.
    copied = 0
    if not log.is_resumed:
        for path in _origins(log.path, thread):
            their_messages, their_calls = Thread(Log(path, log.zone, quiet=True)).read()
            copied = max(copied, _shared_start(messages, their_messages))
            theirs = {(call.key, *call.actions) for call in their_calls}
            calls = [call for call in calls if (call.key, *call.actions) not in theirs]
    if not thread.is_in_turn and (log.is_resumed or copied < len(messages)):
        log.may_resume(thread.meta, sorted(thread.parents))
    log.of_subagent = "subagent" in as_object(thread.meta.get("source"))
    if not log.of_subagent:
        return [*messages[copied:], *calls]
    if not (parent := _conversation_of(log, thread.meta)):
        return []
    for call in calls:
        call.session = parent
    return [*calls]


def _shared_start(messages: list[ParsedMessage], others: list[ParsedMessage]) -> int:
    """Counts the messages that both lists begin with."""
    for count, (message, other) in enumerate(zip(messages, others, strict=False)):
        if message.role != other.role or (message.named_by or message.text) != (other.named_by or other.text):
            return count
    return min(len(messages), len(others))


def _origins(path: Path, thread: "Thread") -> list[Path]:
    """Returns the rollouts of the threads that this one came from, and earlier rollouts of the same thread."""
    own = as_text(thread.meta.get("id"))
    wanted = thread.parents - {own, ""}
    if own and f"{own}_" in path.name:
        wanted.add(own)
    origins = []
    for thread_id in wanted:
        for other in _rollouts(path, thread_id):
            if other.name != path.name and (own not in other.name or other.name < path.name):
                origins.append(other)
    return origins


def _rollouts(beside: Path, thread_id: str) -> list[Path]:
    """Finds a thread's logs in the home that `beside` lies in, or else in its folder."""
    if not re.fullmatch(r"[\w-]+", thread_id):
        return []
    pattern = f"*{thread_id}*.jsonl*"
    for folder in beside.absolute().parents:
        if folder.name in LOG_FOLDERS:
            active, archived = (folder.with_name(name) for name in LOG_FOLDERS)
            return [*active.rglob(pattern), *archived.rglob(pattern)]
    return list(beside.parent.rglob(pattern))


def _conversation_of(log: Log, meta: Json) -> str:
    """Returns the thread in which a person started the subagent, perhaps through other subagents."""
    conversation = ""
    for _ in range(DEEPEST_SUBAGENT):
        spawned_by = nested(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
        if not (parent := as_text(spawned_by or meta.get("parent_thread_id"))):
            break
        conversation = parent
        if not (paths := _rollouts(log.path, parent)):
            break
        meta = as_object(Log(paths[0], log.zone, quiet=True).first_row().get("payload"))
    return conversation


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.meta: Json = {}
        self.parents: set[str] = set()
        self.is_in_turn = False  # in which an event and an output may still tell of one call
        self._tools = Tools()
        self._is_imported = False
        self._moves: list[tuple[int, str]] = []  # a line, and the folder from there on

    def read(self) -> tuple[list[ParsedMessage], list[ParsedCall]]:
        messages = list(self.log.each(self._read_row))
        calls = [call for call in self._tools.ended.values() if call.actions]
        for key in self.log.kept.keys() - self._tools.still_needed() - {"meta", "moves"}:
            self.log.release(key)
        session = as_text(self.meta.get("id")) or self.log.path.stem
        git = as_object(self.meta.get("git"))
        remote = remote_address(as_text(git.get("repository_url")))
        items: list[ParsedItem] = [*messages, *calls]
        for item in items:
            item.session = session
            item.copy = True
            item.folder = self._folder_at(int(item.where))
            if item.folder == self._folder_at(0):  # the log tells of no other folder's repository
                item.branch = branch_name(git.get("branch"))
                item.clues = Clues(remote=remote, commits=(as_text(git.get("commit_hash")),))
        for message in messages:
            message.continues = tuple(sorted(self.parents - {session, ""}))
        return messages, calls

    def _folder_at(self, number: int) -> str:
        """Returns the thread's folder at a line. A thread can be resumed in another folder."""
        moves = [folder for line, folder in self._moves if line <= number]
        return moves[-1] if moves else as_text(self.meta.get("cwd"))

    def _read_row(self, number: int, row: Json) -> list[ParsedMessage]:
        payload = as_object(row.get("payload"))
        kind = as_text(payload.get("type"))
        if row.get("type") == "session_meta":
            self.meta = self.meta or payload
            self.log.keep("meta")
            self.parents |= {as_text(payload.get("id")), as_text(payload.get("forked_from_id"))}
        elif row.get("type") == "turn_context":
            if (folder := as_text(payload.get("cwd"))) and folder != self._folder_at(number):
                self._moves.append((number, folder))
                self.log.keep("moves")
        elif row.get("type") == "event_msg":
            self._read_event(number, row)
        elif row.get("type") != "response_item":
            return []
        elif kind in ("function_call", "custom_tool_call", "local_shell_call") and not self._is_imported:
            self._tools.note_call(row)
            self.log.keep(payload["call_id"])
            self.is_in_turn |= number > self.log.start.lines_before
        elif kind.endswith("_output"):
            self.log.keep(as_text(payload.get("call_id")))
            return self._read_output(number, row)
        elif kind == "message" and payload["role"] in ("user", "assistant"):
            return self._read_message(number, row, payload["role"], blocks_of(payload["content"]))
        return []

    def _read_event(self, number: int, row: Json) -> None:
        event = row["payload"]
        if event.get("type") in ("task_started", "turn_started"):
            self._is_imported = as_text(event.get("turn_id")).startswith(IMPORTED_TURN)
            self.is_in_turn = True
        elif event.get("type") in ("task_complete", "turn_complete"):
            self._is_imported = self.is_in_turn = False
        elif not self._is_imported:
            self._tools.read_event(number, row)
            self.is_in_turn &= event.get("type") != "turn_aborted"

    def _read_output(self, number: int, row: Json) -> list[ParsedMessage]:
        blocks = blocks_of(row["payload"].get("output"))
        output = join_texts(list(map(_text, blocks)))
        call = self._tools.read_output(number, row, output)
        if call is None:
            return []
        messages = self._read_message(number, row, "tool", blocks)
        replies = replies_in(call, output)
        for message in messages:
            message.hidden |= bool(replies) or not call.has_recordable_result
        return messages + [reply.as_message(number, read_time(row["timestamp"])) for reply in replies]

    def _read_message(self, number: int, row: Json, role: Role, blocks: list[Json]) -> list[ParsedMessage]:
        texts = list(map(_text, blocks))
        message = ParsedMessage(str(number), read_time(row["timestamp"]), "", role, join_texts(texts))
        for block in blocks:
            if as_text(block.get("image_url")).startswith("data:"):
                message.pictures.append(inline_picture(block["image_url"]))
        if role == "user":
            message.named_by = join_texts([text for text in texts if not text.lstrip().startswith(INJECTED)])
            message.text = join_texts(list(map(_own_words, texts, _authors(row["payload"], len(blocks)))))
        is_empty = not message.text and not message.pictures
        if is_empty and not message.named_by:
            return []
        message.hidden = self._is_imported or is_empty
        return [message]


def _text(block: Json) -> str:
    return as_text(block.get("text")) if block.get("type") in ("text", "input_text", "output_text") else ""


def _authors(message: Json, count: int) -> list[str]:
    """Returns who wrote each of a message's blocks, as newer versions say. It is "" where the log does not."""
    kinds = nested(message, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    authors = [""] * count
    if isinstance(kinds, list) and len(kinds) == count:
        for at, kind in enumerate(kinds):
            if kind != "unknown":
                authors[at] = as_text(kind).partition(".")[0]
    return authors


def _own_words(text: str, author: str) -> str:
    is_picture_frame = text.startswith(("<image", "</image>"))
    if author not in ("", "user") or is_picture_frame or (not author and text.lstrip().startswith(INJECTED)):
        return ""
    return own_words(EDITOR_PREAMBLE.sub("", text), typed=author == "user")
