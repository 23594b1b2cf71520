"""`forgotten.json`: what must not come back, as hashes. It never holds the text."""

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import Happening, Message
from daymem.store.folder import Store

FILE = "forgotten.json"


def comparable(text: str) -> str:
    """How `--match` reads text: in any letter case or width, with any white space."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def message_mark(one: Happening) -> str:
    return files.digest(one.id, round(one.time.timestamp()))


def title_mark(message: Message) -> str:
    return files.digest(message.session, message.title)


def _salted(salt: str, text: str) -> str:
    return hashlib.blake2b(files.utf8(salt + text), digest_size=16).hexdigest()


class ForgottenSession(TypedDict):
    hash: str
    until: float


ForgottenSpan = TypedDict("ForgottenSpan", {"from": float, "until": float})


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
    emptied: set[str] = field(default_factory=set)  # days that forgetting left with nothing
    expired: set[str] = field(default_factory=set)  # days whose level 3 retention has dropped
    sessions: list[ForgottenSession] = field(default_factory=list)
    spans: list[ForgottenSpan] = field(default_factory=list)
    phrases: list[ForgottenPhrase] = field(default_factory=list)

    def add_phrase(self, text: str, until: float) -> None:
        phrase, salt = comparable(text), os.urandom(8).hex()
        hint = _salted(salt, phrase[0])[:2]
        self.phrases.append(
            ForgottenPhrase(salt=salt, hash=_salted(salt, phrase), hint=hint, length=len(phrase), until=until)
        )

    def covers(self, message: Happening) -> bool:
        moment = message.moment
        return (
            (message.day in self.expired and not message.is_note)
            or (bool(self.messages) and message_mark(message) in self.messages)
            or (not message.is_note and any(span["from"] <= moment <= span["until"] for span in self.spans))
            or any(moment <= one["until"] and one["hash"] == files.digest(message.session) for one in self.sessions)
            or self.holds_phrase(message.text, moment)
        )

    def covers_session(self, session: str, start: str) -> bool:
        moment = datetime.fromisoformat(start).timestamp()
        return any(moment <= one["until"] and one["hash"] == files.digest(session) for one in self.sessions)

    def scrub(self, kept: Happening) -> None:
        """Clear the labels of a kept message or action that repeat something forgotten."""
        if isinstance(kept, Message) and self.titles and title_mark(kept) in self.titles:
            kept.title = ""
        if not self.phrases:
            return
        moment = kept.moment
        kept.project = self._unless_forgotten(kept.project, moment)
        kept.folder = self._unless_forgotten(kept.folder, moment)
        if isinstance(kept, Message):
            kept.title = self._unless_forgotten(kept.title, moment)
            kept.speaker = self._unless_forgotten(kept.speaker, moment)
            kept.branch = self._unless_forgotten(kept.branch, moment)
            kept.asked = self._unless_forgotten(kept.asked, moment)

    def _unless_forgotten(self, label: str, moment: float) -> str:
        return "" if self.holds_phrase(label, moment) else label

    def holds_phrase(self, text: str, moment: float = 0) -> bool:
        phrases = [phrase for phrase in self.phrases if moment <= phrase["until"]]
        text = comparable(text) if phrases else ""
        return any(
            _salted(phrase["salt"], window) == phrase["hash"] for phrase in phrases for window in _windows(text, phrase)
        )

    def merge(self, other: "Tombstones") -> None:
        self.messages |= other.messages
        self.titles |= other.titles
        self.emptied |= other.emptied
        self.expired |= other.expired
        self.sessions = self.sessions + [one for one in other.sessions if one not in self.sessions]
        self.spans = self.spans + [one for one in other.spans if one not in self.spans]
        self.phrases = self.phrases + [one for one in other.phrases if one not in self.phrases]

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
        return {FILE: files.pretty_json(self.to_json()) if self.to_json() else None}


def _windows(text: str, phrase: ForgottenPhrase) -> Iterator[str]:
    for first in set(text):
        if _salted(phrase["salt"], first).startswith(phrase["hint"]):
            start = text.find(first)
            while start >= 0:
                yield text[start : start + phrase["length"]]
                start = text.find(first, start + 1)


def read_tombstones(store: Store) -> Tombstones:
    return Tombstones.from_json(files.read_json(store.root / FILE, {}), store.root / FILE)
