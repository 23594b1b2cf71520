"""What a project is called."""


def project_name(project: str) -> str:
    """Only the name is shown and compared: the path belongs to one device."""
    return project.rstrip("/").rpartition("/")[2]


def shown_name(project: str, renamings: tuple[str, ...]) -> str:
    """After `projectNames`. Two projects that get one name are one project."""
    name = project_name(project)
    for renaming in renamings:
        old, _, new = renaming.partition("=")
        if project_name(old.strip().replace("\\", "/")).casefold() == name.casefold():
            return new.strip()
    return name
