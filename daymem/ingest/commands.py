"""What a shell command did: itself, why it failed, and the commits and pull requests that it made."""

import re
from itertools import islice, pairwise

from daymem.core.patterns import regex
from daymem.ingest.moves import MOVING, step_folders
from daymem.ingest.parsed_actions import ParsedAction, patch, runs_daymem
from daymem.ingest.shell import CommandLine, Step

COLOUR = regex(r"\x1b\[[0-9;?]*[A-Za-z]")
COMMIT_LINE = regex(r"^\[[^\[\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)$", re.MULTILINE)
SHORTENED_LINE = regex(r"^ok (?:\S )?([0-9a-f]{7,40})$", re.MULTILINE)  # all that rtk leaves of it
OPENED = regex(r"https?://[\w.:-]{1,100}/[\w./-]{1,200}/(?:pull|pulls|issues|merge_requests)/\d+")
COMMITTING = ("commit", "cherry-pick", "revert")
BESIDE_A_COMMIT = ("add", "commit", "init", "config", "status", "log")
GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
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


def command(text: str, output: str, ok: bool) -> list[ParsedAction]:
    if "*** Begin Patch" in text and re.search(r"\bapply_?patch\b", text):
        return patch(text, ok)
    if len(output) > 2 * MOST_OUTPUT:
        output = f"{output[:MOST_OUTPUT]}\n{output[-MOST_OUTPUT:]}"
    line, output = CommandLine(text), COLOUR.sub("", output).replace("\r", "")
    folders = step_folders(line)
    made = _located(_commits(line, output, ok), [path for step, path in folders if _git_verb(step) in COMMITTING])
    made += _located(_links(line, output), [path for step, path in folders if _opens_something(step)])
    # The commit says all that `git add -A && git commit` would.
    says_no_more = ok and made and all(map(_only_serves_to_publish, line.steps))
    if says_no_more or runs_daymem(text) or not line.shown:
        return made
    whole = ParsedAction("command", line.shown.rstrip("; "), ok, "" if ok else _why_it_failed(line, output))
    return _located([whole], [path for _, path in folders if path]) + made


def _located(deeds: list[ParsedAction], folders: list[str]) -> list[ParsedAction]:
    """Each in the folder of its step. One step may make several commits."""
    return [
        deed._replace(folder=folders[min(at, len(folders) - 1)] if folders else "") for at, deed in enumerate(deeds)
    ]


def opened_link(output: str, title: str) -> list[ParsedAction]:
    """The pull request or issue that a tool has just opened."""
    address = OPENED.search(output)
    return [ParsedAction("link", address[0], True, title)] if address else []


def _git_verb(step: Step) -> str:
    words = iter(step.words[1:] if step.program == "git" else ())
    for word in words:
        if word in GIT_OPTIONS_WITH_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            return word.rstrip(")")
    return ""


def _opens_something(step: Step) -> bool:
    return step.program in ("gh", "glab") and step.words[1:3] in (
        ["pr", "create"],
        ["mr", "create"],
        ["issue", "create"],
    )


def _only_serves_to_publish(step: Step) -> bool:
    return step.program in ("", "cd") or _git_verb(step) in BESIDE_A_COMMIT or _opens_something(step)


def _commits(line: CommandLine, output: str, ok: bool) -> list[ParsedAction]:
    """Git's line counts only beside a committing step: a test or a printed log may show such lines too."""
    is_nested = re.search(r"""\s-\w?c\s+["'].*\bgit commit\b""", line.shown)
    steps = [step for step in line.steps if _git_verb(step) in COMMITTING]
    if not (is_nested or steps) or _makes_scratch_repository(line):
        return []
    shown = [(identity, subject.strip()) for identity, subject in COMMIT_LINE.findall(output)]
    if not shown:
        subjects = [_subject(line, step) for step in steps]
        shown = list(zip(SHORTENED_LINE.findall(output), subjects, strict=False))
    if shown:
        amending = ["--amend" in step.words for step in steps] + [False] * len(shown)
        return [
            ParsedAction("commit", one[0], True, one[1], amends=flag)
            for one, flag in zip(shown, amending, strict=False)
        ]
    if not ok or "nothing to commit" in output:
        return []
    commits = []
    for step in filter(_is_quiet_commit, steps):
        subject = _subject(line, step)
        identity = _hash_beside(subject, output)
        if subject and (identity or _would_show_failure(line, step, output)):
            commits.append(ParsedAction("commit", identity, True, subject, amends="--amend" in step.words))
    return commits


def _makes_scratch_repository(line: CommandLine) -> bool:
    """In a folder that the shell works out, as in `cd $(mktemp -d) && git init`."""
    moves = "".join(word for step in line.steps if step.program in MOVING for word in step.words)
    goes_unseen = bool(re.search(r"`|\$(?!{?HOME)", moves))
    return goes_unseen and any(_git_verb(step) == "init" for step in line.steps)


def _is_quiet_commit(step: Step) -> bool:
    """Without git's line, only a command that was told to keep still can be trusted to have committed."""
    is_quiet = any(re.fullmatch("-[a-z]*q[a-z]*|--quiet|&?>", word) for word in step.words)
    return _git_verb(step) == "commit" and is_quiet and "--dry-run" not in step.words


def _would_show_failure(line: CommandLine, step: Step, output: str) -> bool:
    """A pipe or a `;` hides the status of a commit that a hook refused. Then only silence shows that it was made."""
    at = next(number for number, one in enumerate(line.steps) if one is step)
    joints = [one.tokens[-1] for one in line.steps[at:] if one.words][:-1]
    is_status_kept = joints[:1] != ["|"] and all(joint in ("&&", "|") for joint in joints)
    return is_status_kept or (not output.strip() and "/dev/null" not in step.words)


def _subject(line: CommandLine, step: Step) -> str:
    options = [word for word in step.words if re.fullmatch("-[a-z]*m", word)]
    message = step.option("--message", *options) or next((word for word in step.words if word.startswith("<<")), "")
    return line.text_of(message).partition("\n")[0]


def _hash_beside(subject: str, output: str) -> str:
    """As `git log --oneline` shows it afterwards."""
    shown = re.search(rf"^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", output, re.MULTILINE)
    return shown[1] if shown else ""


def _links(line: CommandLine, output: str) -> list[ParsedAction]:
    steps = list(filter(_opens_something, line.steps)) if "already exists" not in output else []
    addresses = [row.strip() for row in output.split("\n") if steps and OPENED.fullmatch(row.strip())]
    titles = [line.text_of(step.option("--title", "-t")) for step in steps]
    return [ParsedAction("link", address, True, title) for address, title in zip(addresses, titles, strict=False)]


def _why_it_failed(line: CommandLine, output: str) -> str:
    """Lines that name an error, else the last one. Never one that comes from a file."""
    rows = [row[:MOST_JUDGED] for row in TRACED_SOURCE.sub("", output).split("\n")]
    rows = [" ".join(row.split()) for row in rows if row.strip() and not QUOTED_SOURCE.match(row)]
    errors = [row for row in dict.fromkeys(rows) if ERROR_LINE.search(row)]
    reasons = list(filter(COMPLAINT.match, errors)) if _prints_a_file(line) else errors or rows[-1:]
    bodies = " ".join(" ".join(line.bodies).split())
    return "\n".join(islice((row for row in reasons if row not in bodies), MOST_ERROR_LINES))


def _prints_a_file(line: CommandLine) -> bool:
    """Later in a pipe, `tail` and `grep` only pass on another program's output."""
    first_in_pipes = [step for before, step in pairwise([Step([]), *line.steps]) if before.tokens[-1:] != ["|"]]
    shown = [step for step in first_in_pipes if not {">", ">>"} & set(step.words)]
    return any(step.program in READERS or _git_verb(step) in ("diff", "show", "log") for step in shown)
