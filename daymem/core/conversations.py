"""A conversation: one session's part of a day. The store and the site write the same shape."""

from datetime import datetime
from typing import Literal

from typing_extensions import TypedDict

TRUNKS = ("", "main", "master", "develop", "dev", "trunk")  # branches that name no task
AFTER_SUBJECT = " – "  # in a title that names a task, and then a step of it


class Commit(TypedDict):
    hash: str  # empty if the log does not show it
    subject: str


class Gist(TypedDict):
    """What a distiller says of a conversation."""

    title: str
    outcome: str
    done: list[str]  # what else was done or found, weightiest first
    decided: list[str]
    open: list[str]  # when its day ended


class Conversation(Gist):
    session: str
    source: str
    project: str  # its name; empty if it has none
    branch: str
    start: str
    end: str
    edits: dict[str, int]  # how often each file was changed, the most first
    commits: list[Commit]
    settled: list[str]  # todo items that were done or dropped
    work: bool  # or a chat, which is no part of a report of work
    weight: int  # how much of the day it took
    message: str  # the id of the message that its outcome rests on
    by: Literal["offline", "model"]
    digest: str  # of what was said and done in it


def gist_texts(gist: Gist) -> list[str]:
    return list(filter(None, [gist["title"], gist["outcome"], *gist["done"], *gist["decided"], *gist["open"]]))


def accounts_for(conversations: list[Conversation], session: str, time: datetime) -> bool:
    """Whether one of them was made from what a session said at that time."""
    return any(
        one["session"] == session and datetime.fromisoformat(one["start"]) <= time <= datetime.fromisoformat(one["end"])
        for one in conversations
    )


def joined(one: Conversation, other: Conversation) -> Conversation:
    """Two accounts of one session's day, as one. Joining again changes nothing."""
    both = one.copy()
    both["start"] = min(one["start"], other["start"], key=datetime.fromisoformat)
    both["end"] = max(one["end"], other["end"], key=datetime.fromisoformat)
    done = dict.fromkeys([*one["done"], other["outcome"], *other["done"]])
    both["done"] = [text for text in done if text and text != one["outcome"]]
    both["decided"] = list(dict.fromkeys(one["decided"] + other["decided"]))
    both["commits"] = one["commits"] + [commit for commit in other["commits"] if commit not in one["commits"]]
    both["edits"] = one["edits"] | {path: count for path, count in other["edits"].items() if path not in one["edits"]}
    return both


def all_of(ours: list[Conversation], theirs: list[Conversation]) -> list[Conversation]:
    """One for each session, in time order."""
    every = {one["session"]: one for one in ours}
    for one in theirs:
        every[one["session"]] = joined(every[one["session"]], one) if one["session"] in every else one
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
        settled=[],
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
    return told
