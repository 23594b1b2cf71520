"""The setting `exclude`. A pattern is a session id, a folder with all below it, a name, or a wildcard for one."""

import re
from fnmatch import fnmatchcase
from functools import cache

from daymem.core.folders import enclosing, folder_text, from_home, is_absolute, last_name, seen_from, spellings
from daymem.core.patterns import regex
from daymem.core.project_names import ProjectRef
from daymem.core.projects import possible_projects
from daymem.core.repositories import Repository
from daymem.core.shapes import MessageOrAction

WORD_IN_BRACKETS = regex(r"\[(?=[^\]-]*[^\W\d]{2})")  # `[old]` is a part of a name, while `[0-9]` is a wildcard


class Exclusion:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = {spelling for pattern in patterns for spelling in _spellings(pattern)}
        # Those that the paths lead to on this disk. As patterns, they say the same on any other.
        self.repositories = sorted({key for pattern in patterns for key in _repository_at(pattern)})
        self._patterns |= {one.casefold() for one in self.repositories}
        self._wildcards = [WORD_IN_BRACKETS.sub("[[]", one) for one in self._patterns if re.search(r"[*?\[]", one)]
        self._covers_folder = cache(self._is_excluded_folder)

    def covers(self, one: MessageOrAction) -> bool:
        return self.covers_place(one.session, one.project_ref, one.folder)

    def covers_place(self, session: str, project: ProjectRef, folder: str) -> bool:
        if not self._patterns:
            return False
        remote, first_commit = Repository.parse(project.repository)
        if self._matches([session, remote or first_commit, *_endings(remote)]):
            return True
        return self._covers_folder(project.folder) or self._covers_folder(folder)

    def _is_excluded_folder(self, folder: str) -> bool:
        names = []
        for spelling in spellings(folder_text(folder)):
            names += spelling.split("/")
            for above in enclosing(spelling):
                names += [above, from_home(above), *_endings(above)]
        return self._matches(names)

    def _matches(self, names: list[str]) -> bool:
        folded = {name.casefold() for name in names if name}
        if folded & self._patterns:
            return True
        return any(fnmatchcase(name, wildcard) for wildcard in self._wildcards for name in folded)


def _spellings(pattern: str) -> list[str]:
    """Nobody knows where a relative path in the file starts, so it stands for every path that ends like it."""
    text = folder_text(pattern)
    if not is_absolute(text):
        return [re.sub(r"^(?:\.\.?/)+", "", text).casefold()]
    return [one.casefold() for one in (from_home(text), *spellings(seen_from("", text)))]


def _repository_at(pattern: str) -> list[str]:
    """To exclude the top folder of a repository excludes its other clones too. One may have no remote."""
    text = folder_text(pattern)
    found = possible_projects(text)[:1] if is_absolute(text) else []
    tops = [one for one in found if one.repository and one.folder in spellings(seen_from("", text))]
    return [key for one in tops for key in Repository.parse(one.repository) if key]


def _endings(path: str) -> list[str]:
    """`api` and `acme/api`, and so on."""
    parts = path.split("/")
    return [last_name(path), *("/".join(parts[start:]) for start in range(1, len(parts) - 1))]
