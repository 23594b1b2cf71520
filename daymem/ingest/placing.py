"""The project of each thing that an agent's session said and did. Work belongs to the repository that it touched.

So does the talk of a turn, from one prompt to the next, if all its work was done outside the session's own project.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from daymem.core.conversations import TRUNKS
from daymem.core.exclusion import Exclusion
from daymem.core.folders import folder_text, is_on_disk, is_within, seen_from
from daymem.core.projects import Clues, Place, Projects, relative_path
from daymem.core.shapes import WITHIN_A_TURN
from daymem.ingest.parsed_actions import ParsedAction, ParsedCall
from daymem.ingest.parsed_messages import ParsedMessage

MOST_TELLING_COMMITS = 20

Turn = tuple[str, int]  # a session, and how many of its prompts have come


class PlacedAction(NamedTuple):
    place: Place
    folder: str  # in which it was done
    target: str  # for an edit, the path within its project


class Step(NamedTuple):
    """An edit, a command or a commit, before its turn is placed."""

    own: Place  # its session's
    place: Place
    folder: str
    is_change: bool


class Placing:
    """For what was found in one log."""

    def __init__(self, projects: Projects, exclusion: Exclusion, found: list[ParsedMessage | ParsedCall]) -> None:
        self._projects, self._exclusion = projects, exclusion
        self._prompts: defaultdict[str, list[datetime]] = defaultdict(list)
        for one in sorted(filter(_is_prompt, found), key=lambda one: one.time):
            self._prompts[one.session].append(one.time)
        self._own = self._own_places(found)
        steps = self._steps_by_turn([one for one in found if isinstance(one, ParsedCall)])
        self._moved = {turn: place for turn, its_steps in steps.items() if (place := _where_it_worked(its_steps))}
        self._excluded = self._excluded_turns(steps)

    @property
    def starts_elsewhere(self) -> bool:
        """Then the prompt, which a bookmark has skipped, may belong elsewhere than it was put."""
        return any(prompts == 0 for _, prompts in (*self._moved, *self._excluded))

    @property
    def ends_elsewhere(self) -> bool:
        return any(0 < prompts == len(self._prompts[session]) for session, prompts in (*self._moved, *self._excluded))

    def is_session_excluded(self, one: ParsedMessage | ParsedCall) -> bool:
        return self._is_excluded(self._own[one.folder], one.folder)

    def is_turn_excluded(self, one: ParsedMessage | ParsedCall) -> bool:
        return self._turn_of(one) in self._excluded

    def of_message(self, said: ParsedMessage) -> Place:
        """What a session in an excluded project said of another is a part of that session."""
        moved = None if self.is_session_excluded(said) else self._moved.get(self._turn_of(said))
        return moved or self._own[said.folder]

    def of_action(self, done: ParsedCall, deed: ParsedAction) -> PlacedAction:
        own, folder = self._own[done.folder], _folder_of(done, deed)
        place = self._place_of(done, folder)
        if place.project == own.project:  # a moved turn has changed nothing there, and keeps its steps together
            place = self._moved.get(self._turn_of(done), place)
        if deed.kind == "edit":
            return PlacedAction(place, folder, relative_path(seen_from(_standing(done), deed.target), place))
        return PlacedAction(place, folder, deed.target)

    def _turn_of(self, one: ParsedMessage | ParsedCall) -> Turn:
        return one.session, bisect_right(self._prompts[one.session], one.time)

    def _own_places(self, found: list[ParsedMessage | ParsedCall]) -> dict[str, Place]:
        by_folder = defaultdict(list)
        for one in found:
            by_folder[one.folder].append(one)
        return {
            folder: self._projects.place_of(folder_text(folder), _clues(folder_text(folder), there))
            for folder, there in by_folder.items()
        }

    def _steps_by_turn(self, calls: list[ParsedCall]) -> dict[Turn, list[Step]]:
        deeds = [(done, deed) for done in calls for deed in done.deeds if deed.kind != "todo"]
        for done, deed in deeds:
            self._learn_from(done, deed)
        steps = defaultdict(list)
        for done, deed in deeds:
            own, folder = self._own[done.folder], _folder_of(done, deed)
            is_change = deed.ok and deed.kind in ("edit", "commit")
            steps[self._turn_of(done)].append(Step(own, self._place_of(done, folder), folder, is_change))
        return steps

    def _place_of(self, done: ParsedCall, folder: str) -> Place:
        own = self._own[done.folder]
        return own if folder == folder_text(done.folder) else self._projects.place_of_work(folder, own)

    def _excluded_turns(self, steps: dict[Turn, list[Step]]) -> set[Turn]:
        """Those that went into an excluded folder and changed no other project, and the talk that follows them."""
        excluded = set()
        for turn, its_steps in steps.items():
            others = [step for step in its_steps if not self._is_excluded(step.place, step.folder)]
            has_strayed = len(others) < len(its_steps) and not self._is_excluded(its_steps[0].own, "")
            if has_strayed and not any(map(_changes_a_project, others)):
                session, prompts = turn
                excluded.add(turn)
                while prompts < len(self._prompts[session]) and (session, prompts := prompts + 1) not in steps:
                    excluded.add((session, prompts))
        return excluded

    def _is_excluded(self, place: Place, folder: str) -> bool:
        return self._exclusion.covers_place("", place.project_ref, folder)

    def _learn_from(self, done: ParsedCall, deed: ParsedAction) -> None:
        """Without the disk, a commit is what shows that a folder is a repository."""
        own, folder = self._own[done.folder], _folder_of(done, deed)
        is_apart = not is_within(own.checkout, folder) and not (own.project and is_within(folder, own.checkout))
        if deed.kind == "commit" and is_apart and not is_on_disk(folder):
            self._projects.learn_repository(folder)


def _changes_a_project(step: Step) -> bool:
    """And so not a plan or a scratch file."""
    return step.is_change and bool(step.place.project) and is_within(step.folder, step.place.checkout)


def _where_it_worked(steps: list[Step]) -> Place | None:
    """The other project that a turn changed most; if it changed none, the one that all its commands ran in."""
    telling = list(filter(_changes_a_project, steps)) or [step for step in steps if not step.is_change]
    if not telling or any(step.place.project == step.own.project for step in telling):
        return None
    return Counter(step.place for step in telling).most_common(1)[0][0]


def _is_prompt(one: ParsedMessage | ParsedCall) -> bool:
    return isinstance(one, ParsedMessage) and one.role == "user" and not one.hidden and one.kind not in WITHIN_A_TURN


def _standing(done: ParsedCall) -> str:
    return seen_from(folder_text(done.folder), done.workdir) if done.workdir else folder_text(done.folder)


def _folder_of(done: ParsedCall, deed: ParsedAction) -> str:
    if deed.kind == "edit":
        return seen_from(_standing(done), deed.target).rpartition("/")[0]
    return seen_from(_standing(done), deed.folder) if deed.folder else _standing(done)


def _clues(folder: str, found: list[ParsedMessage | ParsedCall]) -> Clues:
    branches = list(dict.fromkeys(one.branch for one in found if one.branch))
    branch = next((one for one in branches if one not in TRUNKS), branches[0] if branches else "")
    told, commits = found[0].clues, []
    for done in (one for one in found if isinstance(one, ParsedCall)):
        for deed in done.deeds:
            if deed.kind == "commit" and deed.target and is_within(_folder_of(done, deed), folder):
                commits.append(deed.target)
    return told._replace(branch=branch, commits=(*told.commits, *commits[:MOST_TELLING_COMMITS]))
