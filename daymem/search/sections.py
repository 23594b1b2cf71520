"""Everything searchable in a day, conversation by conversation. The writer indexes exactly this."""

from dataclasses import dataclass, field
from typing import NamedTuple

from daymem.core.conversations import conversation_projects, gist_texts
from daymem.core.patterns import regex
from daymem.search.shapes import SearchedAction, SearchedDay, SearchedMessage
from daymem.search.tables import Weights

# A reader does not see them, so a phrase that was copied from the page has none.
EMPHASIS = regex(r"\*\*|`|~~")


class Passage(NamedTuple):
    """A message with what else is searchable about it, an action, or what a distiller wrote."""

    text: str
    weight: float
    message: SearchedMessage | None = None
    action: SearchedAction | None = None


@dataclass
class Section:
    """A conversation, or the day's entry, which has no session."""

    session: str = ""
    project: str = ""
    source: str = ""
    title: str = ""
    passages: list[Passage] = field(default_factory=list)


def entry_text(day: SearchedDay) -> str:
    events = [event["text"] for event in day["events"]]
    return "\n".join([day["title"], day["summary"], *events, *day["keywords"], *day["entities"], *day["aliases"]])


def day_sections(day: SearchedDay, weights: Weights) -> list[Section]:
    """The entry comes last."""
    sections: dict[tuple[str, str], Section] = {}
    project_of = conversation_projects(day.get("conversations", ()))

    def section_of(session: str, project: str, source: str) -> Section:
        key = session, project_of(session, project)
        if key not in sections:
            sections[key] = Section(session, project, source)
        return sections[key]

    for message in day["messages"]:
        section = section_of(message["session"], message.get("project", ""), message["source"])
        section.passages.append(message_passage(message, section.title, weights))
        section.title = message.get("title", section.title)
    distinct: dict[tuple[str, str, bool, str], SearchedAction] = {}
    for action in day.get("actions", ()):
        project = project_of(action["session"], action.get("project", ""))
        distinct.setdefault((action["session"], project, action["ok"], action_text(action)), action)
    for action in distinct.values():
        section = section_of(action["session"], action.get("project", ""), action["source"])
        is_written = action["kind"] in ("commit", "merge", "link")
        section.passages.append(Passage(action_text(action), 1 if is_written else weights["action"], action=action))
    for one in day.get("conversations", ()):
        section = section_of(one["session"], one["project"], one["source"])
        section.title, section.project = one["title"], one["project"]
        # What was picked offline is the messages' own words, so it counts only where they are gone.
        kept = [] if section.passages else [*one["edits"], *(f"{c['hash']} {c['subject']}" for c in one["commits"])]
        if one["by"] == "model" or not section.passages:
            section.passages.append(Passage("\n".join(gist_texts(one) + kept), 1))
    entry_weight = 0 if day["by"] == "offline" and (day["messages"] or day.get("actions")) else 1
    return [*sections.values(), Section(passages=[Passage(entry_text(day), entry_weight)])]


def message_passage(message: SearchedMessage, title_before: str, weights: Weights) -> Passage:
    speaker, title = message.get("speaker", ""), message.get("title", "")
    parts = [message.get("asked", ""), f"{speaker}: {message['text']}" if speaker else message["text"]]
    parts += [image.get("caption", "") for image in message["images"]]
    if title != title_before and title not in message["text"]:
        parts.append(title)
    weight = 1 if message["role"] == "user" or speaker else weights["assistant"]
    return Passage(EMPHASIS.sub("", "\n".join(filter(None, parts))), weight, message)


def action_text(action: SearchedAction) -> str:
    if action["kind"] in ("edit", "todo") or not action["detail"]:
        return action["target"]
    return EMPHASIS.sub("", f"{action['target']} {action['detail']}".strip())


def message_before(section: Section, action: SearchedAction | None) -> SearchedMessage | None:
    """Where the page shows an action or a gist."""
    messages = [passage.message for passage in section.passages if passage.message]
    earlier = [message for message in messages if action and message["time"] <= action["time"]]
    return earlier[-1] if earlier else next(iter(messages), None)


def own_events(day: SearchedDay, session: str) -> list[str]:
    """Those of one conversation, so that a hit tells nothing of the day's other matters."""
    sessions = {message["id"]: message["session"] for message in day["messages"]}
    is_all = not session or set(sessions.values()) == {session}
    return [event["text"] for event in day["events"] if is_all or sessions.get(event["message"] or "") == session]


def message_url(day: str, message: SearchedMessage | None) -> str:
    """Relative to the site. A long day has several pages, and its messages know theirs."""
    if message is None:
        return f"days/{day}.html"
    page = f"-{message['page']}" if "page" in message else ""
    return f"days/{day}{page}.html#m-{message['id']}"
