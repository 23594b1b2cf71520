"""What Gemini CLI and its fork Qwen Code share: messages made of parts, and their tools for files and the shell."""

import re

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands
from daymem.ingest.fields import as_object, as_text, join_texts, nested
from daymem.ingest.parsed_actions import Call, ParsedAction, edit_by_arguments
from daymem.ingest.parsed_messages import Picture, inline_picture
from daymem.ingest.wrapped import own_words

REFERENCED_FILES = "--- Content from referenced files ---"  # what follows was read for an `@path`
HOOK_TEXT = regex(r"<(hook_context|qwen:user-prompt-submit-context)>.*?(?:</\1>|\Z)", re.DOTALL)
FOR_THE_MODEL = (
    "<session_context>",
    "This is the Gemini CLI.",
    "This is the Qwen Code.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
    "System: ",
)
WRAPPER = regex(r"</?untrusted_context>\n?")
# After a command's output. Some of these lines are always there, with `(none)` or 0.
FOOTER = regex(r"(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): .*){1,5}\Z")
FAILURE = regex(r"^(?:Exit Code|Signal): (?!\(none\)|0$)", re.MULTILINE)
HEADER = regex(r"\A(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?", re.DOTALL)
STOPPED = regex(r"Command (?:was (?:automatically )?cancelled|timed out)")
REFUSED = "[Operation Cancelled]"


def parts_of(content: object) -> list[Json]:
    """Returns a message's content as a list of parts. It may be a string, a part, or a list of either."""
    if not isinstance(content, list):
        content = [content]
    parts = []
    for part in content:
        if isinstance(part, str):
            parts.append({"text": part})
        elif isinstance(part, dict):
            parts.append(part)
    return parts


def spoken_text(parts: list[Json]) -> str:
    """Returns a reply without its reasoning. It may be stored in the pieces in which it came."""
    return "".join(as_text(part.get("text")) for part in parts if not part.get("thought"))


def typed_text(parts: list[Json]) -> str:
    texts = []
    for part in parts:
        text, files_follow, _ = HOOK_TEXT.sub("", as_text(part.get("text"))).partition(REFERENCED_FILES)
        if not text.lstrip().startswith(FOR_THE_MODEL):
            texts.append(own_words(text))
        if files_follow:
            break
    return join_texts(texts)


def pictures_in(parts: list[Json]) -> list[Picture]:
    images = [part for part in parts if as_text(nested(part, "inlineData", "mimeType")).startswith("image/")]
    return [inline_picture(image["inlineData"].get("data")) for image in images]


def output_of(function_response: Json) -> str:
    result = as_object(function_response.get("response"))
    return WRAPPER.sub("", as_text(result.get("output") or result.get("error"))).strip()


def actions(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    if call.name in ("write_file", "replace", "edit"):
        return edit_by_arguments(call.text("file_path"), ok, call.arguments, "old_string", "new_string")
    if call.name != "run_shell_command":
        return []
    if STOPPED.match(output):
        ok = False
    printed, errors = output, []
    if footer := FOOTER.search(output):
        ok = ok and not FAILURE.search(footer[0])
        printed = output[: footer.start()]
        # The footer's `Error` stays if it names one, as does a last line of the output that looks like it.
        errors = re.findall(r"^Error: (?!\(none\)).*", footer[0], re.MULTILINE)
    printed = "" if output.startswith(REFUSED) else "\n".join([HEADER.sub("", printed), *errors])
    return commands.command(call.text("command"), printed, ok)
