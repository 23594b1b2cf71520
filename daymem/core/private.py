"""Which conversations are private. The rules are plain data, since every device must come to the same ones."""

from collections.abc import Iterable
from typing import Literal, get_args

from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.project_names import project_name, shown_name

RuleKind = Literal["session", "project", "source"]
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)


class Rule(TypedDict):
    kind: RuleKind
    value: str
    private: bool  # a rule that was removed stays, so that an older copy of it cannot return
    at: float  # in Unix seconds; of two rules for one thing the later holds


def is_rule(record: object) -> bool:
    if not isinstance(record, dict) or record.get("kind") not in RULE_KINDS:
        return False
    is_typed = isinstance(record.get("value"), str) and isinstance(record.get("private"), bool)
    return is_typed and isinstance(record.get("at"), int | float)


def session_key(session: str) -> str:
    """How entries and the index name a session."""
    return files.digest(session, length=8)


def subject_of(kind: RuleKind, value: str) -> tuple[RuleKind, str]:
    return kind, value if kind == "session" else value.casefold()


class PrivateRules:
    def __init__(self, rules: Iterable[Rule] = (), renamings: tuple[str, ...] = ()) -> None:
        in_order = sorted(rules, key=lambda rule: (rule["at"], rule["private"]))
        latest = {subject_of(rule["kind"], rule["value"]): rule for rule in in_order}
        self.all = [latest[subject] for subject in sorted(latest)]
        self.active = [rule for rule in self.all if rule["private"]]
        self._subjects = {subject for subject, rule in latest.items() if rule["private"]}
        self._keys = {session_key(value) for kind, value in self._subjects if kind == "session"}
        self._renamings = renamings

    def __bool__(self) -> bool:
        return bool(self.active)

    def covers(self, session: str, project: str, source: str) -> bool:
        return bool(self) and (("session", session) in self._subjects or self.covers_place(project, source))

    def covers_keyed(self, key: str, project: str, source: str) -> bool:
        """For a unit of the index, which has a session's key, or none if it is an entry."""
        return bool(self and key) and (key in self._keys or self.covers_place(project, source))

    def covers_place(self, project: str, source: str) -> bool:
        """A project counts under its folder's name, and under the one that `projectNames` gives it."""
        names = (project_name(project), shown_name(project, self._renamings))
        return ("source", source.casefold()) in self._subjects or any(
            ("project", name.casefold()) in self._subjects for name in names
        )

    @property
    def stamp(self) -> str:
        """For whatever must be made again when they change."""
        return files.digest(sorted(self._subjects), length=6) if self else ""
