"""The failures that a user is told about. Each message names the cause and the remedy."""

import errno
from collections.abc import Callable

REMEDIES = {
    errno.ENOSPC: "Free some space and run the command again; nothing was lost.",
    errno.EROFS: "Choose a folder that can be written.",
    errno.EACCES: "Check that you may use it, and that no other program holds it open.",
    errno.EPERM: "Check that you may use it, and that no other program holds it open.",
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
        text = f"{error.strerror or error}. {REMEDIES.get(error.errno or 0, '')}".strip()
        path = error.filename2 or error.filename
        return f"{path}: {text}" if path else text
    text = str(error) if isinstance(error, DaymemError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
