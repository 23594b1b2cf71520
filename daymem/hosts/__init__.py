"""Where the tools are served and the pipeline is started: DSH, MCP clients, the system's scheduler."""

import sys
from pathlib import Path

from daymem.core import config


def own_command(root: Path, *arguments: str, python: str = sys.executable) -> list[str]:
    """How another program starts daymem. `-P` keeps the folder that it happens to be in off the import path."""
    return [python, "-P", "-m", "daymem", "--data-dir", str(root), "--dsh-home", str(config.dsh_home()), *arguments]
