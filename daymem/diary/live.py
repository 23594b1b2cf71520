"""The diary with the dictionary as it is now, so that what was saved is found before the next build."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from daymem.core.errors import DaymemError
from daymem.diary import DeviceDiary
from daymem.diary.reading import published_journal
from daymem.search.shapes import SearchedNote
from daymem.site import paths
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index

if TYPE_CHECKING:
    from daymem.dictionary.entry_files import EntryFiles


class LiveDiary(DeviceDiary):
    """Without `open_entry_files` it has the site's notes, and need not import the dictionary's code."""

    def __init__(
        self, site: Path, open_site: Callable[[], SiteIndex], open_entry_files: "Callable[[], EntryFiles] | None" = None
    ) -> None:
        super().__init__(site, open_site)
        self._open_entry_files = open_entry_files

    def _notes(self, index: SiteIndex) -> list[SearchedNote]:
        if not self._open_entry_files:
            return super()._notes(index)
        from daymem.site.notes import searched_notes

        def has_page(day: str) -> bool:
            return index.has(paths.day_page(day))

        return searched_notes(self._open_entry_files(), has_page, index.settings["language"])

    def journal(self, day: str) -> list[str]:
        """Return what the journal has under this very day, not under its month or year."""
        if not self._open_entry_files:
            with suppress(DaymemError):
                return published_journal(open_index(self.site), day)
            return []
        from daymem.dictionary.journal import read_journal

        when = date.fromisoformat(day)
        sections = read_journal(self._open_entry_files(), when, when)
        return [section.text for section in sections if section.first == section.last]
