"""A conversation: one session's part of a day, in one project. The store and the site write the same shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from daymem.core.git_facts import GitFacts, is_later
from daymem.core.project_names import ProjectRef

TRUNKS = ("", "main", "master", "develop", "dev", "trunk")  # branches that name no task
Item = TypeVar("Item")
Key = TypeVar("Key")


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


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def work_project(conversation: Conversation) -> str:
    """A chat belongs to no project, wherever it was held."""
    return conversation["project"] if conversation["work"] else ""


def project_ref(conversation: Conversation) -> ProjectRef:
    return ProjectRef(conversation.get("folder") or conversation["project"], conversation.get("repository", ""))


def start_and_end(conversation: Conversation) -> tuple[float, float]:
    """Return both in Unix seconds."""
    start, end = map(datetime.fromisoformat, (conversation["start"], conversation["end"]))
    return start.timestamp(), end.timestamp()


def conversation_key(conversation: Conversation) -> tuple[str, str]:
    """Return what tells a conversation from the others of its day."""
    return conversation["session"], conversation["project"]


def conversation_projects(conversations: Iterable[Conversation]) -> Callable[[str, str], str]:
    """Return a function from a message's or an action's session and project to the project of its conversation.

    A command that only looked into another project is a part of the session's first conversation.
    """
    projects: dict[str, list[str]] = {}
    for conversation in conversations:
        projects.setdefault(conversation["session"], []).append(conversation["project"])

    def project_of(session: str, project: str) -> str:
        known = projects.get(session, [""])
        return project if project in known else known[0]

    return project_of


def gist_texts(gist: Gist) -> list[str]:
    lists = [*gist["done"], *gist["decided"], *gist["open"], *gist.get("instructions", ())]
    return list(filter(None, [gist["title"], gist["outcome"], *lists]))


def outcome_or_title(conversation: Conversation) -> str:
    """Return the outcome or the title. Without a model, the outcome of work only lists files, so the title is used."""
    if conversation["outcome"] and (conversation["by"] == "model" or not conversation["work"]):
        return conversation["outcome"]
    return conversation["title"]


def accounts_for(conversations: list[Conversation], session: str, time: datetime) -> bool:
    """Whether one of the conversations was made from what a session said at that time."""
    spans = (start_and_end(conversation) for conversation in conversations if conversation["session"] == session)
    return any(start <= time.timestamp() <= end for start, end in spans)


def _merged(ours: Conversation, theirs: Conversation) -> Conversation:
    """Merge two accounts of one conversation. Merging again changes nothing."""
    both = ours.copy()
    both["start"] = min(ours["start"], theirs["start"], key=datetime.fromisoformat)
    both["end"] = max(ours["end"], theirs["end"], key=datetime.fromisoformat)
    done = dict.fromkeys([*ours["done"], theirs["outcome"], *theirs["done"]])
    both["done"] = [text for text in done if text and text != ours["outcome"]]
    both["decided"] = list(dict.fromkeys(ours["decided"] + theirs["decided"]))
    both["commits"] = ours["commits"] + [commit for commit in theirs["commits"] if commit not in ours["commits"]]
    both["edits"] = ours["edits"] | theirs["edits"] | ours["edits"]  # ours come first, and keep their counts
    if "git" in theirs and ("git" not in ours or is_later(theirs["git"], ours["git"])):
        both["git"] = theirs["git"]
        both["commits"] = theirs["commits"]
    if "heldBy" in theirs:
        both["heldBy"] = theirs["heldBy"] | ours.get("heldBy", {})
    for key in ("continues", "visited"):
        if key in theirs:
            both[key] = sorted({*ours.get(key, ()), *theirs[key]})
    return both


def merge_conversations(ours: list[Conversation], theirs: list[Conversation]) -> list[Conversation]:
    """Merge two lists of a day's conversations, so that each stands once, in time order."""
    by_key = {conversation_key(conversation): conversation for conversation in ours}
    for conversation in theirs:
        key = conversation_key(conversation)
        by_key[key] = _merged(by_key[key], conversation) if key in by_key else conversation
    return sorted(by_key.values(), key=lambda conversation: conversation["start"])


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


def with_model_gist(conversation: Conversation, gist: Gist) -> Conversation:
    """Return a copy of the conversation with a model's gist in place of its own."""
    updated = conversation | {"by": "model", "title": gist["title"], "outcome": gist["outcome"]}
    updated |= {"done": gist["done"], "decided": gist["decided"], "open": gist["open"]}
    updated.pop("instructions", None)
    if instructions := gist.get("instructions"):
        updated["instructions"] = instructions
    return updated
