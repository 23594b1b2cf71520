"""Claude Code's tools: what each did, and what the person said through it."""

import re
from collections import defaultdict
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import Call, ParsedAction
from daymem.ingest.parsed_messages import Reply, as_object, as_text, blocks_of, join_texts, listed, objects, read_time
from daymem.ingest.wrapped import REMINDER

REFUSAL = regex(r"The user doesn't want to|Permission (?:for|to) .{0,300}denied|\[Request interrupted|User rejected")
REASON = regex(r"the user said:\s*(.*?)(?:\n+Note: The user's next message.*)?\Z", re.DOTALL | re.IGNORECASE)
AFTER_ANSWERS = regex(r'"(?: user notes: (.*?))?(?:, |\. You can now continue.*|\.?)\Z', re.DOTALL)
TODO_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")  # what these come to depends on all earlier ones
EXIT_CODE = regex(r"(?:Error: )?Exit code \d+\s*")
OPENING_TOOL = regex(r"mcp__.*(?:create_(?:pull_request|merge_request|issue)|issue_write)$")


class Result(NamedTuple):
    key: str
    call: Call
    blocks: list[Json]
    ok: bool
    facts: Json  # the program's own account, which newer versions add
    agent: str  # a subagent has a todo list of its own

    @property
    def text(self) -> str:
        return join_texts([REMINDER.sub("", as_text(block.get("text"))) for block in self.blocks])


class Tools:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._calls: dict[str, Call] = {}
        self._todos: defaultdict[str, parsed_actions.TodoList] = defaultdict(parsed_actions.TodoList)
        self._tasks: dict[str, str] = {}  # subjects by id

    def read(self, row: Json, blocks: list[Json]) -> list[Result]:
        """Note a row's calls, and return its results."""
        results = []
        for block in blocks:
            if block.get("type") == "tool_use":
                self._calls[block["id"]] = Call(
                    block["name"], as_object(block.get("input")), read_time(row["timestamp"])
                )
                self._log.keep(block["id"])
            elif block.get("type") == "tool_result" and (key := block.get("tool_use_id")) in self._calls:
                content, facts = blocks_of(block.get("content")), as_object(row.get("toolUseResult"))
                agent = str(row.get("parentToolUseID") or row.get("agentId") or bool(row.get("isSidechain")))
                results.append(Result(key, self._calls.pop(key), content, not block.get("is_error"), facts, agent))
                self._log.keep(key)
                if results[-1].call.name not in TODO_TOOLS:
                    self._log.release(key)
        return results

    def deeds(self, result: Result) -> list[ParsedAction]:
        name, arguments = result.call.name, result.call.arguments
        if name in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
            path = as_text(arguments.get("file_path") or arguments.get("notebook_path"))
            return parsed_actions.edit(path, result.ok, *_changed_lines(result))
        if name in ("Bash", "PowerShell"):
            return commands.command(as_text(arguments.get("command")), _shell_output(result), result.ok)
        if not result.ok:
            return []
        if name == "TodoWrite":
            return self._todos[result.agent].write(parsed_actions.todo_items(arguments, "content"))
        if name in ("TaskCreate", "TaskUpdate"):
            return self._change_task(result)
        if OPENING_TOOL.match(name) and arguments.get("method", "create") == "create":
            return commands.opened_link(result.text, as_text(arguments.get("title")))
        return []

    def _change_task(self, result: Result) -> list[ParsedAction]:
        arguments, tasks = result.call.arguments, self._todos["tasks"]
        if result.call.name == "TaskCreate":
            number = re.search(r"#(\w+)", result.text)
            subject = self._tasks[number[1] if number else ""] = as_text(arguments.get("subject")).strip()
            return tasks.change(subject, "pending")
        status = as_text(arguments.get("status"))
        return tasks.change(self._tasks.get(str(arguments.get("taskId")), ""), status) if status else []


def _changed_lines(result: Result) -> tuple[int, int]:
    if hunks := objects(result.facts.get("structuredPatch")):
        return parsed_actions.diff_lines(as_text(line) for hunk in hunks for line in hunk.get("lines", ()))
    new = "new_source" if result.call.name == "NotebookEdit" else "new_string"
    return parsed_actions.changed_lines(result.call.arguments, "old_string", new)


def _shell_output(result: Result) -> str:
    """Without the program's own framing. A refused command has none."""
    if not result.ok and REFUSAL.match(result.text):
        return ""
    text = result.text
    framing = EXIT_CODE.match(text)
    return re.sub("</?tool_use_error>", "", text[framing.end() :] if framing else text)


def replies_in(result: Result) -> list[Reply]:
    if not result.ok:
        reason = REASON.search(result.text) if REFUSAL.match(result.text) else None
        return [Reply("user", "rejection", reason[1].strip())] if reason and reason[1].strip() else []
    if result.call.name == "AskUserQuestion":
        return [Reply("user", "answer", answer, question) for question, answer in _answers(result) if answer.strip()]
    if result.call.name == "ExitPlanMode":
        # The person may have edited the plan before approving it.
        approved = re.search(r"^## Approved Plan.*:\n", result.text, re.MULTILINE)
        given = as_text(result.facts.get("plan") or result.call.arguments.get("plan"))
        plan = result.text[approved.end() :] if approved and (not given or "edited" in approved[0]) else given
        return [Reply("assistant", "plan", plan.strip())] if plan.strip() else []
    return []


def _answers(result: Result) -> list[tuple[str, str]]:
    if answers := as_object(result.facts.get("answers")):
        notes = {key: as_object(one).get("notes") for key, one in as_object(result.facts.get("annotations")).items()}
        return [(question, join_texts([listed(answer), notes.get(question)])) for question, answer in answers.items()]
    # The text is `"question"="answer", …` with nothing escaped, so it is cut at the questions that were asked.
    questions = [as_text(one.get("question")) for one in objects(result.call.arguments.get("questions"))]
    known = "|".join(map(re.escape, filter(None, questions)))
    pieces = re.split(f'"({known})"="', result.text)[1:] if known else []
    if not pieces:
        pieces = re.split('"([^"]+)"="', result.text)[1:]
    answers_only = [AFTER_ANSWERS.sub(lambda end: f"\n\n{end[1]}" if end[1] else "", rest) for rest in pieces[1::2]]
    return list(zip(pieces[::2], answers_only, strict=True))
