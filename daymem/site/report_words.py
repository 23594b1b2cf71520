"""The wording that reports and offline entries share."""

from daymem.core.translation import Translator


def headings(translate: Translator) -> dict[str, str]:
    return {
        "done": translate("Done"),
        "helped": translate("Helped with"),
        "unknown": translate("Worked on"),
        "chats": translate("Talked about"),
        "open": translate("In progress"),
        "explored": translate("Looked into"),
        "decided": translate("Decided"),
        "followUps": translate("Left for later"),
    }


def count_commits(count: int, translate: Translator) -> str:
    if count == 1:
        return translate("1 commit")
    return translate("{} commits", count) if count else ""


def edited_files(paths: list[str], translate: Translator, most: int = 3) -> str:
    """Say which files were edited, by their names alone."""
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    comma = translate(", ", context="list")
    if len(names) > most + 1:
        names = [translate("{} and {} more", comma.join(names[:most]), len(names) - most)]
    return translate("edited {}", comma.join(names)) if names else ""
