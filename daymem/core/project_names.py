"""What a project is called."""

from daymem.core.errors import DaymemError


def project_name(project: str) -> str:
    """Only the name is shown and compared: the path belongs to one device."""
    return project.rstrip("/").rpartition("/")[2]


def typed_name(text: str) -> str:
    """Of a name or a folder as a person types it."""
    return project_name(text.strip().replace("\\", "/"))


def find_project(names: list[str], wanted: str) -> str:
    """By its name in any letter case, or by its folder."""
    for name in names:
        if name.casefold() == typed_name(wanted).casefold():
            return name
    raise DaymemError(f"There is no project {wanted[:60]!r}. The projects are: {', '.join(names[:20]) or 'none'}.")


def shown_name(project: str, renamings: tuple[str, ...]) -> str:
    """After `projectNames`. Two projects that get one name are one project."""
    name = project_name(project)
    return renamed_folders(renamings).get(name.casefold(), name) if renamings else name


def renamed_folders(renamings: tuple[str, ...]) -> dict[str, str]:
    """The new names, by the folded name of the folder."""
    names: dict[str, str] = {}
    for renaming in renamings:
        old, _, new = renaming.partition("=")
        names.setdefault(typed_name(old).casefold(), new.strip())
    return names
