"""The five tools for what happened. Each answer is short, and names the next step down."""

from datetime import date

from daymem.agent.framing import frame
from daymem.agent.memory import Memory
from daymem.agent.tool import Answer, Parameter, Tool
from daymem.core.errors import DaymemError
from daymem.core.files import utf8
from daymem.core.shapes import Json
from daymem.core.text import one_line
from daymem.diary import Day, Hit
from daymem.search.when import read_when
from daymem.store.pins import checked_text

PAGE_BYTES, PAGE_PICTURES, PIECE_CHARACTERS = 34_000, 6, 7000
MOST_HITS, MOST_DAYS, SHORT_ID = 20, 120, 12
NO_DIARY = Answer("The diary is empty so far: nothing has been recorded or built yet.")


def when(memory: Memory, arguments: Json) -> tuple[date | None, date | None]:
    start, end = (read_when(arguments[key], memory.today) if key in arguments else None for key in ("from", "to"))
    return start and start[0], end and end[1]


def one_day(memory: Memory, text: str) -> str:
    first, last = read_when(text, memory.today)
    if first != last:
        raise DaymemError(f"`date` must be one day (YYYY-MM-DD); that is {first} to {last}. memory_days lists them.")
    return first.isoformat()


def title_lines(days: list[Day]) -> list[str]:
    return [f"{day.date} {one_line(day.title, 60)}" + " (in progress)" * day.in_progress for day in days]


def hit_lines(hit: Hit) -> str:
    events = [one_line(event, 60) for event in hit.events if event not in hit.snippet][:3]
    lines = [f"{hit.date} {one_line(hit.title, 80)}", *([f"  Events: {' / '.join(events)}"] if events else [])]
    cited = f" (message {hit.message})" if hit.message else ""
    return "\n".join(lines + ([f"  Passage{cited}: {hit.snippet}"] if hit.snippet else []))


def search(memory: Memory, arguments: Json) -> Answer:
    start, end = when(memory, arguments)
    if not memory.index:
        return NO_DIARY
    limit = max(1, min(arguments.get("limit", 5), MOST_HITS))
    results = memory.diary.search(arguments["query"], limit, start=start, end=end)
    before = results.warnings + [f"Date read as {first} to {last}." for first, last in results.dates]
    lines = [hit_lines(hit) for hit in results.hits] or title_lines(results.recent)
    if not results.hits:
        before.append("No real match. The latest titles follow: judge whether one fits, or search with other words.")
    if results.notes:
        lines += ["", "Dictionary and journal:", *(f"{note.title}: {note.snippet}" for note in results.notes)]
    after = "Next: memory_read(date) for a day's summary; memory_read(date, level=3, message=…) for the very words."
    return Answer("\n".join([*before, frame("\n".join(lines)), after]))


def days(memory: Memory, arguments: Json) -> Answer:
    bounds = when(memory, arguments)
    found = memory.diary.days(*bounds) if memory.index else []
    if not found:
        return Answer("The diary has no days in that range.") if memory.index else NO_DIARY
    more = (
        f"{len(found) - MOST_DAYS} earlier days: call again with to={found[MOST_DAYS].date}. "
        if found[MOST_DAYS:]
        else ""
    )
    return Answer(f"{frame(chr(10).join(title_lines(found[:MOST_DAYS])))}\n{more}Next: memory_read(date).")


def read(memory: Memory, arguments: Json) -> Answer:
    day = one_day(memory, arguments["date"])
    level = arguments.get("level", 3 if "message" in arguments or "page" in arguments else 2)
    if not memory.index:
        return NO_DIARY
    data = memory.diary.read(day, level)
    if level == 3:
        return read_words(memory, data, arguments.get("message"), arguments.get("page", 1))
    lines = [f"{day} {data['title']}" + " (in progress)" * data["inProgress"]]
    for event, cited in zip(data["events"], data["eventMessages"], strict=True):
        lines.append(f"- {event}" + (f" (message {cited})" if cited else ""))
    lines += [f"{name.title()}: {', '.join(data[name])}" for name in ("keywords", "entities") if data[name]]
    lines += ["", f"Summary ({data['by']}): {data['summary']}"] if level == 2 else []
    for thread in data["threads"]:
        lines.append(
            f"Thread {thread['name']}: previous {thread['previous'] or 'none'}, next {thread['next'] or 'none'}"
        )
    deeper = "the very words and pictures" if level == 2 else "the summary"
    return Answer(f"{frame(chr(10).join(lines))}\nNext: memory_read(date, level={level + 1}) for {deeper}.")


def message_blocks(messages: list[Json]) -> list[tuple[str, Json | None]]:
    """Text in pieces that fit a page, and each picture with the line that names it."""
    blocks: list[tuple[str, Json | None]] = []
    session = None
    for message in messages:
        if message["session"] != session:
            session = message["session"]
            about = filter(None, (message["source"], message.get("project"), message.get("title")))
            blocks.append((f"\n== Conversation: {' · '.join(about)}", None))
        who = f"[{message['time'][11:16]} {message.get('speaker') or message['role']}]"
        for at in range(0, len(message["text"]) or 1, PIECE_CHARACTERS):
            blocks.append((f"{who}{' (continued)' * bool(at)} {message['text'][at : at + PIECE_CHARACTERS]}", None))
        for image in message["images"]:
            blocks.append((f"[image {image['id'][:SHORT_ID]}: {image.get('caption') or 'no caption'}]", image))
    return blocks


def paginate(blocks: list[tuple[str, Json | None]]) -> list[list[tuple[str, Json | None]]]:
    pages: list[list[tuple[str, Json | None]]] = [[]]
    size = pictures = 0
    for text, image in blocks:
        length = len(utf8(text)) + 1 + 2 * text.count("<")  # the frame may widen each "<"
        if size + length > PAGE_BYTES or pictures + bool(image) > PAGE_PICTURES:
            pages.append([])
            size = pictures = 0
        pages[-1].append((text, image))
        size, pictures = size + length, pictures + bool(image)
    return pages


def read_words(memory: Memory, data: Json, start: str | None, number: int) -> Answer:
    messages, ids = data["messages"], [message["id"] for message in data["messages"]]
    if not messages:
        return Answer(f"Only the summary of {data['date']} is kept. Use level=2.")
    if start and start not in ids:
        raise DaymemError(
            f"{data['date']} has no message {start[:64]!r}. Use an id from memory_search, or leave it out."
        )
    pages = paginate(message_blocks(messages[ids.index(start) if start else 0 :]))
    if not 1 <= number <= len(pages):
        raise DaymemError(f"`page` must be from 1 to {len(pages)}.")
    page = pages[number - 1]
    pictures = [memory.index.picture(image) for _, image in page if image and memory.index]
    more = f" Next: the same call with page={number + 1}." if number < len(pages) else ""
    text = frame("\n".join(text for text, _ in page).strip())
    return Answer(f"{text}\n{data['date']}, page {number} of {len(pages)}.{more}", tuple(filter(None, pictures)))


def find_picture(memory: Memory, day: str, wanted: str) -> str:
    """A picture's id from its start, its file name or DSH's attachment id."""
    ids = dict.fromkeys(image["id"] for message in memory.diary.read(day, 3)["messages"] for image in message["images"])
    start = wanted.strip().removeprefix("sha256:").rpartition("/")[2].partition(".")[0]
    matches = [identity for identity in ids if len(start) >= 4 and identity.startswith(start)]
    if len(matches) != 1:
        raise DaymemError(
            f"{day} has no such image. Its images: {', '.join(i[:SHORT_ID] for i in list(ids)[:50]) or 'none'}."
        )
    return str(matches[0])


def propose(memory: Memory, arguments: Json) -> Answer:
    return Answer(memory.change("pin", text=checked_text(arguments["text"]), reason=arguments.get("reason", "")))


def annotate(memory: Memory, arguments: Json) -> Answer:
    day = one_day(memory, arguments["date"])
    picture = find_picture(memory, day, arguments["image"])
    answer = memory.change("caption", date=day, picture=picture, text=arguments["caption"], by="agent")
    memory.publish()
    return Answer(answer)


DATE = Parameter("string", "The day, as YYYY-MM-DD.", required=True)
RANGE = {"from": Parameter("string", "Earliest day, YYYY-MM-DD."), "to": Parameter("string", "Latest day, YYYY-MM-DD.")}

TOOLS = (
    Tool(
        "memory_search",
        "Find the day of a past conversation: what was said or done, and when. Start here for 上次, 那天, 'last week'.",
        {
            "query": Parameter(
                "string", 'Plain words; may hold a date (上周三, last Friday) or a "phrase".', required=True
            ),
            **RANGE,
            "limit": Parameter("integer", "Days to return; 5 by default."),
        },
        search,
    ),
    Tool(
        "memory_read",
        "Read one day of the diary, coarse first: its summary, then the very words and pictures.",
        {
            "date": DATE,
            "level": Parameter("integer", "1 events, 2 summary (default), 3 the messages and pictures."),
            "page": Parameter("integer", "Page of level 3, from 1."),
            "message": Parameter("string", "Start level 3 at this message id."),
        },
        read,
    ),
    Tool("memory_days", "List the recorded days with their titles, newest first.", RANGE, days),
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
    ),
)
