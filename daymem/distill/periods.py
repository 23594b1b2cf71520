"""A few paragraphs about a finished month, year or week of chats, written once by the model from its report."""

import sys

from daymem.core import files
from daymem.core.errors import log
from daymem.core.periods import is_week, period_range
from daymem.core.text import estimate_tokens, is_chinese
from daymem.distill import prompts
from daymem.distill.answer import BadAnswer, find_object
from daymem.distill.caller import Caller
from daymem.distill.model import CallFailed, Refused, TooLong
from daymem.distill.progress import MOST_FAILED_RUNS, may_see
from daymem.distill.stored_work import StoredWork
from daymem.site.report import ProjectReport, make_report, sections_of
from daymem.site.report_words import ENGLISH
from daymem.site.task_lines import Span
from daymem.site.tasks import find_tasks
from daymem.store.folder import Store
from daymem.store.periods import period_changes
from daymem.store.state import editing_state

LONGEST_TEXT = 3000  # characters


def write_period(store: Store, call: Caller, period: str) -> bool:
    """Returns whether it was written."""
    lines = _report_lines(store, period)
    text, is_refused = "", not lines
    try:
        text = _ask(store, call, period, lines) if lines else ""
    except (CallFailed, TooLong, BadAnswer) as error:
        log.warning("The model wrote nothing about %s: %s", period, str(error) or "its context is too small")
        is_refused = isinstance(error, Refused)
    with editing_state(store) as state:
        # Something may have been forgotten during the call.
        if is_written := bool(text) and _report_lines(store, period) == lines:
            store.commit(period_changes(period, text))
        else:
            state.period_failures[period] = MOST_FAILED_RUNS if is_refused else state.period_failures.get(period, 0) + 1
    return is_written


def _ask(store: Store, call: Caller, period: str, lines: list[str]) -> str:
    reply = call(prompts.period_request(*period_range(period), lines, is_chinese("".join(lines))))
    text = find_object(store.clean(reply.text), "summary").get("summary")
    if isinstance(text, list):
        text = "\n\n".join(map(str, text))
    if not isinstance(text, str) or not text.strip():
        raise BadAnswer('the reply had no "summary"')
    return files.valid_text(text)[:LONGEST_TEXT]


def _report_lines(store: Store, period: str) -> list[str]:
    """As many of the weightiest as fit one request."""
    first, last = period_range(period)
    settings, stored = store.settings, StoredWork(store)
    if stored.work["hasWork"] and is_week(period):  # its report is written by task, and needs nothing on top
        return []
    shown = [one for one in stored.conversations if may_see(one["source"], settings)]
    tasks = find_tasks(one for one in shown if one["work"] or first <= one["date"] <= last)
    report = make_report(tasks, stored.work, Span(first, last, last), "en", {}, most_lines=sys.maxsize)
    weighed = [line for project in report["projects"] for line in _lines_of(project)]
    room, kept = settings.chunk_tokens, []
    for _, line in sorted(weighed, reverse=True):
        room -= estimate_tokens(line)
        if room >= 0:
            kept.append(store.clean(line))
    return sorted(kept)


def _lines_of(project: ProjectReport) -> list[tuple[int, str]]:
    """Each with its weight. A decision counts as much as the project's average line."""
    lines = [
        (item["weight"], f"{item['date']} {project['name']} {ENGLISH.headings[heading].lower()}: {item['text']}")
        for heading, items in sections_of(project).items()
        for item in items
    ]
    average = sum(weight for weight, _ in lines) // max(len(lines), 1)
    return lines + [(average, f"{one['date']} {project['name']} decided: {one['text']}") for one in project["decided"]]
