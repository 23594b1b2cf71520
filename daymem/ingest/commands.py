"""What a shell command did: itself, why it failed, and the commits and pull requests that it made."""

import re
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from daymem.core.patterns import regex
from daymem.ingest.parsed_actions import ParsedAction, patch, runs_daymem
from daymem.ingest.shell import MOVING, NO_STEP, CommandLine, Step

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

_parse = lru_cache(CommandLine)  # an agent runs the same few commands again and again


def command(text: str, output: str, ok: bool) -> list[ParsedAction]:
    """Returns the actions of a command line that printed `output`."""
    if "*** Begin Patch" in text and re.search(r"\bapply_?patch\b", text):
        return patch(text, ok)
    line = _parse(text)
    output = _plain_output(output)
    published = []
    if commits := _commits(line, output, ok):
        published += _in_folders(commits, [path for step, path in line.folders if step.git_verb in COMMITTING])
    if links := _links(line, output):
        published += _in_folders(links, [path for step, path in line.folders if _opens_something(step)])
    # The commit says all that `git add -A && git commit` would.
    says_no_more = ok and published and all(map(_only_serves_to_publish, line.steps))
    if says_no_more or runs_daymem(text) or not line.shown:
        return published
    reason = "" if ok else _why_it_failed(line, output)
    whole = ParsedAction("command", line.shown.rstrip("; "), ok, reason)
    return _in_folders([whole], [path for _, path in line.folders if path]) + published


def opened_link(output: str, title: str) -> list[ParsedAction]:
    """Returns the pull request or issue that a tool has just opened."""
    if address := OPENED.search(output):
        return [ParsedAction("link", address[0], True, title)]
    return []


def _plain_output(output: str) -> str:
    if len(output) > 2 * MOST_OUTPUT:
        output = f"{output[:MOST_OUTPUT]}\n{output[-MOST_OUTPUT:]}"
    if "\x1b" in output:
        output = COLOUR.sub("", output)
    return output.replace("\r", "")


def _in_folders(actions: list[ParsedAction], folders: list[str]) -> list[ParsedAction]:
    """Gives each action the folder of its step. The last step gets the rest, since one may make several commits."""
    if not folders:
        return actions
    return [replace(action, folder=folders[min(at, len(folders) - 1)]) for at, action in enumerate(actions)]


def _opens_something(step: Step) -> bool:
    return step.program in ("gh", "glab") and step.words[1:3] in OPENING


def _only_serves_to_publish(step: Step) -> bool:
    return step.program in ("", "cd") or step.git_verb in BESIDE_A_COMMIT or _opens_something(step)


def _commits(line: CommandLine, output: str, ok: bool) -> list[ParsedAction]:
    """Returns the commits made. Git's line counts only beside a committing step: a test may print such lines too."""
    steps = [step for step in line.steps if step.git_verb in COMMITTING]
    may_commit = steps or ("git commit" in line.shown and NESTED_COMMIT.search(line.shown))
    if not may_commit or _makes_scratch_repository(line):
        return []
    printed = [(commit_hash, subject.strip()) for commit_hash, subject in COMMIT_LINE.findall(output)]
    if not printed:
        printed = list(zip(SHORTENED_LINE.findall(output), [_subject(line, step) for step in steps], strict=False))
    commits = []
    for at, (commit_hash, subject) in enumerate(printed):
        amends = at < len(steps) and "--amend" in steps[at].words
        commits.append(ParsedAction("commit", commit_hash, True, subject, amends=amends))
    if commits or not ok or "nothing to commit" in output:
        return commits
    for step in filter(_is_quiet_commit, steps):
        subject = _subject(line, step)
        commit_hash = _hash_beside(subject, output)
        if subject and (commit_hash or _would_show_failure(line, step, output)):
            commits.append(ParsedAction("commit", commit_hash, True, subject, amends="--amend" in step.words))
    return commits


def _makes_scratch_repository(line: CommandLine) -> bool:
    """Tells whether the line makes a repository in a folder that the shell works out: `cd $(mktemp -d) && git init`."""
    moves = "".join("".join(step.words) for step in line.steps if step.program in MOVING)
    return any(step.git_verb == "init" for step in line.steps) and bool(re.search(r"`|\$(?!{?HOME)", moves))


def _is_quiet_commit(step: Step) -> bool:
    """Without git's line, only a command that was told to print nothing can be trusted to have committed."""
    is_quiet = any(re.fullmatch("-[a-z]*q[a-z]*|--quiet|&?>", word) for word in step.words)
    return step.git_verb == "commit" and is_quiet and "--dry-run" not in step.words


def _would_show_failure(line: CommandLine, step: Step, output: str) -> bool:
    """A pipe or a `;` hides the status of a commit that a hook refused. Then only silence shows that it was made."""
    separators = [later.tokens[-1] for later in line.steps[line.steps.index(step) :] if later.words][:-1]
    is_status_kept = separators[:1] != ["|"] and set(separators) <= {"&&", "|"}
    return is_status_kept or (not output.strip() and "/dev/null" not in step.words)


def _subject(line: CommandLine, step: Step) -> str:
    options = [word for word in step.words if re.fullmatch("-[a-z]*m", word)]
    message = step.option("--message", *options) or next((word for word in step.words if word.startswith("<<")), "")
    return line.text_of(message).partition("\n")[0]


def _hash_beside(subject: str, output: str) -> str:
    """Returns a commit's hash, if the output shows it as `git log --oneline` does."""
    shown = re.search(rf"^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", output, re.MULTILINE)
    return shown[1] if shown else ""


def _links(line: CommandLine, output: str) -> list[ParsedAction]:
    steps = list(filter(_opens_something, line.steps))
    if not steps or "already exists" in output:
        return []
    addresses = filter(OPENED.fullmatch, map(str.strip, output.split("\n")))
    titles = [line.text_of(step.option("--title", "-t")) for step in steps]
    return [ParsedAction("link", address, True, title) for address, title in zip(addresses, titles, strict=False)]


def _why_it_failed(line: CommandLine, output: str) -> str:
    """Returns the lines that name an error, or else the last line. Never one that comes from a file."""
    rows = []
    for row in TRACED_SOURCE.sub("", output).split("\n"):
        row = row[:MOST_JUDGED]
        if row.strip() and not QUOTED_SOURCE.match(row):
            rows.append(" ".join(row.split()))
    reasons = list(filter(ERROR_LINE.search, dict.fromkeys(rows)))
    if _prints_a_file(line):
        reasons = list(filter(COMPLAINT.match, reasons))
    elif not reasons:
        reasons = rows[-1:]
    bodies = " ".join(" ".join(line.bodies).split())
    return "\n".join([row for row in reasons if row not in bodies][:MOST_ERROR_LINES])


def _prints_a_file(line: CommandLine) -> bool:
    for before, step in pairwise([NO_STEP, *line.steps]):
        is_reader = step.program in READERS or step.git_verb in ("diff", "show", "log")
        # Later in a pipe, `tail` and `grep` only pass on another program's output.
        if is_reader and not before.is_piped and not {">", ">>"} & set(step.words):
            return True
    return False
