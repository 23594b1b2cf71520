"""The installer of every host that takes the tools by MCP. `agents.py` says what each one needs."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.hosts import own_command
from daymem.hosts.editing.settings_file import OWN_COMMAND, SettingsFile, Undo, value_at
from daymem.hosts.host import Connection, Host, command_problem, naming_file, read_exactly, write_in_place
from daymem.operations.setup import program_home
from daymem.store.folder import Store

RECORD = "daymem-install.json"  # in the host's home
OWN_FILE_MARK = "Written by `daymem install`"


class Record(msgspec.Struct):
    """What `install` did."""

    command: list[str] = msgspec.field(default_factory=list)
    source_of: str = ""  # the store whose `sources` it added the host to
    folders: list[str] = msgspec.field(default_factory=list)  # those that it made
    undo: dict[str, Undo] = msgspec.field(default_factory=dict)  # by the path of the settings file


def _is_same_command(old: list[str], new: list[str]) -> bool:
    """Allows for the several names that an environment has for its Python: Codex wants a changed hook trusted again."""
    if old[1:] != new[1:]:
        return False
    old_python, new_python = Path(old[0]), Path(new[0])
    return old_python.parent == new_python.parent and old_python.resolve() == new_python.resolve()


class AgentHost(Host):
    """An agent that takes the tools by MCP. In each method, `command` is how it starts daymem."""

    approvals = ""  # says what the user must still approve

    def home(self) -> Path:
        """Returns the folder in which its source finds its logs, where most agents keep their settings too."""
        return program_home(self.name)

    @abstractmethod
    def settings_files(self, command: list[str]) -> list[SettingsFile]:
        """Returns the user's files, with the entries that they need."""

    def own_files(self, command: list[str]) -> dict[Path, str]:
        """Returns the files that are daymem's alone, with their text."""
        return {}

    def pending_approval(self) -> str:
        """Says what the user has yet to approve in the host. Called only when its settings have daymem's entries."""
        return ""

    def install(self, store: Store, choose_model: bool = True) -> Iterator[str]:
        record = self._read_record()
        if not _is_same_command(record.command, own_command(store.root)):
            record.command = own_command(store.root)
        if not self.is_source(store):
            record.source_of = str(store.root)
        texts, remarks = self._plan_install(record)  # all before any write: one bad file leaves every file alone
        for path in texts:
            missing = [str(folder) for folder in path.parents if not folder.exists()]
            record.folders = sorted({*record.folders, *missing})
        with store.lock():
            record_text = files.pretty_json(msgspec.to_builtins(record)).decode()
            write_in_place(self.home() / RECORD, record_text)  # privately, since it may quote a key
            for path, text in texts.items():
                if text == read_exactly(path):
                    yield f"{path} is up to date already."
                else:
                    write_in_place(path, text)
                    yield f"Added daymem to {path}."
            yield from self.add_source(store)
        yield from remarks
        yield f"Restart {self.label}. {self.approvals}".strip()

    def _plan_install(self, record: Record) -> tuple[dict[Path, str], list[str]]:
        """Returns the new text of each file, and remarks for the user. Notes in `record` how to undo it."""
        texts = {}
        remarks = []
        for file in self.settings_files(record.command):
            with naming_file(file.path, "install"):
                text = read_exactly(file.path)
                if "daymem prompt" in text:
                    remarks.append(f"{file.path} runs `daymem prompt`. Remove that hook, or the text comes twice.")
                if file.has_server_by_hand(text):
                    remarks.append(f"daymem's server replaces the one of that name in {file.path}.")
                earlier = record.undo.get(str(file.path))
                if not file.is_complete(text, earlier or Undo()):
                    text, record.undo[str(file.path)] = file.connect(text, earlier)
            texts[file.path] = text
        for path, text in self.own_files(record.command).items():
            with naming_file(path, "install"):
                if path.exists() and OWN_FILE_MARK not in read_exactly(path):
                    raise DaymemError("daymem did not write it, and needs its name")
            texts[path] = text
        return texts, remarks

    def uninstall(self, store: Store) -> Iterator[str]:
        record = self._read_record()
        texts = self._plan_uninstall(record, own_command(store.root))
        for path, text in texts.items():
            write_in_place(path, text)
            yield f"Removed {path}." if text is None else f"Removed daymem from {path}."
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
        """Returns the new text of each file that changes, and None for each that is to be removed."""
        texts: dict[Path, str | None] = {}
        for file in self.settings_files(command):
            undo = record.undo.get(str(file.path), Undo())
            with naming_file(file.path, "uninstall"):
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
        return Connection("connected", " ".join([*self._switched_off(command), self.pending_approval()]).strip())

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
        """Yields what the user has turned off, which `install` does not overrule."""
        for file in self.settings_files(command):
            settings = file.parse(read_exactly(file.path))
            if any(value_at(settings, (*server.place, "enabled")) is False for server in file.servers):
                yield f"The tools are turned off in {file.path}."
            switches = [value_at(settings, place) for place in (("features", "hooks"), ("hooksConfig", "enabled"))]
            if settings.get("disableAllHooks") or False in switches:
                yield f"Hooks are turned off in {file.path}."

    def _read_record(self) -> Record:
        """Returns an empty record for a lost or damaged one. `uninstall` then finds the entries by their command."""
        try:
            return msgspec.convert(files.read_disposable(self.home() / RECORD), Record)
        except msgspec.ValidationError:
            return Record()


def script(name: str, command: list[str]) -> str:
    """Returns the text of a plugin from `scripts/`, after the lines that all of them share."""
    folder = Path(__file__).parent / "scripts"
    parts = [(folder / file).read_text(encoding="utf-8") for file in ("hook.js", name)]
    return f"// {OWN_FILE_MARK}.\nconst COMMAND = {json.dumps(command)};\n\n" + "\n".join(parts)
