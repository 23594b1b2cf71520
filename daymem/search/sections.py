"""Everything searchable in a day, conversation by conversation. The writer indexes exactly this."""

from functools import cached_property
from itertools import chain

import msgspec

from daymem.core.conversations import Conversation, conversation_projects, gist_texts
from daymem.core.shapes import ActionRecord
from daymem.search.codes import find_codes
from daymem.search.phrases import EMPHASIS, readable
from daymem.search.shapes import SearchedDay, SearchedMessage
from daymem.search.tables import Weights

WRITTEN_ACTIONS = ("commit", "merge", "link")  # their text is prose, and counts as much as a message


class Passage(msgspec.Struct):
    """A message with what else is searchable about it, an action, or what a distiller wrote."""

    text: str
    weight: float
    message: SearchedMessage | None = None
    action: ActionRecord | None = None


class Section:
    """A conversation, or the day's entry, which has no session."""

    def __init__(self, session: str, project: str, source: str, weights: Weights) -> None:
        self.session = session
        self.project = project
        self.source = source
        self.weights = weights
        self.title = ""
        self.messages: list[SearchedMessage] = []
        self.actions: list[ActionRecord] = []
        self.conversation: Conversation | None = None

    @cached_property
    def passages(self) -> list[Passage]:
        """They are made at first use, since a search reads few of a day's sections, and a turn changes one."""
        passages = message_passages(self.messages, self.weights) + action_passages(self.actions, self.weights)
        if conversation := self.conversation:
            texts = gist_texts(conversation)
            if not passages:
                texts += conversation["edits"]
                texts += [f"{commit['hash']} {commit['subject']}" for commit in conversation["commits"]]
            # What was picked offline is the messages' own words, so it counts only where they are gone.
            if conversation["by"] == "model" or not passages:
                passages.append(Passage("\n".join(texts), 1))
        if branches := self._ticket_branches():
            passages.append(Passage("\n".join(branches), 1))
        return passages

    def _ticket_branches(self) -> list[str]:
        """A day's work on feature/ent-221 is about that ticket, even if nobody says so."""
        records: list[SearchedMessage | ActionRecord | Conversation] = [*self.messages, *self.actions]
        if self.conversation:
            records.append(self.conversation)
        branches = dict.fromkeys(record.get("branch", "") for record in records)
        return [branch for branch in branches if find_codes(branch.lower())]


def day_sections(day: SearchedDay, weights: Weights) -> list[Section]:
    """Return a section for each conversation, and last that of the entry."""
    sections: dict[tuple[str, str], Section] = {}
    project_of = conversation_projects(day.get("conversations", ()))

    def section_of(record: SearchedMessage | ActionRecord | Conversation) -> Section:
        session, project = record["session"], record.get("project", "")
        if section := sections.get((session, project)):  # as for nearly all
            return section
        key = session, project_of(session, project)
        return sections.setdefault(key, Section(session, project, record["source"], weights))

    for message in day["messages"]:
        section = section_of(message)
        section.messages.append(message)
        section.title = message.get("title", section.title)
    for action in day.get("actions", ()):
        section_of(action).actions.append(action)
    for conversation in day.get("conversations", ()):
        section = section_of(conversation)
        section.conversation = conversation
        section.title = conversation["title"]
        section.project = conversation["project"]
    return [*sections.values(), entry_section(day, weights)]


def entry_section(day: SearchedDay, weights: Weights) -> Section:
    events = [event["text"] for event in day["events"]]
    texts = chain([day["title"], day["summary"]], events, day["keywords"], day["entities"], day["aliases"])
    repeats_the_talk = day["by"] == "offline" and (day["messages"] or day.get("actions"))
    section = Section("", "", "", weights)
    section.passages = [Passage("\n".join(texts), 0 if repeats_the_talk else 1)]
    return section


def message_passages(messages: list[SearchedMessage], weights: Weights) -> list[Passage]:
    passages = []
    title_before = ""
    for message in messages:
        speaker = message.get("speaker")
        parts = [message.get("asked"), f"{speaker}: {message['text']}" if speaker else message["text"]]
        for image in message["images"]:
            parts.append(image.get("caption"))
        title = message.get("title", title_before)
        if title != title_before and title not in message["text"]:
            parts.append(title)
        title_before = title
        weight = 1 if message["role"] == "user" or speaker else weights["assistant"]
        passages.append(Passage(readable("\n".join(filter(None, parts))), weight, message))
    return passages


def action_passages(actions: list[ActionRecord], weights: Weights) -> list[Passage]:
    """An action that was repeated has one passage."""
    passages: dict[tuple[bool, str], Passage] = {}
    for action in actions:
        text = action["target"]
        if action["detail"] and action["kind"] not in ("edit", "todo"):
            text = EMPHASIS.sub("", f"{text} {action['detail']}".strip())
        weight = 1 if action["kind"] in WRITTEN_ACTIONS else weights["action"]
        passages.setdefault((action["ok"], text), Passage(text, weight, action=action))
    return list(passages.values())


def message_before(section: Section, action: ActionRecord | None) -> SearchedMessage | None:
    """Return the message at which the page shows an action, or a gist if there is no action."""
    for message in reversed(section.messages):
        if action and message["time"] <= action["time"]:
            return message
    return next(iter(section.messages), None)


def message_url(day: str, message: SearchedMessage | None) -> str:
    """The URL is relative to the site. A long day has several pages, and its messages know theirs."""
    if message is None:
        return f"days/{day}.html"
    page = f"-{message['page']}" if "page" in message else ""
    return f"days/{day}{page}.html#m-{message['id']}"
