"""Which conversations are private. The rules are plain data, since every device must reach the same answer.

A rule "catches" the sessions and places that match it, and keeps their hashes. Whatever is later renamed, moved, read
again or forgotten, those stay private until the person lifts that rule.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, product
from typing import Literal, NamedTuple, NotRequired, TypedDict, get_args

from daymem.core import files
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
    at: float  # when it was added, in Unix seconds. The same value added at another time is another rule
    key: NotRequired[str]  # the hash of the original value, once a word in that has been forgotten
    sessions: NotRequired[list[str]]  # the keys of the sessions that it has caught
    places: NotRequired[list[str]]  # the keys of the folders and repositories that it has caught


class Label(NamedTuple):
    """All that a rule looks at in a message, an action or a conversation."""

    session: str  # its key
    source: str
    project: ProjectRef
    folder: str
    visited: tuple[str, ...] = ()  # the keys of other places that it touched, such as the paths in a command


def session_key(session: str) -> str:
    """Return the hash by which rules, entries and the index name a session."""
    return files.digest(session, length=8)


def caught_as(session: str, message: str) -> str:
    """Name a message's session for the rules. Chats that name none share the empty one, so each message is its own."""
    return session or f"\0{message}"


def place_key(text: str) -> str:
    """Return the hash of a project's name, a folder, a remote or a first commit."""
    return files.digest(from_home(text).casefold(), length=12)


def key_of_value(kind: RuleKind, value: str) -> str:
    return session_key(value) if kind == "session" else place_key(value)


def key_of_rule(rule: Rule) -> str:
    return rule.get("key") or key_of_value(rule["kind"], rule["value"])


def keys_of_project(project: ProjectRef) -> set[str]:
    """Hash a project's folder and repository. Projects from one template share a first commit, so a remote wins."""
    remote, first_commit = Repository.parse(project.repository)
    return {place_key(place) for place in (project.folder, remote or first_commit) if place}


def label_of_conversation(conversation: Conversation) -> Label:
    key = session_key(caught_as(conversation["session"], conversation["message"]))
    return Label(key, conversation["source"], project_ref(conversation), "", tuple(conversation.get("visited", ())))


def origins_of(items: Iterable[MessageOrAction], conversations: Iterable[Conversation]) -> dict[str, list[str]]:
    """Map the key of each fork or resumed session to the keys of the sessions that it continues."""
    origins: dict[str, list[str]] = {}
    for item in items:
        if item.continues:
            origins.setdefault(session_key(item.session), []).extend(item.continues)
    for conversation in conversations:
        if "continues" in conversation:
            origins.setdefault(session_key(conversation["session"]), []).extend(conversation["continues"])
    return origins


def keys_of_folder(folder: str) -> set[str]:
    """Hash a folder and every folder above it, in each of its spellings."""
    return set(map(place_key, chain.from_iterable(map(enclosing, spellings(folder)))))


class PrivateRules:
    """A set of rules, in which copies of one rule are merged. It is true if any rule is in force."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        matchers: dict[tuple[str, str, float], _Matcher] = {}
        for rule in rules:
            matchers.setdefault((rule["kind"], key_of_rule(rule), rule["at"]), _Matcher(rule)).merge(rule)
        self._matchers = [matchers[identity] for identity in sorted(matchers)]
        self._active = [matcher for matcher in self._matchers if matcher.rule["private"]]
        # A search asks for every unit of the index.
        self._covers_name = cache(lambda *names: any(matcher.matches_name(*names) for matcher in self._active))

    def __bool__(self) -> bool:
        return bool(self._active)

    @property
    def all(self) -> list[Rule]:
        return [matcher.as_rule() for matcher in self._matchers]

    @property
    def active(self) -> list[Rule]:
        return [matcher.as_rule() for matcher in self._active]

    @property
    def listed(self) -> list[tuple[RuleKind, str]]:
        """The kind and value of each rule in force, once, however often it was added."""
        listed = {(rule["kind"], key_of_rule(rule)): (rule["kind"], rule["value"]) for rule in self.active}
        return sorted(listed.values())

    def covers(self, session: str, project: str, source: str) -> bool:
        """Whether a session is private. The project's name lets a reader apply a rule that has not caught it yet."""
        return bool(self) and self.covers_keyed(session_key(session), project, source)

    def covers_keyed(self, key: str, project: str, source: str) -> bool:
        """Like `covers`, for a session's key. A day's entry has no key in the index, and is never covered."""
        if not (self and key):
            return False
        return any(key in matcher.sessions for matcher in self._active) or self._covers_name(project, source)

    def catch(self, labels: Iterable[Label], names: ProjectNames) -> None:
        """Let each rule keep the sessions and places among these that match it."""
        if self:
            for label, matcher in product(labels, self._active):
                matcher.catch(label, names)

    def catch_continuations(self, origins_by_day: Iterable[Mapping[str, Iterable[str]]]) -> None:
        """Let each rule keep the forks and continuations of its sessions. It takes `origins_of` for every day."""
        if not self:
            return
        origins: defaultdict[str, set[str]] = defaultdict(set)
        for origins_of_day in origins_by_day:
            for session, earlier in origins_of_day.items():
                origins[session].update(earlier)
        for matcher in self._active:
            caught = matcher.sessions
            while later := {key for key in origins.keys() - caught if caught & origins[key]}:
                caught.update(later)

    @property
    def stamp(self) -> str:
        """A hash that changes with the rules and their places, but not with one more session of a private project."""
        if not self:
            return ""
        reach = [(rule["kind"], key_of_rule(rule), rule["at"], rule.get("places", [])) for rule in self.active]
        return files.digest(reach, length=6)


class _Matcher:
    """One rule, with the sessions and places that it has caught as sets."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.key = key_of_rule(rule)
        self.sessions = {self.key} if rule["kind"] == "session" else set()
        self.places: set[str] = set()

    def merge(self, copy: Rule) -> None:
        """Take in a copy of the rule. Of the two values, the one from which more has been forgotten stays."""
        kept = max(self.rule, copy, key=lambda rule: ("key" in rule, rule["value"].count("…")))
        self.rule = kept | {"private": self.rule["private"] and copy["private"]}
        self.sessions.update(copy.get("sessions", ()))
        self.places.update(copy.get("places", ()))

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

    def matches_name(self, project: str, source: str) -> bool:
        name = {"project": project, "source": source}.get(self.rule["kind"])
        return bool(name and place_key(name) == self.key)

    def catch(self, label: Label, names: ProjectNames) -> None:
        if self.rule["kind"] != "project":
            is_caught = self.matches_name("", label.source)
        elif self._matches_project(names.now(label.project), names):
            is_caught = True
            for project in names.same_project(label.project):
                self.places |= keys_of_project(project)
        else:
            has_visited = any(key == self.key or key in self.places for key in label.visited)
            is_caught = has_visited or self._matches_folder(label.folder, label.project)
        if is_caught:
            self.sessions.add(label.session)

    def _matches_project(self, project: ProjectRef, names: ProjectNames) -> bool:
        first_commit = Repository.parse(project.repository).first_commit
        is_known = bool(self.places & {*keys_of_project(project), place_key(first_commit)})
        is_named = self.key in map(place_key, names.every_name(project))
        return bool(project.folder) and (is_known or is_named or self._matches_folder(project.folder, project))

    def _matches_folder(self, folder: str, project: ProjectRef) -> bool:
        """A folder that the person named covers all below it. A caught folder, or a name, stops at a repository."""
        for spelling in filter(is_absolute, spellings(folder)):
            for above in enclosing(spelling):
                is_in_reach = not project.repository or is_within(above, project.folder) or above == folder
                if place_key(above) == self.key or (is_in_reach and place_key(above) in self.places):
                    return True
                if not project.repository and place_key(last_name(above)) == self.key:
                    return True
        return False
