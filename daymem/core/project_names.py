"""Which folders are one project, and what each project is called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.folders import folder_text, from_home, home_of, is_absolute, last_name
from daymem.core.repositories import Repository

LONGEST_NAME = 8  # parts of a path, in a name that must tell two projects apart


class ProjectRef(NamedTuple):
    """How a message, an action or a conversation names its project."""

    folder: str  # the top one. A plain chat, or a site of an earlier format, gives only a name
    repository: str = ""  # see `Repository.text`


class NamedFolder(NamedTuple):
    """A row of the table by which a reader of the site finds a folder's project."""

    folder: str
    repository: str
    name: str


ShownNames = Mapping[ProjectRef, str]


def shown_name(ref: ProjectRef, names: ShownNames) -> str:
    return names.get(ref) or last_name(ref.folder)


def as_they_are_now(refs: Iterable[ProjectRef]) -> dict[ProjectRef, ProjectRef]:
    """Maps each ref to the last one with its folder and first commit. `refs` come in the order of first sight."""
    now: dict[ProjectRef, ProjectRef] = {}
    latest: dict[tuple[str, str], ProjectRef] = {}
    for ref in reversed(dict.fromkeys(refs)):
        now[ref] = ref
        if first_commit := Repository.parse(ref.repository).first_commit:
            now[ref] = latest.setdefault((ref.folder, first_commit), ref)
    return dict(reversed(now.items()))


def group_into_projects(refs: Iterable[ProjectRef]) -> list[list[ProjectRef]]:
    """Groups the surest refs first: those with a remote, then with a first commit, with a path, and with a name."""
    groups: list[list[ProjectRef]] = []
    holders: defaultdict[str, dict[int, list[ProjectRef]]] = defaultdict(dict)  # the groups by what they share
    order = {ref: number for number, ref in enumerate(dict.fromkeys(refs))}
    for ref in sorted(order, key=_surest_first):
        remote, first_commit = Repository.parse(ref.repository)
        shared = list(filter(None, (remote.casefold(), first_commit, last_name(ref.folder).casefold())))
        candidates: dict[int, list[ProjectRef]] = {}
        for key in shared:
            candidates |= holders[key]
        if (number := _group_of(ref, candidates)) is None:
            number = len(groups)
            groups.append([])
        groups[number].append(ref)
        for key in shared:
            holders[key][number] = groups[number]
    return [sorted(group, key=order.__getitem__) for group in groups]


def _surest_first(ref: ProjectRef) -> tuple[bool, bool, bool, ProjectRef]:
    remote, first_commit = Repository.parse(ref.repository)
    return not remote, not first_commit, not is_absolute(ref.folder), ref


def _group_of(ref: ProjectRef, groups: dict[int, list[ProjectRef]]) -> int | None:
    for number, group in groups.items():
        if any(_is_surely_same(ref, other) for other in group):
            return number
    likely = [number for number, group in groups.items() if _is_likely_in(ref, group)]
    if len(likely) > 1:
        path = from_home(ref.folder)
        likely = [number for number in likely if any(from_home(other.folder) == path for other in groups[number])]
    return likely[0] if len(likely) == 1 else None


def _is_surely_same(ref: ProjectRef, other: ProjectRef) -> bool:
    ours, theirs = Repository.parse(ref.repository), Repository.parse(other.repository)
    if not ours.remote and not ours.first_commit:  # it was no repository yet, or was gone when its log was read
        return ref.folder.casefold() == other.folder.casefold()
    if ours.remote and ours.remote.casefold() == theirs.remote.casefold():
        return True
    # Projects that were made from one template share a first commit, so two remotes need a second sign.
    is_same_path = _last_parts(ours.remote, 2).casefold() == _last_parts(theirs.remote, 2).casefold()
    return bool(ours.first_commit) and ours.first_commit == theirs.first_commit and is_same_path


def _is_likely_in(ref: ProjectRef, group: list[ProjectRef]) -> bool:
    remote, first_commit = Repository.parse(ref.repository)
    if remote or first_commit:
        return not remote and any(Repository.parse(other.repository).first_commit == first_commit for other in group)
    # With only the name to go by, two folders of one device are two projects, and those of two devices are one.
    has_name = any(last_name(other.folder).casefold() == last_name(ref.folder).casefold() for other in group)
    return has_name and not any(_may_share_device(ref.folder, other.folder) for other in group)


def _may_share_device(folder: str, other: str) -> bool:
    homes = {home_of(folder).casefold(), home_of(other).casefold()}
    is_same_system = is_absolute(folder) and is_absolute(other) and folder.startswith("/") == other.startswith("/")
    return is_same_system and (len(homes) == 1 or "" in homes)


def _last_parts(path: str, count: int) -> str:
    return "/".join(path.strip("/").split("/")[-count:])


def _main_folder(group: list[ProjectRef]) -> str:
    """Returns the folder that is named like the remote, else one that others are named after, else the first."""
    remotes = {last_name(Repository.parse(ref.repository).remote).casefold() for ref in group}
    names = {last_name(ref.folder).casefold() for ref in group}

    def rank(folder: str) -> tuple[bool, bool, bool]:
        name = last_name(folder).casefold()
        return name not in remotes, not any(name in other for other in names - {name}), not is_absolute(folder)

    return min((ref.folder for ref in group), key=rank)


def _short_names(groups: list[list[ProjectRef]]) -> list[str]:
    """Names each group by the end of its remote or folder: `api`, or `acme/api` if there is another `api`."""
    paths = []
    for group in groups:
        remote = max(Repository.parse(ref.repository).remote for ref in group)
        paths.append(remote or from_home(_main_folder(group)))
    names = list(map(last_name, paths))
    for parts in range(2, LONGEST_NAME + 1):
        paths_by_name = defaultdict(set)
        for name, path in zip(names, paths, strict=True):
            paths_by_name[name.casefold()].add(path.casefold())
        for number, path in enumerate(paths):
            if len(paths_by_name[names[number].casefold()]) > 1:
                names[number] = _last_parts(path, parts)
    # Two repositories that have had one folder, one after the other.
    taken: set[str] = set()
    for number, group in enumerate(groups):
        if names[number].casefold() in taken:
            names[number] += f" ({Repository.parse(group[0].repository).first_commit[:7] or number})"
        taken.add(names[number].casefold())
    return names


class ProjectNames:
    """The names of a diary's projects, with the setting `projectNames` applied. Two with one name show as one."""

    def __init__(self, refs: Iterable[ProjectRef] = (), renamings: tuple[str, ...] = ()) -> None:
        """`refs` come in the order of first sight."""
        self._now = as_they_are_now(ref for ref in refs if ref.folder)
        groups = group_into_projects(self._now.values())
        self._groups: dict[ProjectRef, list[ProjectRef]] = {}
        self._new_names = _new_names(renamings, {from_home(ref.folder).casefold() for ref in self._now})
        self._own: dict[ProjectRef, str] = {}
        self._shown: dict[ProjectRef, str] = {}
        for group, own_name in zip(groups, _short_names(groups), strict=True):
            main = _main_folder(group)
            name = self._renamed(from_home(main), own_name, last_name(main), last_name(own_name)) or own_name
            for ref in group:
                self._groups[ref] = group
                self._own[ref] = own_name
                # The main folder's name stands for the whole project, and has had its turn above.
                folder_names = {last_name(ref.folder)} - {last_name(main)}
                self._shown[ref] = self._renamed(from_home(ref.folder), *folder_names) or name

    def _renamed(self, *old_names: str) -> str:
        return next(filter(None, (self._new_names.get(old.casefold()) for old in old_names)), "")

    def now(self, ref: ProjectRef) -> ProjectRef:
        return self._now.get(ref, ref)

    def shown(self, ref: ProjectRef) -> str:
        """Returns the project's name, which is empty for no project."""
        return self._shown.get(self.now(ref)) or self._renamed(last_name(ref.folder)) or last_name(ref.folder)

    def every_name(self, ref: ProjectRef) -> set[str]:
        """Returns all names by which the person may know the project."""
        own_name = self._own.get(self.now(ref), "")
        return {self.shown(ref), own_name, last_name(own_name), last_name(ref.folder)} - {""}

    def same_project(self, ref: ProjectRef) -> list[ProjectRef]:
        return self._groups.get(self.now(ref), [ref])

    def table(self) -> list[NamedFolder]:
        return sorted(NamedFolder(*ref, name) for ref, name in self._shown.items())


def _new_names(renamings: tuple[str, ...], folders: set[str]) -> dict[str, str]:
    """Maps each folded old name or path to its new name. A path that no project has stands for its last name."""
    pairs = []
    for renaming in renamings:
        old, _, new = renaming.partition("=")
        pairs.append((from_home(folder_text(old.strip())).casefold(), new.strip()))
    # Whoever renames another folder of that name by its path means the paths.
    renamed_by_path = {last_name(old) for old, _ in pairs if old in folders}
    names: dict[str, str] = {}
    for old, new in pairs:
        names.setdefault(old, new)
        is_known = any(f"/{folder}".endswith(f"/{old}") for folder in folders)
        if is_absolute(old) and not is_known and last_name(old) not in renamed_by_path:
            names.setdefault(last_name(old), new)
    names.pop("", None)
    return names


def name_in_table(table: list[NamedFolder], ref: ProjectRef) -> str:
    """Returns what the diary calls a project, also for a clone that it has never seen. It is empty if there is none."""
    names = {ProjectRef(row.folder, row.repository): row.name for row in table}
    for known, now in as_they_are_now([*names, ref]).items():
        if now == ref and known in names:
            return names[known]
    group = next(group for group in group_into_projects([*names, ref]) if ref in group)
    others = [other for other in group if other != ref]
    nearest = [other for other in others if other.folder == ref.folder] or others
    return next((names[other] for other in nearest if other.folder == _main_folder(nearest)), "")


def find_project(names: Iterable[str], wanted: str, table: Iterable[NamedFolder] = ()) -> str:
    """Picks one of `names` by that name in any letter case, or by a folder of the project."""
    names = list(names)
    typed = folder_text(wanted.strip()).casefold()
    folders = [(from_home(row.folder).casefold(), row.name) for row in table if row.name in names]
    folders += [(name.casefold(), name) for name in names]
    for matches in (
        {name for name in names if name.casefold() == typed},
        {name for folder, name in folders if folder == from_home(typed).casefold()},
        {name for folder, name in folders if last_name(folder) == last_name(typed)},
    ):
        if len({name.casefold() for name in matches}) > 1:
            raise DaymemError(f"{wanted[:60]!r} may be {' or '.join(sorted(matches))}. Say which.")
        if matches:
            return min(matches)
    raise DaymemError(f"There is no project {wanted[:60]!r}. The projects are: {', '.join(names[:20]) or 'none'}.")
