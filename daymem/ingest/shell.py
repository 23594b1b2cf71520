"""Reads a POSIX or PowerShell command line just far enough to find its steps and folders, and take file bodies out."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise, takewhile

from daymem.core.folders import folder_text, is_absolute
from daymem.core.patterns import regex
from daymem.core.redact.arguments import QUOTED

GAP = "…"
BLANK = " \t\r\n\\"
MOST_READ = 20_000  # characters, once here-documents are out
HERE_DOCUMENT = regex(r"""(?<!<)<<[-~]?[ \t]*\\?(["']?)([A-Za-z_][\w.-]*)\1""")
HERE_STRING = regex(r"""@(["'])\r?\n.*?(?:\n\1@|\Z)""", re.DOTALL)  # PowerShell's
PLACEHOLDER = regex(rf"<<{GAP}(\d+)")  # stands for the here-document or here-string with this number
TOKEN = regex(
    rf"""[ \t\r]+|\\\n|#[^\n]*|&&|\|\||<<<|[0-9&]?>>?&?|[;|&\n]|(?:{QUOTED}|\\.|[^\s;|&>'"\\]++|\\)++""", re.DOTALL
)
SEPARATORS = {"&&", "||", ";", "|", "&", "\n"}
PREFIX = regex(r"\w+=.*|sudo|rtk|env|time|command|then|do|else|[({!]", re.DOTALL)
GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
MOVING = ("cd", "pushd", "chdir", "set-location", "push-location", "sl")
HOME_VARIABLES = ("$HOME", "${HOME}", "$env:USERPROFILE", "%USERPROFILE%")
PRINTERS = ("echo", "printf", "write-output")
WRITING_CMDLETS = ("set-content", "add-content", "out-file", "new-item")
WRITING_METHODS = ("[io.file]::", "[system.io.file]::")
PATH_OPTIONS = ("-path", "-filepath", "-literalpath", "-itemtype", "-encoding")
WRITING_CODE = regex(r"(?i:write\w*)\(|\b(?:echo|printf)\b[^>|]{0,2000}[>|]|(?i:(?:set|add)-content|out-file)")


class Step:
    """One program with its arguments."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens  # with the white space between them, and the separator that follows
        self.words: list[str] = []  # from the program's name on
        self.program = ""
        self.git_verb = ""
        words = [token for token in tokens if token.strip(BLANK) and token not in SEPARATORS]
        words = list(dropwhile(PREFIX.fullmatch, words))
        if words and not words[0].startswith("#"):
            self.words = [words[0].lstrip("("), *words[1:]]
            name = unquoted(self.words[0]).replace("\\", "/").rpartition("/")[2]
            self.program = name.lower().removesuffix(".exe")
        if self.program == "git":
            self.git_verb = _git_verb(words[1:])

    @property
    def is_piped(self) -> bool:
        """Whether its output goes to the next step."""
        return self.tokens[-1:] == ["|"]

    @property
    def is_writing_cmdlet(self) -> bool:
        return self.program in WRITING_CMDLETS or self.program.startswith(WRITING_METHODS)

    def option(self, *names: str) -> str:
        """Returns the value of the first of these options, as it was typed."""
        for word, following in pairwise([*self.words, ""]):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else following
        return ""


NO_STEP = Step([])


class CommandLine:
    def __init__(self, text: str) -> None:
        self._documents: list[str] = []
        if "<<" in text:
            text = self._without_here_documents(text)
        if "@" in text:
            text = HERE_STRING.sub(lambda string: self._placeholder(string[0][2:-2]), text)
        self.steps = _split_steps(text[:MOST_READ])
        self.folders = _step_folders(self.steps)
        self.bodies = list(self._documents)  # the texts that the line writes into files
        pieces = [self._without_bodies(step, following) for step, following in pairwise([*self.steps, NO_STEP])]
        self.shown = " ".join("".join(pieces).split())  # the line with a gap for each body

    def text_of(self, word: str) -> str:
        """Returns an argument's value, also if it is `"$(cat <<EOF …)"`."""
        placeholder = PLACEHOLDER.search(word)
        if placeholder and int(placeholder[1]) < len(self._documents):
            return self._documents[int(placeholder[1])].strip()
        return unquoted(word).strip()

    def _without_here_documents(self, text: str) -> str:
        """Replaces each by a placeholder, so that its quotes and lines cannot be taken for the shell's."""
        kept = []
        lines = iter(text.split("\n"))
        for line in lines:
            for opening in HERE_DOCUMENT.finditer(line[:MOST_READ]):
                line = line.replace(opening[0], self._placeholder(_lines_until(opening[2], lines)), 1)
            kept.append(line)
        return "\n".join(kept)

    def _placeholder(self, document: str) -> str:
        self._documents.append(document)
        return f"<<{GAP}{len(self._documents) - 1}"

    def _without_bodies(self, step: Step, following: Step) -> str:
        """Returns a step's text with a gap for what it writes into a file, which is added to `bodies`."""
        is_printed = step.program in PRINTERS and (step.is_piped or any(">" in token[:2] for token in step.tokens))
        is_value = len(step.words) == 1 and step.is_piped and following.is_writing_cmdlet  # `"text" | Out-File a`
        writes = is_printed or is_value or step.is_writing_cmdlet
        shown, previous, has_gap = "", "", False
        for token in step.tokens:
            if token == "\n" and step.words:
                shown += "; "
            elif token in SEPARATORS or not token.strip(BLANK):
                shown += " " if token == "\\\n" else token
            else:
                is_written = writes and not _is_option_or_path(token, previous)
                is_written = is_written and (is_value or step.words[:1] != [token.lstrip("(")])  # not the program
                if is_written or previous == "<<<" or "\n" in token or _is_writing_code(token):
                    self.bodies.append(token)
                    if not has_gap:
                        shown += GAP
                    has_gap = True
                elif not token.startswith("#"):
                    shown += PLACEHOLDER.sub(f"<<{GAP}", token) if GAP in token else token
                    has_gap = False
                previous = token
        return shown


def _split_steps(text: str) -> list[Step]:
    steps, tokens = [], []
    for token in TOKEN.findall(text):
        tokens.append(token)
        if token in SEPARATORS:
            steps.append(Step(tokens))
            tokens = []
    return [*steps, Step(tokens)]


def _git_verb(arguments: list[str]) -> str:
    words = iter(arguments)
    for word in words:
        if word in GIT_OPTIONS_WITH_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            return word.rstrip(")")
    return ""


def _is_option_or_path(token: str, previous: str) -> bool:
    is_redirection = token.rstrip("&").endswith(">") or previous.rstrip("&").endswith(">")
    return is_redirection or token.startswith("-") or previous.lower() in PATH_OPTIONS


def _is_writing_code(token: str) -> bool:
    """Tells whether an argument is a script that writes a file, as after `python -c`."""
    return len(token) > len("echo>") and bool(WRITING_CODE.search(token[1:]))


def _lines_until(end: str, lines: Iterator[str]) -> str:
    return "\n".join(takewhile(lambda line: line.strip() != end, lines))


def unquoted(word: str) -> str:
    if word.startswith('"'):
        return re.sub(r'\\(["\\$`])', r"\1", word[1:].removesuffix('"'))
    if word.startswith("'"):
        return word[1:].removesuffix("'").replace("'\\''", "'")
    return word


def _step_folders(steps: list[Step]) -> list[tuple[Step, str]]:
    """Returns each step that does something, with the path to its folder from where the line began."""
    folders = []
    here = before = ""
    subshells: list[str] = []  # where each began
    for step in steps:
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
    path = unquoted(word)
    if path == word:
        path = word.rstrip(")").replace("\\ ", " ")
    for variable in HOME_VARIABLES:
        path = path.replace(variable, "~")
    if "$" in path or "`" in path:
        return here
    path = folder_text(path) or "/"
    return path if is_absolute(path) or not here else f"{here}/{path}"
