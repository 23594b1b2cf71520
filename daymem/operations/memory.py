"""What the tools and the prompt work on: the diary and the dictionary, as this device may see and change them."""

from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core.errors import DaymemError, Phrase
from daymem.diary.live import LiveDiary
from daymem.diary.prompt import PromptSources
from daymem.dictionary.entry_files import EntryFiles, folder_entry_files
from daymem.site import paths
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.index_files import open_index
from daymem.site.privacy_filter import HeadOnly, PrivacyFilteredIndex
from daymem.site.shapes import DictionaryCopy
from daymem.site.writer import known_writer
from daymem.store.folder import Store
from daymem.store.private import read_rules

if TYPE_CHECKING:
    from daymem.store.tombstones import Tombstones


class Memory:
    """One device's view of the memory. It is made for each request, so that a server sees new builds and settings."""

    def __init__(self, store: Store, site: Path, for_person: bool) -> None:
        self.store = store
        self.site = site
        is_own_site = site.resolve() == store.site.resolve()
        if not store.joined and (writer := known_writer(site)):
            is_own_site = writer.store == store.identity.id
        self.is_joined = is_own_site and store.joined  # it sees what it has sent, even before that is merged
        self.is_writer = is_own_site and not self.is_joined  # a device that is neither only reads the site
        self._for_person = for_person
        self._own_rules = [] if for_person else read_rules(store).all

    @cached_property
    def unmerged(self) -> Unmerged:
        """What this device has sent, and the writer has yet to merge."""
        if not self.is_joined:
            return {}
        from daymem.sync.device import unmerged_days

        return unmerged_days(self.store)

    def _open(self, unmerged: Unmerged) -> SiteIndex:
        """Open the site's index. Only the person sees private conversations."""
        whole = open_index(self.site, unmerged)
        return whole if self._for_person else PrivacyFilteredIndex(whole, self._own_rules)

    @cached_property
    def index(self) -> SiteIndex | None:
        """The site's index, or None before the first build: the tools and the prompt start without a site."""
        with suppress(DaymemError):
            return self._open(self.unmerged)
        return None

    @cached_property
    def diary(self) -> LiveDiary:
        has_own_dictionary = (self.is_writer or self.is_joined) and self.store.settings.dictionary
        open_entry_files = (lambda: self.entry_files) if has_own_dictionary else None
        return LiveDiary(self.site, lambda: self._open(self.unmerged), open_entry_files)

    @cached_property
    def today(self) -> date:
        return self.index.today() if not self.is_writer and self.index else self.store.today()

    @cached_property
    def _dictionary_copy(self) -> DictionaryCopy:
        settings = self.store.settings
        empty = DictionaryCopy(defaultSpace=settings.default_space, coreLimit=settings.core_limit, files={})
        folder = SiteFolder(self.site)
        with suppress(DaymemError):
            folder = open_index(self.site)  # which knows whether the copy is of its build
        return folder.read_dictionary() or empty

    @cached_property
    def entry_files(self) -> EntryFiles:
        if self.is_writer:  # the folder itself, not the site's copy, so that a hand edit is recalled at once
            return folder_entry_files(self.store)
        entry_files = EntryFiles(self._dictionary_copy["files"], self._dictionary_copy["defaultSpace"])
        if self.is_joined:
            from daymem.dictionary.editing import apply_to_entry_files
            from daymem.sync.device import unmerged_notes

            for note in unmerged_notes(self.store):
                with suppress(DaymemError):
                    apply_to_entry_files(entry_files, note, self.core_limit, once=True)
        return entry_files

    @cached_property
    def core_limit(self) -> int:
        return self.store.settings.core_limit if self.is_writer else self._dictionary_copy["coreLimit"]

    @cached_property
    def _tombstones(self) -> "Tombstones":
        from daymem.store.tombstones import Tombstones, read_tombstones

        tombstones = read_tombstones(self.store)
        if news := SiteFolder(self.site).read_sync_news():
            tombstones.merge(Tombstones.from_json(news["forgotten"], self.site / paths.SYNC))
        return tombstones

    def may_be_forgotten(self, text: str, start: float, end: float) -> bool:
        """Judge a text from outside the diary, which tells of what was done between two moments."""
        return self._tombstones.reaches_into(start, end) or self._tombstones.holds_phrase(text)

    def prompt_sources(self) -> PromptSources:
        settings = self.store.settings
        entry_files = self.entry_files if settings.dictionary else None
        index = self.index
        if index and self.is_joined:  # unmerged days have no titles or tasks yet
            from daymem.sync.device import may_show_forgotten

            whole = open_index(self.site)
            index = HeadOnly(whole) if may_show_forgotten(self.store, whole) else self._open({})
        return PromptSources(index, entry_files, self.core_limit, settings.language)


def open_memory(store: Store, site: Path | None = None, for_person: bool = False) -> Memory:
    """Open a site, by default the store's own, in the role that this store has for it."""
    return Memory(store, site.expanduser().absolute() if site else store.site, for_person)


def require_writer(store: Store) -> None:
    if store.joined:
        text = Phrase('This device has joined {0}. Do that on the writer, or run `daymem takeover "{0}"`.', store.site)
        raise DaymemError(text)
