"""Whether an edit that no commit holds still waits for one, in its worktree or in a stash."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from daymem.core.folders import is_within, spellings
from daymem.core.shapes import Action
from daymem.ingest.git.clone import Clone


class WaitingFile(NamedTuple):
    clone: Clone
    path: Path


class Worktrees:
    """Those of a project's clones. Each is asked once."""

    def __init__(self, clones: list[Clone]) -> None:
        self._clones = {folder: clone for clone in clones for folder in clone.worktrees}
        self._dirty_files = cache(lambda folder: self._clones[folder].dirty_files(folder))
        self._stashed_files = cache(Clone.stashed_files)

    def waiting_file(self, edit: Action) -> WaitingFile | None:
        """None if the edit has been undone, or its worktree removed."""
        places, name = spellings(edit.folder or edit.project), edit.target.casefold()
        around = [folder for folder in self._clones if any(is_within(place, folder) for place in places)]
        if not around:
            return None
        folder = max(around, key=len)
        clone = self._clones[folder]
        if name in self._dirty_files(folder) or self._stashed_files(clone).get(name, 0) >= int(edit.moment):
            return WaitingFile(clone, Path(folder, edit.target))
        return None
