"""Starting daymem again, for work that an agent must not wait for."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daymem.core import config

if TYPE_CHECKING:
    from subprocess import Popen


def own_command(root: Path, *arguments: str, python: str = sys.executable) -> list[str]:
    """Returns the command by which another program starts daymem. `-P` keeps its folder off the import path."""
    return [python, "-P", "-m", "daymem", "--data-dir", str(root), "--dsh-home", str(config.dsh_home()), *arguments]


def start_detached(root: Path, *arguments: str) -> "Popen[Any]":
    """Starts a process that outlives the host, shares no pipe with it and holds no project's folder open."""
    from subprocess import DEVNULL, Popen

    start = partial(Popen, own_command(root, *arguments), stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, cwd=root)
    if sys.platform == "win32":
        from subprocess import CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW

        try:
            return start(creationflags=CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the host's job does not let its processes leave
            return start(creationflags=CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP)
    return start(start_new_session=True)
