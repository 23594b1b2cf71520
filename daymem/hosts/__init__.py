"""Where the tools are served and the pipeline is started: DSH, MCP clients, the system's scheduler."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from daymem.core import config


def own_command(root: Path, *arguments: str, python: str = sys.executable) -> list[str]:
    """How another program starts daymem. `-P` keeps the folder that it happens to be in off the import path."""
    return [python, "-P", "-m", "daymem", "--data-dir", str(root), "--dsh-home", str(config.dsh_home()), *arguments]


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """A protocol gets stdin and stdout to itself, so that no library or child process can write into it."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams
