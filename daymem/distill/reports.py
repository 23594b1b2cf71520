"""A project's report by a model, task by task. The talk of a task is sent once: after that, its line stands for it."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from daymem.core import files
from daymem.core.git_facts import GIT
from daymem.core.parts import Part
from daymem.core.text import estimate_tokens
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, Writing, WrittenLine, report_name, without_private
from daymem.distill import prompts
from daymem.distill.caller import EXPECTED_REPLY, Caller, NoUsableAnswer
from daymem.distill.progress import may_see
from daymem.distill.report_answer import TaskRow, parse_report, with_ids
from daymem.distill.stored_work import StoredWork, session_keys
from daymem.site.report import lines_to_report, tasks_by_project
from daymem.site.report_material import Material, fitted_material, task_facts
from daymem.site.report_written import lines_that_hold, section_of, task_key, tasks_covered
from daymem.site.task_lines import Span, TaskLine
from daymem.store.reports import read_written, report_changes, report_stamps


class Window(NamedTuple):
    """The days whose talk may be sent. An unattended run keeps to `backfillDays`, and to days that have ended."""

    first: str = ""
    last: str = "9"


class Earlier(NamedTuple):
    """What has been written before of the tasks of a report, for the same days or some of them."""

    lines: list[WrittenLine]  # that hold as they are
    partly: dict[str, str]  # by key, the line that a task shared with one that has changed or is not here
    left_out: set[str]
    writings: list[Writing]  # that all those come from

    def joined(self) -> Writing:
        sessions = {key: source for writing in self.writings for key, source in writing["sessions"].items()}
        return Writing(lines=self.lines, leftOut=sorted(self.left_out - tasks_covered(self.lines)), sessions=sessions)


def project_reports(stored: StoredWork, span: Span, window: Window, project: str = "") -> Iterator["ProjectWriter"]:
    for tasks in tasks_by_project(stored.tasks, stored.work, project):
        if lines := lines_to_report(tasks, stored.work, span):
            yield ProjectWriter(stored, lines, span, window)


class ProjectWriter:
    def __init__(self, stored: StoredWork, lines: list[TaskLine], span: Span, window: Window) -> None:
        self._stored, self._store, self._span, self._window = stored, stored.store, span, window
        self.project, self._name = lines[0].task.project, report_name(span.first, span.last)
        # Of a task that was not touched in these days there is nothing to tell, and its facts stand.
        self._lines = {task_key(line): line for line in lines if line.days[-1] >= span.first and self._may_see(line)}

    def _may_see(self, line: TaskLine) -> bool:
        sources = [talk.conversation["source"] for talk in line.talks] or [GIT]
        return all(may_see(source, self._store.settings) for source in sources)

    def estimate(self, fresh: bool) -> int:
        """Tokens in and out, without retries."""
        earlier = self._earlier(fresh)
        if not self._needs_model(earlier):
            return 0
        rows = self._rows(earlier, self._store.settings.chunk_tokens)
        return _size(rows) + estimate_tokens(prompts.REPORT_SYSTEM) + EXPECTED_REPLY

    def write(self, call: Caller, fresh: bool) -> bool:
        """Returns whether the model wrote anything. `fresh` ignores what it has written before."""
        earlier = self._earlier(fresh)
        if not self._needs_model(earlier):
            if earlier.writings:
                self._save(earlier.joined())
            return False
        call.in_chunks(partial(self._reduce, call, fresh), lambda size: _size(self._rows(earlier, size)))
        return True

    def _earlier(self, fresh: bool) -> Earlier:
        earlier = Earlier([], {}, set(), [])
        for writing in () if fresh else self._overlapping_writings():
            open_keys = self._lines.keys() - tasks_covered(earlier.lines) - earlier.left_out
            holding = lines_that_hold(writing, open_keys)
            told = [line for line in writing["lines"] if line["section"] not in REMARK_SECTIONS and line not in holding]
            partly = {key: line["text"] for line in told for key in open_keys.intersection(line["tasks"])}
            left_out = open_keys.intersection(writing["leftOut"])
            is_news = tasks_covered(holding) or left_out or partly.keys() - earlier.partly.keys()
            if is_news:
                earlier.lines.extend(line for line in holding if line not in earlier.lines)
                earlier.partly.update(partly | earlier.partly)
                earlier.left_out.update(left_out)
                earlier.writings.append(writing)
        return earlier

    def _overlapping_writings(self) -> Iterator[Writing]:
        """That of these very days first; then the latest, which know most."""
        names = sorted(report_stamps(self._store), key=lambda name: (name == self._name, name), reverse=True)
        for name in names:
            first, last = name.split("_")
            if first <= self._span.last and self._span.first <= last:
                yield from without_private(read_written(self._store, name), self._stored.rules).values()

    def _unwritten(self, earlier: Earlier) -> list[str]:
        """The keys of the tasks that need a line, and may be sent."""
        settled = tasks_covered(earlier.lines) | earlier.left_out
        return [
            key
            for key, line in self._lines.items()
            if key not in settled
            and (key in earlier.partly or self._window.first <= line.days[-1] <= self._window.last)
        ]

    def _needs_model(self, earlier: Earlier) -> bool:
        # What one week left for later, another may have done.
        may_be_done = len(earlier.writings) > 1 and any(line["section"] == "followUp" for line in earlier.lines)
        return bool(self._unwritten(earlier)) or len(earlier.lines) > MOST_WRITTEN_LINES or may_be_done

    def _rows(self, earlier: Earlier, size: int) -> list[TaskRow]:
        rows, unwritten = self._rows_of(earlier.lines), self._unwritten(earlier)
        with_git = may_see(GIT, self._store.settings)
        for key in filter(earlier.partly.__contains__, unwritten):
            line = self._lines[key]
            rows.append(TaskRow([line], task_facts(line, with_git) | {"earlier": earlier.partly[key]}))
        new = [self._lines[key] for key in unwritten if key not in earlier.partly]
        materials = fitted_material(new, self._parts_on, size - _size(rows), size, with_git)
        rows += [TaskRow([line], material) for line, material in zip(new, materials, strict=True)]
        return sorted(rows, key=lambda row: max(line.days[-1] for line in row.lines))

    def _parts_on(self, day: str) -> list[Part]:
        return self._stored.parts_on(day) if day >= self._window.first else []

    def _rows_of(self, written: list[WrittenLine]) -> list[TaskRow]:
        """A row for each line, with the decisions and follow-ups that come from its tasks."""
        rows, remarks = [], [line for line in written if line["section"] in REMARK_SECTIONS]
        for line in (line for line in written if line not in remarks):
            tasks = [self._lines[key] for key in line["tasks"]]
            material: Material = {"section": section_of(tasks[0]), "earlier": line["text"]}
            if numbers := [label for task in tasks for label in task.pull_requests if label in line["text"]]:
                material["numbers"] = numbers
            if own := [remark for remark in remarks if remark["tasks"][0] in line["tasks"]]:
                material["remarks"] = [f"{remark['section']}: {remark['text']}" for remark in own]
            rows.append(TaskRow(tasks, material))
        return rows

    def _reduce(self, call: Caller, fresh: bool, size: int) -> None:
        """What is too much for one request is written in parts, whose lines are then joined."""
        earlier = self._earlier(fresh)
        writing, groups = earlier.joined(), prompts.chunks(self._rows(earlier, size), size)
        while len(groups) > 1:
            for group in groups:  # each is saved, so that a run that is cut short has paid for something
                keys = {key for row in group for key in row.keys}
                others = [line for line in writing["lines"] if line["tasks"][0] not in keys]
                writing = self._after(writing, group, others + self._ask(call, group))
                self._save(writing)
            fewer = prompts.chunks(self._rows_of(writing["lines"]), size)
            if len(fewer) >= len(groups):
                raise NoUsableAnswer("the model's context is too small even for short chunks")
            groups = fewer
        self._save(self._after(writing, groups[0], self._ask(call, groups[0]) if groups[0] else []))

    def _after(self, before: Writing, shown: list[TaskRow], lines: list[WrittenLine]) -> Writing:
        left_out = {*before["leftOut"], *(key for row in shown for key in row.keys)} - tasks_covered(lines)
        sessions = before["sessions"] | self._sessions_behind([line for row in shown for line in row.lines])
        return Writing(lines=lines, leftOut=sorted(left_out), sessions=sessions)

    def _ask(self, call: Caller, group: list[TaskRow]) -> list[WrittenLine]:
        self._stored.check_unchanged()
        rows = with_ids(group)
        texts = [self._store.clean(row.text(identity)) for identity, row in rows.items()]
        request = prompts.report_request(texts, self._stored.is_chinese)
        return call.checked(request, partial(parse_report, rows=rows))

    def _sessions_behind(self, shown: list[TaskLine]) -> dict[str, str]:
        """A model sums up all of a day's conversations at once, so its title or summary of one may tell of any."""
        sessions = session_keys(member for line in shown for member in line.members)
        for line in shown:
            is_named_by_talk = not any(change.is_commit for change in line.changes)
            for talk in line.talks:
                if talk.conversation["by"] == "model" and (is_named_by_talk or not self._parts_on(talk.day)):
                    sessions |= self._stored.sessions_on(talk.day)
        return sessions

    def _save(self, writing: Writing) -> None:
        with self._store.lock():
            self._stored.check_unchanged()
            report = read_written(self._store, self._name) | {files.digest(self.project.casefold()): writing}
            self._store.commit(report_changes(self._name, report))


def _size(rows: Iterable[TaskRow]) -> int:
    return sum(row.tokens for row in rows)
