"""Finding and running another program, where the standard library's ways go wrong on Windows."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil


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


def run_program(command: list[str], folder: Path, environment: Mapping[str, str], timeout: float) -> int | None:
    """Its exit status, or None if its time ran out."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # only Windows has it
    )
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.poll() is None:
            _end_with_children(process)


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    """A .cmd file is run by a shell, and ending the shell alone would leave the real program running."""
    children = []
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    process.wait()
