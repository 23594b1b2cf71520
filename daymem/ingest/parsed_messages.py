"""What was said, as a source reads it from a log."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct

from daymem.core.patterns import regex
from daymem.core.projects import NO_CLUES, Clues
from daymem.core.shapes import MessageKind, Role
from daymem.ingest.fields import as_text

UUID = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Picture(NamedTuple):
    name: str  # for a warning
    load: Callable[[], bytes]


@dataclass
class ParsedMessage:
    """A message as its source has it."""

    where: str  # the line or conversation, for a warning
    time: datetime
    session: str
    role: Role
    text: str
    key: str = ""  # the source's id for it
    scope: str = ""  # the session, if `key` is unique only within it
    title: str = ""
    project: str = ""
    speaker: str = ""
    pictures: list[Picture] = field(default_factory=list)
    copy: bool = False  # it may have been said in another session first, which then keeps the credit
    folder: str = ""  # where the session was held, from which the project is worked out
    branch: str = ""
    clues: Clues = NO_CLUES
    continues: tuple[str, ...] = ()  # the sessions that its own was forked from, or goes on with
    kind: MessageKind = ""
    asked: str = ""
    named_by: str = ""  # without a key: the text that its id is made from, if an earlier reader kept more than `text`
    floating: bool = False  # its time had no offset, and was read in the store's zone
    hidden: bool = False  # it is no talk, but an earlier reader may have stored it as such


class Reply(Struct):
    """Talk that the log holds as a tool's result."""

    role: Role
    kind: MessageKind
    text: str
    asked: str = ""

    @classmethod
    def answer(cls, answer: Any, question: Any) -> "Reply":
        """An answer is a text, or a list of the choices that were made."""
        if isinstance(answer, list):
            answer = ", ".join(map(str, answer))
        return cls("user", "answer", as_text(answer), as_text(question))

    def as_message(self, where: object, time: datetime) -> ParsedMessage:
        message = ParsedMessage(str(where), time, "", self.role, self.text, kind=self.kind, asked=self.asked)
        message.named_by = f"{self.asked}\n{self.text}"
        return message


def inline_picture(encoded: Any) -> Picture:
    """Returns the picture in a base64 text, bare or as a `data:` URL."""
    return Picture("an inline image", lambda: base64.b64decode(as_text(encoded).rpartition(",")[2]))
