"""Taking another store's days into this one. Nothing is lost, and what either has forgotten stays forgotten."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from daymem.core.conversations import Conversation, all_of, conversation_key
from daymem.core.day_entry import DayEntry
from daymem.core.days import is_day
from daymem.core.errors import BadInput, DaymemError
from daymem.core.exclusion import Exclusion
from daymem.core.periods import is_period, periods_of
from daymem.core.pictures import picture_id
from daymem.core.private import Label, Rule, origins_of, session_key
from daymem.core.project_names import ProjectNames
from daymem.core.shapes import Caption, Message
from daymem.core.writings import WrittenReport
from daymem.dictionary.document import Document
from daymem.dictionary.entry_files import CORE, ENTRIES, OWN_FILE, SPACE_FILE, EntryFiles, file_name, folder_entry_files
from daymem.dictionary.journal import read_journal, write_journal
from daymem.dictionary.saving import absorb
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.site.shapes import PublishedPin
from daymem.store import pins
from daymem.store.apply_tombstones import DayRecord, apply_tombstones, located
from daymem.store.arrivals import Arrival
from daymem.store.captions import read_captions, set_caption
from daymem.store.catalog import update_catalog
from daymem.store.conversations import conversation_changes, holds_talk_of, read_conversations
from daymem.store.entries import entry_changes, read_entry
from daymem.store.erase import ProposalSieve, adopt_tombstones
from daymem.store.filing import file_by_date
from daymem.store.folder import Store
from daymem.store.messages import DayLog
from daymem.store.periods import period_changes, period_stamps
from daymem.store.private import adopt_rules, labels_of, private_sessions, read_rules
from daymem.store.reports import may_tell_of, read_written, report_changes
from daymem.store.tombstones import Tombstones, read_tombstones
from daymem.sync.writer import stored_pictures


class Adoption:
    def __init__(
        self, store: Store, origin: Path, theirs: Tombstones, rules: Iterable[Rule], heard: bool, is_store: bool
    ) -> None:
        """Unless `heard`, their days may be older than their tombstones. A store keeps what is not taken from it."""
        self.store, self.origin, self._is_store = store, origin, is_store
        self.settings: list[str] = []  # the names of those that have come along
        self.excluded = 0  # messages of this store that they now keep out of the diary
        self.conflicts: list[str] = []  # days
        self.left_out: list[str] = []  # the days whose hand edit may tell of something forgotten
        self._spoilt: set[str] = set()  # periods that may tell of something forgotten or private
        self._spoilt_sessions: set[str] = set()  # with something that is forgotten or excluded here
        self._going: dict[str, DayLog] = {}  # what is forgotten here of each of their days
        file_by_date(store)
        adopt_rules(store, rules)
        erasure = adopt_tombstones(store, theirs)
        self.heard_news = bool(erasure.news.to_json())
        self.forgotten = sum(isinstance(one, Message) for one in erasure.going)
        self.news = read_tombstones(store).unknown_to(theirs if heard else Tombstones())
        self.sieve = ProposalSieve(self.news, read_tombstones(store).whole_days(store.settings.clock))
        self.intake = Intake(store)
        if not is_store:  # a site is about to be written anew, and `exclude` removes nothing that a diary holds
            self.intake.exclusion = Exclusion(())
        self._rules = read_rules(store)

    def look_ahead(self, theirs: Iterable[DayRecord]) -> None:
        """At all their days, for what the forgetting and the private rules need to know of the others."""
        labels: set[Label] = set()
        origins = []
        for record in theirs if self._rules or self.news.forgets_anything else ():
            self.news = located(self.news, [record])
            self._going[record.log.day] = record.log.only(self.news.covers)
            labels |= labels_of(record.log.everything, record.conversations) if self._rules else set()
            origins.append(origins_of(record.log.everything, record.conversations))
        if self._rules:
            projects = [*update_catalog(self.store).projects, *sorted({one.project for one in labels})]
            self._rules = read_rules(self.store)
            self._rules.catch(labels, ProjectNames(projects, self.store.settings.project_names))
            self._rules.catch_continuations(origins)
            adopt_rules(self.store, self._rules.all)

    def take_day(self, whole: DayRecord, prefer_theirs: bool = False) -> None:
        day = whole.log.day
        removal = apply_tombstones(whole, self.news, self.store.settings.clock, self._is_store, self._going.values())
        self.sieve.add_day(day, removal)
        theirs = removal.left
        kept_out = self._take_level_3(theirs)
        excluded = filter(self.intake.exclusion.covers, whole.log.everything)
        self._spoilt_sessions |= removal.sessions | {one.session for one in excluded}
        if theirs.entry:  # this store's clock may put some of their talk on another day
            moved = {one.session for one in theirs.log.everything if one.day != day}
            theirs.entry = theirs.entry.after_departure(frozenset(map(session_key, moved)))
        if kept_out and not theirs.summary_only:  # what a distiller wrote tells of that too
            theirs.entry, theirs.conversations = theirs.entry and theirs.entry.edits_alone(), []
        if removal.lost_talk and theirs.entry and theirs.entry.frozen:  # nobody here has been shown it
            self.left_out.append(day)
            theirs.entry = None
        private = private_sessions(self._rules, whole.log, whole.conversations)
        is_told_with_private = any(not whole.entry or session_key(one) not in whole.entry.without for one in private)
        if theirs != whole or is_told_with_private:
            self._spoilt.update(periods_of(day))
        if theirs.is_last_copy and not self._has_the_talk_of(theirs):
            self._inherit(theirs)
            return
        if theirs.entry and (theirs.entry.by != "offline" or theirs.entry.edited):
            self._take_entry(day, theirs.entry, prefer_theirs)
        if not is_told_with_private and day not in self.intake.tombstones.summary_only:
            self._take_gists(day, [one for one in theirs.conversations if one["by"] == "model"])

    def _take_level_3(self, theirs: DayRecord) -> bool:
        """Returns whether this store excludes some of it."""
        day = theirs.log.day
        holders = {picture_id(name): message for message in theirs.log.messages for name in message.images}
        is_excluded = any(map(self.intake.exclusion.covers, theirs.log.talk))
        for one in replace(theirs.log, hidden_actions=[]).everything:
            pictures = stored_pictures(self.origin / "media" / day, one)
            self.intake.admit(Arrival(one, copy=True, from_store=True), pictures, Reporter(self.origin), day)
        for message in theirs.log.hidden:
            self.intake.hide(message.id, message.time, message.reader)
        self.intake.flush()
        for picture, caption in theirs.captions.items():
            if (holder := holders.get(picture)) and not self.intake.tombstones.covers(holder):
                self._take_caption(holder.day, picture, caption)
        return is_excluded

    def _has_the_talk_of(self, theirs: DayRecord) -> bool:
        """Whether this store holds the first and the last moment of each of their conversations."""
        if not theirs.conversations:
            return not theirs.summary_only  # or there is no telling
        return holds_talk_of(self.store, theirs.log.day, theirs.conversations)

    def _inherit(self, theirs: DayRecord) -> None:
        """All that is left of their day joins ours, which can then no longer be made again either."""
        day, tombstones = theirs.log.day, read_tombstones(self.store)
        if theirs.entry is None and not theirs.conversations:
            return
        ours, conversations = self._own_entry(day), read_conversations(self.store, day)
        entry = _both(ours, theirs.entry) if ours and theirs.entry else ours or theirs.entry
        if ours and entry != ours and ours.frozen and theirs.entry and theirs.entry.frozen:
            self.conflicts.append(day)
        if day not in tombstones.expired:
            tombstones.inherited.add(day)
        self.intake.tombstones.inherited = tombstones.inherited
        changes = conversation_changes(day, all_of(conversations, theirs.conversations)) | tombstones.changes()
        self.store.commit(changes | (entry_changes(self.store, day, entry) if entry and entry != ours else {}))

    def _take_gists(self, day: str, theirs: list[Conversation]) -> None:
        ours = read_conversations(self.store, day)
        kept = {conversation_key(one): one for one in [*ours, *theirs, *(one for one in ours if one["by"] == "model")]}
        self.store.commit(conversation_changes(day, sorted(kept.values(), key=lambda one: one["start"])))

    def take_periods(self, texts: dict[str, str]) -> None:
        """After the days, since a period with something forgotten in it is written anew."""
        unwanted = self._spoilt | period_stamps(self.store).keys()
        for period, text in texts.items():
            if is_period(period) and period not in unwanted and not self.news.holds_phrase(text):
                self.store.commit(period_changes(period, self.store.clean(text)))

    def take_report(self, name: str, theirs: WrittenReport) -> None:
        """After the days too. What this store has written of a project stays."""
        taken = {
            project: writing | {"lines": [line | {"text": self.store.clean(line["text"])} for line in writing["lines"]]}
            for project, writing in theirs.items()
            if not may_tell_of(writing, self._spoilt_sessions, self.news.holds_phrase)
        }
        self.store.commit(report_changes(name, taken | read_written(self.store, name)))

    def _take_caption(self, day: str, picture: str, theirs: Caption) -> None:
        ours = read_captions(self.store, day).get(picture)
        if ours and theirs.by != "user":
            return
        if ours and ours.by == "user":
            theirs = ours if theirs.text in ours.text else Caption(f"{ours.text} / {theirs.text}", "user")
        set_caption(self.store, day, picture, theirs)

    def _own_entry(self, day: str) -> DayEntry | None:
        try:
            return read_entry(self.store, day)
        except BadInput as error:
            raise DaymemError(f"{error} Then run the command again.") from None

    def _take_entry(self, day: str, theirs: DayEntry, prefer_theirs: bool) -> None:
        ours = self._own_entry(day)
        if not ours:
            taken = theirs
        elif _clash(ours, theirs):
            taken = _both(theirs, ours) if prefer_theirs else _both(ours, theirs)
            self.conflicts += [day] if taken != ours else []
        elif day in self.intake.tombstones.summary_only:  # ours tells of more than theirs can
            taken = _both(ours, theirs)
        else:
            taken = theirs.with_edits_of(ours) if theirs.outranks(ours) else ours.with_edits_of(theirs)
        if taken != ours:
            self.store.commit(entry_changes(self.store, day, taken))

    def offer_pin(self, pin: PublishedPin, reason: str) -> None:
        day = pin["date"] if is_day(pin["date"]) else self.store.today().isoformat()
        if not self.news.holds_phrase(pin["text"]):
            pins.propose_pin(self.store, pin["text"][: pins.LONGEST_PIN], reason, day, project=pin.get("project", ""))

    def take_dictionary(self, texts: dict[str, str], trusted: bool) -> None:
        """Core memory reaches every prompt, so what comes from a synced site is proposed and not written."""
        entry_files, today = folder_entry_files(self.store), self.store.today().isoformat()
        is_forgotten = self.news.holds_phrase
        texts = {
            path: "".join(line for line in text.splitlines(keepends=True) if not is_forgotten(line))
            for path, text in texts.items()
            if OWN_FILE.fullmatch(path) and not is_forgotten(path)
        }
        with entry_files.lock():
            for name, text in sorted(texts.items(), key=lambda item: not item[0].endswith(SPACE_FILE)):
                path = "/".join(map(file_name, name.split("/")))
                ours, theirs = entry_files.document(path), Document(text)
                if path.endswith(f"{CORE}.md") and not trusted:
                    held = [fact.text for fact in ours.facts] if ours else []
                    folder = path.rpartition("/")[0]
                    space = entry_files.space(folder) if folder else None
                    for fact in theirs.facts:
                        if fact.text not in held:
                            pins.propose_core_fact(self.store, fact.to_line().removeprefix("- "), space, today)
                elif ours is None:
                    entry_files.write(path, text)
                elif ENTRIES in path or path.endswith(f"{CORE}.md"):
                    absorb(ours, theirs)
                    entry_files.write(path, ours.text())
            for section in read_journal(EntryFiles(texts, entry_files.default_space)):
                for paragraph in filter(str.strip, section.text.split("\n\n")):
                    write_journal(entry_files, (section.first, section.last), paragraph, once=True)


def _clash(ours: DayEntry, theirs: DayEntry) -> bool:
    """Whether both sides have edited one field, differently."""
    return any(getattr(ours, name) != getattr(theirs, name) for name in ours.frozen if name in theirs.frozen)


def _both(first: DayEntry, second: DayEntry) -> DayEntry:
    """All that they say. It is the person's if they had a hand in either."""
    both = first.combined_with(second)
    if both == first:
        return first
    both.title = first.title or second.title
    withouts = [one.without for one in (first, second) if one.by != "user"]
    withouts += [one.edited_without for one in (first, second) if one.frozen]
    both.without = both.edited_without = frozenset.intersection(*withouts)
    return replace(both, by="user", edited=()) if first.frozen or second.frozen else both
