"""A day's conversations as a page shows them: what stands out, and what folds into a line."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, cast

from daymem.core.conversations import Conversation
from daymem.core.git_facts import GIT
from daymem.core.shapes import ActionRecord
from daymem.publish.markdown import Folded, fold, markdown_blocks, typed_blocks
from daymem.site.day_commits import with_their_commits
from daymem.site.shapes import PublishedDay, PublishedMessage

LONGEST_COMMENT = 700  # characters. What is longer is an answer, even if the agent went on working

Step = PublishedMessage | ActionRecord


class Tally(NamedTuple):
    files: int
    commands: int
    failed: int
    commits: int
    others: int  # links and todo items
    comments: int


@dataclass
class Passage:
    """One message that stands out, or the steps between two."""

    steps: list[Step]
    page: int
    tally: Tally | None = None  # of steps that fold


@dataclass
class Talk:
    session: str
    first: Step
    last: Step
    gists: list[Conversation]  # one for each project that it was in
    passages: list[Passage] = field(default_factory=list)

    @property
    def gist(self) -> Conversation | None:
        return self.gists[0] if self.gists else None


def talks_of(day: PublishedDay) -> list[Talk]:
    """In the order of their first messages. Those that have only actions come last. What git tells of is no talk."""
    messages: defaultdict[str, list[PublishedMessage]] = defaultdict(list)
    actions: defaultdict[str, list[ActionRecord]] = defaultdict(list)
    for message in day["messages"]:
        messages[message["session"]].append(message)
    for action in day.get("actions", ()):
        if action["source"] != GIT:
            actions[action["session"]].append(action)
    conversations = with_their_commits(day.get("conversations", []), day.get("private", ()))
    talks = []
    for session in dict.fromkeys([*messages, *actions]):
        passages = list(_passages(messages[session], actions[session]))
        gists = [one for one in conversations if one["session"] == session]
        talks.append(Talk(session, passages[0].steps[0], passages[-1].steps[-1], gists, passages))
    return talks


class _Placed(NamedTuple):
    step: Step
    page: int
    folds: bool


def _passages(messages: list[PublishedMessage], actions: list[ActionRecord]) -> Iterator[Passage]:
    for (page, folds), group in groupby(_placed(messages, actions), key=lambda one: (one.page, one.folds)):
        steps = [one.step for one in group]
        if folds:
            yield Passage(steps, page, _tally(steps))
        else:
            yield from (Passage([step], page) for step in steps)


def _placed(messages: list[PublishedMessage], actions: list[ActionRecord]) -> Iterator[_Placed]:
    """An action follows the last message that is not later, and is on its page."""
    times = [datetime.fromisoformat(message["time"]) for message in messages] if actions else []
    following: defaultdict[int, list[ActionRecord]] = defaultdict(list)
    for action in actions:
        following[bisect_right(times, datetime.fromisoformat(action["time"])) - 1].append(action)
    yield from (_Placed(action, messages[0].get("page", 1) if messages else 1, True) for action in following[-1])
    for at, message in enumerate(messages):
        page, is_last_word = message.get("page", 1), at + 1 == len(messages) or messages[at + 1]["role"] == "user"
        yield _Placed(message, page, bool(actions) and _is_comment(message, is_last_word))
        yield from (_Placed(action, page, True) for action in following[at])


def _is_comment(message: PublishedMessage, is_last_word: bool) -> bool:
    if message["role"] != "assistant":
        return message["role"] == "tool"
    return not (is_last_word or message["images"] or "kind" in message or len(message["text"]) > LONGEST_COMMENT)


def _tally(steps: list[Step]) -> Tally:
    actions = [cast(ActionRecord, step) for step in steps if "target" in step]
    done = [action for action in actions if action["ok"]]
    return Tally(
        files=len({action["target"] for action in done if action["kind"] == "edit"}),
        commands=sum(action["kind"] == "command" for action in actions),
        failed=len(actions) - len(done),
        commits=sum(action["kind"] == "commit" for action in done),
        others=sum(action["kind"] in ("link", "todo") for action in done),
        comments=len(steps) - len(actions),
    )


def message_html(message: PublishedMessage) -> Folded:
    blocks = markdown_blocks if message["role"] == "assistant" else typed_blocks
    return fold(list(blocks(message["text"])))


def by_project(conversations: list[Conversation]) -> list[tuple[str, list[Conversation]]]:
    """For a working day, the weightiest project first and other talk last. For any other day, nothing."""
    if not any(one["work"] for one in conversations):
        return []
    groups: defaultdict[str, list[Conversation]] = defaultdict(list)
    for one in conversations:
        groups[one["project"] if one["work"] else ""].append(one)
    return sorted(groups.items(), key=lambda group: (not group[0], -sum(one["weight"] for one in group[1])))
