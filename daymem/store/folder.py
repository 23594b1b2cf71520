"""The data folder: its identity, its paths, its lock, and changes that land whole or not at all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from daymem.core import config, files
from daymem.core.days import Clock, is_day, system_zone
from daymem.core.errors import BadInput, DaymemError, Phrase, log
from daymem.core.workers import Workers

IDENTITY_FILE = "store.json"
FIRST_FORMAT = 1
CURRENT_FORMAT = 3
DAY_FOLDERS = ("inbox", "l3", "actions", "l1", "l2", "conversations", "captions")
HIDDEN = "hidden"  # what was wrongly taken for talk, or what a diary that this store took over excludes
ALL_FOLDERS = (*DAY_FOLDERS, HIDDEN)
SUFFIXES = {"l1": ".json", "l2": ".md", "conversations": ".json", "captions": ".json"}  # the others have .jsonl
PROMPT_FILE = "cache/prompt.json"
LOCK_PATIENCE = 900  # seconds: a first run over ten years of chats takes minutes
FileChanges = dict[str, bytes | None]  # new content by path in the store; None deletes
Migration = Callable[[Path], FileChanges]


class Identity(NamedTuple):
    format: int = FIRST_FORMAT
    id: str = ""  # empty until the first write
    joined: bool = False  # this store sends its chats to another device's diary


class Store:
    """One person's data folder, from `open_store`, for one thread at a time. Taking the lock creates the folder."""

    def __init__(self, root: Path, migrations: Mapping[int, Migration]) -> None:
        self._migrations = migrations
        self.workers = Workers()  # for long work while the lock is held. The steps of a run share them
        self.root = root.expanduser().absolute()
        self.scratch = self.root / ".tmp"
        self._locked = False
        # While the lock is held: the stamp of each day's file, by folder. Listing ten years takes as long as a turn.
        self._listings: dict[str, dict[str, str]] = {}

    @cached_property
    def settings(self) -> config.Settings:
        return config.Settings(**config.read_values(self.root / "config.toml"))

    @property
    def site(self) -> Path:
        return self.root / Path(self.settings.site_dir or "site").expanduser()

    @property
    def dictionary_dir(self) -> Path:
        chosen = self.settings.dictionary_dir
        return self.root / Path(chosen).expanduser() if chosen else config.dsh_home() / "memory"

    @property
    def identity(self) -> Identity:
        """A site knows its writer by this id, so a file that cannot be read is never replaced."""
        path = self.root / IDENTITY_FILE
        try:
            record = files.read_json(path, Identity())  # in one step, since another process may be creating the file
            if isinstance(record, Identity):
                return record
            if not isinstance(record, dict):
                raise ValueError("it is not a JSON object")
            identity = Identity(record.get("format", FIRST_FORMAT), record.get("id", ""), bool(record.get("joined")))
            if type(identity.format) is not int or identity.format < FIRST_FORMAT:
                raise ValueError('"format" is not a number from 1 up')
            if not isinstance(identity.id, str) or not identity.id:
                raise ValueError('it has no "id"')
            return identity
        except (BadInput, ValueError) as error:
            reason = error.__context__ if isinstance(error, BadInput) else error
        advice = "Mend it, or restore it from a backup: it holds the id by which the site knows this store."
        raise BadInput(f"{path} is damaged ({reason}), and is left as it is. {advice}")

    @property
    def joined(self) -> bool:
        return self.identity.joined

    def clean(self, text: str) -> str:
        """A text as it may be stored or sent: without its secrets, unless the user has turned that off."""
        if not self.settings.redact_secrets:
            return text
        from daymem.core.redact import redact  # importing its rules would slow every search

        return redact(text)

    def today(self) -> date:
        return self.settings.clock.today()

    def configure(self, **changes: object) -> None:
        with self._hold():
            if "project_names" in changes and self.identity.id:
                self._migrate()  # an older store's private rules must first see the names that they were made for
            self.write("config.toml", config.with_values(self.root / "config.toml", changes))
        self.__dict__.pop("settings", None)

    def set_clock(self, clock: Clock) -> None:
        if (self.settings.time_zone, self.settings.day_starts_at) != (clock.zone.key, clock.starts_at):
            self.configure(time_zone=clock.zone.key, day_starts_at=clock.starts_at or None)

    def identify(self, identity: Identity) -> None:
        self.commit(self._identity_changes(identity))

    def _identity_changes(self, identity: Identity) -> FileChanges:
        """Keys that are not daymem's stay."""
        record = files.read_json(self.root / IDENTITY_FILE, {}) | {"format": identity.format, "id": identity.id}
        if identity.joined or "joined" in record:
            record["joined"] = identity.joined
        return {IDENTITY_FILE: files.pretty_json(record)}

    def check_format(self) -> None:
        if self.identity.format > CURRENT_FORMAT:
            raise DaymemError(Phrase("{} was written by a newer daymem. Upgrade daymem on this device.", self.root))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The lock that covers every write. It may be taken again by its holder."""
        first = not self._locked
        with self._hold():
            if first:  # make a new or older folder a store of today's format
                self.check_format()
                files.make_private(self.root)
                if not self.identity.id:
                    self.identify(Identity(id=os.urandom(6).hex()))
                self._migrate()
                if not self.settings.time_zone:
                    self.configure(time_zone=system_zone())
                if (self.dictionary_dir / "spaces").is_dir():
                    files.make_private(self.dictionary_dir)
            yield

    @contextmanager
    def _hold(self) -> Iterator[None]:
        if self._locked:
            yield
            return
        from filelock import FileLock, Timeout

        if not self.root.is_dir():  # one that exists may yet be refused, and is then left as it is
            files.make_own_folder(self.root)
        lock = FileLock(self.root / ".lock")
        try:
            try:
                lock.acquire(timeout=5)
            except Timeout:
                log.warning("Waiting for another daymem process to finish writing.")
                lock.acquire(timeout=LOCK_PATIENCE)
        except Timeout:
            problem = Phrase("Another daymem process is still writing to {}. Try again later.", self.root)
            raise DaymemError(problem) from None
        self._locked = True
        try:
            self._carry_out(files.read_disposable(self.scratch / "plan.json"))  # of a commit that was cut short
            files.clear_temporary(self.scratch)
            yield
        finally:
            self._locked = False
            self._listings.clear()
            self.workers.stop()
            lock.release()

    def _migrate(self) -> None:
        for number in range(self.identity.format + 1, CURRENT_FORMAT + 1):
            changes = self._migrations[number](self.root)
            self.commit(changes | self._identity_changes(self.identity._replace(format=number)))

    def write(self, name: str, data: bytes, durable: bool = True) -> None:
        if files.write(self.root / name, data, self.scratch, durable):
            self._update_listing(name)

    def commit(self, changes: Mapping[str, bytes | None]) -> None:
        """Change several files as one. Once the plan is on disk, whoever holds the lock next completes it."""
        plan: dict[str, str | None] = {}
        try:
            for name, data in changes.items():
                if data is None:
                    if (self.root / name).exists():
                        plan[name] = None
                elif not files.holds(self.root / name, data):
                    plan[name] = files.stage(data, self.scratch, durable=True).name
            if len(plan) > 1:
                self.write(".tmp/plan.json", files.pretty_json(plan))
        except OSError:
            files.clear_temporary(self.scratch)
            raise
        self._carry_out(plan)

    def _carry_out(self, plan: dict[str, str | None]) -> None:
        for name, staged in plan.items():
            if staged is None:
                files.remove(self.root / name)
            elif (self.scratch / staged).exists():
                files.replace(self.scratch / staged, self.root / name)
            self._update_listing(name)
        files.remove(self.scratch / "plan.json")

    def media(self, day: str) -> Path:
        return self.root / "media" / day

    def day_stamps(self, *folders: str) -> dict[str, str]:
        """Every day that has a file in these folders, by default `DAY_FOLDERS`, and a stamp of those files."""
        stamps: dict[str, str] = {}
        for folder in folders or DAY_FOLDERS:
            for day, stamp in self._listing(folder).items():
                stamps[day] = stamps.get(day, "") + stamp
        return dict(sorted(stamps.items()))

    def _listing(self, folder: str) -> dict[str, str]:
        if folder in self._listings:
            return self._listings[folder]
        listing = {}
        for item in files.list_folder(self.root / folder):
            if day := _day_of_file(folder, item.name):
                listing[day] = f"{folder}={files.stamp(item)};"
        if self._locked:
            self._listings[folder] = listing
        return listing

    def _update_listing(self, name: str) -> None:
        folder, _, file_name = name.partition("/")
        if folder in self._listings and (day := _day_of_file(folder, file_name)):
            if stamp := files.stamp(self.root / name):
                self._listings[folder][day] = f"{folder}={stamp};"
            else:
                self._listings[folder].pop(day, None)


def _day_of_file(folder: str, file_name: str) -> str:
    """Empty for a file that is not a day's."""
    day = file_name.removesuffix(SUFFIXES.get(folder, ".jsonl"))
    return day if day != file_name and is_day(day) else ""
