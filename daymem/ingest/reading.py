"""From what a source found in one file to messages and actions: their ids, their order and their project."""

from collections import Counter, defaultdict
from datetime import datetime
from functools import partial

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.private import session_key
from daymem.core.projects import Place, Projects
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log
from daymem.ingest.parsed_actions import ParsedAction, ParsedCall, ParsedItem
from daymem.ingest.parsed_messages import UUID, ParsedMessage, Picture
from daymem.ingest.placing import Placing
from daymem.ingest.sources import DATABASE_SOURCES, Source
from daymem.store.arrivals import Arrival
from daymem.store.tombstones import message_mark

RECALLED = "<daymem-history"
SHORTEST_UNIQUE_KEY = 20  # a call's id of this length is random; a shorter one may be a counter


class Reading:
    def __init__(self, intake: Intake, projects: Projects, log: Log, reread: bool, title_project: str) -> None:
        self.found = 0
        self.title_project = (
            title_project  # a hash of the project of the session's first message, which is what its title tells of
        )
        self._intake = intake
        self._projects = projects
        self._log = log
        self._reread = reread
        self._settings = intake.store.settings
        self._orders: Counter[tuple[type, str, datetime]] = Counter()
        self._inherits_forgotten: bool | None = None  # unknown until the first message
        self._session = ""
        self._waiting: list[tuple[Source, ParsedItem]] = []  # for the rest of their log, which their project needs
        self._placing = Placing(projects, intake.exclusion, [])
        self._origins: defaultdict[str, set[str]] = defaultdict(set)  # by session, until its first message has them
        self._begun: set[str] = set()  # the sessions that have had that message

    @property
    def may_be_bookmarked(self) -> bool:
        """False if the rows to come need to know more of the earlier ones than the source has kept."""
        lacks_first_message = any(self._origins.values()) or not (self._begun or self._log.of_subagent)
        return not self._placing.ends_elsewhere and (self._log.is_resumed or not lacks_first_message)

    def add(self, source: Source, found: ParsedItem) -> None:
        """Take one parsed message or call. The caller ends with `flush`."""
        if found.session != self._session and source in DATABASE_SOURCES:  # each is like a log of its own
            self.flush()
            self._session, self._inherits_forgotten, self.title_project = found.session, None, ""
        if found.folder or self._waiting or isinstance(found, ParsedCall):
            self._waiting.append((source, found))
        else:
            self._add_parsed_message(source, found, Place(found.project, ""))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._placing = placing = Placing(self._projects, self._intake.exclusion, [found for _, found in waiting])
        for source, found in waiting:
            if isinstance(found, ParsedCall):
                self.found += len(found.actions)
                is_excluded = placing.is_session_excluded(found) or placing.is_turn_excluded(found)
                if self._settings.record_actions and not is_excluded:
                    self._add_actions(source, found)
                continue
            place = None if placing.is_turn_excluded(found) else placing.of_message(found)
            project = files.digest(place and place.project, length=8)
            self.title_project = self.title_project or ("" if found.hidden else project)
            if place is None:
                self.found += 1
            else:
                if project != self.title_project:
                    found.title = ""
                self._add_parsed_message(source, found, place)

    def _add_parsed_message(self, source: Source, parsed: ParsedMessage, place: Place) -> None:
        if parsed.hidden:
            self._intake.hide(identity(source.NAME, parsed), parsed.time, source.VERSION)
        elif is_wanted(parsed, self._settings):
            self._add_message(source, parsed, place)

    def _add_message(self, source: Source, parsed: ParsedMessage, place: Place) -> None:
        self.found += bool(parsed.text.strip() or parsed.pictures)
        if parsed.floating:
            parsed = self._intake.zones.with_stored_time(parsed, partial(identity, source.NAME))
        message = Message(
            id=identity(source.NAME, parsed),
            time=parsed.time,
            session=parsed.session,
            role=parsed.role,
            text=parsed.text,
            source=source.NAME,
            title=parsed.title,
            project=place.project,
            repository=place.repository,
            speaker=parsed.speaker,
            order=self._next_order(parsed),
            folder=parsed.folder,
            branch=parsed.branch,
            kind=parsed.kind,
            asked=parsed.asked,
            reader=source.VERSION,
        )
        is_first = self._is_first_own_message(message, parsed)
        if is_first:
            message.continues = sorted(map(session_key, self._origins[parsed.session]))
        is_admitted = self._admit(message, parsed, place, parsed.pictures)
        if is_first and (is_admitted or not message.continues):
            self._begun.add(parsed.session)
            del self._origins[parsed.session]

    def _is_first_own_message(self, message: Message, parsed: ParsedMessage) -> bool:
        """Whether it is its session's first that is no copy. The copies tell which sessions this one continues."""
        if parsed.session in self._begun or self._log.is_resumed or parsed.role == "tool":
            return False
        holder = self._intake.session_holding(message) if parsed.copy else ""
        self._origins[parsed.session] |= {*parsed.continues, holder} - {"", parsed.session}
        return holder in ("", parsed.session)

    def _add_actions(self, source: Source, call: ParsedCall) -> None:
        for parsed in call.actions:
            placed = self._placing.of_action(call, parsed)
            action = Action(
                id=_action_identity(source.NAME, call, parsed),
                time=call.time,
                session=call.session,
                kind=parsed.kind,
                target=placed.target,
                ok=parsed.ok,
                detail=parsed.detail,
                source=source.NAME,
                project=placed.place.project,
                repository=placed.place.repository,
                folder=placed.folder,
                order=self._next_order(call),
                amends=parsed.amends,
            )
            self._admit(action, call, placed.place, [])

    def _next_order(self, found: ParsedItem) -> int:
        key = type(found), found.session, found.time
        self._orders[key] += 1
        return self._orders[key] - 1

    def _admit(self, item: MessageOrAction, found: ParsedItem, place: Place, pictures: list[Picture]) -> bool:
        if found.copy and self._repeats_forgotten_session(item):
            return False
        arrival = Arrival(
            item, found.copy, self._reread, may_correct=self._log.is_hand_written, is_project_guessed=place.is_guess
        )
        return self._intake.admit(arrival, pictures, self._log, found.where)

    def _repeats_forgotten_session(self, item: MessageOrAction) -> bool:
        """Whether it is a copy from a session that was forgotten.

        A resumed session begins with a copy of its original, under a new id. If the original was forgotten,
        its messages are known by their marks. What lies between them has no mark if an
        older reader passed it over, and must stay out all the same.
        """
        tombstones = self._intake.tombstones
        if self._inherits_forgotten is False or not tombstones.sessions:
            return False
        if isinstance(item, Message) and item.role != "tool" and not item.kind and item.text.strip():
            self._inherits_forgotten = message_mark(item) in tombstones.messages or tombstones.has_refused(item)
        forgotten_until = max(session["until"] for session in tombstones.sessions)
        return bool(self._inherits_forgotten) and item.time.timestamp() <= forgotten_until


def is_wanted(found: ParsedItem, settings: Settings) -> bool:
    """Whether to keep it. Tools' results, most of a log, are kept only on request, and never daymem's own."""
    if isinstance(found, ParsedCall) or found.hidden or found.role != "tool":
        return True
    return settings.include_tool_results and RECALLED not in found.text


def identity(source: str, parsed: ParsedMessage) -> str:
    """The source's own id if it is a UUID, else a hash that does not depend on any setting or file name."""
    if UUID.fullmatch(parsed.key):
        return parsed.key
    moment = round(parsed.time.timestamp() * 1000)
    if parsed.key:
        return files.digest(source, parsed.scope or moment, parsed.key, length=20)
    return files.digest(
        "" if parsed.copy else parsed.session, moment, parsed.role, parsed.named_by or parsed.text, length=20
    )


def _action_identity(source: str, call: ParsedCall, parsed: ParsedAction) -> str:
    """An action's id. One call may be logged twice, by a subagent and its parent, and not always with the same time.

    A command's text is left out, since its hash would let a secret in it be guessed.
    """
    moment = 0 if len(call.key) >= SHORTEST_UNIQUE_KEY else round(call.time.timestamp() * 1000)
    which = "" if parsed.kind == "command" else parsed.target or parsed.detail
    return files.digest(source, moment, call.key, parsed.kind, which, length=20)
