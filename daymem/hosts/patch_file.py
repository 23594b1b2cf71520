"""Adds daymem's row to DSH's `cordis.patch.yml`, and takes it out again, leaving every other byte as it is.

A wrong patch file stops DSH from starting. The text is only composed, never constructed, so `!!js` tags are no trouble.
"""

from typing import NamedTuple

import yaml

from daymem.core.errors import DaymemError
from daymem.hosts.editing import line_end_of

ROW = "{insert: [{id: daymem, name: ./daymem/index.js}]}"


class Edit(NamedTuple):
    inserted: str
    replaced: str = ""


def _rows(text: str) -> yaml.SequenceNode | None:
    try:
        node = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise DaymemError(f"it is not valid YAML ({' '.join(str(error).split())})") from None
    if node is None or (isinstance(node, yaml.ScalarNode) and node.value == ""):
        return None
    if not isinstance(node, yaml.SequenceNode):
        raise DaymemError("it is not a list of rows")
    return node


def _value(node: yaml.Node, key: str) -> yaml.Node | None:
    if not isinstance(node, yaml.MappingNode):
        return None
    return next((value for name, value in node.value if name.value == key), None)


def _find(text: str) -> yaml.Node | None:
    """Returns daymem's row, or only its item if the user has put others into the same `insert`."""
    rows = _rows(text)
    if rows is None:
        return None
    row: yaml.Node
    for row in rows.value:
        inserted = _value(row, "insert")
        if not isinstance(inserted, yaml.SequenceNode):
            continue
        items: list[yaml.Node] = inserted.value
        for item in items:
            name = _value(item, "id")
            if name and name.value == "daymem":
                return row if len(items) == 1 else item
    return None


def _has_one_row(text: str) -> bool:
    rows = _rows(text)
    return rows is not None and len(rows.value) == 1


def add_row(text: str) -> tuple[str, Edit | None]:
    """Returns the text with daymem's row, and the edit that was needed, if any."""
    if _find(text):
        return text, None
    rows = _rows(text)
    if rows and rows.flow_style:
        start, end = rows.start_mark.index, rows.end_mark.index
        must_stay_in_brackets = rows.value or rows.start_mark.column or "#" in text[start:end]
        if must_stay_in_brackets:
            start = end = start + len("[")
            edit = Edit(f"{ROW}, " if rows.value else ROW)
        else:
            edit = Edit(f"- {ROW}", replaced=text[start:end])
    else:
        start = end = rows.end_mark.index if rows else len(text)
        indent = " " * rows.start_mark.column if rows else ""
        line = f"{indent}- {ROW}{line_end_of(text)}"
        if text[:start].strip("\ufeff") and not text[:start].endswith("\n"):
            line = line_end_of(text) + line
        edit = Edit(line)
    changed = text[:start] + edit.inserted + text[end:]
    if not _find(changed):
        raise DaymemError("its layout is one that daymem cannot extend safely")
    return changed, edit


def remove_row(text: str, edit: Edit | None) -> str | None:
    """Returns the text without daymem's row, or None if nothing is left. `edit` is what `add_row` did, if known."""
    node = _find(text)
    if node is None:
        return text
    if edit and text.count(edit.inserted) == 1 and _has_one_row(text):
        rest = text.replace(edit.inserted, edit.replaced)
    elif edit and text.endswith(edit.inserted) and not edit.replaced:
        rest = text.removesuffix(edit.inserted)
    else:
        rest = _cut(text, node)
    if _rows(rest) is not None:
        return rest
    if not rest.strip("\ufeff \r\n"):
        return None
    if not rest.endswith("\n"):
        rest += "\n"
    return rest + "[]\n"  # a file with only comments is fatal to DSH


def _cut(text: str, node: yaml.Node) -> str:
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:  # a block's own end lies past later comments
        if isinstance(last, yaml.MappingNode):
            _, last = last.value[-1]
        else:
            last = last.value[-1]
    before = text[: node.start_mark.index]
    after = text[last.end_mark.index :]
    has_own_lines = before.rstrip().endswith("-")
    if has_own_lines:
        line_start = before.rstrip().rfind("\n") + 1
        _, _, later_lines = after.partition("\n")
        return before[:line_start] + later_lines
    return before + after.lstrip(" ").removeprefix(",").lstrip(" ")
