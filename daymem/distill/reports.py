"""A project's report by a model, task by task. The talk of a task is sent once: after that, its line is sent."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator

from daymem.core import files, writings
from daymem.core.git_facts import GIT
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.text import estimate_tokens
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, Writing, WrittenLine
from daymem.distill.answer import BadAnswer, Text, as_list, parse_as
from daymem.distill.caller import CONTEXT_TOO_SMALL, EXPECTED_REPLY, Caller, NoUsableAnswer
from daymem.distill.progress import may_see
from daymem.distill.prompts import chunks, json_row, make_request, tokens_in
from daymem.distill.stored_work import StoredWork, session_keys
from daymem.site.report import lines_that_hold, lines_to_report, section_of, task_key, tasks_by_project, tasks_covered
from daymem.site.report_items import PULL_NUMBER
from daymem.site.report_material import Material, fitted_material, task_facts
from daymem.site.task_lines import DateRange, TaskLine
from daymem.store.reports import read_written, report_changes, report_stamps

LONGEST_LINE = 500  # characters
MOST_PROBLEMS = 8  # that the model is told of
FIGURE = regex(r"\d{2,}")  # one digit may be a count that the record has in words
ADDRESS = regex(r"[a-z]+://\w|\]\(|www\.\w", re.IGNORECASE)
ROW_ID = regex(r"\bt\d+\b", re.ASCII)
SECTION_OF_SPELLING = {section.lower(): section for section in writings.SECTIONS}
AS_SECTION = AfterValidator(lambda text: SECTION_OF_SPELLING.get(re.sub("[^a-z]", "", text.lower()), text))


class Window(NamedTuple):
    """The days whose talk may be sent. An unattended run keeps to `backfillDays`, and to days that have ended."""

    first: str = ""
    last: str = "9999-12-31"


class TaskRow(NamedTuple):
    """A task; or several that a model has put into one line before."""

    tasks: list[TaskLine]
    material: Material

    @property
    def is_required(self) -> bool:
        return any(task.section != "explored" and not task.is_small for task in self.tasks)

    @property
    def pull_requests(self) -> list[str]:
        return list(chain.from_iterable(task.pull_requests for task in self.tasks))

    @property
    def text(self) -> str:
        return self.with_id("")

    def with_id(self, row_id: str) -> str:
        if self.is_required:
            return json_row({"id": row_id, "required": True, **self.material})
        return json_row({"id": row_id, **self.material})


class Earlier(NamedTuple):
    """What has been written before of the tasks of a report, for the same days or some of them."""

    lines: list[WrittenLine]  # that hold as they are
    broken_lines: dict[str, str]  # by a task's key, the line that it shared with a task that has changed or is not here
    left_out: set[str]  # the keys of the tasks that the model found not worth a line
    writings: list[Writing]  # that all those come from

    def joined(self) -> Writing:
        sessions: dict[str, str] = {}
        for writing in self.writings:
            sessions |= writing["sessions"]
        return Writing(lines=self.lines, leftOut=sorted(self.left_out - tasks_covered(self.lines)), sessions=sessions)


def report_writers(
    stored: StoredWork, span: DateRange, window: Window, fresh: bool, project: str = ""
) -> Iterator["ReportWriter"]:
    for tasks in tasks_by_project(stored.tasks, stored.work, project):
        if lines := lines_to_report(tasks, stored.work, span):
            yield ReportWriter(stored, lines, span, window, fresh)


class ReportWriter:
    """The model's work on one project's report. `fresh` ignores what it has written before."""

    def __init__(self, stored: StoredWork, lines: list[TaskLine], span: DateRange, window: Window, fresh: bool) -> None:
        self.project = lines[0].task.project
        self._stored = stored
        self._store = stored.store
        self._span = span
        self._window = window
        self._fresh = fresh
        self._name = writings.report_name(span.first, span.last)
        # Of a task that was not touched in these days there is nothing to tell, and its facts stand.
        self._tasks: dict[str, TaskLine] = {}
        for line in lines:
            sources = [talk.conversation["source"] for talk in line.talks] or [GIT]
            if line.days[-1] >= span.first and all(may_see(source, self._store.settings) for source in sources):
                self._tasks[task_key(line)] = line

    def estimate(self) -> int:
        """Return the tokens that the report would take, in and out, without retries."""
        earlier = self._earlier()
        if not self._needs_model(earlier):
            return 0
        rows = self._rows(earlier, self._store.settings.chunk_tokens)
        instructions = make_request("report", [], False, most=MOST_WRITTEN_LINES).system
        return tokens_in(rows) + estimate_tokens(instructions) + EXPECTED_REPLY

    def write(self, caller: Caller) -> bool:
        """Bring the stored report up to date, and return whether that took the model."""
        earlier = self._earlier()
        if self._needs_model(earlier):
            caller.with_chunks_that_fit(partial(self._write, caller), lambda size: tokens_in(self._rows(earlier, size)))
            return True
        if earlier.writings:
            self._save(earlier.joined())
        return False

    def _earlier(self) -> Earlier:
        earlier = Earlier([], {}, set(), [])
        if self._fresh:
            return earlier
        for writing in self._overlapping_writings():
            open_keys = self._tasks.keys() - tasks_covered(earlier.lines) - earlier.left_out
            holding = lines_that_hold(writing, open_keys)
            left_out = open_keys.intersection(writing["leftOut"])
            broken: dict[str, str] = {}
            for line in writing["lines"]:
                if line["section"] not in REMARK_SECTIONS and line not in holding:
                    keys = open_keys.intersection(line["tasks"]).difference(earlier.broken_lines)
                    broken |= dict.fromkeys(keys, line["text"])
            if tasks_covered(holding) or left_out or broken:
                earlier.lines.extend(line for line in holding if line not in earlier.lines)
                earlier.broken_lines.update(broken)
                earlier.left_out.update(left_out)
                earlier.writings.append(writing)
        return earlier

    def _overlapping_writings(self) -> Iterator[Writing]:
        """Yield the writing for these very days first; then the latest, which know most."""
        for name in sorted(report_stamps(self._store), key=lambda name: (name == self._name, name), reverse=True):
            first, last = name.split("_")
            if first <= self._span.last and self._span.first <= last:
                yield from writings.without_private(read_written(self._store, name), self._stored.rules).values()

    def _unwritten(self, earlier: Earlier) -> dict[str, TaskLine]:
        """Return the tasks that need a line and may be sent, by key."""
        settled = tasks_covered(earlier.lines) | earlier.left_out
        unwritten = {}
        for key, task in self._tasks.items():
            may_be_sent = key in earlier.broken_lines or self._window.first <= task.days[-1] <= self._window.last
            if may_be_sent and key not in settled:
                unwritten[key] = task
        return unwritten

    def _needs_model(self, earlier: Earlier) -> bool:
        # What one week left for later, another may have done.
        may_be_done = len(earlier.writings) > 1 and any(line["section"] == "followUp" for line in earlier.lines)
        return bool(self._unwritten(earlier)) or len(earlier.lines) > MOST_WRITTEN_LINES or may_be_done

    def _rows(self, earlier: Earlier, size: int) -> list[TaskRow]:
        with_git = may_see(GIT, self._store.settings)
        rows = self._rows_of_lines(earlier.lines)
        new_tasks = []
        for key, task in self._unwritten(earlier).items():
            if key in earlier.broken_lines:
                rows.append(TaskRow([task], task_facts(task, with_git) | {"earlier": earlier.broken_lines[key]}))
            else:
                new_tasks.append(task)
        materials = fitted_material(new_tasks, self._parts_on, size - tokens_in(rows), size, with_git)
        rows += [TaskRow([task], material) for task, material in zip(new_tasks, materials, strict=True)]
        return sorted(rows, key=lambda row: max(task.days[-1] for task in row.tasks))

    def _parts_on(self, day: str) -> list[Part]:
        return self._stored.parts_on(day) if day >= self._window.first else []

    def _rows_of_lines(self, lines: list[WrittenLine]) -> list[TaskRow]:
        """Return a row for each written line, with the decisions and follow-ups that come from its tasks."""
        remarks = [line for line in lines if line["section"] in REMARK_SECTIONS]
        rows = []
        for line in lines:
            if line in remarks:
                continue
            tasks = [self._tasks[key] for key in line["tasks"]]
            row = TaskRow(tasks, Material(section=section_of(tasks[0]), earlier=line["text"]))
            if numbers := [number for number in row.pull_requests if number in line["text"]]:
                row.material["numbers"] = numbers
            for remark in remarks:
                if remark["tasks"][0] in line["tasks"]:
                    row.material.setdefault("remarks", []).append(f"{remark['section']}: {remark['text']}")
            rows.append(row)
        return rows

    def _write(self, caller: Caller, size: int) -> None:
        """What is too much for one request is written in parts, whose lines are then joined."""
        earlier = self._earlier()  # again, since an attempt with larger chunks may have saved some
        writing = earlier.joined()
        groups = chunks(self._rows(earlier, size), size)
        while len(groups) > 1:
            for group in groups:
                writing = self._rewritten(caller, writing, group)
                self._save(writing)  # so that a run that is cut short has paid for something
            fewer = chunks(self._rows_of_lines(writing["lines"]), size)
            if len(fewer) >= len(groups):
                raise NoUsableAnswer(CONTEXT_TOO_SMALL)
            groups = fewer
        self._save(self._rewritten(caller, writing | {"lines": []}, groups[0]))

    def _rewritten(self, caller: Caller, writing: Writing, rows: list[TaskRow]) -> Writing:
        """Return the writing with the model's new lines for the tasks of these rows."""
        tasks = list(chain.from_iterable(row.tasks for row in rows))
        keys = set(map(task_key, tasks))
        lines = [line for line in writing["lines"] if line["tasks"][0] not in keys]
        if rows:
            self._stored.check_unchanged()
            by_id = {f"t{number}": row for number, row in enumerate(rows, 1)}
            texts = [self._store.clean(row.with_id(row_id)) for row_id, row in by_id.items()]
            request = make_request("report", texts, self._stored.is_chinese, most=MOST_WRITTEN_LINES)
            lines += caller.ask_and_parse(request, partial(_parse_report, rows=by_id))
        left_out = keys.union(writing["leftOut"]) - tasks_covered(lines)
        return Writing(lines=lines, leftOut=sorted(left_out), sessions=writing["sessions"] | self._sessions_of(tasks))

    def _sessions_of(self, tasks: list[TaskLine]) -> dict[str, str]:
        """Return the sessions that the rows of these tasks may tell of, as `session_keys` does.

        A model sums up all of a day's conversations at once, so its title or summary of one may tell of any.
        """
        sessions = session_keys(chain.from_iterable(task.members for task in tasks))
        for task in tasks:
            is_named_by_talk = not any(change.is_commit for change in task.changes)
            for talk in task.talks:
                if talk.conversation["by"] == "model" and (is_named_by_talk or not self._parts_on(talk.day)):
                    sessions |= self._stored.sessions_on(talk.day)
        return sessions

    def _save(self, writing: Writing) -> None:
        with self._store.lock():
            self._stored.check_unchanged()
            report = read_written(self._store, self._name) | {files.digest(self.project.casefold()): writing}
            self._store.commit(report_changes(self._name, report))


def _as_row_ids(value: object) -> list[str]:
    ids = []
    for item in as_list(value):
        ids.append(f"t{item}" if isinstance(item, int) else str(item).strip().lower())  # models also give bare numbers
    return list(dict.fromkeys(ids))


class Line(BaseModel):
    section: Annotated[str, AS_SECTION]
    tasks: Annotated[list[str], BeforeValidator(_as_row_ids)]
    text: Text


class ReportAnswer(BaseModel):
    lines: list[Line]


def _parse_report(text: str, rows: dict[str, TaskRow]) -> list[WrittenLine]:
    """Return the lines of a reply to these rows, which are by id. Raises BadAnswer with what the model must mend."""
    lines = parse_as(ReportAnswer, text, "lines").lines
    if problems := list(_problems(lines, rows)):
        raise BadAnswer("; ".join(problems[:MOST_PROBLEMS]))
    written = []
    for line in lines:
        tasks = chain.from_iterable(rows[row_id].tasks for row_id in line.tasks)
        text = " ".join(line.text.split())
        written.append(WrittenLine(section=line.section, tasks=list(map(task_key, tasks)), text=text))
    return written


def _problems(lines: list[Line], rows: dict[str, TaskRow]) -> Iterator[str]:
    covered = []
    for number, line in enumerate(lines, 1):
        for problem in _problems_of_line(line, rows):
            yield f"line {number} {problem}"
        if line.section not in REMARK_SECTIONS:
            covered += line.tasks
    for row_id, row in rows.items():
        if covered.count(row_id) > 1:
            yield f"{row_id} is in more than one line of its section"
        if row.is_required and row_id not in covered:
            yield f'{row_id} is required, and is in no "{section_of(row.tasks[0])}" line'
    if len(lines) > MOST_WRITTEN_LINES:
        yield f"there are {len(lines)} lines, and at most {MOST_WRITTEN_LINES} are allowed"


def _problems_of_line(line: Line, rows: dict[str, TaskRow]) -> Iterator[str]:
    if not line.tasks or set(line.tasks) - rows.keys():
        yield f"must name its tasks by the ids t1 to t{len(rows)}, and by no others"
        return
    foreign_numbers = set(PULL_NUMBER.findall(line.text))
    for row_id in line.tasks:
        foreign_numbers.difference_update(rows[row_id].pull_requests)
        section = section_of(rows[row_id].tasks[0])
        if line.section not in (section, *REMARK_SECTIONS):
            yield f'has {row_id} in the wrong section: it is "{section}"'
    record = " ".join(json_row(rows[row_id].material) for row_id in line.tasks)
    if foreign_numbers:
        yield f"has {min(foreign_numbers)}, which is not among the numbers of its tasks"
    elif invented := _figures(PULL_NUMBER.sub("", line.text)) - _figures(record):
        yield f"has the figure {min(invented)}, which is not in the rows of its tasks"
    if ADDRESS.search(line.text):
        yield "has a link"
    if any(row_id in rows and row_id not in record.lower() for row_id in ROW_ID.findall(line.text)):
        yield "has an id in its text"
    if len(line.text) > LONGEST_LINE:
        yield f"is longer than {LONGEST_LINE} characters"


def _figures(text: str) -> set[str]:
    """Return the numbers in a text. 1,000 is 1000; but 10,20 may be two."""
    return set(FIGURE.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text)))
