"""The project of each thing that an agent's session said and did. Work belongs to the repository that it touched.

So does the talk of a turn, from one prompt to the next, if all that the turn changed lies outside its own project.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from daymem.core.conversations import TRUNKS
from daymem.core.folders import folder_text, is_on_disk, is_within, seen_from
from daymem.core.projects import Clues, Place, Projects, relative_path
from daymem.ingest.said import Said
from daymem.ingest.work import Deed, Done

WITHIN_A_TURN = ("answer", "rejection", "queued")
MOST_TELLING_COMMITS = 20

Turn = tuple[str, int]  # a session, and how many of its prompts have come


class PlacedDeed(NamedTuple):
    place: Place
    folder: str  # in which it was done
    target: str  # for an edit, the path within its project


class Placing:
    """For what was found in one log."""

    def __init__(self, projects: Projects, found: list[Said | Done]) -> None:
        self._projects = projects
        self._prompts: defaultdict[str, list[datetime]] = defaultdict(list)
        for one in sorted(filter(_is_prompt, found), key=lambda one: one.time):
            self._prompts[one.session].append(one.time)
        self._own = self._own_places(found)
        self._moved = self._moved_turns([one for one in found if isinstance(one, Done)])

    @property
    def starts_in_moved_turn(self) -> bool:
        """Then the prompt, which a bookmark has skipped, may belong elsewhere than it was put."""
        return any(prompts == 0 for _, prompts in self._moved)

    @property
    def ends_in_moved_turn(self) -> bool:
        return any(0 < prompts == len(self._prompts[session]) for session, prompts in self._moved)

    def of_session(self, one: Said | Done) -> Place:
        return self._own[one.folder]

    def of_message(self, said: Said) -> Place:
        return self._moved.get(self._turn_of(said)) or self._own[said.folder]

    def of_deed(self, done: Done, deed: Deed) -> PlacedDeed:
        own, folder = self._own[done.folder], _folder_of(done, deed)
        place = own if folder == folder_text(done.folder) else self._projects.place_of_work(folder, own)
        if place.project == own.project:  # a moved turn has changed nothing there, and keeps its steps together
            place = self._moved.get(self._turn_of(done), place)
        if deed.kind == "edit":
            return PlacedDeed(place, folder, relative_path(seen_from(_standing(done), deed.target), place))
        return PlacedDeed(place, folder, deed.target)

    def _turn_of(self, one: Said | Done) -> Turn:
        return one.session, bisect_right(self._prompts[one.session], one.time)

    def _own_places(self, found: list[Said | Done]) -> dict[str, Place]:
        by_folder = defaultdict(list)
        for one in found:
            by_folder[one.folder].append(one)
        return {
            folder: self._projects.place_of(folder_text(folder), _clues(folder_text(folder), there))
            for folder, there in by_folder.items()
        }

    def _moved_turns(self, calls: list[Done]) -> dict[Turn, Place]:
        changes = [(done, deed) for done in calls for deed in done.deeds if deed.ok and deed.kind in ("edit", "commit")]
        for done, deed in changes:
            self._learn_from(done, deed)
        touched: defaultdict[Turn, Counter[Place]] = defaultdict(Counter)
        at_home: set[Turn] = set()
        for done, deed in changes:
            own, folder = self._own[done.folder], _folder_of(done, deed)
            place = self._projects.place_of_work(folder, own)
            if place.project != own.project:
                touched[self._turn_of(done)][place] += 1
            elif own.project and is_within(folder, place.checkout):  # and so not a plan or a scratch file
                at_home.add(self._turn_of(done))
        return {turn: places.most_common(1)[0][0] for turn, places in touched.items() if turn not in at_home}

    def _learn_from(self, done: Done, deed: Deed) -> None:
        """Without the disk, a commit is what shows that a folder is a repository."""
        own, folder = self._own[done.folder], _folder_of(done, deed)
        is_apart = not is_within(own.checkout, folder) and not (own.project and is_within(folder, own.checkout))
        if deed.kind == "commit" and is_apart and not is_on_disk(folder):
            self._projects.learn_repository(folder)


def _is_prompt(one: Said | Done) -> bool:
    return isinstance(one, Said) and one.role == "user" and not one.hidden and one.kind not in WITHIN_A_TURN


def _standing(done: Done) -> str:
    return seen_from(folder_text(done.folder), done.workdir) if done.workdir else folder_text(done.folder)


def _folder_of(done: Done, deed: Deed) -> str:
    if deed.kind == "edit":
        return seen_from(_standing(done), deed.target).rpartition("/")[0]
    return seen_from(_standing(done), deed.folder) if deed.folder else _standing(done)


def _clues(folder: str, found: list[Said | Done]) -> Clues:
    branches = list(dict.fromkeys(one.branch for one in found if one.branch))
    branch = next((one for one in branches if one not in TRUNKS), branches[0] if branches else "")
    told, commits = found[0].clues, []
    for done in (one for one in found if isinstance(one, Done)):
        for deed in done.deeds:
            if deed.kind == "commit" and deed.target and is_within(_folder_of(done, deed), folder):
                commits.append(deed.target)
    return told._replace(branch=branch, commits=(*told.commits, *commits[:MOST_TELLING_COMMITS]))
