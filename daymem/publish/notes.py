"""The dictionary and the journal in the site: their data, and which days mention which entry."""

import re
from collections import defaultdict
from operator import add
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.shapes import Json
from daymem.core.workers import Workers
from daymem.dictionary.document import Document, Fact
from daymem.dictionary.journal import read_journal
from daymem.dictionary.saving import core_facts
from daymem.dictionary.shelf import FolderShelf, Shelf
from daymem.publish.months import MONTHS_WORTH_WORKERS, Months, analyser
from daymem.publish.output import Ledger, put, put_twins, site_json
from daymem.search.passages import day_passages
from daymem.search.tables import load_tables
from daymem.search.when import written_range
from daymem.store.folder import Store


class Notes(NamedTuple):
    spaces: list[Json]
    core: list[Json]
    entries: list[Json]
    journal: list[Json]
    mentions: dict[str, list[str]]  # entry ids by day

    @property
    def exist(self) -> bool:
        return bool(self.entries or self.journal or self.core or any(space["core"] for space in self.spaces))


class MentionJob(NamedTuple):
    site: Path
    days: list[str]
    names: dict[str, list[str]]  # entry ids by folded name or alias


def publish_notes(store: Store, site: Path, months: Months, ledger: Ledger, workers: Workers) -> Notes:
    settings = store.settings
    texts = FolderShelf(store.dictionary_dir, settings.default_space).texts() if settings.dictionary else {}
    if not texts:
        return Notes([], [], [], [], {})
    shelf, dates = Shelf(texts, settings.default_space), {card["date"] for card in months.cards}
    spaces = [
        {"name": name, "description": shelf.description(name), "core": fact_views(core_facts(shelf, name))}
        for name in shelf.spaces()
    ]
    entries = [entry_view(space, *named) for space in shelf.spaces() for named in shelf.documents(space)]
    journal = [
        {
            "title": f"{one.year}{'-' if '-' in one.heading else ' '}{one.heading}",
            "from": str(one.first),
            "to": str(one.last),
            "text": one.text,
        }
        for one in read_journal(shelf)
    ]
    for note in journal:
        note["url"] = journal_url(note, dates)
    copy = site_json({"defaultSpace": settings.default_space, "coreLimit": settings.core_limit, "files": texts})
    key = files.digest(texts, settings.default_space, settings.core_limit, [note["url"] for note in journal])
    if not ledger.keep("notes", key):
        searchable = site_json({"notes": [*map(searchable_entry, entries), *map(searchable_note, journal)]})
        ledger.record("notes", key, [put(site, "dictionary.json", copy), *put_twins(site, "notes.json", searchable)])
    mentions = find_mentions(site, entries, months, ledger, workers) if entries else {}
    return Notes(spaces, fact_views(core_facts(shelf, None)), entries, journal, mentions)


def fact_views(facts: list[Fact]) -> list[Json]:
    """`ends` is the last day on which a fact holds. The browser compares it with today; a build has no clock."""
    views = []
    for fact in facts:
        try:
            days = written_range(fact.until)
        except ValueError:
            days = None
        views.append(fact._asdict() | {"ends": str(days[1]) if days else ""})
    return views


def entry_view(space: str, name: str, document: Document) -> Json:
    identity = files.digest(space, name, length=12)
    view: Json = {"id": identity, "url": f"entries/{identity}.html", "space": space, "name": name}
    view |= {"summary": document.get("summary"), "details": document.details, "facts": fact_views(document.facts)}
    return view | {"aliases": document.get_list("aliases"), "related": document.get_list("related")}


def searchable_entry(entry: Json) -> Json:
    facts = [fact["text"] + (f" (→ {fact['until']})" if fact["until"] else "") for fact in entry["facts"]]
    text = " · ".join(filter(None, [entry["summary"], *facts, entry["details"]]))
    names = [entry["name"], *entry["aliases"]]
    return {
        "kind": "entry",
        "title": f"{entry['space']} › {entry['name']}",
        "names": names,
        "text": text,
        "url": entry["url"],
    }


def searchable_note(note: Json) -> Json:
    return {"kind": "journal", "names": []} | note


def journal_url(note: Json, dates: set[str]) -> str:
    """A day's note is on that day's page if there is one. Every note is on its month's or its year's."""
    if note["from"] == note["to"] and note["from"] in dates:
        return f"days/{note['from']}.html#journal"
    if note["from"][:7] == note["to"][:7]:
        return f"months/{note['from'][:7]}.html#journal"
    return f"years/{note['from'][:4]}.html#journal"


def find_mentions(
    site: Path, entries: list[Json], months: Months, ledger: Ledger, workers: Workers
) -> dict[str, list[str]]:
    names, days = defaultdict(list), defaultdict(list)
    for entry in entries:
        for name in dict.fromkeys(map(analyser().fold, [entry["name"], *entry["aliases"]])):
            names[name].append(entry["id"])
    for card in months.cards:
        days[card["date"][:7]].append(card["date"])
    names_key = files.digest(names)
    stale = [month for month in days if not ledger.keep(f"mentions/{month}", months.keys[month] + names_key)]
    jobs = [MentionJob(site, days[month], dict(names)) for month in stale]
    for month, found in zip(stale, workers.map(month_mentions, jobs, "Linking", 4 * MONTHS_WORTH_WORKERS), strict=True):
        ledger.record(f"mentions/{month}", months.keys[month] + names_key, [], found)
    return {day: found for month in days for day, found in ledger.note(f"mentions/{month}").items()}


def month_mentions(job: MentionJob) -> dict[str, list[str]]:
    by_start = defaultdict(list)
    for name in job.names:
        by_start[name[:2]].append(name)
    mentions = {}
    for day in job.days:
        passages = day_passages(files.read_json(job.site / "data" / f"{day}.json"), load_tables()["weights"])
        text = analyser().fold("\n".join(passage.text for passage in passages))
        starts = by_start.keys() & {*text, *map(add, text, text[1:])}
        named = [name for start in starts for name in by_start[start] if is_named(name, text)]
        mentions[day] = sorted({identity for name in named for identity in job.names[name]})
    return mentions


def is_named(name: str, text: str) -> bool:
    if name not in text or not name.isascii():
        return name in text
    return re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text) is not None
