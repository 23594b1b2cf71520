"""Adds daymem's row to DSH's `cordis.patch.yml`, and takes it out again, leaving every other byte as it is.

A wrong patch file stops DSH from starting. The text is only composed, never constructed, so `!!js` tags are no trouble.
"""

from typing import NamedTuple

import yaml

from daymem.core.errors import DaymemError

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
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _find(text: str) -> yaml.Node | None:
    """Our row, or only our item if the user has put others into the same `insert`."""
    rows = _rows(text)
    for row in rows.value if rows else ():
        inserted = _value(row, "insert")
        for item in inserted.value if isinstance(inserted, yaml.SequenceNode) else ():
            if getattr(_value(item, "id"), "value", None) == "daymem":
                return row if inserted and len(inserted.value) == 1 else item  # type: ignore[no-any-return]
    return None


def add_row(text: str) -> tuple[str, Edit | None]:
    if _find(text):
        return text, None
    rows, newline = _rows(text), "\r\n" if "\r\n" in text else "\n"
    if rows and rows.flow_style:
        start, end = rows.start_mark.index, rows.end_mark.index
        if rows.value or rows.start_mark.column or "#" in text[start:end]:
            start = end = start + 1
            edit = Edit(ROW + ", " * bool(rows.value))
        else:
            edit = Edit(f"- {ROW}", text[start:end])
    else:
        start = end = rows.end_mark.index if rows else len(text)
        opening = newline if text[:start].strip("\ufeff") and not text[:start].endswith("\n") else ""
        edit = Edit(f"{opening}{' ' * rows.start_mark.column if rows else ''}- {ROW}{newline}")
    changed = text[:start] + edit.inserted + text[end:]
    if not _find(changed):
        raise DaymemError("its layout is one that daymem cannot extend safely")
    return changed, edit


def remove_row(text: str, edit: Edit | None) -> str | None:
    """None if the file would hold nothing. `edit` is what `add_row` did, if that is still known."""
    node = _find(text)
    if node is None:
        return text
    if edit and text.count(edit.inserted) == 1 and len(getattr(_rows(text), "value", ())) == 1:
        rest = text.replace(edit.inserted, edit.replaced)
    elif edit and text.endswith(edit.inserted) and not edit.replaced:
        rest = text.removesuffix(edit.inserted)
    else:
        rest = _cut(text, node)
    if _rows(rest) is not None:
        return rest
    # A file with only comments is fatal to DSH.
    return rest + ("" if rest.endswith("\n") else "\n") + "[]\n" if rest.strip("\ufeff \r\n") else None


def _cut(text: str, node: yaml.Node) -> str:
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:  # a block's own end lies past later comments
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    before, after = text[: node.start_mark.index], text[last.end_mark.index :]
    if before.rstrip().endswith("-"):
        return before[: before.rstrip().rfind("\n") + 1] + after.partition("\n")[2]
    return before + after.lstrip(" ").removeprefix(",").lstrip(" ")
