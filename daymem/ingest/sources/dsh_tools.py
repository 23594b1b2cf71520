"""DeepSeek Harness's tools: what each did, and what the person said through it."""

import re

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.parsed_actions import Call, ParsedAction
from daymem.ingest.parsed_messages import Reply, as_text, join_texts, objects, parsed_object

# A command that failed is no error to DSH. It says so in a last line of its own.
FAILURE_MARK = regex(r"^\[(?:exit code: (?!0\])-?\d+|timed out.*|killed.*|sandbox: .*denied.*)\]$", re.MULTILINE)
FRAMING = regex(r"^\[(?:exit code: -?\d+|stderr)\]$", re.MULTILINE)
LAST_LINES = 1000  # characters
FEEDBACK = regex(r"keep planning; their feedback: (.+)", re.DOTALL)


def deeds(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    given = {key: as_text(value) for key, value in call.arguments.items()}
    if call.name in ("write", "edit"):
        lines = parsed_actions.replaced_lines(
            given.get("old_string", ""), given.get("new_string") or given.get("content", "")
        )
        return parsed_actions.edit(given.get("file_path", ""), ok, *lines)
    if call.name == "str_replace_editor" and given.get("command") != "view":
        lines = parsed_actions.replaced_lines(
            given.get("old_str", ""), given.get("new_str") or given.get("file_text", "")
        )
        return parsed_actions.edit(given.get("path", ""), ok, *lines)
    if call.name in ("bash", "pwsh"):
        has_failed = not ok or FAILURE_MARK.search(output[-LAST_LINES:])
        return commands.command(given.get("command", ""), FRAMING.sub("", output), not has_failed)
    return []


def replies_in(call: Call, output: str, ok: bool) -> list[Reply]:
    if call.name == "ask_user_question" and ok:
        return _answers(objects(call.arguments.get("questions")), objects(parsed_object(output).get("answers")))
    if call.name == "exit_plan_mode" and ok and (plan := as_text(call.arguments.get("plan")).strip()):
        return [Reply("assistant", "plan", plan)]
    if call.name == "exit_plan_mode" and (feedback := FEEDBACK.search(output)):
        return [Reply("user", "rejection", feedback[1].strip())]
    return []


def late_answers(text: str) -> list[Reply]:
    """Given after the agent had stopped waiting."""
    reply = parsed_object(text[text.find("{") : text.rfind("}") + 1])
    return _answers(objects(reply.get("questions")), objects(reply.get("answers")))


def _answers(questions: list[Json], answers: list[Json]) -> list[Reply]:
    asked = {one.get("id"): as_text(one.get("question")) for one in questions}
    replies = []
    for answer in answers:
        text = join_texts([", ".join(map(str, answer.get("selected") or ())), answer.get("custom")])
        replies.append(Reply("user", "answer", text, asked.get(answer.get("id"), "")))
    return [reply for reply in replies if reply.text]
