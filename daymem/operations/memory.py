"""What the tools and the prompt work on: the diary and the dictionary, as this device may see and change them."""

from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path

from daymem.core.errors import DaymemError, Phrase
from daymem.diary.live import LiveDiary
from daymem.diary.prompt import PromptSources
from daymem.dictionary.entry_files import EntryFiles, folder_entry_files
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.index_files import open_index
from daymem.site.privacy_filter import HeadOnly, PrivacyFilteredIndex
from daymem.site.shapes import DictionaryCopy
from daymem.site.writer import known_writer
from daymem.store.folder import Store
from daymem.store.private import read_rules


class Memory:
    """One device's view of the memory. It is made for each request, so that a server sees new builds and settings."""

    def __init__(self, store: Store, site: Path, for_person: bool) -> None:
        self.store = store
        self.site = site
        self._for_person = for_person
        self._own_rules = [] if for_person else read_rules(store).all

    def _open(self, unmerged: Unmerged) -> SiteIndex:
        """Open the site's index. Only the person sees private conversations."""
        whole = open_index(self.site, unmerged)
        return whole if self._for_person else PrivacyFilteredIndex(whole, self._own_rules)

    @cached_property
    def unmerged(self) -> Unmerged:
        return {}

    @cached_property
    def index(self) -> SiteIndex | None:
        """The site's index, or None before the first build: the tools and the prompt start without a site."""
        with suppress(DaymemError):
            return self._open(self.unmerged)
        return None

    @cached_property
    def diary(self) -> LiveDiary:
        open_entry_files = (lambda: self.entry_files) if self.store.settings.dictionary else None
        return LiveDiary(self.site, lambda: self._open(self.unmerged), open_entry_files)

    @cached_property
    def today(self) -> date:
        return self.index.today() if self.index else self.store.today()

    @cached_property
    def _dictionary_copy(self) -> DictionaryCopy:
        settings = self.store.settings
        empty = DictionaryCopy(defaultSpace=settings.default_space, coreLimit=settings.core_limit, files={})
        return SiteFolder(self.site).read_dictionary() or empty

    @cached_property
    def entry_files(self) -> EntryFiles:
        return EntryFiles(self._dictionary_copy["files"], self._dictionary_copy["defaultSpace"])

    @cached_property
    def core_limit(self) -> int:
        return self._dictionary_copy["coreLimit"]

    def _index_for_prompt(self) -> SiteIndex | None:
        return self.index

    def prompt_sources(self) -> PromptSources:
        settings = self.store.settings
        entry_files = self.entry_files if settings.dictionary else None
        return PromptSources(self._index_for_prompt(), entry_files, self.core_limit, settings.language)


class Reader(Memory):
    """A device that only reads the site."""

    @cached_property
    def diary(self) -> LiveDiary:
        return LiveDiary(self.site, lambda: self._open({}))


class JoinedDevice(Memory):
    """A device that sends its chats and changes to the writer, and sees them itself until they are merged."""

    @cached_property
    def unmerged(self) -> Unmerged:
        from daymem.sync.device import unmerged_days

        return unmerged_days(self.store)

    def _index_for_prompt(self) -> SiteIndex | None:
        """Unmerged days are left out, so that the text is the same on every device."""
        from daymem.sync.device import may_show_forgotten

        if self.index is None:
            return None
        whole = open_index(self.site)
        return HeadOnly(whole) if may_show_forgotten(self.store, whole) else self._open({})

    @cached_property
    def entry_files(self) -> EntryFiles:
        from daymem.dictionary.changes import apply_to_entry_files
        from daymem.sync.device import unmerged_notes

        entry_files = EntryFiles(self._dictionary_copy["files"], self._dictionary_copy["defaultSpace"])
        for note in unmerged_notes(self.store):
            with suppress(DaymemError):
                apply_to_entry_files(entry_files, note, self.core_limit, once=True)
        return entry_files


class Writer(Memory):
    """The device whose store the site is built from."""

    @cached_property
    def today(self) -> date:
        return self.store.today()

    @cached_property
    def entry_files(self) -> EntryFiles:
        """The dictionary's own folder, not the site's copy, so that a hand edit is recalled at once."""
        return folder_entry_files(self.store)

    @cached_property
    def core_limit(self) -> int:
        return self.store.settings.core_limit


def open_memory(store: Store, site: Path | None = None, for_person: bool = False) -> Memory:
    """Open a site, by default the store's own, in the role that this store has for it."""
    site = site.expanduser().absolute() if site else store.site
    is_own_site = site.resolve() == store.site.resolve()
    if not store.joined and (writer := known_writer(site)):
        is_own_site = writer.store == store.identity.id
    if not is_own_site:
        return Reader(store, site, for_person)
    if store.joined:
        return JoinedDevice(store, site, for_person)
    return Writer(store, site, for_person)


def require_writer(store: Store) -> None:
    if store.joined:
        raise DaymemError(
            Phrase('This device has joined {0}. Do that on the writer, or run `daymem takeover "{0}"`.', store.site)
        )
