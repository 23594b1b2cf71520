"""Conversations as the site holds them for reports and project pages."""

from collections.abc import Iterable
from typing import cast

from daymem.core.conversations import Conversation
from daymem.core.errors import DaymemError, Phrase
from daymem.core.git_facts import GIT
from daymem.core.private import session_key
from daymem.core.project_names import NamedFolder
from daymem.site import paths
from daymem.site.shapes import DatedConversation, PublishedDay, Work

SHORTEST_START = 4  # characters of an id that may stand for it


def with_date(conversation: Conversation, day: str, url: str = "") -> DatedConversation:
    return cast(DatedConversation, {**conversation, "date": day, "url": url})


def dated_conversations(day: PublishedDay) -> list[DatedConversation]:
    """Return the day's conversations, each with its date and the link to its part of the day's page."""
    first_pages = {message["session"]: message.get("page", 1) for message in reversed(day["messages"])}
    conversations = []
    for conversation in day.get("conversations", ()):
        session = conversation["session"]
        url = f"{paths.day_page(day['date'], first_pages.get(session, 1))}#{conversation_anchor(session)}"
        if conversation["source"] == GIT:  # a commit has no anchor: it stands with others, or under its conversation
            url = paths.day_page(day["date"])
        conversations.append(with_date(conversation, day["date"], url))
        if session in day.get("private", ()):
            conversations[-1]["private"] = True
    return conversations


def conversation_anchor(session: str) -> str:
    return f"c-{session_key(session)}"


def named_folders(work: Work | None) -> list[NamedFolder]:
    """Return the projects' folders. A site of an earlier format has only their names."""
    if work is None:
        return []
    rows = work.get("folders") or [(project["name"], "", project["name"]) for project in work["projects"]]
    return [NamedFolder(*row) for row in rows]


def whole_session_id(typed: str, known: Iterable[str]) -> str:
    """Return the id that starts with `typed`, in any letter case. If none does, `typed` is taken to be whole."""
    ids = set(known)
    starting = sorted(session for session in ids if session.casefold().startswith(typed.casefold()))
    matches = [session for session in starting if len(session) == len(typed)]
    if not matches and len(typed) >= SHORTEST_START:
        matches = starting
    if typed in ids or not matches:
        return typed
    if len(matches) > 1:
        examples = ", ".join(starting[:5])
        problem = Phrase("Several sessions start with {}: {}. Give more of the id.", repr(typed[:60]), examples)
        raise DaymemError(problem)
    return matches[0]
