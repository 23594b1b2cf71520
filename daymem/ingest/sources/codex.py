"""Codex rollouts. Talk is read from `response_item` rows: every history mode writes them, and events repeat them."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from daymem.core.patterns import regex
from daymem.core.projects import Clues
from daymem.core.repositories import remote_address
from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedCall
from daymem.ingest.parsed_messages import (
    ParsedMessage,
    as_object,
    as_text,
    blocks_of,
    branch_name,
    inline_picture,
    join_texts,
    read_time,
)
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


def recognises(row: Json) -> bool:
    return "type" in row and isinstance(row.get("payload"), dict)


def repository(row: Json) -> str:
    payload = as_object(row.get("payload"))
    return as_text(payload.get("cwd")) if as_object(payload.get("git")) else ""


def read(log: Log) -> list[ParsedMessage | ParsedCall]:
    thread = Thread(log)
    said, done = thread.read()
    # A fork or a revert copies its origin's history, with new times. Leave out the start that they share.
    copied = 0
    for path in () if log.is_resumed else _origins(log.path, thread):
        their_said, their_done = Thread(Log(path, log.zone, quiet=True)).read()
        pairs = zip(said, their_said, strict=False)
        copied = max(copied, len(list(takewhile(lambda pair: _wording(pair[0]) == _wording(pair[1]), pairs))))
        their_calls = {(one.key, *one.deeds) for one in their_done}
        done = [one for one in done if (one.key, *one.deeds) not in their_calls]
    if not thread.is_in_turn and (log.is_resumed or copied < len(said)):
        log.may_resume(thread.meta, sorted(thread.parents))
    log.of_subagent = "subagent" in as_object(thread.meta.get("source"))
    if log.of_subagent:
        parent = _conversation_of(log, thread.meta)
        return [replace(one, session=parent) for one in done if parent]
    return [*said[copied:], *done]


def _wording(said: ParsedMessage) -> tuple[Role, str]:
    return said.role, said.named_by or said.text


def _origins(path: Path, thread: "Thread") -> list[Path]:
    """The rollouts of the threads that this one came from, and earlier rollouts of the same thread."""
    own = as_text(thread.meta.get("id"))
    wanted = thread.parents - {own, ""}
    if own and f"{own}_" in path.name:
        wanted.add(own)
    found = [other for identity in wanted for other in _rollouts(path, identity)]
    return [other for other in found if other.name != path.name and (own not in other.name or other.name < path.name)]


def _rollouts(beside: Path, thread: str) -> list[Path]:
    if not re.fullmatch(r"[\w-]+", thread):
        return []
    roots = [folder for folder in beside.absolute().parents if folder.name in ("sessions", "archived_sessions")]
    folders = [roots[0].parent / name for name in ("sessions", "archived_sessions")] if roots else [beside.parent]
    return [path for folder in folders for path in folder.rglob(f"*{thread}*.jsonl*")]


def _conversation_of(log: Log, meta: Json) -> str:
    """The thread in which a person started the subagent, perhaps through other subagents."""
    conversation = ""
    for _ in range(DEEPEST_SUBAGENT):
        spawn = as_object(as_object(as_object(meta.get("source")).get("subagent")).get("thread_spawn"))
        if not (parent := as_text(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))):
            break
        conversation, paths = parent, _rollouts(log.path, parent)
        meta = as_object(Log(paths[0], log.zone, quiet=True).first_row().get("payload")) if paths else {}
    return conversation


class Thread:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.meta: Json = {}
        self.parents: set[str] = set()
        self.is_in_turn = False  # in which an event and an output may still tell of one call
        self._tools, self._is_imported = Tools(), False
        self._moves: list[tuple[int, str]] = []  # a line, and the folder from there on

    def read(self) -> tuple[list[ParsedMessage], list[ParsedCall]]:
        said = [one for several in self.log.each(self._read_row) for one in several]
        done = [one for one in self._tools.done.values() if one.deeds]
        for key in self.log.kept.keys() - self._tools.still_needed() - {"meta", "moves"}:
            self.log.release(key)
        session = as_text(self.meta.get("id")) or self.log.path.stem
        git = as_object(self.meta.get("git"))
        remote, head = remote_address(as_text(git.get("repository_url"))), as_text(git.get("commit_hash"))
        found: list[ParsedMessage | ParsedCall] = [*said, *done]
        for one in found:
            one.session, one.copy = session, True
            one.folder = self._folder_at(int(one.where))
            if one.folder == self._folder_at(0):  # of which alone the log tells more
                one.branch, one.clues = branch_name(git.get("branch")), Clues(remote=remote, commits=(head,))
        for one in said:
            one.continues = tuple(sorted(self.parents - {session, ""}))
        return said, done

    def _folder_at(self, number: int) -> str:
        """A thread can be resumed in another folder."""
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
            return self._said(number, row, payload["role"], blocks_of(payload["content"]))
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
        output = join_texts(_texts(blocks))
        call = self._tools.read_output(number, row, output)
        if call is None:
            return []
        said = self._said(number, row, "tool", blocks)
        replies = replies_in(call, output)
        for one in said:
            one.hidden |= bool(replies) or not call.has_recordable_result
        for reply in replies:
            one = ParsedMessage(str(number), read_time(row["timestamp"]), "", reply.role, reply.text, kind=reply.kind)
            said.append(replace(one, asked=reply.asked, named_by=f"{reply.asked}\n{reply.text}"))
        return said

    def _said(self, number: int, row: Json, role: Role, blocks: list[Json]) -> list[ParsedMessage]:
        urls = [as_text(block.get("image_url")) for block in blocks]
        pictures = [inline_picture(url) for url in urls if url.startswith("data:")]
        said = ParsedMessage(
            str(number), read_time(row["timestamp"]), "", role, join_texts(_texts(blocks)), pictures=pictures
        )
        if role == "user":
            said.named_by = join_texts([text for text in _texts(blocks) if not text.lstrip().startswith(INJECTED)])
            said.text = join_texts(list(map(_own_words, blocks, _origins_of_blocks(row["payload"], len(blocks)))))
        if not (said.text or said.named_by or pictures):
            return []
        said.hidden = self._is_imported or not (said.text or pictures)
        return [said]


def _texts(blocks: list[Json]) -> list[str]:
    return [
        as_text(block.get("text")) for block in blocks if block.get("type") in ("text", "input_text", "output_text")
    ]


def _origins_of_blocks(message: Json, count: int) -> list[str]:
    """Newer versions say of each block who wrote it. Empty where they do not."""
    passed = as_object(message.get("internal_chat_message_metadata_passthrough"))
    kinds = passed.get("content_item_kinds")
    if isinstance(kinds, list) and len(kinds) == count:
        return ["" if kind == "unknown" else as_text(kind).partition(".")[0] for kind in kinds]
    return [""] * count


def _own_words(block: Json, origin: str) -> str:
    text = join_texts(_texts([block]))
    is_picture_frame = text.startswith(("<image", "</image>"))
    if origin not in ("", "user") or is_picture_frame or (not origin and text.lstrip().startswith(INJECTED)):
        return ""
    return own_words(EDITOR_PREAMBLE.sub("", text), typed=origin == "user")
