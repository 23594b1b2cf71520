"""Which commits are on the default branch, and with which merge each came."""

import msgspec

from daymem.ingest.git.clone import Commit, FastForward
from daymem.ingest.git.history import History, hashes_of, without_merges
from daymem.ingest.git.merge_messages import is_issue, read_merge_message
from daymem.ingest.git.trace import DAY, DAYS_BACK

# Where pull requests are merged into such a branch, they have landed, whichever branch the releases go to.
GATHERING_BRANCHES = ("develop", "development", "dev")
FEWEST_GATHERED, LEAST_SHARE_GATHERED = 4, 2 / 3
LONGEST_WAIT = DAYS_BACK * DAY  # a run reads no further back, so it could not move a commit by more


class Landing(msgspec.Struct, eq=False):
    """A merge, a squash, or a commit that came by itself."""

    commit: Commit
    time: int
    title: str
    branch: str
    pr: str  # such as "#118"; or empty
    commits: list[Commit] = []  # that it brought, without merges
    inner: list["Landing"] = []  # the pull requests that were merged into its branch
    # By a squash among its commits: those of a branch that it stands for, the person's and others'.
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
        if _is_release(inner, side):
            for pull in inner:
                landings |= dict.fromkeys(hashes_of([pull.commit, *pull.commits]), pull)
        else:
            landing.inner = inner
        side = [brought for brought in side if brought.hash not in landings]
        landing.commits = without_merges([commit, *side])
        landings |= dict.fromkeys(hashes_of(side), landing)
    for clone in history.clones:
        for merge in clone.fast_forwards():
            _apply_fast_forward(history, landings, merge)
    return landings


def _landing(history: History, commit: Commit, time: int) -> Landing:
    title, branch, pr = read_merge_message(commit.message)
    if (not commit.is_merge and not pr and title) or is_issue(history.forge_of(commit), pr):
        return Landing(commit, time, commit.subject, "", "")
    return Landing(commit, time, title, branch, pr)


def _is_release(inner: list[Landing], side: list[Commit]) -> bool:
    """Whether a merge brought many pull requests and little else. A few are a part of one feature."""
    gathered = sum(len(pull.commits) for pull in inner)
    return len(inner) >= FEWEST_GATHERED and gathered >= LEAST_SHARE_GATHERED * len(without_merges(side))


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


def _apply_fast_forward(history: History, landings: dict[str, Landing], merge: FastForward) -> None:
    """Give the commits that a fast-forward brought its branch and its time."""
    is_catching_up = {merge.branch, merge.branch.partition("/")[2]} & history.default_names  # that lands nothing
    if merge.after not in history.commits or is_catching_up:
        return
    for commit in history.reachable([merge.after], history.ancestors([merge.before])):
        landing = landings.get(commit.hash)
        if landing and landing.is_direct:
            landing.branch = merge.branch
            if merge.time - commit.committed < LONGEST_WAIT:
                landing.time = max(landing.time, merge.time)
