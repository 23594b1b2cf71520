"""Migrates a store from format 1 to 2, and from 2 to 3."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.core.conversations import TRUNKS
from daymem.core.days import periods_of
from daymem.core.errors import BadInput
from daymem.core.folders import folder_text, is_absolute, is_within
from daymem.core.patterns import regex
from daymem.core.projects import CODEX_CHAT_FOLDER, NO_CLUES, Clues, Place, Projects
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.store import catalog, entries, messages, private, reports
from daymem.store.folder import FileChanges, Store
from daymem.store.state import STATE_FILE, load_state, state_bytes

AGENTS = ("dsh", "claude-code", "codex")
MOST_COMMITS = 20  # of a project, that are used to look for its repository
OLD_CACHE = regex(r"cache/((bookmarks|memo|chunks|refused|templates)/.*|(site-\w+|settled|catalog|git)\.json)")
MISSHAPEN_REPLY = regex("because the (?:reply held no|JSON had)")


def to_format_2(root: Path) -> FileChanges:
    """Resolve the project of each stored message, since its log may be gone. It was the agent's current folder."""
    paths = sorted([*root.glob("l3/*.jsonl"), *root.glob("inbox/*.jsonl")], key=lambda path: path.name)
    projects = Projects(set(), {})
    first_folders: dict[str, str] = {}  # by session

    def mended(item: MessageOrAction) -> MessageOrAction | None:
        if item.source in AGENTS and item.project and not item.folder:
            folder = first_folders.setdefault(item.session, folder_text(item.project))
            if (project := projects.place_of(folder, NO_CLUES).project) != item.project:
                return msgspec.structs.replace(item, project=project, folder=folder)
        return None

    return _rewrite(paths, mended) | _mend_tombstones(root)


def _mend_tombstones(root: Path) -> FileChanges:
    """In format 1 a joined device took the writer's retention for its own, and `until` could be in the future."""
    path = root / "forgotten.json"
    record = files.read_disposable(path)
    before = files.compact_json(record)
    if files.read_disposable(root / "store.json").get("joined") and (expired := record.pop("expired", None)):
        record["inherited"] = [day for day in expired if (root / "l1" / f"{day}.json").exists()]
    now = time.time()
    with suppress(KeyError, TypeError):  # reading the file will say that it is damaged
        for tombstone in (*record.get("phrases", ()), *record.get("sessions", ())):
            tombstone["until"] = min(tombstone["until"], now)
    return {path.name: files.pretty_json(record)} if files.compact_json(record) != before else {}


def to_format_3(root: Path) -> FileChanges:
    store = Store(root, migrations={})
    changes: FileChanges = {}
    # The private rules catch their sessions while the projects still have the names that the rules know.
    with suppress(BadInput):  # whatever reads the damaged file next will say so
        if private.read_rules(store):
            changes = private.rule_changes(catalog.read_catalog(store).rules.all)
    changes |= _find_repositories(root)
    # A model's paragraph on a period may tell of work outside any project, which reports no longer include.
    if reports.period_stamps(store):
        for day in store.day_stamps("conversations"):
            conversations = entries.read_conversations(store, day)
            if any(conversation["work"] and not conversation["project"] for conversation in conversations):
                changes |= dict.fromkeys(map(reports.period_path, periods_of(day)))
    # Some of the earlier cache files hold words of the chats, and forgetting would not reach those.
    changes |= dict.fromkeys(filter(OLD_CACHE.fullmatch, files.stamp_tree(root / "cache", "cache/")))
    return changes | _forgive_failures(store)


def _find_repositories(root: Path) -> FileChanges:
    """Add the repository to each stored message and action, since its log may be gone. It had only a folder."""
    paths = []
    for folder in ("l3", "inbox", "hidden", "actions"):
        paths += sorted(root.glob(f"{folder}/*.jsonl"))
    places = _places(paths)

    def mended(item: MessageOrAction) -> MessageOrAction | None:
        if _lacks_repository(item) and (place := places.get(item.project)) and (place.repository or not place.project):
            return msgspec.structs.replace(item, project=place.project, repository=place.repository)
        return None

    return _rewrite(paths, mended)


def _lacks_repository(item: MessageOrAction) -> bool:
    return item.source != "chat" and is_absolute(item.project) and not item.repository


def _forgive_failures(store: Store) -> FileChanges:
    """Reset the model's failures. Outages counted against a day, and one refused picture against all pictures."""
    record = files.read_disposable(store.root / STATE_FILE).get("daymem")
    state = load_state(store)
    if not isinstance(record, dict) or record.get("version"):
        return {}
    state.blind = ""
    state.period_failures = {}
    for attempts in state.attempts.values():
        # Through DSH 0.1.5 a misshapen reply says nothing of the day, since the model was not shown it.
        if not (MISSHAPEN_REPLY.search(attempts.error) and store.settings.distiller == "openai"):
            attempts.failures = 0
            attempts.error = ""
    return {STATE_FILE: state_bytes(state)}


def _places(paths: list[Path]) -> dict[str, Place]:
    """Find the project of each folder in these files. A folder that must stay as it is gets none."""
    branches: dict[str, str] = {}
    commits: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        for _, item in _lines(path):
            if not item or not _lacks_repository(item):
                continue
            if branches.setdefault(item.project, "") in TRUNKS and isinstance(item, Message):
                branches[item.project] = item.branch
            if isinstance(item, Action) and item.kind == "commit" and item.target:
                commits[item.project].append(item.target)
    projects = Projects(set(), {})
    places = {}
    for folder in branches:
        projects.learn_repository(folder)
    for folder, branch in branches.items():
        place = projects.place_of(folder, Clues(branch, commits=tuple(commits[folder][:MOST_COMMITS])))
        # A repository that has since been made above it is not what it was, and a rule may know it by its name.
        is_above = place.project != folder and is_within(folder, place.project) and place.checkout == place.project
        is_dropped = not place.project and not CODEX_CHAT_FOLDER.search(folder)
        if not is_above and not is_dropped:
            places[folder] = place
    return places


def _lines(path: Path) -> Iterator[tuple[bytes, MessageOrAction | None]]:
    """Yield each line, with its message or action if that has a project."""
    parse = Action.from_json if path.parent.name == "actions" else Message.from_json
    for line in path.read_bytes().split(b"\n"):
        item = None
        if b'"project"' in line:
            with suppress(ValueError, RecursionError):
                item = parse(json.loads(line))
        yield line, item


def _rewrite(paths: list[Path], mended: Callable[[MessageOrAction], MessageOrAction | None]) -> FileChanges:
    """Return the changes to these files. A line for which `mended` gives None keeps its bytes."""
    changes: FileChanges = {}
    for path in paths:
        lines = []
        for line, item in _lines(path):
            if item and (new := mended(item)):
                line = messages.stored_line(new)
            lines.append(line)
        if not files.holds(path, data := b"\n".join(lines)):
            changes[f"{path.parent.name}/{path.name}"] = data
    return changes
