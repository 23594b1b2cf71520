"""Codex's tools. Its events are the best account, and in code mode the only one; older logs have just the calls."""

import json
import re
import shlex
from datetime import datetime
from urllib.parse import unquote

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.fields import as_object, as_text, join_texts, nested, objects, parsed_object, read_time
from daymem.ingest.parsed_actions import Call, ParsedAction, ParsedCall
from daymem.ingest.parsed_messages import Reply

SHELL_TOOLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")
SHELL_FLAGS = ("-c", "-lc", "-command", "/c")
EXIT_CODE = regex(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
STILL_RUNNING = regex(r"^Process running with session ID (\d+)", re.MULTILINE)
SCRIPT_STRING = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
SCRIPT_FIELD = regex(rf"""\b(step|status)["']?\s*:\s*{SCRIPT_STRING}""")


class Tools:
    def __init__(self) -> None:
        self.ended: dict[str, ParsedCall] = {}  # by call
        self._calls: dict[str, Call] = {}
        self._has_event: set[str] = set()  # the calls whose output must not replace what an event has told
        self._running: dict[str, str] = {}  # the call that started each process
        self._todos = parsed_actions.TodoList()

    def note_call(self, row: Json) -> None:
        payload = row["payload"]
        name = ".".join(filter(None, [payload.get("namespace"), payload.get("name", "local_shell")]))
        arguments = parsed_object(payload.get("arguments") or payload.get("action")) or {"input": payload.get("input")}
        self._calls[payload["call_id"]] = Call(name, arguments, read_time(row["timestamp"]))

    def still_needed(self) -> set[str]:
        """Returns the calls that later turns may refer to: processes left running, and changes to the plan."""
        needed = set(self._running.values())
        for key, call in self.ended.items():
            if any(action.kind == "todo" for action in call.actions):
                needed.add(key)
        return needed

    def read_event(self, number: int, row: Json) -> None:
        event = as_object(row["payload"].get("item")) or row["payload"]
        ok = event.get("status", "completed") == "completed" and event.get("success", True)
        if row["payload"].get("type") == "item_started" or event.get("source") in ("user_shell", "userShell"):
            return
        if event.get("type") in ("FileChange", "patch_apply_end"):
            actions = []
            for path, change in as_object(event.get("changes")).items():
                actions += _edits(path, change, ok)
        elif event.get("type") in ("CommandExecution", "exec_command_end"):
            output = as_text(event.get("aggregated_output"))
            actions = commands.command(_command_line(event.get("command")), output, ok and not event.get("exit_code"))
        else:
            return
        key = as_text(event.get("id") or event.get("call_id"))
        self._record(number, key, actions, read_time(row["timestamp"]), as_text(event.get("cwd")))
        self._has_event.add(key)

    def read_output(self, number: int, row: Json, output: str) -> Call | None:
        """Notes what a call did, and returns the call. Input to a running process may end the call that started it."""
        key = as_text(row["payload"].get("call_id"))
        if not (call := self._calls.get(key)):
            return None
        if call.name == "write_stdin":
            key = self._running.get(str(call.arguments.get("session_id")), "")
            if not key or not EXIT_CODE.search(output):
                return call
        actions = self._actions(key, output)
        if key not in self._has_event:
            self._record(number, key, actions, call.time)
        return call

    def _record(self, number: int, key: str, actions: list[ParsedAction], time: datetime, workdir: str = "") -> None:
        call = self._calls.get(key, Call("", {}, time))
        workdir = call.workdir or unquote(workdir.removeprefix("file://"))
        self.ended[key] = ParsedCall(str(number), call.time, "", key, actions, workdir=workdir)

    def _actions(self, key: str, output: str) -> list[ParsedAction]:
        call = self._calls[key]
        if call.name in SHELL_TOOLS:
            if running := STILL_RUNNING.search(output):
                self._running[running[1]] = key
            line = _command_line(call.arguments.get("cmd") or call.arguments.get("command"))
            return commands.command(line, *_outcome(output))
        if call.name == "apply_patch":
            return parsed_actions.patch(call.text("input"), _outcome(output)[1])
        if call.name == "update_plan":
            return self._todos.write(parsed_actions.todo_items(call.arguments.get("plan"), "step"))
        if call.name == "exec" and (steps := _plan_in_script(call.text("input"))):
            return self._todos.write(steps)
        return []


def _edits(path: str, change: Json, ok: bool) -> list[ParsedAction]:
    content = as_text(change.get("content"))
    if change.get("type") == "delete":
        return parsed_actions.edit_by_text(path, ok, content, "")
    if change.get("type") == "add":
        return parsed_actions.edit_by_text(path, ok, "", content)
    edits = parsed_actions.edit_by_diff(path, ok, as_text(change.get("unified_diff")).split("\n"))
    return edits + parsed_actions.edit(as_text(change.get("move_path")), ok)


def _command_line(command: object) -> str:
    """Returns a command as one line, without the shell that Codex puts around it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [str(word) for word in command]
    if len(words) > 2 and words[-2].lower() in SHELL_FLAGS and re.search(r"(?:sh|shell|cmd)(?:\.exe)?$", words[0]):
        return words[-1]
    return "\n".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def _outcome(output: str) -> tuple[str, bool]:
    """Returns what was printed, and whether all went well. An answer with no exit code is a refusal."""
    if wrapped := parsed_object(output):
        return as_text(wrapped.get("output")), not nested(wrapped, "metadata", "exit_code")
    head, _, printed = output.partition("Output:\n")
    if code := EXIT_CODE.search(head):
        return printed, code[1] == "0"
    if STILL_RUNNING.search(head) or output.startswith("Success"):
        return printed, True
    return output, False


def _plan_in_script(script: str) -> list[tuple[str, str]]:
    """Returns the last todo list in a script. In code mode the list exists only as JavaScript."""
    if "update_plan" not in script:
        return []
    fields = SCRIPT_FIELD.findall(script.rpartition("update_plan")[2]) or SCRIPT_FIELD.findall(script)
    steps = [_script_text(value) for name, value in fields if name == "step"]
    statuses = [_script_text(value) for name, value in fields if name == "status"]
    return list(zip(steps, statuses, strict=False))


def _script_text(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", literal[1:-1])


def replies_in(call: Call, output: str) -> list[Reply]:
    if call.name != "request_user_input":
        return []
    questions = {asked.get("id"): asked.get("question") for asked in objects(call.arguments.get("questions"))}
    replies = []
    for key, given in as_object(parsed_object(output).get("answers")).items():
        answers = [as_text(answer).removeprefix("user_note: ") for answer in as_object(given).get("answers", ())]
        replies.append(Reply.answer(join_texts(answers), questions.get(key)))
    return [reply for reply in replies if reply.text]
