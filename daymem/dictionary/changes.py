"""Applies an agent's change to the dictionary."""

from datetime import date

from daymem.core.changes import CreateSpace, DictionaryChange, SaveCore, SaveEntry, WriteJournal
from daymem.dictionary import saving
from daymem.dictionary.entry_files import EntryFiles
from daymem.dictionary.journal import write_journal
from daymem.dictionary.rendering import cost


def apply_to_entry_files(entry_files: EntryFiles, change: DictionaryChange, core_limit: int, once: bool = False) -> str:
    """Apply a change, and return what to tell the agent. With `once`, a journal note is not written a second time."""
    today = date.fromisoformat(change.date)
    match change:
        case WriteJournal():
            days = date.fromisoformat(change.first), date.fromisoformat(change.last)
            section = write_journal(entry_files, days, change.text, once)
            return f"Written in 日记/{section.year}.md under {section.heading} ({section.first} to {section.last})."
        case CreateSpace():
            name = saving.create_space(entry_files, change.space, change.description, change.aliases, today)
            return f"The space 「{name}」 is made."
        case SaveCore():
            return _save_core(entry_files, change, core_limit, today)
        case SaveEntry():
            space = entry_files.space(change.space)
            about = saving.About(change.summary, tuple(change.aliases), tuple(change.related), change.details)
            name, outcome = saving.save_entry(entry_files, space, change.entry, change.facts, about, today)
            return f"【{space} › {name}】 {outcome}"


def _save_core(entry_files: EntryFiles, change: SaveCore, core_limit: int, today: date) -> str:
    space = entry_files.space(change.space) if change.space else None
    outcome = saving.save_core(entry_files, space, change.facts, today)
    used = sum(map(cost, saving.core_facts(entry_files, space)))
    over = " That is over the budget, so some facts will not reach the prompt." if used > core_limit else ""
    return f"{outcome}\nCore memory uses {used} of {core_limit} characters.{over}"
