"""What a tool is, and the check of its arguments, which no host does for us."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.files import valid_text
from daymem.core.patterns import regex
from daymem.operations.memory import Memory

LONGEST_TEXT, LONGEST_LIST = 20_000, 100
TYPES = {"string": "a string", "integer": "a whole number", "boolean": "true or false", "array": "a list of strings"}
# `["a", …` or `[a, b]`, but not a fact with its slot, `[vet] Dr Okafor`, nor one that starts with a quoted word.
WRITTEN_LIST = regex(r"""\s*"?\[\s*(?:\\?["'“](?![^\[\],]*\]\s*[^\s"',\]])|[^\[\]]*\]"?\s*$)""")


class Answer(NamedTuple):
    text: str
    pictures: tuple[Path, ...] = ()
    failed: bool = False


NO_DIARY = Answer("The diary is empty so far: nothing has been recorded or built yet.")


class Parameter(NamedTuple):
    type: str
    description: str
    required: bool = False

    def schema(self) -> dict[str, object]:
        schema: dict[str, object] = {"type": self.type, "description": self.description}
        if self.type == "array":
            schema["items"] = {"type": "string"}
        return schema


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Parameter]
    run: Callable[..., Answer]  # takes the memory, then the arguments by name
    writes: bool = False
    replaces: bool = False  # it may write over something, and not only add

    def definition(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description, "parameters": self.schema()}

    def schema(self) -> dict[str, object]:
        properties = {name: parameter.schema() for name, parameter in self.parameters.items()}
        schema: dict[str, object] = {"type": "object", "properties": properties}
        if required := [name for name, parameter in self.parameters.items() if parameter.required]:
            schema["required"] = required
        return schema

    def usage(self) -> str:
        names = []
        for name, parameter in self.parameters.items():
            names.append(name if parameter.required else f"{name}?")
        return f"Call {self.name}({', '.join(names)})."

    def call(self, memory: Memory, arguments: object) -> Answer:
        """Checks and converts the arguments, and runs the tool. An empty optional argument counts as left out."""
        arguments = arguments or {}
        if not isinstance(arguments, dict):
            raise DaymemError(f"The arguments must be an object. {self.usage()}")
        if unknown := [name for name in arguments if name not in self.parameters]:
            raise DaymemError(f"There is no argument {str(unknown[0])[:40]!r}. {self.usage()}")
        keywords = {}
        for name, parameter in self.parameters.items():
            value = arguments.get(name)
            if value is None or (isinstance(value, str) and not value.strip()):
                if parameter.required:
                    raise DaymemError(f"`{name}` is required: {parameter.description} {self.usage()}")
                continue
            converted = _convert(value, parameter.type)
            if converted is None:
                limits = f"(texts up to {LONGEST_TEXT} characters, lists up to {LONGEST_LIST} items)"
                raise DaymemError(f"`{name}` must be {TYPES[parameter.type]} {limits}: {parameter.description}")
            keywords[f"{name}_" if iskeyword(name) else name] = converted  # `from` and `global` are Python's own words
        return self.run(memory, **keywords)


def _convert(value: Any, kind: str) -> Any:
    """Returns the value in its declared type, or None. Models often quote a number or leave out a list's brackets."""
    if kind == "array":
        return _convert_list(value)
    if kind == "boolean":
        return {"true": True, "false": False}.get(str(value).lower())
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if kind == "integer" and re.fullmatch(r"-?\d{1,9}(\.\d+)?", str(value).strip()):
        return int(float(value) + 0.5)
    if kind == "string" and len(str(value)) <= LONGEST_TEXT:
        return valid_text(str(value))
    return None


def _convert_list(value: Any) -> list[str] | None:
    """Also takes a list as its JSON text, alone or as an item of another list, as some models and hosts send it."""
    if not isinstance(value, list):
        value = [value]
    items = []
    for item in value:
        if isinstance(item, str) and WRITTEN_LIST.match(item):
            written = _read_list(item)
            if written is None:
                return None
            items += written
        else:
            items.append(item)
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
