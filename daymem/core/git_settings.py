"""A checkout's git settings, and how to keep git from running the filters that they name."""

import re

from daymem.core.repositories import GitFailed, run_git

GitSettings = list[tuple[str, str]]  # keys and values, of every level


def read_git_settings(checkout: str) -> GitSettings:
    return re.findall("([^\0\n]+)\n?([^\0]*)", run_git(checkout, "config", "--list", "-z"))


def without_filters(settings: GitSettings) -> list[str]:
    """Returns git's options for a command that reads the working files, which it would pipe through their filters."""
    options = []
    for name in {key.rpartition(".")[0] for key, _ in settings if key.startswith("filter.")}:
        if "=" in name:
            raise GitFailed("a filter in its settings cannot be turned off")
        options += ["-c", f"{name}.clean=", "-c", f"{name}.process=", "-c", f"{name}.required=false"]
    return options
