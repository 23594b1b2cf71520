"""`forgotten.json`: what must not come back, as hashes. It never holds the text."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.conversations import Conversation, start_and_end
from daymem.core.days import Clock
from daymem.core.errors import BadInput
from daymem.core.folders import last_name
from daymem.core.project_names import ProjectRef
from daymem.core.repositories import Repository
from daymem.core.shapes import Message, MessageOrAction
from daymem.core.visible_text import as_seen, readings
from daymem.store.folder import Store

TOMBSTONES_FILE = "forgotten.json"
GAP = "…"  # in place of a folder's name


def message_mark(one: MessageOrAction) -> str:
    return mark_of(one.id, one.time)


def mark_of(identity: str, time: datetime) -> str:
    return files.digest(identity, round(time.timestamp()))


def title_mark(message: Message) -> str:
    return files.digest(message.session, message.title)


def writing_mark(day: str, text: str) -> str:
    return f"{day} {files.digest(day, text.strip())}"


@lru_cache(maxsize=2**16)  # most calls are for single characters, in every text
def _salted(salt: str, text: str) -> str:
    return hashlib.blake2b(files.utf8(salt + text), digest_size=16).hexdigest()


class ForgottenSession(TypedDict):
    hash: str
    until: float


ForgottenSpan = TypedDict("ForgottenSpan", {"from": float, "until": float})


ForgottenPart = TypedDict("ForgottenPart", {"hash": str, "from": float, "until": float})


class ForgottenPhrase(TypedDict):
    salt: str
    hash: str
    hint: str  # one byte of the first character's hash, which lets a reader skip nearly every position of a text
    length: int
    until: float


@dataclass
class Tombstones:
    """Sessions, spans and phrases reach up to the moment of forgetting (`until`); later talk is new."""

    messages: set[str] = field(default_factory=set)  # and actions
    titles: set[str] = field(default_factory=set)
    writings: set[str] = field(default_factory=set)  # the title, summary and events of a day that was forgotten whole
    sessions: list[ForgottenSession] = field(default_factory=list)
    phrases: list[ForgottenPhrase] = field(default_factory=list)
    # Where in which session something went, so that a summary of it is known in a store that has only the summary.
    parts: list[ForgottenPart] = field(default_factory=list)
    zones: set[str] = field(default_factory=set)  # in which times with no offset were read, and their ids made
    # The rest are one store's own. In another, they would stand for things that nobody was shown.
    spans: list[ForgottenSpan] = field(default_factory=list)  # forgotten days, which logs do not fill again
    refused: set[str] = field(default_factory=set)  # the marks of what logs have offered and was kept out
    emptied: set[str] = field(default_factory=set)  # days that forgetting left with nothing
    expired: set[str] = field(default_factory=set)  # days whose level 3 this store's retention has dropped
    inherited: set[str] = field(
        default_factory=set
    )  # days whose entry tells of talk that is not here, as after a merge

    @property
    def summary_only(self) -> set[str]:
        """The days whose entry and conversations cannot be made again."""
        return self.expired | self.inherited

    @property
    def forgets_anything(self) -> bool:
        return bool(self.spans or self.of_things_said().to_json())

    def shared(self) -> "Tombstones":
        """What other stores are told. It names things, and never a span of time."""
        return replace(self, spans=[], refused=set(), emptied=set(), expired=set(), inherited=set())

    def of_things_said(self) -> "Tombstones":
        """What a joined device tells the writer."""
        return replace(self.shared(), zones=set())

    def unknown_to(self, other: "Tombstones") -> "Tombstones":
        news = Tombstones()
        for name, items in vars(self.shared()).items():
            known = getattr(other, name)
            setattr(news, name, items - known if isinstance(items, set) else [one for one in items if one not in known])
        return news

    def add_items(self, going: Iterable[MessageOrAction]) -> None:
        times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        for one in going:
            self.messages.add(message_mark(one))
            times[one.session, one.day].append(one.time.timestamp())
        for (session, _), moments in times.items():
            self.add_part(session, min(moments), max(moments))

    def add_part(self, session: str, start: float, end: float) -> None:
        self.parts.append({"hash": files.digest(session), "from": start, "until": end})

    def add_phrase(self, text: str, until: float) -> None:
        phrase, salt = as_seen(text), os.urandom(8).hex()
        hint = _salted(salt, phrase[0])[:2]
        self.phrases.append(
            ForgottenPhrase(salt=salt, hash=_salted(salt, phrase), hint=hint, length=len(phrase), until=until)
        )

    def covers(self, message: MessageOrAction) -> bool:
        moment = message.moment
        return (
            (bool(self.messages) and message_mark(message) in self.messages)
            or any(moment <= one["until"] and one["hash"] == files.digest(message.session) for one in self.sessions)
            or self.holds_phrase(message.text, moment)
        )

    def keeps_out_of_logs(self, one: MessageOrAction) -> bool:
        """Beyond what it `covers`. A better reader, or another log, may offer more of a forgotten day."""
        is_in_span = not one.is_note and any(span["from"] <= one.moment <= span["until"] for span in self.spans)
        return is_in_span or self.has_refused(one)

    def has_refused(self, one: MessageOrAction) -> bool:
        return bool(self.refused) and message_mark(one) in self.refused

    def covers_conversation(self, conversation: Conversation) -> bool:
        """Whether something that it was made from is forgotten."""
        start, end = start_and_end(conversation)
        session = files.digest(conversation["session"])
        stretches = [part for part in self.parts if part["hash"] == session]
        return any(one["from"] <= end and start <= one["until"] for one in stretches) or any(
            start <= one["until"] and one["hash"] == session for one in self.sessions
        )

    def reaches_into(self, start: float, end: float) -> bool:
        return any(one["from"] < end and start <= one["until"] for one in (*self.spans, *self.parts))

    def whole_days(self, clock: Clock) -> set[str]:
        """Those that were forgotten as days, perhaps under another clock."""
        noons = (datetime.fromtimestamp(span["from"], clock.zone) + timedelta(hours=12) for span in self.spans)
        return {clock.day_of(noon).isoformat() for noon in noons}

    def scrub(self, kept: MessageOrAction) -> None:
        """Clear the labels of a kept message or action that repeat something forgotten."""
        if isinstance(kept, Message) and self.titles and title_mark(kept) in self.titles:
            kept.title = ""
        if not self.phrases:
            return
        moment = kept.moment
        kept.folder = self.path_without_phrases(kept.folder, moment)
        kept.project, kept.repository = self.project_without_phrases(kept.project_ref, moment)
        kept.branch = self._unless_forgotten(kept.branch, moment)
        if isinstance(kept, Message):
            kept.title = self._unless_forgotten(kept.title, moment)
            kept.speaker = self._unless_forgotten(kept.speaker, moment)
            kept.asked = self._unless_forgotten(kept.asked, moment)
        elif kept.git and self.holds_phrase(kept.git.get("url", "")):
            kept.git = kept.git | {"url": ""}

    def path_without_phrases(self, path: str, moment: float = 0) -> str:
        """`~/…/custody` is still a project, with the name that the person knows it by."""
        if not self.holds_phrase(path, moment):
            return path
        names = [GAP if self.holds_phrase(name, moment) else name for name in path.split("/")]
        return self._unless_forgotten("/".join(names), moment)

    def project_without_phrases(self, project: ProjectRef, moment: float = 0) -> ProjectRef:
        folder = self.path_without_phrases(project.folder, moment)
        remote, first_commit = Repository.parse(project.repository)
        if last_name(folder) in ("", GAP):
            return ProjectRef("")
        return ProjectRef(folder, Repository(self._unless_forgotten(remote, moment), first_commit).text)

    def _unless_forgotten(self, label: str, moment: float) -> str:
        return "" if self.holds_phrase(label, moment) else label

    def holds_phrase(self, text: str, moment: float = 0) -> bool:
        phrases = [phrase for phrase in self.phrases if moment <= phrase["until"]]
        text = readings(text) if phrases else ""
        return any(
            _salted(phrase["salt"], window) == phrase["hash"] for phrase in phrases for window in _windows(text, phrase)
        )

    def merge(self, other: "Tombstones") -> None:
        for name, items in vars(other.unknown_to(self)).items():
            own = getattr(self, name)
            setattr(self, name, own | items if isinstance(own, set) else own + items)

    def to_json(self) -> dict[str, object]:
        return {name: sorted(value) if isinstance(value, set) else value for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, record: Any, where: object) -> "Tombstones":
        tombstones = cls()
        try:
            for name, empty in vars(tombstones).items():
                setattr(tombstones, name, type(empty)(record.get(name, ())))
        except (AttributeError, TypeError):
            raise BadInput(f"{where} is damaged. Restore it from a backup, or forgotten things may return.") from None
        return tombstones

    def changes(self) -> dict[str, bytes | None]:
        return {TOMBSTONES_FILE: files.pretty_json(self.to_json()) if self.to_json() else None}


def _windows(text: str, phrase: ForgottenPhrase) -> Iterator[str]:
    for first in set(text):
        if _salted(phrase["salt"], first).startswith(phrase["hint"]):
            start = text.find(first)
            while start >= 0:
                yield text[start : start + phrase["length"]]
                start = text.find(first, start + 1)


def read_tombstones(store: Store) -> Tombstones:
    return Tombstones.from_json(files.read_json(store.root / TOMBSTONES_FILE, {}), store.root / TOMBSTONES_FILE)


def remember_zone(store: Store, zone: str) -> None:
    tombstones = read_tombstones(store)
    if zone not in tombstones.zones:
        tombstones.zones.add(zone)
        store.commit(tombstones.changes())
