"""Conversations as the site holds them for reports and project pages, and which of their items are still open."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import add
from typing import cast

from daymem.core.conversations import Conversation
from daymem.core.errors import DaymemError
from daymem.core.patterns import regex
from daymem.core.private import session_key
from daymem.core.project_names import NamedFolder
from daymem.site import paths
from daymem.site.shapes import DatedConversation, OpenItem, PublishedDay, Work

WORD = regex("[a-z]{3,}|[\u3400-\u9fff]+")
ENDING = regex("(?:ed|ing|e?s|e)$")
STEM_LENGTH = 5
SHORTEST_START = 4  # characters of an id that may stand for it
DONE_SHARE = 0.75  # of an item's words that a later statement must have
MOST_WATCHED = 50  # of a project's open items, the latest are compared with later work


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
        if one["session"] in day.get("private", ()):
            one["private"] = True
    return found


def conversation_anchor(session: str) -> str:
    return f"c-{session_key(session)}"


def conversation_url(day: str, session: str, page: int) -> str:
    return f"{paths.day_page(day, page)}#{conversation_anchor(session)}"


@lru_cache(maxsize=2**15)  # an open item is compared with every later conversation
def rough_terms(text: str) -> frozenset[str]:
    """Enough to tell whether two lines say the same."""
    terms: set[str] = set()
    for word in WORD.findall(text.lower()):
        if word.isascii():
            terms.add(ENDING.sub("", word)[:STEM_LENGTH])
        else:
            terms.update(map(add, word, word[1:]))
    return frozenset(terms - {"the", "and", "for", "with"})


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


def still_open(conversations: Iterable[DatedConversation]) -> list[OpenItem]:
    """Oldest first. An item is closed by the same todo item, or by later work in its project that says the same."""
    by_project: defaultdict[str, list[OpenItem]] = defaultdict(list)
    for one in conversations:
        items = by_project[project_of(one)]
        if items and (one["work"] or one["open"]):
            items[-MOST_WATCHED:] = _not_closed_by(one, items[-MOST_WATCHED:])
        items += [_open_item(text, one) for text in one["open"]]
    return sorted((item for items in by_project.values() for item in items), key=lambda item: item["date"])


def _open_item(text: str, one: DatedConversation) -> OpenItem:
    item = OpenItem(text=text, date=one["date"], session=one["session"], project=project_of(one), url=one["url"])
    item["source"] = one["source"]
    if one.get("private"):
        item["private"] = True
    return item


def _not_closed_by(later: Conversation, items: list[OpenItem]) -> list[OpenItem]:
    texts = [later["outcome"], *later["done"], *later["settled"], *(one["subject"] for one in later["commits"])]
    statements = [rough_terms(text) for text in texts]

    all_said = frozenset().union(*statements)

    def is_closed(item: OpenItem) -> bool:
        terms = rough_terms(item["text"])
        needed = DONE_SHARE * len(terms)
        is_told = (
            len(terms) > 1
            and len(terms & all_said) >= needed
            and any(len(terms & said) >= needed for said in statements)
        )
        return item["text"] in later["settled"] or (is_told and item["text"] not in later["open"])

    return [item for item in items if not is_closed(item)]


def each_once(items: list[OpenItem]) -> list[OpenItem]:
    """An item that was carried from day to day stands under the first."""
    first = {(item["project"], item["text"]): item for item in reversed(items)}
    return list(first.values())[::-1]
