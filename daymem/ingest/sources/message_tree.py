"""The `mapping` of a ChatGPT or DeepSeek conversation: a tree whose siblings are edits and regenerations."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from daymem.core.errors import BadInput
from daymem.core.shapes import Json
from daymem.ingest.fields import as_object, read_time


def walk(conversation: Json, *time_keys: str) -> Iterator[tuple[str, Json, datetime]]:
    """Yields the key, message and time of every node of every branch, parents first and never later."""
    mapping = {key: as_object(node) for key, node in as_object(conversation.get("mapping")).items()}
    children = defaultdict(list)
    for key, node in mapping.items():
        parent = str(node.get("parent"))
        children[parent if parent in mapping else None].append(key)
    started = _time_of(conversation, time_keys)
    stack: list[tuple[str, datetime | None]] = [(key, None) for key in reversed(children[None])]
    while stack:
        key, after = stack.pop()
        if message := as_object(mapping[key].get("message")):
            after = max(filter(None, (_time_of(message, time_keys), after)), default=None)
            if not (time := after or started):
                raise BadInput("neither it nor its messages have a time.")
            yield key, message, time
        stack += [(child, after) for child in reversed(children[key])]


def _time_of(item: Json, keys: tuple[str, ...]) -> datetime | None:
    return next((read_time(item[key]) for key in keys if item.get(key)), None)
