"""`private.json`: the rules that keep conversations from agents."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from daymem.core import files
from daymem.core.conversations import Conversation
from daymem.core.errors import BadInput
from daymem.core.private import PrivateRules, Rule, is_rule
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
    return PrivateRules(rules, store.settings.project_names if rules else ())


def adopt_rules(store: Store, arrived: Iterable[Rule]) -> None:
    with store.lock():
        if rules := PrivateRules([*read_rules(store).all, *filter(is_rule, arrived)]).all:
            store.write(PRIVATE_FILE, files.pretty_json(rules))


def private_sessions(rules: PrivateRules, log: "DayLog", conversations: Iterable[Conversation] = ()) -> set[str]:
    """A session is private as a whole. Its conversation stands for it once retention has dropped its messages."""
    if not rules:
        return set()
    labels = {(one.session, one.project, one.source) for one in log.everything}
    labels |= {(one["session"], one["project"], one["source"]) for one in conversations}
    return {session for session, project, source in labels if rules.covers(session, project, source)}
