"""`daymem install dsh`. The plugin lives in the DSH home, so DSH still starts when daymem's environment is gone."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from daymem.agent.tools import available_tools
from daymem.core import config, files
from daymem.core.errors import DaymemError
from daymem.hosts import own_command
from daymem.operations.publish import refresh_prompt
from daymem.store.folder import PROMPT_FILE, Store

PLUGIN_FILES = ("index.js", "client.js", "package.json")
ORIGINALS = {
    "dsh-day-memory": "Remove that plugin; daymem reads its l1 and l2 files where they are.",
    "dsh-memory-dict": "Remove that plugin (daymem uses its folder as it is), or `daymem config set dictionary false`.",
}


def _folder() -> Path:
    return config.dsh_home() / "daymem"


def _patch_path() -> Path:
    return config.dsh_home() / "cordis.patch.yml"


def _read_patch() -> str:
    """With its BOM and line ends, which are written back."""
    try:
        return _patch_path().read_bytes().decode("utf-8") if _patch_path().exists() else ""
    except UnicodeDecodeError:
        raise DaymemError("it is not UTF-8 text") from None


def _write_patch(text: str) -> None:
    path = _patch_path().resolve()  # it may be a link into the user's dotfiles
    mode = path.stat().st_mode if path.exists() else None
    if files.write(path, text.encode()) and mode:
        path.chmod(mode)


def _write_plugin(store: Store) -> bool:
    bridge = {
        "command": own_command(store.root, "bridge"),
        "promptFile": str(store.root / PROMPT_FILE),
        "intervalMinutes": store.settings.maintenance_interval_minutes,
        "tools": [tool.definition() for tool in available_tools(store).values()],
    }
    contents = {name: (Path(__file__).parent / "plugin" / name).read_bytes() for name in PLUGIN_FILES}
    contents["bridge.json"] = files.pretty_json(bridge)
    return sum(files.write(_folder() / name, data) for name, data in contents.items()) > 0


def update_plugin(store: Store) -> None:
    """Keep this store's installed plugin in step with its settings and with upgrades."""
    if files.read_disposable(_folder() / "bridge.json").get("promptFile") == str(store.root / PROMPT_FILE):
        _write_plugin(store)


def install(store: Store) -> Iterator[str]:
    from daymem.hosts.patch_file import add_row

    try:
        patched, edit = add_row(_read_patch())
    except DaymemError as error:
        raise DaymemError(f"{_patch_path()} was left alone: {error}. Mend it, then install again.") from None
    with store.lock():
        # The plugin before the row that names it: a missing plugin file is fatal to some versions of DSH.
        yield (
            f"Wrote the plugin to {_folder()}." if _write_plugin(store) else f"The plugin in {_folder()} is up to date."
        )
        if edit:
            files.write(_folder() / "undo.json", files.pretty_json(edit._asdict()))
            _write_patch(patched)
        yield f"Added one row to {_patch_path()}." if edit else f"{_patch_path()} has daymem's row already."
        if "distiller" not in config.read_values(store.root / "config.toml"):
            store.configure(distiller="dsh", distiller_automatic=True)
            yield (
                "Set the distiller to dsh: your own model in DSH now summarises finished days, from DSH's chats only, "
                f"within {store.settings.daily_token_budget:,} tokens a day. "
                "`daymem config set distiller offline` stops it."
            )
        refresh_prompt(store)
    yield from _clashes(store)
    yield "Restart DSH. The panel is under Settings → 日记忆."


def _clashes(store: Store) -> Iterator[str]:
    home = config.dsh_home()
    paths = [_patch_path(), *home.glob("profiles/*/cordis.patch.yml"), *home.glob("profiles/*/package.json")]
    for name, advice in ORIGINALS.items():
        found = [path for path in paths if path.is_file() and name.encode() in path.read_bytes()]
        if found and (name != "dsh-memory-dict" or store.settings.dictionary):
            yield f"Clash: {found[0]} names {name}, whose tools have the same names as daymem's. {advice}"


def uninstall(store: Store) -> Iterator[str]:
    from daymem.hosts.patch_file import Edit, remove_row

    undo = files.read_disposable(_folder() / "undo.json")
    try:
        before = _read_patch()
        after = remove_row(before, Edit(**undo) if undo else None)
    except DaymemError as error:
        raise DaymemError(f"{_patch_path()} was left alone: {error}. Mend it, then uninstall again.") from None
    if after is None:
        files.remove(_patch_path())
    elif after != before:
        _write_patch(after)
    yield (
        f"Removed daymem's row from {_patch_path()}." if after != before else f"{_patch_path()} has no row of daymem's."
    )
    for name in (*PLUGIN_FILES, "bridge.json", "undo.json", "failure.json"):
        files.remove(_folder() / name)
    with suppress(OSError):
        _folder().rmdir()
        yield f"Removed {_folder()}."
    if store.settings.distiller_automatic and store.settings.distiller == "dsh":
        store.configure(distiller=None, distiller_automatic=None)
        yield "The distiller is offline again."
    yield f"Your diary stays in {store.root}."
