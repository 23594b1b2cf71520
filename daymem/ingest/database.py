"""Another program's SQLite database, read without a write or a new file in its folder."""

import errno
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.ingest.discover import write_ahead_log

MAGIC = b"SQLite format 3\0"
PASSING_TROUBLE = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_PROTOCOL")


@contextmanager
def open_database(path: Path, tables: Collection[str]) -> Iterator[sqlite3.Connection]:
    """Opens the database so that SQLite itself refuses to read any but these tables."""
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(closing(sqlite3.connect(_address(path, stack), uri=True)))
            connection.row_factory = sqlite3.Row
            connection.text_factory = partial(bytes.decode, errors="replace")
            connection.set_authorizer(partial(_permit, tables))
            yield connection
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(PASSING_TROUBLE):
            raise OSError(errno.EBUSY, f"{error}; the next run tries again", str(path)) from None
        raise BadInput(f"{path} is damaged, or has tables that daymem does not know ({error}).") from None


def _address(path: Path, stack: ExitStack) -> str:
    """Returns the URI to open. A plain read-only one would create the write-ahead log and write to its index."""
    path = Path(os.path.realpath(path))
    recent = write_ahead_log(path)
    if not files.size(recent):
        return _uri(path, "mode=ro&immutable=1")
    if Path(f"{path}-shm").exists():  # its program is running, or was killed
        return _uri(path, "mode=ro&readonly_shm=1")
    # A backup that lacks the index. SQLite must make one to see the newest rows, so it does that elsewhere.
    import shutil
    import tempfile

    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="daymem-")), "copy.db")
    shutil.copyfile(path, copy)
    shutil.copyfile(recent, write_ahead_log(copy))
    return _uri(copy, "mode=ro")


def _uri(path: Path, options: str) -> str:
    """Quotes the path whole, since SQLite refuses what `as_uri` makes of a network path."""
    return f"file:{quote(os.fsencode(path), safe='')}?{options}"


def _permit(tables: Collection[str], action: int, table: str | None, *_: str | None) -> int:
    is_foreign = action == sqlite3.SQLITE_READ and table != "sqlite_master" and table not in tables
    return sqlite3.SQLITE_DENY if is_foreign else sqlite3.SQLITE_OK


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
