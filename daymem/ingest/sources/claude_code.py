"""Claude Code transcripts. They are read in file order, so abandoned branches are kept too."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from daymem.core.folders import folder_text, is_within
from daymem.core.patterns import regex
from daymem.core.shapes import Json, Role
from daymem.ingest.logs import Line, Log
from daymem.ingest.parsed_actions import ParsedCall
from daymem.ingest.parsed_messages import (
    UUID,
    ParsedMessage,
    Picture,
    as_object,
    as_text,
    blocks_of,
    branch_name,
    inline_picture,
    join_texts,
    read_time,
)
from daymem.ingest.sources.claude_code_tools import Result, Tools, replies_in
from daymem.ingest.wrapped import REMINDER, has_wrapped_block, own_words

NAME = "claude-code"
LABEL = "Claude Code"
HOMES = ("$CLAUDE_CONFIG_DIR", "~/.claude")
LOGS = ("projects/**",)
RESUME = "claude --resume"
VERSION = 3
BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "ai-title", "last-prompt")
NOT_TALK = ("isMeta", "isCompactSummary", "isApiErrorMessage")
COMMAND = regex(r"<command-name>([^<>]*)</command-name>.*?<command-args>(.*)</command-args>", re.DOTALL)
# An approved plan, or a summary, that starts a new session names the log of the session that it came from.
EARLIER_LOG = regex(rf"full transcript at: .*?({UUID.pattern})\.jsonl")
# Their arguments set up the program, and say nothing of the work.
SETTING_COMMAND = regex("/(?:model|effort|config|theme|color|login|mcp|plugin|resume|fast|cd)")


def recognises(row: Json) -> bool:
    return ("sessionId" in row and "type" in row) or row.get("type") in BOOKKEEPING


def repository(row: Json) -> str:
    return as_text(row.get("cwd")) if branch_name(row.get("gitBranch")) else ""


def read(log: Log) -> list[ParsedMessage | ParsedCall]:
    log.of_subagent = log.path.name.startswith("agent-")
    transcript = Transcript(log)
    found = [one for several in log.each(transcript.read_row) for one in several]
    said = [one for one in found if isinstance(one, ParsedMessage)]
    if not log.is_resumed and transcript.is_background(said):
        return [replace(one, hidden=True) for one in said]
    # Text typed while the agent was busy: old versions log only its removal from the queue, new ones both.
    typed = {one.text for one in said if one.role == "user"}
    queued = [one for one in transcript.dequeued if one.hidden or one.text not in typed]
    if not all(one.hidden for one in queued):
        log.bears_on_earlier_rows()
    found += queued
    shared_title = transcript.titles.get("") or transcript.own_summary()
    prompts = (one.named_by for one in said if one.role == "user")
    is_never_background = log.is_resumed or log.of_subagent or not all(map(_is_filled_in, prompts))
    if is_never_background and (log.is_resumed or log.of_subagent or any(one.role == "assistant" for one in said)):
        log.may_resume(sorted(transcript.titles.items()), shared_title)
    for one in found:
        one.copy = True
    if not log.is_resumed:
        _join_sessions(said, transcript)
    for one in found:
        if isinstance(one, ParsedMessage):
            one.title = transcript.titles.get(one.session) or shared_title
    return found


def _join_sessions(said: list[ParsedMessage], transcript: "Transcript") -> None:
    """A log's session is that of its last row. Rows with another id are of a session that it continues.

    But the prompt that starts it may still carry the earlier id. That is known by having no answer under that id.
    """
    *earlier, own = transcript.sessions or [""]
    answered = {one.session for one in said if one.role == "assistant"}
    for one in said:
        if one.session != own and one.session not in answered:
            one.session, one.copy = own, False
        if one.session == own:
            one.continues = tuple(sorted({*earlier, *transcript.origins} - {own}))


class Transcript:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.titles: dict[str, str] = {}  # by session
        self.sessions: list[str] = []  # as they follow each other
        self.origins: set[str] = set()  # the sessions that the log says it came from
        self._folder = ""  # where the session is held
        self._shell_folder = ""  # where the agent has gone from there
        self._folders_of_calls: dict[str, str] = {}
        self.dequeued: list[ParsedMessage] = []
        self._tools, self._branch = Tools(log), ""
        self._seen: set[object] = set()
        self._queue: deque[tuple[int, Json]] = deque()
        self._is_scripted = False
        self._rows: dict[str, Line] = {}  # by uuid
        self._summaries: list[tuple[str, str]] = []  # the row that each sums up to, and its text

    def own_summary(self) -> str:
        """Claude Code writes the summaries of earlier sessions into whichever log is open."""
        own = [text for leaf, text in self._summaries if leaf in self._rows or not UUID.fullmatch(leaf)]
        for leaf in self._rows.keys() & dict(self._summaries):
            self.log.keep("summed up", self._rows[leaf])
        return own[-1] if own else ""

    def is_background(self, said: list[ParsedMessage]) -> bool:
        """A plugin's own session: a program fills in every prompt, and there is a second sign that nobody is there."""
        prompts = [one.named_by for one in said if one.role == "user"]
        answers = [one.text for one in said if one.role == "assistant"]
        in_dot_folder = bool(re.search(r"[/\\]\.(?!claude[/\\]worktrees)\w", self._folder))
        answers_in_tags = bool(answers) and all(re.match(r"\s*(?:```xml\s*)?<\w", text) for text in answers)
        is_unattended = in_dot_folder or self._is_scripted or answers_in_tags
        return bool(prompts) and is_unattended and all(map(_is_filled_in, prompts))

    def read_row(self, number: int, row: Json) -> list[ParsedMessage | ParsedCall]:
        kind, attachment = row.get("type"), as_object(row.get("attachment"))
        self._note_place(row)
        self._note_origin(row)
        if any(row.get(flag) for flag in NOT_TALK):
            return []
        self._rows[as_text(row.get("uuid"))] = self.log.line
        if title := as_text(row.get("customTitle") or row.get("aiTitle")):
            self.titles[as_text(row.get("sessionId"))] = title
            self.log.keep_only(f"title of {row.get('sessionId')}")
        elif kind == "summary":
            self._summaries.append((as_text(row.get("leafUuid")), as_text(row.get("summary"))))
            self.log.bears_on_earlier_rows()
            self.log.keep("summaries")
        elif kind == "queue-operation":
            self._read_queue(number, row)
            self.log.keep("queue")
            if not self._queue:
                self.log.release("queue")
        elif kind == "attachment" and attachment.get("type") == "queued_command":
            origin = {"origin": attachment.get("origin") or {"kind": attachment.get("commandMode")}}
            return [*self._first_time(self._talk(number, row | origin, "user", blocks_of(attachment.get("prompt"))))]
        elif kind == "progress" and as_object(row.get("data")).get("type") == "agent_progress":
            turn = as_object(row["data"].get("message"))
            return self.read_row(number, row | {"type": "", "isSidechain": True} | turn)
        elif kind in ("user", "assistant"):
            return self._read_turn(number, row, kind)
        return []

    def _note_place(self, row: Json) -> None:
        """`cwd` also follows the agent's own `cd`. Only a change at a prompt, as after `/cd`, moves the session."""
        if folder := as_text(row.get("cwd")):
            if folder != self._shell_folder:
                has_left = not is_within(folder_text(folder), folder_text(self._folder))
                if not self._folder or (has_left and _is_persons(row)):
                    self._folder = folder
                self._shell_folder = folder
                self.log.keep("folders")
            self._branch = branch_name(row.get("gitBranch"))
        self._is_scripted |= as_text(row.get("entrypoint")).startswith("sdk")

    def _note_origin(self, row: Json) -> None:
        if row.get("type") in ("user", "assistant") and self.sessions[-1:] != [self._session(row)]:
            if self.sessions:
                self.log.bears_on_earlier_rows()
            self.sessions.append(self._session(row))
            self.log.keep_only("session")
        if origin := as_text(as_object(row.get("forkedFrom")).get("sessionId")):
            self.origins.add(origin)
        if row.get("type") == "user" and (row.get("isCompactSummary") or "planContent" in row or not self._seen):
            blocks = blocks_of(as_object(row.get("message")).get("content"))
            self.origins.update(EARLIER_LOG.findall(join_texts([as_text(block.get("text")) for block in blocks])))

    def _session(self, row: Json) -> str:
        return as_text(row.get("sessionId")) or self.log.path.stem

    def _read_queue(self, number: int, row: Json) -> None:
        """What is dequeued becomes a turn of its own. What is removed was handed to the running turn."""
        operation = row.get("operation")
        if operation == "enqueue":
            self._queue.append((number, row))
        elif operation == "popAll":
            self._queue.clear()
        else:
            queued = self._queue.popleft() if self._queue else (number, row)
            if operation == "remove":
                number, row = (number, row) if row.get("content") else queued
                for said in self._talk(number, row, "user", blocks_of(row.get("content"))):
                    self.dequeued.append(replace(said, kind="queued"))

    def _read_turn(self, number: int, row: Json, role: Role) -> list[ParsedMessage | ParsedCall]:
        blocks = blocks_of(row["message"]["content"])
        results = self._tools.read(row, blocks)
        for block in blocks:
            if block.get("type") == "tool_use":
                self._folders_of_calls[block["id"]] = self._shell_folder
        done = [self._done(number, row, one) for one in results]
        said = self._talk(number, row, role, blocks)
        replies = [reply for result in results for reply in replies_in(result)]
        if said and said[0].hidden and results:
            said = []
        for reply in replies:
            one = self._said(number, row, reply.role, reply.text)
            one.kind, one.asked = reply.kind, reply.asked
            if said:  # the row's own id goes to the first
                one.key = one.key and f"{one.key}/{len(said)}"
            said.append(one)
        if not said and results and not self._is_subagents(row):
            said = self._tool_output(number, row, results)
        return [*self._first_time(said), *(one for one in done if one.deeds)]

    def _done(self, number: int, row: Json, result: Result) -> ParsedCall:
        done = ParsedCall(str(number), result.call.time, self._session(row), result.key, self._tools.deeds(result))
        done.folder, done.branch, done.workdir = self._folder, self._branch, self._folders_of_calls.pop(result.key, "")
        return done

    def _is_subagents(self, row: Json) -> bool:
        return bool(row.get("isSidechain")) or self.log.of_subagent

    def _talk(self, number: int, row: Json, role: Role, blocks: list[Json]) -> list[ParsedMessage]:
        texts = [as_text(block.get("text")) for block in blocks if block.get("type") == "text"]
        pictures = _pictures(blocks)
        if self._is_subagents(row) or not (join_texts(texts) or pictures):
            return []
        said = self._said(number, row, role, join_texts(texts))
        said.pictures = pictures
        if role == "assistant":
            said.hidden = row["message"].get("model") == "<synthetic>"  # the program's own filler
            return [said]
        origin = as_object(row.get("origin")).get("kind")
        said.named_by = join_texts([REMINDER.sub("", text).strip() for text in texts])
        said.text = join_texts([_typed_command(text) or own_words(text, typed=origin == "human") for text in texts])
        said.kind = "command" if any(map(_typed_command, texts)) else ""
        said.hidden = origin not in (None, "human", "prompt") or not (said.text or pictures)
        return [said]

    def _tool_output(self, number: int, row: Json, results: list[Result]) -> list[ParsedMessage]:
        kept = [result for result in results if result.call.has_recordable_result]
        said = self._said(number, row, "tool", join_texts([result.text for result in kept]))
        said.pictures, said.hidden = [one for result in kept for one in _pictures(result.blocks)], not kept
        return [said]

    def _said(self, number: int, row: Json, role: Role, text: str) -> ParsedMessage:
        time, key = read_time(row["timestamp"]), as_text(row.get("uuid"))
        return ParsedMessage(
            str(number), time, self._session(row), role, text, key, folder=self._folder, branch=self._branch
        )

    def _first_time(self, said: list[ParsedMessage]) -> Iterator[ParsedMessage]:
        """Compaction can replay a turn under a new uuid with its original time."""
        for one in said:
            marks = {one.key or None, (one.role, one.time, one.text, one.asked, len(one.pictures))} - {None}
            if one.hidden:
                yield one
            elif not marks & self._seen:
                self._seen |= marks
                yield one


def _is_persons(row: Json) -> bool:
    """Whether the row comes of something that the person did, and not of the agent's tools."""
    blocks = blocks_of(as_object(row.get("message")).get("content"))
    is_own_turn = row.get("type") == "user" and not any(block.get("type") == "tool_result" for block in blocks)
    return (is_own_turn or row.get("subtype") == "local_command") and not row.get("isSidechain")


def _pictures(blocks: list[Json]) -> list[Picture]:
    images = [block for block in blocks if block.get("type") == "image"]
    return [inline_picture(as_object(block.get("source")).get("data")) for block in images]


def _typed_command(text: str) -> str:
    """`/plan move the orders`, as it was typed. A command without arguments says nothing."""
    match = COMMAND.search(text) if text.lstrip().startswith("<command-") else None
    if not match or not match[2].strip():
        return ""
    name = "/" + match[1].strip().lstrip("/")
    return "" if SETTING_COMMAND.fullmatch(name) else f"{name} {match[2].strip()}"


def _is_filled_in(prompt: str) -> bool:
    """Not by the host, whose additions may stand beside a person's words and whose commands a person gave."""
    rest = own_words(prompt, typed=True)
    return bool(rest) and has_wrapped_block(rest)
