"""Messages, actions and captions, as the layers share them. `docs/architecture.md` has the glossary."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypeVar, cast, get_args

from typing_extensions import TypedDict

from daymem.core.days import Clock
from daymem.core.files import digest
from daymem.core.git_facts import GitFacts, are_git_facts
from daymem.core.patterns import regex
from daymem.core.pictures import PICTURE_FILE
from daymem.core.project_names import ProjectRef

# Only for foreign data where it enters: a log's row, a host's request, a file that a person may have edited.
Json = dict[str, Any]

Role = Literal["user", "assistant", "tool"]
# How a message came about, if not as an ordinary turn: typed into a refusal, given to the agent's question, passed to
# a command, typed while the agent was busy, or written by the agent as a plan and approved.
MessageKind = Literal["", "rejection", "answer", "command", "queued", "plan"]
ActionKind = Literal["edit", "command", "commit", "merge", "link", "todo"]
TodoState = Literal["open", "done", "dropped"]
CaptionAuthor = Literal["model", "agent", "user"]

ROLES: tuple[Role, ...] = get_args(Role)
MESSAGE_KINDS: tuple[MessageKind, ...] = get_args(MessageKind)
WITHIN_A_TURN: tuple[MessageKind, ...] = ("answer", "rejection", "queued")  # these interrupt the agent's work
ACTION_KINDS: tuple[ActionKind, ...] = get_args(ActionKind)
CAPTION_AUTHORS: tuple[CaptionAuthor, ...] = get_args(CaptionAuthor)  # a later one outranks an earlier one

Value = TypeVar("Value", str, bool, int, float)

NOTE = "note"  # the source of what the person wrote for a day themselves
MESSAGE_ID = regex(r"[A-Za-z0-9_-]{1,64}")


class MessageRecord(TypedDict):
    """What the store and the site both write of a message."""

    id: str
    time: str
    session: str
    role: Role
    text: str
    source: str
    title: NotRequired[str]
    project: NotRequired[str]
    speaker: NotRequired[str]
    order: NotRequired[int]
    folder: NotRequired[str]
    continues: NotRequired[list[str]]
    branch: NotRequired[str]
    kind: NotRequired[MessageKind]
    asked: NotRequired[str]
    reader: NotRequired[int]
    written: NotRequired[float]


@dataclass(slots=True)
class Message:
    """One thing that was said: a line of level 3."""

    id: str
    time: datetime
    session: str
    role: Role
    text: str
    source: str
    title: str = ""  # of the session
    project: str = ""
    speaker: str = ""
    order: int = 0  # among the messages of a session that share one time
    images: list[str] = field(default_factory=list)  # names in media/<date>/
    extra: Json = field(default_factory=dict)  # keys that are not ours
    folder: str = ""  # where its session was held
    repository: str = ""  # of its project; see `Repository.text`
    # In the first message of a fork or a resumed session: the keys of the sessions that it goes on from.
    continues: list[str] = field(default_factory=list)
    branch: str = ""
    kind: MessageKind = ""
    asked: str = ""  # the agent's question, if this is the answer
    reader: int = 1  # the version of the source's module that read it
    written: float = 0.0  # of a note: when it was written, in Unix seconds, which may be long after its `time`
    day: str = ""  # that it is filed under; with `dayStartsAt`, not always the date of its `time`

    def __post_init__(self) -> None:
        self.day = self.day or self.time.date().isoformat()

    @property
    def project_ref(self) -> ProjectRef:
        return ProjectRef(self.project, self.repository)

    @property
    def is_note(self) -> bool:
        return bool(self.written)

    @property
    def moment(self) -> float:
        """When it came to be."""
        return self.written or self.time.timestamp()

    def place(self, clock: Clock) -> None:
        """A note stays on the date that it was written for."""
        if self.is_note:
            self.day = self.time.date().isoformat()
        else:
            self.time, self.day = self.time.astimezone(clock.zone), clock.day_of(self.time).isoformat()

    def sort_key(self) -> tuple[datetime, str, int, str]:
        return self.time, self.session, self.order, self.id

    def record(self) -> MessageRecord:
        record = MessageRecord(
            id=self.id,
            time=self.time.isoformat(),
            session=self.session,
            role=self.role,
            text=self.text,
            source=self.source,
        )
        if self.title:
            record["title"] = self.title
        if self.project:
            record["project"] = self.project
        if self.speaker:
            record["speaker"] = self.speaker
        if self.order:
            record["order"] = self.order
        if self.folder:
            record["folder"] = self.folder
        if self.continues:
            record["continues"] = self.continues
        if self.branch:
            record["branch"] = self.branch
        if self.kind:
            record["kind"] = self.kind
        if self.asked:
            record["asked"] = self.asked
        if self.reader > 1:
            record["reader"] = self.reader
        if self.written:
            record["written"] = self.written
        return record

    def to_json(self) -> dict[str, object]:
        images = {"images": self.images} if self.images else {}
        repository = {"repository": self.repository} if self.repository else {}
        return {**self.record(), **repository, **images, **self.extra}

    @classmethod
    def from_json(cls, record: Any) -> "Message":
        """Raises ValueError for anything but a message that daymem wrote."""
        try:
            rest = dict(record)
            message = cls(
                id=rest.pop("id"),
                time=datetime.fromisoformat(rest.pop("time")),
                session=rest.pop("session"),
                role=rest.pop("role"),
                text=rest.pop("text"),
                source=rest.pop("source"),
                title=rest.pop("title", ""),
                project=rest.pop("project", ""),
                speaker=rest.pop("speaker", ""),
                order=rest.pop("order", 0),
                images=rest.pop("images", []),
                folder=_take(rest, "folder", ""),
                repository=_take(rest, "repository", ""),
                continues=rest.pop("continues") if are_texts(rest.get("continues")) else [],
                branch=_take(rest, "branch", ""),
                kind=rest.pop("kind") if rest.get("kind") in MESSAGE_KINDS else "",
                asked=_take(rest, "asked", ""),
                reader=_take(rest, "reader", 1),
                written=_take(rest, "written", 0.0) if record["source"] == NOTE else 0.0,
                extra=rest,
            )
            if message._is_sound():
                return message
        except (KeyError, TypeError):
            pass
        raise ValueError("not a daymem message")

    def _is_sound(self) -> bool:
        """Checked by hand, since a joined device's searches read messages and must not wait for pydantic."""
        texts = (self.session, self.text, self.source, self.title, self.project, self.speaker)
        typed = set(map(type, texts)) == {str} and type(self.order) is int and type(self.images) is list
        # The id and the pictures' names become parts of links and paths.
        safe = MESSAGE_ID.fullmatch(self.id) and all(map(PICTURE_FILE.fullmatch, self.images))
        return bool(typed and safe and self.time.tzinfo and self.role in ROLES)


def messages_digest(messages: Iterable[Message]) -> str:
    """What a summary depends on. A renamed session does not make it stale."""
    return digest([(message.id, message.text, message.images) for message in messages])


def _take(record: Json, key: str, default: Value) -> Value:
    """A value of another type was put there by someone else, before daymem used the key. It stays theirs."""
    return cast(Value, record.pop(key)) if type(record.get(key)) is type(default) else default


def are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


class ActionRecord(TypedDict):
    """What the store and the site both write of an action."""

    id: str
    time: str
    session: str
    kind: ActionKind
    target: str
    ok: bool
    detail: str
    source: str
    project: NotRequired[str]
    order: NotRequired[int]
    amends: NotRequired[bool]
    branch: NotRequired[str]
    body: NotRequired[str]
    paths: NotRequired[list[str]]
    continues: NotRequired[list[str]]
    git: NotRequired[GitFacts]


@dataclass(slots=True)
class Action:
    """One thing that an agent did, or that git tells of. `docs/sources.md` has each kind's `target` and `detail`."""

    id: str
    time: datetime
    session: str
    kind: ActionKind
    target: str
    ok: bool
    detail: str
    source: str
    project: str = ""
    folder: str = ""  # in which it was done
    repository: str = ""
    order: int = 0
    extra: Json = field(default_factory=dict)
    day: str = ""
    amends: bool = False  # a commit that takes the place of the one before it
    git: GitFacts | None = None  # once its repository has been asked
    # Only for the source `git`.
    branch: str = ""
    body: str = ""  # of a commit's message, after its subject
    paths: list[str] = field(default_factory=list)  # the first few files that a commit changed
    continues: list[str] = field(default_factory=list)  # the keys of the sessions that it came out of

    def __post_init__(self) -> None:
        self.day = self.day or self.time.date().isoformat()

    @property
    def project_ref(self) -> ProjectRef:
        return ProjectRef(self.project, self.repository)

    @property
    def is_note(self) -> bool:
        return False

    @property
    def moment(self) -> float:
        return self.time.timestamp()

    def place(self, clock: Clock) -> None:
        self.time, self.day = self.time.astimezone(clock.zone), clock.day_of(self.time).isoformat()

    @property
    def text(self) -> str:
        return "\n".join([self.target, self.detail, *filter(None, [self.body, *self.paths])])

    def sort_key(self) -> tuple[datetime, str, int, str]:
        return self.time, self.session, self.order, self.id

    def record(self) -> ActionRecord:
        record = ActionRecord(
            id=self.id,
            time=self.time.isoformat(),
            session=self.session,
            kind=self.kind,
            target=self.target,
            ok=self.ok,
            detail=self.detail,
            source=self.source,
        )
        if self.project:
            record["project"] = self.project
        if self.order:
            record["order"] = self.order
        if self.amends:
            record["amends"] = True
        if self.branch:
            record["branch"] = self.branch
        if self.body:
            record["body"] = self.body
        if self.paths:
            record["paths"] = self.paths
        if self.continues:
            record["continues"] = self.continues
        if self.git:
            record["git"] = self.git
        return record

    def to_json(self) -> dict[str, object]:
        place = {key: value for key, value in (("folder", self.folder), ("repository", self.repository)) if value}
        return {**self.record(), **place, **self.extra}

    @classmethod
    def from_json(cls, record: Any) -> "Action":
        """Raises ValueError for anything but an action that daymem wrote."""
        try:
            rest = dict(record)
            action = cls(
                id=rest.pop("id"),
                time=datetime.fromisoformat(rest.pop("time")),
                session=rest.pop("session"),
                kind=rest.pop("kind"),
                target=rest.pop("target"),
                ok=rest.pop("ok"),
                detail=rest.pop("detail"),
                source=rest.pop("source"),
                project=rest.pop("project", ""),
                folder=rest.pop("folder", ""),
                repository=_take(rest, "repository", ""),
                order=rest.pop("order", 0),
                amends=_take(rest, "amends", False),
                git=rest.pop("git") if are_git_facts(rest.get("git")) else None,
                branch=_take(rest, "branch", ""),
                body=_take(rest, "body", ""),
                paths=rest.pop("paths") if are_texts(rest.get("paths")) else [],
                continues=rest.pop("continues") if are_texts(rest.get("continues")) else [],
                extra=rest,
            )
            if action._is_sound():
                return action
        except (KeyError, TypeError):
            pass
        raise ValueError("not a daymem action")

    def _is_sound(self) -> bool:
        texts = (self.session, self.target, self.detail, self.source, self.project, self.folder)
        typed = set(map(type, texts)) == {str} and type(self.ok) is bool and type(self.order) is int
        return bool(typed and MESSAGE_ID.fullmatch(self.id) and self.time.tzinfo and self.kind in ACTION_KINDS)


MessageOrAction = Message | Action  # a line of level 3


class Caption(NamedTuple):
    text: str
    by: CaptionAuthor
