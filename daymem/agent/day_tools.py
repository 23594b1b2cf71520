"""The tools for what happened. Each answer is short, and names the next step down."""

from collections.abc import Iterator
from datetime import date
from itertools import dropwhile
from typing import Any

from daymem.agent import report_tool
from daymem.agent.paging import Block, byte_size, select_page
from daymem.agent.tool import NO_DIARY, Answer, Parameter, Tool
from daymem.core.changes import ProposePin, SetCaption
from daymem.core.days import clock_of
from daymem.core.errors import DaymemError
from daymem.core.git_facts import GIT
from daymem.core.shapes import ActionRecord
from daymem.core.text import count_han, one_line
from daymem.diary import reading
from daymem.diary.framing import disarm, frame
from daymem.diary.results import Day, Hit, remarks
from daymem.operations.change import make_change
from daymem.operations.memory import Memory
from daymem.search.when import read_when
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay, PublishedMessage
from daymem.store.pins import checked_text

PAGE_BYTES = 34_000
PIECE_CHARACTERS = 7000  # a longer message is split, so that each piece fits a page
USUAL_HITS, MOST_HITS, MOST_DAYS = 5, 20, 120
TIMELINE_HITS, MOST_TIMELINE_HITS = 40, 150
TIMELINE_LEAD = 15  # characters before the first match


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


def search(
    memory: Memory, query: str, from_: str = "", to: str = "", limit: int = 0, order: str = "score", **options: Any
) -> Answer:
    """Answers `memory_search`. The other arguments go to the diary's search as they are."""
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


def days(memory: Memory, from_: str = "", to: str = "") -> Answer:
    start, end = date_range(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    in_range = memory.diary.days(start, end)
    if not in_range:
        return Answer("The diary has no days in that range.")
    shown, earlier = in_range[:MOST_DAYS], in_range[MOST_DAYS:]
    more = f"{len(earlier)} earlier days: call again with to={earlier[0].date}. " if earlier else ""
    return Answer(frame("\n".join(title_lines(shown))) + f"\n{more}Next: memory_read(date).")


def read(memory: Memory, date: str, level: int | None = None, page: int | None = None, message: str = "") -> Answer:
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


def level_3_blocks(records: list[PublishedMessage | ActionRecord]) -> list[Block]:
    blocks = []
    session = None
    for record in records:
        if record["session"] != session and record["source"] != GIT:
            session = record["session"]
            title = None if reading.is_action(record) else record.get("title")
            heading = " · ".join(filter(None, (record["source"], record.get("project"), title)))
            blocks.append(Block(f"\n== Conversation: {heading}\n"))
        if reading.is_action(record):
            blocks.append(Block(f"[{clock_of(record['time'])}] {reading.action_line(record)}\n"))
        else:
            blocks += message_blocks(record)
    return blocks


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


def framed_size(text: str) -> int:
    return byte_size(text) + 2 * text.count("<")  # the frame may widen each "<"


def read_level_3(index: SiteIndex, day: PublishedDay, start: str, number: int) -> Answer:
    """Returns one page of a day's messages and actions, from the one with the id `start` if that is given."""
    records = reading.in_time_order(day, keep=start)
    if not records:
        return Answer(f"Only the summary of {day['date']} is kept. Use level=2.")
    if start:
        records = list(dropwhile(lambda record: record["id"] != start, records))
    if not records:
        raise DaymemError(
            f"{day['date']} has no message {start[:64]!r}. Use an id from memory_search, or leave it out."
        )
    page = select_page(level_3_blocks(records), number, PAGE_BYTES, framed_size)
    text = f"{frame(page.text)}\n{day['date']}, page {number} of {page.total}."
    if number < page.total:
        text += f" Next: the same call with page={number + 1}."
    return Answer(text, tuple(filter(None, map(index.picture, page.pictures))))


def propose(memory: Memory, text: str, reason: str = "") -> Answer:
    return Answer(make_change(memory, ProposePin(date=str(memory.today), text=checked_text(text), reason=reason)))


def annotate(memory: Memory, date: str, image: str, caption: str) -> Answer:
    day = one_day(memory, date)
    picture = reading.find_picture(reading.find_day(memory.diary.index(), day), image)
    return Answer(make_change(memory, SetCaption(date=day, picture=picture, text=caption, by="agent")))


DATE = Parameter("string", "The day, as YYYY-MM-DD.", required=True)
RANGE = {"from": Parameter("string", "Earliest day, YYYY-MM-DD."), "to": Parameter("string", "Latest day, YYYY-MM-DD.")}

TOOLS = (
    Tool(
        "memory_search",
        "Find the day of a past conversation, edit or commit, and count such days. Start here for 上次, 'last week'.",
        {
            "query": Parameter(
                "string", 'Plain words; may hold a date (上周三, last Friday) or a "phrase".', required=True
            ),
            **RANGE,
            "limit": Parameter("integer", "Days to return; 5 by default."),
            "project": Parameter("string", "Only this project."),
            "source": Parameter("string", "Only this source, such as dsh or claude-code."),
            "order": Parameter(
                "string", '"time": a compact list, oldest first, to count or to follow. Quote words for an exact count.'
            ),
            "offset": Parameter("integer", "Days to pass over."),
        },
        search,
    ),
    Tool(
        "memory_read",
        "Read one day of the diary, coarse first: its summary, then the very words and pictures.",
        {
            "date": DATE,
            "level": Parameter("integer", "1 events, 2 summary (default), 3 the messages, actions and pictures."),
            "page": Parameter("integer", "Page of level 3, from 1."),
            "message": Parameter("string", "Start level 3 at this message id."),
        },
        read,
    ),
    Tool("memory_days", "List the recorded days with their titles, newest first.", RANGE, days),
    report_tool.TOOL,
    Tool(
        "memory_propose",
        "Propose one vital fact to pin into every future prompt. The user must confirm it. Use rarely.",
        {
            "text": Parameter("string", "The fact, in a sentence.", required=True),
            "reason": Parameter("string", "Why it matters."),
        },
        propose,
        writes=True,
    ),
    Tool(
        "memory_annotate_image",
        "Caption a picture that memory_read showed, so that search finds it.",
        {
            "date": DATE,
            "image": Parameter("string", "The image id from memory_read.", required=True),
            "caption": Parameter("string", "What the picture shows.", required=True),
        },
        annotate,
        writes=True,
        replaces=True,
    ),
)
