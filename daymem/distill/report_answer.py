"""The rows that a model is given for a report, and the check of its answer: code keeps the facts."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator

from daymem.core.patterns import regex
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, SECTIONS, WrittenLine
from daymem.distill.answer import BadAnswer, Text, as_list, parse_as
from daymem.distill.prompts import json_row
from daymem.site.report_items import PULL_NUMBER
from daymem.site.report_material import Material
from daymem.site.report_written import section_of, task_key
from daymem.site.task_lines import TaskLine

LONGEST_LINE = 500  # characters
MOST_PROBLEMS = 8  # that the model is told of
FIGURE = regex(r"\d{2,}")  # one digit may be a count that the record has in words
ADDRESS = regex(r"[a-z]+://\w|\]\(|www\.\w", re.IGNORECASE)
ROW_ID = regex(r"\bt\d+\b", re.ASCII)
SECTION_OF_SPELLING = {section.lower(): section for section in SECTIONS}


class TaskRow(NamedTuple):
    """A task; or several that a model has put into one line before."""

    tasks: list[TaskLine]
    material: Material

    @property
    def is_required(self) -> bool:
        return any(task.section != "explored" and not task.is_small for task in self.tasks)

    @property
    def section(self) -> str:
        return section_of(self.tasks[0])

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


def _as_section(section: str) -> str:
    return SECTION_OF_SPELLING.get(re.sub("[^a-z]", "", section.lower()), section)


def _as_row_ids(value: object) -> list[str]:
    ids = []
    for item in as_list(value):
        ids.append(f"t{item}" if isinstance(item, int) else str(item).strip().lower())  # models also give bare numbers
    return list(dict.fromkeys(ids))


class Line(BaseModel):
    section: Annotated[str, AfterValidator(_as_section)]
    tasks: Annotated[list[str], BeforeValidator(_as_row_ids)]
    text: Text


class ReportAnswer(BaseModel):
    lines: list[Line]


def parse_report(text: str, rows: dict[str, TaskRow]) -> list[WrittenLine]:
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
            yield f'{row_id} is required, and is in no "{row.section}" line'
    if len(lines) > MOST_WRITTEN_LINES:
        yield f"there are {len(lines)} lines, and at most {MOST_WRITTEN_LINES} are allowed"


def _problems_of_line(line: Line, rows: dict[str, TaskRow]) -> Iterator[str]:
    if not line.tasks or set(line.tasks) - rows.keys():
        yield f"must name its tasks by the ids t1 to t{len(rows)}, and by no others"
        return
    foreign_numbers = set(PULL_NUMBER.findall(line.text))
    for row_id in line.tasks:
        foreign_numbers.difference_update(rows[row_id].pull_requests)
        if line.section not in (rows[row_id].section, *REMARK_SECTIONS):
            yield f'has {row_id} in the wrong section: it is "{rows[row_id].section}"'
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
