"""The tasks and the talk in the store, as far as a model may see them. `site/privacy_filter.py` is for a site."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

from daymem.core import files
from daymem.core.conversations import Conversation, project_ref
from daymem.core.errors import DaymemError
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.private import caught_as, session_key
from daymem.core.text import speaks_chinese
from daymem.site.conversations import with_date
from daymem.site.index_files import open_index
from daymem.site.shapes import DatedConversation, Work
from daymem.site.tasks import Task, find_tasks
from daymem.store.catalog import read_catalog
from daymem.store.cleaning import clean_texts
from daymem.store.entries import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import read_day
from daymem.store.pins import read_closings
from daymem.store.private import read_rules
from daymem.store.tombstones import read_tombstones

DAYS_IN_MEMORY = 40


class StoreChanged(Exception):
    """Something was forgotten or made private while the model worked, so its answer is dropped."""


def session_keys(conversations: Iterable[Conversation]) -> dict[str, str]:
    """Return each session's source by its key. A nameless chat has one key for forgetting and one for private rules."""
    sources = {}
    for conversation in conversations:
        for name in (conversation["session"], caught_as(conversation["session"], conversation["message"])):
            sources[session_key(name)] = conversation["source"]
    return sources


class StoredWork:
    """A snapshot. Call `check_unchanged` before sending anything from it, and before storing the answer."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._stamp = self._withheld_stamp()  # first, so that a change while the rest is read is noticed
        catalog = read_catalog(store)
        self.rules = catalog.rules
        self.work = Work(projects=[], hasWork=False, periods={}, closed=read_closings(store))
        self.conversations: list[DatedConversation] = []  # that are not private
        for day in store.day_stamps("conversations"):
            for conversation in read_conversations(store, day):
                self.work["hasWork"] |= conversation["work"]
                session = caught_as(conversation["session"], conversation["message"])
                if not self.rules.covers(session, "", conversation["source"]):
                    project = catalog.names.shown(project_ref(conversation))
                    self.conversations.append(with_date(conversation, day) | {"project": project})
        self.parts_on = lru_cache(DAYS_IN_MEMORY)(self._read_parts)

    def _withheld_stamp(self) -> str:
        return files.digest(read_tombstones(self.store).shared().to_json(), read_rules(self.store).listed)

    def check_unchanged(self) -> None:
        if self._withheld_stamp() != self._stamp:
            raise StoreChanged

    @cached_property
    def tasks(self) -> list[Task]:
        return find_tasks(conversation for conversation in self.conversations if conversation["work"])

    @cached_property
    def is_chinese(self) -> bool:
        """Whether the diary is in Chinese. A report's lines must be in the language of its headings."""
        if self.store.settings.language != "auto":
            return self.store.settings.language == "zh"
        with suppress(DaymemError):  # before the first build
            return open_index(self.store.site).settings["language"] == "zh"
        return speaks_chinese(talk["title"] for talk in self.conversations if talk["source"] != GIT)

    def sessions_on(self, day: str) -> dict[str, str]:
        """Return the day's sessions and notes that are not private, as `session_keys` does."""
        notes = {}
        for message in read_day(self.store, day).talk:
            if message.is_note and not self.rules.covers_keyed(session_key(message.session), "", message.source):
                notes[session_key(message.session)] = message.source
        return notes | session_keys(conversation for conversation in self.conversations if conversation["date"] == day)

    def _read_parts(self, day: str) -> list[Part]:
        """Return all the day's parts, private ones too: a task takes only those of its own conversations."""
        log = read_day(self.store, day)
        for item in log.everything:
            clean_texts(self.store, item)  # again, for what was stored while redaction was off
        return split_day(log.talk, log.actions)
