"""From what a source found in one file to messages and actions: their ids, their order and their project."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from functools import partial

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.private import session_key
from daymem.core.projects import Place, Projects
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedAction, ParsedCall
from daymem.ingest.parsed_messages import UUID, ParsedMessage, Picture
from daymem.ingest.placing import Placing
from daymem.ingest.sources import DATABASE_SOURCES, Source
from daymem.store.arrivals import Arrival
from daymem.store.tombstones import message_mark

RECALLED = "<daymem-history"
SHORTEST_UNIQUE_KEY = 20  # a call's id of this length is random; a shorter one may be a counter


class Reading:
    def __init__(self, intake: Intake, projects: Projects, log: Log, reread: bool, titled: str) -> None:
        self.found = 0
        self.titled = titled  # a hash of the project of the session's first message, which is what its title tells of
        self._intake, self._projects, self._log, self._reread = intake, projects, log, reread
        self._settings = intake.store.settings
        self._orders: Counter[tuple[type, str, datetime]] = Counter()
        self._inherits_forgotten: bool | None = None  # unknown until the first message
        self._session = ""
        self._waiting: list[
            tuple[Source, ParsedMessage | ParsedCall]
        ] = []  # for the rest of their log, which their project needs
        self._placing = Placing(projects, intake.exclusion, [])
        self._origins: defaultdict[str, set[str]] = defaultdict(set)  # by session, until its first message has them
        self._begun: set[str] = set()  # the sessions that have had that message

    @property
    def may_be_bookmarked(self) -> bool:
        """Not if the rows to come need to know more of those before than the source has kept."""
        lacks_first_message = any(self._origins.values()) or not (self._begun or self._log.of_subagent)
        return not self._placing.ends_elsewhere and (self._log.is_resumed or not lacks_first_message)

    def add(self, source: Source, found: ParsedMessage | ParsedCall) -> None:
        """The caller ends with `flush`."""
        if found.session != self._session and source in DATABASE_SOURCES:  # each is like a log of its own
            self.flush()
            self._session, self._inherits_forgotten, self.titled = found.session, None, ""
        if found.folder or self._waiting or isinstance(found, ParsedCall):
            self._waiting.append((source, found))
        else:
            self._add_said(source, found, Place(found.project, ""))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._placing = placing = Placing(self._projects, self._intake.exclusion, [found for _, found in waiting])
        for source, found in waiting:
            if isinstance(found, ParsedCall):
                self.found += len(found.deeds)
                is_excluded = placing.is_session_excluded(found) or placing.is_turn_excluded(found)
                if self._settings.record_actions and not is_excluded:
                    self._add_actions(source, found)
                continue
            place = None if placing.is_turn_excluded(found) else placing.of_message(found)
            project = files.digest(place and place.project, length=8)
            self.titled = self.titled or ("" if found.hidden else project)
            if place is None:
                self.found += 1
            else:
                self._add_said(source, found if project == self.titled else replace(found, title=""), place)

    def _add_said(self, source: Source, said: ParsedMessage, place: Place) -> None:
        if said.hidden:
            self._intake.hide(identity(source.NAME, said), said.time, source.VERSION)
        elif is_wanted(said, self._settings):
            self._add_message(source, said, place)

    def _add_message(self, source: Source, said: ParsedMessage, place: Place) -> None:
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
            project=place.project,
            repository=place.repository,
            speaker=said.speaker,
            order=self._next_order(said),
            folder=said.folder,
            branch=said.branch,
            kind=said.kind,
            asked=said.asked,
            reader=source.VERSION,
        )
        is_first = self._is_first_own_message(message, said)
        if is_first:
            message.continues = sorted(map(session_key, self._origins[said.session]))
        is_admitted = self._admit(message, said, place, said.pictures)
        if is_first and (is_admitted or not message.continues):
            self._begun.add(said.session)
            del self._origins[said.session]

    def _is_first_own_message(self, message: Message, said: ParsedMessage) -> bool:
        """What comes before it is a copy, and tells which sessions this one continues."""
        if said.session in self._begun or self._log.is_resumed or said.role == "tool":
            return False
        holder = self._intake.session_holding(message) if said.copy else ""
        self._origins[said.session] |= {*said.continues, holder} - {"", said.session}
        return holder in ("", said.session)

    def _add_actions(self, source: Source, done: ParsedCall) -> None:
        for deed in done.deeds:
            placed = self._placing.of_action(done, deed)
            action = Action(
                id=_action_identity(source.NAME, done, deed),
                time=done.time,
                session=done.session,
                kind=deed.kind,
                target=placed.target,
                ok=deed.ok,
                detail=deed.detail,
                source=source.NAME,
                project=placed.place.project,
                repository=placed.place.repository,
                folder=placed.folder,
                order=self._next_order(done),
                amends=deed.amends,
            )
            self._admit(action, done, placed.place, [])

    def _next_order(self, found: ParsedMessage | ParsedCall) -> int:
        key = type(found), found.session, found.time
        self._orders[key] += 1
        return self._orders[key] - 1

    def _admit(
        self, one: MessageOrAction, found: ParsedMessage | ParsedCall, place: Place, pictures: list[Picture]
    ) -> bool:
        if found.copy and self._repeats_forgotten_session(one):
            return False
        arrival = Arrival(
            one, found.copy, self._reread, may_correct=self._log.is_hand_written, is_project_guessed=place.is_guess
        )
        return self._intake.admit(arrival, pictures, self._log, found.where)

    def _repeats_forgotten_session(self, one: MessageOrAction) -> bool:
        """A resumed session begins with a copy of its original, under a new id.

        If the original was forgotten, its messages are known by their marks. What lies between them has no mark if an
        older reader passed it over, and must stay out all the same.
        """
        tombstones = self._intake.tombstones
        if self._inherits_forgotten is False or not tombstones.sessions:
            return False
        if isinstance(one, Message) and one.role != "tool" and not one.kind and one.text.strip():
            self._inherits_forgotten = message_mark(one) in tombstones.messages or tombstones.has_refused(one)
        forgotten_until = max(session["until"] for session in tombstones.sessions)
        return bool(self._inherits_forgotten) and one.time.timestamp() <= forgotten_until


def is_wanted(found: ParsedMessage | ParsedCall, settings: Settings) -> bool:
    """All but the results of tools, which are most of a log. Those are kept on request, unless they are our own."""
    if isinstance(found, ParsedCall) or found.hidden or found.role != "tool":
        return True
    return settings.include_tool_results and RECALLED not in found.text


def identity(source: str, said: ParsedMessage) -> str:
    """The source's own id if it is a UUID, else a hash that does not depend on any setting or file name."""
    if UUID.fullmatch(said.key):
        return said.key
    moment = round(said.time.timestamp() * 1000)
    if said.key:
        return files.digest(source, said.scope or moment, said.key, length=20)
    return files.digest("" if said.copy else said.session, moment, said.role, said.named_by or said.text, length=20)


def _action_identity(source: str, done: ParsedCall, deed: ParsedAction) -> str:
    """One call may be logged twice, by a subagent and its parent, and not always with the same time.

    A command's text is left out, since its hash would let a secret in it be guessed.
    """
    moment = 0 if len(done.key) >= SHORTEST_UNIQUE_KEY else round(done.time.timestamp() * 1000)
    which = "" if deed.kind == "command" else deed.target or deed.detail
    return files.digest(source, moment, done.key, deed.kind, which, length=20)
