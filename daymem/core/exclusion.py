"""The setting `exclude`. A pattern is a session id, a folder with all below it, a name, or a wildcard for one."""

import re
from fnmatch import fnmatchcase
from functools import cache
from itertools import product

from daymem.core.folders import enclosing, folder_text, from_home, is_absolute, last_name, seen_from, spellings
from daymem.core.patterns import regex
from daymem.core.project_names import ProjectRef
from daymem.core.projects import possible_projects
from daymem.core.repositories import Repository
from daymem.core.shapes import MessageOrAction

WORD_IN_BRACKETS = regex(r"\[(?=[^\]-]*[^\W\d]{2})")  # `[old]` is a part of a name, while `[0-9]` is a wildcard


class Exclusion:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns: set[str] = set()
        repositories: set[str] = set()
        for pattern in map(folder_text, patterns):
            self._patterns.update(_spellings(pattern))
            repositories.update(_repository_at(pattern))
        # Those that the paths lead to on this disk. As patterns, they say the same on any other.
        self.repositories = sorted(repositories)
        self._patterns.update(map(str.casefold, repositories))
        wildcards = [pattern for pattern in self._patterns if re.search(r"[*?\[]", pattern)]
        self._wildcards = [WORD_IN_BRACKETS.sub("[[]", wildcard) for wildcard in wildcards]
        self._covers_folder = cache(self._is_excluded_folder)

    def covers(self, item: MessageOrAction) -> bool:
        return self.covers_place(item.session, item.project_ref, item.folder)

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
        return any(fnmatchcase(name, wildcard) for name, wildcard in product(folded, self._wildcards))


def _spellings(pattern: str) -> list[str]:
    """Returns the folded forms of a pattern. A relative path has no known start, so it fits any that ends like it."""
    if not is_absolute(pattern):
        return [re.sub(r"^(?:\.\.?/)+", "", pattern).casefold()]
    return [path.casefold() for path in (from_home(pattern), *spellings(seen_from("", pattern)))]


def _repository_at(pattern: str) -> list[str]:
    """Returns the remote and first commit of the repository whose top folder this is, to exclude its clones too."""
    if not is_absolute(pattern):
        return []
    projects = possible_projects(pattern)
    if not projects or projects[0].folder not in spellings(seen_from("", pattern)):
        return []
    return list(filter(None, Repository.parse(projects[0].repository)))


def _endings(path: str) -> list[str]:
    """Returns the ends of a path: `api`, `acme/api`, and so on."""
    parts = path.split("/")
    return [last_name(path), *("/".join(parts[start:]) for start in range(1, len(parts) - 1))]
