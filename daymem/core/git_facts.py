"""What git says of a commit or an edit, as an action carries it. `docs/formats.md` has the same for users."""

from typing import Literal, NotRequired, TypedDict, get_args

GIT = "git"  # the source of what was read from a repository. Each such action is a session of its own

# A commit is unmerged, dropped (on no branch any more), merged or reverted.
# What an agent edited or committed is uncommitted, dropped (undone without a commit), committed or absent: the log
# shows a commit that this repository has never had.
GitState = Literal["absent", "uncommitted", "unmerged", "dropped", "committed", "merged", "reverted"]
GIT_STATES: tuple[GitState, ...] = get_args(GitState)  # a clone that sees a later one knows more
TaskRole = Literal["author", "helper"]


class GitFacts(TypedDict):
    state: GitState
    by: NotRequired[str]  # a hash for the clone that showed this
    at: NotRequired[float]  # and when, in Unix seconds
    commit: NotRequired[str]  # of what an agent did: the id of the commit that holds it
    landed: NotRequired[str]  # the day on which it reached the default branch, if that is not its own
    pr: NotRequired[str]  # its pull request, such as "#118" or "!12"
    url: NotRequired[str]  # of that
    role: NotRequired[TaskRole]  # "author" is left out
    files: NotRequired[int]  # how many it changed
    others: NotRequired[int]  # of a merge or a squash: how many commits of other people it landed too
    holds: NotRequired[list[str]]  # only a merge or a squash has this: the ids of the person's commits that it landed
    squashed: NotRequired[bool]  # a squash of the person's own stands for it
    redone: NotRequired[str]  # of an unmerged one: the day by which another branch had changed most of the same files
    places: NotRequired[list[str]]  # the keys of the folders that it changed, since a private rule may name one
    follows: NotRequired[str]  # the id of a commit shortly before it, on the same files


def git_session(change_id: str) -> str:
    """Return the name of the session that stands for a commit or a merge."""
    return f"{GIT}-{change_id}"


def change_id_of(session: str) -> str:
    return session.removeprefix(git_session(""))


def supersedes(new: GitFacts | None, old: GitFacts | None) -> bool:
    """A clone may take back what it has said itself. Another may only be behind, so then the later state wins."""
    if not new or not old:
        return bool(new)
    if new.get("by") == old.get("by") or new["state"] == old["state"]:
        return new.get("at", 0) > old.get("at", 0)
    return is_later(new, old)


def is_later(new: GitFacts, old: GitFacts) -> bool:
    return GIT_STATES.index(new["state"]) > GIT_STATES.index(old["state"])


def comparable_facts(facts: GitFacts) -> GitFacts:
    """Return the facts without the clone that saw them and the time, so that two clones' facts can be compared."""
    rest = facts.copy()
    rest.pop("by", None)
    rest.pop("at", None)
    return rest
