"""Where a conversation left off: its last request and what followed. Only facts and quotations, never a verdict."""

from collections import defaultdict
from datetime import datetime

import msgspec

from daymem.core.days import clock_of
from daymem.core.folders import without_homes
from daymem.core.shapes import ActionRecord
from daymem.core.text import both_ends, estimate_tokens, within, without_code
from daymem.core.translation import Translator
from daymem.site.shapes import PublishedDay, PublishedMessage

LONGEST_TEXT = 2000  # characters that are kept of a message, from both its ends
SHORT_REQUEST = 20  # tokens. One such as "yes" or "commit that" says little without the one before it
CUT = " […] "


class Request(msgspec.Struct):
    day: str
    id: str
    time: str
    text: str
    kind: str
    asked: str  # the agent's question, if this is the answer


class Ending(msgspec.Struct):
    """A session's last turn of one day, in one project and on one branch."""

    day: str
    session: str
    project: str
    branch: str
    folder: str  # where the session was held
    source: str
    first_message: str  # its id
    last_moment: float  # of its last message, in Unix seconds
    request: Request | None = None  # None if the turn began the day before
    earlier_request: str = ""  # the last one before it that is not short
    answer: str = ""  # the agent's last words
    is_answered: bool = False  # it did nothing after those words
    has_acted: bool = False  # it edited or ran something in this turn
    failed_command: str = ""  # its last command, if that failed
    error: str = ""
    todos: list[str] = []  # that were not ticked


def endings_of(day: PublishedDay) -> list[Ending]:
    """Return the endings of a day, each session's in time order. A session may have worked on several branches."""
    turns: defaultdict[str, list[list[PublishedMessage]]] = defaultdict(list)  # by session
    for message in day["messages"]:
        if message["role"] != "tool":
            if message["role"] == "user" or not turns[message["session"]]:
                turns[message["session"]].append([])
            turns[message["session"]][-1].append(message)
    actions = defaultdict(list)
    for action in day.get("actions", ()):
        actions[action["session"]].append(action)
    endings = []
    for session, own in turns.items():
        last_turns = {}  # a turn belongs to the branch that it ended on, since it may have begun by making that
        for number, turn in enumerate(own):
            last_turns[turn[-1].get("project", ""), turn[-1].get("branch", "")] = number
        endings += [_ending(day["date"], own, number, actions[session]) for number in sorted(last_turns.values())]
    return endings


def _ending(day: str, turns: list[list[PublishedMessage]], number: int, actions: list[ActionRecord]) -> Ending:
    first, last = turns[number][0], turns[number][-1]
    project, branch, folder = last.get("project", ""), last.get("branch", ""), last.get("folder", "")
    ending = Ending(day, last["session"], project, branch, folder, last["source"], first["id"], _time(last).timestamp())
    if first["role"] == "user":
        text = both_ends(first["text"], LONGEST_TEXT)
        ending.request = Request(day, first["id"], first["time"], text, first.get("kind", ""), first.get("asked", ""))
        if _is_short(text):
            ending.earlier_request = _last_long_request(turns[:number], project)
    if number + 1 < len(turns):
        actions = [action for action in actions if _time(action) < _time(turns[number + 1][0])]
    if last["role"] == "assistant":
        ending.answer = both_ends(without_code(last["text"]), LONGEST_TEXT)
        ending.is_answered = not actions or _time(actions[-1]) < _time(last)
    ending.has_acted = bool(actions) and _time(actions[-1]) >= _time(first)
    actions = [action for action in actions if action.get("project", project) == project]
    commands = [action for action in actions if action["kind"] == "command"]
    if commands and not commands[-1]["ok"] and _time(commands[-1]) >= _time(first):
        ending.failed_command, ending.error = commands[-1]["target"], commands[-1]["detail"]
    states = {action["target"]: action["detail"] for action in actions if action["kind"] == "todo"}
    ending.todos = [todo for todo, state in states.items() if state == "open"]
    return ending


def _time(record: PublishedMessage | ActionRecord) -> datetime:
    return datetime.fromisoformat(record["time"])


def _is_short(text: str) -> bool:
    return estimate_tokens(text) < SHORT_REQUEST


def _last_long_request(turns: list[list[PublishedMessage]], project: str) -> str:
    for first, *_ in reversed(turns):
        if first["role"] == "user" and first.get("project", "") == project and not _is_short(first["text"]):
            return both_ends(first["text"], LONGEST_TEXT)
    return ""


def ending_lines(ending: Ending, tokens: int, translate: Translator) -> list[str]:
    """Tell of an ending. Its quotations take about so many tokens together."""
    lines = []
    share = tokens // 8
    request = ending.request
    if request:
        when = f"{request.day} {clock_of(request.time)}"
        words = quotation(request.text, 3 * share) or translate("[a picture]")
        lines.append(translate("Last request ({}, {}): “{}”", when, ending.source, words))
        if request.kind == "rejection":
            lines.append(translate("With that, the user refused a step of the agent's."))
        if request.asked:
            lines.append(translate("That answered the question: “{}”", quotation(request.asked, 2 * share)))
        elif ending.earlier_request:
            lines.append(translate("An earlier request: “{}”", quotation(ending.earlier_request, 2 * share)))
    if ending.failed_command:
        command = quotation(ending.failed_command, share)
        if ending.error:
            lines.append(translate("Its last command failed: `{}`: “{}”", command, quotation(ending.error, share)))
        else:
            lines.append(translate("Its last command failed or was refused: `{}`", command))
    if ending.is_answered:
        room = 3 * share if ending.failed_command else 5 * share
        lines.append(translate("The agent's answer: “{}”", quotation(ending.answer, room)))
    else:
        if ending.answer:
            words = quotation(ending.answer, 2 * share)
            lines.append(translate("The agent said “{}” and worked on. No closing answer is recorded.", words))
        elif ending.has_acted:
            lines.append(translate("The agent began to work on it. No answer is recorded."))
        else:
            lines.append(translate("No answer is recorded."))
        if ending.todos:  # after a closing answer, a list that is left is more often forgotten than true
            lines.append(translate("Todo items not ticked: {}", within("; ".join(ending.todos), share)))
    day, message = (request.day, request.id) if request else (ending.day, ending.first_message)
    return [*lines, translate("Read on: {}", f'memory_read(date="{day}", message="{message}")')]


def quotation(text: str, tokens: int) -> str:
    """Return a text as one line. Of a long one both ends stay, since the point of a paste or a report may be last."""
    text = " ".join(without_homes(text).split())
    if estimate_tokens(text) <= tokens:
        return text
    start = within(text, tokens * 3 // 5).removesuffix("…")
    end = within(text[::-1], tokens * 2 // 5 - estimate_tokens(CUT)).removesuffix("…")[::-1]
    return start + CUT + end
