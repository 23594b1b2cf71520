"""Which conversations are private. The rules are plain data, since every device must come to the same ones.

A rule keeps the hashes of all that it has caught. Whatever is later renamed, moved, read again or forgotten, those stay
private until the person lifts that rule.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal, NamedTuple, NotRequired, get_args

from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.checking import has_shape
from daymem.core.conversations import Conversation, project_ref
from daymem.core.folders import enclosing, from_home, is_absolute, is_within, last_name, spellings
from daymem.core.project_names import ProjectNames, ProjectRef
from daymem.core.repositories import Repository
from daymem.core.shapes import MessageOrAction

RuleKind = Literal["session", "project", "source"]
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)


class Rule(TypedDict):
    kind: RuleKind
    value: str  # of a project: its name, or a folder, which stands for all below it too
    private: bool  # a rule that was lifted stays, so that an older copy of it cannot return
    at: float  # when it was added, in Unix seconds. To lift one rule does not lift its like from another time
    key: NotRequired[str]  # of its value, once a word in that has been forgotten
    sessions: NotRequired[list[str]]  # the keys of those that it has caught
    places: NotRequired[list[str]]  # and of the folders and repositories


class Label(NamedTuple):
    """All that a rule looks at in a message, an action or a conversation."""

    session: str  # its key
    source: str
    project: ProjectRef
    folder: str
    visited: tuple[str, ...] = ()  # the keys of other places: those that a command names, or that retention has left


def is_rule(record: object) -> bool:
    return has_shape(record, Rule)


def session_key(session: str) -> str:
    """How rules, entries and the index name a session."""
    return files.digest(session, length=8)


def caught_as(session: str, message: str) -> str:
    """All plain chats that name no session share the empty one, over all days. So each message stands for itself."""
    return session or f"\0{message}"


def place_key(text: str) -> str:
    """Of a name, a folder, a remote or a first commit."""
    return files.digest(from_home(text).casefold(), length=12)


def key_of_value(kind: RuleKind, value: str) -> str:
    return session_key(value) if kind == "session" else place_key(value)


def key_of_rule(rule: Rule) -> str:
    return rule.get("key") or key_of_value(rule["kind"], rule["value"])


def keys_of_project(ref: ProjectRef) -> set[str]:
    """A first commit counts only without a remote, since projects from one template share theirs."""
    remote, first_commit = Repository.parse(ref.repository)
    return {place_key(one) for one in (ref.folder, remote or first_commit) if one}


def label_of_conversation(one: Conversation) -> Label:
    key = session_key(caught_as(one["session"], one["message"]))
    return Label(key, one["source"], project_ref(one), "", tuple(one.get("visited", ())))


def origins_of(items: Iterable[MessageOrAction], conversations: Iterable[Conversation]) -> dict[str, list[str]]:
    """By session, those that it continues, all as keys."""
    links = [(one.session, one.continues) for one in items if one.continues]
    links += [(one["session"], one["continues"]) for one in conversations if "continues" in one]
    origins: defaultdict[str, list[str]] = defaultdict(list)
    for session, earlier in links:
        origins[session_key(session)] += earlier
    return dict(origins)


def keys_of_folder(folder: str) -> set[str]:
    return {place_key(above) for spelling in spellings(folder) for above in enclosing(spelling)}


class PrivateRules:
    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        merged: dict[tuple[str, str, float], Rule] = {}
        for rule in rules:
            identity = rule["kind"], key_of_rule(rule), rule["at"]
            merged[identity] = _both(merged.get(identity, rule), rule)
        self._caught = [_Caught(merged[identity]) for identity in sorted(merged)]
        self._active = [one for one in self._caught if one.rule["private"]]
        self._covers_place = cache(self._is_private_place)  # a search asks for every unit of the index

    def __bool__(self) -> bool:
        return bool(self._active)

    @property
    def all(self) -> list[Rule]:
        return [one.as_rule() for one in self._caught]

    @property
    def active(self) -> list[Rule]:
        return [one.as_rule() for one in self._active]

    @property
    def listed(self) -> list[tuple[RuleKind, str]]:
        """The kind and value of each, once, however often it was added."""
        return sorted(
            {(one.rule["kind"], one.key): (one.rule["kind"], one.rule["value"]) for one in self._active}.values()
        )

    def covers(self, session: str, project: str, source: str) -> bool:
        """`project` is a name. By that, a reader of the site knows what a rule has yet to catch."""
        return bool(self) and self._covers(session_key(session), project, source)

    def covers_keyed(self, key: str, project: str, source: str) -> bool:
        """For a unit of the index, which has a session's key, or none if it is an entry."""
        return bool(self and key) and self._covers(key, project, source)

    def _covers(self, key: str, project: str, source: str) -> bool:
        return any(key in one.sessions for one in self._active) or self._covers_place(project, source)

    def _is_private_place(self, project: str, source: str) -> bool:
        return any(one.names(project, source) for one in self._active)

    def catch(self, labels: Iterable[Label], names: ProjectNames) -> None:
        for label in labels if self else ():
            for one in self._active:
                one.catch(label, names)

    def catch_continuations(self, of_days: Iterable[Mapping[str, Iterable[str]]]) -> None:
        """Each has, by session, those that it was forked from or goes on with."""
        origins: defaultdict[str, set[str]] = defaultdict(set)
        for of_day in of_days if self else ():
            for session, earlier in of_day.items():
                origins[session].update(earlier)
        for one in self._active:
            while later := {key for key in origins.keys() - one.sessions if one.sessions.intersection(origins[key])}:
                one.sessions |= later

    @property
    def stamp(self) -> str:
        """For whatever must be looked at again when they change. One more session of a private project does not."""
        reach = [(one.rule["kind"], one.key, one.rule["at"], sorted(one.places)) for one in self._active]
        return files.digest(reach, length=6) if self else ""


class _Caught:
    """One rule, with what it has caught as sets."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.key = rule, key_of_rule(rule)
        self.sessions, self.places = set(rule.get("sessions", ())), set(rule.get("places", ()))
        if rule["kind"] == "session":
            self.sessions.add(self.key)

    def as_rule(self) -> Rule:
        old = self.rule
        rule = Rule(kind=old["kind"], value=old["value"], private=old["private"], at=old["at"])
        if "key" in old:
            rule["key"] = old["key"]
        if old["private"] and self.sessions - {self.key}:
            rule["sessions"] = sorted(self.sessions - {self.key})
        if old["private"] and self.places:
            rule["places"] = sorted(self.places)
        return rule

    def names(self, project: str, source: str) -> bool:
        named = {"project": project, "source": source}.get(self.rule["kind"])
        return bool(named and place_key(named) == self.key)

    def catch(self, label: Label, names: ProjectNames) -> None:
        if self.rule["kind"] != "project":
            is_caught = self.names("", label.source)
        elif is_caught := self._is_its_project(names.now(label.project), names):
            for ref in names.same_project(label.project):
                self.places |= keys_of_project(ref)
        else:
            has_visited = any(key == self.key or key in self.places for key in label.visited)
            is_caught = has_visited or self._has_folder(label.folder, label.project)
        if is_caught:
            self.sessions.add(label.session)

    def _is_its_project(self, ref: ProjectRef, names: ProjectNames) -> bool:
        first_commit = Repository.parse(ref.repository).first_commit
        is_known = bool(self.places & {*keys_of_project(ref), place_key(first_commit)})
        is_named = self.key in map(place_key, names.every_name(ref))
        return bool(ref.folder) and (is_known or is_named or self._has_folder(ref.folder, ref))

    def _has_folder(self, folder: str, project: ProjectRef) -> bool:
        """A folder that the person named has all below it. One that was caught, or a name, stops at a repository."""
        for above in (one for path in spellings(folder) if is_absolute(path) for one in enclosing(path)):
            is_in_reach = not project.repository or is_within(above, project.folder) or above == folder
            if place_key(above) == self.key or (is_in_reach and place_key(above) in self.places):
                return True
            if not project.repository and place_key(last_name(above)) == self.key:
                return True
        return False


def _both(one: Rule, other: Rule) -> Rule:
    """Two copies of one rule."""
    both = max(one, other, key=lambda rule: ("key" in rule, rule["value"].count("…"))).copy()  # the one that hides more
    both["private"] = one["private"] and other["private"]
    both["sessions"] = [*one.get("sessions", ()), *other.get("sessions", ())]
    both["places"] = [*one.get("places", ()), *other.get("places", ())]
    return both
