"""A web export, streamed one conversation at a time."""

import io
import json
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from msgspec import Struct

from daymem.core.errors import BadInput
from daymem.core.files import stamp_tree
from daymem.core.patterns import regex
from daymem.ingest.logs import MOST_REPORTS
from daymem.ingest.pictures import read_limited

LONGEST_CONVERSATION = 48 * 2**20  # characters
STEP = 2**20
BETWEEN_VALUES = regex(r"[\s,]*")
LIST_START = regex(r'\s*(?:\[|\{\s*"conversations"\s*:\s*\[)')


class Member(Struct):
    """One file of an export."""

    name: str
    open: Callable[[], IO[bytes]]


class Export:
    """A JSON file whose folder holds the pictures. `zips.py` has the subclass for a zip."""

    DAMAGE: tuple[type[Exception], ...] = ()  # what reading a damaged member raises

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unreadable: dict[str, str] = {}  # what is wrong, by inner zip

    def conversation_members(self) -> list[Member]:
        return [_file_member(self.path.parent, self.path.name)]

    def asset_members(self) -> list[Member]:
        folder = self.path.parent
        names = [path.name for path in folder.glob("file[-_]*")]
        for inner in [*folder.glob("dalle-generations"), *folder.glob("user-*")]:
            names += stamp_tree(inner, f"{inner.name}/")
        return [_file_member(folder, name) for name in names]

    def conversations(self) -> Iterator[Any]:
        members = self.conversation_members()
        # Taken now: a zip that is opened later, for a picture, costs only that picture.
        problems = list(self.unreadable.values())
        for member in members:
            try:
                yield from self._values(member)
            except BadInput as error:
                problems.append(str(error))
        if problems:
            raise BadInput(" ".join(problems[:MOST_REPORTS]))

    def _values(self, member: Member) -> Iterator[Any]:
        unreadable: tuple[type[Exception], ...] = (ValueError, RecursionError, *self.DAMAGE)
        try:
            with io.TextIOWrapper(member.open(), encoding="utf-8-sig") as text:
                yield from stream_values(text.read)
        except UnicodeDecodeError:
            raise BadInput(f"{self.path}: {member.name} is not UTF-8 text. Save it as UTF-8.") from None
        except unreadable as error:
            reason = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            raise BadInput(f"{self.path}: {member.name} cannot be read to its end ({reason}).") from None

    @cached_property
    def _assets(self) -> dict[str, Member]:
        members = sorted(self.asset_members(), key=lambda member: (base_name(member.name), member.name))
        return {base_name(member.name): member for member in members}

    def asset(self, file_id: str) -> bytes:
        """Reads the file whose name starts with this id."""
        for name, member in self._assets.items():
            if name.startswith(file_id) and not name.removeprefix(file_id)[:1].isalnum():
                try:
                    with member.open() as file:
                        return read_limited(file)
                except self.DAMAGE:
                    raise BadInput("it is damaged in the zip") from None
        if self.unreadable:
            raise BadInput(f"it may be in {next(iter(self.unreadable))}, which cannot be read")
        raise BadInput("it is not in the export")


def _file_member(folder: Path, name: str) -> Member:
    return Member(name, lambda: (folder / name).open("rb"))


def base_name(name: str) -> str:
    return PurePosixPath(name).name


def stream_values(read: Callable[[int], str]) -> Iterator[Any]:
    """Yields the items of a JSON list, or the one object that stands in its place.

    The standard decoder does the parsing. Streaming parsers such as ijson stop at a lone surrogate, which real
    exports contain, and would lose every conversation after it.
    """
    decoder = json.JSONDecoder(strict=False)
    buffer = read(STEP)
    opening = LIST_START.match(buffer)
    at = opening.end() if opening else 0
    while True:
        if between := BETWEEN_VALUES.match(buffer, at):
            at = between.end()
        if buffer.startswith("]", at):
            return
        try:
            value, at = decoder.raw_decode(buffer, at)
        except json.JSONDecodeError:
            if len(buffer) - at > LONGEST_CONVERSATION:
                raise ValueError(f"a conversation is damaged or over {LONGEST_CONVERSATION >> 20} MB") from None
            more = read(min(max(STEP, len(buffer) - at), 16 * STEP))
            if not more:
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
