"""The tools of `tools.toml`, and the one way to call them. It checks their arguments, which no host does for us."""

import ast
import base64
import json
import math
import re
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import Any

import msgspec

from daymem.agent.answer import LONGEST_ANSWER, NO_DIARY, PAGE_BYTES, Answer
from daymem.core.errors import BadInput, DaymemError, describe
from daymem.core.files import PACKAGE, utf8, valid_text
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.diary.framing import TAG, disarm
from daymem.operations.memory import open_memory
from daymem.site.steady import read_steadily
from daymem.store.folder import Store
from daymem.store.migrations import open_store

LONGEST_TEXT, LONGEST_LIST = 20_000, 100
TYPES = {"string": "a string", "integer": "a whole number", "boolean": "true or false", "array": "a list of strings"}
# `["a", …` or `[a, b]`, but not a fact with its slot, `[vet] Dr Okafor`, nor one that starts with a quoted word.
WRITTEN_LIST = regex(r"""\s*"?\[\s*(?:\\?["'“](?![^\[\],]*\]\s*[^\s"',\]])|[^\[\]]*\]"?\s*$)""")
PICTURE_BYTES, PICTURE_BOX = 300_000, (1568, 1568)
MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp"}


class Parameter(msgspec.Struct):
    type: str
    description: str
    required: bool = False


class Tool(msgspec.Struct):
    name: str
    module: str
    description: str
    parameters: dict[str, Parameter] = {}
    writes: bool = False
    replaces: bool = False
    takes_cwd: bool = False

    def definition(self, schema_key: str = "parameters") -> Json:
        schema: Json = {"type": "object", "properties": {}}
        for name, parameter in self.parameters.items():
            schema["properties"][name] = {"type": parameter.type, "description": parameter.description}
            if parameter.type == "array":
                schema["properties"][name]["items"] = {"type": "string"}
            if parameter.required:
                schema.setdefault("required", []).append(name)
        return {"name": self.name, "description": self.description, schema_key: schema}


ALL_TOOLS = msgspec.toml.decode((PACKAGE / "agent" / "tools.toml").read_bytes(), type=dict[str, list[Tool]])["tool"]


def available_tools(store: Store) -> dict[str, Tool]:
    return {tool.name: tool for tool in ALL_TOOLS if store.settings.dictionary or tool.module != "dictionary_tools"}


def call_tool(root: Path, site: Path | None, name: str, arguments: Any, cwd: str = "") -> Answer:
    """Runs a tool. A failure is an answer too, worded so that the model can correct itself."""
    warnings: list[str] = []
    try:
        store = open_store(root)
        tools = available_tools(store)
        if name not in tools:
            raise DaymemError(f"There is no tool {name[:40]!r}. The tools are: {', '.join(tools)}.")
        run = getattr(import_module(f"daymem.agent.{tools[name].module}"), name)
        keywords = _checked_arguments(tools[name], arguments or {})
        if tools[name].takes_cwd:
            keywords["cwd"] = cwd
        if tools[name].writes:
            answer: Answer = run(open_memory(store, site), **keywords)
            answer = answer._replace(text=disarm(answer.text))
        else:
            answer = read_steadily(lambda: run(open_memory(store, site), **keywords), warnings.append)
    except (DaymemError, OSError) as error:
        answer = Answer(disarm(describe(error)), failed=True)
    if warnings and answer is NO_DIARY:  # there is one, whose index cannot be read
        answer = Answer("The diary cannot be read.", failed=True)
    unsaid = [warning for warning in map(disarm, warnings) if warning not in answer.text]
    return answer._replace(text=_within_limit("\n".join([*unsaid, answer.text])))


def _checked_arguments(tool: Tool, arguments: object) -> Json:
    """Converts the arguments to keywords for the tool's function. An empty optional one counts as left out."""
    names = []
    for name, parameter in tool.parameters.items():
        names.append(name if parameter.required else f"{name}?")
    usage = f"Call {tool.name}({', '.join(names)})."
    if not isinstance(arguments, dict):
        raise DaymemError(f"The arguments must be an object. {usage}")
    if unknown := [name for name in arguments if name not in tool.parameters]:
        raise DaymemError(f"There is no argument {str(unknown[0])[:40]!r}. {usage}")
    keywords = {}
    for name, parameter in tool.parameters.items():
        value = arguments.get(name)
        if value is None or (isinstance(value, str) and not value.strip()):
            if parameter.required:
                raise DaymemError(f"`{name}` is required: {parameter.description} {usage}")
            continue
        converted = _convert(value, parameter.type)
        if converted is None:
            limits = f"(texts up to {LONGEST_TEXT} characters, lists up to {LONGEST_LIST} items)"
            raise DaymemError(f"`{name}` must be {TYPES[parameter.type]} {limits}: {parameter.description}")
        keywords[f"{name}_" if iskeyword(name) else name] = converted  # `from` and `global` are Python's own words
    return keywords


def _convert(value: Any, kind: str) -> Any:
    """Returns the value in its declared type, or None. Models often quote a number or leave out a list's brackets."""
    if kind == "array":
        return _convert_list(value)
    if kind == "boolean":
        return {"true": True, "false": False}.get(str(value).lower())
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if kind == "integer" and re.fullmatch(r"-?\d{1,9}(\.\d+)?", str(value).strip()):
        return math.floor(float(value) + 0.5)
    if kind == "string" and len(str(value)) <= LONGEST_TEXT:
        return valid_text(str(value))
    return None


def _convert_list(value: Any) -> list[str] | None:
    """Also takes a list as its JSON text, alone or as an item of another list, as some models and hosts send it."""
    if not isinstance(value, list):
        value = [value]
    items = []
    for item in value:
        if not isinstance(item, str) or not WRITTEN_LIST.match(item):
            items.append(item)
        elif (written := _read_list(item)) is not None:
            items += written
        else:
            return None
    texts = [_convert(item, "string") for item in items]
    return texts if None not in texts and len(texts) <= LONGEST_LIST else None


def _read_list(text: str) -> list[Any] | None:
    """Parses a list as JSON or Python writes one. Returns None for a broken one, since a guess could lose an item."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            parsed = parse(text.strip())
            if isinstance(parsed, str):  # it was encoded twice
                parsed = parse(parsed)
            if isinstance(parsed, list):
                return parsed
    return None


def _within_limit(text: str) -> str:
    """What is read comes in pages. This is for an error or the receipt of a write, which has no second page."""
    if len(utf8(text)) <= LONGEST_ANSWER:
        return text
    kept = utf8(text)[:PAGE_BYTES].decode("utf-8", "ignore")
    if f"<{TAG}>" in kept and f"</{TAG}>" not in kept:
        kept += f"\n</{TAG}>"
    return f"{kept}\nThe answer is cut here. Ask for less at a time."


def content_blocks(answer: Answer) -> list[dict[str, str]]:
    """Returns the text, then the pictures in base64, as MCP has them. The text names each picture, with its caption."""
    blocks: list[dict[str, str]] = [{"type": "text", "text": answer.text}]
    for path in answer.pictures:
        try:
            pieces, media_type = _for_a_model(path)
        except (BadInput, OSError):  # it has only half arrived
            continue
        for piece in pieces:
            blocks.append({"type": "image", "data": base64.b64encode(piece).decode(), "mimeType": media_type})
    return blocks


def _for_a_model(path: Path) -> tuple[list[bytes], str]:
    """Returns a picture without its metadata, in pieces that a model can read, and their media type."""
    from PIL import Image

    from daymem.core.picture_metadata import without_metadata
    from daymem.core.pictures import readable_pieces

    if path.suffix in MEDIA_TYPES and path.stat().st_size <= PICTURE_BYTES:
        Image.MAX_IMAGE_PIXELS = None  # only its header is read
        with Image.open(path) as image:
            if max(image.size) <= max(PICTURE_BOX) and not image.has_transparency_data:
                return [without_metadata(path.read_bytes())], MEDIA_TYPES[path.suffix]
    return readable_pieces(path, PICTURE_BOX, "JPEG"), "image/jpeg"
