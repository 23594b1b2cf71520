"""DeepSeek Harness's tools: what each did, and what the person said through it."""

import re

from daymem.core.patterns import regex
from daymem.ingest import commands
from daymem.ingest.fields import join_texts, objects, parsed_object
from daymem.ingest.parsed_actions import Call, ParsedAction, edit_by_text
from daymem.ingest.parsed_messages import Reply

# A command that failed is no error to DSH. It says so in a last line of its own.
FAILURE_MARK = regex(r"^\[(?:exit code: (?!0\])-?\d+|timed out.*|killed.*|sandbox: .*denied.*)\]$", re.MULTILINE)
FRAMING = regex(r"^\[(?:exit code: -?\d+|stderr)\]$", re.MULTILINE)
LAST_LINES = 1000  # characters
FEEDBACK = regex(r"keep planning; their feedback: (.+)", re.DOTALL)


def actions(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    if call.name in ("write", "edit"):
        return edit_by_text(call.text("file_path"), ok, call.text("old_string"), call.text("new_string", "content"))
    if call.name == "str_replace_editor" and call.text("command") != "view":
        return edit_by_text(call.text("path"), ok, call.text("old_str"), call.text("new_str", "file_text"))
    if call.name in ("bash", "pwsh"):
        has_failed = not ok or FAILURE_MARK.search(output[-LAST_LINES:])
        return commands.command(call.text("command"), FRAMING.sub("", output), not has_failed)
    return []


def replies_in(call: Call, output: str, ok: bool) -> list[Reply]:
    if call.name == "ask_user_question" and ok:
        return _answers(call.arguments.get("questions"), parsed_object(output).get("answers"))
    if call.name == "exit_plan_mode" and ok and (plan := call.text("plan").strip()):
        return [Reply("assistant", "plan", plan)]
    if call.name == "exit_plan_mode" and (feedback := FEEDBACK.search(output)):
        return [Reply("user", "rejection", feedback[1].strip())]
    return []


def late_answers(text: str) -> list[Reply]:
    """Returns the answers that were given after the agent had stopped waiting, which come as JSON in a message."""
    reply = parsed_object(text[text.find("{") : text.rfind("}") + 1])
    return _answers(reply.get("questions"), reply.get("answers"))


def _answers(questions: object, answers: object) -> list[Reply]:
    questions_by_id = {asked.get("id"): asked.get("question") for asked in objects(questions)}
    replies = []
    for answer in objects(answers):
        if text := join_texts([", ".join(map(str, answer.get("selected") or ())), answer.get("custom")]):
            replies.append(Reply.answer(text, questions_by_id.get(answer.get("id"))))
    return replies
