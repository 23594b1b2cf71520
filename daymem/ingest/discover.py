"""Which files to read. This runs on every idle run, so it only lists folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from daymem.core import config, files
from daymem.core.errors import log
from daymem.store.folder import Store

DSH_LOG = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
LOG_SUFFIXES = (".jsonl", ".jsonl.zst", ".jsonl.zstd", ".ndjson")
ACCOUNT_FILE = re.compile(r"(?:users?|user_settings|accounts?|\.credentials|auth)\.json", re.IGNORECASE)
HOME_FOLDERS = ("sessions", "archived_sessions", "projects")


def homes() -> dict[str, Path]:
    """The programs whose logs are read in place, by their name in `sources`."""
    return {
        "dsh": config.dsh_home(),
        "claude-code": Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"),
        "codex": Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"),
    }


def source_logs(store: Store, source: str) -> tuple[Path, list[Path]]:
    """Where an item of `sources` points, and the files there."""
    if home := homes().get(source.lower()):
        return home, [path for name in HOME_FOLDERS for path in _walk(home / name, (), exports=False)]
    place = store.root / Path(source).expanduser()
    return place, find_files(store, place)


def configured_files(store: Store, warn: bool = True) -> list[Path]:
    found = []
    for source in store.settings.sources:
        place, logs = source_logs(store, source)
        if warn and not logs:
            log.warning("No chats from the source %r in %s. `daymem ingest PATH` reads them elsewhere.", source, place)
        found += logs
    return found


def find_files(store: Store, path: Path) -> list[Path]:
    """A file itself, or the logs and exports below a folder. The store and the site are never sources."""
    if not path.is_dir():
        return [path] if path.exists() else []
    own = (store.root.absolute(), store.site.absolute())
    inner = [log for name in HOME_FOLDERS for log in _walk(path / name, own, exports=False)]
    return inner or list(_walk(path, own, exports=True))


def conversation_files(names: Iterable[str]) -> list[str]:
    """`conversations*.json` where there are any, else every JSON file but those that describe the account."""
    bases = {name: PurePosixPath(name).name.lower() for name in sorted(names)}
    bases = {name: base for name, base in bases.items() if base.endswith(".json") and not base.startswith(".")}
    named = [name for name, base in bases.items() if base.startswith("conversations")]
    return named or [name for name, base in bases.items() if not ACCOUNT_FILE.fullmatch(base)]


def _walk(folder: Path, own: tuple[Path, ...], exports: bool) -> Iterator[Path]:
    items = [] if folder.absolute() in own else files.list_folder(folder)
    names = [item.name for item in items if not item.is_dir()]
    # A migrated DSH session keeps its older files beside the new one.
    versions = {name: int(match[1] or 0) for name in names if (match := DSH_LOG.fullmatch(name))}
    for name in names:
        if name.lower().endswith(LOG_SUFFIXES) and (name not in versions or versions[name] == max(versions.values())):
            yield folder / name
    if exports:
        yield from (folder / name for name in conversation_files(names) + [n for n in names if n.endswith(".zip")])
    for item in items:
        if item.is_dir(follow_symlinks=False) and not item.name.startswith("."):
            yield from _walk(folder / item.name, own, exports)
