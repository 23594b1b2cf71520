"""The questions that one clone is asked, and their answers as shapes. Each raises GitFailed if it cannot be read."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from daymem.core import files
from daymem.core.folders import folder_text
from daymem.core.git import GitFailed, ask_git, rows_of, run_git
from daymem.core.patterns import regex
from daymem.core.repositories import remote_address

PATIENCE_WITH_HISTORY = 120  # seconds
USUAL_DEFAULTS, OTHER_DEFAULTS = ("main", "master"), ("trunk", "develop", "development")
DEFAULT = "*"
# The message comes last, since it has lines of its own.
COMMIT_FORMAT = "%H%n%P%n%ae%n%aE%n%an%n%at%n%ce%n%ct%n%B"
PLAIN_DIFF = ("diff-tree", "--stdin", "-r", "--root", "--no-renames", "--no-ext-diff", "--no-textconv")
FAST_FORWARD = regex(r"merge (?:refs/\w+/)?(?:origin/|upstream/)?(?!@|\w*HEAD|[0-9a-f]{7,}:)(\S+): Fast-forward")
TRAILER = regex(r"[A-Za-z]+(?:-[A-Za-z]+)+: ")
DATES_OUT_OF_ORDER = 20  # so many older commits are read too, since one with a wrong date may stand above newer ones

Lines = Counter[tuple[str, str]]  # by file and text: how often it was added, less how often it was removed


@dataclass(slots=True, eq=False)
class Commit:
    hash: str
    parents: list[str]
    address: str  # of its author, in lower case like the next two
    mapped_address: str  # after the mailmap
    name: str
    authored: int  # in Unix seconds. An amend or a rebase keeps it
    committer: str
    committed: int
    message: str
    clone: "Clone"

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def body(self) -> str:
        """Without the paragraphs of trailers, which name people and tools."""
        paragraphs = re.split(r"\n\s*\n", self.message.partition("\n")[2].strip())
        return "\n\n".join(text for text in paragraphs if not all(map(TRAILER.match, text.splitlines())))

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class Branch(NamedTuple):
    name: str  # without its remote's; empty for a detached HEAD
    tip: str
    remote: str  # empty for a local one
    time: int = 0  # of its last commit
    is_default: bool = False


class FastForward(NamedTuple):
    before: str
    after: str
    time: int
    branch: str


class Clone:
    def __init__(self, folder: str, checkout: str) -> None:
        """`folder` is its project's; `checkout` differs from that for a bare repository."""
        self.folder, self._checkout = folder, checkout
        shallow, git_folder = rows_of(self._run("rev-parse", "--is-shallow-repository", "--git-common-dir"))
        self.is_shallow, self.git_folder = shallow == "true", os.path.join(checkout, git_folder)

    def _run(self, *arguments: str, given: Iterable[str] | None = None) -> str:
        if given is None:
            return run_git(self._checkout, *arguments)
        lines = "".join(f"{line}\n" for line in given)
        return run_git(self._checkout, *arguments, lines=lines, patience=PATIENCE_WITH_HISTORY) if lines else ""

    def _ask(self, *arguments: str) -> list[str]:
        """For a question to which there may be no answer."""
        return ask_git(self._checkout, *arguments, any_owner=False)

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        rows = (row.partition("\n") for row in self._run("config", "--list", "-z").split("\0"))
        return [(key, value) for key, _, value in rows]

    def _values(self, *keys: str) -> list[str]:
        return [value for key, value in self._settings if key in keys and value]

    def own_names(self) -> set[str]:
        return {name.casefold() for name in self._values("user.name", "author.name")}

    @cached_property
    def own_addresses(self) -> set[str]:
        """From every level of the settings, and as the mailmap spells them."""
        contacts = [f"<{address}>" for address in self._values("user.email", "author.email")]
        contacts = contacts or self._ask("var", "GIT_AUTHOR_IDENT")  # the one that git makes up
        names = self._values("user.name")[-1:] or [""]
        mapped = self._ask("check-mailmap", *(f" {names[0]} {one}" for one in contacts)) if contacts else []
        return {address.casefold() for address in re.findall("<([^<>]+)>", "".join(contacts + mapped))}

    def address_of(self, remote: str) -> str:
        return next(map(remote_address, self._values(f"remote.{remote}.url")), "")

    @cached_property
    def worktrees(self) -> dict[str, str]:
        """The folder of each, and its commit if that is on no branch."""
        found = {self.folder: ""} if self._checkout == self.folder else {}  # git lists a submodule by another path
        for block in self._run("worktree", "list", "--porcelain").split("\n\n"):
            facts = {key: value for key, _, value in (line.partition(" ") for line in block.split("\n"))}
            if "worktree" in facts and "bare" not in facts and "prunable" not in facts:
                found[folder_text(facts["worktree"])] = facts.get("HEAD", "") if "detached" in facts else ""
        return found

    @cached_property
    def branches(self) -> list[Branch]:
        branches, defaults = [], set()
        shape = "--format=%(objectname) %(committerdate:unix) %(refname) %(symref)"
        for line in rows_of(self._run("for-each-ref", shape, "refs/heads", "refs/remotes")):
            tip, time, ref, target = line.split(" ")
            if target:
                defaults.add(_branch_name(target))
            else:
                remote = ref.split("/")[2] if ref.startswith("refs/remotes/") else ""
                branches.append(Branch(_branch_name(ref), tip, remote, int(time or 0)))
        names = {one.name for one in branches}
        defaults = names & {*defaults, *USUAL_DEFAULTS} or self._guess_default(names)
        # A newer local branch holds the remote's commits, or has rewritten them and is about to be pushed.
        local = {one.name: one.time for one in branches if not one.remote and one.name not in defaults}
        branches = [one for one in branches if one.time >= local.get(one.name, 0)]
        branches += [Branch("", tip, remote="") for tip in self.worktrees.values() if tip]
        return [one._replace(is_default=one.name in defaults) for one in branches]

    def _guess_default(self, names: set[str]) -> set[str]:
        """With no remote to say so, it is the branch that the repository began on."""
        moves = self._ask("reflog", "show", "--format=%gs", "HEAD", "--")
        first_left = re.findall(r"checkout: moving from (\S+)", "\n".join(reversed(moves)))
        current = self._ask("symbolic-ref", "--short", "HEAD")
        likely = [*self._values("init.defaultbranch"), *OTHER_DEFAULTS, *first_left, *current]
        return set([name for name in likely if name in names][:1])

    @property
    def tips(self) -> dict[str, str]:
        """By a key that holds no branch's name, and starts with `DEFAULT` for a default one."""
        return {DEFAULT * one.is_default + files.digest(one, length=8): one.tip for one in self.branches}

    def earliest_change(self, earlier_tips: dict[str, str]) -> float:
        """The time of the oldest commit that has come, gone or landed since. A fetch may bring old ones."""
        earlier = set(earlier_tips.values()) - set(self.tips.values())
        if len(self.whole_hashes(earlier)) < len(earlier):  # git has pruned one, so nothing tells how old it was
            return 0
        times = [math.inf]
        for these, others in ((self.tips, earlier_tips), (earlier_tips, self.tips)):
            for kind in (DEFAULT, ""):
                moved = [tip for key, tip in these.items() if key not in others and key.startswith(kind)]
                same = [f"^{tip}" for key, tip in others.items() if key.startswith(kind)]
                options = ("--timestamp", "--ignore-missing", "--stdin")
                rows = self._run("rev-list", *options, given=moved + same) if moved else ""
                rows += self._run("rev-list", "--no-walk", *options, given=moved)
                times += [int(row.split()[0]) for row in rows_of(rows)]
        return min(times)

    def commits(self, since: int, more_tips: Iterable[str]) -> list[Commit]:
        """All on its branches and below these tips, but for what a default branch held before that time."""
        tips = {one.tip for one in self.branches} | set(more_tips)
        for tip in {one.tip for one in self.branches if one.is_default}:
            base = self._run(
                "rev-list", "-1", "--first-parent", f"--min-age={since}", f"--skip={DATES_OUT_OF_ORDER}", tip, "--"
            ).strip()
            tips |= {f"^{base}"} if base else set()
        options = ("--stdin", "-z", "--no-notes", "--no-color", "--encoding=UTF-8", f"--format={COMMIT_FORMAT}")
        records = self._run("log", *options, given=sorted(tips)).split("\0")
        return [self._commit(record) for record in records if record]

    def _commit(self, record: str) -> Commit:
        identity, parents, address, mapped, name, authored, committer, committed, message = record.split("\n", 8)
        return Commit(
            hash=identity,
            parents=parents.split(),
            address=address.casefold(),
            mapped_address=mapped.casefold(),
            name=name.casefold(),
            authored=int(authored or 0),
            committer=committer.casefold(),
            committed=int(committed or 0),
            message=message.replace("\r", "").strip(),
            clone=self,
        )

    def whole_hashes(self, starts: Iterable[str]) -> dict[str, str]:
        """Of those that are commits here, on a branch or not."""
        asked = sorted({one for one in starts if re.fullmatch("[0-9a-f]{7,64}", one)})
        answers = rows_of(self._run("cat-file", "--batch-check=%(objectname) %(objecttype)", given=asked))
        return {start: row.split()[0] for start, row in zip(asked, answers, strict=False) if row.endswith(" commit")}

    def fast_forwards(self) -> list[FastForward]:
        """Such a merge makes no commit, so only the reflog knows its time and its branch."""
        found = []
        for name in {one.name for one in self.branches if one.is_default and not one.remote}:
            rows = self._ask("reflog", "show", "--date=unix", "--format=%H %gd %gs", f"refs/heads/{name}", "--")
            for row, earlier in pairwise(rows):
                after, selector, what = f"{row} ".split(" ", 2)
                if merged := FAST_FORWARD.match(what):
                    time = int(selector.rpartition("{")[2].rstrip("}"))
                    found.append(FastForward(earlier.split()[0], after, time, merged[1]))
        return found

    def changed_files(self, hashes: Iterable[str]) -> dict[str, dict[str, str]]:
        """By commit, each file with the hash of what it became."""
        found: dict[str, dict[str, str]] = {}
        current: dict[str, str] = {}
        fields = iter(self._run(*PLAIN_DIFF, "--raw", "-z", given=hashes).split("\0"))
        for text in fields:
            if text.startswith(":"):
                current[next(fields)] = text.split()[3]
            else:
                current = found.setdefault(text.strip(), {})
        return found

    def changed_lines(self, hashes: Iterable[str]) -> dict[str, Lines]:
        """By commit. They are only compared and counted, never stored. A partial clone may lack them."""
        found: dict[str, Lines] = {}
        lines, path, in_hunk, blobs = Lines(), "", False, ["", ""]
        with suppress(GitFailed):
            for row in self._run(*PLAIN_DIFF, "--patch", "--unified=0", "--full-index", given=hashes).split("\n"):
                if in_hunk and row[:1] in ("+", "-"):
                    if any(map(str.isalnum, row)):  # any two changes share their braces and blank lines
                        lines[path, row[1:].strip()] += 1 if row[0] == "+" else -1
                elif row.startswith("diff --git "):
                    path, in_hunk = row, False
                elif row.startswith("index "):
                    blobs = row.split()[1].split("..")
                elif row.startswith("Binary files "):
                    lines.update({(path, blobs[0]): -1, (path, blobs[1]): 1})
                elif row.startswith("@@"):
                    in_hunk = True
                elif row.isalnum():
                    lines = found.setdefault(row, Lines())
        return found

    def stashed_files(self) -> dict[str, int]:
        """In lower case, each with the time of the latest stash that has it."""
        found: dict[str, int] = {}
        for row in reversed(self._ask("log", "--walk-reflogs", "--format=%ct %H %P", "refs/stash", "--")):
            time, stash, base, _, *untracked = row.split()
            for changed in self.changed_files([f"{stash} {base}", *untracked]).values():
                found |= dict.fromkeys(map(str.casefold, changed), int(time))
        return found

    def dirty_files(self, worktree: str) -> set[str]:
        """Those that differ from its last commit, or are new, in lower case."""
        # To compare a file, git would pipe it through the filter that the repository names.
        filters = {key.rpartition(".")[0] for key, _ in Clone(worktree, worktree)._settings if key[:7] == "filter."}
        if any("=" in name for name in filters):
            raise GitFailed("a filter in its settings cannot be turned off")
        off = [f"{name}.{setting}" for name in filters for setting in ("clean=", "process=", "required=false")]
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        answer = run_git(worktree, *(word for one in off for word in ("-c", one)), "status", *options)
        return {row[3:].casefold() for row in answer.split("\0") if row}


def _branch_name(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
