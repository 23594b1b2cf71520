"""What Gemini CLI and its fork Qwen Code share: messages made of parts, and their tools for files and the shell."""

import re

from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest import commands, parsed_actions
from daymem.ingest.parsed_actions import Call, ParsedAction
from daymem.ingest.parsed_messages import Picture, as_object, as_text, inline_picture, join_texts, objects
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
    """Content is a string, a part, or a list of either."""
    items = content if isinstance(content, list) else [content]
    return objects([{"text": item} if isinstance(item, str) else item for item in items])


def spoken_text(parts: list[Json]) -> str:
    """A reply may be stored in the pieces in which it came."""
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
    attached = [as_object(part.get("inlineData")) for part in parts]
    return [inline_picture(one.get("data")) for one in attached if as_text(one.get("mimeType")).startswith("image/")]


def output_of(response: Json) -> str:
    """Of a `functionResponse`."""
    result = as_object(response.get("response"))
    return WRAPPER.sub("", as_text(result.get("output") or result.get("error"))).strip()


def deeds(call: Call, output: str, ok: bool) -> list[ParsedAction]:
    given = call.arguments
    if call.name in ("write_file", "replace", "edit"):
        return parsed_actions.edit(
            as_text(given.get("file_path")), ok, *parsed_actions.changed_lines(given, "old_string", "new_string")
        )
    if call.name == "run_shell_command":
        footer = FOOTER.search(output)
        has_failed = not ok or STOPPED.match(output) or (footer and FAILURE.search(footer[0]))
        return commands.command(as_text(given.get("command")), _shell_output(output), not has_failed)
    return []


def _shell_output(output: str) -> str:
    """The footer's `Error` stays if it names one, as does a last line of the output that looks like it."""
    if output.startswith(REFUSED):
        return ""
    footer = FOOTER.search(output)
    errors = [line for line in footer[0].split("\n") if re.match(r"Error: (?!\(none\))", line)] if footer else []
    return "\n".join([HEADER.sub("", output[: footer.start()] if footer else output), *errors])
