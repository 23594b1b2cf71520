"""A web export: a zip, a folder or one JSON file, streamed one conversation at a time."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from daymem.core.errors import BadInput
from daymem.core.files import stamp_tree
from daymem.ingest.discover import conversation_files
from daymem.ingest.logs import FREE_EXPANSION, MOST_EXPANSION
from daymem.ingest.pictures import read_limited

LONGEST_CONVERSATION = 48 * 2**20  # characters
STEP = 2**20
BETWEEN_VALUES = re.compile(r"[\s,]*")
LIST_START = re.compile(r'\s*(?:\[|\{\s*"conversations"\s*:\s*\[)')


class Export:
    """`path` is a zip, or a JSON file whose folder holds the pictures."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        try:
            self._zip = zipfile.ZipFile(path) if is_zip else None
        except (zipfile.BadZipFile, NotImplementedError):
            raise BadInput(f"{path} is a damaged or incomplete zip. Download it again.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._zip:
            self._zip.close()

    def _open(self, name: str) -> IO[bytes]:
        if not self._zip:
            return (self.path.parent / name).open("rb")
        member = self._zip.getinfo(name)
        if member.file_size > FREE_EXPANSION + MOST_EXPANSION * member.compress_size:
            raise BadInput(f"{self.path}: {name} expands over the limit of {MOST_EXPANSION} times its size.")
        try:
            return self._zip.open(member)
        except (RuntimeError, zipfile.BadZipFile) as error:
            raise BadInput(f"{self.path}: {error}. Unpack it and ingest the folder.") from None

    def conversations(self) -> Iterator[Any]:
        for name in conversation_files(self._zip.namelist()) if self._zip else [self.path.name]:
            try:
                with io.TextIOWrapper(self._open(name), encoding="utf-8-sig") as text:
                    yield from stream_values(text.read)
            except UnicodeDecodeError:
                raise BadInput(f"{self.path}: {name} is not UTF-8 text. Save it as UTF-8.") from None
            except (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error) as error:
                reason = (
                    "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
                )
                raise BadInput(f"{self.path}: {name} cannot be read to its end ({reason}).") from None

    @cached_property
    def _assets(self) -> dict[str, str]:
        """Members by the file id that their name starts with."""
        if self._zip:
            names = self._zip.namelist()
        else:
            folder = self.path.parent
            names = [path.name for path in folder.glob("file[-_]*")]
            for inner in [*folder.glob("dalle-generations"), *folder.glob("user-*")]:
                names += stamp_tree(inner, f"{inner.name}/")
        return dict(sorted((PurePosixPath(name).name, name) for name in names))

    def asset(self, identity: str) -> bytes:
        for base, name in self._assets.items():
            if base.startswith(identity) and not base[len(identity) : len(identity) + 1].isalnum():
                try:
                    with self._open(name) as file:
                        return read_limited(file)
                except (zipfile.BadZipFile, zlib.error, EOFError):
                    raise BadInput("it is damaged in the zip") from None
        raise BadInput("it is not in the export")


def stream_values(read: Callable[[int], str]) -> Iterator[Any]:
    """The items of a JSON list, or the one object that stands in its place.

    The standard decoder does the parsing. Streaming parsers such as ijson stop at a lone surrogate, which real
    exports contain, and would lose every conversation after it.
    """
    decoder, buffer = json.JSONDecoder(strict=False), read(STEP)
    opening = LIST_START.match(buffer)
    at = opening.end() if opening else 0
    while True:
        at = between.end() if (between := BETWEEN_VALUES.match(buffer, at)) else at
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
        wrapped = value.get("conversations") if isinstance(value, dict) and not opening else None
        yield from wrapped if isinstance(wrapped, list) else [value]
        if not opening:
            return
