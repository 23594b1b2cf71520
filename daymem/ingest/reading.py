"""From what a source found in one file to messages and actions: their ids, their order and their project."""

from bisect import bisect_right, insort
from collections import Counter, defaultdict
from datetime import datetime
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import asdict, replace

from daymem.core import files
from daymem.core.config import Settings
from daymem.core.conversations import TRUNKS
from daymem.core.exclusion import Exclusion
from daymem.core.folders import folder_text, is_on_disk, is_within, seen_from
from daymem.core.private import session_key
from daymem.core.projects import Clues, Place, Projects, relative_path
from daymem.core.shapes import WITHIN_A_TURN, Action, Message, MessageOrAction
from daymem.ingest import bookmarks
from daymem.ingest.bookmarks import Bookmark
from daymem.ingest.intake import Intake
from daymem.ingest.logs import Log
from daymem.ingest.parsed import UUID, ParsedAction, ParsedCall, ParsedItem, ParsedMessage
from daymem.ingest.pictures import Picture
from daymem.ingest.sources import SOURCES_BY_NAME, opencode
from daymem.store.arrivals import Arrival
from daymem.store.tombstones import message_mark

SHORTEST_UNIQUE_KEY = 20  # a call's id of this length is random; a shorter one may be a counter
MOST_TELLING_COMMITS = 20

Turn = tuple[str, int]  # from one prompt to the next: a session, and how many of its prompts have come


class Step(Struct):
    """An edit, a command or a commit, before its turn is placed."""

    own: Place  # its session's
    place: Place
    folder: str
    is_change: bool
    changes_a_project: bool  # and not a plan or a scratch file


class Placing:
    """Work belongs to the repository that it touched. So does a turn's talk, if all its work was done elsewhere."""

    def __init__(self, projects: Projects, exclusion: Exclusion, items: list[ParsedItem]) -> None:
        self._projects, self._exclusion = projects, exclusion
        self._seen_from = cache(seen_from)
        self._prompts: defaultdict[str, list[datetime]] = defaultdict(list)  # their times, by session
        by_folder = defaultdict(list)
        actions = []  # that were done in some folder, each with its call
        for item in items:
            by_folder[item.folder].append(item)
            if isinstance(item, ParsedCall):
                actions += [(item, action) for action in item.actions if action.kind != "todo"]
            elif item.role == "user" and not item.hidden and item.kind not in WITHIN_A_TURN:
                insort(self._prompts[item.session], item.time)
        commits = [(call, action) for call, action in actions if action.kind == "commit"]
        self._own = {folder: self._session_place(by_folder[folder], commits) for folder in by_folder}
        for call, commit in commits:  # without the disk, a commit is what shows a folder to be a repository
            folder, own = self._folder_of(call, commit), self._own[call.folder]
            is_apart = not is_within(own.checkout, folder) and not (own.project and is_within(folder, own.checkout))
            if is_apart and not is_on_disk(folder):
                projects.learn_repository(folder)
        steps = defaultdict(list)
        for call, action in actions:
            steps[self._turn_of(call)].append(self._step(call, action))
        self._moved = {turn: place for turn in steps if (place := _other_project(steps[turn]))}
        self._excluded = self._excluded_turns(steps)

    def starts_elsewhere(self) -> bool:
        """Whether the work before the first prompt is moved or excluded. A prompt before a bookmark must follow it."""
        return any(prompts == 0 for _, prompts in (*self._moved, *self._excluded))

    def ends_elsewhere(self) -> bool:
        """Whether a session's last turn is moved or excluded."""
        return any(0 < prompts == len(self._prompts[session]) for session, prompts in (*self._moved, *self._excluded))

    def is_session_excluded(self, item: ParsedItem) -> bool:
        return self._is_excluded(self._own[item.folder], item.folder)

    def is_turn_excluded(self, item: ParsedItem) -> bool:
        return bool(self._excluded) and self._turn_of(item) in self._excluded

    def of_message(self, message: ParsedMessage) -> Place:
        own = self._own[message.folder]
        # What a session in an excluded project said of another project is a part of that session.
        if not self._moved or self.is_session_excluded(message):
            return own
        return self._moved.get(self._turn_of(message), own)

    def of_action(self, call: ParsedCall, action: ParsedAction) -> tuple[Place, ParsedAction]:
        """Returns its place, and the action with its whole folder. An edit's target becomes a path in the project."""
        step = self._step(call, action)
        place = step.place
        # A moved turn has changed nothing in its session's own project, and keeps its steps together.
        if self._moved and place.project == step.own.project:
            place = self._moved.get(self._turn_of(call), place)
        if action.kind == "edit":
            action = replace(action, target=relative_path(self._path(call, action.target), place))
        return place, replace(action, folder=step.folder)

    def _turn_of(self, item: ParsedItem) -> Turn:
        return item.session, bisect_right(self._prompts[item.session], item.time)

    def _path(self, call: ParsedCall, path: str) -> str:
        """Resolves a path that a call names. An empty one is the folder in which the call was made."""
        folder = folder_text(call.folder)
        for way in filter(None, (call.workdir, path)):
            folder = self._seen_from(folder, way)
        return folder

    def _folder_of(self, call: ParsedCall, action: ParsedAction) -> str:
        if action.kind == "edit":
            return self._path(call, action.target).rpartition("/")[0]
        return self._path(call, action.folder)

    def _step(self, call: ParsedCall, action: ParsedAction) -> Step:
        folder, own = self._folder_of(call, action), self._own[call.folder]
        place = own if folder == folder_text(call.folder) else self._projects.place_of_work(folder, own)
        is_change = action.ok and action.kind in ("edit", "commit")
        changes_a_project = is_change and bool(place.project) and is_within(folder, place.checkout)
        return Step(own, place, folder, is_change, changes_a_project)

    def _session_place(self, items: list[ParsedItem], commits: list[tuple[ParsedCall, ParsedAction]]) -> Place:
        """Finds the project of the folder that `items` share, with their branch and their commits as clues."""
        folder, logged = folder_text(items[0].folder), items[0].clues
        branches = list(dict.fromkeys(item.branch for item in items if item.branch)) or [""]
        branch = next((branch for branch in branches if branch not in TRUNKS), branches[0])
        hashes = []
        for call, commit in commits:
            if call.folder == items[0].folder and commit.target and is_within(self._folder_of(call, commit), folder):
                hashes.append(commit.target)
        clues = Clues(branch, logged.remote, logged.top, (*logged.commits, *hashes[:MOST_TELLING_COMMITS]))
        return self._projects.place_of(folder, clues)

    def _excluded_turns(self, steps_by_turn: dict[Turn, list[Step]]) -> set[Turn]:
        """Returns the turns that went into an excluded folder and changed no other project, and the talk after them."""
        excluded = set()
        for turn, steps in steps_by_turn.items():
            allowed = [step for step in steps if not self._is_excluded(step.place, step.folder)]
            has_strayed = len(allowed) < len(steps) and not self._is_excluded(steps[0].own, "")
            if not has_strayed or any(step.changes_a_project for step in allowed):
                continue
            excluded.add(turn)
            session, prompts = turn
            for later in range(prompts + 1, len(self._prompts[session]) + 1):
                if (session, later) in steps_by_turn:
                    break
                excluded.add((session, later))
        return excluded

    def _is_excluded(self, place: Place, folder: str) -> bool:
        return self._exclusion.covers_place("", place.project_ref, folder)


def _other_project(steps: list[Step]) -> Place | None:
    """Returns the other project that a turn changed most; if it changed none, the one that all its commands ran in."""
    telling = [step for step in steps if step.changes_a_project] or [step for step in steps if not step.is_change]
    if not telling or any(step.place.project == step.own.project for step in telling):
        return None
    return Counter(step.place for step in telling).most_common(1)[0][0]


class Reading:
    def __init__(self, intake: Intake, projects: Projects, log: Log, reread: bool, mark: Bookmark | None) -> None:
        self.count = 0  # of the messages and actions
        self._latest = dict(mark.latest) if mark else {}
        # A hash of the project of the session's first message, which is what its title tells of.
        self._title_project = mark.title_project if mark else ""
        self._intake = intake
        self._projects = projects
        self._log = log
        self._reread = reread
        self._settings = intake.store.settings
        self._orders: Counter[tuple[type, str, datetime]] = Counter()
        self._inherits_forgotten: bool | None = None  # unknown until the first message
        self._session = ""
        self._waiting: list[ParsedItem] = []  # for the rest of their log, which their project needs
        self._ends_elsewhere = False
        self._origins: defaultdict[str, set[str]] = defaultdict(set)  # by session, until its first message has them
        self._begun: set[str] = set()  # the sessions that have had that message

    def bookmark(self, earlier: Bookmark | None) -> Bookmark | None:
        """Returns None if the rows to come need to know more of the earlier ones than the source has kept."""
        log, place = self._log, self._log.lines.place
        lacks_first_message = any(self._origins.values()) or not (self._begun or log.of_subagent)
        if self._ends_elsewhere or (lacks_first_message and not log.is_resumed):
            return None
        if log.of_all_rows is None or place.lines_before != log.lines.number or place.offset < bookmarks.SMALLEST_LOG:
            return earlier  # it is small, or ends in the middle of something
        fingerprint = bookmarks.fingerprint_of(log.path, place.offset, log.is_hand_written)
        kept = sorted(set().union(*log.kept.values()))
        return Bookmark(
            log.is_hand_written, fingerprint, place, kept, log.of_all_rows, self._latest, self._title_project
        )

    def add(self, item: ParsedItem) -> None:
        """Take one parsed message or call. The caller ends with `flush`."""
        if isinstance(item, ParsedMessage) or item.actions:
            kind = type(item).__name__
            self._latest[kind] = max(self._latest.get(kind, 0), item.time.timestamp())
        if item.session != self._session and self._log.source == opencode.NAME:  # each is like a log of its own
            self.flush()
            self._session, self._inherits_forgotten, self._title_project = item.session, None, ""
        if item.folder or self._waiting or isinstance(item, ParsedCall):
            self._waiting.append(item)
        else:
            self._add_message(item, Place(item.project, ""))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        placing = Placing(self._projects, self._intake.exclusion, waiting)
        self._ends_elsewhere = placing.ends_elsewhere()
        for item in waiting:
            is_excluded = placing.is_turn_excluded(item)
            if isinstance(item, ParsedCall):
                self.count += len(item.actions)
                if self._settings.record_actions and not is_excluded and not placing.is_session_excluded(item):
                    self._add_actions(item, placing)
                continue
            place = None if is_excluded else placing.of_message(item)
            project = files.digest(place and place.project, length=8)
            if not self._title_project and not item.hidden:
                self._title_project = project
            if project != self._title_project:
                item.title = ""
            if place:
                self._add_message(item, place)
            else:
                self.count += 1

    def _add_message(self, parsed: ParsedMessage, place: Place) -> None:
        source = SOURCES_BY_NAME[self._log.source]
        identify = partial(_message_identity, source.NAME, parsed)
        if parsed.hidden:
            self._intake.hide(identify(parsed.time), parsed.time, source.VERSION)
        if parsed.hidden or not is_wanted(parsed, self._settings):
            return
        self.count += bool(parsed.text.strip() or parsed.pictures)
        if parsed.floating:
            parsed.time = self._intake.time_as_stored(parsed.time, identify)
        message = Message(
            id=identify(parsed.time),
            time=parsed.time,
            session=parsed.session,
            role=parsed.role,
            text=parsed.text,
            source=source.NAME,
            title=parsed.title,
            speaker=parsed.speaker,
            folder=parsed.folder,
            branch=parsed.branch,
            kind=parsed.kind,
            asked=parsed.asked,
            reader=source.VERSION,
        )
        # The copies before a session's first own message tell which sessions it continues.
        is_first = not (parsed.session in self._begun or self._log.is_resumed or parsed.role == "tool")
        if is_first:
            holder = self._intake.session_holding(message) if parsed.copy else ""
            self._origins[parsed.session] |= {*parsed.continues, holder} - {"", parsed.session}
            is_first = holder in ("", parsed.session)
        if is_first:
            message.continues = sorted(map(session_key, self._origins[parsed.session]))
        is_admitted = self._admit(message, parsed, place, parsed.pictures)
        if is_first and (is_admitted or not message.continues):
            self._begun.add(parsed.session)
            del self._origins[parsed.session]

    def _add_actions(self, call: ParsedCall, placing: Placing) -> None:
        source = self._log.source
        # One call may be logged twice, by a subagent and its parent, and not always with the same time.
        moment = 0 if len(call.key) >= SHORTEST_UNIQUE_KEY else round(call.time.timestamp() * 1000)
        for parsed in call.actions:
            place, placed = placing.of_action(call, parsed)
            # A command's text is no part of its id, since its hash would let a secret in it be guessed.
            which = "" if parsed.kind == "command" else parsed.target or parsed.detail
            identity = files.digest(source, moment, call.key, parsed.kind, which, length=20)
            action = Action(id=identity, time=call.time, session=call.session, source=source, **asdict(placed))
            self._admit(action, call, place, [])

    def _admit(self, item: MessageOrAction, parsed: ParsedItem, place: Place, pictures: list[Picture]) -> bool:
        item.project, item.repository = place.project, place.repository
        key = type(parsed), parsed.session, parsed.time
        item.order = self._orders[key]
        self._orders[key] += 1
        if parsed.copy and self._repeats_forgotten_session(item):
            return False
        may_correct = self._log.is_hand_written
        arrival = Arrival(item, parsed.copy, self._reread, may_correct=may_correct, is_project_guessed=place.is_guess)
        return self._intake.admit(arrival, pictures, self._log, parsed.where)

    def _repeats_forgotten_session(self, item: MessageOrAction) -> bool:
        """A resumed session begins with a copy of its original, whose forgotten messages are known by their marks.

        What lies between them has no mark if an older reader passed it over, and must stay out all the same.
        """
        tombstones = self._intake.tombstones
        if self._inherits_forgotten is False or not tombstones.sessions:
            return False
        if isinstance(item, Message) and item.role != "tool" and not item.kind and item.text.strip():
            self._inherits_forgotten = message_mark(item) in tombstones.messages or tombstones.has_refused(item)
        forgotten_until = max(session["until"] for session in tombstones.sessions)
        return bool(self._inherits_forgotten) and item.time.timestamp() <= forgotten_until


def is_wanted(item: ParsedItem, settings: Settings) -> bool:
    """Whether to keep it. Tools' results, most of a log, are kept only on request, and never daymem's own."""
    if isinstance(item, ParsedCall) or item.hidden or item.role != "tool":
        return True
    return settings.include_tool_results and "<daymem-history" not in item.text


def _message_identity(source: str, parsed: ParsedMessage, time: datetime) -> str:
    """The source's own id if it is a UUID, else a hash that does not depend on any setting or file name."""
    if UUID.fullmatch(parsed.key):
        return parsed.key
    moment = round(time.timestamp() * 1000)
    if parsed.key:
        return files.digest(source, parsed.scope or moment, parsed.key, length=20)
    session = "" if parsed.copy else parsed.session
    return files.digest(session, moment, parsed.role, parsed.named_by or parsed.text, length=20)


# see `Reading`
