"""A session's part of a day in one project, turn by turn."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from daymem.core import files
from daymem.core.patterns import regex
from daymem.core.project_names import ProjectRef
from daymem.core.shapes import WITHIN_A_TURN, Action, Message, MessageOrAction, messages_digest

LONGEST_COMMENTARY = 300  # characters
CODE_TALK = regex(r"`[^`\n]+`|```|\w\.(?:py|[jt]sx?|go|rs|java|md|json|ya?ml|toml|sql|vue|c|cpp|h|sh)\b")
AGENTS_OWN_FILE = regex(r"(?:^|/)\.(?:claude|codex|dsh)/(?:plans|projects|todos)/|^(?:/private)?/(?:tmp|var/folders)/")


@dataclass
class Turn:
    prompt: Message | None
    answers: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    is_interrupted: bool = False  # by a question, a refusal or something typed meanwhile

    @property
    def reports(self) -> list[Message]:
        """The answers without the running commentary, in which an agent says what it will do next."""
        closing = self.answers[-1] if self.answers and not self.is_interrupted else None
        return [one for one in self.answers if one is closing or one.kind or len(one.text) > LONGEST_COMMENTARY]


@dataclass
class Part:
    session: str
    messages: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    project: str = ""

    @cached_property
    def items(self) -> list[MessageOrAction]:
        both: list[MessageOrAction] = [*self.messages, *self.actions]
        return sorted(both, key=attrgetter("time"))

    @cached_property
    def project_ref(self) -> ProjectRef:
        known = [one.repository for one in self.items if one.project == self.project and one.repository]
        return ProjectRef(self.project, known[-1] if known else "")

    @property
    def has_changes(self) -> bool:
        return any(map(_is_change, self.actions))

    @cached_property
    def is_work(self) -> bool:
        """A private question may be asked in a project's folder, and reading code leaves no action.

        Outside a project, an agent that only runs `date` is still chatting.
        """
        if self.actions:
            return bool(self.project) or self.has_changes or not self.messages
        return bool(self.project) and any(one.kind == "plan" or CODE_TALK.search(one.text) for one in self.messages)

    @property
    def names_its_project(self) -> bool:
        """A chat that does so itself, as the plain format can, is meant to count for it."""
        return any(one.project and not one.folder and one.source == "chat" for one in self.messages)

    @cached_property
    def digest(self) -> str:
        return files.digest(messages_digest(self.messages), [(action.id, action.ok) for action in self.actions])

    def of_kind(self, kind: str) -> list[Action]:
        return [action for action in self.actions if action.kind == kind and action.ok]

    def todo_states(self) -> dict[str, str]:
        return {action.target: action.detail for action in self.of_kind("todo")}

    def edits(self) -> dict[str, int]:
        """How often each file was changed, the most first; without the agent's plans and scratch files."""
        paths = (one.target for one in self.of_kind("edit") if not AGENTS_OWN_FILE.search(one.target))
        return dict(Counter(paths).most_common())

    def turns(self) -> list[Turn]:
        turns = [Turn(None)]
        for one in self.items:
            if isinstance(one, Action):
                turns[-1].actions.append(one)
            elif one.role == "user":
                turns[-1].is_interrupted = one.kind in WITHIN_A_TURN
                turns.append(Turn(one))
            else:
                turns[-1].answers.append(one)
        return [turn for turn in turns if turn.prompt or turn.answers or turn.actions]


def _is_change(action: Action) -> bool:
    return action.ok and action.kind in ("edit", "commit", "merge", "link")


def split_day(talk: list[Message], actions: list[Action]) -> list[Part]:
    """In the order in which they began. A note is no conversation."""
    by_session: defaultdict[str, list[MessageOrAction]] = defaultdict(list)
    both: list[MessageOrAction] = [*talk, *actions]
    for one in both:
        if not one.is_note:
            by_session[one.session].append(one)
    parts = [part for session, items in by_session.items() for part in _split_session(session, items)]
    return sorted(parts, key=lambda part: part.items[0].time)


def _split_session(session: str, items: list[MessageOrAction]) -> list[Part]:
    """A project has a part if something was said or changed in it. The rest goes with the first part."""
    in_order = sorted(items, key=attrgetter("time"))
    placed = [one for one in in_order if one.project or one.folder]  # a plain chat may name its project only once
    weighty = [one for one in placed if isinstance(one, Message) or _is_change(one)] or placed[:1] or in_order[:1]
    parts = {project: Part(session, project=project) for project in dict.fromkeys(one.project for one in weighty)}
    for one in items:
        part = parts.get(one.project, parts[weighty[0].project])
        if isinstance(one, Message):
            part.messages.append(one)
        else:
            part.actions.append(one)
    return list(parts.values())
