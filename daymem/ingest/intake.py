"""From what a source said to stored messages: identity, day, exclusions, secrets, pictures."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from fnmatch import fnmatchcase
from os.path import expanduser

from daymem.core import files
from daymem.core.errors import BadInput
from daymem.core.shapes import Message
from daymem.ingest.logs import Reporter
from daymem.ingest.pictures import keep_picture
from daymem.ingest.said import Picture, Said
from daymem.store.folder import Store
from daymem.store.messages import add_messages
from daymem.store.tombstones import read_tombstones

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
BUFFER_SIZE = 16 * 2**20  # characters held before the days are written
MESSAGE_OVERHEAD = 300
LONGEST_TOOL_RESULT = 20_000
LONGEST_LABEL = 300
RECALLED = "<daymem-history"


class Intake:
    """Collects messages and writes them day by day. The caller holds the lock, and calls `flush` at the end."""

    def __init__(self, store: Store) -> None:
        self.store, self.added = store, 0
        self.days: set[str] = set()
        self._zone = store.settings.zone
        self._tombstones = read_tombstones(store)
        self._waiting: defaultdict[str, list[tuple[Message, bool]]] = defaultdict(list)
        self._size = 0
        self._orders: Counter[tuple[str, datetime]] = Counter()

    def add(self, source: str, said: Said, reporter: Reporter) -> None:
        if said.role == "tool" and (not self.store.settings.include_tool_results or RECALLED in said.text):
            return
        message = Message(
            identity(source, said), said.time, said.session, said.role, said.text, source, said.title, said.project
        )
        message.speaker, message.order = said.speaker, self._orders[said.session, said.time]
        self._orders[said.session, said.time] += 1
        self.admit(message, said.pictures, said.copy, reporter, said.where)

    def admit(self, message: Message, pictures: list[Picture], copy: bool, reporter: Reporter, where: str) -> None:
        """The one gate into level 3, also for messages from another store or device."""
        if is_excluded(message, self.store.settings.exclude):
            return
        self._tidy(message)
        if self._tombstones.covers(message):
            return
        self._tombstones.scrub(message)
        message.images = []
        for picture in pictures:
            try:
                message.images.append(keep_picture(self.store, message.day, _load(picture)))
            except BadInput as error:
                reporter.report(where, f"the image {picture.name} was left out: {error}.")
        message.images = list(dict.fromkeys(message.images))
        if not message.text.strip() and not pictures:
            return
        self._waiting[message.day].append((message, copy))
        self._size += len(message.text) + MESSAGE_OVERHEAD
        if self._size > BUFFER_SIZE:
            self.flush()

    def _tidy(self, message: Message) -> None:
        clean = self.store.clean
        message.time = message.time.astimezone(self._zone)
        message.session = files.valid_text(message.session)[:LONGEST_LABEL]
        text, title = files.valid_text(message.text), files.valid_text(message.title)
        message.text = clean(text)[: LONGEST_TOOL_RESULT if message.role == "tool" else None]
        message.title = clean(title)[:LONGEST_LABEL]
        message.speaker = clean(files.valid_text(message.speaker))[:LONGEST_LABEL]
        message.project = files.valid_text(message.project).replace("\\", "/")[:LONGEST_LABEL]

    def start_file(self) -> None:
        self._orders.clear()

    def flush(self) -> None:
        for day, arrivals in sorted(self._waiting.items()):
            if added := add_messages(self.store, day, arrivals):
                self.added += added
                self.days.add(day)
        self._waiting.clear()
        self._size = 0


def _load(picture: Picture) -> bytes:
    try:
        return picture.load()
    except (OSError, ValueError) as error:
        raise BadInput(f"it cannot be read ({getattr(error, 'strerror', None) or error})") from None


def identity(source: str, said: Said) -> str:
    """The source's own id if it is a UUID, else a hash that does not depend on any setting or file name."""
    if UUID.fullmatch(said.key):
        return said.key
    moment = round(said.time.timestamp() * 1000)
    if said.key:
        return files.digest(source, said.scope or moment, said.key, length=20)
    return files.digest("" if said.copy else said.session, moment, said.role, said.text, length=20)


def is_excluded(message: Message, patterns: tuple[str, ...]) -> bool:
    """A pattern is a session id, a folder (with all below it), a folder's name, or a wildcard for one of those."""
    project = message.project.replace("\\", "/").rstrip("/").casefold()
    for pattern in patterns:
        wanted = expanduser(pattern).replace("\\", "/").rstrip("/").casefold()
        names = [message.session.casefold(), project, *project.split("/")]
        if any(name == wanted or fnmatchcase(name, wanted) for name in names if name):
            return True
        if project and (project + "/").startswith(wanted + "/"):
            return True
    return False
