"""Stores what git says, through the same intake as a log's actions, and only where it is news."""

import time
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from daymem.core import files
from daymem.core.git_facts import GitFacts, comparable_facts
from daymem.core.shapes import Action
from daymem.ingest.git.trace import DAY
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.store.arrivals import Arrival
from daymem.store.folder import Store


class Recorder:
    """The caller flushes `intake`."""

    def __init__(self, store: Store, first_day: str) -> None:
        self.intake = Intake(store)
        self.now = time.time()
        self.clock = store.settings.clock
        self.first_day = first_day
        self._store_id = store.identity.id

    def observer(self, *folder: str) -> str:
        """Return the `by` of a fact: a hash for this store, or for its view of the clone in a folder."""
        return files.digest(self._store_id, *folder, length=8)

    def annotate(self, action: Action, facts: GitFacts) -> None:
        """Store what became of an agent's edit or commit."""
        if not action.git or comparable_facts(action.git) != facts:
            self._admit(action, facts, self.observer())

    def record(
        self,
        actions: dict[str, Action],
        changed_paths: dict[str, list[str]],
        stored: dict[str, Action],
        observers: list[str],
        start: str,
    ) -> None:
        """Store the commits and merges that were made, or have landed, from `start` on. The dicts are by id."""
        for action in actions.values():
            if not action.git or max(action.day, action.git.get("landed", "")) < start:
                continue
            if self._is_excluded(action, changed_paths) or self._tells_of_forgotten(action, action.git, actions):
                continue
            placed = self._on_a_kept_day(action, action.git)
            known = stored.get(action.id)
            if not placed or (known and _says_the_same(known, placed)):
                continue
            observer = self.observer(action.project)
            if known and known.git and known.git.get("by") in observers:
                observer = known.git["by"]  # a fact may be taken back only under the name of the clone that said it
            self._admit(placed, action.git, observer)

    def _admit(self, action: Action, facts: GitFacts, observer: str) -> None:
        seen = replace(action, git=facts | {"by": observer, "at": self.now})
        self.intake.admit(Arrival(seen), [], Reporter(Path(action.project)), action.day)

    def _is_excluded(self, action: Action, changed_paths: dict[str, list[str]]) -> bool:
        folders = {path.rpartition("/")[0] for path in changed_paths.get(action.id, ())}
        return any(self.intake.exclusion.covers_place("", action.project_ref, folder) for folder in folders)

    def _tells_of_forgotten(self, merge: Action, facts: GitFacts, actions: dict[str, Action]) -> bool:
        """Whether a merge lands only forgotten commits, or has the subject of one for its title."""
        commits = list(filter(None, map(actions.get, facts.get("holds", ()))))
        forgotten = list(filter(self.intake.tombstones.covers, commits))
        if forgotten and len(forgotten) == len(commits):
            return True
        return any(merge.detail.startswith(commit.detail) for commit in forgotten)

    def _on_a_kept_day(self, action: Action, facts: GitFacts) -> Action | None:
        """Move a commit from before the diary's first day to the day that it landed, unless a merge tells of it."""
        if action.moment > self.now + DAY:
            return None
        if action.day >= self.first_day and action.day not in self.intake.tombstones.expired:
            return action
        if "landed" not in facts or "pr" in facts or self.intake.tombstones.covers(action):
            return None
        delay = date.fromisoformat(facts["landed"]) - date.fromisoformat(action.day)
        return replace(action, time=action.time + delay)


def _says_the_same(stored: Action, new: Action) -> bool:
    if not (stored.git and new.git) or comparable_facts(stored.git) != comparable_facts(new.git):
        return False
    return stored.text == new.text and new.branch in ("", stored.branch) and set(new.continues) <= set(stored.continues)
