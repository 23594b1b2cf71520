"""The lines that a model has written for a report. The store and the site use the same shape."""

from typing import Annotated, Literal, TypedDict, get_args

from msgspec import Meta

from daymem.core.days import is_day
from daymem.core.files import has_shape
from daymem.core.private import PrivateRules

# Only tasks of one of these may share a line. `helping` is unmerged and mostly by others; `worked` has no repository.
TaskSection = Literal["done", "helped", "worked", "unmerged", "helping", "uncommitted", "explored"]
RemarkSection = Literal["decided", "followUp"]
REMARK_SECTIONS: tuple[RemarkSection, ...] = get_args(RemarkSection)
SECTIONS: tuple[str, ...] = (*get_args(TaskSection), *REMARK_SECTIONS)
MOST_WRITTEN_LINES = 12


class WrittenLine(TypedDict):
    section: Annotated[str, Meta(pattern=rf"\A({'|'.join(SECTIONS)})\Z")]
    tasks: Annotated[list[str], Meta(min_length=1)]  # their keys, each of which changes when its task does
    text: str


class Writing(TypedDict):
    """One project's lines. Any line may tell of anything that the model was shown, so they stay or go together."""

    lines: list[WrittenLine]
    leftOut: list[str]  # the keys of the tasks that it found not worth a line
    sessions: dict[str, str]  # the key of each session that the model was shown, with its source


WrittenReport = dict[str, Writing]  # by a hash of the project's name


def report_name(first: str, last: str) -> str:
    return f"{first}_{last}"


def is_report_name(name: str) -> bool:
    return name.count("_") == 1 and all(map(is_day, name.split("_")))


def report_in(record: object) -> WrittenReport:
    """Return the report in a file's JSON. A misshapen project is left out, so that it is written again."""
    match record:
        case {"projects": dict(projects)}:
            return {key: writing for key, writing in projects.items() if has_shape(writing, Writing)}
    return {}


def without_private(report: WrittenReport, rules: PrivateRules) -> WrittenReport:
    """Return the report without the projects for which the model was shown a session that is private now."""
    public = {}
    for project, writing in report.items():
        if not any(rules.covers_keyed(session, "", source) for session, source in writing["sessions"].items()):
            public[project] = writing
    return public
