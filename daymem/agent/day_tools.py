"""The tools for what happened. Each answer is short, and names the next step down."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import dropwhile
from typing import Any

from daymem.agent.answer import NO_DIARY, Answer, Block, select_page
from daymem.core.changes import ProposePin, SetCaption
from daymem.core.days import clock_of
from daymem.core.errors import DaymemError
from daymem.core.files import PACKAGE, read_text
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.shapes import ActionRecord
from daymem.core.text import count_han, one_line
from daymem.core.translation import Translator
from daymem.diary import reading
from daymem.diary.framing import disarm, frame
from daymem.diary.reports import asked_range, read_report, read_tasks, read_work
from daymem.diary.results import Day, Hit, remarks
from daymem.operations.change import make_change
from daymem.operations.memory import Memory
from daymem.search.when import read_when
from daymem.site.day import restore_day
from daymem.site.index import SiteIndex
from daymem.site.report import lines_to_report, report_markdown, tasks_by_project
from daymem.site.report_items import headings
from daymem.site.report_material import HOW_TO_WRITE, Material, fitted_material
from daymem.site.shapes import PublishedDay, PublishedMessage
from daymem.site.task_lines import DateRange, TaskLine
from daymem.store.pins import checked_text

PAGE_BYTES = 34_000
PIECE_CHARACTERS = 7000  # a longer message is split, so that each piece fits a page
USUAL_HITS, MOST_HITS, MOST_DAYS = 5, 20, 120
TIMELINE_HITS, MOST_TIMELINE_HITS = 40, 150
TIMELINE_LEAD = 15  # characters before the first match
REPORT_PAGE_BYTES = 17_000  # with what stands around it, under the 20 KB above which Pi cuts an answer
LONGEST_PIECE = 2000  # characters of a report's line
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


def dated_title(day: date | str, title: str, in_progress: bool) -> str:
    return f"{day} {title} (in progress)" if in_progress else f"{day} {title}"


def hit_lines(hit: Hit) -> str:
    lines = []
    for passage in hit.passages:
        title = one_line(passage.conversation or hit.title, 120)
        if passage.project:
            title += f" [{passage.project}]"
        lines += [f"{hit.date} {title}", f"  Passage{citation(passage.message or passage.action)}: {passage.snippet}"]
    return "\n".join(lines) or f"{hit.date} {one_line(hit.title, 120)}"


def timeline_line(hit: Hit) -> str:
    width = 50 if count_han(hit.snippet) else 110
    if hit.marks and (start := hit.marks[0][0] - TIMELINE_LEAD) > 0:
        return f"{hit.date} …{one_line(hit.snippet[start:], width)}"
    return f"{hit.date} {one_line(hit.snippet, width)}"


def citation(message: str | None) -> str:
    return f" (message {message})" if message else ""


def memory_search(
    memory: Memory, query: str, from_: str = "", to: str = "", limit: int = 0, order: str = "score", **options: Any
) -> Answer:
    """The other arguments go to the diary's search as they are."""
    start, end = date_range(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    if order.lower() == "time":
        usual, most, format_hit = TIMELINE_HITS, MOST_TIMELINE_HITS, timeline_line
    else:
        usual, most, format_hit = USUAL_HITS, MOST_HITS, hit_lines
    count = max(1, min(limit or usual, most))
    results = memory.diary.search(query, count, start=start, end=end, order=order, **options)
    before = results.warnings + remarks(results, options.get("offset", 0), "the same call with offset={}.")
    if limit > most:
        before.append(f"One call gives at most {most} days.")
    lines = [*map(format_hit, results.hits), *title_lines(results.recent)]
    if results.notes:
        lines += ["", "Dictionary and journal:", *(f"{note.title}: {note.snippet}" for note in results.notes)]
    after = "Next: memory_read(date) for a day's summary; memory_read(date, level=3, message=…) for the very words."
    return Answer("\n".join([disarm("\n".join(before)), frame("\n".join(lines)), after]))


def memory_days(memory: Memory, from_: str = "", to: str = "") -> Answer:
    start, end = date_range(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    in_range = memory.diary.days(start, end)
    if not in_range:
        return Answer("The diary has no days in that range.")
    shown, earlier = in_range[:MOST_DAYS], in_range[MOST_DAYS:]
    more = f"{len(earlier)} earlier days: call again with to={earlier[0].date}. " if earlier else ""
    return Answer(frame("\n".join(title_lines(shown))) + f"\n{more}Next: memory_read(date).")


def memory_read(
    memory: Memory, date: str, level: int | None = None, page: int | None = None, message: str = ""
) -> Answer:
    wanted = one_day(memory, date)
    if level is None:
        level = 3 if message or page is not None else 2
    reading.check_level(level)
    journal = memory.diary.journal(wanted) if level < 3 else []
    if journal and not (memory.index and wanted in memory.index.cards):
        text = frame("\n".join([wanted, *reading.note_lines(reading.journal_only_day(wanted), journal, level)]))
        return Answer(f"{text}\nThe diary has no conversation on that day.")
    if not memory.index:
        return NO_DIARY
    day = reading.find_day(memory.index, wanted)
    if level == 3:
        return read_level_3(memory.index, day, message, 1 if page is None else page)
    deeper = "the very words and pictures" if level == 2 else "the summary"
    text = frame("\n".join(entry_lines(memory.index, day, level) + reading.note_lines(day, journal, level)))
    return Answer(f"{text}\nNext: memory_read(date, level={level + 1}) for {deeper}.")


def entry_lines(index: SiteIndex, day: PublishedDay, level: int) -> list[str]:
    lines = [dated_title(day["date"], day["title"], day["inProgress"])]
    lines += [f"- {event['text']}{citation(event['message'])}" for event in day["events"]]
    lines += reading.word_lines(day)
    if level == 2:
        lines += ["", f"Summary ({day['by']}): {day['summary']}"]
    for conversation in reading.conversations_on(day):
        first, *rest = reading.conversation_lines(conversation, level)
        lines += [f"Conversation: {first}", *rest]
    for thread in reading.threads_on(index, day["date"]):
        before, after = thread["previous"] or "none", thread["next"] or "none"
        lines.append(f"Thread {thread['name']}: previous {before}, next {after}")
    return lines


def level_3_blocks(records: list[PublishedMessage | ActionRecord]) -> Iterator[Block]:
    session = None
    for record in records:
        if record["session"] != session and record["source"] != GIT:
            session = record["session"]
            title = None if reading.is_action(record) else record.get("title")
            heading = " · ".join(filter(None, (record["source"], record.get("project"), title)))
            yield Block(f"\n== Conversation: {heading}\n")
        if reading.is_action(record):
            yield Block(f"[{clock_of(record['time'])}] {reading.action_line(record)}\n")
        else:
            yield from message_blocks(record)


def message_blocks(message: PublishedMessage) -> Iterator[Block]:
    """Yields the text in pieces that fit a page, then each picture with the line that names it."""
    if "asked" in message:
        yield Block(f"[asked] {message['asked']}\n")
    who = f"[{clock_of(message['time'])} {message.get('speaker') or message['role']}]"
    for start in range(0, len(message["text"]) or 1, PIECE_CHARACTERS):
        label = f"{who} (continued)" if start else who
        yield Block(f"{label} {message['text'][start : start + PIECE_CHARACTERS]}\n")
    for image in message["images"]:
        yield Block(f"[image {reading.short_picture_id(image['id'])}: {image.get('caption') or 'no caption'}]\n", image)


def read_level_3(index: SiteIndex, day: PublishedDay, start: str, number: int) -> Answer:
    """Returns one page of a day's messages and actions, from the one with the id `start` if that is given."""
    records = reading.in_time_order(day, keep=start)
    if not records:
        return Answer(f"Only the summary of {day['date']} is kept. Use level=2.")
    if start:
        records = list(dropwhile(lambda record: record["id"] != start, records))
    if not records:
        advice = "Use an id from memory_search, or leave it out."
        raise DaymemError(f"{day['date']} has no message {start[:64]!r}. {advice}")
    page = select_page(level_3_blocks(records), number, PAGE_BYTES, widening=2)  # the frame may widen each "<"
    text = f"{frame(page.text)}\n{day['date']}, page {number} of {page.total}."
    if number < page.total:
        text += f" Next: the same call with page={number + 1}."
    return Answer(text, tuple(filter(None, map(index.picture, page.pictures))))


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
    return report_page(text, page, last_words)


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
    guide = f"{form.format(first=span.first, last=span.last, **titles)}{HOW_TO_WRITE}\n\n"
    text = "".join(task_text(line, material) for line, material in zip(lines, materials, strict=True))
    return report_page(text, page, "That is all. Now write the report, as page 1 says.", guide)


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
    rows = [f"## {material['title']}", facts]
    rows += [f"commit: {' '.join(message.splitlines())}" for message in material.get("commits", ())]
    if others := material.get("commitsByOthers"):
        rows.append(f"commits by others: {others}")
    if paths := material.get("files"):
        rows.append(f"files: {', '.join(paths)}")
    return "\n".join([*rows, *material.get("talk", ()), "", ""])


def report_page(text: str, number: int, last_words: str, guide: str = "") -> Answer:
    """Returns one page of a text, in whole lines unless one is very long. `guide` goes before the first page."""
    blocks = [Block(piece) for piece in re.findall(rf".{{1,{LONGEST_PIECE}}}\n*", disarm(text))]
    page = select_page(blocks, number, REPORT_PAGE_BYTES, reserved=len(guide.encode()))
    if number > 1:
        guide = ""
    if number < page.total:
        last_words = f"Read them all first. Next: the same call with page={number + 1}."
    if page.total > 1:
        last_words = f"Page {number} of {page.total}. {last_words}"
    return Answer(f"{guide}{frame(page.text)}\n{last_words}")
