"""The project of each thing that an agent's session said and did. Work belongs to the repository that it touched.

So does the talk of a turn, from one prompt to the next, if all its work was done outside the session's own project.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import datetime
from functools import cache

from msgspec import Struct

from daymem.core.conversations import TRUNKS
from daymem.core.exclusion import Exclusion
from daymem.core.folders import folder_text, is_on_disk, is_within, seen_from
from daymem.core.projects import Clues, Place, Projects, relative_path
from daymem.core.shapes import WITHIN_A_TURN
from daymem.ingest.parsed_actions import ParsedAction, ParsedCall, ParsedItem
from daymem.ingest.parsed_messages import ParsedMessage

MOST_TELLING_COMMITS = 20

Turn = tuple[str, int]  # a session, and how many of its prompts have come


class PlacedAction(Struct):
    place: Place
    folder: str  # in which it was done
    target: str  # for an edit, the path within its project


class Step(Struct):
    """An edit, a command or a commit, before its turn is placed."""

    own: Place  # its session's
    place: Place
    folder: str
    is_change: bool


class Placing:
    """Places the messages and calls of one log."""

    def __init__(self, projects: Projects, exclusion: Exclusion, items: list[ParsedItem]) -> None:
        self._projects, self._exclusion = projects, exclusion
        self._seen_from = cache(seen_from)
        self._prompts: defaultdict[str, list[datetime]] = defaultdict(list)  # their times, by session
        for prompt in sorted(filter(_is_prompt, items), key=lambda prompt: prompt.time):
            self._prompts[prompt.session].append(prompt.time)
        by_folder = defaultdict(list)
        for item in items:
            by_folder[item.folder].append(item)
        self._own = {folder: self._session_place(folder_text(folder), by_folder[folder]) for folder in by_folder}
        steps = self._steps_by_turn(items)
        self._moved = {turn: place for turn in steps if (place := _other_project(steps[turn]))}
        self._excluded = self._excluded_turns(steps)

    @property
    def starts_elsewhere(self) -> bool:
        """Whether the work before the first prompt is moved or excluded. A prompt before a bookmark must follow it."""
        return any(prompts == 0 for _, prompts in (*self._moved, *self._excluded))

    @property
    def ends_elsewhere(self) -> bool:
        """Whether a session's last turn is moved or excluded."""
        return any(0 < prompts == len(self._prompts[session]) for session, prompts in (*self._moved, *self._excluded))

    def is_session_excluded(self, item: ParsedItem) -> bool:
        return self._is_excluded(self._own[item.folder], item.folder)

    def is_turn_excluded(self, item: ParsedItem) -> bool:
        return bool(self._excluded) and self._turn_of(item) in self._excluded

    def of_message(self, message: ParsedMessage) -> Place:
        own = self._own[message.folder]
        # What a session in an excluded project said of another project is a part of that session.
        if not self._moved or self.is_session_excluded(message):
            return own
        return self._moved.get(self._turn_of(message), own)

    def of_action(self, call: ParsedCall, action: ParsedAction) -> PlacedAction:
        folder = self._folder_of(call, action)
        place = self._place_of(call, folder)
        # A moved turn has changed nothing in its session's own project, and keeps its steps together.
        if self._moved and place.project == self._own[call.folder].project:
            place = self._moved.get(self._turn_of(call), place)
        if action.kind == "edit":
            path = self._seen_from(self._workdir(call), action.target)
            return PlacedAction(place, folder, relative_path(path, place))
        return PlacedAction(place, folder, action.target)

    def _turn_of(self, item: ParsedItem) -> Turn:
        return item.session, bisect_right(self._prompts[item.session], item.time)

    def _workdir(self, call: ParsedCall) -> str:
        if call.workdir:
            return self._seen_from(folder_text(call.folder), call.workdir)
        return folder_text(call.folder)

    def _folder_of(self, call: ParsedCall, action: ParsedAction) -> str:
        workdir = self._workdir(call)
        if action.kind == "edit":
            return self._seen_from(workdir, action.target).rpartition("/")[0]
        return self._seen_from(workdir, action.folder) if action.folder else workdir

    def _place_of(self, call: ParsedCall, folder: str) -> Place:
        own = self._own[call.folder]
        return own if folder == folder_text(call.folder) else self._projects.place_of_work(folder, own)

    def _session_place(self, folder: str, items: list[ParsedItem]) -> Place:
        """Finds the project of a session's folder, with the branch and the commits of its `items` as clues."""
        branches = list(dict.fromkeys(item.branch for item in items if item.branch)) or [""]
        branch = next((branch for branch in branches if branch not in TRUNKS), branches[0])
        commits = []
        for call, action in _actions_in(items):
            if action.kind == "commit" and action.target and is_within(self._folder_of(call, action), folder):
                commits.append(action.target)
        logged = items[0].clues
        clues = Clues(branch, logged.remote, logged.top, (*logged.commits, *commits[:MOST_TELLING_COMMITS]))
        return self._projects.place_of(folder, clues)

    def _steps_by_turn(self, items: list[ParsedItem]) -> dict[Turn, list[Step]]:
        actions = _actions_in(items)
        for call, action in actions:
            if action.kind == "commit":
                self._learn_repository(self._folder_of(call, action), self._own[call.folder])
        steps = defaultdict(list)
        for call, action in actions:
            folder = self._folder_of(call, action)
            is_change = action.ok and action.kind in ("edit", "commit")
            step = Step(self._own[call.folder], self._place_of(call, folder), folder, is_change)
            steps[self._turn_of(call)].append(step)
        return steps

    def _learn_repository(self, folder: str, own: Place) -> None:
        """Notes the folder of a commit. Without the disk, that is what shows it to be a repository."""
        is_apart = not is_within(own.checkout, folder) and not (own.project and is_within(folder, own.checkout))
        if is_apart and not is_on_disk(folder):
            self._projects.learn_repository(folder)

    def _excluded_turns(self, steps_by_turn: dict[Turn, list[Step]]) -> set[Turn]:
        """Returns the turns that went into an excluded folder and changed no other project, and the talk after them."""
        excluded = set()
        for turn, steps in steps_by_turn.items():
            allowed = [step for step in steps if not self._is_excluded(step.place, step.folder)]
            has_strayed = len(allowed) < len(steps) and not self._is_excluded(steps[0].own, "")
            if not has_strayed or any(map(_changes_a_project, allowed)):
                continue
            excluded.add(turn)
            session, prompts = turn
            for later in range(prompts + 1, len(self._prompts[session]) + 1):
                if (session, later) in steps_by_turn:
                    break
                excluded.add((session, later))
        return excluded

    def _is_excluded(self, place: Place, folder: str) -> bool:
        return self._exclusion.covers_place("", place.project_ref, folder)


def _actions_in(items: list[ParsedItem]) -> list[tuple[ParsedCall, ParsedAction]]:
    """Returns the actions that were done in some folder, each with its call."""
    actions = []
    for call in items:
        if isinstance(call, ParsedCall):
            for action in call.actions:
                if action.kind != "todo":
                    actions.append((call, action))
    return actions


def _changes_a_project(step: Step) -> bool:
    """Tells a change within a project from one to a plan or a scratch file."""
    return step.is_change and bool(step.place.project) and is_within(step.folder, step.place.checkout)


def _other_project(steps: list[Step]) -> Place | None:
    """Returns the other project that a turn changed most; if it changed none, the one that all its commands ran in."""
    telling = list(filter(_changes_a_project, steps)) or [step for step in steps if not step.is_change]
    if not telling or any(step.place.project == step.own.project for step in telling):
        return None
    return Counter(step.place for step in telling).most_common(1)[0][0]


def _is_prompt(item: ParsedItem) -> bool:
    return isinstance(item, ParsedMessage) and item.role == "user" and not (item.hidden or item.kind in WITHIN_A_TURN)
