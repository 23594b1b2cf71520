"""Tells the lines that `export` wrote from the user's, by a checksum in the note and a record beside it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Self

import msgspec

from daymem.core import files
from daymem.core.patterns import regex

RECORDS = ".daymem"
CHECKSUM = regex(r'^daymem: "(\w+)"\n', re.MULTILINE)


class NoteRecord(msgspec.Struct):
    """Hashes of what `export` wrote into a note. A note from an earlier release has only its checksum."""

    lines: set[str]
    sessions: set[str]
    removals: str = ""  # `Removals.stamp` of its day, when the note was last written or cleaned

    @staticmethod
    def path(target: Path, day: str) -> Path:
        return target / RECORDS / f"{day}.json"

    @classmethod
    def read(cls, target: Path, day: str) -> Self:
        saved = files.read_disposable(cls.path(target, day))
        lines, sessions, removals = (str(saved.get(key, "")) for key in ("lines", "sessions", "removals"))
        return cls(set(lines.split()), set(sessions.split()), removals)

    def save(self, target: Path, day: str) -> None:
        saved = {"lines": " ".join(sorted(self.lines)), "sessions": " ".join(sorted(self.sessions))}
        files.write(self.path(target, day), files.pretty_json(saved | {"removals": self.removals}), durable=False)


def line_hash(line: str) -> str:
    return files.digest(line.rstrip(), length=10)


def line_hashes(lines: list[str]) -> set[str]:
    return {line_hash(line) for line in lines if line.strip()}


def read_note(path: Path) -> str:
    """Return a note's text, or "" if there is none. `write_note` restores any bytes that are not UTF-8."""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape") if path.is_file() else ""


def write_note(path: Path, text: str) -> None:
    files.write(path, text.encode("utf-8", "surrogateescape"))


def with_checksum(text: str) -> str:
    """Add a hash of the note as the last line of its front matter."""
    return text.replace("\n---\n", f'\ndaymem: "{files.digest(text)}"\n---\n', 1)


def with_new_checksum(text: str) -> str:
    return with_checksum(CHECKSUM.sub("", text, count=1))


def is_untouched(text: str) -> bool:
    checksum = CHECKSUM.search(text)
    return checksum is not None and checksum[1] == files.digest(CHECKSUM.sub("", text, count=1))


def checksummed_lines(text: str) -> list[str]:
    """Return the note's lines as they were exported, if the user has only added to its end, and otherwise none."""
    text = text.replace("\r\n", "\n")
    if not (checksum := CHECKSUM.search(text)):
        return []
    lines = CHECKSUM.sub("", text, count=1).split("\n")
    # `files.digest` of each beginning of the note, without hashing it all again for every line.
    beginning = hashlib.sha256(b'["')
    for count, line in enumerate(lines, 1):
        beginning.update(json.dumps(line + "\n")[1:-1].encode())
        whole = beginning.copy()
        whole.update(b'"]')
        if whole.hexdigest().startswith(checksum[1]):
            return lines[:count]
    return []
