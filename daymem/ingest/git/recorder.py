"""Stores what git says, through the same intake as a log's actions, and only where it is news."""

import time
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from daymem.core import files
from daymem.core.git_facts import GitFacts, without_sighting
from daymem.core.shapes import Action
from daymem.ingest.git.facts import Facts
from daymem.ingest.git.origins import DAY
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.store.arrivals import Arrival
from daymem.store.folder import Store


class Recorder:
    """The caller flushes `intake`."""

    def __init__(self, store: Store, first_day: str) -> None:
        self.intake, self.now = Intake(store), time.time()
        self._store_id, self._first_day = store.identity.id, first_day

    def observer(self, *folder: str) -> str:
        """Stands for this store, or for its view of one clone: the `by` of a fact."""
        return files.digest(self._store_id, *folder, length=8)

    def annotate(self, action: Action, facts: GitFacts) -> None:
        """An agent's edit or commit."""
        if not action.git or without_sighting(action.git) != facts:
            self._admit(action, facts, self.observer())

    def record(self, facts: Facts, stored: dict[str, Action], observers: list[str], start: str) -> None:
        """The commits and merges that were made, or have landed, from that day on."""
        actions = {one.id: one for one in facts.actions()}
        for action in actions.values():
            if not action.git or max(action.day, action.git.get("landed", "")) < start:
                continue
            is_unwanted = self._is_excluded(action, facts.files) or self._tells_of_forgotten(action, actions)
            kept, known = None if is_unwanted else self._on_a_kept_day(action, action.git), stored.get(action.id)
            if kept and not (known and _says_the_same(known, kept)):
                # Only under the name of the clone that said it may a fact be taken back.
                earlier = known.git.get("by", "") if known and known.git else ""
                self._admit(kept, action.git, earlier if earlier in observers else self.observer(action.project))

    def _admit(self, action: Action, facts: GitFacts, observer: str) -> None:
        seen = replace(action, git=facts | {"by": observer, "at": self.now})
        self.intake.admit(Arrival(seen), [], Reporter(Path(action.project)), action.day)

    def _is_excluded(self, action: Action, changed: dict[str, list[str]]) -> bool:
        folders = {path.rpartition("/")[0] for path in changed.get(action.id, ())}
        return any(self.intake.exclusion.covers_place("", action.project_ref, one) for one in folders)

    def _tells_of_forgotten(self, action: Action, actions: dict[str, Action]) -> bool:
        """A merge that lands only forgotten commits, or has the subject of one for its title."""
        held = [actions[one] for one in (action.git.get("holds", ()) if action.git else ()) if one in actions]
        forgotten = list(filter(self.intake.tombstones.covers, held))
        return len(forgotten) == len(held) > 0 or any(action.detail.startswith(one.detail) for one in forgotten)

    def _on_a_kept_day(self, action: Action, facts: GitFacts) -> Action | None:
        """Its own, unless the diary has none so early. Then a merge tells of it, or it joins the day that it landed."""
        if action.moment > self.now + DAY:
            return None
        if action.day >= self._first_day and action.day not in self.intake.tombstones.expired:
            return action
        if "landed" not in facts or "pr" in facts or self.intake.tombstones.covers(action):
            return None
        return replace(
            action, time=action.time + (date.fromisoformat(facts["landed"]) - date.fromisoformat(action.day))
        )


def _says_the_same(stored: Action, new: Action) -> bool:
    has_facts = stored.git and new.git and without_sighting(stored.git) == without_sighting(new.git)
    has_words = stored.text == new.text and new.branch in ("", stored.branch)
    return bool(has_facts) and has_words and set(new.continues) <= set(stored.continues)
