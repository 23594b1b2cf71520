"""OpenCode's database. A session has messages, and a message has parts; both keep their content as JSON."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from daymem.core import files
from daymem.core.folders import folder_text
from daymem.core.patterns import regex
from daymem.core.projects import Clues
from daymem.core.shapes import Json
from daymem.ingest import commands
from daymem.ingest.chat import Chat
from daymem.ingest.database import open_database, table_names
from daymem.ingest.fields import as_object, as_text, join_texts, nested, objects, read_time, time_or
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedItem, edit_by_arguments, patch, todo_items
from daymem.ingest.parsed_messages import Reply, inline_picture
from daymem.ingest.wrapped import own_words

NAME = "opencode"
LABEL = "OpenCode"
HOMES = ("$XDG_DATA_HOME/opencode", "~/.local/share/opencode")
LOGS = ("opencode*.db", "$OPENCODE_DB")
RESUME = "opencode --session"
VERSION = 2
TABLES = {"session", "message", "part"}  # others hold credentials
UNTITLED = regex(r"(?:New|Child) session - \d{4}-.*")
RUN_BY_HAND = "The following tool was executed by the user"
FEEDBACK = regex(r"The user rejected permission .*? with the following feedback: (.+)", re.DOTALL)
REFUSALS = ("The user rejected permission", "The user has specified a rule")
FRAMING = regex(r"</?(?:\w+_)?metadata>|\A\(no output\)")
DEEPEST_SUBAGENT = 10


def recognises(path: Path) -> bool:
    with open_database(path, ()) as database:
        return table_names(database) >= TABLES


def span(path: Path) -> list[datetime]:
    with open_database(path, TABLES) as database:
        ends = database.execute("SELECT min(time_created), max(time_created) FROM message").fetchone()
    return [read_time(time) for time in ends if time]


def read(log: Log) -> Iterator[ParsedItem]:
    with open_database(log.path, {*TABLES, "project"}) as database:
        database.execute("BEGIN")  # one view of a database that OpenCode may be writing
        rows = database.execute("SELECT id, parent_id, directory, title FROM session ORDER BY time_created, id")
        sessions = {row["id"]: row for row in rows}
        stamps = _stamps(database)
        checkouts = _main_checkouts(database)
        for identity, session in sessions.items():
            stamp = files.digest(session["title"], stamps[identity])
            if stamp == log.earlier_stamp(identity):
                log.has_skipped = True
                continue
            problems = log.problems
            chat = _chat_of(session, sessions)
            chat.clues = Clues(top=folder_text(checkouts.get(identity, "")))
            yield from Session(log, chat).read(database, identity)
            if log.problems == problems:
                log.stamps[identity] = stamp


def _stamps(database: sqlite3.Connection) -> defaultdict[str, list[object]]:
    """Returns for each session some numbers that change when it does."""
    stamps: defaultdict[str, list[object]] = defaultdict(list)
    for table in ("message", "part"):
        query = f"SELECT session_id, count(*), total(time_updated) FROM {table} GROUP BY session_id"
        for session, *stamp in database.execute(query):
            stamps[session] += stamp
    return stamps


def _main_checkouts(database: sqlite3.Connection) -> dict[str, str]:
    """Returns each session's main checkout. The path of one of OpenCode's worktrees does not tell its repository."""
    if "project" not in table_names(database):
        return {}
    query = "SELECT session.id, worktree FROM session JOIN project ON project.id = project_id WHERE vcs = 'git'"
    return {session: as_text(top) for session, top in database.execute(query)}


def _chat_of(session: sqlite3.Row, sessions: dict[str, sqlite3.Row]) -> Chat:
    """A subagent's work goes to the session in which a person started it, perhaps through other subagents."""
    top = session
    for _ in range(DEEPEST_SUBAGENT):
        top = sessions.get(top["parent_id"], top)
    chat = Chat(top["parent_id"] or top["id"], as_text(top["directory"]))
    if not UNTITLED.fullmatch(title := as_text(top["title"])):
        chat.title = title
    chat.of_subagent = bool(session["parent_id"])
    return chat


class Session:
    def __init__(self, log: Log, chat: Chat) -> None:
        self.log, self.chat = log, chat
        self._is_by_hand = False  # the last turn was a shell command that the person typed

    def read(self, database: sqlite3.Connection, identity: str) -> list[ParsedItem]:
        query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = database.execute(query, [identity]).fetchall()
        for row in messages:
            parts = database.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", [row["id"]])
            parsed = [as_object(self.log.attempt(key, json.loads, data)) for key, data in parts]
            self.log.attempt(row["id"], self._read_message, row, parsed)
        return self.chat.finish()

    def _read_message(self, row: sqlite3.Row, parts: list[Json]) -> None:
        message = json.loads(row["data"])
        times = as_object(message.get("time"))
        time = read_time(times.get("created") or row["time_created"])
        if message["role"] == "user":
            self._read_prompt(row["id"], time, parts)
        elif message["role"] == "assistant" and not message.get("summary"):  # as compaction writes
            has_ended = bool(times.get("completed") or message.get("error"))
            for part in parts:
                self.log.attempt(row["id"], self._read_part, row["id"], time, part, has_ended)

    def _read_prompt(self, where: str, time: datetime, parts: list[Json]) -> None:
        self._is_by_hand = any(part.get("synthetic") and part.get("text") == RUN_BY_HAND for part in parts)
        text = join_texts([own_words(part["text"]) for part in parts if _is_talk(part)])
        urls = [as_text(part.get("url")) for part in parts if part.get("type") == "file"]
        pictures = [inline_picture(url) for url in urls if url.startswith("data:image/")]
        self.chat.add_message(where, time, "user", text, pictures)

    def _read_part(self, where: str, created: datetime, part: Json, has_ended: bool) -> None:
        state = as_object(part.get("state"))
        times = as_object(part.get("time") or state.get("time"))
        start = time_or(times.get("start"), created)
        if _is_talk(part):
            # A stored message keeps its words, so one that is still being written must wait.
            if has_ended or not times or times.get("end"):
                self.chat.add_message(where, start, "assistant", part["text"])
        elif part.get("type") == "tool" and state.get("status") in ("completed", "error") and not self._is_by_hand:
            call = Call(part["tool"], as_object(state.get("input")), start)
            end = time_or(times.get("end"), start)
            self.chat.add_actions(where, as_text(part.get("callID")), call, self._actions(call, state))
            self.chat.add_result(where, end, call, _output(state), _replies(call, state))

    def _actions(self, call: Call, state: Json) -> list[ParsedAction]:
        ok = state["status"] == "completed"
        if call.name in ("write", "edit", "multiedit"):
            return edit_by_arguments(call.text("filePath"), ok, call.arguments, "oldString", "newString")
        if call.name in ("apply_patch", "patch"):
            return patch(call.text("patchText"), ok)
        if call.name == "bash":
            # A command that failed is completed all the same. One that was stopped has null for its exit code.
            ok = ok and as_object(state.get("metadata")).get("exit", 0) == 0
            output = "" if _output(state).startswith(REFUSALS) else FRAMING.sub("", _output(state))
            return commands.command(call.text("command"), output, ok)
        if call.name == "todowrite" and ok:
            return self.chat.todos.write(todo_items(call.arguments.get("todos"), "content"))
        return []


def _is_talk(part: Json) -> bool:
    """OpenCode marks what it adds for the model as synthetic, and what a plugin only shows as ignored."""
    return part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")


def _output(state: Json) -> str:
    return as_text(state.get("output") or state.get("error"))


def _replies(call: Call, state: Json) -> list[Reply]:
    if feedback := FEEDBACK.match(as_text(state.get("error"))):
        return [Reply("user", "rejection", feedback[1])]
    if call.name != "question":
        return []
    answers = nested(state, "metadata", "answers") or ()
    pairs = zip(objects(call.arguments.get("questions")), answers, strict=False)
    return [Reply.answer(answer, asked.get("question")) for asked, answer in pairs]
