"""Taking in another diary whole: from its site (`takeover`) or from its store (`merge`). Nothing is lost."""

from dataclasses import replace
from pathlib import Path

from daymem.core import files
from daymem.core.conversations import Conversation
from daymem.core.days import is_day
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.periods import is_period, periods_of
from daymem.core.pictures import picture_id
from daymem.core.shapes import Caption, DayEntry
from daymem.core.workers import track
from daymem.dictionary.document import Document
from daymem.dictionary.journal import read_journal, write_journal
from daymem.dictionary.saving import absorb
from daymem.dictionary.shelf import CORE, ENTRIES, OWN_FILE, SPACE_FILE, Shelf, file_name, folder_shelf
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.publish.ownership import claim_site
from daymem.site import paths
from daymem.site.day import day_pictures, restore_day
from daymem.site.formats import open_index
from daymem.site.index import SiteIndex
from daymem.store import pins
from daymem.store.arrivals import Arrival
from daymem.store.captions import read_captions, set_caption
from daymem.store.conversations import conversation_changes, read_conversations
from daymem.store.entries import entry_changes, read_entry
from daymem.store.erase import adopt_tombstones
from daymem.store.filing import file_by_date
from daymem.store.folder import SUFFIXES, Store
from daymem.store.merged import remember_merged
from daymem.store.messages import FOLDERS, DayLog, read_day
from daymem.store.periods import period_changes, period_stamps, read_periods
from daymem.store.state import DayState, editing_state
from daymem.store.tombstones import Tombstones, read_tombstones
from daymem.sync.checking import DAY, checked
from daymem.sync.writer import stored_pictures


class Adoption:
    def __init__(self, store: Store, origin: Path, tombstones: Tombstones) -> None:
        """The other side's retention is its own policy: it drops nothing that this store holds."""
        self.store, self.origin, self._their_expired = store, origin, set(tombstones.expired)
        self.conflicts: list[str] = []
        self._spoilt: set[str] = set()  # periods that hold something forgotten
        file_by_date(store)
        adopt_tombstones(store, replace(tombstones, expired=tombstones.expired - store.day_stamps(*FOLDERS).keys()))
        self._tombstones = read_tombstones(store)
        self.intake = Intake(store)

    def take_day(
        self, theirs: DayLog, entry: DayEntry | None, captions: dict[str, Caption], conversations: list[Conversation]
    ) -> None:
        day = theirs.day
        moved = {picture_id(name): message for message in theirs.messages for name in message.images}
        for one in theirs.everything:
            pictures = stored_pictures(self.origin / "media" / day, one)
            self.intake.admit(Arrival(one, copy=True), pictures, Reporter(self.origin), day)
        for message in theirs.hidden:
            self.intake.hide(message.id, message.time, message.reader)
        self.intake.flush()
        for picture, caption in captions.items():
            if (holder := moved.get(picture)) and not self._tombstones.covers(holder):
                self._take_caption(holder.day, picture, caption)
        # A summary of something that was forgotten here must not come back. An offline one is made again.
        if self._tells_of_forgotten(theirs, entry, conversations):
            self._spoilt.update(periods_of(day))
            return
        is_last_copy = theirs.is_empty or day in self._their_expired
        if entry and (entry.by != "offline" or entry.edited or is_last_copy):
            self._take_entry(day, entry)
        self._take_conversations(day, [one for one in conversations if one["by"] == "model" or is_last_copy])

    def _take_conversations(self, day: str, theirs: list[Conversation]) -> None:
        theirs = [one for one in theirs if not self._tombstones.covers_session(one["session"], one["start"])]
        ours = read_conversations(self.store, day)
        kept = {one["session"]: one for one in [*ours, *theirs, *(one for one in ours if one["by"] == "model")]}
        self.store.commit(conversation_changes(day, sorted(kept.values(), key=lambda one: one["start"])))

    def take_periods(self, texts: dict[str, str]) -> None:
        """After the days, since a period with something forgotten in it is written anew."""
        unwanted = self._spoilt | period_stamps(self.store).keys()
        for period, text in texts.items():
            if is_period(period) and period not in unwanted and not self._tombstones.holds_phrase(text):
                self.store.commit(period_changes(period, self.store.clean(text)))

    def _tells_of_forgotten(self, theirs: DayLog, entry: DayEntry | None, conversations: list[Conversation]) -> bool:
        return (
            any(map(self._tombstones.covers, theirs.everything))
            or (theirs.is_empty and theirs.day in self._tombstones.emptied)
            or self._tombstones.holds_phrase(files.compact_json([entry and vars(entry), conversations]))
        )

    def _take_caption(self, day: str, picture: str, theirs: Caption) -> None:
        ours = read_captions(self.store, day).get(picture)
        if ours and theirs.by != "user":
            return
        if ours and ours.by == "user":
            theirs = ours if theirs.text in ours.text else Caption(f"{ours.text} / {theirs.text}", "user")
        set_caption(self.store, day, picture, theirs)

    def _take_entry(self, day: str, theirs: DayEntry) -> None:
        try:
            ours = read_entry(self.store, day)
        except BadInput as error:
            raise DaymemError(f"{error} Then run the command again.") from None
        if not ours:
            taken = theirs
        elif _clash(ours, theirs) or (day in self._their_expired and not theirs.outranks(ours)):
            both = combine(ours, theirs)  # theirs cannot be made again, so both are kept
            taken = ours if both == ours else replace(both, by="user", edited=())
            self.conflicts += [day] if both != ours else []
        else:
            taken = theirs.with_edits_of(ours) if theirs.outranks(ours) else ours.with_edits_of(theirs)
        if taken != ours:
            self.store.commit(entry_changes(self.store, day, taken))

    def offer_pin(self, text: str, day: str, reason: str) -> None:
        day = day if is_day(day) else self.store.today().isoformat()
        pins.propose_pin(self.store, text[: pins.LONGEST_PIN], reason, day)

    def take_dictionary(self, texts: dict[str, str], trusted: bool) -> None:
        """Core memory reaches every prompt, so what comes from a synced site is proposed and not written."""
        shelf, today = folder_shelf(self.store), self.store.today().isoformat()
        texts = {path: text for path, text in texts.items() if OWN_FILE.fullmatch(path)}
        with shelf.lock():
            for name, text in sorted(texts.items(), key=lambda item: not item[0].endswith(SPACE_FILE)):
                path = "/".join(map(file_name, name.split("/")))
                ours, theirs = shelf.document(path), Document(text)
                if path.endswith(f"{CORE}.md") and not trusted:
                    held = [fact.text for fact in ours.facts] if ours else []
                    folder = path.rpartition("/")[0]
                    space = shelf.space(folder) if folder else None
                    for fact in theirs.facts:
                        if fact.text not in held:
                            pins.propose_core_fact(self.store, fact.to_line().removeprefix("- "), space, today)
                elif ours is None:
                    shelf.write(path, text)
                elif ENTRIES in path or path.endswith(f"{CORE}.md"):
                    absorb(ours, theirs)
                    shelf.write(path, ours.text())
            for section in read_journal(Shelf(texts, shelf.default_space)):
                for paragraph in filter(str.strip, section.text.split("\n\n")):
                    write_journal(shelf, (section.first, section.last), paragraph, once=True)


def _clash(ours: DayEntry, theirs: DayEntry) -> bool:
    """Whether both sides have edited one field, differently."""
    return any(getattr(ours, name) != getattr(theirs, name) for name in ours.frozen if name in theirs.frozen)


def combine(ours: DayEntry, theirs: DayEntry) -> DayEntry:
    """Both sides of a conflicting edit, in one entry. Combining again changes nothing."""
    added = [text for text in (theirs.title, theirs.summary) if text not in f"{ours.title}\n{ours.summary}"]
    our_events = {event.text for event in ours.events}
    return replace(
        ours,
        summary="\n\n".join([ours.summary, "---", *added]) if added else ours.summary,
        events=ours.events + [event for event in theirs.events if event.text not in our_events],
        keywords=list(dict.fromkeys(ours.keywords + theirs.keywords)),
        entities=list(dict.fromkeys(ours.entities + theirs.entities)),
        aliases=list(dict.fromkeys(ours.aliases + theirs.aliases)),
    )


def take_over(store: Store, site: Path) -> Adoption:
    """Restore everything that the site holds, and only then become its writer."""
    index = open_index(site)
    days = sorted({*index.cards, *paths.days_in(site)})
    news, dictionary = index.read_sync_news(), index.read_dictionary()
    lacking = [problem for day in days if (problem := _what_is_lacking(index, day))]
    if index.faults or lacking or not news:
        raise DaymemError(f"{site} has not fully arrived: {[*index.faults, *lacking][0]}. Let the sync finish first.")
    with store.lock():
        store.set_clock(index.clock)
        adoption = Adoption(store, site, Tombstones.from_json(news["forgotten"], site / paths.SYNC))
        remember_merged(store, set(news["merged"]))
        for day in track(days, len(days), "Restoring"):
            if published := index.read_day(day):
                restored = restore_day(published)
                theirs = DayLog(day, restored.messages, actions=restored.actions)
                adoption.take_day(theirs, restored.entry, restored.captions, restored.conversations)
        if work := index.read_work():
            adoption.take_periods(work["periods"])
        for pin in index.settings["pins"]:
            adoption.offer_pin(pin["text"], pin["date"], "Pinned on the previous writer.")
        if dictionary:
            adoption.take_dictionary(dictionary["files"], trusted=False)
        with editing_state(store) as state:
            state.days = {day: DayState() for day in days} | state.days
        store.configure(site_dir=str(site.absolute()))
        store.identify(store.identity._replace(joined=False))
        claim_site(store, site)
    return adoption


def _what_is_lacking(index: SiteIndex, day: str) -> str:
    """Empty if the day's file has the right shape and its pictures are there. The index notes a missing file."""
    published = index.read_day(day)
    if published is None:
        return ""
    try:
        restore_day(checked(DAY, published))
    except (BadInput, ValueError) as error:
        return f"{paths.day_file(day)} is damaged ({error})"
    return "" if all(map(index.picture, day_pictures(published))) else f"a picture of {day} is missing"


def merge_store(store: Store, other: Store) -> Adoption:
    """The other store is only read."""
    days = other.day_stamps(*SUFFIXES)
    other.check_format()
    if other.root.resolve() == store.root.resolve() or not (days or other.identity.id):
        raise DaymemError(f"{other.root} is not another daymem store. Name the folder that holds l1/, l2/ and l3/.")
    with store.lock():
        adoption = Adoption(store, other.root, read_tombstones(other))
        for day in track(days, len(days), "Merging"):
            theirs, entry, captions = read_day(other, day), None, {}
            try:
                entry, captions = read_entry(other, day), read_captions(other, day)
            except BadInput as error:
                theirs.problems.append(str(error))
            for problem in theirs.problems:
                log.warning("Not merged: %s", problem)
            adoption.take_day(theirs, entry, captions, read_conversations(other, day))
        adoption.take_periods(read_periods(other))
        _merge_pins(adoption, other)
        if other.dictionary_dir.resolve() != store.dictionary_dir.resolve() and (texts := folder_shelf(other).texts()):
            adoption.take_dictionary(texts, trusted=True)
    return adoption


def _merge_pins(adoption: Adoption, other: Store) -> None:
    store, tombstones = adoption.store, read_tombstones(adoption.store)
    pinned, proposals, over = pins.pins(store), pins.proposals(store), []
    for proposal in pins.proposals(other).items:
        if not proposals.get(str(proposal["id"])) and not tombstones.holds_phrase(files.compact_json(proposal)):
            proposals.add(proposal)
    for pin in pins.pins(other).items:
        try:
            pins.add_pin(store, pinned, pin["text"], str(pin.get("date", "")))
        except DaymemError:
            over.append(pin)
            if accepted := proposals.get(pins.text_id(pin["text"])):  # it would keep the pin from being offered again
                proposals.remove(accepted)
    store.commit(pinned.changes() | proposals.changes())
    for pin in over:
        adoption.offer_pin(pin["text"], str(pin.get("date")), "Pinned in the merged store; maxPinned was reached.")
