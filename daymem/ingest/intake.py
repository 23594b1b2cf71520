"""What every message and action passes on its way into the store: exclusions, secrets, tombstones, pictures."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from os.path import expanduser

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.projects import folder_text, is_home
from daymem.core.shapes import Action, Happening, Message
from daymem.ingest.logs import Reporter
from daymem.ingest.pictures import keep_picture
from daymem.ingest.said import Picture
from daymem.ingest.zones import EarlierZones
from daymem.store.arrivals import Arrival, Arrivals, add_to_day
from daymem.store.cleaning import clean_texts
from daymem.store.folder import Store
from daymem.store.messages import read_day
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
        self._clock = store.settings.clock
        self._waiting: defaultdict[str, Arrivals] = defaultdict(Arrivals)
        self._refused: set[str] = set()  # marks of forgotten messages that a log has offered
        self._size = 0

    def admit(self, arrival: Arrival, pictures: Sequence[Picture], reporter: Reporter, where: str) -> None:
        one = arrival.happening
        if is_excluded(one, self.store.settings.exclude):
            return
        self._tidy(one)
        is_closed = one.day in self.tombstones.expired and not arrival.from_store and not one.is_note
        if is_closed:
            return
        if self.tombstones.covers(one):
            if isinstance(one, Message) and not arrival.from_store:
                self._refused.add(message_mark(one))
            return
        self.tombstones.scrub(one)
        _cut_to_length(one)  # last, since half a secret or half a forgotten phrase would not be recognised
        if isinstance(one, Message):
            one.images = self._keep_pictures(one.day, pictures, reporter, where)
            if not one.text.strip() and not pictures:
                return
        self._waiting[one.day].items.append(arrival)
        self._size += len(one.text) + LINE_OVERHEAD
        if self._size > BUFFER_SIZE:
            self.flush()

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

    def _tidy(self, one: Happening) -> None:
        one.place(self._clock)
        one.session = files.valid_text(one.session)[:LONGEST_LABEL]
        one.project, one.folder = folder_text(one.project), folder_text(one.folder)
        clean_texts(self.store, one)

    def flush(self) -> None:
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
        self._size = 0
        self._mark_refused()

    def _mark_refused(self) -> None:
        """Read in another zone, a time with no offset could slip out of the stretch that was forgotten."""
        if self._refused - self.tombstones.messages:
            self.tombstones.messages |= self._refused
            stored = read_tombstones(self.store)
            stored.messages |= self._refused
            self.store.commit(stored.changes())

    def _would_revive(self, day: str, arrivals: Arrivals) -> bool:
        """A day whose every message was forgotten does not come back as its actions."""
        if day not in self.tombstones.emptied or any(isinstance(one.happening, Message) for one in arrivals.items):
            return False
        return read_day(self.store, day).is_empty

    def carry_over(self, state: State) -> None:
        """What the model has tried on a day still counts if the day was only read better."""
        for (day, before), after in self._same_talk.items():
            if day in state.days and state.days[day].digest == before:
                state.days[day].digest = after


def _cut_to_length(one: Happening) -> None:
    one.project, one.folder = one.project[:LONGEST_LABEL], one.folder[:LONGEST_LABEL]
    if isinstance(one, Action):
        one.target, one.detail = _cut(one.target), _cut(one.detail)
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


def is_excluded(one: Happening, patterns: tuple[str, ...]) -> bool:
    """A pattern is a session id, a folder (with all below it), a folder's name, or a wildcard for one of those.

    A home folder stands only for itself, since every project lies below it.
    """
    for pattern in patterns:
        wanted = folder_text(expanduser(pattern)).casefold()
        for folder in {folder_text(one.project).casefold(), folder_text(one.folder).casefold()}:
            names = [one.session.casefold(), folder, *folder.split("/")]
            if any(name == wanted or fnmatchcase(name, wanted) for name in names if name):
                return True
            if folder.startswith(wanted + "/") and not is_home(wanted):
                return True
    return False
