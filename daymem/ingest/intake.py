"""What every message and action passes on its way into the store: exclusions, secrets, tombstones, pictures."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.exclusion import Exclusion
from daymem.core.folders import folder_text
from daymem.core.project_names import ProjectNames
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.ingest.logs import Reporter
from daymem.ingest.parsed_messages import Picture
from daymem.ingest.pictures import keep_picture
from daymem.ingest.zones import EarlierZones
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.cleaning import clean_texts
from daymem.store.conversations import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import read_day
from daymem.store.private import adopt_rules, labels_of, read_rules
from daymem.store.state import State
from daymem.store.tombstones import message_mark, read_tombstones

BUFFER_SIZE = 16 * 2**20  # characters held before the days are written
LINE_OVERHEAD = 300
LONGEST_TOOL_RESULT = 20_000
LONGEST_LABEL = 300


class Intake:
    """The one gate into level 3, for logs, other stores and devices. The caller holds the lock, and calls `flush`."""

    def __init__(self, store: Store) -> None:
        self.store, self.added, self.actions = store, 0, 0
        self.days: set[str] = set()
        self.hidden: set[str] = set()  # the ids of arrivals that are hidden here
        self.tombstones = read_tombstones(store)
        self.zones = EarlierZones(store, self.tombstones)
        self._same_talk: dict[tuple[str, str], str] = {}  # by day and digest: the digest after a better reading
        self.exclusion = Exclusion(store.settings.exclude)
        self._clock = store.settings.clock
        self._rules, self._renamed = read_rules(store), ProjectNames(renamings=store.settings.project_names)
        self._holders: dict[str, dict[str, str]] = {}  # for some days, the session of each message
        self._waiting: defaultdict[str, Arrivals] = defaultdict(Arrivals)
        self._refused: set[str] = set()  # marks of forgotten messages that a log has offered
        self._size = 0

    def admit(self, arrival: Arrival, pictures: Sequence[Picture], reporter: Reporter, where: str) -> bool:
        """Returns whether it will be stored."""
        one = arrival.item
        if self.exclusion.covers(one):
            return False
        self._tidy(one)
        is_closed = one.day in self.tombstones.expired and not arrival.from_store and not one.is_note
        if is_closed:
            return False
        if self.tombstones.covers(one) or (not arrival.from_store and self.tombstones.keeps_out_of_logs(one)):
            if isinstance(one, Message) and not arrival.from_store:
                self._refused.add(message_mark(one))
            return False
        self._scrub(one)
        _cut_to_length(one)  # last, since half a secret or half a forgotten phrase would not be recognised
        if isinstance(one, Message):
            one.images = self._keep_pictures(one.day, pictures, reporter, where)
            if not one.text.strip() and not pictures:
                return False
            if one.day in self._holders:
                self._holders[one.day].setdefault(one.id, one.session)
        self._waiting[one.day].items.append(arrival)
        self._size += len(one.text) + LINE_OVERHEAD
        if self._size > BUFFER_SIZE:
            self.flush()
        return True

    def _scrub(self, one: MessageOrAction) -> None:
        """The private rules see its folders first, since a forgotten word may be cut from those."""
        if self._rules and self.tombstones.phrases:
            self._rules.catch(labels_of([one]), self._renamed)
        self.tombstones.scrub(one)

    def session_holding(self, message: Message) -> str:
        """The session that this message is stored under, if any."""
        day = self._clock.day_of(message.time).isoformat()
        if day not in self._holders:
            waiting = [one.item for one in self._waiting[day].items] if day in self._waiting else []
            held = [*reversed(waiting), *read_day(self.store, day).messages]
            self._holders[day] = {one.id: one.session for one in held}
        if day in self.tombstones.summary_only:  # its conversation is all that is left of it
            for one in read_conversations(self.store, day):
                if one["source"] == message.source and datetime.fromisoformat(one["start"]) == message.time:
                    return one["session"]
        return self._holders[day].get(message.id, "")

    def hide(self, identity: str, time: datetime, reader: int) -> None:
        """Hide a message, if it is stored."""
        self._waiting[self._clock.day_of(time).isoformat()].to_hide[identity] = reader

    def _keep_pictures(self, day: str, pictures: Sequence[Picture], reporter: Reporter, where: str) -> list[str]:
        names = []
        for picture in pictures:
            try:
                names.append(keep_picture(self.store, day, _load(picture)))
            except BadInput as error:
                reporter.report(where, f"the image {picture.name} was left out: {error}.")
        return list(dict.fromkeys(names))

    def _tidy(self, one: MessageOrAction) -> None:
        one.place(self._clock)
        one.session = files.valid_text(one.session)[:LONGEST_LABEL]
        one.project, one.folder = folder_text(one.project), folder_text(one.folder)
        clean_texts(self.store, one)

    def flush(self) -> None:
        if self._rules and self.tombstones.phrases:
            adopt_rules(self.store, self._rules.all)
        for day, arrivals in sorted(self._waiting.items()):
            if self._would_revive(day, arrivals):
                continue
            merged = add_to_day(self.store, day, arrivals)
            self.added += merged.messages
            self.actions += merged.actions
            self.hidden |= merged.hidden
            if merged.messages or merged.actions:
                self.days.add(day)
            if merged.same_talk:
                self._same_talk[day, merged.same_talk[0]] = merged.same_talk[1]
        self._waiting.clear()
        self._holders.clear()
        self._size = 0
        self._mark_refused()

    def _mark_refused(self) -> None:
        """Read in another zone, a time with no offset could slip out of the stretch that was forgotten."""
        if news := self._refused - self.tombstones.messages - self.tombstones.refused:
            self.tombstones.refused |= news
            stored = read_tombstones(self.store)
            stored.refused |= news
            self.store.commit(stored.changes())

    def _would_revive(self, day: str, arrivals: Arrivals) -> bool:
        """A day whose every message was forgotten does not come back as its actions."""
        is_new_talk = any(one.from_store or isinstance(one.item, Message) for one in arrivals.items)
        if day not in self.tombstones.emptied or is_new_talk:
            return False
        return read_day(self.store, day).is_empty

    def carry_over(self, state: State) -> None:
        """What the model has tried on a day still counts if the day was only read better."""
        for (day, before), after in self._same_talk.items():
            if day in state.attempts and state.attempts[day].digest == before:
                state.attempts[day].digest = after


def _cut_to_length(one: MessageOrAction) -> None:
    one.project, one.folder = one.project[:LONGEST_LABEL], one.folder[:LONGEST_LABEL]
    one.repository = files.valid_text(one.repository[-LONGEST_LABEL:])
    if isinstance(one, Action):
        one.target, one.detail, one.branch = _cut(one.target), _cut(one.detail), _cut(one.branch)
        return
    one.title, one.speaker, one.branch = one.title[:LONGEST_LABEL], one.speaker[:LONGEST_LABEL], _cut(one.branch)
    one.asked = _cut(one.asked)
    if one.role == "tool":
        one.text = one.text[:LONGEST_TOOL_RESULT]


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


def _load(picture: Picture) -> bytes:
    try:
        return picture.load()
    except (OSError, ValueError) as error:
        raise BadInput(f"it cannot be read ({getattr(error, 'strerror', None) or error})") from None
