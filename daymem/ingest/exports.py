"""A web export, streamed one conversation at a time, and what the readers of exports share."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from daymem.core.errors import BadInput
from daymem.core.files import stamp_tree
from daymem.core.folders import last_name
from daymem.core.patterns import regex
from daymem.core.shapes import Json
from daymem.ingest.fields import as_object, read_time
from daymem.ingest.logs import DECODER, MOST_REPORTS
from daymem.ingest.pictures import read_limited

LONGEST_CONVERSATION = 48 * 2**20  # characters
STEP = 2**20
BETWEEN_VALUES = regex(r"[\s,]*")
LIST_START = regex(r'\s*(?:\[|\{\s*"conversations"\s*:\s*\[)')


Members = dict[str, Callable[[], IO[bytes]]]  # how to open each file of an export, by its name


class Export:
    """A JSON file whose folder holds the pictures. `zips.py` has the subclass for a zip."""

    DAMAGE: tuple[type[Exception], ...] = ()  # what reading a damaged member raises

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unreadable: dict[str, str] = {}  # what is wrong, by inner zip

    def conversation_members(self) -> Members:
        return {self.path.name: lambda: self.path.open("rb")}

    def asset_members(self) -> Members:
        folder = self.path.parent
        names = [path.name for path in folder.glob("file[-_]*")]
        for inner in [*folder.glob("dalle-generations"), *folder.glob("user-*")]:
            names += stamp_tree(inner, f"{inner.name}/")
        return {name: partial(io.FileIO, folder / name) for name in names}

    def conversations(self) -> Iterator[Any]:
        members = self.conversation_members()
        # Taken now: a zip that is opened later, for a picture, costs only that picture.
        problems = list(self.unreadable.values())
        damage: tuple[type[Exception], ...] = (ValueError, RecursionError, *self.DAMAGE)
        for name, open_member in members.items():
            try:
                with io.TextIOWrapper(open_member(), encoding="utf-8-sig") as text:
                    yield from stream_values(text.read)
            except BadInput as error:
                problems.append(str(error))
            except UnicodeDecodeError:
                problems.append(f"{self.path}: {name} is not UTF-8 text. Save it as UTF-8.")
            except damage as error:
                why = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
                problems.append(f"{self.path}: {name} cannot be read to its end ({why}).")
        if problems:
            raise BadInput(" ".join(problems[:MOST_REPORTS]))

    @cached_property
    def _assets(self) -> Members:
        members = self.asset_members()
        return {last_name(name): members[name] for name in sorted(members, key=lambda name: (last_name(name), name))}

    def asset(self, file_id: str) -> bytes:
        """Reads the file whose name starts with this id."""
        for name, open_member in self._assets.items():
            if name.startswith(file_id) and not name.removeprefix(file_id)[:1].isalnum():
                try:
                    with open_member() as file:
                        return read_limited(file)
                except self.DAMAGE:
                    raise BadInput("it is damaged in the zip") from None
        if self.unreadable:
            raise BadInput(f"it may be in {next(iter(self.unreadable))}, which cannot be read")
        raise BadInput("it is not in the export")


def stream_values(read: Callable[[int], str]) -> Iterator[Any]:
    """Yields a JSON list's items, or the one object in its place. Parsers such as ijson stop at a lone surrogate."""
    buffer = read(STEP)
    opening = LIST_START.match(buffer)
    at = opening.end() if opening else 0
    while True:
        if between := BETWEEN_VALUES.match(buffer, at):
            at = between.end()
        if buffer.startswith("]", at):
            return
        try:
            value, at = DECODER.raw_decode(buffer, at)
        except json.JSONDecodeError:
            if len(buffer) - at > LONGEST_CONVERSATION:
                raise ValueError(f"a conversation is damaged or over {LONGEST_CONVERSATION >> 20} MB") from None
            if not (more := read(min(max(STEP, len(buffer) - at), 16 * STEP))):
                raise
            buffer, at = buffer[at:] + more, 0
            continue
        if not opening:
            break
        yield value
    if isinstance(value, dict) and isinstance(value.get("conversations"), list):
        yield from value["conversations"]
    else:
        yield value


def walk(conversation: Json, *time_keys: str) -> Iterator[tuple[str, Json, datetime]]:
    """Yields the key, message and time of each node in `mapping`, a tree of edits. Parents come first, never later."""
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


def document(title: str, content: str, language: str | None = None) -> str:
    """Returns a document beside a chat as Markdown. `language` is None for prose, empty for code in an unknown one."""
    if not content.strip():
        return ""
    if language is not None:
        longest = max(map(len, re.findall("`+", content)), default=0)
        fence = "`" * max(3, longest + 1)
        label = re.sub(r"[\s`]", "", language)
        content = f"{fence}{label}\n{content.rstrip()}\n{fence}"
    title = " ".join(title.split())
    # A document often begins with its own title.
    if not title or content.lstrip("#* \n").partition("\n")[0].rstrip("* ") == title:
        return content
    return f"{title_line(title)}\n\n{content}"


def title_line(title: str) -> str:
    escaped = re.sub(r"[\\*`]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", title.strip())
    return f"**{escaped}**"
