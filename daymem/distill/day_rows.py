"""A day as JSON rows for a model: chats whole; of work, the prompts, reports, actions in brief, and what git says."""

import math
import re
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from daymem.core.conversations import TRUNKS, Conversation
from daymem.core.folders import last_name
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.shapes import Action, Json, Message
from daymem.core.text import both_ends, estimate_tokens, one_line, without_code
from daymem.distill.facts import logged_commits
from daymem.distill.model import Request
from daymem.distill.prompts import json_row, make_request
from daymem.site.task_lines import TaskLine

LONGEST_PROMPT, LONGEST_REPORT, LONGEST_COMMAND, LONGEST_COMMIT = 1500, 1000, 100, 200  # characters
MOST_FILES, MOST_COMMANDS, MOST_TODOS, MOST_COMMITS = 12, 3, 12, 30
SHIPS = regex(r"deploy|release|publish|rollback|migrate|\bgit (?:tag|push|revert|merge|rebase)\b|\bgh pr (?:merge|rev)")
GIST_KEYS = ("title", "outcome", "done", "decided", "open")
ROW_OVERHEAD = 40  # tokens


class Row(NamedTuple):
    """A line of a day's data: a message, a task, or a summary of some."""

    text: str
    citable: list[int]  # the numbers of the messages that may be cited from it
    conversation: int = 0  # its number, if the model is to write about it
    opening: str = ""  # the row that opens that conversation, in each chunk that has a part of it


def day_request(day: str, rows: list[Row], chinese: bool, merging: bool) -> Request:
    what = "entries for consecutive parts of the day; merge them, keeping their citations" if merging else "messages"
    lines = []
    for opening, group in groupby(rows, key=lambda row: row.opening):
        lines += [opening, *(row.text for row in group)]
    return make_request("day", filter(None, lines), chinese, day=day, what=what)


def conversation_rows(parts: list[Part], gists: Mapping[str, Conversation], budget: int) -> list[Row]:
    """Number the parts from 1, and the messages through all parts. A part that has a gist is sent only as that."""
    rows = []
    first = 1
    for number, part in enumerate(parts, 1):
        message_numbers = {message.id: index for index, message in enumerate(part.messages, first)}
        heading = _heading(number, part)
        if part.digest in gists:
            gist = {key: value for key, value in gists[part.digest].items() if key in GIST_KEYS and value}
            citable = [first] if part.messages else []
            rows.append(Row(json_row(heading | {"n": first} | gist), citable))
        else:
            opening = json_row(heading)
            for message in _messages_to_send(part):
                for text in _message_rows(message_numbers[message.id], message, budget):
                    rows.append(Row(text, [message_numbers[message.id]], number, opening))
            if actions := _actions_in_brief(part):
                rows.append(Row(json_row({"did": actions}), [], number, opening))
        first += len(message_numbers)
    return rows


def _heading(number: int, part: Part) -> Json:
    heading = {"c": number, "time": f"{part.items[0].time:%H:%M}", "chat": "", "project": "", "branch": ""}
    if part.is_work:
        heading["project"] = last_name(part.project)
    for message in part.messages:  # the last counts
        if message.title:
            heading["chat"] = message.title
        if message.branch not in TRUNKS:
            heading["branch"] = message.branch
    return _without_empty(heading)


def _messages_to_send(part: Part) -> list[Message]:
    """Return all of a chat. Of work, leave out running commentary, code, and the middle of anything long."""
    if not part.is_work:
        return part.messages
    messages = []
    for turn in part.turns():
        if turn.prompt:
            messages.append(replace(turn.prompt, text=both_ends(turn.prompt.text, LONGEST_PROMPT)))
        for report in turn.reports:
            longest = 2 * LONGEST_REPORT if report.kind == "plan" else LONGEST_REPORT
            messages.append(replace(report, text=both_ends(without_code(report.text), longest)))
    return messages


def _message_rows(number: int, message: Message, budget: int) -> list[str]:
    """Return one row, or several for a message that would fill a chunk by itself."""
    text = message.text + " [picture]" * len(message.images)
    kind = "note" if message.is_note else message.kind
    fields = {"n": number, "role": message.role, "speaker": message.speaker, "kind": kind, "asked": message.asked}
    pieces = 1 + estimate_tokens(json_row(text)) // (budget - ROW_OVERHEAD)
    step = max(1, math.ceil(len(text) / pieces))
    return [json_row(_without_empty(fields) | {"text": text[at : at + step]}) for at in range(0, len(text), step)]


def _actions_in_brief(part: Part) -> Json:
    def short(text: str) -> str:
        if part.project:
            text = text.replace(part.project, ".")
        return one_line(text, LONGEST_COMMAND)

    edited = [re.sub(r"^(?:/|~|[A-Z]:).*/", "", path) for path in part.edits()]  # outside the project, only the name
    commits = [f"{commit['hash']} {commit['subject']}".strip() for commit in logged_commits(part)]
    shipping = [short(command.target) for command in part.of_kind("command") if SHIPS.search(command.target)]
    last_runs = {action.target: action for action in part.actions if action.kind == "command"}
    failed = [f"{short(run.target)} → {short(run.detail)}" for run in last_runs.values() if not run.ok and run.detail]
    brief = {
        "edited": list(dict.fromkeys(edited))[:MOST_FILES],
        "commits": commits[-MOST_COMMITS:],
        "opened": [f"{link.target} {link.detail}" for link in part.of_kind("link")][-MOST_COMMANDS:],
        "ran": shipping[-MOST_COMMANDS:],
        "failedWhenLastRun": failed[-MOST_COMMANDS:],
        "todoDone": part.todos("done")[-MOST_TODOS:],
        "todoOpen": part.todos("open")[-MOST_TODOS:],
    }
    return _without_empty(brief)


def task_row(line: TaskLine, numbers: Mapping[str, int], commits: Mapping[str, Action], budget: int) -> Row:
    """Return what git says of a task at the end of a day. `numbers` are by a conversation's digest, `commits` by id."""
    messages = []
    for change in line.changes[-MOST_COMMITS:]:
        message = change.title
        if change.id in commits and commits[change.id].body:
            message += f". {commits[change.id].body}"
        messages.append(one_line(message, LONGEST_COMMIT))
    facts: Json = {"task": line.name if line.changes else "edits", "status": line.status}
    if line.role == "helper":
        facts["role"] = "helper"
    facts |= {"pullRequests": list(line.pull_requests), "commits": messages}
    facts["of"] = sorted({numbers.get(talk.conversation["digest"], 0) for talk in line.talks} - {0})
    if estimate_tokens(json_row(_without_empty(facts))) > budget:
        del facts["commits"]
    return Row(json_row(_without_empty(facts)), [])


def _without_empty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}
