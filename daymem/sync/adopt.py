"""Taking in another diary whole: from its site (`takeover`) or from its store (`merge`). Nothing is lost."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from daymem.core import files
from daymem.core.days import is_day
from daymem.core.errors import BadInput, DaymemError, log
from daymem.core.shapes import DayEntry, Event, Json, Message
from daymem.core.workers import track
from daymem.diary.index import SiteIndex
from daymem.dictionary.document import Document
from daymem.dictionary.journal import read_journal, write_journal
from daymem.dictionary.saving import absorb
from daymem.dictionary.shelf import CORE, ENTRIES, OWN_FILE, SPACE_FILE, Shelf, file_name
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.publish.days import day_pictures
from daymem.publish.ownership import claim_site
from daymem.store import pins
from daymem.store.captions import read_captions, set_caption
from daymem.store.entries import entry_changes, read_entry
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, file_by_date, read_day
from daymem.store.state import editing_state
from daymem.store.tombstones import Tombstones, read_tombstones
from daymem.sync.changes import apply_change, folder_shelf
from daymem.sync.writer import remember_merged, stored_pictures

RANKS = ("offline", "model", "user")


class Adoption:
    def __init__(self, store: Store, origin: Path, tombstones: Tombstones) -> None:
        """The other side's retention is its own policy: it drops nothing that this store holds."""
        self.store, self.origin, self._their_expired = store, origin, set(tombstones.expired)
        self.conflicts: list[str] = []
        file_by_date(store)
        adopt_tombstones(store, replace(tombstones, expired=tombstones.expired - store.day_stamps(*FOLDERS).keys()))
        self._tombstones = read_tombstones(store)
        self.intake = Intake(store)

    def take_day(self, day: str, messages: list[Message], entry: DayEntry | None, captions: dict[str, Json]) -> None:
        moved = {name[:64]: message for message in messages for name in message.images}
        for message in messages:
            pictures = stored_pictures(self.origin / "media" / day, message)
            self.intake.admit(message, pictures, True, Reporter(self.origin), day)
        self.intake.flush()
        for picture, caption in captions.items():
            if (holder := moved.get(picture)) and not self._tombstones.covers(holder):
                self._take_caption(holder.day, picture, caption)
        # A summary of something that was forgotten here must not come back. An offline one is made again.
        tainted = any(map(self._tombstones.covers, messages)) or (not messages and day in self._tombstones.emptied)
        tainted = tainted or self._tombstones.holds_phrase(files.compact_json(entry and vars(entry)))
        if entry and (entry.by != "offline" or not messages) and not tainted:
            self._take_entry(day, entry)

    def _take_caption(self, day: str, picture: str, caption: Json) -> None:
        ours, text = read_captions(self.store, day).get(picture), caption["text"]
        if ours and caption["by"] != "user":
            return
        if ours and ours["by"] == "user":
            text = ours["text"] if text in ours["text"] else f"{ours['text']} / {text}"
        set_caption(self.store, day, picture, text, caption["by"])

    def _take_entry(self, day: str, theirs: DayEntry) -> None:
        try:
            ours = read_entry(self.store, day)
        except BadInput as error:
            raise DaymemError(f"{error} Then run the command again.") from None
        if ours and (
            ours.by == theirs.by == "user"
            or (day in self._their_expired and RANKS.index(ours.by) >= RANKS.index(theirs.by))
        ):
            if (both := combine(ours, theirs)) != ours:
                self.store.commit(entry_changes(self.store, day, replace(both, by="user")))
                self.conflicts.append(day)
        elif not ours or RANKS.index(theirs.by) > RANKS.index(ours.by):
            self.store.commit(entry_changes(self.store, day, theirs))

    def offer_pin(self, pin: Json, reason: str) -> None:
        day = pin["date"] if is_day(str(pin.get("date"))) else self.store.today().isoformat()
        pins.propose(self.store, pin["text"][: pins.LONGEST_PIN], reason, day)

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
                    facts = [fact.to_line()[2:] for fact in theirs.facts if fact.text not in held]
                    change = {"kind": "core", "date": today, "space": path.rpartition("/")[0] or None, "facts": facts}
                    apply_change(self.store, change, synced=True)
                elif ours is None:
                    shelf.write(path, text)
                elif ENTRIES in path or path.endswith(f"{CORE}.md"):
                    absorb(ours, theirs)
                    shelf.write(path, ours.text())
            for section in read_journal(Shelf(texts, shelf.default_space)):
                for paragraph in filter(str.strip, section.text.split("\n\n")):
                    write_journal(shelf, (section.first, section.last), paragraph, once=True)


def combine(ours: DayEntry, theirs: DayEntry) -> DayEntry:
    """Both sides of a conflicting edit, in one entry. Combining again changes nothing."""
    added = [text for text in (theirs.title, theirs.summary) if text not in f"{ours.title}\n{ours.summary}"]
    lists = {
        name: list(dict.fromkeys(getattr(ours, name) + getattr(theirs, name)))
        for name in ("keywords", "entities", "aliases")
    }
    events = ours.events + [event for event in theirs.events if event.text not in [one.text for one in ours.events]]
    summary = "\n\n".join([ours.summary, "---", *added]) if added else ours.summary
    return replace(ours, summary=summary, events=events, **lists)  # type: ignore[arg-type]


def take_over(store: Store, site: Path) -> Adoption:
    """Restore everything that the site holds, and only then become its writer."""
    index = SiteIndex(site)
    days = sorted({*index.cards, *filter(is_day, (path.stem for path in (site / "data").glob("*.json")))})
    published = index.read("sync.json")
    for day in days:
        if any(
            not index.picture(picture) for picture in day_pictures(index.read(f"data/{day}.json") or {"messages": []})
        ):
            index.warnings.append(f"A picture of {day} is missing.")
    if index.warnings or not published:
        raise DaymemError(
            f"{site} has not fully arrived: {index.warnings[0].split('. ')[0]}. Let the sync finish first."
        )
    with store.lock():
        store.configure(time_zone=index.head["site"]["timeZone"])
        adoption = Adoption(store, site, Tombstones.from_json(published["forgotten"], site / "sync.json"))
        remember_merged(store, set(published["merged"]))
        for day in track(days, len(days), "Restoring"):
            adoption.take_day(day, *_from_site(files.read_json(site / "data" / f"{day}.json")))
        for pin in index.head["site"]["pins"]:
            adoption.offer_pin(pin, "Pinned on the previous writer.")
        if dictionary := files.read_json(site / "dictionary.json"):
            adoption.take_dictionary(dictionary["files"], trusted=False)
        with editing_state(store) as state:
            state.days = {day: {} for day in days} | state.days
        store.configure(site_dir=str(site.absolute()))
        store.identify(joined=False)
        claim_site(store, site)
    return adoption


def _from_site(day: Json) -> tuple[list[Message], DayEntry, dict[str, Json]]:
    messages = []
    for data in day["messages"]:
        record = {key: value for key, value in data.items() if key != "page"}
        messages.append(Message.from_json(record | {"images": [Path(image["path"]).name for image in data["images"]]}))
    events = [Event(event["text"], event["message"] or "") for event in day["events"]]
    entry = DayEntry(
        day["title"], day["summary"], events, day["keywords"], day["entities"], day["aliases"], day["by"], day["digest"]
    )
    captions = {
        one["id"]: {"text": one["caption"], "by": one["captionBy"]} for one in day_pictures(day) if "caption" in one
    }
    return messages, entry, captions


def merge_store(store: Store, other: Store) -> Adoption:
    """The other store is only read."""
    days = other.day_stamps()
    if other.root.resolve() == store.root.resolve() or not (days or other.identity):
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
            adoption.take_day(day, theirs.messages, entry, captions)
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
            with suppress(ValueError):  # its accepted proposal would keep it from being offered again
                proposals.remove(proposals.get(pins.text_id(pin["text"])) or {})
    store.commit(pinned.changes() | proposals.changes())
    for pin in over:
        adoption.offer_pin(pin, "Pinned in the merged store; maxPinned was reached.")
