"""What a model needs to write of a task: its facts, its commit messages and an extract of its talk.

The distiller and `memory_report` use the same. The extract is chosen by place and length, never by wording.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NotRequired, cast

import msgspec
from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.folders import without_homes
from daymem.core.parts import Part, Turn
from daymem.core.shapes import Action, Message
from daymem.core.text import both_ends, estimate_tokens, one_line, without_code
from daymem.site.report import section_of
from daymem.site.task_lines import TaskLine, logged_commits
from daymem.site.tasks import GitChange

HOW_TO_WRITE = (files.PACKAGE / "site" / "how_to_write.txt").read_text(encoding="utf-8").rstrip()

# Tokens for a task: they grow with the root of its weight.
TOKENS_PER_ROOT, FEWEST_TOKENS, MOST_TOKENS = 190, 300, 3000
COMMITS_SHARE = 0.6  # of those, at most
SCALES, ROW_OVERHEAD = (1, 0.85, 0.7, 0.55), 12
MOST_FILES = 6
# In characters.
LONGEST_SUBJECT, LONGEST_BODY, SHORTEST_BODY = 140, 900, 80
LONGEST_END, LONGEST_PROMPT, LONGEST_REPORT = 900, 400, 500
SHORTEST_PROMPT = 12  # bytes, so that "go on" takes no room and four Chinese characters do

UNCOMMITTED = ""  # in place of the id of a commit, for edits that wait for one

PartsOn = Callable[[str], list[Part]]  # by day. Empty once its talk is gone, or if that is not to be sent


class Material(TypedDict):
    section: str
    title: NotRequired[str]
    branches: NotRequired[list[str]]
    numbers: NotRequired[list[str]]  # its tickets and pull requests
    minutes: NotRequired[int]
    commits: NotRequired[list[str]]
    commitsByOthers: NotRequired[int]
    files: NotRequired[list[str]]  # that its commits changed; without those, that were edited
    talk: NotRequired[list[str]]
    # In place of those last four, once a model has written of it.
    earlier: NotRequired[str]
    remarks: NotRequired[list[str]]


class Quote(msgspec.Struct):
    rank: int  # the lower, the sooner it gets room
    text: str


def fitted_material(
    lines: list[TaskLine], parts_on: PartsOn, room: int, most_for_one: int, with_git: bool = True
) -> list[Material]:
    """Return each task's material, shortened within reason until all fit the room. Both limits are in tokens."""
    for scale in SCALES:
        materials = []
        for line in lines:
            tokens = max(FEWEST_TOKENS, min(MOST_TOKENS, round(TOKENS_PER_ROOT * math.sqrt(line.weight))))
            materials.append(_material(line, parts_on, min(round(scale * tokens), most_for_one * 3 // 4), with_git))
        if estimate_tokens(files.compact_json(materials)) + ROW_OVERHEAD * len(lines) <= room:
            break
    return materials


def task_facts(line: TaskLine, with_git: bool) -> Material:
    """Without git, a task has only what the logs show."""
    if not with_git:
        return Material(section=section_of(line))
    numbers = [*line.tickets, *line.pull_requests]
    facts = Material(section=section_of(line), title=line.name, branches=line.branches, numbers=numbers)
    return _cleaned(facts | {"minutes": line.minutes})


def _material(line: TaskLine, parts_on: PartsOn, tokens: int, with_git: bool) -> Material:
    material = task_facts(line, with_git)
    if with_git and line.changes:
        actions: dict[str, Action] = {}
        for change in line.changes:
            for part in parts_on(change.day):
                if part.session == change.source["session"] and part.actions:
                    actions.setdefault(change.id, part.actions[0])
        commits = _commit_messages(line.changes, actions, int(tokens * COMMITS_SHARE) if line.talks else tokens)
        material |= {"commits": commits, "files": _changed_files(line.changes, actions)}
        material["commitsByOthers"] = sum(change.facts.get("others", 0) for change in line.changes)
    else:
        commits = [one_line(commit["subject"], LONGEST_SUBJECT) for commit in logged_commits(line.talks)]
        material |= {"commits": commits, "files": _short_paths(line.edited_paths, is_whole=True)}
    room = tokens - estimate_tokens(" ".join(commits + material["files"]))
    return _cleaned(material | {"talk": _extract(line, parts_on, room)})


def _changed_files(changes: list[GitChange], actions: dict[str, Action]) -> list[str]:
    """Return the commits' files, the most often changed first. They show which edits in the talk were committed."""
    counts: Counter[str] = Counter()
    is_whole = True
    for change in changes:
        paths = actions[change.id].paths if change.id in actions else []
        counts.update(paths)
        if not change.facts.get("holds") and len(paths) < change.files:
            is_whole = False
    return _short_paths([path for path, _ in counts.most_common()], is_whole)


def _short_paths(paths: list[str], is_whole: bool) -> list[str]:
    """Return the first few files, each with only its own folder."""
    names = ["/".join(path.split("/")[-2:]) for path in paths[:MOST_FILES]]
    if names and (len(paths) > MOST_FILES or not is_whole):
        names.append("and more")
    return names


def _cleaned(material: Material) -> Material:
    return cast(Material, without_homes({key: value for key, value in material.items() if value}))


def _commit_messages(changes: list[GitChange], actions: dict[str, Action], tokens: int) -> list[str]:
    """Take every subject that fits, those of the largest commits first; then as much of each body as fits."""
    bodies = {}  # of those that are shown
    for change in sorted(changes, key=lambda change: (not change.is_landing, -change.files)):
        if tokens > 0:
            bodies[change] = " ".join(actions[change.id].body.split()) if change.id in actions else ""
            tokens -= estimate_tokens(_subject(change))
    longest = LONGEST_BODY
    while sum(estimate_tokens(body[:longest]) for body in bodies.values()) > tokens and longest >= SHORTEST_BODY:
        longest = longest * 9 // 10
    messages = []
    for change in sorted(bodies, key=changes.index):
        body = one_line(bodies[change], longest) if longest >= SHORTEST_BODY else ""
        messages.append(f"{_subject(change)}\n{body}".strip())
    if left_out := len(changes) - len(bodies):
        messages.append(f"({left_out} smaller commits are left out)")
    return messages


def _subject(change: GitChange) -> str:
    subject = one_line(change.title, LONGEST_SUBJECT)
    return f"Landed as: {subject}" if change.is_landing else subject


def _extract(line: TaskLine, parts_on: PartsOn, tokens: int) -> list[str]:
    """Return quotes in time order. Room goes first to the task's start and end, then to each conversation's."""
    quotes: list[Quote] = []
    for talk in line.talks:
        gist = talk.conversation
        parts = [part for part in parts_on(talk.day) if part.session == gist["session"]]
        if parts := [part for part in parts if any(message.id == gist["message"] for message in part.messages)]:
            quotes += _quotes_of(_turns_about(parts[0], line))
        elif gist["by"] == "model":  # its summary stands in for talk that is gone or may not be sent
            texts = [gist["title"], gist["outcome"], *gist["done"], *gist["decided"]]
            quotes.append(Quote(1, f"summary: {'; '.join(filter(None, texts))}"))
    if quotes:
        quotes[0].rank = quotes[-1].rank = 0
    positions: dict[str, int] = {}  # of the chosen texts
    for position, quote in sorted(enumerate(quotes), key=lambda pair: (pair[1].rank, -pair[0])):
        size = estimate_tokens(quote.text)
        if quote.text not in positions and (size <= tokens or (quote.rank == 0 and tokens > 0)):
            text = quote.text if size <= tokens else both_ends(quote.text, len(quote.text) * tokens // size)
            positions[text] = position
            tokens -= size
    return sorted(positions, key=positions.__getitem__)


def _turns_about(part: Part, line: TaskLine) -> list[Turn]:
    """A conversation may go into several tasks. A turn that changed nothing counts for the next one that did."""
    task_ids = {change.id for change in line.task.changes}
    if line.section == "open":
        task_ids.add(UNCOMMITTED)
    turns = part.turns()
    holders = list(map(_holders, turns))
    if all(map(task_ids.isdisjoint, holders)):
        return turns
    about = []
    next_holders = next(filter(None, reversed(holders)))
    for turn, own_holders in zip(reversed(turns), reversed(holders), strict=True):
        next_holders = own_holders or next_holders
        if task_ids & next_holders:
            about.append(turn)
    return about[::-1]


def _holders(turn: Turn) -> set[str]:
    """Return the ids of the commits that hold what a turn did."""
    facts = [action.git for action in turn.actions if action.git]
    return {git.get("commit", UNCOMMITTED) for git in facts if "commit" in git or git["state"] == "uncommitted"}


def _quotes_of(turns: list[Turn]) -> Iterator[Quote]:
    prompts = [turn.prompt for turn in turns if turn.prompt and len(files.utf8(turn.prompt.text)) >= SHORTEST_PROMPT]
    reports: list[Message] = []
    undone: set[str] = set()
    for turn in turns:
        reports += [report for report in turn.reports if report.role == "assistant"]
        if {action.git["state"] for action in turn.actions if action.git and action.kind == "edit"} == {"dropped"}:
            undone.update(answer.id for answer in turn.answers)
    for message in sorted(prompts + reports, key=Message.sort_key):
        if message in prompts[:1] + reports[-1:]:
            rank, longest = 1, LONGEST_END
        elif message.role == "user" or message.kind == "plan":
            rank, longest = 2, LONGEST_PROMPT
        else:
            rank, longest = 3, LONGEST_REPORT
        speaker = "person"
        text = message.text  # with its code, since the person pastes errors
        if message.role != "user":
            speaker = "agent's plan" if message.kind == "plan" else "agent"
            text = without_code(text)
        if message.id in undone:
            speaker += ", of edits that no commit here holds"
        asked = f"(asked: {one_line(message.asked, LONGEST_SUBJECT)}) " if message.asked else ""
        yield Quote(rank, f"{speaker}: {asked}{both_ends(' '.join(text.split()), longest)}")
