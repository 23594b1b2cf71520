"""Where a project stands, for the prompt: the task of one checkout, and then the others in brief."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import cached_property, partial
from typing import NamedTuple

import msgspec

from daymem.core import files
from daymem.core.days import clock_of
from daymem.core.errors import Phrase
from daymem.core.shapes import Closing
from daymem.core.text import estimate_tokens, within
from daymem.core.translation import Translator
from daymem.diary.endings import Ending, ending_lines
from daymem.diary.framing import NOTICE, frame
from daymem.diary.project_work import DAYS_LOOKED_AT, OwnWork, ProjectWork, Workplace, days_before
from daymem.site.report_items import count_commits, edited_files, task_item
from daymem.site.shapes import DatedConversation
from daymem.site.task_lines import DateRange, TaskLine, is_recent, lines_of, union, whole_line
from daymem.site.tasks import Task, is_feature_branch

STATUS_TOKENS = 600  # with its frame
NAME_TOKENS, TITLE_TOKENS = 25, 32
MOST_OPEN, MOST_FINISHED, MOST_EARLIER = 4, 3, 2  # lines of each list
HAS_MOVED = Phrase("The branch has moved since the diary read it, so the task's status may be out of date.")
IS_BEHIND = Phrase("The diary has yet to get some of the work from the user's devices, so this may be incomplete.")


class Status(msgspec.Struct, rename="camel"):
    text: str = ""
    sessions: list[str] = []  # those whose words it may quote
    is_unfinished: bool = False  # its task is, so a new commit outdates it


class OwnLines(msgspec.Struct):
    """What a status says of the checkout's own work."""

    lines: list[str]
    tokens: int  # that they take, with the frame
    earlier: list[str]  # a line for each of the conversations before the one that they quote


# A cache: it takes a hash of all that the lines depend on, and the function that makes them.
Remember = Callable[[str, Callable[[], OwnLines]], OwnLines]


class Entry(NamedTuple):
    """A line of a list."""

    text: str
    sessions: list[str]
    task: Task | None = None


class ProjectStatus:
    """Makes a project's texts. What they have in common is worked out once, since DSH needs one for every branch."""

    def __init__(
        self,
        work: ProjectWork,
        closings: Mapping[str, Closing],
        today: date,
        translate: Translator,
        remember: Remember = lambda _inputs, make: make(),
    ) -> None:
        self.work = work
        self._closings = closings
        self._today = str(today)
        self._translate = translate
        self._remember = remember

    def status(self, place: Workplace | None, tokens: int = STATUS_TOKENS) -> Status:
        """`place` is None in a folder that is no checkout. The lists have the room that its own task leaves."""
        own = self.work.own_work(place)
        heading = self._heading(place)
        own_tasks = [task for task in (own.task, own.earlier_task) if task]
        members = [(task.members, min(task.days[-1], self._today)) for task in own_tasks]
        unmerged = msgspec.to_builtins(own.unmerged)
        facts = own.conversations, members, bool(own.task), self._closings, unmerged, self.work.lacks_files()
        inputs = files.fingerprint(heading, *facts)
        own_lines = self._remember(inputs, partial(self._own_lines, own, place, heading, tokens))
        lines = own_lines.lines.copy()
        sessions = [talk["session"] for talk in own.conversations] + union(map(_sessions_of, own_tasks))
        if own.unmerged:
            sessions.append(own.unmerged.session)
        room = tokens - own_lines.tokens
        for heading, entries, most in self._lists(own, place, own_lines.earlier):
            others = [entry for entry in entries if entry.task not in own_tasks]
            for count in range(min(most, len(others)), 0, -1):
                rows = [heading, *(entry.text for entry in others[:count])]
                if count < len(others) and entries is self._in_progress:
                    rows.append(self._translate("- and {} more (memory_report)", len(others) - count))
                if (size := estimate_tokens("\n".join(rows)) + 1) <= room:
                    lines += rows
                    room -= size
                    sessions += union(entry.sessions for entry in others[:count])
                    break
        return Status(self._framed(lines), sorted(set(sessions)), bool(own.task and own.task.is_unfinished))

    def _own_lines(self, own: OwnWork, place: Workplace | None, heading: str, tokens: int) -> OwnLines:
        translate = self._translate
        recorded = union(talk.get("uncommitted", []) for talk in own.conversations if _is_on(talk, place))
        waiting = place.still_uncommitted(recorded) if place and recorded else recorded
        ending = self.work.last_ending(own, place)
        for share in (tokens, tokens * 2 // 3, tokens // 3):  # seldom is every line there, and at its longest
            lines = [heading, *self._task_lines(own, place, bool(waiting), share)]
            if waiting:
                lines.append(
                    translate("Edited since the last commit: {}", _some_paths(waiting, share // 12, translate))
                )
            elif recorded and not own.unmerged:
                lines.append(translate("None of the agent's edits waits for a commit in this folder now."))
            if ending:
                lines += ending_lines(ending, share * 3 // 8, translate)
            if own.unmerged or self.work.lacks_files():
                lines.append(translate(IS_BEHIND))
            if (size := estimate_tokens(self._framed(lines))) <= tokens:
                break
        return OwnLines(lines, size, _earlier_conversations(own, place, ending))

    def _framed(self, lines: list[str]) -> str:
        return "\n" + frame("\n".join(lines), self._translate(NOTICE)) + "\n"

    def _heading(self, place: Workplace | None) -> str:
        translate = self._translate
        project = within(self.work.name, NAME_TOKENS)
        if not place:
            return translate("This folder's project, {}, as this conversation began.", project)
        if place.branch:
            branch = within(place.branch, 2 * NAME_TOKENS)
            return translate(
                "This folder's project, {}, on the branch {}, as this conversation began.", project, branch
            )
        folder = within(place.folder_name, NAME_TOKENS)
        return translate(
            "This folder's project, {}, with HEAD detached in {}, as this conversation began.", project, folder
        )

    def _task_lines(self, own: OwnWork, place: Workplace | None, has_waiting_edits: bool, tokens: int) -> list[str]:
        translate = self._translate
        lines = []
        is_empty = not (own.conversations or own.unmerged)
        if own.task:
            for line in self._lines_of(own.task):
                name = _name(line, tokens // 15, translate)
                lines.append(translate("Task: {}", _with_state(name, self._state(line, has_waiting_edits), translate)))
        elif is_empty and place and (is_feature_branch(place.branch) or not place.branch):
            lines.append(translate("No recent work is recorded here."))
        if own.earlier_task:
            line = self._lines_of(own.earlier_task)[-1]
            earlier = _with_state(_name(line, tokens // 20, translate), self._state(line, False), translate)
            lines.append(translate("Earlier, on a branch of this name: {}", earlier))
        return lines

    def _lines_of(self, task: Task) -> list[TaskLine]:
        """Return what is open of a task however long ago that was, and then what has landed."""
        end = min(task.days[-1], self._today)
        return list(lines_of(task, DateRange(task.days[0], end, end), False))[::-1] or [whole_line(task)]

    def _state(self, line: TaskLine, has_waiting_edits: bool) -> str:
        translate = self._translate
        facts = []
        if line.status == "merged":
            landed = max(change.landed for change in line.changes)
            is_direct = not line.branches and not line.pull_requests
            facts = [
                translate("on the default branch since {}", landed) if is_direct else translate("merged {}", landed)
            ]
        elif line.status == "unmerged":
            facts = [count_commits(len(line.commits), translate), translate("not merged")]
        elif line.status == "uncommitted" and has_waiting_edits:
            facts = [translate("not committed")]
        elif line.status == "unknown":
            facts = [edited_files(line.edited_paths, translate), count_commits(len(line.commits), translate)]
        elif line.status == "reverted":
            facts = [translate("reverted")]
        if line.role == "helper":
            facts.append(translate("mostly by others"))
        if line.section == "open" and line.task.is_closed(self._closings):
            facts.append(translate("closed by the user"))
        return translate(", ").join(filter(None, facts))

    def _lists(
        self, own: OwnWork, place: Workplace | None, earlier: list[str]
    ) -> Iterator[tuple[str, list[Entry], int]]:
        """Yield each list's heading, its entries and how many to show, the most needed list first."""
        translate = self._translate
        heading = translate("Other tasks in progress:") if own.task else translate("In progress:")
        yield heading, self._in_progress, MOST_OPEN
        if place and is_feature_branch(place.branch) and own.conversations:
            entries = [Entry(text, []) for text in earlier]
            yield translate("Earlier conversations on it (agent, message):"), entries, MOST_EARLIER
        else:
            yield translate("Latest work:"), self._finished, MOST_FINISHED

    @cached_property
    def _all_lines(self) -> list[TaskLine]:
        """The latest first."""
        last = self.work.last_day
        span = DateRange(days_before(last, DAYS_LOOKED_AT), self._today, last)
        lines: list[TaskLine] = []
        for task in self.work.tasks:
            lines += lines_of(task, span, task.is_closed(self._closings))
        return sorted(lines, key=lambda line: (line.days[-1], line.task.last_moment), reverse=True)

    @cached_property
    def _in_progress(self) -> list[Entry]:
        translate = self._translate
        entries = []
        for line in self._all_lines:
            is_redone = line.changes and line.changes[-1].facts.get("redone", "9") <= self._today
            if line.section == "open" and is_recent(line.days[-1], self._today) and not is_redone:
                name = _name(line, NAME_TOKENS, translate)
                where = [within(branch, NAME_TOKENS) for branch in line.branches[-1:]]
                state = translate(", ").join(filter(None, [*where, self._state(line, True)]))
                text = f"- {line.days[-1]} {_with_state(name, state, translate)}"
                entries.append(Entry(text, _sessions_of(line.task), line.task))
        return entries

    @cached_property
    def _finished(self) -> list[Entry]:
        """A question that was looked into has a line only where nothing else has."""
        lines = [line for line in self._all_lines if line.section == "done"]
        lines = lines or [line for line in self._all_lines if line.section == "explored"]
        entries = []
        for line in lines[: MOST_FINISHED + 2]:  # two may be the workplace's own
            if line.status == "merged":
                words = _name(line, TITLE_TOKENS, self._translate)
            else:
                words = within(task_item(line, self._translate)["text"], TITLE_TOKENS)
            entries.append(Entry(f"- {line.days[-1]} {words}", _sessions_of(line.task), line.task))
        return entries


def _earlier_conversations(own: OwnWork, place: Workplace | None, last: Ending | None) -> list[str]:
    lines: list[str] = []
    quoted = set()
    if last:
        quoted = {(last.session, last.day), (last.session, (last.request or last).day)}  # a turn may run past midnight
    for talk in own.conversations:
        is_quoted = (talk["session"], talk["date"]) in quoted
        if talk["work"] and _is_on(talk, place) and not is_quoted and len(lines) < MOST_EARLIER:
            title = within(talk["title"], NAME_TOKENS)
            lines.append(f"- {talk['date']} {clock_of(talk['start'])} {title} ({talk['source']}, {talk['message']})")
    return lines


def _is_on(talk: DatedConversation, place: Workplace | None) -> bool:
    return not place or talk["branch"] in (place.branch, "")


def _sessions_of(task: Task) -> list[str]:
    return [talk.conversation["session"] for talk in task.talks]


def _name(line: TaskLine, tokens: int, translate: Translator) -> str:
    """Name a task. Only its words are cut, never its tickets or its pull requests, of which the latest are given."""
    words = within(line.shown_name, tokens)
    labels = [ticket for ticket in line.tickets[:2] if ticket not in words] + list(line.pull_requests)[-3:]
    return words + translate(" ({})", translate(", ").join(labels)) if labels else words


def _with_state(name: str, state: str, translate: Translator) -> str:
    return name + translate(": ") + state if state else name


def _some_paths(paths: list[str], tokens: int, translate: Translator) -> str:
    comma = translate(", ", context="list")
    count = 1
    while count < len(paths) and estimate_tokens(comma.join(paths[: count + 1])) <= tokens:
        count += 1
    named = within(comma.join(paths[:count]), tokens + 1)
    return named if count == len(paths) else translate("{} and {} more", named, len(paths) - count)
