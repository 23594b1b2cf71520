"""A conversation: one session's part of a day, in one project. The store and the site write the same shape."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from daymem.core.git_facts import GitFacts, is_later
from daymem.core.project_names import ProjectRef

TRUNKS = ("", "main", "master", "develop", "dev", "trunk")  # branches that name no task


class Commit(TypedDict):
    hash: str  # empty if the log does not show it
    subject: str
    id: NotRequired[str]  # in a conversation: that of the same commit as git has it now


class PullRequest(TypedDict):
    url: str
    title: str
    branch: str


class Gist(TypedDict):
    """What a distiller says of a conversation."""

    title: str
    outcome: str
    done: list[str]  # what else was done or found, weightiest first
    decided: list[str]
    open: list[str]  # when its day ended. Without a model, the todo items that were not ticked
    instructions: NotRequired[list[str]]  # from a model: how the person told the agent to work, beyond that one task


class Conversation(Gist):
    session: str
    source: str
    project: str  # its name; empty if it has none
    branch: str
    start: str
    end: str
    edits: dict[str, int]  # how often each file was changed, the most first
    commits: list[Commit]
    work: bool  # or a chat, which is no part of a report of work
    weight: int  # how much of the day it took
    message: str  # the id of its first
    by: Literal["offline", "model"]
    digest: str  # of what was said and done in it
    # As in its messages. They outlast those, and the site has the first two only here.
    folder: NotRequired[str]  # the top one of its project
    repository: NotRequired[str]
    continues: NotRequired[list[str]]
    visited: NotRequired[list[str]]  # once retention has dropped its actions, the keys of the other places it was in
    minutes: NotRequired[int]  # of active time
    pulls: NotRequired[list[PullRequest]]  # that it opened; for the source `git`, the one that landed it
    # Once a repository has been asked about its edits and commits.
    heldBy: NotRequired[dict[str, int]]  # by the id of a commit, how many of them that holds
    uncommitted: NotRequired[list[str]]  # the files whose edits wait for a commit
    absent: NotRequired[bool]  # the repository has never had one of its commits
    git: NotRequired[GitFacts]  # for the source `git`, whose conversations are one commit or merge each


def project_ref(conversation: Conversation) -> ProjectRef:
    return ProjectRef(conversation.get("folder") or conversation["project"], conversation.get("repository", ""))


def start_and_end(conversation: Conversation) -> tuple[float, float]:
    """In Unix seconds."""
    start, end = (datetime.fromisoformat(conversation[key]).timestamp() for key in ("start", "end"))
    return start, end


def conversation_key(conversation: Conversation) -> tuple[str, str]:
    """No two conversations of a day have the same."""
    return conversation["session"], conversation["project"]


def conversation_projects(conversations: Iterable[Conversation]) -> Callable[[str, str], str]:
    """From a message's or an action's session and project to the project of its conversation.

    A command that only looked into another project is a part of the session's first conversation.
    """
    projects: dict[str, list[str]] = {}
    for one in conversations:
        projects.setdefault(one["session"], []).append(one["project"])
    return lambda session, project: project if project in projects.get(session, ()) else projects.get(session, [""])[0]


def gist_texts(gist: Gist) -> list[str]:
    lists = [*gist["done"], *gist["decided"], *gist["open"], *gist.get("instructions", ())]
    return list(filter(None, [gist["title"], gist["outcome"], *lists]))


def in_brief(conversation: Conversation) -> str:
    """Its outcome; but without a model, that of work only lists files or commits, and its title tells more."""
    has_outcome = conversation["by"] == "model" or not conversation["work"]
    return (conversation["outcome"] if has_outcome else "") or conversation["title"]


def accounts_for(conversations: list[Conversation], session: str, time: datetime) -> bool:
    """Whether one of them was made from what a session said at that time."""
    return any(
        one["session"] == session and datetime.fromisoformat(one["start"]) <= time <= datetime.fromisoformat(one["end"])
        for one in conversations
    )


def joined(one: Conversation, other: Conversation) -> Conversation:
    """Two accounts of one conversation, as one. Joining again changes nothing."""
    both = one.copy()
    both["start"] = min(one["start"], other["start"], key=datetime.fromisoformat)
    both["end"] = max(one["end"], other["end"], key=datetime.fromisoformat)
    done = dict.fromkeys([*one["done"], other["outcome"], *other["done"]])
    both["done"] = [text for text in done if text and text != one["outcome"]]
    both["decided"] = list(dict.fromkeys(one["decided"] + other["decided"]))
    both["commits"] = one["commits"] + [commit for commit in other["commits"] if commit not in one["commits"]]
    both["edits"] = one["edits"] | {path: count for path, count in other["edits"].items() if path not in one["edits"]}
    if "git" in other and ("git" not in one or is_later(other["git"], one["git"])):
        both["git"], both["commits"] = other["git"], other["commits"]
    if "heldBy" in other:
        both["heldBy"] = other["heldBy"] | one.get("heldBy", {})
    for key in ("continues", "visited"):
        if key in other:
            both[key] = sorted({*one.get(key, ()), *other[key]})
    return both


def all_of(ours: list[Conversation], theirs: list[Conversation]) -> list[Conversation]:
    """Each once, in time order."""
    every = {conversation_key(one): one for one in ours}
    for one in theirs:
        key = conversation_key(one)
        every[key] = joined(every[key], one) if key in every else one
    return sorted(every.values(), key=lambda one: one["start"])


def blank_conversation() -> Conversation:
    return Conversation(
        title="",
        outcome="",
        done=[],
        decided=[],
        open=[],
        session="",
        source="",
        project="",
        branch="",
        start="",
        end="",
        edits={},
        commits=[],
        work=False,
        weight=0,
        message="",
        by="offline",
        digest="",
    )


def told_by_model(conversation: Conversation, gist: Gist) -> Conversation:
    told = conversation.copy()
    told["title"], told["outcome"], told["done"] = gist["title"], gist["outcome"], gist["done"]
    told["decided"], told["open"], told["by"] = gist["decided"], gist["open"], "model"
    told.pop("instructions", None)
    if instructions := gist.get("instructions"):
        told["instructions"] = instructions
    return told
