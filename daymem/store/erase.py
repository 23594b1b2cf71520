"""Applies tombstones to a whole store: first as a plan that can be shown, then in one commit."""

import json
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.day_entry import DayEntry
from daymem.core.errors import BadInput
from daymem.core.periods import periods_of
from daymem.core.private import Rule, key_of_rule
from daymem.core.shapes import MessageOrAction
from daymem.store import pins
from daymem.store.apply_tombstones import (
    DayRecord,
    DayRemoval,
    IsForgotten,
    apply_tombstones,
    days_around,
    located,
    texts_in,
)
from daymem.store.cache import remove_forgotten
from daymem.store.captions import caption_changes, read_captions
from daymem.store.catalog import update_catalog
from daymem.store.conversations import conversation_changes, read_conversations
from daymem.store.entries import entry_changes, entry_paths, read_entry, unknown_keys
from daymem.store.folder import PROMPT_FILE, SUFFIXES, Store
from daymem.store.messages import read_day, remove_empty_media_folders, unused_pictures
from daymem.store.periods import period_path, period_stamps
from daymem.store.private import read_rules, rule_changes
from daymem.store.reports import report_removals
from daymem.store.tombstones import GAP, Tombstones, read_tombstones


def read_record(store: Store, day: str, tombstones: Tombstones) -> DayRecord:
    """What cannot be read is left out, and named in the log's problems."""
    record = DayRecord(read_day(store, day), None, read_conversations(store, day), {}, day in tombstones.summary_only)
    try:
        record.entry = read_entry(store, day)
    except BadInput as error:
        record.log.problems.append(str(error))
    try:
        record.captions = read_captions(store, day)
    except BadInput as error:
        record.log.problems.append(str(error))
    return record


def is_in_bytes(raw: bytes, is_forgotten: IsForgotten) -> bool:
    """Also where JSON's escapes hide it."""
    with suppress(ValueError, RecursionError):
        return any(map(is_forgotten, texts_in(json.loads(raw))))
    return is_forgotten(raw.decode("utf-8", "replace"))


class ProposalSieve:
    """Tells which of a store's proposals rest on something forgotten."""

    def __init__(self, news: Tombstones, whole_days: set[str]) -> None:
        self._news, self._whole_days = news, whole_days
        self._days: dict[str, IsForgotten] = {}  # those that lost talk

    def add_day(self, day: str, removal: DayRemoval) -> None:
        if removal.lost_talk:
            self._days[day] = removal.is_forgotten

    def catches(self, proposal: pins.Proposal) -> bool:
        day = str(proposal.get("date"))
        is_forgotten = self._days.get(day, self._news.holds_phrase)
        days = {day, *texts_in(proposal.get("days"))}
        # It may say the same in other words.
        is_distilled = proposal.get("by") == "distiller" and not days.isdisjoint(self._days)
        details = texts_in([proposal.get("action"), proposal.get("project")])
        texts = [proposal["text"], str(proposal.get("reason", "")), *details]
        return bool(days & self._whole_days) or is_distilled or any(map(is_forgotten, texts))


class Erasure:
    """What goes from a store that hears of these tombstones. Making it changes nothing."""

    def __init__(self, store: Store, arrived: Tombstones, is_shown: bool = False) -> None:
        """`is_shown` says that the person has asked for it here, and sees the plan."""
        self.store, self.tombstones, self._is_shown = store, read_tombstones(store), is_shown
        self.news = arrived.unknown_to(self.tombstones)
        if is_shown:
            self.news.spans = arrived.spans
            self.tombstones.spans += arrived.spans
        self.going: list[MessageOrAction] = []
        self.days: set[str] = set()
        self.edits: dict[str, tuple[DayEntry, DayEntry | None]] = {}  # the person's own, before and after
        self.proposals = 0
        self._sessions: set[str] = set()  # that lose something
        self.changes: dict[str, bytes | None] = {}
        self._whole_days = self.news.whole_days(store.settings.clock)
        self._sieve = ProposalSieve(self.news, self._whole_days)
        self.tombstones.merge(self.news)
        if self.news.forgets_anything:
            days = store.day_stamps(*SUFFIXES)
            self.news = located(self.news, (read_record(store, day, self.tombstones) for day in days))
            for day in days:
                self._plan_day(read_record(store, day, self.tombstones))
            self._plan_proposals()
            self._remove_holders([period_path(period) for period in period_stamps(store)], self.news.holds_phrase)
            self.changes |= report_removals(store, self._sessions, self.news.holds_phrase)

    def carry_out(self) -> None:
        """The prompt text goes too, in case its refresh does not follow."""
        if read_rules(self.store):
            update_catalog(self.store)  # so that the rules have caught their sessions while those have their labels
        rules = rule_changes(_rule_without_phrases(one, self.news) for one in read_rules(self.store).all)
        remove_forgotten(self.store.root, self.days, lambda result: is_in_bytes(result, self.news.holds_phrase))
        self.store.commit(self.changes | self.tombstones.changes() | rules | {PROMPT_FILE: None})
        remove_empty_media_folders(self.store)

    def _plan_day(self, record: DayRecord) -> None:
        day, planned = record.log.day, len(self.changes)
        nearby = (read_day(self.store, other) for other in days_around(day))
        removal = apply_tombstones(record, self.news, self.store.settings.clock, self._is_shown, nearby)
        left = removal.left
        self._sieve.add_day(day, removal)
        self.going += removal.going
        self._sessions |= removal.sessions
        left.log.foreign = self._foreign_lines_left(record)
        if left.log != record.log:
            self.changes |= left.log.changes(record.log.in_progress) | unused_pictures(self.store, record.log, left.log)
        if left.captions != record.captions:
            self.changes |= caption_changes(self.store, day, left.captions)
        if left.conversations != record.conversations:
            self.changes |= conversation_changes(day, left.conversations)
        self._plan_entry(record, removal)
        if len(self.changes) > planned:
            self.days.add(day)
            self.changes |= dict.fromkeys(map(period_path, periods_of(day)))
            if left.log.is_empty and left.entry is None:
                self.tombstones.emptied.add(day)

    def _foreign_lines_left(self, record: DayRecord) -> dict[str, list[bytes]]:
        if record.log.day in self._whole_days:
            return {}
        return {
            folder: [line for line in lines if not is_in_bytes(line, self.news.holds_phrase)]
            for folder, lines in record.log.foreign.items()
        }

    def _plan_entry(self, record: DayRecord, removal: DayRemoval) -> None:
        day, before, after = record.log.day, record.entry, removal.left.entry
        names = entry_paths(day)
        if before is None:  # if its files are there, they are broken, and can only go whole
            held = [name for name in names if (self.store.root / name).is_file()]
            if day in self._whole_days:
                self.changes |= dict.fromkeys(held)
            elif removal.lost_talk and names.level1 in held:
                self.changes[names.level1] = None
            self._remove_holders(held, removal.is_forgotten)
            return
        unknown = unknown_keys(self.store, day)
        keep_unknown = not any(map(removal.is_forgotten, texts_in(unknown)))
        if after == before and keep_unknown:
            return
        self.changes |= entry_changes(self.store, day, after, keep_unknown) if after else dict.fromkeys(names)
        if edits := before.edits_alone():
            self.edits[day] = edits, after.edits_alone() if after else None

    def _remove_holders(self, names: list[str], is_forgotten: IsForgotten) -> None:
        """A file in another encoding cannot be checked, so it stays, and `forget` names it."""
        for name in names:
            path = self.store.root / name
            if path.is_file() and _is_text(path) and is_in_bytes(path.read_bytes(), is_forgotten):
                self.changes[name] = None

    def _plan_proposals(self) -> None:
        """An ignored one keeps its id, and so stays ignored."""
        proposals = pins.proposals(self.store)
        for item in proposals.items:
            if item["text"] and self._sieve.catches(item):
                proposals.remove(item)
                if item.get("status") == "ignored":
                    proposals.add({"id": item["id"], "text": "", "reason": "", "status": "ignored"})
                self.proposals += 1
        if self.proposals:
            self.changes |= proposals.changes()


def _rule_without_phrases(rule: Rule, news: Tombstones) -> Rule:
    """It goes on meaning the same, by its key."""
    value = (news.path_without_phrases(rule["value"]) or GAP) if rule["kind"] == "project" else rule["value"]
    return rule if value == rule["value"] else rule | {"value": value, "key": key_of_rule(rule)}


def _is_text(path: Path) -> bool:
    try:
        files.read_text(path)
    except BadInput:
        return False
    return True


def adopt_tombstones(store: Store, arrived: Tombstones) -> Erasure:
    """Forget here what was forgotten elsewhere."""
    with store.lock():
        erasure = Erasure(store, arrived)
        if erasure.news.to_json():
            erasure.carry_out()
    return erasure
