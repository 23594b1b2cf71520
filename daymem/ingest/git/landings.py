"""Which commits are on the default branch, and with which merge each came."""

from dataclasses import dataclass, field

from daymem.ingest.git.clone import Commit
from daymem.ingest.git.history import DAYS_BACK, History
from daymem.ingest.git.merge_messages import is_issue, read_merge_message

# Where pull requests are merged into such a branch, they have landed, whichever branch the releases go to.
GATHERING_BRANCHES = ("develop", "development", "dev")
FEWEST_GATHERED, LEAST_SHARE_GATHERED = 4, 2 / 3
LONGEST_WAIT = DAYS_BACK * 24 * 3600  # seconds. A run reads no further back, so it could not move a commit by more


@dataclass(eq=False)
class Landing:
    """A merge, a squash, or a commit that came by itself."""

    commit: Commit
    time: int
    title: str
    branch: str
    pr: str  # such as "#118"; or empty
    commits: list[Commit] = field(default_factory=list)  # that it brought, without merges
    inner: list["Landing"] = field(default_factory=list)  # the pull requests that were merged into its branch
    # By a squash among its commits: those of a branch that it stands for, the person's and others'.
    originals: dict[Commit, list[Commit]] = field(default_factory=dict)

    @property
    def is_direct(self) -> bool:
        return not (self.commit.is_merge or self.pr or self.originals)


def find_landings(history: History) -> dict[str, Landing]:
    """By the hash of each commit that has landed."""
    spine = _spine(history)
    landings: dict[str, Landing] = {}
    passed = set(spine)
    for commit in (one for one in history.commits.values() if one.hash in spine):
        landing = landings[commit.hash] = _landing(history, commit, commit.committed)
        side = history.reachable(commit.parents[1:], passed)
        passed.update(one.hash for one in side)
        if not commit.is_merge:
            landing.commits = [commit]
        inner = _inner_landings(history, landing, side)
        if _is_release(inner, side):
            for one in inner:
                landings |= dict.fromkeys((its.hash for its in (one.commit, *one.commits)), one)
        else:
            landing.inner = inner
        landing.commits += [one for one in side if one.hash not in landings and not one.is_merge]
        landings |= {one.hash: landing for one in side if one.hash not in landings}
    _date_fast_forwards(history, landings)
    return landings


def _landing(history: History, commit: Commit, time: int) -> Landing:
    title, branch, pr = read_merge_message(commit.message)
    if (not commit.is_merge and not pr and title) or is_issue(history.forge_of(commit), pr):
        return Landing(commit, time, commit.subject, "", "")
    return Landing(commit, time, title, branch, pr)


def _is_release(inner: list[Landing], side: list[Commit]) -> bool:
    """Little but pull requests, and many. A few into a feature's branch are a part of that feature."""
    gathered, brought = sum(len(one.commits) for one in inner), sum(not one.is_merge for one in side)
    return len(inner) >= FEWEST_GATHERED and gathered >= LEAST_SHARE_GATHERED * brought


def _inner_landings(history: History, outer: Landing, side: list[Commit]) -> list[Landing]:
    """The pull requests among the commits that a merge brought. They land when it does."""
    inner = [landing for one in side if (landing := _landing(history, one, outer.time)).pr]
    passed = history.commits.keys() - {one.hash for one in side} if inner else set()
    for landing in inner:
        if not landing.commit.is_merge:
            landing.commits = [landing.commit]
            continue
        earlier = {one.hash for one in history.reachable(landing.commit.parents[:1], passed)}
        commits = history.reachable(landing.commit.parents[1:], passed | earlier)
        landing.commits = [one for one in commits if not one.is_merge]
        passed.update(one.hash for one in commits)
    return inner


def _spine(history: History) -> set[str]:
    """The commits that the default branch itself has stood at."""
    spine = _first_parents(history, [one.tip for one in history.branches if one.is_default], set())
    for branch in (one for one in history.branches if one.name in GATHERING_BRANCHES and not one.is_default):
        own = _first_parents(history, [branch.tip], spine)
        if any(_is_pull_request_into(branch.name, history.commits[identity]) for identity in own):
            spine |= own
            history.default_names.add(branch.name)
    return spine


def _is_pull_request_into(name: str, commit: Commit) -> bool:
    message = read_merge_message(commit.message)
    return bool(message.pr) and message.branch != name


def _first_parents(history: History, tips: list[str], stop: set[str]) -> set[str]:
    """A `git pull` puts the remote's line on the second parent, so that one is followed too."""
    found = set()
    while tips:
        commit = history.commits.get(tips.pop())
        if commit and commit.hash not in found and commit.hash not in stop:
            found.add(commit.hash)
            tips += commit.parents if _merges_the_default_branch(history, commit) else commit.parents[:1]
    return found


def _merges_the_default_branch(history: History, commit: Commit) -> bool:
    if not commit.is_merge or (message := read_merge_message(commit.message)).pr:
        return False
    if message.branch:
        return message.branch.removeprefix("origin/") in history.default_names
    other = history.commits.get(commit.parents[1])
    return bool(other and read_merge_message(other.message).pr)


def _date_fast_forwards(history: History, landings: dict[str, Landing]) -> None:
    for clone in history.clones:
        for step in clone.fast_forwards():
            # To catch up with a remote lands nothing.
            if (
                step.after not in history.commits
                or {step.branch, step.branch.partition("/")[2]} & history.default_names
            ):
                continue
            earlier = {one.hash for one in history.reachable([step.before])}
            for commit in history.reachable([step.after], earlier):
                landing = landings.get(commit.hash)
                if landing and landing.is_direct:
                    landing.branch = step.branch
                    if step.time - commit.committed < LONGEST_WAIT:
                        landing.time = max(landing.time, step.time)
