"""Asks git about one clone, and parses its answers. A method raises GitFailed if the clone cannot be read."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

import msgspec

from daymem.core import files
from daymem.core.folders import folder_text, is_within, spellings
from daymem.core.git_settings import read_git_settings, without_filters
from daymem.core.patterns import regex
from daymem.core.repositories import GitFailed, ask_git, remote_address, rows_of, run_git

PATIENCE_WITH_HISTORY = 120  # seconds
USUAL_DEFAULTS, OTHER_DEFAULTS = ("main", "master"), ("trunk", "develop", "development")
DEFAULT_MARK = "*"
# The message comes last, since it has lines of its own.
COMMIT_FORMAT = "%H%n%P%n%at%n%ct%n%ae%n%aE%n%an%n%ce%n%B"
PLAIN_DIFF = ("diff-tree", "--stdin", "-r", "--root", "--no-renames", "--no-ext-diff", "--no-textconv")
FAST_FORWARD = regex(r"merge (?:refs/\w+/)?(?:origin/|upstream/)?(?!@|\w*HEAD|[0-9a-f]{7,}:)(\S+): Fast-forward")
HASH_PREFIX = regex("[0-9a-f]{7,64}")
TRAILER = regex(r"[A-Za-z]+(?:-[A-Za-z]+)+: ")
DATES_OUT_OF_ORDER = 20  # so many older commits are read too, since one with a wrong date may stand above newer ones

Lines = Counter[tuple[str, str]]  # by file and text: how often it was added, less how often it was removed


class Commit(msgspec.Struct, eq=False):
    clone: "Clone"
    hash: str
    parents: list[str]
    authored: int  # in Unix seconds. An amend or a rebase keeps it
    committed: int
    message: str
    address: str  # of its author, in lower case like the next three
    mapped_address: str  # after the mailmap
    name: str
    committer: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def body(self) -> str:
        """The message after its subject, without the paragraphs of trailers, which name people and tools."""
        paragraphs = re.split(r"\n\s*\n", self.message.partition("\n")[2].strip())
        return "\n\n".join(text for text in paragraphs if not all(map(TRAILER.match, text.splitlines())))

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class Branch(msgspec.Struct):
    name: str  # without its remote's; empty for a detached HEAD
    tip: str
    remote: str  # empty for a local one
    time: int = 0  # of its last commit
    is_default: bool = False


class Clone:
    def __init__(self, folder: str, checkout: str) -> None:
        """`folder` is the project's; `checkout` differs from that for a bare repository."""
        self.folder = folder
        self.repository = ""  # as actions name it; whoever opens the clone sets this
        self._checkout = checkout
        shallow, git_folder = rows_of(run_git(checkout, "rev-parse", "--is-shallow-repository", "--git-common-dir"))
        self.is_shallow = shallow == "true"
        self.git_folder = os.path.join(checkout, git_folder)
        self._dirty_files = cache(dirty_files)
        self._config = cache(read_git_settings)

    def _run_on(self, lines: Iterable[str], *arguments: str) -> str:
        """Run a command that reads hashes from its input. With none, git is not started."""
        if text := "".join(f"{line}\n" for line in lines):
            return run_git(self._checkout, *arguments, lines=text, patience=PATIENCE_WITH_HISTORY)
        return ""

    def _ask(self, *arguments: str) -> list[str]:
        """Run a command that may well fail, and return its lines or none."""
        return ask_git(self._checkout, *arguments, any_owner=False)

    def setting(self, *keys: str) -> list[str]:
        return [value for key, value in self._config(self._checkout) if key in keys and value]

    @cached_property
    def own_addresses(self) -> set[str]:
        """The person's addresses, from every level of the settings, and as the mailmap spells them."""
        contacts = [f"<{address}>" for address in self.setting("user.email", "author.email")]
        contacts = contacts or self._ask("var", "GIT_AUTHOR_IDENT")  # the one that git makes up
        if contacts:
            name = "".join(self.setting("user.name")[-1:])
            contacts += self._ask("check-mailmap", *(f" {name} {contact}" for contact in contacts))
        return set(re.findall("<([^<>]+)>", "".join(contacts).casefold()))

    def person_key(self) -> str:
        """Return a hash of the settings that decide which commits are the person's."""
        return files.digest(sorted(self.own_addresses), files.stamp(Path(self.folder, ".mailmap")))

    def address_of(self, remote: str) -> str:
        return next(map(remote_address, self.setting(f"remote.{remote}.url")), "")

    @cached_property
    def worktrees(self) -> dict[str, str]:
        """The folder of each worktree, with its commit if that is on no branch."""
        worktrees = {}
        if self._checkout == self.folder:
            worktrees[self.folder] = ""  # git lists a submodule by another path
        for block in run_git(self._checkout, "worktree", "list", "--porcelain").split("\n\n"):
            facts = dict(re.findall(r"^(\S+) ?(.*)", block, re.MULTILINE))
            if "worktree" in facts and "bare" not in facts and "prunable" not in facts:
                worktrees[folder_text(facts["worktree"])] = facts.get("HEAD", "") if "detached" in facts else ""
        return worktrees

    @cached_property
    def branches(self) -> list[Branch]:
        branches = []
        defaults = set(USUAL_DEFAULTS)
        shape = "--format=%(objectname) %(committerdate:unix) %(refname) %(symref)"
        for line in rows_of(run_git(self._checkout, "for-each-ref", shape, "refs/heads", "refs/remotes")):
            tip, time, ref, target = line.split(" ")
            name = (target or ref).split("/", 2 if (target or ref).startswith("refs/heads/") else 3)[-1]
            if target:
                defaults.add(name)
            else:
                remote = ref.split("/")[2] if ref.startswith("refs/remotes/") else ""
                branches.append(Branch(name, tip, remote, int(time or 0)))
        names = {branch.name for branch in branches}
        defaults = (names & defaults) or self._guess_default(names)
        for branch in branches:
            branch.is_default = branch.name in defaults
        local_times = {branch.name: branch.time for branch in branches if not branch.remote and not branch.is_default}
        # A newer local branch holds the remote's commits, or has rewritten them and is about to be pushed.
        branches = [branch for branch in branches if branch.time >= local_times.get(branch.name, 0)]
        return branches + [Branch("", tip, remote="") for tip in self.worktrees.values() if tip]

    def _guess_default(self, names: set[str]) -> set[str]:
        """With no remote to say so, the default is the branch that the repository began on."""
        moves = self._ask("reflog", "show", "--format=%gs", "HEAD", "--")
        first_left = re.findall(r"checkout: moving from (\S+)", "\n".join(reversed(moves)))
        current = self._ask("symbolic-ref", "--short", "HEAD")
        guesses = (*self.setting("init.defaultbranch"), *OTHER_DEFAULTS, *first_left, *current)
        return next(({name} for name in guesses if name in names), set())

    @cached_property
    def tips(self) -> dict[str, str]:
        """The commit of each branch, by a hash that starts with `DEFAULT_MARK` for a default branch."""
        tips = {}
        for branch in self.branches:
            key = files.digest(msgspec.structs.astuple(branch), length=8)
            tips[DEFAULT_MARK + key if branch.is_default else key] = branch.tip
        return tips

    def earliest_change(self, earlier_tips: dict[str, str]) -> float:
        """Return the time of the oldest commit that has come, gone or landed since. A fetch may bring old ones."""
        gone = set(earlier_tips.values()) - set(self.tips.values())
        if len(self.whole_hashes(gone)) < len(gone):  # git has pruned one, so nothing tells how old it was
            return 0
        rows = ""
        rev_list = ("rev-list", "--timestamp", "--ignore-missing", "--stdin")
        for tips, other_tips in ((self.tips, earlier_tips), (earlier_tips, self.tips)):
            for mark in (DEFAULT_MARK, ""):  # the default branches, then all
                if moved := [tip for key, tip in tips.items() if key not in other_tips and key.startswith(mark)]:
                    excluded = [f"^{tip}" for key, tip in other_tips.items() if key.startswith(mark)]
                    rows += self._run_on(moved + excluded, *rev_list) + self._run_on(moved, *rev_list, "--no-walk")
        return min((int(row.split()[0]) for row in rows_of(rows)), default=math.inf)

    def commits(self, since: int, more_tips: Iterable[str]) -> Iterator[Commit]:
        """Yield the commits of all branches and `more_tips`, but for what a default branch held before `since`."""
        tips = {branch.tip for branch in self.branches}.union(more_tips)
        find_base = ("rev-list", "-1", "--first-parent", f"--min-age={since}", f"--skip={DATES_OUT_OF_ORDER}")
        for tip in {branch.tip for branch in self.branches if branch.is_default}:
            if base := run_git(self._checkout, *find_base, tip, "--").strip():
                tips.add(f"^{base}")
        options = ("--stdin", "-z", "--no-notes", "--no-color", "--encoding=UTF-8", f"--format={COMMIT_FORMAT}")
        for record in filter(None, self._run_on(sorted(tips), "log", *options).split("\0")):
            commit_hash, parents, authored, committed, *people, message = record.split("\n", 8)
            times = int(authored or 0), int(committed or 0)
            message = message.replace("\r", "").strip()
            yield Commit(self, commit_hash, parents.split(), *times, message, *map(str.casefold, people))

    def whole_hashes(self, prefixes: Iterable[str]) -> dict[str, str]:
        """Return the whole hash for each prefix that names a commit here, on a branch or not."""
        asked = sorted(set(filter(HASH_PREFIX.fullmatch, prefixes)))
        rows = rows_of(self._run_on(asked, "cat-file", "--batch-check=%(objectname) %(objecttype)"))
        return {prefix: row.split()[0] for prefix, row in zip(asked, rows, strict=False) if row.endswith(" commit")}

    def fast_forwards(self) -> Iterator[tuple[str, str, int, str]]:
        """Yield the tips before and after each, its time and its branch. It makes no commit, so the reflog is asked."""
        for name in {branch.name for branch in self.branches if branch.is_default and not branch.remote}:
            rows = self._ask("reflog", "show", "--date=unix", "--format=%H %gd %gs", f"refs/heads/{name}", "--")
            for row, earlier in pairwise(rows):
                after, selector, reason = f"{row} ".split(" ", 2)
                if match := FAST_FORWARD.match(reason):
                    time = int(selector.rpartition("{")[2].rstrip("}"))
                    yield earlier.split()[0], after, time, match[1]

    def changed_files(self, hashes: Iterable[str]) -> dict[str, dict[str, str]]:
        """Return, by commit, each file that it changed with the hash of its new content."""
        by_commit: dict[str, dict[str, str]] = {}
        changed: dict[str, str] = {}
        fields = iter(self._run_on(hashes, *PLAIN_DIFF, "--raw", "-z").split("\0"))
        for field in fields:
            if field.startswith(":"):
                changed[next(fields)] = field.split()[3]
            else:
                changed = by_commit.setdefault(field.strip(), {})
        return by_commit

    def changed_lines(self, hashes: Iterable[str]) -> dict[str, Lines]:
        """Return the lines of each commit, to be compared and counted, never stored. A partial clone may lack them."""
        by_commit: dict[str, Lines] = {}
        lines = Lines()
        path = ""
        in_hunk = False
        blobs = ["", ""]
        with suppress(GitFailed):
            for row in self._run_on(hashes, *PLAIN_DIFF, "--patch", "--unified=0", "--full-index").split("\n"):
                if in_hunk and row[:1] in ("+", "-"):
                    if any(map(str.isalnum, row)):  # any two changes share their braces and blank lines
                        lines[path, row[1:].strip()] += 1 if row[0] == "+" else -1
                elif row.startswith("diff --git "):
                    path = row
                    in_hunk = False
                elif row.startswith("index "):
                    blobs = row.split()[1].split("..")
                elif row.startswith("Binary files "):
                    lines.update({(path, blobs[0]): -1, (path, blobs[1]): 1})
                elif row.startswith("@@"):
                    in_hunk = True
                elif row.isalnum():
                    lines = by_commit.setdefault(row, Lines())
        return by_commit

    def has_uncommitted(self, worktree: str, path: str, edited_at: float) -> bool:
        """Whether an edit of this file still waits for a commit, in the worktree or in a later stash."""
        path = path.casefold()
        return path in self._dirty_files(worktree) or self._stashed_files.get(path, 0) >= int(edited_at)

    @cached_property
    def _stashed_files(self) -> dict[str, int]:
        """The time of the latest stash that has each file, by its path in lower case."""
        times: dict[str, int] = {}
        for row in reversed(self._ask("log", "--walk-reflogs", "--format=%ct %H %P", "refs/stash", "--")):
            time, stash, base, _, *untracked = row.split()
            for changed in self.changed_files([f"{stash} {base}", *untracked]).values():
                times |= dict.fromkeys(map(str.casefold, changed), int(time))
        return times


def find_worktree(clones: list[Clone], folder: str) -> tuple[Clone | None, str]:
    """Return the innermost worktree around a folder, after its clone. There is none if it has been removed."""
    places = spellings(folder)
    around = {}
    for clone in clones:
        for worktree in clone.worktrees:
            if any(is_within(place, worktree) for place in places):
                around[worktree] = clone
    innermost = max(around, key=len, default="")
    return around.get(innermost), innermost


def dirty_files(worktree: str, among: Iterable[str] = ()) -> set[str]:
    """Return the files that are new or differ from the last commit, in lower case. Naming some is quicker."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    pathspecs = [f":(literal,icase){path}" for path in among]
    filters_off = without_filters(read_git_settings(worktree))
    rows = run_git(worktree, *filters_off, "status", *options, "--", *pathspecs).split("\0")
    return {row[3:].casefold() for row in rows if row}
