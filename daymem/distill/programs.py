"""Running another program, where the standard library's ways go wrong on Windows."""

import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil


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
