"""Migrates a store from format 2 to format 3."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.conversations import TRUNKS
from daymem.core.errors import BadInput
from daymem.core.folders import is_absolute, is_within
from daymem.core.patterns import regex
from daymem.core.periods import periods_of
from daymem.core.projects import CODEX_CHAT_FOLDER, Clues, Place, Projects
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.store.catalog import read_catalog
from daymem.store.conversations import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import stored_line
from daymem.store.periods import period_path, period_stamps
from daymem.store.private import read_rules, rule_changes
from daymem.store.state import STATE_FILE, load_state, state_bytes

MOST_COMMITS = 20  # of a project, that are used to look for its repository
OLD_CACHE = regex(r"cache/((bookmarks|memo|chunks|refused|templates)/.*|(site-\w+|settled|catalog|git)\.json)")
MISSHAPEN_REPLY = regex("because the (?:reply held no|JSON had)")


def to_format_3(root: Path) -> dict[str, bytes | None]:
    changes = _let_rules_catch(root) | _find_repositories(root) | _drop_paragraphs_on_chats(root)
    return changes | _remove_old_caches(root) | _forgive_failures(root)


def _remove_old_caches(root: Path) -> dict[str, bytes | None]:
    """Delete the earlier cache files. Some hold words of the chats, and forgetting would not reach those."""
    return dict.fromkeys(filter(OLD_CACHE.fullmatch, files.stamp_tree(root / "cache", "cache/")))


def _forgive_failures(root: Path) -> dict[str, bytes | None]:
    """Reset the model's failures. Outages counted against a day, and one refused picture against all pictures."""
    record = files.read_disposable(root / STATE_FILE).get("daymem")
    store = Store(root, migrations={})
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


def _let_rules_catch(root: Path) -> dict[str, bytes | None]:
    """Let the private rules catch their sessions while the projects still have the names that the rules know."""
    store = Store(root, migrations={})
    try:
        return rule_changes(read_catalog(store).rules.all) if read_rules(store) else {}
    except BadInput:  # whatever reads the damaged file next will say so
        return {}


def _drop_paragraphs_on_chats(root: Path) -> dict[str, bytes | None]:
    """Delete a model's paragraphs on periods with work outside any project, which reports no longer include."""
    store = Store(root, migrations={})
    if not period_stamps(store):
        return {}
    changes: dict[str, bytes | None] = {}
    for day in store.day_stamps("conversations"):
        if any(conversation["work"] and not conversation["project"] for conversation in read_conversations(store, day)):
            changes |= dict.fromkeys(map(period_path, periods_of(day)))
    return changes


def _find_repositories(root: Path) -> dict[str, bytes | None]:
    """Add the repository to each stored message and action, since its log may be gone. It had only a folder."""
    paths = []
    for folder in ("l3", "inbox", "hidden", "actions"):
        paths += sorted(root.glob(f"{folder}/*.jsonl"))
    places = _places(paths)
    changes: dict[str, bytes | None] = {}
    for path in paths:
        lines = []
        for line, item in _lines(path):
            if item and (place := places.get(item.project)) and (place.repository or not place.project):
                item.project = place.project
                item.repository = place.repository
                line = stored_line(item)
            lines.append(line)
        if not files.holds(path, data := b"\n".join(lines)):
            changes[path.relative_to(root).as_posix()] = data
    return changes


def _places(paths: list[Path]) -> dict[str, Place]:
    """Find the project of each folder in these files. A folder that must stay as it is gets none."""
    branches: dict[str, str] = {}
    commits: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        for _, item in _lines(path):
            if item and branches.setdefault(item.project, "") in TRUNKS and isinstance(item, Message):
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
    """Yield each line, with its item if that is from an agent's project whose repository is not known yet."""
    parse = Action.from_json if path.parent.name == "actions" else Message.from_json
    for line in path.read_bytes().split(b"\n"):
        item = None
        if b'"project"' in line:
            with suppress(ValueError, RecursionError):
                item = parse(json.loads(line))
        is_unresolved = item and item.source != "chat" and is_absolute(item.project) and not item.repository
        yield line, item if is_unresolved else None
