"""A site as agents, reports and exports see it: without private conversations, or what was written with them.

The writer marks those in every file. But a rule may be newer than a file: it was made on this device, or the file has
yet to arrive. So the rules are applied here too, and what they catch unmarked withholds its day's whole entry.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby

from daymem.core.conversations import Conversation, conversation_key, conversation_projects
from daymem.core.day_entry import ENTRY_FIELDS
from daymem.core.private import PrivateRules, Rule, label_of_conversation, origins_of
from daymem.core.project_names import ProjectNames, ProjectRef
from daymem.core.shapes import ActionRecord
from daymem.core.writings import WrittenReport, without_private
from daymem.search.shapes import Postings, Unit
from daymem.site.conversations import named_folders
from daymem.site.day import public_title
from daymem.site.index import SiteIndex
from daymem.site.shapes import (
    Card,
    DatedConversation,
    PublishedDay,
    PublishedMessage,
    PublishedThread,
    SiteHead,
    Work,
)

OfASession = PublishedMessage | ActionRecord | Conversation


class PrivacyFilteredIndex(SiteIndex):
    def __init__(self, whole: SiteIndex, own_rules: Iterable[Rule] = ()) -> None:
        self._whole = whole
        super().__init__(whole.site, whole.unmerged)
        self.faults = whole.faults
        published = whole.settings.get("private", [])
        self._rules = PrivateRules([*published, *own_rules])
        self._has_unpublished_rules = any(rule not in published for rule in self._rules.active)
        if self._has_unpublished_rules:
            catch_in_site(self._rules, whole)

    def _read_head(self) -> SiteHead:
        return self._whole.head

    def _covers(self, one: OfASession) -> bool:
        return self._rules.covers(one["session"], one.get("project", ""), one.get("source", ""))

    def _covers_unit(self, unit: Unit) -> bool:
        return self._rules.covers_keyed(unit.session, unit.project, unit.source)

    @cached_property
    def _unmarked_days(self) -> set[str]:
        """With their neighbours, whose entry may be from before a change of the clock moved the talk."""
        days = {unit.day for unit in self._whole.units if not unit.private and self._covers_unit(unit)}
        return {str(date.fromisoformat(day) + timedelta(step)) for day in days for step in (-1, 0, 1)}

    @cached_property
    def _shown_units(self) -> dict[int, Unit]:
        """By their number in the whole index. A place counts the sections that are left of the day."""
        shown: dict[int, Unit] = {}
        for _, of_day in groupby(enumerate(self._whole.units), key=lambda pair: pair[1].day):
            *sessions, entry = of_day
            left = [(number, unit) for number, unit in sessions if not (unit.private or self._covers_unit(unit))]
            if len(left) == len(sessions):
                shown.update([*sessions, entry])
            elif left:
                shown.update((number, unit._replace(place=at)) for at, (number, unit) in enumerate([*left, entry]))
        return shown

    @cached_property
    def units(self) -> list[Unit]:
        return list(self._shown_units.values())

    @cached_property
    def _numbers(self) -> dict[int, int]:
        """From the whole index to this one, for the units whose words may be searched."""
        return {
            number: own
            for own, (number, unit) in enumerate(self._shown_units.items())
            if unit.session or not (unit.private or unit.day in self._unmarked_days)
        }

    def expect(self, texts: Iterable[str]) -> None:
        self._whole.expect(texts)

    def lookup(self, text: str, prefix: bool = False) -> Postings:
        found = self._whole.lookup(text, prefix)
        return {self._numbers[number]: count for number, count in found.items() if number in self._numbers}

    def words_starting(self, letter: str) -> set[str]:
        return self._whole.words_starting(letter)

    @cached_property
    def cards(self) -> dict[str, Card]:
        shown, cards = {unit.day for unit in self.units}, {}
        for day, card in self._whole.cards.items():
            title = "" if day in self._unmarked_days else card.get("publicTitle", card["title"])
            if day in shown:
                cards[day] = card | {"title": title}
        return cards

    def load_day(self, day: str) -> PublishedDay | None:
        if day not in self._days:
            whole = self._whole.load_day(day)
            self._days[day] = whole and self._filtered(whole)
        return self._days[day]

    def read_day(self, day: str) -> PublishedDay | None:
        whole = self._whole.read_day(day)
        return whole and self._filtered(whole)

    def _filtered(self, whole: PublishedDay) -> PublishedDay | None:
        parts: list[OfASession] = [*whole["messages"], *whole.get("actions", ()), *whole.get("conversations", ())]
        marked = set(whole.get("private", ()))
        private = marked | {one["session"] for one in parts if self._covers(one)}
        if private and all(one["session"] in private for one in parts):
            return None
        is_unmarked = private - marked or (self._rules and whole["date"] in self._unmarked_days)
        return without_sessions(whole, private, ENTRY_FIELDS if is_unmarked else whole.get("withheld", ()))

    def read_conversations(self, months: Iterable[str], first: str = "", last: str = "9") -> list[DatedConversation]:
        found = self._whole.read_conversations(months, first, last)
        return [one for one in found if not one.get("private") and not self._covers(one)]

    def read_work(self) -> Work | None:
        work = self._whole.read_work()
        if work is None:
            return None
        shown = {unit.project.casefold() for unit in self.units}
        work["projects"] = [one for one in work["projects"] if one["name"].casefold() in shown]
        work["projects"] = [one for one in work["projects"] if not one.get("private")]
        work["folders"] = [row for row in named_folders(work) if row.name.casefold() in shown]
        if self._has_unpublished_rules:
            work["periods"] = {}
        return work

    def read_written(self, name: str) -> WrittenReport:
        return without_private(self._whole.read_written(name), self._rules)

    def read_threads(self) -> list[PublishedThread]:
        threads = [] if self._has_unpublished_rules else self._whole.read_threads()
        if not self._rules:
            return threads
        projects = {unit.project.casefold() for unit in self._whole.units}
        projects -= {unit.project.casefold() for unit in self.units}
        return [
            thread | {"days": [day for day in thread["days"] if day in self.cards]}
            for thread in threads
            if thread["name"].casefold() not in projects
        ]


def catch_in_site(rules: PrivateRules, whole: SiteIndex) -> None:
    """What the writer will do once it has these rules."""
    conversations = whole.conversations()
    table = named_folders(whole.read_work())
    renamings = tuple(f"{row.folder}={row.name}" for row in table)
    names = ProjectNames([ProjectRef(row.folder, row.repository) for row in table], renamings)
    rules.catch(set(map(label_of_conversation, conversations)), names)
    rules.catch_continuations([origins_of((), conversations)])


def with_privacy_filter(whole: SiteIndex, own_rules: Collection[Rule] = ()) -> SiteIndex:
    """Most diaries have nothing private, and a search need not pay for the curtain then."""
    has_rules = bool(own_rules or whole.settings.get("private"))
    return PrivacyFilteredIndex(whole, own_rules) if has_rules or any(unit.private for unit in whole.units) else whole


def without_sessions(whole: PublishedDay, sessions: Collection[str], withheld: Collection[str]) -> PublishedDay:
    """And without these fields of its entry."""
    day = whole.copy()
    day.pop("private", None)
    day.pop("withheld", None)
    day.pop("departed", None)
    if sessions:
        day["messages"] = [one for one in whole["messages"] if one["session"] not in sessions]
        day["actions"] = [one for one in whole.get("actions", ()) if one["session"] not in sessions]
        day["conversations"] = [one for one in whole.get("conversations", ()) if one["session"] not in sessions]
    if "title" in withheld:
        day["title"] = public_title(day, sessions)
    if "summary" in withheld:
        day["summary"] = ""
    if "events" in withheld:
        day["events"] = []
    for name in ("keywords", "entities", "aliases"):
        if name in withheld:
            day[name] = []
    return day


class HeadOnly(PrivacyFilteredIndex):
    """The settings and pins, and no day."""

    def _covers(self, one: OfASession) -> bool:
        return True

    @cached_property
    def _shown_units(self) -> dict[int, Unit]:
        return {}

    def read_work(self) -> Work | None:
        return None

    def read_threads(self) -> list[PublishedThread]:
        return []


def only_conversations(whole: PublishedDay, is_wanted: Callable[[Conversation], bool]) -> PublishedDay | None:
    """A day cut down to some conversations. Its entry, which tells of the others too, is left out."""
    conversations = list(filter(is_wanted, whole.get("conversations", ())))
    wanted = set(map(conversation_key, conversations))
    project_of = conversation_projects(whole.get("conversations", ()))

    def is_in_one(one: PublishedMessage | ActionRecord) -> bool:
        return (one["session"], project_of(one["session"], one.get("project", ""))) in wanted

    day = whole.copy()
    day["messages"], day["conversations"] = list(filter(is_in_one, whole["messages"])), conversations
    day["actions"] = list(filter(is_in_one, whole.get("actions", ())))
    return without_sessions(day, (), ENTRY_FIELDS) if wanted else None


def only_project(whole: PublishedDay, folded_name: str) -> PublishedDay | None:
    return only_conversations(whole, lambda one: one["project"].casefold() == folded_name)
