"""An export that is a zip. OpenAI's privacy portal gives a zip of zips: `Conversations__….zip`, `Files__….zip`…"""

import shutil
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from daymem.core.errors import BadInput
from daymem.core.folders import last_name
from daymem.ingest.discover import conversation_files
from daymem.ingest.exports import Export, Members
from daymem.ingest.lines import FREE_EXPANSION, MOST_EXPANSION

OVER_LIMIT = f"expands over the limit of {MOST_EXPANSION} times its size."


class Archive(NamedTuple):
    zip: ZipFile
    prefix: str = ""  # of an inner zip: its name and a slash
    shrinkage: float = 1  # of an inner zip: its size within the outer one, over its own


class ZipExport(Export):
    DAMAGE = (BadZipFile, zlib.error, EOFError)

    def __init__(self, path: Path, closing: ExitStack) -> None:
        """The zips stay open until the caller closes `closing`."""
        super().__init__(path)
        self._closing = closing
        self._inner: dict[str, Archive] = {}
        self._room = FREE_EXPANSION + MOST_EXPANSION * path.stat().st_size  # for all inner zips together
        try:
            self._outer = Archive(closing.enter_context(ZipFile(path)))
        except (BadZipFile, NotImplementedError):
            raise BadInput(f"{path} is a damaged or incomplete zip. Download it again.") from None

    def conversation_members(self) -> Members:
        """Prefers the files and zips that are named for conversations, so that account data and uploads stay unread."""
        zips = _zips_in(self._outer)
        named_zips = list(filter(_is_named_for_conversations, zips))
        has_own = any(map(_is_named_for_conversations, conversation_files(self._outer.zip.namelist())))
        archives = self._inner_archives(named_zips if has_own else named_zips or zips)
        if has_own or not named_zips:
            archives.insert(0, self._outer)
        members = self._members(archives, conversation_files)
        if not members and any(map(_zips_in, self._inner.values())):
            raise BadInput(f"{self.path} holds zips within zips. Unpack it and ingest the folder.")
        return {name: members[name] for name in filter(_is_named_for_conversations, members)} or members

    def asset_members(self) -> Members:
        return self._members([self._outer, *self._inner_archives(_zips_in(self._outer))], list)

    def _members(self, archives: list[Archive], choose: Callable[[list[str]], list[str]]) -> Members:
        members: Members = {}
        for archive in archives:
            for name in choose(archive.zip.namelist()):
                members[archive.prefix + name] = partial(self._open, archive, name)
        return members

    def _open(self, archive: Archive, name: str) -> IO[bytes]:
        info = archive.zip.getinfo(name)
        # Measured against the outer zip, or two levels would multiply the limit.
        if info.file_size > FREE_EXPANSION + MOST_EXPANSION * info.compress_size * archive.shrinkage:
            raise BadInput(f"{self.path}: {archive.prefix + name} {OVER_LIMIT}")
        try:
            return archive.zip.open(info)
        except (RuntimeError, BadZipFile) as error:
            raise BadInput(f"{self.path}: {archive.prefix}{name}: {error}. Unpack it and ingest the folder.") from None

    def _inner_archives(self, names: list[str]) -> list[Archive]:
        """Returns those of these inner zips that can be read. Each is unpacked once, when it is first needed."""
        for name in names:
            if name in self._inner or name in self.unreadable:
                continue
            try:
                self._inner[name] = self._unpack(name)
            except BadInput as error:
                self.unreadable[name] = str(error)
            except (*self.DAMAGE, NotImplementedError, ValueError):
                self.unreadable[name] = f"{self.path}: {name} is a damaged or incomplete zip. Download it again."
        return [self._inner[name] for name in names if name in self._inner]

    def _unpack(self, name: str) -> Archive:
        """Copies an inner zip to a temporary file. A zip is read by seeking, and each seek would inflate it anew."""
        info = self._outer.zip.getinfo(name)
        if info.file_size > self._room:
            raise BadInput(f"{self.path}: {name} {OVER_LIMIT}")
        with self._open(self._outer, name) as packed:
            self._room -= info.file_size
            copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(packed, copy)
        inner = self._closing.enter_context(ZipFile(copy))
        return Archive(inner, f"{name}/", min(1, info.compress_size / info.file_size))


def _is_named_for_conversations(name: str) -> bool:
    return last_name(name).lower().startswith("conversations")


def _zips_in(archive: Archive) -> list[str]:
    """Lists the inner zips, without those that the user uploaded to a chat and the `._` twins that macOS adds."""
    names = sorted(name for name in archive.zip.namelist() if name.lower().endswith(".zip"))
    return [name for name in names if not last_name(name).startswith((".", "file-", "file_"))]
