"""Claude Code's tools: what each did, and what the person said through it."""

import re
from collections import defaultdict

from msgspec import Struct

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands
from daymem.ingest.fields import as_object, as_text, blocks_of, join_texts, nested, objects, read_time
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction, TodoList, edit_by_arguments, edit_by_diff, todo_items
from daymem.ingest.parsed_messages import Picture, Reply, inline_picture
from daymem.ingest.wrapped import without_reminders

REFUSAL = regex(r"The user doesn't want to|Permission (?:for|to) .{0,300}denied|\[Request interrupted|User rejected")
REASON = regex(r"the user said:\s*(.*?)(?:\n+Note: The user's next message.*)?\Z", re.DOTALL | re.IGNORECASE)
AFTER_ANSWERS = regex(r'"(?: user notes: (.*?))?(?:, |\. You can now continue.*|\.?)\Z', re.DOTALL)
TODO_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")  # what these do depends on all earlier ones
EXIT_CODE = regex(r"(?:Error: )?Exit code \d+\s*")
ERROR_TAG = regex("</?tool_use_error>")
OPENING_TOOL = regex(r"mcp__.*(?:create_(?:pull_request|merge_request|issue)|issue_write)$")


class Result(Struct):
    key: str
    call: Call
    workdir: str
    text: str
    pictures: list[Picture]
    ok: bool
    row: Json

    @property
    def facts(self) -> Json:
        """The program's own account of the result, which newer versions add."""
        return as_object(self.row.get("toolUseResult"))


class Tools:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._waiting: dict[str, tuple[Call, str]] = {}  # each call with the folder that it was made in
        self._todos: defaultdict[str, TodoList] = defaultdict(TodoList)  # a subagent has a list of its own
        self._tasks: dict[str, str] = {}  # subjects by id

    def note_call(self, row: Json, block: Json, workdir: str) -> None:
        call = Call(block["name"], as_object(block.get("input")), read_time(row["timestamp"]))
        self._waiting[block["id"]] = call, workdir
        self._log.keep(block["id"])

    def read_result(self, row: Json, block: Json) -> Result | None:
        """Returns None if the log lacks the call."""
        key = block.get("tool_use_id")
        if key not in self._waiting:
            return None
        call, workdir = self._waiting.pop(key)
        if call.name in TODO_TOOLS:
            self._log.keep(key)
        else:
            self._log.release(key)
        texts, pictures = [], []
        for inner in blocks_of(block.get("content")):
            texts.append(without_reminders(as_text(inner.get("text"))))
            if inner.get("type") == "image":
                pictures.append(picture_in(inner))
        return Result(key, call, workdir, join_texts(texts), pictures, not block.get("is_error"), row)

    def actions(self, result: Result) -> list[ParsedAction]:
        call, row = result.call, result.row
        if call.name in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
            return _edit(result)
        if call.name in ("Bash", "PowerShell"):
            return commands.command(call.text("command"), _shell_output(result), result.ok)
        if not result.ok:
            return []
        if call.name == "TodoWrite":
            agent = str(row.get("parentToolUseID") or row.get("agentId") or bool(row.get("isSidechain")))
            return self._todos[agent].write(todo_items(call.arguments.get("todos"), "content"))
        if call.name == "TaskCreate":
            subject = call.text("subject").strip()
            number = re.search(r"#(\w+)", result.text)
            self._tasks[number[1] if number else ""] = subject
            return self._todos["tasks"].change(subject, "pending")
        if call.name == "TaskUpdate" and call.text("status"):
            subject = self._tasks.get(str(call.arguments.get("taskId")), "")
            return self._todos["tasks"].change(subject, call.text("status"))
        if OPENING_TOOL.match(call.name) and call.arguments.get("method", "create") == "create":
            return commands.opened_link(result.text, call.text("title"))
        return []


def picture_in(block: Json) -> Picture:
    return inline_picture(nested(block, "source", "data"))


def _edit(result: Result) -> list[ParsedAction]:
    call = result.call
    path = call.text("file_path", "notebook_path")
    if hunks := objects(result.facts.get("structuredPatch")):
        diff: list[str] = []
        for hunk in hunks:
            diff += map(as_text, hunk.get("lines", ()))
        return edit_by_diff(path, result.ok, diff)
    new_key = "new_source" if call.name == "NotebookEdit" else "new_string"
    return edit_by_arguments(path, result.ok, call.arguments, "old_string", new_key)


def _shell_output(result: Result) -> str:
    """Returns what a command printed, without the program's own framing. A refused command has printed nothing."""
    text = result.text
    if not result.ok and REFUSAL.match(text):
        return ""
    if framing := EXIT_CODE.match(text):
        text = text[framing.end() :]
    return ERROR_TAG.sub("", text)


def replies_in(result: Result) -> list[Reply]:
    if not result.ok and REFUSAL.match(result.text) and (reason := REASON.search(result.text)):
        replies = [Reply("user", "rejection", reason[1].strip())]
    elif result.ok and result.call.name == "AskUserQuestion":
        replies = _answers_in_facts(result.facts) or _answers_in_text(result)
    elif result.ok and result.call.name == "ExitPlanMode":
        replies = [Reply("assistant", "plan", _approved_plan(result).strip())]
    else:
        return []
    return [reply for reply in replies if reply.text.strip()]


def _approved_plan(result: Result) -> str:
    """The person may have edited the plan before approving it. Then only the result's text has their version."""
    heading = re.search(r"^## Approved Plan.*:\n", result.text, re.MULTILINE)
    proposed = as_text(result.facts.get("plan") or result.call.arguments.get("plan"))
    if heading and (not proposed or "edited" in heading[0]):
        return result.text[heading.end() :]
    return proposed


def _answers_in_facts(facts: Json) -> list[Reply]:
    replies = []
    for question, answer in as_object(facts.get("answers")).items():
        reply = Reply.answer(answer, question)
        reply.text = join_texts([reply.text, nested(facts, "annotations", question, "notes")])
        replies.append(reply)
    return replies


def _answers_in_text(result: Result) -> list[Reply]:
    """The text is `"question"="answer", …` with nothing escaped, so it is cut at the questions that were asked."""
    questions = [as_text(asked.get("question")) for asked in objects(result.call.arguments.get("questions"))]
    known = "|".join(map(re.escape, filter(None, questions)))
    if not known or not re.search(f'"({known})"="', result.text):
        known = '[^"]+'
    pieces = re.split(f'"({known})"="', result.text)[1:]
    replies = []
    for question, rest in zip(pieces[::2], pieces[1::2], strict=True):
        answer = AFTER_ANSWERS.sub(lambda end: f"\n\n{end[1]}" if end[1] else "", rest)  # keeps the person's notes
        replies.append(Reply.answer(answer, question))
    return replies
