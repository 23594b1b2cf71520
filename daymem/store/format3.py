"""Format 2 to 3."""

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
from daymem.store.periods import period_path, period_stamps
from daymem.store.private import read_rules, rule_changes
from daymem.store.state import STATE_FILE, load_state, state_bytes

MOST_COMMITS = 20  # by which a project's repository is looked for
OLD_CACHE = regex(r"cache/((bookmarks|memo|chunks|refused|templates)/.*|(site-\w+|settled|catalog|git)\.json)")
MISSHAPEN_REPLY = regex("because the (?:reply held no|JSON had)")


def settle_rules_and_projects(root: Path) -> dict[str, bytes | None]:
    changes = _let_rules_catch(root) | _find_repositories(root) | _drop_paragraphs_on_chats(root)
    return changes | _remove_old_caches(root) | _forgive_failures(root)


def _remove_old_caches(root: Path) -> dict[str, bytes | None]:
    """Some hold words of the chats, and forgetting knows only today's cache."""
    return dict.fromkeys(filter(OLD_CACHE.fullmatch, files.stamp_tree(root / "cache", "cache/")))


def _forgive_failures(root: Path) -> dict[str, bytes | None]:
    """The first release counted an outage or an empty balance against a day, and one refused picture against all."""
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
            attempts.failures, attempts.error = 0, ""
    return {STATE_FILE: state_bytes(state)}


def _let_rules_catch(root: Path) -> dict[str, bytes | None]:
    """While the projects still have the names by which the rules have known them."""
    store = Store(root, migrations={})
    try:
        return rule_changes(read_catalog(store).rules.all) if read_rules(store) else {}
    except BadInput:  # whatever reads the damaged file next will say so
        return {}


def _drop_paragraphs_on_chats(root: Path) -> dict[str, bytes | None]:
    """A report held what was done outside any project, and so may a model's paragraphs on it. They are written anew."""
    store, changes = Store(root, migrations={}), dict[str, bytes | None]()
    for day in store.day_stamps("conversations") if period_stamps(store) else ():
        if any(one["work"] and not one["project"] for one in read_conversations(store, day)):
            changes |= dict.fromkeys(map(period_path, periods_of(day)))
    return changes


def _find_repositories(root: Path) -> dict[str, bytes | None]:
    """A project was known only by its folder. This reaches the talk whose log is gone."""
    paths = [path for folder in ("l3", "inbox", "hidden", "actions") for path in sorted(root.glob(f"{folder}/*.jsonl"))]
    places, changes = _places(paths), dict[str, bytes | None]()
    for path in paths:
        lines = []
        for line, one in _lines(path):
            place = places[one.project] if one else None
            if one and place and (place.repository or not place.project):
                one.project, one.repository = place.project, place.repository
                line = files.utf8(files.compact_json(one.to_json()))
            lines.append(line)
        if not files.holds(path, data := b"\n".join(lines)):
            changes[path.relative_to(root).as_posix()] = data
    return changes


def _places(paths: list[Path]) -> dict[str, Place | None]:
    branches, commits = dict[str, str](), defaultdict[str, list[str]](list)
    for path in paths:
        for _, one in _lines(path):
            if one and branches.setdefault(one.project, "") in TRUNKS and isinstance(one, Message):
                branches[one.project] = one.branch
            if isinstance(one, Action) and one.kind == "commit" and one.target:
                commits[one.project].append(one.target)
    projects, places = Projects(set(), {}), dict[str, Place | None]()
    for folder in branches:
        projects.learn_repository(folder)
    for folder, branch in branches.items():
        place = projects.place_of(folder, Clues(branch, commits=tuple(commits[folder][:MOST_COMMITS])))
        # A repository that has since been made above it is not what it was, and a rule may know it by its name.
        is_above = place.project != folder and is_within(folder, place.project) and place.checkout == place.project
        is_dropped = not place.project and not CODEX_CHAT_FOLDER.search(folder)
        places[folder] = None if is_above or is_dropped else place
    return places


def _lines(path: Path) -> Iterator[tuple[bytes, MessageOrAction | None]]:
    """Each line, with what it holds if that came from an agent's project whose repository is not known."""
    parse = Action.from_json if path.parent.name == "actions" else Message.from_json
    for line in path.read_bytes().split(b"\n"):
        one = None
        with suppress(ValueError, RecursionError):
            one = parse(json.loads(line)) if b'"project"' in line else None
        is_unsettled = one and one.source != "chat" and is_absolute(one.project) and not one.repository
        yield line, one if is_unsettled else None
