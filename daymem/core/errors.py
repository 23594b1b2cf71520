"""The failures that a user is told about. Each message names the cause and the remedy."""

import errno
import logging

log = logging.getLogger("daymem")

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


def describe(error: BaseException) -> str:
    """One line for a person to read."""
    if isinstance(error, OSError):
        place = error.filename2 or error.filename
        remedy = REMEDIES.get(error.errno or 0, "")
        return f"{f'{place}: ' if place else ''}{error.strerror or error}. {remedy}".strip()
    text = str(error) if isinstance(error, DaymemError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
