"""What every host can do, and what their installers share."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.store.folder import Store


class Connection(NamedTuple):
    state: Literal["connected", "absent", "broken"]
    detail: str = ""  # why it is broken, or what it still waits for


class Host(ABC):
    name: str  # on the command line and in `sources`
    label: str
    program: str

    @abstractmethod
    def home(self) -> Path:
        """Returns the folder of its settings."""

    @abstractmethod
    def install(self, store: Store, choose_model: bool = True) -> Iterator[str]:
        """Yields lines to print, and works only as they are taken. Only DSH has a model to lend."""

    @abstractmethod
    def uninstall(self, store: Store) -> Iterator[str]:
        """Yields lines to print, and works only as they are taken."""

    @abstractmethod
    def connection(self, store: Store) -> Connection:
        """Checks whether its settings lead to this store. Changes nothing."""

    def is_present(self) -> bool:
        return self.home().is_dir() or shutil.which(self.program) is not None

    def is_source(self, store: Store) -> bool:
        return self.name in [source.lower() for source in store.settings.sources]

    def add_source(self, store: Store) -> Iterator[str]:
        if not self.is_source(store):
            store.configure(sources=[*store.settings.sources, self.name])
            yield f"Added {self.name} to `sources`."
            if store.settings.distiller != "offline" and not store.settings.distiller_automatic:
                yield f"The model that you chose for distilling will be sent {self.label}'s chats too."

    def remove_source(self, store: Store) -> Iterator[str]:
        if self.is_source(store):
            store.configure(sources=[source for source in store.settings.sources if source.lower() != self.name])
            yield f"Removed {self.name} from `sources`."


@contextmanager
def naming_file(path: Path, command: str) -> Iterator[None]:
    """Adds the file and the remedy to an error about its content, such as "it is not UTF-8 text"."""
    try:
        yield
    except DaymemError as error:
        raise DaymemError(f"{path} was left alone: {error}. Mend it, then {command} again.") from None


def read_exactly(path: Path) -> str:
    """Returns a file's text with its BOM and line ends, which are to be written back; "" for a missing file."""
    try:
        return path.read_bytes().decode("utf-8") if path.exists() else ""
    except UnicodeDecodeError:
        raise DaymemError("it is not UTF-8 text") from None


def write_in_place(path: Path, text: str | None) -> None:
    """Replaces a user's file, or removes it for None. It is never less private than it was, since it may hold keys."""
    if text is None:
        files.remove(path)
        return
    path = path.resolve()  # it may be a link into the user's dotfiles
    mode = path.stat().st_mode if path.exists() else 0o600
    old_umask = os.umask(0o077)
    try:
        files.write(path, text.encode())
    finally:
        os.umask(old_umask)
    path.chmod(mode)


def command_problem(command: list[str], store: Store) -> str:
    """Says why a command that `own_command` once made does not serve this store, or returns "" if it does."""
    if not Path(command[0]).is_file():
        return f"it starts {command[0]}, which is gone"
    root = command[command.index("--data-dir") + 1]
    if Path(root).resolve() != store.root.resolve():
        return f"it uses another store, {root}"
    return ""
