"""`daymem private`: draws the curtain before a conversation, a project or a source, or opens it again."""

import time
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.private import PrivateRules, Rule, RuleKind, subject_of
from daymem.core.project_names import project_name
from daymem.core.shapes import NOTE
from daymem.ingest.sources import SOURCES
from daymem.operations.memory import open_memory
from daymem.operations.run import refresh
from daymem.site.formats import open_index
from daymem.store.folder import Store
from daymem.store.private import adopt_rules, read_rules


class Covered(NamedTuple):
    conversations: int  # that the rule covers
    still_private: int  # those of them that are private now, under whichever rule
    unknown_days: int  # that have only a summary, with no word of its conversations


def set_private(store: Store, kind: RuleKind, value: str, private: bool) -> Covered:
    """A rule may come before the conversations that it is for."""
    value = project_name(value.strip().replace("\\", "/")) if kind == "project" else value.strip()
    sources = [source.NAME for source in SOURCES] + [NOTE]
    if not value:
        raise DaymemError(f"Name the {kind}.")
    if kind == "source" and value.lower() not in sources:
        raise DaymemError(f"There is no source {value[:60]!r}. The sources are: {', '.join(sources)}.")
    with store.lock():
        if store.joined and open_index(store.site).analyser.is_format_1:
            raise DaymemError("The diary's writer has a daymem without private conversations. Upgrade it first.")
        known = {subject_of(one["kind"], one["value"]): one for one in all_rules(store).all}
        earlier = known.get(subject_of(kind, value))
        if not private and not (earlier and earlier["private"]):
            raise DaymemError(f"No rule makes the {kind} {value[:60]!r} private. `daymem private list` shows them.")
        at = max(time.time(), earlier["at"] + 1) if earlier else time.time()  # another device's clock may be ahead
        rule = Rule(kind=kind, value=value, private=private, at=at)
        adopt_rules(store, [rule])
        refresh(store)
        return _covered(store, PrivateRules([rule | {"private": True}], store.settings.project_names))


def all_rules(store: Store) -> PrivateRules:
    """This store's, and those that its site has brought since the last run."""
    index = open_memory(store, for_person=True).index
    return PrivateRules([*read_rules(store).all, *(index.settings.get("private", ()) if index else ())])


def _covered(store: Store, rule: PrivateRules) -> Covered:
    index, rules = open_memory(store, for_person=True).diary.index(), read_rules(store)
    units = [unit for unit in index.units if rule.covers_keyed(unit.session, unit.project, unit.source)]
    still = [unit for unit in units if rules.covers_keyed(unit.session, unit.project, unit.source)]
    return Covered(len(units), len(still), sum(len(card.get("units", ())) == 1 for card in index.cards.values()))
