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
        return [answer for answer in self.answers if answer is closing or _is_report(answer)]


@dataclass
class Part:
    session: str
    messages: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    project: str = ""

    @cached_property
    def items(self) -> list[MessageOrAction]:
        return sorted(self.messages + self.actions, key=attrgetter("time"))

    @cached_property
    def project_ref(self) -> ProjectRef:
        known = [item.repository for item in self.items if item.project == self.project and item.repository]
        return ProjectRef(self.project, known[-1] if known else "")

    @cached_property
    def is_work(self) -> bool:
        """Whether it is work and not a chat. A private question may be asked in a project's folder."""
        if self.actions:  # outside a project, an agent that only runs `date` is still chatting
            return bool(self.project) or any(map(_is_change, self.actions)) or not self.messages
        is_about_code = (message.kind == "plan" or CODE_TALK.search(message.text) for message in self.messages)
        return bool(self.project) and any(is_about_code)  # reading code leaves no action

    @cached_property
    def digest(self) -> str:
        return files.digest(messages_digest(self.messages), [(action.id, action.ok) for action in self.actions])

    def of_kind(self, kind: str) -> list[Action]:
        return [action for action in self.actions if action.kind == kind and action.ok]

    def todos(self, state: str) -> list[str]:
        last_states = {action.target: action.detail for action in self.of_kind("todo")}
        return [todo for todo in last_states if last_states[todo] == state]

    def edits(self) -> dict[str, int]:
        """How often each file was changed, the most first; without the agent's plans and scratch files."""
        paths = (action.target for action in self.of_kind("edit") if not AGENTS_OWN_FILE.search(action.target))
        return dict(Counter(paths).most_common())

    def turns(self) -> list[Turn]:
        turns = [Turn(None)]
        for item in self.items:
            if isinstance(item, Action):
                turns[-1].actions.append(item)
            elif item.role == "user":
                turns[-1].is_interrupted = item.kind in WITHIN_A_TURN
                turns.append(Turn(item))
            else:
                turns[-1].answers.append(item)
        return [turn for turn in turns if turn.prompt or turn.answers or turn.actions]


def _is_report(answer: Message) -> bool:
    return bool(answer.kind) or len(answer.text) > LONGEST_COMMENTARY


def _is_change(action: Action) -> bool:
    return action.ok and action.kind in ("edit", "commit", "merge", "link")


def split_day(talk: list[Message], actions: list[Action]) -> list[Part]:
    """Split a day into parts, in the order in which they began. Notes are left out."""
    by_session: defaultdict[str, list[MessageOrAction]] = defaultdict(list)
    for item in talk + actions:
        if not item.is_note:
            by_session[item.session].append(item)
    parts = []
    for session, items in by_session.items():
        parts += _split_session(session, items)
    return sorted(parts, key=lambda part: part.items[0].time)


def _split_session(session: str, items: list[MessageOrAction]) -> list[Part]:
    """A project has a part if something was said or changed in it. The rest goes with the first part."""
    in_order = sorted(items, key=attrgetter("time"))
    placed = [item for item in in_order if item.project or item.folder]  # a plain chat may name its project only once
    weighty = [item for item in placed if isinstance(item, Message) or _is_change(item)]
    weighty = weighty or placed[:1] or in_order[:1]
    projects = dict.fromkeys(item.project for item in weighty)
    parts = {project: Part(session, project=project) for project in projects}
    for item in items:
        part = parts.get(item.project, parts[weighty[0].project])
        if isinstance(item, Message):
            part.messages.append(item)
        else:
            part.actions.append(item)
    return list(parts.values())
