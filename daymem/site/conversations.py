"""Conversations as the site holds them for reports and project pages."""

from collections.abc import Iterable
from typing import cast

from daymem.core.conversations import Conversation
from daymem.core.errors import DaymemError
from daymem.core.git_facts import GIT
from daymem.core.private import session_key
from daymem.core.project_names import NamedFolder
from daymem.site import paths
from daymem.site.shapes import DatedConversation, PublishedDay, Work

SHORTEST_START = 4  # characters of an id that may stand for it


def with_date(conversation: Conversation, day: str, url: str = "") -> DatedConversation:
    return cast(DatedConversation, {**conversation, "date": day, "url": url})


def dated(day: PublishedDay) -> list[DatedConversation]:
    """Each with the link to its part of the day's page."""
    firsts = {message["session"]: message for message in reversed(day["messages"])}
    pages = {session: message.get("page", 1) for session, message in firsts.items()}
    found = [
        with_date(one, day["date"], conversation_url(day["date"], one["session"], pages.get(one["session"], 1)))
        for one in day.get("conversations", ())
    ]
    for one in found:
        if one["source"] == GIT:  # it stands with others, or under its conversation
            one["url"] = paths.day_page(day["date"])
        if one["session"] in day.get("private", ()):
            one["private"] = True
    return found


def conversation_anchor(session: str) -> str:
    return f"c-{session_key(session)}"


def conversation_url(day: str, session: str, page: int) -> str:
    return f"{paths.day_page(day, page)}#{conversation_anchor(session)}"


def project_of(conversation: Conversation) -> str:
    """A chat belongs to no project, wherever it was held."""
    return conversation["project"] if conversation["work"] else ""


def named_folders(work: Work | None) -> list[NamedFolder]:
    """A site of an earlier format has only the names."""
    if work is None:
        return []
    rows = work.get("folders") or [(one["name"], "", one["name"]) for one in work["projects"]]
    return [NamedFolder(*row) for row in rows]


def whole_session_id(typed: str, known: Iterable[str]) -> str:
    """The id that starts so, in any letter case. One that starts no other is taken to be whole."""
    ids = set(known)
    starting = sorted(one for one in ids if one.casefold().startswith(typed.casefold()))
    same = [one for one in starting if len(one) == len(typed)]
    if typed in ids or not starting or (len(typed) < SHORTEST_START and not same):
        return typed
    if len(same or starting) > 1:
        raise DaymemError(
            f"Several sessions start with {typed[:60]!r}: {', '.join(starting[:5])}. Give more of the id."
        )
    return (same or starting)[0]
