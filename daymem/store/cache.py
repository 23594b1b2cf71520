"""The one cache: the results of steps, each with the inputs that it was made from, in one SQLite file.

A step is a kind of work, such as reading a log or rendering a page. It is skipped while its inputs are the same:

    DAYS = Step("days", DayFacts, holds="hashes")
    with DAYS.open(store.root) as results:
        facts = results.make(day, inputs=stamp_of_its_files, work=partial(examine, day))

The file may be deleted or damaged at any time, also during a run. So a result that cannot be read is simply missing,
one that cannot be saved is dropped, and no connection stays open.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Generic, Literal, Self, TypeVar

import msgspec

from daymem.core import files

CACHE_FILE = "cache/steps.sqlite"
TABLE = """CREATE TABLE IF NOT EXISTS results (
    step TEXT, subject TEXT, inputs TEXT, holds TEXT, day TEXT, result BLOB, PRIMARY KEY (step, subject)
)"""
INSERT = "INSERT OR REPLACE INTO results (step, subject, inputs, holds, day, result) VALUES (?, ?, ?, ?, ?, ?)"
LOCK_PATIENCE = 10  # seconds
PASSING_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL")
Result = TypeVar("Result")
# What a step's results may contain, which decides when they must be removed: only hashes, dates and numbers; the names
# of folders and projects; or words of the chats.
Contents = Literal["hashes", "names", "talk"]


class Step(msgspec.Struct, Generic[Result]):
    """A kind of work whose results are cached. They must be of a type that msgspec can write as JSON."""

    name: str
    result_type: type[Result]
    holds: Contents = "talk"

    def open(self, root: Path, group: str = "") -> "Results[Result]":
        """Load this step's results from the cache of the store at `root`. Each `group`, such as a site, is separate."""
        return Results(root, self, f"{self.name}/{group}")


class Results(Generic[Result]):
    """A step's results by subject, such as a day or a file. Changes are saved at the end of a `with`, or by `save`."""

    def __init__(self, root: Path, step: Step[Result], name: str) -> None:
        self._path = root / CACHE_FILE
        self._name = name
        self._holds = step.holds
        self._decoder = msgspec.json.Decoder(step.result_type)
        self._rows: dict[str, tuple[str, str, bytes]] = {}  # inputs, day and result, by subject
        self._changed: set[str] = set()
        self._used: set[str] = set()
        if self._path.is_file():
            with suppress(sqlite3.Error), _connected(self._path) as database:
                rows = database.execute("SELECT subject, inputs, day, result FROM results WHERE step = ?", [name])
                self._rows = {row[0]: row[1:] for row in rows}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.save()

    def __contains__(self, subject: str) -> bool:
        return subject in self._rows

    def inputs(self, subject: str) -> str | None:
        """The inputs of the subject's last result."""
        row = self._rows.get(subject)
        return row[0] if row else None

    def last(self, subject: str) -> Result | None:
        """The subject's last result, whatever it was made from."""
        try:
            return self._decoder.decode(self._rows[subject][2])
        except (KeyError, TypeError, ValueError, msgspec.DecodeError):
            return None

    def all(self) -> dict[str, Result]:
        """The last result of every subject, in the order of the subjects."""
        return {subject: result for subject in sorted(self._rows) if (result := self.last(subject)) is not None}

    def get(self, subject: str, inputs: str = "") -> Result | None:
        """The subject's result, if it was made from these inputs."""
        self._used.add(subject)
        return self.last(subject) if self.inputs(subject) == inputs else None

    def put(self, subject: str, inputs: str, result: Result, day: str = "") -> None:
        """With `day`, a result that holds talk is kept when text leaves other days. That is for what was paid for."""
        self._used.add(subject)
        try:
            row = (inputs, day, msgspec.json.encode(result))
        except UnicodeEncodeError:  # a lone surrogate, as in the name of a folder that is not UTF-8
            self.drop(subject)
            return
        if self._rows.get(subject) != row:
            self._rows[subject] = row
            self._changed.add(subject)

    def make(self, subject: str, inputs: str, work: Callable[[], Result]) -> Result:
        """Return the subject's result, and call `work` only if there is none for these inputs."""
        result = self.get(subject, inputs)
        if result is None:
            result = work()
            self.put(subject, inputs, result)
        return result

    def drop(self, subject: str) -> None:
        if self._rows.pop(subject, None):
            self._changed.add(subject)

    def keep_only(self, subjects: Collection[str]) -> None:
        for subject in self._rows.keys() - subjects:
            self.drop(subject)

    def drop_unused(self) -> None:
        """Drop the results that were neither asked for nor made since this object was opened."""
        self.keep_only(self._used)

    def save(self) -> None:
        if not self._changed:
            return
        try:
            self._write()
        except OSError:
            return
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(PASSING_ERRORS):
                return
            with suppress(sqlite3.Error, OSError):  # it is damaged, so it is started anew
                files.remove(self._path)
                self._write()
        self._changed.clear()

    def _write(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        with _connected(self._path) as database, database:
            database.execute(TABLE)
            for subject in self._changed:
                if row := self._rows.get(subject):
                    inputs, day, result = row
                    database.execute(INSERT, [self._name, subject, inputs, self._holds, day, result])
                else:
                    database.execute("DELETE FROM results WHERE step = ? AND subject = ?", [self._name, subject])


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=LOCK_PATIENCE)) as database:
        database.execute("PRAGMA synchronous = OFF")  # a result that a power cut loses is made again
        database.execute("PRAGMA secure_delete = ON")
        yield database


def clear_cache(root: Path) -> None:
    files.remove(root / CACHE_FILE)
    files.remove(root / f"{CACHE_FILE}-journal")


def remove_talk(root: Path, days: Collection[str] = ()) -> None:
    """Remove the chats' words from the cache. Call it, with the store's lock, before text leaves these days."""
    _remove(root, {"talk"}, lambda day, _: day in days)


def remove_forgotten(root: Path, days: Collection[str], is_forgotten: Callable[[bytes], bool]) -> None:
    """Like `remove_talk`, but also removes names, and the results of other days whose JSON has something forgotten."""
    _remove(root, {"talk", "names"}, lambda day, result: day in days or is_forgotten(result))


def _remove(root: Path, contents: set[str], is_affected: Callable[[str, bytes], bool]) -> None:
    if not (root / CACHE_FILE).is_file():
        clear_cache(root)  # a killed process may have left a journal
        return
    try:
        with _connected(root / CACHE_FILE) as database:
            rows = database.execute("SELECT rowid, holds, day, result FROM results WHERE holds != 'hashes'").fetchall()
            with database:
                for number, holds, day, result in rows:
                    if holds in contents and (not day or is_affected(day, result)):
                        database.execute("DELETE FROM results WHERE rowid = ?", [number])
            database.execute("PRAGMA temp_store = MEMORY")  # or what stays would pass through the system's temp folder
            database.execute("VACUUM")  # SQLite can leave copies of deleted rows in the unused parts of its pages
    except sqlite3.Error:
        clear_cache(root)
