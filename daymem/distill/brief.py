"""What a model needs of a working session: the person's words, the agent's reports, and its actions in brief."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.shapes import Action, Message
from daymem.core.text import both_ends, one_line, without_code
from daymem.distill.facts import logged_commits
from daymem.site.task_lines import TaskLine

# In characters.
LONGEST_PROMPT, LONGEST_REPORT, LONGEST_COMMAND, LONGEST_MESSAGE = 1500, 1000, 100, 200
MOST_FILES, MOST_COMMANDS, MOST_TODOS, MOST_COMMITS = 12, 3, 12, 30
SHIPS = regex(r"deploy|release|publish|rollback|migrate|\bgit (?:tag|push|revert|merge|rebase)\b|\bgh pr (?:merge|rev)")


def what_matters(part: Part) -> list[Message]:
    """All of a chat. Of work, no running commentary, no code, and both ends of anything long."""
    if not part.is_work:
        return part.messages
    kept = []
    for turn in part.turns():
        if turn.prompt:
            kept.append(replace(turn.prompt, text=both_ends(turn.prompt.text, LONGEST_PROMPT)))
        for report in turn.reports:
            longest = 2 * LONGEST_REPORT if report.kind == "plan" else LONGEST_REPORT
            kept.append(replace(report, text=both_ends(without_code(report.text), longest)))
    return kept


def actions_in_brief(part: Part) -> dict[str, list[str]]:
    """A file outside the project goes by its name alone."""
    edits = dict.fromkeys(re.sub(r"^(?:/|~|[A-Z]:).*/", "", path) for path in part.edits())
    last_runs = {one.target: one for one in part.actions if one.kind == "command"}
    failed = [one for one in last_runs.values() if not one.ok and one.detail]
    todos = part.todo_states()
    brief = {
        "edited": list(edits)[:MOST_FILES],
        "commits": [f"{one['hash']} {one['subject']}".strip() for one in logged_commits(part)][-MOST_COMMITS:],
        "opened": [f"{one.target} {one.detail}" for one in part.of_kind("link")][-MOST_COMMANDS:],
        "ran": [_short(part, one.target) for one in part.of_kind("command") if SHIPS.search(one.target)][
            -MOST_COMMANDS:
        ],
        "failedWhenLastRun": [
            f"{_short(part, one.target)} → {_short(part, one.detail)}" for one in failed[-MOST_COMMANDS:]
        ],
        "todoDone": [item for item, state in todos.items() if state == "done"][-MOST_TODOS:],
        "todoOpen": [item for item, state in todos.items() if state == "open"][-MOST_TODOS:],
    }
    return {name: items for name, items in brief.items() if items}


def facts_of_day(line: TaskLine, numbers: Mapping[str, int], commits: Mapping[str, Action]) -> dict[str, object]:
    """What git says of a task at the end of a day. `numbers` are by a conversation's digest, `commits` by id."""
    messages = []
    for change in line.changes[-MOST_COMMITS:]:
        body = commits[change.id].body if change.id in commits else ""
        messages.append(one_line(f"{change.title}. {body}" if body else change.title, LONGEST_MESSAGE))
    facts: dict[str, object] = {"task": line.name if line.changes else "edits", "status": line.status}
    facts |= {"role": "helper" * (line.role == "helper"), "pullRequests": list(line.pull_requests), "commits": messages}
    facts["of"] = sorted({numbers.get(talk.conversation["digest"], 0) for talk in line.talks} - {0})
    return {key: value for key, value in facts.items() if value}


def _short(part: Part, text: str) -> str:
    return one_line(text.replace(part.project, ".") if part.project else text, LONGEST_COMMAND)
