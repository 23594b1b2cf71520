"""A session's part of a day, turn by turn."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from daymem.core import files
from daymem.core.patterns import regex
from daymem.core.shapes import Action, Happening, Message
from daymem.store.messages import messages_digest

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

    @property
    def has_changed_files(self) -> bool:
        return any(action.kind == "edit" and action.ok for action in self.actions)


@dataclass
class Part:
    session: str
    messages: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)

    @property
    def happenings(self) -> list[Happening]:
        both: list[Happening] = [*self.messages, *self.actions]
        return sorted(both, key=lambda one: one.time)

    @property
    def project(self) -> str:
        return next((one.project for one in self.happenings if one.project), "")

    @property
    def is_work(self) -> bool:
        """A private question may be asked in a project's folder, and reading code leaves no action."""
        if self.actions:
            return True
        return bool(self.project) and any(one.kind == "plan" or CODE_TALK.search(one.text) for one in self.messages)

    @property
    def digest(self) -> str:
        return files.digest(messages_digest(self.messages), [(action.id, action.ok) for action in self.actions])

    def of_kind(self, kind: str) -> list[Action]:
        return [action for action in self.actions if action.kind == kind and action.ok]

    def todo_states(self) -> dict[str, str]:
        return {action.target: action.detail for action in self.of_kind("todo")}

    def edited_files(self) -> Iterator[str]:
        """Once for each edit, without the agent's plans and scratch files."""
        return (one.target for one in self.of_kind("edit") if not AGENTS_OWN_FILE.search(one.target))

    def turns(self) -> list[Turn]:
        turns = [Turn(None)]
        for one in self.happenings:
            if isinstance(one, Action):
                turns[-1].actions.append(one)
            elif one.role == "user":
                turns[-1].is_interrupted = one.kind in ("answer", "rejection", "queued")
                turns.append(Turn(one))
            else:
                turns[-1].answers.append(one)
        return [turn for turn in turns if turn.prompt or turn.answers or turn.actions]


def split_day(talk: list[Message], actions: list[Action]) -> list[Part]:
    """In the order in which they began. A note is no conversation."""
    parts: dict[str, Part] = {}
    for message in talk:
        if not message.is_note:
            parts.setdefault(message.session, Part(message.session)).messages.append(message)
    for action in actions:
        parts.setdefault(action.session, Part(action.session)).actions.append(action)
    return sorted(parts.values(), key=lambda part: part.happenings[0].time)
