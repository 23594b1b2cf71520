"""A web export: a zip, a folder or one JSON file, streamed one conversation at a time."""

import io
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, Self

from daymem.core.errors import BadInput
from daymem.core.files import stamp_tree
from daymem.core.patterns import regex
from daymem.ingest.discover import conversation_files
from daymem.ingest.lines import FREE_EXPANSION, MOST_EXPANSION
from daymem.ingest.logs import MOST_REPORTS
from daymem.ingest.pictures import read_limited

LONGEST_CONVERSATION = 48 * 2**20  # characters
STEP = 2**20
BETWEEN_VALUES = regex(r"[\s,]*")
LIST_START = regex(r'\s*(?:\[|\{\s*"conversations"\s*:\s*\[)')
UPLOAD = regex(r"file[-_]")
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


class Archive(NamedTuple):
    zip: zipfile.ZipFile
    prefix: str = ""  # of an inner zip: its name and a slash
    shrinkage: float = 1  # of an inner zip: its size within the outer one, over its own


class Member(NamedTuple):
    archive: Archive | None  # None for a file in a folder
    name: str

    @property
    def label(self) -> str:
        return self.archive.prefix + self.name if self.archive else self.name


class Export:
    """`path` is a zip, or a JSON file whose folder holds the pictures.

    OpenAI's privacy portal gives a zip of zips: `Conversations__….zip`, `Files__….zip` and others.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._closing = ExitStack()
        self._inner: dict[str, Archive] = {}
        self._unreadable: dict[str, str] = {}  # what is wrong, by inner zip
        self._room = FREE_EXPANSION + MOST_EXPANSION * path.stat().st_size  # for all inner zips together
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        try:
            self._outer = Archive(self._closing.enter_context(zipfile.ZipFile(path))) if is_zip else None
        except (zipfile.BadZipFile, NotImplementedError):
            raise BadInput(f"{path} is a damaged or incomplete zip. Download it again.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def _open(self, member: Member) -> IO[bytes]:
        if not member.archive:
            return (self.path.parent / member.name).open("rb")
        info = member.archive.zip.getinfo(member.name)
        # Measured against the outer zip, or two levels would multiply the limit.
        if info.file_size > FREE_EXPANSION + MOST_EXPANSION * info.compress_size * member.archive.shrinkage:
            raise self._over_limit(member)
        try:
            return member.archive.zip.open(info)
        except (RuntimeError, zipfile.BadZipFile) as error:
            raise BadInput(f"{self.path}: {member.label}: {error}. Unpack it and ingest the folder.") from None

    def _over_limit(self, member: Member) -> BadInput:
        return BadInput(f"{self.path}: {member.label} expands over the limit of {MOST_EXPANSION} times its size.")

    def _inner_archives(self, outer: Archive, names: list[str]) -> list[Archive]:
        """Those that can be read. Each is unpacked once, when it is first needed."""
        for name in names:
            if name in self._inner or name in self._unreadable:
                continue
            try:
                self._inner[name] = self._unpack(outer, name)
            except BadInput as error:
                self._unreadable[name] = str(error)
            except (*ZIP_DAMAGE, NotImplementedError, ValueError):
                self._unreadable[name] = f"{self.path}: {name} is a damaged or incomplete zip. Download it again."
        return [self._inner[name] for name in names if name in self._inner]

    def _unpack(self, outer: Archive, name: str) -> Archive:
        """Into a temporary file: a zip is read by seeking, and each seek back in a member would inflate it anew."""
        member, info = Member(outer, name), outer.zip.getinfo(name)
        if info.file_size > self._room:
            raise self._over_limit(member)
        with self._open(member) as packed:
            self._room -= info.file_size
            copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(packed, copy)
        inner = self._closing.enter_context(zipfile.ZipFile(copy))
        return Archive(inner, f"{name}/", min(1, info.compress_size / info.file_size))

    def _conversation_members(self) -> list[Member]:
        """What is named for conversations if anything is, so that account data and uploads stay unread."""
        if not self._outer:
            return [Member(None, self.path.name)]
        zips = _zips_in(self._outer)
        named_zips = list(filter(_named_for_conversations, zips))
        has_own = any(map(_named_for_conversations, conversation_files(self._outer.zip.namelist())))
        inner = self._inner_archives(self._outer, named_zips if named_zips or has_own else zips)
        members = [
            Member(archive, name)
            for archive in (inner if named_zips and not has_own else [self._outer, *inner])
            for name in conversation_files(archive.zip.namelist())
        ]
        if not members and any(map(_zips_in, inner)):
            raise BadInput(f"{self.path} holds zips within zips. Unpack it and ingest the folder.")
        return [member for member in members if _named_for_conversations(member.name)] or members

    def conversations(self) -> Iterator[Any]:
        members = self._conversation_members()
        # Taken now: a zip that is opened later, for a picture, costs only that picture.
        problems = list(self._unreadable.values())
        for member in members:
            try:
                yield from self._values(member)
            except BadInput as error:
                problems.append(str(error))
        if problems:
            raise BadInput(" ".join(problems[:MOST_REPORTS]))

    def _values(self, member: Member) -> Iterator[Any]:
        try:
            with io.TextIOWrapper(self._open(member), encoding="utf-8-sig") as text:
                yield from stream_values(text.read)
        except UnicodeDecodeError:
            raise BadInput(f"{self.path}: {member.label} is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError, *ZIP_DAMAGE) as error:
            reason = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            raise BadInput(f"{self.path}: {member.label} cannot be read to its end ({reason}).") from None

    @cached_property
    def _assets(self) -> dict[str, Member]:
        """Members by the file id that their name starts with."""
        if self._outer:
            archives = [self._outer, *self._inner_archives(self._outer, _zips_in(self._outer))]
            members = [Member(archive, name) for archive in archives for name in archive.zip.namelist()]
        else:
            folder = self.path.parent
            names = [path.name for path in folder.glob("file[-_]*")]
            for inner in [*folder.glob("dalle-generations"), *folder.glob("user-*")]:
                names += stamp_tree(inner, f"{inner.name}/")
            members = [Member(None, name) for name in names]
        members.sort(key=lambda member: (_base(member.name), member.label))
        return {_base(member.name): member for member in members}

    def asset(self, identity: str) -> bytes:
        for base, member in self._assets.items():
            if base.startswith(identity) and not base[len(identity) : len(identity) + 1].isalnum():
                try:
                    with self._open(member) as file:
                        return read_limited(file)
                except ZIP_DAMAGE:
                    raise BadInput("it is damaged in the zip") from None
        if self._unreadable:
            raise BadInput(f"it may be in {next(iter(self._unreadable))}, which cannot be read")
        raise BadInput("it is not in the export")


def _base(name: str) -> str:
    return PurePosixPath(name).name


def _named_for_conversations(name: str) -> bool:
    return _base(name).lower().startswith("conversations")


def _zips_in(archive: Archive) -> list[str]:
    """Without those that the user uploaded to a chat, and the `._` twins that macOS adds."""
    names = sorted(name for name in archive.zip.namelist() if name.lower().endswith(".zip"))
    return [name for name in names if not _base(name).startswith(".") and not UPLOAD.match(_base(name))]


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
