"""The rows that a model is given for a report, and the check of its answer: code keeps the facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel, field_validator

from daymem.core.patterns import regex
from daymem.core.text import estimate_tokens
from daymem.core.writings import MOST_WRITTEN_LINES, REMARK_SECTIONS, SECTIONS, WrittenLine
from daymem.distill.answer import BadAnswer, Text, parse_as
from daymem.distill.prompts import quoted
from daymem.site.report_items import PULL_NUMBER
from daymem.site.report_material import Material
from daymem.site.report_written import section_of, task_key
from daymem.site.task_lines import TaskLine

LONGEST_LINE = 500  # characters
MOST_PROBLEMS = 8
FIGURE = regex(r"\d{2,}")  # one digit may be a count that the record has in words
ADDRESS = regex(r"[a-z]+://\w|\]\(|www\.\w", re.IGNORECASE)
ROW_ID = regex(r"\bt\d+\b", re.ASCII)
SECTION_OF_SPELLING = {section.lower(): section for section in SECTIONS}


@dataclass
class TaskRow:
    """A task; or several that a model has put into one line before."""

    lines: list[TaskLine]
    material: Material

    @property
    def is_required(self) -> bool:
        return any(line.section != "explored" and not line.is_small for line in self.lines)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text())

    @property
    def section(self) -> str:
        return section_of(self.lines[0])

    @property
    def keys(self) -> list[str]:
        return list(map(task_key, self.lines))

    def text(self, identity: str = "") -> str:
        required = {"required": True} if self.is_required else {}
        return quoted({"id": identity, **required, **self.material})


def with_ids(rows: list[TaskRow]) -> dict[str, TaskRow]:
    return {f"t{number}": row for number, row in enumerate(rows, 1)}


class Line(BaseModel):
    section: str
    tasks: list[str]
    text: Text

    @field_validator("section")
    @classmethod
    def as_spelt_here(cls, section: str) -> str:
        return SECTION_OF_SPELLING.get(re.sub("[^a-z]", "", section.lower()), section)

    @field_validator("tasks", mode="before")
    @classmethod
    def as_ids(cls, value: object) -> list[str]:
        """Models also give one id alone, or bare numbers."""
        items = value if isinstance(value, list) else [value]
        return list(dict.fromkeys(f"t{item}" if isinstance(item, int) else str(item).strip().lower() for item in items))


class ReportAnswer(BaseModel):
    lines: list[Line]


def parse_report(text: str, rows: dict[str, TaskRow]) -> list[WrittenLine]:
    """Raises BadAnswer with what the model must mend."""
    lines = parse_as(ReportAnswer, text, "lines").lines
    problems = [
        f"line {number} {problem}" for number, line in enumerate(lines, 1) for problem in _problems_of(line, rows)
    ]
    covered = [identity for line in lines if line.section not in REMARK_SECTIONS for identity in line.tasks]
    for identity, row in rows.items():
        if covered.count(identity) > 1:
            problems.append(f"{identity} is in more than one line of its section")
        if row.is_required and identity not in covered:
            problems.append(f'{identity} is required, and is in no "{row.section}" line')
    if len(lines) > MOST_WRITTEN_LINES:
        problems.append(f"there are {len(lines)} lines, and at most {MOST_WRITTEN_LINES} are allowed")
    if problems:
        raise BadAnswer("; ".join(problems[:MOST_PROBLEMS]))
    return [
        WrittenLine(
            section=line.section,
            tasks=[key for identity in line.tasks for key in rows[identity].keys],
            text=" ".join(line.text.split()),
        )
        for line in lines
    ]


def _problems_of(line: Line, rows: dict[str, TaskRow]) -> Iterator[str]:
    if not line.tasks or any(identity not in rows for identity in line.tasks):
        yield f"must name its tasks by the ids t1 to t{len(rows)}, and by no others"
        return
    for identity in line.tasks:
        if line.section not in (rows[identity].section, *REMARK_SECTIONS):
            yield f'has {identity} in the wrong section: it is "{rows[identity].section}"'
    cited = [rows[identity] for identity in line.tasks]
    record = " ".join(quoted(row.material) for row in cited)
    own_numbers = {label for row in cited for task in row.lines for label in task.pull_requests}
    if foreign := sorted(set(PULL_NUMBER.findall(line.text)) - own_numbers):
        yield f"has {foreign[0]}, which is not among the numbers of its tasks"
    elif invented := sorted(_figures(PULL_NUMBER.sub("", line.text)) - _figures(record)):
        yield f"has the figure {invented[0]}, which is not in the rows of its tasks"
    if ADDRESS.search(line.text):
        yield "has a link"
    if any(identity in rows and identity not in record.lower() for identity in ROW_ID.findall(line.text)):
        yield "has an id in its text"
    if len(line.text) > LONGEST_LINE:
        yield f"is longer than {LONGEST_LINE} characters"


def _figures(text: str) -> set[str]:
    """1,000 is 1000; but 10,20 may be two."""
    return {*FIGURE.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text))}
