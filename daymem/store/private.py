"""`private.json`: the rules that keep conversations from agents."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from daymem.core import files, private
from daymem.core.conversations import Conversation, project_ref
from daymem.core.folders import home_of, is_within, last_name, seen_from
from daymem.core.patterns import regex
from daymem.core.private import Label, PrivateRules, Rule
from daymem.core.shapes import Action, MessageOrAction
from daymem.store.folder import FileChanges, Store

if TYPE_CHECKING:
    from daymem.store.messages import DayLog

PRIVATE_FILE = "private.json"
PATH_IN_COMMAND = regex(r"""(?<![\w.:/\\])(?:~|\.\.|[A-Za-z]:)?[/\\][^\s"';|&<>()]+""")


def read_rules(store: Store) -> PrivateRules:
    """Read the store's rules. A damaged file is an error, since going on without it would show what is private."""
    path = store.root / PRIVATE_FILE
    error = f'{path} must hold a list of {{"kind", "value", "private", "at"}}. Mend it.'
    return PrivateRules(files.read_checked(path, list[Rule], [], error))


def rule_changes(rules: Iterable[Rule]) -> FileChanges:
    merged = PrivateRules(rules).all
    return {PRIVATE_FILE: files.pretty_json(merged)} if merged else {}


def adopt_rules(store: Store, arrived: Iterable[Rule]) -> None:
    """Merge rules into the store's. Misshapen ones are passed over."""
    valid = [rule for rule in arrived if files.has_shape(rule, Rule)]
    with store.lock():
        store.commit(rule_changes(read_rules(store).all + valid))


def labels_of(items: Sequence[MessageOrAction], conversations: Iterable[Conversation] = ()) -> set[Label]:
    """Return what the rules look at. A conversation stands for its messages once retention has dropped them."""
    labels = set(map(private.label_of_conversation, conversations))
    distinct = set()  # most items are alike, and need to be hashed only once
    for item in items:
        session = private.caught_as(item.session, item.id) if item.project else item.session
        distinct.add((session, item.source, item.project_ref, item.folder, _paths_in_command(item)))
        if isinstance(item, Action) and item.git and "places" in item.git:
            places = tuple(item.git["places"])
            labels.add(Label(private.session_key(item.session), item.source, item.project_ref, "", places))
    for session, source, project, folder, paths in distinct:
        visited: list[str] = []
        for path in paths:
            visited += private.keys_of_folder(path)
        labels.add(Label(private.session_key(session), source, project, folder, tuple(visited)))
    return labels


def _paths_in_command(item: MessageOrAction) -> tuple[str, ...]:
    """Return the paths that a command names in a home folder and outside its project, as in `cat ~/will.md`."""
    if not isinstance(item, Action) or item.kind != "command" or not item.folder:
        return ()
    paths = (seen_from(item.folder, path) for path in PATH_IN_COMMAND.findall(item.target))
    return tuple(path for path in paths if home_of(path) not in ("", path) and not is_within(path, item.project))


def with_visits(conversation: Conversation, log: "DayLog") -> Conversation:
    """Add the other places that the session touched. Call it before retention drops the actions that show them."""
    keys = set(conversation.get("visited", ()))
    for label in labels_of([item for item in log.everything if item.session == conversation["session"]]):
        keys.update(label.visited)
        if label.project != project_ref(conversation):
            keys |= {*private.keys_of_project(label.project), private.place_key(last_name(label.project.folder))}
        if label.folder != label.project.folder:
            keys |= private.keys_of_folder(label.folder) - private.keys_of_folder(label.project.folder)
    return conversation | {"visited": sorted(keys)} if keys else conversation


def private_sessions(rules: PrivateRules, log: "DayLog", conversations: Iterable[Conversation] = ()) -> set[str]:
    """Return a day's private sessions. The rules must have caught them already, which `store/catalog.py` sees to."""
    if not rules:
        return set()
    rows = {(item.session, private.caught_as(item.session, item.id), item.source) for item in log.everything}
    for conversation in conversations:
        session = conversation["session"]
        rows.add((session, private.caught_as(session, conversation["message"]), conversation["source"]))
    return {session for session, name, source in rows if rules.covers(name, "", source)}
