"""What a tool is, and the check of its arguments, which no host does for us."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from keyword import iskeyword
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from daymem.core.errors import DaymemError
from daymem.core.files import valid_text
from daymem.core.patterns import regex
from daymem.operations.memory import Memory

LONGEST_TEXT, LONGEST_LIST = 20_000, 100
WORDS = {"string": "a string", "integer": "a whole number", "boolean": "true or false", "array": "a list of strings"}
# `["a", …` or `[a, b]`, but not a fact with its slot, `[vet] Dr Okafor`, nor one that starts with a quoted word.
WRITTEN_LIST = regex(r"""\s*"?\[\s*(?:\\?["'“](?![^\[\],]*\]\s*[^\s"',\]])|[^\[\]]*\]"?\s*$)""")

Page = TypeVar("Page")


class Answer(NamedTuple):
    text: str
    pictures: tuple[Path, ...] = ()
    failed: bool = False


NO_DIARY = Answer("The diary is empty so far: nothing has been recorded or built yet.")


def page_of(pages: list[Page], number: int) -> Page:
    if not 1 <= number <= len(pages):
        raise DaymemError(f"`page` must be from 1 to {len(pages)}.")
    return pages[number - 1]


class Parameter(NamedTuple):
    type: str
    description: str
    required: bool = False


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
        properties = {
            name: {"type": one.type, "description": one.description}
            | ({"items": {"type": "string"}} if one.type == "array" else {})
            for name, one in self.parameters.items()
        }
        required = [name for name, one in self.parameters.items() if one.required]
        schema: dict[str, object] = {"type": "object", "properties": properties}
        if required:
            schema["required"] = required
        return schema

    def call(self, memory: Memory, given: object) -> Answer:
        """`from` and `global` are Python's own words, so a function takes them as `from_` and `global_`."""
        named = {f"{name}_" if iskeyword(name) else name: value for name, value in self.check(given).items()}
        return self.run(memory, **named)

    def check(self, given: Any) -> dict[str, object]:
        """The arguments in their declared types. An empty optional one counts as left out."""
        usage = ", ".join(name if one.required else f"{name}?" for name, one in self.parameters.items())
        usage = f"Call {self.name}({usage})."
        if not isinstance(given or {}, dict):
            raise DaymemError(f"The arguments must be an object. {usage}")
        if unknown := [name for name in given or {} if name not in self.parameters]:
            raise DaymemError(f"There is no argument {str(unknown[0])[:40]!r}. {usage}")
        checked = {}
        for name, parameter in self.parameters.items():
            value = (given or {}).get(name)
            if value is None or (isinstance(value, str) and not value.strip()):
                if parameter.required:
                    raise DaymemError(f"`{name}` is required: {parameter.description} {usage}")
            elif (converted := _convert(value, parameter.type)) is None:
                limits = f"(texts up to {LONGEST_TEXT} characters, lists up to {LONGEST_LIST} items)"
                raise DaymemError(f"`{name}` must be {WORDS[parameter.type]} {limits}: {parameter.description}")
            else:
                checked[name] = converted
        return checked


def _convert(value: Any, kind: str) -> Any:
    """Models often quote a number or leave out a list's brackets; what is unmistakable is accepted."""
    if kind == "array":
        return _convert_list(value)
    if kind == "boolean":
        return {"true": True, "false": False}.get(str(value).lower())
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if kind == "integer":
        return int(float(value) + 0.5) if re.fullmatch(r"-?\d{1,9}(\.\d+)?", str(value).strip()) else None
    return valid_text(str(value)) if len(str(value)) <= LONGEST_TEXT else None


def _convert_list(value: Any) -> list[str] | None:
    """Some models and hosts send a list as its JSON text, alone or as the one item of another list."""
    items = []
    for item in value if isinstance(value, list) else [value]:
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
    """As JSON or Python writes one. None if it is broken, since a guess could lose an item."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            found = parse(text.strip())
            if isinstance(found, str):  # it was encoded twice
                found = parse(found)
            if isinstance(found, list):
                return found
    return None
