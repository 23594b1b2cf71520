"""`daymem migrate`: turns the tree of Markdown files that the original kept before v7 into flat entries."""

import shutil
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from daymem.core import files
from daymem.dictionary.document import FACTS, Document
from daymem.dictionary.entry_files import CORE, FolderEntryFiles, core_path, entry_path, file_name, same_name
from daymem.dictionary.saving import absorb, describe

# dsh-auto-memory keeps these in the same folder, and `spaces/` is the new layout itself.
NOT_OURS = ("MEMORY.md", "CALENDAR.md", "workspaces", "spaces")
HIDDEN = (".", "_")  # at the start of a name


class Move(NamedTuple):
    source: str  # below the dictionary's folder
    entry: str
    section: str = ""
    aliases: tuple[str, ...] = ()


def plan_migration(entry_files: FolderEntryFiles) -> tuple[list[Move], list[str]]:
    """Return what would move, and the Markdown files that would stay because they are not this dictionary's."""
    moves = []
    left = []
    folders = defaultdict(list)
    for name in files.stamp_tree(entry_files.root):
        path = PurePosixPath(name)
        in_hidden_folder = any(part.startswith(HIDDEN) for part in path.parent.parts)
        if path.suffix != ".md" or path.parts[0] == "spaces" or in_hidden_folder:
            continue
        if path.parts[0] in NOT_OURS or path.name.startswith(HIDDEN) or not _is_old_entry(entry_files.root / name):
            left.append(name)
        elif len(path.parts) == 1:
            moves.append(Move(name, path.stem))
        else:
            folders[path.parts[0]].append(path)
    at_root = {move.entry for move in moves}
    for folder, paths in folders.items():
        if len(paths) == 1 and folder not in at_root:
            moves.append(Move(str(paths[0]), paths[0].stem, aliases=(folder,)))
            continue
        for path in paths:
            section = " / ".join(path.with_suffix("").parts[1:])
            moves.append(Move(str(path), folder, section, aliases=(folder, section)))
    return moves, left


def _is_old_entry(path: Path) -> bool:
    text = path.read_bytes().decode("utf-8-sig", "replace")
    document = Document(text)
    has_our_keys = any(document.get(key) for key in ("path", "aliases", "summary"))
    return has_our_keys or FACTS in text or path.stem == CORE or bool(document.get("title") and document.facts)


def apply_migration(entry_files: FolderEntryFiles, moves: list[Move], today: date) -> Path:
    """Back up, write, and only then delete what was moved. Run again after a crash, it finishes the job."""
    backup = entry_files.root.with_name(f"{entry_files.root.name}-backup-{datetime.now():%Y%m%d-%H%M%S}")
    with entry_files.lock():
        old = {move: Document(files.read_text(entry_files.root / move.source)) for move in moves}
        shutil.copytree(entry_files.root, backup, ignore=shutil.ignore_patterns(".daymem.lock"), dirs_exist_ok=True)
        for move in moves:
            _carry_over(entry_files, move, old[move], today)
        deepest_first = sorted(moves, key=lambda move: -move.source.count("/"))
        for move in deepest_first:
            files.remove(entry_files.root / move.source)
            for folder in PurePosixPath(move.source).parents[:-1]:
                with suppress(OSError):
                    (entry_files.root / folder).rmdir()
    return backup


def _carry_over(entry_files: FolderEntryFiles, move: Move, old: Document, today: date) -> None:
    space = entry_files.default_space
    name = same_name(move.entry, entry_files.entries(space)) or file_name(move.entry)
    path = core_path(space) if name == CORE else entry_path(space, name)
    document = entry_files.document(path) or Document.new(name)
    if name != CORE and not document.get("summary"):
        document.set("summary", old.get("summary") or next((fact.text for fact in old.facts), name))
    describe(document, aliases=move.aliases)
    absorb(document, old, move.section)
    entry_files.save(path, document, today)
