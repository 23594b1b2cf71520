"""Folders as text with `/`, since a log may come from another machine."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar, cast

from daymem.core import files
from daymem.core.patterns import regex

ANY_CASE = re.IGNORECASE | re.ASCII  # without ASCII, a pattern with `[a-z]` takes several times as long to compile
HOME = r"(?:(?:[a-z]:|/mnt/[a-z]|/[a-z]|/var|//wsl[^/]*/[^/]+)?/(?:home|users)(?:/[^/]+)?|/root|~)"
STARTS_AT_HOME = regex(rf"{HOME}(?=/|$)", ANY_CASE)
ABSOLUTE = regex(r"/|[A-Z]:|~(?:/|$)")
# Anyone's home, on any system, since the talk may be from another device. Agents also write it with dashes.
HOME_IN_TEXT = regex(
    r"""(?:(?<![A-Za-z])[A-Za-z]:|/mnt/[a-z]|/[a-z](?=/))[\\/]+Users[\\/]+(?:[^\\/\n"'`<>|:*?,;，。]{1,40}(?=[\\/])|[\w.-]+)
    | (?:(?<![\w.~-])|(?<=[^\x00-\x7f])|(?<=\\n)|(?<=\s-[A-Z]))/(?:(?:home|(?-i:Users))/[\w.@-]+|root(?![\w.-]))
    | (?:(?<![A-Za-z])[A-Z]-|(?<![\w]))-(?:home|(?-i:Users))-[^\s/\\-]+(?=-)""",
    re.VERBOSE | re.IGNORECASE,
)

Value = TypeVar("Value")


@lru_cache(maxsize=1024)
def folder_text(path: str) -> str:
    """Returns a path with `/` between its parts, none at its end, and its drive letter as a capital."""
    text = files.valid_text(path).replace("\\", "/").removeprefix("//?/").rstrip("/")
    return text[0].upper() + text[1:] if text[1:2] == ":" else text


def last_name(folder: str) -> str:
    return folder.rstrip("/").rpartition("/")[2]


def is_absolute(folder: str) -> bool:
    """Tells whether a path is absolute on any system, or starts at `~`."""
    return bool(ABSOLUTE.match(folder))


def is_within(path: str, folder: str) -> bool:
    return bool(folder) and f"{path}/".casefold().startswith(f"{folder}/".casefold())


def own_home() -> str:
    return folder_text(os.path.expanduser("~"))


def home_of(folder: str) -> str:
    """Returns the home folder that it lies in, whoever's that is. It is empty if there is none."""
    if is_within(folder, home := own_home()):
        return folder[: len(home)]
    start = STARTS_AT_HOME.match(folder)
    return start[0] if start else ""


def is_home(folder: str) -> bool:
    return bool(folder) and home_of(folder) == folder


def from_home(folder: str) -> str:
    """Returns a path such as `~/shop`, which is the same on every device."""
    home = home_of(folder)
    return f"~{folder[len(home) :]}" if home else folder


def enclosing(folder: str) -> Iterator[str]:
    """Yields a folder and those above it. A home folder stands only for itself, since everything lies below it."""
    home = home_of(folder)
    while folder:
        yield folder
        if len(folder := folder.rpartition("/")[0]) <= len(home):
            return


def seen_from(folder: str, path: str) -> str:
    """Resolves a path against `folder`, without asking the disk."""
    path = folder_text(path)
    if is_within(path, "~"):
        path = (home_of(folder) or own_home()) + path[1:]
    elif folder[1:2] == ":" and re.match("/[a-zA-Z]/", path):  # as Git Bash spells a drive
        path = f"{path[1].upper()}:{path[2:]}"
    elif folder and not is_absolute(path):
        path = f"{folder}/{path}"
    return posixpath.normpath(path) if path else ""


def can_look_at(folder: str) -> bool:
    """Tells whether it may be on this disk. Asking for a network path would connect to a host that a log has named."""
    return not folder.startswith("//") and Path(folder).is_absolute()


def is_on_disk(folder: str) -> bool:
    return can_look_at(folder) and os.path.isdir(folder)


def typed_folder(text: str) -> str:
    """Returns the full path of a folder that a person has typed. One of another system stays as it is."""
    folder = folder_text(os.path.expanduser(text.strip()))
    return folder if is_absolute(folder) and not can_look_at(folder) else folder_text(os.path.abspath(folder))


def spellings(folder: str) -> list[str]:
    """Returns the folder as it is, and with its symbolic links followed, since that is how agents log it."""
    if not can_look_at(folder) or "\0" in folder:
        return [folder]
    return list(dict.fromkeys([folder, folder_text(os.path.realpath(folder))]))


@cache
def _spellings_of_home(home: str) -> tuple[str, ...]:
    """Empty for a home such as `/root`, which holds nobody's name."""
    path = Path(home)
    return (str(path), path.as_posix()) if len(path.parts) > 2 else ()


def without_homes(value: Value) -> Value:
    """Puts `~` in place of each home folder, in every text of a JSON value."""
    if isinstance(value, dict):
        return cast(Value, {without_homes(key): without_homes(item) for key, item in value.items()})
    if isinstance(value, list):
        return cast(Value, [without_homes(item) for item in value])
    if not isinstance(value, str):
        return value
    text: str = value
    for spelling in _spellings_of_home(os.path.expanduser("~")):
        text = text.replace(spelling, "~")
    return cast(Value, HOME_IN_TEXT.sub("~", text))
