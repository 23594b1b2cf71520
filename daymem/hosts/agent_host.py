"""The installer of every host that takes the tools by MCP. `agents.py` says what each one needs."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.hosts import own_command
from daymem.hosts.editing.settings_file import OWN_COMMAND, SettingsFile, Undo, value_at
from daymem.hosts.host import Connection, Host, command_problem, read_exactly, write_in_place
from daymem.operations.survey import program_home
from daymem.store.folder import Store

RECORD = "daymem-install.json"  # in the host's home
OWN_FILE_MARK = "Written by `daymem install`"


@dataclass
class Record:
    """What `install` did."""

    command: list[str] = field(default_factory=list)
    source_of: str = ""  # the store whose `sources` it added the host to
    folders: list[str] = field(default_factory=list)  # those that it made
    undo: dict[str, Undo] = field(default_factory=dict)  # by the path of the settings file


@contextmanager
def _left_alone(path: Path, command: str) -> Iterator[None]:
    try:
        yield
    except DaymemError as error:
        raise DaymemError(f"{path} was left alone: {error}. Mend it, then {command} again.") from None


def _is_same_command(one: list[str], other: list[str]) -> bool:
    """An environment has several names for its Python, and Codex wants a changed hook trusted again."""
    if one[1:] != other[1:]:
        return False
    first, second = Path(one[0]), Path(other[0])
    return first.parent == second.parent and first.resolve() == second.resolve()


class AgentHost(Host):
    """In each method, `command` is how the host starts daymem."""

    asks = ""  # what the user must still approve

    def home(self) -> Path:
        """Most keep their settings where their source finds their logs."""
        return program_home(self.name)

    @abstractmethod
    def settings_files(self, command: list[str]) -> list[SettingsFile]:
        """The user's files, with the entries that they need."""

    def own_files(self, command: list[str]) -> dict[Path, str]:
        """Files that are daymem's alone, with their text."""
        return {}

    def awaited(self) -> str:
        """What the host's own settings show that the user has yet to do. They hold daymem's entries."""
        return ""

    def install(self, store: Store, choose_model: bool = True) -> Iterator[str]:
        record = self._read_record()
        if not _is_same_command(record.command, own_command(store.root)):
            record.command = own_command(store.root)
        if not self.is_source(store):
            record.source_of = str(store.root)
        texts, remarks = self._plan_install(record)  # all before any write: one bad file leaves every file alone
        missing = {folder for path in texts for folder in path.parents if not folder.exists()}
        record.folders = sorted({*record.folders, *map(str, missing)})
        with store.lock():
            write_in_place(self.home() / RECORD, files.pretty_json(asdict(record)).decode())  # it may quote a key
            for path, text in texts.items():
                if text == read_exactly(path):
                    yield f"{path} is up to date already."
                else:
                    write_in_place(path, text)
                    yield f"Added daymem to {path}."
            yield from self.add_source(store)
        yield from remarks
        yield f"Restart {self.label}. {self.asks}".strip()

    def _plan_install(self, record: Record) -> tuple[dict[Path, str], list[str]]:
        texts, remarks = {}, []
        for file in self.settings_files(record.command):
            with _left_alone(file.path, "install"):
                text = read_exactly(file.path)
                if "daymem prompt" in text:
                    remarks.append(f"{file.path} runs `daymem prompt`. Remove that hook, or the text comes twice.")
                if file.has_entry_by_hand(text):
                    remarks.append(f"daymem's server replaces the one of that name in {file.path}.")
                earlier = record.undo.get(str(file.path))
                if not file.is_complete(text, earlier or Undo()):
                    text, record.undo[str(file.path)] = file.connect(text, earlier)
            texts[file.path] = text
        for path, text in self.own_files(record.command).items():
            with _left_alone(path, "install"):
                if path.exists() and OWN_FILE_MARK not in read_exactly(path):
                    raise DaymemError("daymem did not write it, and needs its name")
            texts[path] = text
        return texts, remarks

    def uninstall(self, store: Store) -> Iterator[str]:
        record = self._read_record()
        texts = self._plan_uninstall(record, own_command(store.root))
        for path, text in texts.items():
            if text is None:
                files.remove(path)
                yield f"Removed {path}."
            else:
                write_in_place(path, text)
                yield f"Removed daymem from {path}."
        if not texts:
            yield f"{self.label}'s settings have nothing that `daymem install` wrote."
        if record.source_of == str(store.root):
            yield from self.remove_source(store)
        elif self.is_source(store):
            yield f"{self.label}'s logs are still read. To stop that, take {self.name} out of the setting `sources`."
        files.remove(self.home() / RECORD)
        for folder in reversed(record.folders):
            with suppress(OSError):  # it is in use by now
                Path(folder).rmdir()
        yield f"Your diary stays in {store.root}."

    def _plan_uninstall(self, record: Record, command: list[str]) -> dict[Path, str | None]:
        """The files that change. None for one that goes."""
        texts: dict[Path, str | None] = {}
        for file in self.settings_files(command):
            undo = record.undo.get(str(file.path), Undo())
            with _left_alone(file.path, "uninstall"):
                before = read_exactly(file.path)
                after = file.disconnect(before, undo)
            if after != before:
                is_empty = "".join(after.split()) in ("", "{}")
                texts[file.path] = None if is_empty and not undo.existed else after
        for path in self.own_files(command):
            if path.is_file() and OWN_FILE_MARK.encode() in path.read_bytes():
                texts[path] = None
        return texts

    def connection(self, store: Store) -> Connection:
        record = self._read_record()
        command = record.command or own_command(store.root)
        if not record.command and not self._has_entries(command):  # settings may have been copied without the record
            return Connection("absent")
        if problem := command_problem(command, store) or next(self._problems(command, record.undo), ""):
            return Connection("broken", problem)
        return Connection("connected", " ".join(filter(None, [*self._switched_off(command), self.awaited()])))

    def _has_entries(self, command: list[str]) -> bool:
        paths = [file.path for file in self.settings_files(command) if file.path.is_file()]
        return any(OWN_COMMAND.search(path.read_text("utf-8", "replace")) for path in paths)

    def _problems(self, command: list[str], undo: dict[str, Undo]) -> Iterator[str]:
        for file in self.settings_files(command):
            try:
                if not file.is_complete(read_exactly(file.path), undo.get(str(file.path), Undo())):
                    yield f"{file.path} lacks entries of daymem's"
            except DaymemError as error:
                yield f"{file.path}: {error}"
        for path, text in self.own_files(command).items():
            if not files.holds(path, text.encode()):
                yield f"{path} is missing or out of date"

    def _switched_off(self, command: list[str]) -> Iterator[str]:
        """The user's own choice, which `install` does not overrule."""
        for file in self.settings_files(command):
            settings = file.parse(read_exactly(file.path))
            if any(one.key and value_at(settings, (*one.parent, one.key, "enabled")) is False for one in file.entries):
                yield f"The tools are turned off in {file.path}."
            switches = [value_at(settings, place) for place in (("features", "hooks"), ("hooksConfig", "enabled"))]
            if settings.get("disableAllHooks") or False in switches:
                yield f"Hooks are turned off in {file.path}."

    def _read_record(self) -> Record:
        """Without it, `uninstall` still finds the entries by their command."""
        saved = files.read_disposable(self.home() / RECORD)
        try:
            saved["undo"] = {path: Undo(**undo) for path, undo in saved["undo"].items()}
            return Record(**saved)
        except (KeyError, TypeError, AttributeError):
            return Record()


def script(name: str, command: list[str]) -> str:
    """A plugin from `scripts/`, after the lines that all of them share."""
    folder = Path(__file__).parent / "scripts"
    parts = [(folder / file).read_text(encoding="utf-8") for file in ("hook.js", name)]
    return f"// {OWN_FILE_MARK}.\nconst COMMAND = {json.dumps(command)};\n\n" + "\n".join(parts)
