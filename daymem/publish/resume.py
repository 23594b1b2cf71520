"""The command that takes up a session again, as text to paste into a terminal."""

import re
import shlex

from daymem.core.patterns import regex

SAFE_ID = regex(r"[A-Za-z0-9][\w.-]*", re.ASCII)
ON_WINDOWS = regex(r"[A-Za-z]:|//")
POWERSHELL_QUOTES = regex("['‘’‚‛]")  # it takes all of these for one


def resume_command(program: str, session: str, folder: str) -> str:
    """Return the command, or nothing if it cannot be written safely. `program` is the command up to the id."""
    if not program or not SAFE_ID.fullmatch(session) or not folder.isprintable():
        return ""
    command = f"{program} {session}"
    if ON_WINDOWS.match(folder):
        quoted = POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", folder.replace("/", "\\"))
        return f"cd -LiteralPath '{quoted}'; {command}"
    return f"cd {shlex.quote(folder)} && {command}" if folder.startswith("/") else command
