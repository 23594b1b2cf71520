"""What only the whole diary can tell: the names of its projects, and which sessions are private.

The cache keeps the little that this needs of each day, so that only a changed day is read.
"""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from daymem.core import files
from daymem.core.conversations import project_ref
from daymem.core.private import Label, PrivateRules, origins_of
from daymem.core.project_names import ProjectNames, ProjectRef, ShownNames
from daymem.store.cache import Step
from daymem.store.conversations import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS_WITH_HIDDEN, read_day
from daymem.store.private import labels_of, read_rules, rule_changes
from daymem.store.tombstones import read_tombstones


class CatalogDay(msgspec.Struct, array_like=True):
    projects: list[ProjectRef]
    sessions: list[str]  # their keys, as in `origins`; only while there are private rules
    origins: dict[str, list[str]]  # by session, those that it continues


CATALOG_DAYS = Step("catalog", CatalogDay, holds="names")
# Its inputs are the private rules and the projects' names, as they were when the rules had last seen every day.
RULES_APPLIED = Step("private rules", bool, holds="hashes")


class Catalog(NamedTuple):
    days: dict[str, CatalogDay]
    names: ProjectNames
    rules: PrivateRules

    @property
    def projects(self) -> list[ProjectRef]:
        """The latest last."""
        return _projects_of(self.days)

    def names_on(self, day: str) -> ShownNames:
        if day not in self.days:
            return {}
        return {project: self.names.shown(project) for project in self.days[day].projects}

    def recipes(self) -> dict[str, str]:
        """By day, a hash of what it takes from the other days. Its entry and pages depend on that."""
        private: set[str] = set()
        for rule in self.rules.active:
            private.update(rule.get("sessions", ()))
        of_rules = self.rules.stamp
        recipes: defaultdict[str, str] = defaultdict(lambda: of_rules)
        for day, record in self.days.items():
            if record.projects or private:
                names = list(map(self.names.shown, record.projects))
                recipes[day] += files.digest(names, sorted(private.intersection(record.sessions)), length=6)
        return recipes


def update_catalog(store: Store) -> Catalog:
    """Read the catalog, and save what the private rules have caught. Call it before a session's labels change."""
    with store.lock():
        reader = _CatalogReader(store)
        catalog = reader.read()
        store.commit(rule_changes(catalog.rules.all))
        reader.cached_days.save()
        reader.rules_applied.save()
        return catalog


def read_catalog(store: Store) -> Catalog:
    """Read the catalog without writing anything."""
    return _CatalogReader(store).read()


def _projects_of(days: dict[str, CatalogDay]) -> list[ProjectRef]:
    projects = []
    for day in days.values():
        projects += day.projects
    return projects


class _CatalogReader:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.rules = read_rules(store)
        self.cached_days = CATALOG_DAYS.open(store.root)
        self.rules_applied = RULES_APPLIED.open(store.root)
        self.inputs = store.day_stamps(*FOLDERS_WITH_HIDDEN)
        self.labels: dict[str, set[Label]] = {}  # of the days that were read just now
        # Conversations are made from the talk, so they say something new only where that is gone.
        self.days_without_talk = set()
        summary_only = read_tombstones(store).summary_only
        for day, stamp in store.day_stamps("conversations").items():
            if day in summary_only or day not in self.inputs:
                self.days_without_talk.add(day)
                self.inputs[day] = self.inputs.get(day, "") + stamp

    def read(self) -> Catalog:
        days = {}
        for day, inputs in sorted(self.inputs.items()):
            days[day] = self.cached_days.get(day, inputs) or self._read_day(day)
        self.cached_days.drop_unused()
        names = ProjectNames(_projects_of(days), self.store.settings.project_names)
        if self.rules:
            self._apply_rules(days, names)
        else:
            self.rules_applied.drop("")
        return Catalog(days, names, self.rules)

    def _apply_rules(self, days: dict[str, CatalogDay], names: ProjectNames) -> None:
        """A new rule must see every day. So must one that has caught a new folder, and any rule after a renaming."""
        self.rules.catch(set().union(*self.labels.values()), names)
        while not self.rules_applied.get("", inputs := files.digest(self.rules.stamp, names.table())):
            self.rules_applied.put("", inputs, True)
            for day in days.keys() - self.labels.keys():
                days[day] = self._read_day(day)
            self.rules.catch(set().union(*self.labels.values()), names)
        self.rules.catch_continuations(day.origins for day in days.values())

    def _read_day(self, day: str) -> CatalogDay:
        items = read_day(self.store, day).everything
        conversations = read_conversations(self.store, day) if day in self.days_without_talk else []
        self.labels[day] = labels_of(items, conversations) if self.rules else set()
        projects = list(map(project_ref, conversations))
        projects += [item.project_ref for item in sorted(items, key=lambda item: item.time)]
        record = CatalogDay(
            projects=[project for project in dict.fromkeys(projects) if project.folder],
            sessions=sorted({label.session for label in self.labels[day]}),
            origins=origins_of(items, conversations),
        )
        self.cached_days.put(day, self.inputs[day], record)
        return record
