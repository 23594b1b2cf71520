"""The seven tools for what is true, with the names and parameters of dsh-memory-dict."""

from daymem.agent.day_tools import title_lines
from daymem.agent.framing import frame
from daymem.agent.memory import Memory
from daymem.agent.tool import Answer, Parameter, Tool
from daymem.core.errors import DaymemError
from daymem.core.shapes import Json
from daymem.dictionary.journal import read_journal
from daymem.dictionary.recall import recall
from daymem.dictionary.rendering import show_core, show_entry
from daymem.dictionary.saving import check_new_space, core_facts
from daymem.dictionary.shelf import CORE, collation, entry_path, same_name
from daymem.search.when import read_when

MOST_NAMES, MOST_TITLES = 200, 120


def entry_names(memory: Memory, space: str) -> str:
    names = sorted(memory.shelf.entries(space), key=collation)
    more = f" … ({len(names)} in all; use memory_recall)" if len(names) > MOST_NAMES else ""
    return "、".join(names[:MOST_NAMES]) + more or "(no entries)"


def recall_topic(memory: Memory, arguments: Json) -> Answer:
    shelf, today = memory.shelf, memory.today
    space = shelf.space(arguments.get("space"))
    here, elsewhere = recall(shelf, space, arguments["topic"], max(1, min(arguments.get("limit", 3), 5)))
    if not here and not elsewhere:
        return Answer("No entry matches, in any space. memory_search finds past talk; memory_save records a new fact.")
    parts = []
    if here:
        shelf.count_use([f"{space}/{match.name}" for match in here])
        parts += [show_core(space, core_facts(shelf, space), memory.core_limit, today), f"{len(here)} in {space}:"]
        parts += [show_entry(space, match.name, match.document, today) for match in here]
    if elsewhere:
        parts.append(f"No good match in {space}. From other spaces（其他分区）, which may not apply here:")
        parts += [show_entry(match.space, match.name, match.document, today) for match in elsewhere]
    return Answer(frame("\n\n".join(filter(None, parts))) + "\nNext: memory_open(entry) for an entry's details.")


def open_entry(memory: Memory, arguments: Json) -> Answer:
    shelf = memory.shelf
    space = shelf.space(arguments.get("space"))
    if arguments["entry"].strip() == CORE:
        core = show_core(space, core_facts(shelf, space), memory.core_limit, memory.today, with_expired=True)
        return Answer(frame(core) if core else f"{space} has no core memory.")
    name = same_name(arguments["entry"], shelf.entries(space))
    if not name or not (document := shelf.document(entry_path(space, name))):
        return Answer(f"{space} has no such entry. It has:\n{frame(entry_names(memory, space))}", failed=True)
    shelf.count_use([f"{space}/{name}"])
    return Answer(frame(show_entry(space, name, document, memory.today, whole=True)))


def save(memory: Memory, arguments: Json) -> Answer:
    facts = [fact for fact in arguments.get("facts", []) if fact.strip()]
    if arguments.get("core"):
        if not facts:
            raise DaymemError("Core memory needs at least one item in `facts`.")
        space = None if arguments.get("global") else memory.shelf.space(arguments.get("space"))
        return Answer(memory.change("core", space=space, facts=facts))
    content = {key: arguments.get(key, "") for key in ("entry", "summary", "details")}
    content |= {key: arguments.get(key, []) for key in ("aliases", "related")}
    return Answer(memory.change("entry", space=memory.shelf.space(arguments.get("space")), facts=facts, **content))


def list_spaces(memory: Memory, _: Json) -> Answer:
    shelf, parts = memory.shelf, []
    for space in shelf.spaces():
        default = " (default)" * (space == shelf.default_space)
        parts.append(f"【{space}】{default} {shelf.description(space)}\n{entry_names(memory, space)}")
    return Answer(frame("\n\n".join(parts)))


def create_space(memory: Memory, arguments: Json) -> Answer:
    space, description = (
        check_new_space(memory.shelf, arguments["space"], arguments["description"]),
        arguments["description"],
    )
    return Answer(memory.change("space", space=space, description=description, aliases=arguments.get("aliases", [])))


def journal_write(memory: Memory, arguments: Json) -> Answer:
    first, last = read_when(arguments["when"], memory.today)
    return Answer(memory.change("journal", first=str(first), last=str(last), text=arguments["text"]))


def journal_read(memory: Memory, arguments: Json) -> Answer:
    first = read_when(arguments["from"], memory.today)[0]
    last = read_when(arguments.get("to") or arguments["from"], memory.today)[1]
    if first > last:
        raise DaymemError(f"`from` ({first}) is after `to` ({last}). Swap them.")
    sections = read_journal(memory.shelf, first, last)
    days = memory.diary.days(first, last) if memory.index else []
    parts = [f"## {section.heading} ({section.year})\n{section.text}" for section in sections]
    if days:
        parts.append("\n".join(["Days in the diary (memory_read opens one):", *title_lines(days[:MOST_TITLES])]))
    head = f"{first} to {last}: {len(sections)} journal section(s), {len(days)} day(s) in the diary."
    return Answer(f"{head}\n{frame((chr(10) * 2).join(parts))}" if parts else head)


SPACE = Parameter("string", "The space; the default one if left out.")
WHEN = "2026-10-18, 2026-10, 2026-秋, 2026, or a phrase such as 昨天, 去年秋天, last month."

TOOLS = (
    Tool(
        "memory_recall",
        "Look up lasting facts on a topic: preferences, people, settings. For what happened when, use memory_search.",
        {
            "topic": Parameter("string", "A few words.", required=True),
            "space": SPACE,
            "limit": Parameter("integer", "1 to 5; 3 by default."),
        },
        recall_topic,
    ),
    Tool(
        "memory_open",
        "Open one dictionary entry whole, with its details and related entries.",
        {"entry": Parameter("string", "Its name, from memory_recall.", required=True), "space": SPACE},
        open_entry,
    ),
    Tool(
        "memory_save",
        "Save lasting facts under a topic, when the user states them or asks you to remember. One entry a topic.",
        {
            "facts": Parameter(
                "array",
                "Short sentences. '[slot] value' replaces that slot; 'section：…' groups; "
                "'@since'/'@until DATE' may end one.",
                required=True,
            ),
            "entry": Parameter("string", "The topic's name."),
            "summary": Parameter("string", "One line; required for a new entry."),
            "aliases": Parameter("array", "Other words that it may be asked by."),
            "related": Parameter("array", "Names of related entries."),
            "details": Parameter("string", "Longer prose, shown only by memory_open."),
            "space": SPACE,
            "core": Parameter("boolean", "Save to core memory, which is in every prompt; the user confirms it."),
            "global": Parameter("boolean", "With core: for all spaces."),
        },
        save,
        writes=True,
    ),
    Tool("memory_spaces", "List the dictionary's spaces and their entries.", {}, list_spaces),
    Tool(
        "memory_space_create",
        "Propose a dictionary space for a lasting, clearly bounded topic; never one a person. Ask the user first.",
        {
            "space": Parameter("string", "Its name.", required=True),
            "description": Parameter("string", "What belongs in it.", required=True),
            "aliases": Parameter("array", "Other names."),
        },
        create_space,
        writes=True,
    ),
    Tool(
        "journal_write",
        "Note an event that the user asks to have recorded. Never give a more exact date than they did.",
        {
            "when": Parameter("string", WHEN, required=True),
            "text": Parameter("string", "What happened.", required=True),
        },
        journal_write,
        writes=True,
    ),
    Tool(
        "journal_read",
        "Read the journal notes and day titles of a period. To find a day by its content, use memory_search.",
        {"from": Parameter("string", WHEN, required=True), "to": Parameter("string", "The last period, included.")},
        journal_read,
    ),
)
