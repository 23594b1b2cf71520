"""Which commits are on the default branch, and with which merge or squash each came."""

import re
import tomllib
from collections import defaultdict
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from daymem.core.patterns import regex
from daymem.ingest.git.clone import Clone, Commit, Lines
from daymem.ingest.git.history import History, hashes_of, without_merges
from daymem.ingest.git.stored import DAY, DAYS_BACK

# Where pull requests are merged into such a branch, they have landed, whichever branch the releases go to.
GATHERING_BRANCHES = ("develop", "development", "dev")
FEWEST_GATHERED, LEAST_SHARE_GATHERED = 4, 2 / 3
LONGEST_WAIT = DAYS_BACK * DAY  # a run reads no further back, so it could not move a commit by more
FORGES = tomllib.loads(Path(__file__).with_name("forges.toml").read_text("utf-8"))
WORDINGS = [regex(wording.replace("BODY_TITLE", FORGES["body_title"])) for wording in FORGES["wordings"]]
GITLAB_NUMBER = regex(r"^See merge request \S*?(!\d+)", re.MULTILINE)
LONGEST_REVIEW = 90 * DAY  # from a branch's last commit to its squash
MOST_OF_OTHERS = 2000  # the latest of their commits are compared
LEAST_SHARE_OF_FILES, LEAST_SHARE_OF_LINES = 0.8, 0.6  # of the branch's, that the squash must have
COMMIT_ORDER = attrgetter("committed", "hash")


class Landing(msgspec.Struct, eq=False):
    """A merge, a squash, or a commit that came by itself."""

    commit: Commit
    time: int
    title: str
    branch: str
    pr: str  # such as "#118"; or empty
    commits: list[Commit] = []  # that it brought, without merges
    inner: list["Landing"] = []  # the pull requests that were merged into its branch
    # For each squash among its commits, the commits of the branch that it replaced, by any author.
    originals: dict[Commit, list[Commit]] = {}

    @property
    def is_direct(self) -> bool:
        return not (self.commit.is_merge or self.pr or self.originals)


def find_landings(history: History) -> dict[str, Landing]:
    """Return the landing of each commit that is on the default branch, by the commit's hash."""
    mainline = _mainline(history)
    landings: dict[str, Landing] = {}
    passed = set(mainline)
    for commit in history.commits.values():
        if commit.hash not in mainline:
            continue
        landing = landings[commit.hash] = _landing(history, commit, commit.committed)
        side = history.reachable(commit.parents[1:], passed)  # the commits that a merge brought
        passed.update(hashes_of(side))
        inner = _inner_landings(history, landing, side)
        gathered = sum(len(pull.commits) for pull in inner)
        # A release brings many pull requests and little else. A few are a part of one feature.
        if len(inner) >= FEWEST_GATHERED and gathered >= LEAST_SHARE_GATHERED * len(without_merges(side)):
            for pull in inner:
                landings |= dict.fromkeys(hashes_of([pull.commit, *pull.commits]), pull)
        else:
            landing.inner = inner
        side = [brought for brought in side if brought.hash not in landings]
        landing.commits = without_merges([commit, *side])
        landings |= dict.fromkeys(hashes_of(side), landing)
    for clone in history.clones:
        _apply_fast_forwards(history, landings, clone)
    return landings


def _apply_fast_forwards(history: History, landings: dict[str, Landing], clone: Clone) -> None:
    """Give the commits that a fast-forward brought its branch and its time."""
    for before, after, time, branch in clone.fast_forwards():
        is_catching_up = {branch, branch.partition("/")[2]} & history.default_names  # that lands nothing
        if after not in history.commits or is_catching_up:
            continue
        for commit in history.reachable([after], history.ancestors([before])):
            if (landing := landings.get(commit.hash)) and landing.is_direct:
                landing.branch = branch
                if time - commit.committed < LONGEST_WAIT:
                    landing.time = max(landing.time, time)


def _landing(history: History, commit: Commit, time: int) -> Landing:
    title, branch, pr = read_merge_message(commit.message)
    # Where merge requests are written with "!", a label such as "#5" names an issue.
    is_issue = pr.startswith("#") and history.forge_of(commit).startswith(("gitlab.", "gitee."))
    if is_issue or (not commit.is_merge and not pr and title):
        return Landing(commit, time, commit.subject, "", "")
    return Landing(commit, time, title, branch, pr)


def _inner_landings(history: History, outer: Landing, side: list[Commit]) -> list[Landing]:
    """Return the pull requests among the commits that a merge brought. They land when it does."""
    pulls = [pull for commit in side if (pull := _landing(history, commit, outer.time)).pr]
    if not pulls:
        return []
    passed = history.commits.keys() - hashes_of(side)
    for pull in pulls:
        if not pull.commit.is_merge:
            pull.commits = [pull.commit]
            continue
        earlier = history.ancestors(pull.commit.parents[:1], passed)
        commits = history.reachable(pull.commit.parents[1:], passed | earlier)
        pull.commits = without_merges(commits)
        passed.update(hashes_of(commits))
    return pulls


def _mainline(history: History) -> set[str]:
    """Return the hashes of the commits that the default branch itself has stood at."""
    mainline = _first_parents(history, [branch.tip for branch in history.branches if branch.is_default], set())
    for branch in history.branches:
        if branch.name in GATHERING_BRANCHES and not branch.is_default:
            hashes = _first_parents(history, [branch.tip], mainline)
            messages = (read_merge_message(history.commits[key].message) for key in hashes)
            if any(message.pr and message.branch != branch.name for message in messages):
                mainline |= hashes
                history.default_names.add(branch.name)
    return mainline


def _first_parents(history: History, tips: list[str], stop: set[str]) -> set[str]:
    """Follow first parents. A `git pull` puts the remote's line on the second parent, so that is followed too."""
    hashes = set()
    while tips:
        commit = history.commits.get(tips.pop())
        if commit and commit.hash not in hashes and commit.hash not in stop:
            hashes.add(commit.hash)
            tips += commit.parents if _merges_the_default_branch(history, commit) else commit.parents[:1]
    return hashes


def _merges_the_default_branch(history: History, commit: Commit) -> bool:
    if not commit.is_merge or (message := read_merge_message(commit.message)).pr:
        return False
    if message.branch:
        return message.branch.removeprefix("origin/") in history.default_names
    other = history.commits.get(commit.parents[1])
    return bool(other and read_merge_message(other.message).pr)


class MergeMessage(NamedTuple):
    title: str  # empty if it has none
    branch: str = ""
    pr: str = ""  # such as "#118" or "!12"


def read_merge_message(message: str) -> MergeMessage:
    """Parse the message of a merge or a squash. In an unknown wording, the subject is the title."""
    fields = {"title": message.partition("\n")[0]}
    for wording in WORDINGS:
        if match := wording.match(message):
            fields = match.groupdict("")
            break
    pr = f"!{fields['number']}" if "number" in fields else fields.get("pr", "")
    if gitlab := GITLAB_NUMBER.search(message):
        pr = gitlab[1]
    title = fields.get("title", "").strip()
    branch = fields.get("branch", "")
    if "/" in title and title.casefold() == re.sub("[-_]", " ", branch).casefold():
        title = title.rpartition("/")[2].capitalize()  # where nobody gives one, GitHub makes "Feat/gift cards"
    return MergeMessage(title, branch, pr)


def pull_request_url(remote: str, pr: str) -> str:
    """Return nothing for an unknown host: its name may be an alias of ssh's, and its port is not known."""
    host, _, path = remote.partition("/")
    if host not in FORGES["pull_request_paths"] or not re.fullmatch(r"[\w./-]+", path):
        return ""
    return f"https://{remote}/{FORGES['pull_request_paths'][host]}/{pr[1:]}"


def find_squashes(history: History, landings: dict[str, Landing], branches: list[list[Commit]]) -> None:
    """Add to `landings` the branches, each oldest first, that a squash's message or lines stand for."""
    if not branches:
        return
    unlanded = list(chain.from_iterable(branches))
    earliest = min(commit.authored for commit in unlanded)
    candidates, others = [], []
    for commit in map(history.commits.__getitem__, landings):
        if len(commit.parents) == 1 and commit.committed >= earliest:
            if history.is_own(commit) or history.credits_person(commit):
                candidates.append(commit)
            else:
                others.append(commit)
    candidates += sorted(others, key=COMMIT_ORDER)[-MOST_OF_OTHERS:]
    history.load_files(candidates + unlanded)
    by_file = defaultdict(set)  # empty commits stand under ""
    for candidate in candidates:
        for path in history.files_of(candidate) or [""]:
            by_file[path].add(candidate)
    for branch in sorted(branches, key=len):  # a branch before the one that was built on it
        with_same_files = set()
        for commit in branch:
            for path in history.files_of(commit) or [""]:
                with_same_files |= by_file[path]
        for squash in sorted(with_same_files, key=COMMIT_ORDER):
            left = [commit for commit in branch if commit.hash not in landings and commit.authored <= squash.committed]
            if not left or squash.committed - left[-1].authored >= LONGEST_REVIEW:
                continue
            landing = landings[squash.hash]
            if count := max(_count_named(history, squash, landing, left), _count_contained(history, squash, left)):
                landing.originals.setdefault(squash, []).extend(left[:count])
                landings |= dict.fromkeys(hashes_of(left[:count]), landing)


def listed_subjects(squash: Commit) -> set[str]:
    """Return the subjects of the branch's commits, which a forge and `git merge --squash` list in the body."""
    return set(re.findall(r"^(?:[*-] | {4})(\S.*?)\s*$", squash.message, re.MULTILINE))


def _count_named(history: History, squash: Commit, landing: Landing, branch: list[Commit]) -> int:
    """Count the first commits that the squash names. Any two branches may share a "fix lint", so it must name most."""
    listed = listed_subjects(squash)
    names = set(listed)
    if landing.pr and landing.commit is squash:
        names.add(landing.title)
    named = [commit for commit in branch if commit.subject in names or commit.hash in squash.message]
    if not named:
        return 0
    if len(named) == 1:  # a single one needs a second sign
        is_credited = (history.is_own(squash) or history.credits_person(squash)) and named[0].subject in listed
        if not is_credited and not _share_in(history.lines_of(squash), history.lines_of(named[0])):
            return 0
    count = branch.index(named[-1]) + 1
    return count if 2 * len(named) > count else 0


def _count_contained(history: History, squash: Commit, branch: list[Commit]) -> int:
    """Return how many of a branch's first commits match the squash best. Later ones may never have been pushed."""
    squashed_paths = history.files_of(squash).keys()
    blobs: dict[str, str] = {}  # all zeros for a deleted file, which may have come and gone within the branch
    counts = []  # at which the files fit
    for count, commit in enumerate(branch, 1):
        blobs |= history.files_of(commit)
        paths = {path for path, blob in blobs.items() if blob.strip("0") or path in squashed_paths}
        if paths and len(paths & squashed_paths) >= LEAST_SHARE_OF_FILES * len(paths):
            counts.append(count)
    if not counts:
        return 0
    history.load_lines([squash, *branch[: counts[-1]]])
    whole = history.lines_of(squash)
    net = Lines()
    fits = []
    for count, commit in enumerate(branch[: counts[-1]], 1):
        net.update(history.lines_of(commit))
        if count in counts and _share_in(whole, net) >= LEAST_SHARE_OF_LINES:
            shared = (+net & +whole).total() + (-net & -whole).total()  # of a Counter, + is added and - is removed
            # The lines that both have, less those that only the branch has.
            fits.append((2 * shared - (+net).total() - (-net).total(), count))
    return max(fits, default=(0, 0))[1]


def _share_in(whole: Lines, part: Lines) -> float:
    """Return the share of the lines that `part` adds which `whole` adds too. If it adds none, removals count."""
    for wanted, present in ((+part, +whole), (-part, -whole)):
        if wanted:
            return (wanted & present).total() / wanted.total()
    return 0
