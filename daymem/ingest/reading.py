"""From what a source found in one file to messages and actions: their ids, their order and their project."""

from collections import Counter
from datetime import datetime
from functools import partial

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.projects import Place, Projects, folder_text, relative_path
from daymem.core.shapes import Action, Happening, Message
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Reporter
from daymem.ingest.said import UUID, Picture, Said
from daymem.ingest.sources import DATABASE_SOURCES, Source
from daymem.ingest.work import Deed, Done
from daymem.store.arrivals import Arrival
from daymem.store.tombstones import message_mark

RECALLED = "<daymem-history"
SHORTEST_UNIQUE_KEY = 20  # a call's id of this length is random; a shorter one may be a counter


class Reading:
    def __init__(self, intake: Intake, projects: Projects, reporter: Reporter, reread: bool) -> None:
        self.found = 0
        self._intake, self._projects, self._reporter, self._reread = intake, projects, reporter, reread
        self._settings = intake.store.settings
        self._orders: Counter[tuple[type, str, datetime]] = Counter()
        self._inherits_forgotten: bool | None = None  # unknown until the first message
        self._session = ""

    def add(self, source: Source, found: Said | Done) -> None:
        if found.session != self._session and source in DATABASE_SOURCES:  # each is like a log of its own
            self._session, self._inherits_forgotten = found.session, None
        if isinstance(found, Done):
            self.found += len(found.deeds)
            if self._settings.record_actions:
                self._add_actions(source, found)
        elif found.hidden:
            self._intake.hide(identity(source.NAME, found), found.time, source.VERSION)
        elif is_wanted(found, self._settings):
            self._add_message(source, found)

    def _add_message(self, source: Source, said: Said) -> None:
        self.found += bool(said.text.strip() or said.pictures)
        if said.floating:
            said = self._intake.zones.as_first_read(said, partial(identity, source.NAME))
        message = Message(
            id=identity(source.NAME, said),
            time=said.time,
            session=said.session,
            role=said.role,
            text=said.text,
            source=source.NAME,
            title=said.title,
            project=said.project or self._place(said).project,
            speaker=said.speaker,
            order=self._next_order(said),
            folder=said.folder,
            branch=said.branch,
            kind=said.kind,
            asked=said.asked,
            reader=source.VERSION,
        )
        self._admit(message, said, said.pictures)

    def _add_actions(self, source: Source, done: Done) -> None:
        place = self._place(done)
        for deed in done.deeds:
            target = relative_path(deed.target, place, folder_text(done.folder)) if deed.kind == "edit" else deed.target
            action = Action(
                id=_action_identity(source.NAME, done, deed),
                time=done.time,
                session=done.session,
                kind=deed.kind,
                target=target,
                ok=deed.ok,
                detail=deed.detail,
                source=source.NAME,
                project=place.project,
                folder=done.folder,
                order=self._next_order(done),
            )
            self._admit(action, done, [])

    def _place(self, found: Said | Done) -> Place:
        return self._projects.place_of(folder_text(found.folder), in_repository=bool(found.branch))

    def _next_order(self, found: Said | Done) -> int:
        key = type(found), found.session, found.time
        self._orders[key] += 1
        return self._orders[key] - 1

    def _admit(self, one: Happening, found: Said | Done, pictures: list[Picture]) -> None:
        if not (found.copy and self._repeats_forgotten_session(one)):
            self._intake.admit(Arrival(one, found.copy, self._reread), pictures, self._reporter, found.where)

    def _repeats_forgotten_session(self, one: Happening) -> bool:
        """A resumed session begins with a copy of its original, under a new id.

        If the original was forgotten, its messages are known by their marks. What lies between them has no mark if an
        older reader passed it over, and must stay out all the same.
        """
        tombstones = self._intake.tombstones
        if self._inherits_forgotten is False or not tombstones.sessions:
            return False
        if isinstance(one, Message) and one.role != "tool" and not one.kind and one.text.strip():
            self._inherits_forgotten = message_mark(one) in tombstones.messages
        forgotten_until = max(session["until"] for session in tombstones.sessions)
        return bool(self._inherits_forgotten) and one.time.timestamp() <= forgotten_until


def is_wanted(found: Said | Done, settings: Settings) -> bool:
    """All but the results of tools, which are most of a log. Those are kept on request, unless they are our own."""
    if isinstance(found, Done) or found.hidden or found.role != "tool":
        return True
    return settings.include_tool_results and RECALLED not in found.text


def identity(source: str, said: Said) -> str:
    """The source's own id if it is a UUID, else a hash that does not depend on any setting or file name."""
    if UUID.fullmatch(said.key):
        return said.key
    moment = round(said.time.timestamp() * 1000)
    if said.key:
        return files.digest(source, said.scope or moment, said.key, length=20)
    return files.digest("" if said.copy else said.session, moment, said.role, said.named_by or said.text, length=20)


def _action_identity(source: str, done: Done, deed: Deed) -> str:
    """One call may be logged twice, by a subagent and its parent, and not always with the same time.

    A command's text is left out, since its hash would let a secret in it be guessed.
    """
    moment = 0 if len(done.key) >= SHORTEST_UNIQUE_KEY else round(done.time.timestamp() * 1000)
    which = "" if deed.kind == "command" else deed.target or deed.detail
    return files.digest(source, moment, done.key, deed.kind, which, length=20)
