"""The failures that a user is told about. Each message names the cause and the remedy."""

import errno
import re
from collections.abc import Callable
from typing import Self


class Phrase(str):
    """An English message that keeps its id and its values, so that the panel can translate it later."""

    id: str  # the English, with `{}` for each value
    values: list[str]

    def __new__(cls, id: str, *values: object) -> Self:
        texts = list(map(text_of, values))
        phrase = super().__new__(cls, id.format(*texts))
        phrase.id, phrase.values = id, texts
        return phrase

    def __reduce__(self) -> tuple[object, ...]:  # for an error in a worker process
        return Phrase, (self.id, *self.values)


def text_of(value: object) -> str:
    """Like `str`, but keeps a Phrase, also one that an error was raised with."""
    message = value.args[0] if isinstance(value, Exception) and value.args else value
    return message if isinstance(message, Phrase) else str(value)


REMEDIES = {
    errno.ENOSPC: Phrase("Free some space and run the command again; nothing was lost."),
    errno.EROFS: Phrase("Choose a folder that can be written."),
    errno.EACCES: Phrase("Check that you may use it, and that no other program holds it open."),
    errno.EPERM: Phrase("Check that you may use it, and that no other program holds it open."),
}


class DaymemError(Exception):
    """Something that the user can put right."""


class BadInput(DaymemError):
    """A file, or a part of one, that cannot be read. It is reported and left as it is."""


class Log:
    """Passes warnings to the command line's printer, or else to the logger "daymem"."""

    printer: Callable[[str], None] | None = None

    def warning(self, message: str, *values: object) -> None:
        if self.printer:
            self.printer(message % values if values else message)
        else:
            import logging  # it would add 3 ms to every command

            logging.getLogger("daymem").warning(message, *values)


log = Log()


def describe(error: BaseException) -> str:
    """Returns an error as one line for a person to read."""
    if isinstance(error, OSError):
        path = error.filename2 or error.filename
        text = f"{path}: {error.strerror or error}." if path else f"{error.strerror or error}."
        return Phrase("{} {}", text, REMEDIES[error.errno]) if error.errno in REMEDIES else text
    text = text_of(error) if isinstance(error, DaymemError) else f"{type(error).__name__}: {error}"
    return _single_spaced(text if isinstance(text, Phrase) else text.strip())


def _single_spaced(text: str) -> str:
    return Phrase(text.id, *map(_single_spaced, text.values)) if isinstance(text, Phrase) else re.sub(r"\s+", " ", text)
