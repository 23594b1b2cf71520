"""The `mapping` of a ChatGPT or DeepSeek conversation: a tree whose siblings are edits and regenerations."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from daymem.core.errors import BadInput
from daymem.core.shapes import Json
from daymem.ingest.parsed_messages import as_object, read_time


def walk(conversation: Json, *time_keys: str) -> Iterator[tuple[str, Json, datetime]]:
    """Every message of every branch, parents first. A message is never earlier than its parent."""
    mapping = {key: as_object(node) for key, node in as_object(conversation.get("mapping")).items()}
    children = defaultdict(list)
    for key, node in mapping.items():
        children[str(node["parent"]) if str(node.get("parent")) in mapping else None].append(key)
    started = _time_of(conversation, time_keys)
    stack: list[tuple[str, datetime | None]] = [(key, None) for key in reversed(children[None])]
    while stack:
        key, after = stack.pop()
        if message := as_object(mapping[key].get("message")):
            times = [time for time in (_time_of(message, time_keys), after) if time]
            after = max(times) if times else None
            if not (time := after or started):
                raise BadInput("neither it nor its messages have a time.")
            yield key, message, time
        stack += [(child, after) for child in reversed(children[key])]


def _time_of(item: Json, keys: tuple[str, ...]) -> datetime | None:
    return next((read_time(item[key]) for key in keys if item.get(key)), None)
