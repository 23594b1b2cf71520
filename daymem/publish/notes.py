"""The dictionary and the journal in the site: what the pages show of them, and their data for search and tools."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from typing_extensions import TypedDict

from daymem.core import files
from daymem.core.translation import Translator
from daymem.core.workers import Workers
from daymem.dictionary.document import Document, Fact
from daymem.dictionary.entry_files import EntryFiles, FolderEntryFiles
from daymem.dictionary.journal import Section, read_journal
from daymem.dictionary.saving import core_facts
from daymem.publish.batches import Batches
from daymem.publish.built_files import BuiltFiles
from daymem.publish.mentions import Mentions, find_mentions
from daymem.publish.output import put, put_twins
from daymem.search.when import written_range
from daymem.site import paths
from daymem.site.folder import site_json
from daymem.site.notes import HasPage, entry_id, entry_url, journal_title, journal_url, searched_notes, shown_space
from daymem.site.shapes import DictionaryCopy
from daymem.store.folder import Store


class FactView(TypedDict):
    text: str
    slot: str
    section: str
    since: str
    until: str
    line: int
    ends: str  # the last day on which it holds. The browser compares that with today; a build has no clock


class SpaceView(TypedDict):
    name: str
    description: str
    core: list[FactView]


class EntryView(TypedDict):
    id: str
    url: str
    space: str
    name: str
    summary: str
    details: str
    facts: list[FactView]
    aliases: list[str]
    related: list[str]


JournalView = TypedDict("JournalView", {"title": str, "from": str, "to": str, "text": str, "url": str})


class Notes(NamedTuple):
    spaces: list[SpaceView]
    core: list[FactView]
    entries: list[EntryView]
    journal: list[JournalView]
    mentions: Mentions

    @property
    def exist(self) -> bool:
        return bool(self.entries or self.journal or self.core or any(space["core"] for space in self.spaces))


def publish_notes(
    store: Store, site: Path, batches: Batches, language: str, built_files: BuiltFiles, workers: Workers
) -> Notes:
    settings = store.settings
    texts = FolderEntryFiles(store.dictionary_dir, settings.default_space).texts() if settings.dictionary else {}
    if not texts:
        return Notes([], [], [], [], {})
    entry_files, days = EntryFiles(texts, settings.default_space), {card["date"] for card in batches.cards}
    spaces = [space_view(entry_files, name, language) for name in entry_files.spaces()]
    entries = [
        entry_view(space, name, document, language)
        for space in entry_files.spaces()
        for name, document in entry_files.documents(space)
    ]

    def has_page(day: str) -> bool:
        return day in days

    journal = [journal_view(section, has_page, language) for section in read_journal(entry_files)]

    copy = DictionaryCopy(defaultSpace=settings.default_space, coreLimit=settings.core_limit, files=texts)
    key = files.fingerprint(copy, language, [note["url"] for note in journal])
    if not built_files.keep("notes", key):
        searchable = site_json({"notes": searched_notes(entry_files, has_page, language)})
        written = [put(site, paths.DICTIONARY, site_json(copy)), *put_twins(site, paths.NOTES, searchable)]
        built_files.record("notes", key, written)

    names = {entry["id"]: [entry["name"], *entry["aliases"]] for entry in entries}
    mentions = find_mentions(site, names, batches, built_files, workers) if names else {}
    return Notes(spaces, [fact_view(fact) for fact in core_facts(entry_files, None)], entries, journal, mentions)


def fact_view(fact: Fact) -> FactView:
    ends = ""
    with suppress(ValueError):  # an @until that is no date never ends
        if days := written_range(fact.until):
            ends = str(days[-1])
    return FactView(
        text=fact.text,
        slot=fact.slot,
        section=fact.section,
        since=fact.since,
        until=fact.until,
        line=fact.line,
        ends=ends,
    )


def space_view(entry_files: EntryFiles, name: str, language: str) -> SpaceView:
    core = [fact_view(fact) for fact in core_facts(entry_files, name)]
    description = entry_files.shown_description(name, Translator(language))
    return SpaceView(name=shown_space(name, language), description=description, core=core)


def entry_view(space: str, name: str, document: Document, language: str) -> EntryView:
    return EntryView(
        id=entry_id(space, name),
        url=entry_url(space, name),
        space=shown_space(space, language),
        name=name,
        summary=document.get("summary"),
        details=document.details,
        facts=[fact_view(fact) for fact in document.facts],
        aliases=document.get_list("aliases"),
        related=document.get_list("related"),
    )


def journal_view(section: Section, has_page: HasPage, language: str) -> JournalView:
    title, url = journal_title(section, language), journal_url(section, has_page)
    return {"title": title, "from": str(section.first), "to": str(section.last), "text": section.text, "url": url}
