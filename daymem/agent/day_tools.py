"""The tools for what happened. Each answer is short, and names the next step down."""

from datetime import date
from functools import cache
from typing import Any

from daymem.agent.answer import NO_DIARY, Answer, paged, pieces, select_page
from daymem.agent.entry import dated_title, entry_lines
from daymem.agent.hits import HitWriter, timeline_line
from daymem.agent.transcript import read_transcript
from daymem.agent.window import read_window
from daymem.core.changes import ProposePin, SetCaption
from daymem.core.errors import DaymemError
from daymem.core.files import PACKAGE, read_text
from daymem.core.parts import Part, split_day
from daymem.core.text import one_line
from daymem.core.translation import Translator
from daymem.diary import reading
from daymem.diary.framing import disarm, frame
from daymem.diary.hit_context import HitContexts
from daymem.diary.reports import asked_range, read_report, read_tasks, read_work
from daymem.diary.results import Day, near_label, remarks
from daymem.diary.session_records import find_record
from daymem.operations.change import make_change
from daymem.operations.memory import Memory
from daymem.search.when import read_when
from daymem.site.day import restore_day
from daymem.site.index import SiteIndex
from daymem.site.report import lines_to_report, report_markdown, tasks_by_project
from daymem.site.report_items import headings
from daymem.site.report_material import HOW_TO_WRITE, Material, fitted_material
from daymem.site.task_lines import DateRange, TaskLine
from daymem.store.pins import checked_text

USUAL_HITS, MOST_HITS, MOST_DAYS = 5, 20, 120
HITS_BESIDE_A_TASK = 3
TIMELINE_HITS, MOST_TIMELINE_HITS = 40, 150
MOST_REMARKS = 12  # lines above the hits
LONGEST_REMARK = 400  # characters
ALL_TOKENS, TASK_TOKENS = 24_000, 4000


def date_range(memory: Memory, start: str, end: str) -> tuple[date | None, date | None]:
    """Returns the first day of the period `start` and the last of `end`, each None if it is not given."""
    first = read_when(start, memory.today)[0] if start else None
    last = read_when(end, memory.today)[1] if end else None
    return first, last


def one_day(memory: Memory, text: str) -> str:
    first, last = read_when(text, memory.today)
    if first != last:
        raise DaymemError(f"`date` must be one day (YYYY-MM-DD); that is {first} to {last}. memory_days lists them.")
    return first.isoformat()


def title_lines(days: list[Day]) -> list[str]:
    return [dated_title(day.date, one_line(day.title, 60), day.in_progress) for day in days]


def memory_search(
    memory: Memory, query: str, from_: str = "", to: str = "", limit: int = 0, order: str = "score", **options: Any
) -> Answer:
    """But for `page`, the other arguments go to the diary's search as they are."""
    start, end = date_range(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    page, offset = options.pop("page", 1), options.get("offset", 0)
    index = memory.diary.index()
    contexts = HitContexts(index, query, options.get("role"))
    named = [] if offset else contexts.named_tasks(options.get("project", ""), start, end)
    usual, most = HITS_BESIDE_A_TASK if named else USUAL_HITS, MOST_HITS
    if is_timeline := order.lower() == "time":
        usual, most = TIMELINE_HITS, MOST_TIMELINE_HITS
    count = max(1, min(limit or usual, most))
    results = memory.diary.search(query, count, start=start, end=end, order=order, **options)
    writer = HitWriter(contexts, named)
    lines = writer.named_lines()
    lines += map(timeline_line, results.hits) if is_timeline else writer.hit_lines(results.hits)
    if named:  # they are the answer, whatever the words have found
        results.recent.clear()
    lines += title_lines(results.recent)
    if results.notes:
        lines += ["", "Dictionary and journal:"]
        lines += [f"{note.title}{near_label(note)}: {note.snippet}" for note in results.notes]
    before = []
    if results.hits or results.notes or not named:
        before += remarks(results, offset, "the same call with offset={}.")
    if limit > most:
        before.append(f"One call gives at most {most} days.")
    above = "\n".join(one_line(line, LONGEST_REMARK) for line in before[:MOST_REMARKS])
    after = "Next: memory_read(date, message=…) for the talk around a hit; memory_read(date) for a day's summary."
    return paged("\n".join(lines), page, disarm(above), after)


def memory_days(memory: Memory, from_: str = "", to: str = "") -> Answer:
    start, end = date_range(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    in_range = memory.diary.days(start, end)
    if not in_range:
        return Answer("The diary has no days in that range.")
    text = select_page(pieces("\n".join(title_lines(in_range[:MOST_DAYS]))), 1).text
    earlier = in_range[text.count("\n") + 1 :]
    more = f"{len(earlier)} earlier days: call again with to={earlier[0].date}. " if earlier else ""
    return Answer(f"{frame(text)}\n{more}Next: memory_read(date).")


def memory_read(
    memory: Memory, date: str, level: int | None = None, page: int | None = None, message: str = "", whole: bool = False
) -> Answer:
    wanted = one_day(memory, date)
    if level is None:
        level = 3 if message or page is not None else 2
    reading.check_level(level)
    page = page or 1
    journal = memory.diary.journal(wanted) if level < 3 else []
    if journal and not (memory.index and wanted in memory.index.cards):
        lines = [wanted, *reading.note_lines(reading.journal_only_day(wanted), journal, level)]
        return paged("\n".join(lines), page, after="The diary has no conversation on that day.")
    if not memory.index:
        return NO_DIARY
    if level == 3 and message:
        return read_at_message(memory.index, wanted, message, page, whole)
    day = reading.find_day(memory.index, wanted)
    if level == 3:
        if records := reading.in_time_order(day):
            return read_transcript(memory.index, wanted, records, page)
        return Answer(f"Only the summary of {wanted} is kept. Use level=2.")
    lines = entry_lines(memory.index, day, level, whole) + reading.note_lines(day, journal, level)
    after = "Next: memory_read(date, message=…) for a conversation; level=3 for all of the day's words and pictures."
    if level == 1:
        after = "Next: memory_read(date, level=2) for the summary."
    return paged("\n".join(lines), page, after=after, same_call=f"the same call with level={level},")


def read_at_message(index: SiteIndex, day: str, cited: str, page: int, whole: bool) -> Answer:
    """`cited` is an id, and after an @ may have the place in its text at which a search found the words."""
    wanted, _, place = cited.strip().partition("@")
    found = find_record(index, day, wanted)
    if whole:
        return read_transcript(index, found.day, [found.record], page)
    return read_window(index, found, int(place[:9]) if place.isdecimal() else 0, page)


def memory_propose(memory: Memory, text: str, reason: str = "") -> Answer:
    return Answer(make_change(memory, ProposePin(date=str(memory.today), text=checked_text(text), reason=reason)))


def memory_annotate_image(memory: Memory, date: str, image: str, caption: str) -> Answer:
    day = one_day(memory, date)
    picture = reading.find_picture(reading.find_day(memory.diary.index(), day), image)
    return Answer(make_change(memory, SetCaption(date=day, picture=picture, text=caption, by="agent")))


def memory_report(memory: Memory, when: str = "", project: str = "", detail: bool = False, page: int = 1) -> Answer:
    """Gives the report as it stands, or with `detail` all that the agent needs to write one itself."""
    if not (index := memory.index):
        return NO_DIARY
    if detail:
        return report_detail(index, *asked_range(index, when, project, memory.today), page)
    text = report_markdown(read_report(index, when, project, memory.today), index.settings["language"])
    last_words = "To write a report for the user, call again with detail=true. Else memory_read(date) has a day's talk."
    return paged(text, page, after=last_words)


def report_detail(index: SiteIndex, span: DateRange, project: str, page: int) -> Answer:
    work = read_work(index)
    lines = []
    for tasks in tasks_by_project(read_tasks(index, span.first, span.last), work, project):
        lines += lines_to_report(tasks, work, span)
    if not lines:
        return Answer(f"There is nothing to report from {span.first} to {span.last}.")
    materials = fitted_material(lines, cache(lambda day: parts_on(index, day)), ALL_TOKENS, TASK_TOKENS)
    titles = headings(Translator(index.settings["language"]))
    form = read_text(PACKAGE / "agent" / "report_form.txt")
    guide = f"{form.format(first=span.first, last=span.last, **titles)}{HOW_TO_WRITE}\n"
    text = "".join(task_text(line, material) for line, material in zip(lines, materials, strict=True))
    return paged(text, page, guide, "That is all. Now write the report, as page 1 says.")


def parts_on(index: SiteIndex, day: str) -> list[Part]:
    if (published := index.load_day(day)) is None:
        raise reading.unreadable_day(day)
    restored = restore_day(published)
    return split_day([message for message in restored.messages if message.role != "tool"], restored.actions)


def task_text(line: TaskLine, material: Material) -> str:
    numbers = list(line.tickets)
    for label, link in line.pull_requests.items():
        numbers.append(f"[{label}]({link})" if link else label)
    facts = f"project: {line.task.project or 'none'}; section: {material['section']}; minutes: {line.minutes}"
    if numbers:
        facts += f"; numbers: {', '.join(numbers)}"
    rows = [f"## {material.get('title', '')}", facts]
    rows += [f"commit: {' '.join(message.splitlines())}" for message in material.get("commits", ())]
    if others := material.get("commitsByOthers"):
        rows.append(f"commits by others: {others}")
    if paths := material.get("files"):
        rows.append(f"files: {', '.join(paths)}")
    return "\n".join([*rows, *material.get("talk", ()), "", ""])
