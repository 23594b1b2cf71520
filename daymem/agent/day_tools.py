"""The tools for what happened. Each answer is short, and names the next step down."""

from datetime import date
from typing import NamedTuple

from daymem.agent import report_tool
from daymem.agent.tool import NO_DIARY, Answer, Parameter, Tool, page_of
from daymem.core.changes import ProposePin, SetCaption
from daymem.core.days import clock_of
from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.core.git_facts import GIT
from daymem.core.shapes import ActionRecord
from daymem.core.text import count_han, one_line
from daymem.diary.framing import disarm, frame
from daymem.diary.reading import (
    action_line,
    check_level,
    conversation_lines,
    conversations_on,
    find_day,
    find_picture,
    in_time_order,
    is_action,
    journal_only_day,
    note_lines,
    short_picture_id,
    threads_on,
    word_lines,
)
from daymem.diary.results import Day, Hit, remarks
from daymem.operations.change import make_change
from daymem.operations.memory import Memory
from daymem.search.when import read_when
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay, PublishedMessage, PublishedPicture
from daymem.store.pins import checked_text

PAGE_BYTES, PAGE_PICTURES, PIECE_CHARACTERS = 34_000, 6, 7000
USUAL_HITS, MOST_HITS, MOST_DAYS = 5, 20, 120
TIMELINE_HITS, MOST_TIMELINE_HITS = 40, 150
TIMELINE_LEAD = 15  # characters before the first match


class Block(NamedTuple):
    """A piece of level 3 that is never split over two pages."""

    text: str
    picture: PublishedPicture | None = None


def bounds(memory: Memory, start: str, end: str) -> tuple[date | None, date | None]:
    """The first day of one period and the last of the other."""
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
    for one in hit.passages:
        about = one_line(one.conversation or hit.title, 120) + (f" [{one.project}]" if one.project else "")
        lines += [f"{hit.date} {about}", f"  Passage{citation(one.message or one.action)}: {one.snippet}"]
    return "\n".join(lines) or f"{hit.date} {one_line(hit.title, 120)}"


def timeline_line(hit: Hit) -> str:
    start = max(0, hit.marks[0][0] - TIMELINE_LEAD) if hit.marks else 0
    return f"{hit.date} {'…' * bool(start)}{one_line(hit.snippet[start:], 50 if count_han(hit.snippet) else 110)}"


def citation(message: str | None) -> str:
    return f" (message {message})" if message else ""


def search(
    memory: Memory,
    query: str,
    from_: str = "",
    to: str = "",
    limit: int = 0,
    project: str = "",
    source: str = "",
    order: str = "score",
    offset: int = 0,
) -> Answer:
    start, end = bounds(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    by_time = order.lower() == "time"
    usual, most = (TIMELINE_HITS, MOST_TIMELINE_HITS) if by_time else (USUAL_HITS, MOST_HITS)
    results = memory.diary.search(
        query,
        max(1, min(limit or usual, most)),
        start=start,
        end=end,
        project=project,
        source=source,
        order=order,
        offset=offset,
    )
    before = results.warnings + remarks(results, offset, "the same call with offset={}.")
    if limit > most:
        before.append(f"One call gives at most {most} days.")
    lines = [*map(timeline_line if by_time else hit_lines, results.hits), *title_lines(results.recent)]
    if results.notes:
        lines += ["", "Dictionary and journal:", *(f"{note.title}: {note.snippet}" for note in results.notes)]
    after = "Next: memory_read(date) for a day's summary; memory_read(date, level=3, message=…) for the very words."
    return Answer("\n".join([disarm("\n".join(before)), frame("\n".join(lines)), after]))


def days(memory: Memory, from_: str = "", to: str = "") -> Answer:
    start, end = bounds(memory, from_, to)
    if not memory.index:
        return NO_DIARY
    found = memory.diary.days(start, end)
    if not found:
        return Answer("The diary has no days in that range.")
    shown, earlier = found[:MOST_DAYS], found[MOST_DAYS:]
    more = f"{len(earlier)} earlier days: call again with to={earlier[0].date}. " if earlier else ""
    return Answer(frame("\n".join(title_lines(shown))) + f"\n{more}Next: memory_read(date).")


def read(memory: Memory, date: str, level: int | None = None, page: int | None = None, message: str = "") -> Answer:
    wanted = one_day(memory, date)
    if level is None:
        level = 3 if message or page is not None else 2
    check_level(level)
    journal = memory.diary.journal(wanted) if level < 3 else []
    if journal and not (memory.index and wanted in memory.index.cards):
        text = frame("\n".join([wanted, *note_lines(journal_only_day(wanted), journal, level)]))
        return Answer(f"{text}\nThe diary has no conversation on that day.")
    if not memory.index:
        return NO_DIARY
    day = find_day(memory.index, wanted)
    if level == 3:
        return read_words(memory.index, day, message, 1 if page is None else page)
    deeper = "the very words and pictures" if level == 2 else "the summary"
    text = frame("\n".join(entry_lines(memory.index, day, level) + note_lines(day, journal, level)))
    return Answer(f"{text}\nNext: memory_read(date, level={level + 1}) for {deeper}.")


def entry_lines(index: SiteIndex, day: PublishedDay, level: int) -> list[str]:
    lines = [dated_title(day["date"], day["title"], day["inProgress"])]
    lines += [f"- {event['text']}{citation(event['message'])}" for event in day["events"]]
    lines += word_lines(day)
    if level == 2:
        lines += ["", f"Summary ({day['by']}): {day['summary']}"]
    for conversation in conversations_on(day):
        first, *rest = conversation_lines(conversation, level)
        lines += [f"Conversation: {first}", *rest]
    for thread in threads_on(index, day["date"]):
        before, after = thread["previous"] or "none", thread["next"] or "none"
        lines.append(f"Thread {thread['name']}: previous {before}, next {after}")
    return lines


def level_3_blocks(happened: list[PublishedMessage | ActionRecord]) -> list[Block]:
    blocks: list[Block] = []
    session = None
    for one in happened:
        if one["session"] != session and one["source"] != GIT:
            session = one["session"]
            title = None if is_action(one) else one.get("title")
            blocks.append(
                Block(f"\n== Conversation: {' · '.join(filter(None, (one['source'], one.get('project'), title)))}")
            )
        blocks += [Block(f"[{clock_of(one['time'])}] {action_line(one)}")] if is_action(one) else message_blocks(one)
    return blocks


def message_blocks(message: PublishedMessage) -> list[Block]:
    """Text in pieces that fit a page, and each picture with the line that names it."""
    blocks = [Block(f"[asked] {message['asked']}")] if "asked" in message else []
    who = f"[{clock_of(message['time'])} {message.get('speaker') or message['role']}]"
    for at in range(0, len(message["text"]) or 1, PIECE_CHARACTERS):
        label = f"{who} (continued)" if at else who
        blocks.append(Block(f"{label} {message['text'][at : at + PIECE_CHARACTERS]}"))
    for image in message["images"]:
        blocks.append(Block(f"[image {short_picture_id(image['id'])}: {image.get('caption') or 'no caption'}]", image))
    return blocks


def paginate(blocks: list[Block]) -> list[list[Block]]:
    pages: list[list[Block]] = [[]]
    size = pictures = 0
    for text, image in blocks:
        length = len(utf8(text)) + 1 + 2 * text.count("<")  # the frame may widen each "<"
        if size + length > PAGE_BYTES or pictures + bool(image) > PAGE_PICTURES:
            pages.append([])
            size = pictures = 0
        pages[-1].append(Block(text, image))
        size, pictures = size + length, pictures + bool(image)
    return pages


def read_words(index: SiteIndex, day: PublishedDay, start: str, number: int) -> Answer:
    happened = in_time_order(day, keep=start)
    ids = [one["id"] for one in happened]
    if not happened:
        return Answer(f"Only the summary of {day['date']} is kept. Use level=2.")
    if start and start not in ids:
        raise DaymemError(
            f"{day['date']} has no message {start[:64]!r}. Use an id from memory_search, or leave it out."
        )
    pages = paginate(level_3_blocks(happened[ids.index(start) if start else 0 :]))
    page = page_of(pages, number)
    pictures = [index.picture(block.picture) for block in page if block.picture]
    more = f" Next: the same call with page={number + 1}." if number < len(pages) else ""
    text = frame("\n".join(block.text for block in page).strip())
    return Answer(f"{text}\n{day['date']}, page {number} of {len(pages)}.{more}", tuple(filter(None, pictures)))


def propose(memory: Memory, text: str, reason: str = "") -> Answer:
    return Answer(make_change(memory, ProposePin(date=str(memory.today), text=checked_text(text), reason=reason)))


def annotate(memory: Memory, date: str, image: str, caption: str) -> Answer:
    day = one_day(memory, date)
    picture = find_picture(find_day(memory.diary.index(), day), image)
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
