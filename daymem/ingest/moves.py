"""Where the steps of a command line run, after `cd` and its like."""

from daymem.core.folders import folder_text, is_absolute
from daymem.ingest.shell import CommandLine, Step, unquoted

MOVING = ("cd", "pushd", "chdir", "set-location", "push-location", "sl")
HOME_VARIABLES = ("$HOME", "${HOME}", "$env:USERPROFILE", "%USERPROFILE%")


def step_folders(line: CommandLine) -> list[tuple[Step, str]]:
    """Returns each step that does something, with the path to its folder from where the line began."""
    folders = []
    here = before = ""
    subshells: list[str] = []  # where each began
    for step in line.steps:
        text = "".join(step.tokens).strip(" \t\r\n;&|")
        if text.startswith("("):
            subshells.append(here)
        if step.program == "popd" or (step.program in MOVING and step.words[1:] == ["-"]):
            here, before = before, here
        elif step.program in MOVING:
            paths = (word for word in step.words[1:] if not word.startswith("-") and word.lower() != "/d")
            here, before = _after(here, next(paths, "~")), here
        elif step.program:
            folders.append((step, _folder_of(step, here)))
        if subshells and text.endswith(")") and text.count(")") > text.lstrip("(").count("("):
            here = subshells.pop()
    return folders


def _folder_of(step: Step, here: str) -> str:
    """Follows the options by which git and make are told a folder. After git's verb, `-C` means something else."""
    is_option_of_verb = step.program == "git" and "-C" in step.words and not step.words[1].startswith("-")
    if step.program in ("git", "make") and not is_option_of_verb and (path := step.option("-C", "--work-tree")):
        return _after(here, path)
    return here


def _after(here: str, word: str) -> str:
    """Returns the folder after `cd word`. A path that the shell works out cannot be followed."""
    path = unquoted(word) if word[:1] in "\"'" else word.rstrip(")").replace("\\ ", " ")
    for variable in HOME_VARIABLES:
        path = path.replace(variable, "~")
    if "$" in path or "`" in path:
        return here
    path = folder_text(path) or "/"
    return path if is_absolute(path) or not here else f"{here}/{path}"
