"""A few paragraphs about a finished month, year or week of chats, written once by the model from its report."""

import sys
from itertools import chain
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from daymem.core.days import is_week, period_range
from daymem.core.errors import log
from daymem.core.text import is_chinese
from daymem.core.translation import Translator
from daymem.distill.answer import BadAnswer, Text, parse_as
from daymem.distill.caller import Caller
from daymem.distill.model import CallFailed, Refused, TooLong
from daymem.distill.progress import MOST_FAILED_RUNS, may_see
from daymem.distill.prompts import first_that_fit, json_row, make_request
from daymem.distill.stored_work import StoredWork
from daymem.site.report import ProjectReport, make_report, sections_of
from daymem.site.report_items import headings
from daymem.site.task_lines import DateRange
from daymem.site.tasks import find_tasks
from daymem.store.folder import Store
from daymem.store.reports import period_changes
from daymem.store.state import editing_state

LONGEST_TEXT = 3000  # characters
LIST_AS_PARAGRAPHS = BeforeValidator(lambda value: "\n\n".join(map(str, value)) if isinstance(value, list) else value)


class PeriodAnswer(BaseModel):
    summary: Annotated[Text, LIST_AS_PARAGRAPHS]


def write_period(store: Store, caller: Caller, period: str) -> bool:
    """Have the model write the period's paragraphs, and return whether they were stored."""
    lines = _report_lines(store, period)
    text = ""
    is_hopeless = not lines
    if lines:
        try:
            first, last = period_range(period)
            chinese = is_chinese("".join(lines))
            reply = caller.ask(make_request("period", map(json_row, lines), chinese, first=first, last=last))
            text = parse_as(PeriodAnswer, store.clean(reply.text), "summary").summary[:LONGEST_TEXT]
        except (CallFailed, TooLong, BadAnswer) as error:
            log.warning("The model wrote nothing about %s: %s", period, str(error) or "its context is too small")
            is_hopeless = isinstance(error, Refused)
    with editing_state(store) as state:
        if text and _report_lines(store, period) == lines:  # something may have been forgotten during the call
            store.commit(period_changes(period, text))
            return True
        state.period_failures[period] = MOST_FAILED_RUNS if is_hopeless else state.period_failures.get(period, 0) + 1
    return False


def _report_lines(store: Store, period: str) -> list[str]:
    """Return as many of the weightiest lines of the period's report as fit one request, by date."""
    first, last = period_range(period)
    stored = StoredWork(store)
    if stored.work["hasWork"] and is_week(period):  # its report is written by task, and needs nothing on top
        return []
    shown = []
    for conversation in stored.conversations:
        is_relevant = conversation["work"] or first <= conversation["date"] <= last
        if is_relevant and may_see(conversation["source"], store.settings):
            shown.append(conversation)
    report = make_report(find_tasks(shown), stored.work, DateRange(first, last, last), "en", {}, most_lines=sys.maxsize)
    weighted = chain.from_iterable(map(_weighted_lines, report["projects"]))
    weightiest_first = [line for _, line in sorted(weighted, reverse=True)]
    return sorted(map(store.clean, first_that_fit(weightiest_first, store.settings.chunk_tokens)))


def _weighted_lines(project: ProjectReport) -> list[tuple[int, str]]:
    """Return each line after its weight. A decision counts as much as the project's average line."""
    lines = []
    for section, items in sections_of(project).items():
        heading = headings(Translator("en"))[section].lower()
        for item in items:
            lines.append((item["weight"], f"{item['date']} {project['name']} {heading}: {item['text']}"))
    average = sum(weight for weight, _ in lines) // max(len(lines), 1)
    for decision in project["decided"]:
        lines.append((average, f"{decision['date']} {project['name']} decided: {decision['text']}"))
    return lines
