"""Finding another program, where the standard library's way goes wrong on Windows."""

import os
from itertools import product
from pathlib import Path

DISTILLING = "DAYMEM_DISTILLING"  # set for an agent that daymem has started as its model, so that no hook starts daymem


def find_program(command: str, folders: list[str]) -> Path | None:
    """Looks in `folders` alone. On Windows `shutil.which` looks in the current folder first, which may be anyone's."""
    if os.path.dirname(command):
        places = [os.path.abspath(command)]
    else:
        unquoted = [folder.strip('"') for folder in folders]
        places = [os.path.join(folder, command) for folder in unquoted if os.path.isabs(folder)]
    # Only Windows has PATHEXT. There, npm puts a shell script with no ending beside each .cmd file.
    endings = [ending.lower() for ending in os.environ.get("PATHEXT", "").split(";") if ending]
    if not endings or command.lower().endswith(tuple(endings)):
        endings = [""]
    for path in map("".join, product(places, endings)):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return Path(path)
    return None
