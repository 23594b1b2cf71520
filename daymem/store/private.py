"""`private.json`: the rules that keep conversations from agents."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.conversations import Conversation, project_ref
from daymem.core.errors import BadInput
from daymem.core.folders import home_of, is_within, last_name, seen_from
from daymem.core.patterns import regex
from daymem.core.private import (
    Label,
    PrivateRules,
    Rule,
    caught_as,
    is_rule,
    keys_of_folder,
    keys_of_project,
    label_of_conversation,
    place_key,
    session_key,
)
from daymem.core.shapes import Action, MessageOrAction
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.store.messages import DayLog

PRIVATE_FILE = "private.json"
PATH_IN_COMMAND = regex(r"""(?<![\w.:/\\])(?:~|\.\.|[A-Za-z]:)?[/\\][^\s"';|&<>()]+""")


def read_rules(store: Store) -> PrivateRules:
    """A damaged file is an error: to go on without it would lift the curtain."""
    path = store.root / PRIVATE_FILE
    rules = files.read_json(path, [])
    if not isinstance(rules, list) or not all(map(is_rule, rules)):
        raise BadInput(f'{path} must hold a list of {{"kind", "value", "private", "at"}}. Mend it.')
    return PrivateRules(rules)


def rule_changes(rules: Iterable[Rule]) -> dict[str, bytes | None]:
    merged = PrivateRules(rules).all
    return {PRIVATE_FILE: files.pretty_json(merged)} if merged else {}


def adopt_rules(store: Store, arrived: Iterable[Rule]) -> None:
    with store.lock():
        store.commit(rule_changes([*read_rules(store).all, *filter(is_rule, arrived)]))


def labels_of(items: Sequence[MessageOrAction], conversations: Iterable[Conversation] = ()) -> set[Label]:
    """A conversation stands for its messages once retention has dropped them."""
    rows = {(_session_of(one), one.source, one.project_ref, one.folder, _folders_named(one)) for one in items}
    labels = {
        Label(session_key(session), source, project, folder, tuple(key for one in named for key in keys_of_folder(one)))
        for session, source, project, folder, named in rows
    }
    for one in items:
        if isinstance(one, Action) and one.git and "places" in one.git:
            labels.add(Label(session_key(one.session), one.source, one.project_ref, "", tuple(one.git["places"])))
    return labels | set(map(label_of_conversation, conversations))


def _session_of(one: MessageOrAction) -> str:
    return caught_as(one.session, one.id) if one.project else one.session


def _folders_named(one: MessageOrAction) -> tuple[str, ...]:
    """As in `cat ~/family/will.md`. Its own project is left to its label."""
    if not isinstance(one, Action) or one.kind != "command" or not one.folder:
        return ()
    paths = (seen_from(one.folder, path) for path in PATH_IN_COMMAND.findall(one.target))
    return tuple(path for path in paths if home_of(path) not in ("", path) and not is_within(path, one.project))


def with_visits(conversation: Conversation, log: "DayLog") -> Conversation:
    """Before retention drops a day's messages and actions, which alone show where else a session has been."""
    keys = set(conversation.get("visited", ()))
    for label in labels_of([one for one in log.everything if one.session == conversation["session"]]):
        keys.update(label.visited)
        if label.project != project_ref(conversation):
            keys |= {*keys_of_project(label.project), place_key(last_name(label.project.folder))}
        if label.folder != label.project.folder:
            keys |= keys_of_folder(label.folder) - keys_of_folder(label.project.folder)
    return conversation | {"visited": sorted(keys)} if keys else conversation


def private_sessions(rules: PrivateRules, log: "DayLog", conversations: Iterable[Conversation] = ()) -> set[str]:
    """A session is private as a whole. `store/catalog.py` has let the rules catch theirs."""
    if not rules:
        return set()
    rows = {(one.session, caught_as(one.session, one.id), one.source) for one in log.everything}
    rows |= {(one["session"], caught_as(one["session"], one["message"]), one["source"]) for one in conversations}
    return {session for session, name, source in rows if rules.covers(name, "", source)}
