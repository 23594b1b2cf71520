"""A day's conversations as a page shows them: what stands out, and what folds into a line."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, cast

import msgspec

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


class Passage(NamedTuple):
    """One message that stands out, or the steps between two."""

    steps: list[Step]
    tally: Tally | None = None  # of steps that fold


class Talk(msgspec.Struct):
    """One session's messages and actions of a day, or as many of them as are on one page."""

    session: str
    steps: list[Step]
    gists: list[Conversation]  # one for each project that it was in
    is_work: bool  # the session has actions, so the agent's comments fold
    goes_on: bool = False  # the agent says more on the next page, before the person does

    @property
    def first(self) -> Step:
        return self.steps[0]

    @property
    def last(self) -> Step:
        return self.steps[-1]

    @property
    def gist(self) -> Conversation | None:
        return self.gists[0] if self.gists else None

    @property
    def messages(self) -> list[PublishedMessage]:
        return [cast(PublishedMessage, step) for step in self.steps if "role" in step]

    @property
    def passages(self) -> Iterator[Passage]:
        comments = self._comment_ids()
        for folds, steps in groupby(self.steps, key=lambda step: "target" in step or step["id"] in comments):
            if folds:
                folded = list(steps)
                yield Passage(folded, _tally(folded))
            else:
                yield from (Passage([step]) for step in steps)

    def _comment_ids(self) -> set[str]:
        comments = set()
        is_last_word = not self.goes_on
        for message in reversed(self.messages):
            if self.is_work and _is_comment(message, is_last_word):
                comments.add(message["id"])
            is_last_word = message["role"] == "user"
        return comments


def talks_of(day: PublishedDay) -> list[Talk]:
    """In the order of their first messages. Those that have only actions come last. What git tells of is no talk."""
    messages: defaultdict[str, list[PublishedMessage]] = defaultdict(list)
    actions: defaultdict[str, list[ActionRecord]] = defaultdict(list)
    gists: defaultdict[str, list[Conversation]] = defaultdict(list)
    for message in day["messages"]:
        messages[message["session"]].append(message)
    for action in day.get("actions", ()):
        if action["source"] != GIT:
            actions[action["session"]].append(action)
    for conversation in with_their_commits(day.get("conversations", []), day.get("private", ())):
        gists[conversation["session"]].append(conversation)
    return [
        Talk(session, _in_order(messages[session], actions[session]), gists[session], bool(actions[session]))
        for session in dict.fromkeys([*messages, *actions])
    ]


def _in_order(messages: list[PublishedMessage], actions: list[ActionRecord]) -> list[Step]:
    """An action follows the last message that is not later."""
    if not actions:
        return list(messages)
    times = [datetime.fromisoformat(message["time"]) for message in messages]
    following: defaultdict[int, list[Step]] = defaultdict(list)
    for action in actions:
        following[bisect_right(times, datetime.fromisoformat(action["time"]))].append(action)
    steps = following[0]
    for number, message in enumerate(messages, 1):
        steps.append(message)
        steps += following.get(number, ())
    return steps


def talks_by_page(day: PublishedDay) -> dict[int, list[Talk]]:
    """An action is on the page of the message that it follows."""
    pages = defaultdict(list)
    for whole in talks_of(day):
        page = next((cast(int, step.get("page", 1)) for step in whole.steps if "role" in step), 1)
        start = 0
        for at, step in enumerate(whole.steps):
            if "role" in step and step.get("page", 1) != page:
                pages[page].append(_part_of(whole, whole.steps[start:at], page, goes_on=step.get("role") != "user"))
                page, start = cast(int, step.get("page", 1)), at
        pages[page].append(_part_of(whole, whole.steps[start:], page, goes_on=False))
    return pages


def _part_of(whole: Talk, steps: list[Step], page: int, goes_on: bool) -> Talk:
    gists = whole.gists
    if page > 1:  # which shows no more of them, and would otherwise change with every turn
        gists = [cast(Conversation, {"title": gist["title"], "project": gist["project"]}) for gist in gists]
    return Talk(whole.session, steps, gists, whole.is_work, goes_on)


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
    if not any(conversation["work"] for conversation in conversations):
        return []
    groups: defaultdict[str, list[Conversation]] = defaultdict(list)
    weights: defaultdict[str, int] = defaultdict(int)
    for conversation in conversations:
        project = conversation["project"] if conversation["work"] else ""
        groups[project].append(conversation)
        weights[project] += conversation["weight"]
    return sorted(groups.items(), key=lambda group: (not group[0], -weights[group[0]]))
