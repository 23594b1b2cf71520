"""`private.json`: the rules that keep conversations from agents."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.conversations import Conversation, project_ref
from daymem.core.errors import BadInput
from daymem.core.private import Label, PrivateRules, Rule, is_rule, session_key
from daymem.core.project_names import ProjectRef
from daymem.core.shapes import Happening, Message
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.store.messages import DayLog

PRIVATE_FILE = "private.json"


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


def labels_of(happenings: Iterable[Happening], conversations: Iterable[Conversation] = ()) -> set[Label]:
    """A conversation stands for its messages once retention has dropped them."""
    rows = {(one.session, one.source, ProjectRef(one.project, one.repository), one.folder) for one in happenings}
    rows |= {(one["session"], one["source"], project_ref(one), "") for one in conversations}
    return {Label(session_key(session), source, project, folder) for session, source, project, folder in rows}


def origins_of(messages: Iterable[Message], conversations: Iterable[Conversation]) -> dict[str, list[str]]:
    """By session, those that it continues, all as keys."""
    links = [(one.session, one.continues) for one in messages if one.continues]
    links += [(one["session"], one["continues"]) for one in conversations if "continues" in one]
    origins: defaultdict[str, list[str]] = defaultdict(list)
    for session, earlier in links:
        origins[session_key(session)] += earlier
    return dict(origins)


def private_sessions(rules: PrivateRules, log: "DayLog", conversations: Iterable[Conversation] = ()) -> set[str]:
    """A session is private as a whole. `store/catalog.py` has let the rules catch theirs."""
    if not rules:
        return set()
    sessions = {(one.session, one.source) for one in log.everything}
    sessions |= {(one["session"], one["source"]) for one in conversations}
    return {session for session, source in sessions if rules.covers(session, "", source)}
