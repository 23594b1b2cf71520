"""What only the whole diary can tell: the names of its projects, and which sessions are private.

`cache/catalog.json` keeps the little that this needs of each day, so that only a changed day is read.
"""

from collections import defaultdict
from typing import NamedTuple

from daymem.core import files
from daymem.core.conversations import project_ref
from daymem.core.private import Label, PrivateRules, origins_of
from daymem.core.project_names import ProjectNames, ProjectRef, ShownNames
from daymem.store.conversations import read_conversations
from daymem.store.folder import CATALOG_FILE, Store
from daymem.store.messages import FOLDERS_WITH_HIDDEN, read_day
from daymem.store.private import labels_of, read_rules, rule_changes
from daymem.store.tombstones import read_tombstones


class CatalogDay(NamedTuple):
    stamp: str  # of its files
    projects: list[ProjectRef]
    sessions: list[str]  # their keys, as in `origins`; only while there are private rules
    origins: dict[str, list[str]]  # by session, those that it continues


class Catalog(NamedTuple):
    days: dict[str, CatalogDay]
    names: ProjectNames
    rules: PrivateRules

    @property
    def projects(self) -> list[ProjectRef]:
        """The latest last."""
        return [ref for day in self.days.values() for ref in day.projects]

    def names_on(self, day: str) -> ShownNames:
        return {ref: self.names.shown(ref) for ref in (self.days[day].projects if day in self.days else ())}

    def recipes(self) -> dict[str, str]:
        """By day, a stamp of what it takes from the other days. Its entry and pages depend on that."""
        private = {key for rule in self.rules.active for key in rule.get("sessions", ())}
        recipes = defaultdict(lambda: self.rules.stamp, dict.fromkeys(self.days, self.rules.stamp))
        for day, record in self.days.items():
            if record.projects or private:
                names = list(map(self.names.shown, record.projects))
                recipes[day] += files.digest(names, sorted(private.intersection(record.sessions)), length=6)
        return recipes


def update_catalog(store: Store) -> Catalog:
    """It also saves what the private rules have caught. So call it before a session's labels change."""
    with store.lock():
        saved = files.read_disposable(store.root / CATALOG_FILE)
        catalog, looked_for = _up_to_date(store, saved)
        record = {"lookedFor": looked_for, "days": catalog.days}
        store.commit(rule_changes(catalog.rules.all))
        if catalog.days or saved:
            store.write(CATALOG_FILE, files.utf8(files.compact_json(record)), durable=False)
        return catalog


def read_catalog(store: Store) -> Catalog:
    """The same, with nothing written."""
    return _up_to_date(store, files.read_disposable(store.root / CATALOG_FILE))[0]


def _up_to_date(store: Store, saved: dict[str, object]) -> tuple[Catalog, str]:
    summary_only, talk = read_tombstones(store).summary_only, store.day_stamps(*FOLDERS_WITH_HIDDEN)
    # Where the talk is there, the conversations are made from it, and say nothing more.
    last_copies = {
        day: one for day, one in store.day_stamps("conversations").items() if day in summary_only or day not in talk
    }
    labels: dict[str, set[Label]] = {}
    rules, looked_for = read_rules(store), saved.get("lookedFor")

    def read(day: str, stamp: str) -> CatalogDay:
        log, conversations = read_day(store, day), read_conversations(store, day) if day in last_copies else []
        labels[day] = labels_of(log.everything, conversations) if rules else set()  # a new rule reads all days again
        projects = [one.project_ref for one in sorted(log.everything, key=lambda one: one.time)]
        named = [ref for ref in dict.fromkeys([*map(project_ref, conversations), *projects]) if ref.folder]
        return CatalogDay(
            stamp,
            named,
            sorted({one.session for one in labels[day]}),
            origins_of(log.everything, conversations),
        )

    known, days = _saved_days(saved), {}
    for day in sorted({*talk, *last_copies}):
        stamp = files.digest(talk.get(day), last_copies.get(day), length=8)
        days[day] = known[day] if day in known and known[day].stamp == stamp else read(day, stamp)
    names = ProjectNames([ref for day in days.values() for ref in day.projects], store.settings.project_names)
    rules.catch(set().union(*labels.values()), names)
    # A new rule must see every day. So must one that has caught a new folder, and any rule after a renaming.
    while rules and looked_for != (looked_for := files.digest(rules.stamp, names.table())):
        for day in days.keys() - labels.keys():
            days[day] = read(day, days[day].stamp)
        rules.catch(set().union(*labels.values()), names)
    rules.catch_continuations(day.origins for day in days.values())
    return Catalog(days, names, rules), str(looked_for) if rules else ""


def _saved_days(saved: dict[str, object]) -> dict[str, CatalogDay]:
    rows, days = saved.get("days"), {}
    try:
        for day, (stamp, projects, sessions, origins) in rows.items() if isinstance(rows, dict) else ():
            days[day] = CatalogDay(stamp, [ProjectRef(*one) for one in projects], list(sessions), dict(origins))
    except (TypeError, ValueError):
        return {}
    return days
