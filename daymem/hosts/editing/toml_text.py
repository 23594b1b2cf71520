"""TOML, edited table by table as text. tomlkit would remove a table together with the comments that follow it."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit

from daymem.core.errors import DaymemError
from daymem.core.patterns import regex
from daymem.hosts.editing import TextSpot, nest, value_at

BOM = "\ufeff"
HEADER = regex(r"[ \t]*\[\[?[^\[\],]+\]\]?[ \t]*(?:#.*)?\s*")


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(BOM))
    except tomllib.TOMLDecodeError as error:
        raise DaymemError(f"it is not valid TOML ({error})") from None


def _is_valid(text: str) -> bool:
    try:
        parse(text)
    except DaymemError:
        return False
    return True


def insert(text: str, place: TextSpot, key: str | None, value: Any, line_end: str) -> str:
    """Adds a value as a table at the end of the file, or inline if the file writes its parent so."""
    table = tomlkit.dumps(nest(place, key, value))
    if text.removeprefix(BOM):
        gap = "\n" if text.endswith("\n") else "\n\n"
        table = gap + table
    extended = text + table.replace("\n", line_end)
    if _is_valid(extended):
        return extended
    document = tomlkit.parse(text.removeprefix(BOM))
    inline = tomlkit.inline_table()
    inline.update(value)
    if key is None:
        value_at(document, place).append(inline)
    else:
        value_at(document, place)[key] = inline
    return _with_bom_of(text, tomlkit.dumps(document))


def remove(text: str, place: TextSpot) -> str:
    """Takes a table out, with the tables below it. Comments inside it stay."""
    kept: list[str] = []
    has_header = False
    for table, line in _lines(text.removeprefix(BOM)):
        if table[: len(place)] != place or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
        elif HEADER.fullmatch(line):
            has_header = True
            if kept and not kept[-1].strip():  # the gap that `insert` made
                kept.pop()
    if has_header:
        return _with_bom_of(text, "".join(kept))
    document = tomlkit.parse(text.removeprefix(BOM))
    del value_at(document, place[:-1])[place[-1]]
    return _with_bom_of(text, tomlkit.dumps(document))


def _lines(text: str) -> Iterator[tuple[TextSpot, str]]:
    """Yields each line, with the table that it belongs to."""
    table: TextSpot = ()
    section = ""
    rows: dict[TextSpot, int] = {}  # how many each list of tables has so far
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        if HEADER.fullmatch(line) and _is_valid(section):  # else it stands inside a long string or a list
            table = ()
            section = ""
            inner = parse(line)
            while isinstance(inner, dict) and inner:
                name, inner = inner.popitem()
                table += (name,)
            if isinstance(inner, list):
                rows[table] = rows.get(table, 0) + 1
                table += (rows[table] - 1,)
        section += line
        yield table, line


def _with_bom_of(original: str, edited: str) -> str:
    return BOM + edited if original.startswith(BOM) else edited
