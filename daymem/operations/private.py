"""`daymem private`: draws the curtain before a conversation, a project or a source, or opens it again."""

import os
import time
from typing import NamedTuple

from daymem.core.conversations import Conversation
from daymem.core.errors import DaymemError
from daymem.core.folders import (
    folder_text,
    from_home,
    is_absolute,
    is_on_disk,
    is_within,
    last_name,
    spellings,
    typed_folder,
)
from daymem.core.git_facts import GIT
from daymem.core.private import PrivateRules, Rule, RuleKind, key_of_rule, key_of_value, keys_of_project, place_key
from daymem.core.project_names import NamedFolder, ProjectRef
from daymem.core.projects import possible_projects
from daymem.core.shapes import NOTE
from daymem.ingest.sources import SOURCES
from daymem.operations.memory import open_memory
from daymem.operations.run import refresh
from daymem.site.conversations import named_folders, whole_session_id
from daymem.site.index_files import formats_found
from daymem.site.privacy_filter import catch_in_site
from daymem.site.shapes import SITE_FORMAT
from daymem.store.catalog import update_catalog
from daymem.store.conversations import stored_sessions
from daymem.store.folder import Store
from daymem.store.private import adopt_rules, read_rules


class Covered(NamedTuple):
    conversations: int  # that the rule covers
    still_private: int  # those of them that are private now, under whichever rule
    unknown_days: int  # that have only a summary, with no word of its conversations


def set_private(store: Store, kind: RuleKind, value: str, private: bool) -> Covered:
    """A rule may come before the conversations that it is for."""
    value, sources = value.strip(), [source.NAME for source in SOURCES] + [NOTE, GIT]
    if not value:
        raise DaymemError(f"Name the {kind}.")
    if kind == "source" and value.lower() not in sources:
        raise DaymemError(f"There is no source {value[:60]!r}. The sources are: {', '.join(sources)}.")
    with store.lock():
        if store.joined and max(formats_found(store.site), default=SITE_FORMAT) < SITE_FORMAT:
            raise DaymemError("The diary's writer has an older daymem, which would lose this rule. Upgrade it first.")
        return _add(store, kind, value) if private else _lift(store, kind, value)


def _add(store: Store, kind: RuleKind, value: str) -> Covered:
    rule = Rule(kind=kind, value=value, private=True, at=time.time())
    if kind == "session":
        rule["value"] = _whole_id(store, value)
    elif kind == "project":
        rule["value"], rule["places"] = _project_value(store, value)
    while any(one["at"] == rule["at"] for one in all_rules(store).all):  # a clock may stand still
        rule["at"] += 1
    # A joined device's store lacks the other devices' sessions, and the rule must hold for those at once too.
    adopt_rules(store, _caught_in_site(store, rule).all if store.joined else [rule])
    refresh(store)
    return _covered(store, [one for one in read_rules(store).active if one["at"] == rule["at"]])


def _lift(store: Store, kind: RuleKind, value: str) -> Covered:
    refresh(store)
    rules = [one for one in all_rules(store).active if one["kind"] == kind]
    if kind == "session":
        value = whole_session_id(value, [one["value"] for one in rules])
    if not (lifted := _rules_named(store, kind, rules, value)):
        if others := _rules_covering(store, kind, value):
            raise DaymemError(f"{value[:60]!r} has no rule of its own. It is private by the rule for {others}.")
        raise DaymemError(f"No rule makes the {kind} {value[:60]!r} private. `daymem private list` shows them.")
    adopt_rules(store, [one | {"private": False} for one in lifted])
    refresh(store)
    return _covered(store, lifted)


def _rules_named(store: Store, kind: RuleKind, rules: list[Rule], value: str) -> list[Rule]:
    """By what `private list` shows. A project's name and its folder stand for each other if no other has that name."""
    named = [one for one in rules if one["value"] == value or key_of_rule(one) == key_of_value(kind, value)]
    if named or kind != "project":
        return named
    typed, _ = _project_value(store, value)
    if named := [one for one in rules if key_of_rule(one) == place_key(typed)]:
        return named
    name = last_name(typed).casefold()
    bearers = {row.name for row in _folders_in_site(store) if last_name(row.folder).casefold() == name}
    named = [one for one in rules if last_name(one["value"]).casefold() == name]
    is_only_one = len(bearers) == 1 and len(set(map(key_of_rule, named))) == 1
    return named if is_only_one and is_absolute(named[0]["value"]) != is_absolute(typed) else []


def _rules_covering(store: Store, kind: RuleKind, value: str) -> str:
    """Those that have caught a session that a rule for this value would catch."""
    conversations = _conversations_in_site(store)
    if kind == "session":
        value = whole_session_id(value, (one["session"] for one in conversations))
    trial = Rule(kind=kind, value=_project_value(store, value)[0] if kind == "project" else value, private=True, at=0)
    caught = _caught_in_site(store, trial)
    meant = [one for one in conversations if caught.covers(one["session"], "", "")]
    covering = []
    for rule in all_rules(store).active:
        alone = PrivateRules([rule])
        if any(alone.covers(one["session"], one["project"], one["source"]) for one in meant):
            covering.append(f"--{rule['kind']} {rule['value']}")
    return ", ".join(dict.fromkeys(covering))


def _whole_id(store: Store, typed: str) -> str:
    sessions = {one["session"] for one in _conversations_in_site(store)}
    if typed not in sessions:
        refresh(store)
        sessions |= stored_sessions(store)
    return whole_session_id(typed, sessions)


def _project_value(store: Store, typed: str) -> tuple[str, list[str]]:
    """A name stays as it is. A folder is made whole. The top of a repository comes with that one's keys."""
    text, table = folder_text(typed), _folders_in_site(store)
    is_path = is_absolute(text) or text in (".", "..") or ("/" in text and is_on_disk(typed_folder(text)))
    if not is_path or text.casefold() in (row.name.casefold() for row in table):
        return text, []
    folder = typed_folder(text)
    real = spellings(folder)[-1]
    known = [*update_catalog(store).projects, *(ProjectRef(row.folder) for row in table)]
    has_projects = any(is_within(from_home(one.folder), from_home(folder)) for one in known)
    if not has_projects and not is_on_disk(folder):
        # Perhaps it is spelt as on another device. Then its name says which project is meant.
        is_named = any(last_name(one.folder).casefold() == last_name(folder).casefold() for one in known)
        return last_name(folder) if is_named else from_home(folder), []
    tops = [one for one in possible_projects(real)[:1] if one.repository and os.path.exists(f"{real}/.git")]
    return from_home(real), sorted({place_key(folder), *(key for one in tops for key in keys_of_project(one))})


def _caught_in_site(store: Store, rule: Rule) -> PrivateRules:
    rules = PrivateRules([rule])
    if index := open_memory(store, for_person=True).index:
        catch_in_site(rules, index)
    return rules


def _folders_in_site(store: Store) -> list[NamedFolder]:
    index = open_memory(store, for_person=True).index
    return named_folders(index.read_work()) if index else []


def _conversations_in_site(store: Store) -> list[Conversation]:
    index = open_memory(store, for_person=True).index
    return [*index.conversations()] if index else []


def all_rules(store: Store) -> PrivateRules:
    """This store's, and those that its site has brought since the last run."""
    index = open_memory(store, for_person=True).index
    return PrivateRules([*read_rules(store).all, *(index.settings.get("private", ()) if index else ())])


def _covered(store: Store, rules: list[Rule]) -> Covered:
    index, these, every = open_memory(store, for_person=True).diary.index(), PrivateRules(rules), read_rules(store)
    units = [unit for unit in index.units if these.covers_keyed(unit.session, unit.project, unit.source)]
    units = [unit for unit in units if unit.source != GIT] or units  # commits go with them, and are no conversations
    still = [unit for unit in units if every.covers_keyed(unit.session, unit.project, unit.source)]
    return Covered(len(units), len(still), sum(len(card.get("units", ())) == 1 for card in index.cards.values()))
