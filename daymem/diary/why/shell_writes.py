"""Which files a logged command line wrote, moved or removed. Agents also change files without their editing tool."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from daymem.core.folders import folder_text, last_name, seen_from
from daymem.core.patterns import regex

MOVERS = ("mv", "move-item", "rename-item")
COPIERS = ("cp", "copy-item")
WRITERS = ("rm", "tee", "touch", "remove-item", "new-item", "set-content", "add-content", "out-file")
EDITORS = ("sed", "gsed", "perl")
IN_PLACE = regex(r"-[a-zA-Z0]*i|--in-place")
SEPARATOR = regex(r"[;|&()]+")


class Write(NamedTuple):
    path: str
    moved_from: str = ""


def writes_of(command: str, folder: str) -> Iterator[Write]:
    """`folder` is where the line began. The paths are whole, if that is."""
    for words in _steps(command):
        for word, following in pairwise(words):
            if word in (">", ">>"):
                yield Write(seen_from(folder, following))
        if words[:2] in (["git", "mv"], ["git", "rm"]):
            words = words[1:]
        program = last_name(folder_text(words[0])).lower()
        paths = [seen_from(folder, word) for word in _operands(words[1:])]
        if not paths:
            continue
        *sources, last = paths
        if program in ("cd", "set-location"):
            folder = last
        elif program in WRITERS or (program in EDITORS and any(map(IN_PLACE.match, words))):
            yield from map(Write, paths)
        elif program in MOVERS + COPIERS:
            for source in sources:
                moved_from = source if program in MOVERS else ""
                yield Write(last, moved_from)
                yield Write(f"{last}/{last_name(source)}", moved_from)  # if the last is a folder
                if moved_from:
                    yield Write(moved_from)


def _operands(arguments: list[str]) -> Iterator[str]:
    for word in arguments:
        if word.startswith(("<", ">")):
            return
        if word and not word.startswith("-"):
            yield word


def _steps(command: str) -> list[list[str]]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.escape = ""  # a backslash is more often Windows' than an escape
    steps: list[list[str]] = [[]]
    with suppress(ValueError):  # a long line is stored cut short, also inside quotes
        for word in lexer:
            if SEPARATOR.fullmatch(word):
                steps.append([])
            else:
                steps[-1].append(word)
    return list(filter(None, steps))
