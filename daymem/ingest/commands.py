"""What a shell command did: itself, why it failed, and the commits and pull requests that it made.

A POSIX or PowerShell line is read just far enough to find its steps and folders, and take file bodies out.
"""

import re
from functools import lru_cache
from itertools import dropwhile, pairwise, takewhile

from msgspec.structs import replace

from daymem.core.folders import folder_text, is_absolute
from daymem.core.patterns import regex
from daymem.core.redact.arguments import QUOTED
from daymem.ingest.parsed import Actions, ParsedAction, patch, runs_daymem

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
COLOUR = regex(r"\x1b\[[0-9;?]*[A-Za-z]")
COMMIT_LINE = regex(r"^\[[^\[\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)$", re.MULTILINE)
SHORTENED_LINE = regex(r"^ok (?:\S )?([0-9a-f]{7,40})$", re.MULTILINE)  # all that rtk leaves of it
OPENED = regex(r"https?://[\w.:-]{1,100}/[\w./-]{1,200}/(?:pull|pulls|issues|merge_requests)/\d+")
COMMITTING = ("commit", "cherry-pick", "revert")
BESIDE_A_COMMIT = ("add", "commit", "init", "config", "status", "log")
OPENING = (["pr", "create"], ["mr", "create"], ["issue", "create"])
NESTED_COMMIT = regex(r"""\s-\w?c\s+["'].*\bgit commit\b""")  # `sh -c "git commit …"`
READERS = ("cat", "head", "tail", "sed", "awk", "grep", "rg", "less", "type", "get-content", "diff", "jq", "env")
ERROR_LINE = regex(
    r"(?i:\b(?:errors?|fatal|fail(?:ed|ure|s)?|panic|denied|refused|rejected|conflict|cannot|can't|could not|unable to"
    r"|not found|no such|undefined|invalid|unrecognized|unknown|timed out|ERR!)(?![\w(.]\w))"
    r"|\w(?:Error|Exception)\b|^E {2,}|^[\w./\\-]+:\d+(?::\d+)?: |错误|失败|找不到|无法|拒绝"
)
# As a compiler, a test runner or a diff quotes a file.
QUOTED_SOURCE = regex(
    r"\s*(?:[+>]|\d+\s*[|:→\t]|(?:if|return|raise|throw|except|catch|def|func|import)\b|//|#)|.*[{;]$"
)
TRACED_SOURCE = regex(r'^ +File ".*\n {4}.*$', re.MULTILINE)
COMPLAINT = regex(r"[\w./()-]+ ?:\s|\(eval\):")  # `cat: a.txt: No such file`
MOST_ERROR_LINES = 4
MOST_JUDGED = 1000  # characters of a line
MOST_OUTPUT = 200_000  # characters from each end


class ShellStep:
    """One program with its arguments."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens  # with the white space between them, and the separator that follows
        self.words: list[str] = []  # from the program's name on
        self.program = self.git_verb = ""
        words = [token for token in tokens if token.strip(BLANK) and token not in SEPARATORS]
        words = list(dropwhile(PREFIX.fullmatch, words))
        if words and not words[0].startswith("#"):
            self.words = [words[0].lstrip("("), *words[1:]]
            name = unquoted(self.words[0]).replace("\\", "/").rpartition("/")[2]
            self.program = name.lower().removesuffix(".exe")
        if self.program == "git":
            self.git_verb = _git_verb(words[1:])
        self.is_piped = tokens[-1:] == ["|"]  # its output goes to the next step
        self.is_writing_cmdlet = self.program in WRITING_CMDLETS or self.program.startswith(WRITING_METHODS)

    def option(self, *names: str) -> str:
        """Returns the value of the first of these options, as it was typed."""
        for word, following in pairwise([*self.words, ""]):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else following
        return ""


NO_STEP = ShellStep([])


class CommandLine:
    def __init__(self, text: str) -> None:
        self._documents: list[str] = []
        if "<<" in text:
            text = self._without_here_documents(text)
        if "@" in text:
            text = HERE_STRING.sub(lambda string: self._placeholder(string[0][2:-2]), text)
        groups: list[list[str]] = [[]]
        for token in TOKEN.findall(text[:MOST_READ]):
            groups[-1].append(token)
            if token in SEPARATORS:
                groups.append([])
        self.steps = list(map(ShellStep, groups))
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
                document = takewhile(lambda later: later.strip() != opening[2], lines)  # noqa: B023
                line = line.replace(opening[0], self._placeholder("\n".join(document)), 1)
            kept.append(line)
        return "\n".join(kept)

    def _placeholder(self, document: str) -> str:
        self._documents.append(document)
        return f"<<{GAP}{len(self._documents) - 1}"

    def _without_bodies(self, step: ShellStep, following: ShellStep) -> str:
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
                is_writing_code = len(token) > len("echo>") and WRITING_CODE.search(token[1:])  # as after `python -c`
                if is_written or is_writing_code or previous == "<<<" or "\n" in token:
                    self.bodies.append(token)
                    if not has_gap:
                        shown += GAP
                    has_gap = True
                elif not token.startswith("#"):
                    shown += PLACEHOLDER.sub(f"<<{GAP}", token) if GAP in token else token
                    has_gap = False
                previous = token
        return shown


_parse = lru_cache(CommandLine)  # an agent runs the same few commands again and again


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


def unquoted(word: str) -> str:
    if word.startswith('"'):
        return re.sub(r'\\(["\\$`])', r"\1", word[1:].removesuffix('"'))
    if word.startswith("'"):
        return word[1:].removesuffix("'").replace("'\\''", "'")
    return word


def _step_folders(steps: list[ShellStep]) -> list[tuple[ShellStep, str]]:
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
            # Git and make can be told a folder. After git's verb, `-C` means something else.
            is_option_of_verb = step.program == "git" and "-C" in step.words and not step.words[1].startswith("-")
            path = step.program in ("git", "make") and not is_option_of_verb and step.option("-C", "--work-tree")
            folders.append((step, _after(here, path) if path else here))
        if subshells and text.endswith(")") and text.count(")") > text.lstrip("(").count("("):
            here = subshells.pop()
    return folders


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


def command(text: str, output: str, ok: bool) -> Actions:
    """Returns the actions of a command line that printed `output`."""
    if "*** Begin Patch" in text and re.search(r"\bapply_?patch\b", text):
        return patch(text, ok)
    line = _parse(text)
    if len(output) > 2 * MOST_OUTPUT:
        output = f"{output[:MOST_OUTPUT]}\n{output[-MOST_OUTPUT:]}"
    if "\x1b" in output:
        output = COLOUR.sub("", output)
    output = output.replace("\r", "")
    published = []
    if commits := _commits(line, output, ok):
        published += _in_folders(commits, [path for step, path in line.folders if step.git_verb in COMMITTING])
    opening = [(step, path) for step, path in line.folders if _opens_something(step)]
    if opening and "already exists" not in output:
        addresses = filter(OPENED.fullmatch, map(str.strip, output.split("\n")))
        for address, (step, path) in zip(addresses, opening, strict=False):
            published.append(ParsedAction("link", address, True, line.text_of(step.option("--title", "-t")), path))
    # The commit says all that `git add -A && git commit` would.
    others = [step for step in line.steps if step.program not in ("", "cd") and not _opens_something(step)]
    says_no_more = ok and published and all(step.git_verb in BESIDE_A_COMMIT for step in others)
    if says_no_more or runs_daymem(text) or not line.shown:
        return published
    reason = "" if ok else _why_it_failed(line, output)
    whole = ParsedAction("command", line.shown.rstrip("; "), ok, reason)
    return _in_folders([whole], [path for _, path in line.folders if path]) + published


def _in_folders(actions: Actions, folders: list[str]) -> Actions:
    """Gives each action the folder of its step. The last step gets the rest, since one may make several commits."""
    if not folders:
        return actions
    return [replace(action, folder=folders[min(at, len(folders) - 1)]) for at, action in enumerate(actions)]


def _opens_something(step: ShellStep) -> bool:
    return step.program in ("gh", "glab") and step.words[1:3] in OPENING


def _commits(line: CommandLine, output: str, ok: bool) -> Actions:
    """Returns the commits made. Git's line counts only beside a committing step: a test may print such lines too."""
    steps = [step for step in line.steps if step.git_verb in COMMITTING]
    if not steps and not ("git commit" in line.shown and NESTED_COMMIT.search(line.shown)):
        return []
    moves = "".join("".join(step.words) for step in line.steps if step.program in MOVING)
    if any(step.git_verb == "init" for step in line.steps) and re.search(r"`|\$(?!{?HOME)", moves):
        return []  # a scratch repository, in a folder that the shell works out: `cd $(mktemp -d) && git init`
    printed = [(commit_hash, subject.strip()) for commit_hash, subject in COMMIT_LINE.findall(output)]
    if not printed:
        printed = list(zip(SHORTENED_LINE.findall(output), [_subject(line, step) for step in steps], strict=False))
    commits = []
    for at, (commit_hash, subject) in enumerate(printed):
        amends = at < len(steps) and "--amend" in steps[at].words
        commits.append(ParsedAction("commit", commit_hash, True, subject, amends=amends))
    if commits or not ok or "nothing to commit" in output:
        return commits
    for step in steps:  # without git's line, only one that was told to print nothing can be trusted to have committed
        is_quiet = any(re.fullmatch("-[a-z]*q[a-z]*|--quiet|&?>", word) for word in step.words)
        if is_quiet and step.git_verb == "commit" and "--dry-run" not in step.words:
            subject = _subject(line, step)
            logged = re.search(rf"^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", output, re.MULTILINE)
            commit_hash = logged[1] if logged else ""  # as `git log --oneline` shows it
            if subject and (commit_hash or _would_show_failure(line, step, output)):
                commits.append(ParsedAction("commit", commit_hash, True, subject, amends="--amend" in step.words))
    return commits


def _would_show_failure(line: CommandLine, step: ShellStep, output: str) -> bool:
    """A pipe or a `;` hides the status of a commit that a hook refused. Then only silence shows that it was made."""
    separators = [later.tokens[-1] for later in line.steps[line.steps.index(step) :] if later.words][:-1]
    is_status_kept = separators[:1] != ["|"] and set(separators) <= {"&&", "|"}
    return is_status_kept or (not output.strip() and "/dev/null" not in step.words)


def _subject(line: CommandLine, step: ShellStep) -> str:
    options = [word for word in step.words if re.fullmatch("-[a-z]*m", word)]
    message = step.option("--message", *options) or next((word for word in step.words if word.startswith("<<")), "")
    return line.text_of(message).partition("\n")[0]


def _why_it_failed(line: CommandLine, output: str) -> str:
    """Returns the lines that name an error, or else the last line. Never one that comes from a file."""
    rows = []
    for row in TRACED_SOURCE.sub("", output).split("\n"):
        row = row[:MOST_JUDGED]
        if row.strip() and not QUOTED_SOURCE.match(row):
            rows.append(" ".join(row.split()))
    reasons = list(filter(ERROR_LINE.search, dict.fromkeys(rows)))
    prints_a_file = False
    for before, step in pairwise([NO_STEP, *line.steps]):  # later in a pipe, `tail` only passes on another's output
        is_reader = step.program in READERS or step.git_verb in ("diff", "show", "log")
        prints_a_file |= is_reader and not before.is_piped and not {">", ">>"} & set(step.words)
    if prints_a_file:
        reasons = list(filter(COMPLAINT.match, reasons))
    elif not reasons:
        reasons = rows[-1:]
    bodies = " ".join(" ".join(line.bodies).split())
    return "\n".join([row for row in reasons if row not in bodies][:MOST_ERROR_LINES])
