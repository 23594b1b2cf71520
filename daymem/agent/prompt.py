"""The text that joins every prompt. It depends on the date and on finished days only, so it holds from turn to turn."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from daymem.agent.framing import disarm, frame
from daymem.agent.memory import Memory
from daymem.core import files
from daymem.core.text import estimate_tokens, one_line
from daymem.store.folder import Store

SCHEDULE = "cache/prompt.json"
DAYS_AHEAD = 400
HISTORY_TOKENS = 340  # with the fixed sentences, under 600 before pins and core memory
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GUIDE = "You have a diary of past chats. When the user refers to something earlier, use memory_search."
SPACES_GUIDE = (
    "Lasting facts: memory_recall, memory_save. Stay in one space; propose a new one only for a lasting, bounded topic."
)


def prompt_text(memory: Memory, today: date | None = None) -> str:
    today = today or memory.today
    return heading(today) + body(memory, today)


def heading(today: date) -> str:
    return f"# Memory (daymem)\nToday is {today} ({WEEKDAYS[today.weekday()]}). "


def body(memory: Memory, today: date) -> str:
    parts = [GUIDE]
    if pins := memory.index.head["site"]["pins"] if memory.index else []:
        parts.append(
            "The user has confirmed these, to keep in mind always:\n" + "\n".join(f"- {p['text']}" for p in pins)
        )
    if memory.store.settings.dictionary:
        parts += dictionary_parts(memory, today)
    history = recent_days(memory, today)
    return "\n\n".join([*map(disarm, parts), *([frame(history)] if history else [])]) + "\n"


def dictionary_parts(memory: Memory, today: date) -> list[str]:
    from daymem.dictionary.rendering import show_core
    from daymem.dictionary.saving import core_facts

    shelf = memory.shelf
    cores = [
        show_core(space, core_facts(shelf, space), memory.core_limit, today) for space in (None, shelf.default_space)
    ]
    spaces = [f"· {space}: {one_line(shelf.description(space), 40)}" for space in shelf.spaces()]
    return [*filter(None, cores), "\n".join([f"【记忆分区】{SPACES_GUIDE}", *spaces])]


def recent_days(memory: Memory, today: date) -> str:
    """A day counts as finished once the date has passed, even if nothing has been built since."""
    if not memory.index:
        return ""
    finished = [card for day, card in reversed(memory.index.cards.items()) if day < today.isoformat()]
    cards, lines = finished[: memory.index.head["site"]["recentDaysInPrompt"]], list[str]()
    for card in cards:
        line = f"{card['date']} {within(card['title'], 30)}"
        if estimate_tokens("\n".join([*lines, line])) <= HISTORY_TOKENS - 60:
            lines.append(line)
    yesterday = (today - timedelta(1)).isoformat()
    if cards and cards[0]["date"] == yesterday and (day := memory.index.load_day(yesterday)) and day["summary"]:
        lines.append("Yesterday: " + within(day["summary"], HISTORY_TOKENS - estimate_tokens("\n".join(lines))))
    return "\n".join(lines)


def within(text: str, tokens: int) -> str:
    length = min(len(text), 3 * tokens)
    while estimate_tokens(one_line(text, length)) > tokens:
        length -= 1 + length // 20
    return one_line(text, length)


def save_schedule(store: Store) -> None:
    """Write the text for each coming day, for a host that must have it at once and without starting Python."""
    memory = Memory(store)
    spaces = store.dictionary_dir / "spaces"
    # The folders too: the latest titles, and yesterday, may lie in an earlier month than index.json holds.
    sources = [
        store.root / "config.toml",
        *(store.site / n for n in ("index.json", "index", "data", "dictionary.json")),
    ]
    sources += [spaces / "基本记忆.md", *sorted(spaces.glob("*/基本记忆.md")), *sorted(spaces.glob("*/分区.md"))]
    stamp = files.digest(store.today(), [files.stamp(path) for path in sources], files.stamp(Path(__file__)))
    if not store.root.is_dir() or files.read_disposable(store.root / SCHEDULE).get("stamp") == stamp:
        return
    with store.lock():  # or a slower process could write an older text over a newer one
        zone = ZoneInfo(memory.index.head["site"]["timeZone"]) if memory.index else store.settings.zone
        days = [memory.today + timedelta(ahead) for ahead in range(DAYS_AHEAD)]
        # From the third day on there is no overview, and only the heading changes.
        bodies = [body(memory, day) for day in days[:3]]
        starts = [datetime.combine(day, time(), zone).timestamp() * 1000 for day in days]
        rows = [[start, heading(day), min(at, 2)] for at, (start, day) in enumerate(zip(starts, days, strict=True))]
        schedule = files.compact_json({"stamp": stamp, "bodies": bodies, "days": rows})
        store.write(SCHEDULE, files.utf8(schedule), durable=False)
