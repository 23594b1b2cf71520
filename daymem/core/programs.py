"""Finding another program, where the standard library's way goes wrong on Windows."""

import os
from pathlib import Path

DISTILLING = "DAYMEM_DISTILLING"  # set for an agent that daymem has started as its model, so that no hook starts daymem


def find_program(command: str, folders: list[str]) -> Path | None:
    """`shutil.which` looks in the current folder first on Windows, and that may be any downloaded project."""
    if os.path.dirname(command):
        places = [os.path.abspath(command)]
    else:
        unquoted = [folder.strip('"') for folder in folders]
        places = [os.path.join(folder, command) for folder in unquoted if os.path.isabs(folder)]
    # Only Windows has PATHEXT. There, npm puts a shell script with no ending beside each .cmd file.
    endings = [ending.lower() for ending in os.environ.get("PATHEXT", "").split(";") if ending]
    if not endings or command.lower().endswith(tuple(endings)):
        endings = [""]
    candidates = [place + ending for place in places for ending in endings]
    return next((Path(one) for one in candidates if os.path.isfile(one) and os.access(one, os.X_OK)), None)
