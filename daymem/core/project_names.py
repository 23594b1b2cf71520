"""What a project is called."""


def project_name(project: str) -> str:
    """Only the name is shown and compared: the path belongs to one device."""
    return project.rstrip("/").rpartition("/")[2]


def shown_name(project: str, renamings: tuple[str, ...]) -> str:
    """After `projectNames`. Two projects that get one name are one project."""
    name = project_name(project)
    return renamed_folders(renamings).get(name.casefold(), name) if renamings else name


def renamed_folders(renamings: tuple[str, ...]) -> dict[str, str]:
    """The new names, by the folded name of the folder."""
    names: dict[str, str] = {}
    for renaming in renamings:
        old, _, new = renaming.partition("=")
        names.setdefault(project_name(old.strip().replace("\\", "/")).casefold(), new.strip())
    return names
