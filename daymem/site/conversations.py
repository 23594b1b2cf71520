"""Conversations as the site holds them for reports and project pages, and as a day shows them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import cast

from daymem.core.conversations import Commit, Conversation
from daymem.core.errors import DaymemError, Phrase
from daymem.core.git_facts import GIT, change_id_of
from daymem.core.private import session_key
from daymem.core.project_names import NamedFolder
from daymem.core.shapes import ActionRecord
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
    return [NamedFolder(*row) for row in work.get("folders", ())] if work else []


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


def with_their_commits(conversations: list[Conversation], private: Collection[str] = ()) -> list[Conversation]:
    """Put each commit under the conversation that it came out of. The rest of a project's stand together, last.

    In the files each commit is a conversation of its own, so that it can be private.
    """
    talks = [talk for talk in conversations if talk["source"] != GIT]
    from_git = {change_id_of(change["session"]): change for change in conversations if change["source"] == GIT}
    homes: dict[str, Conversation] = {}  # by the id of a commit, the conversation that it holds most of
    rest = defaultdict(list)
    for change_id, change in from_git.items():
        is_private = change["session"] in private
        claims = [talk for talk in talks if change_id in talk.get("heldBy", ())]
        claims = [talk for talk in claims if (talk["session"] in private) == is_private]
        if claims:
            homes[change_id] = max(claims, key=lambda talk: (_has_made(talk, change_id), talk["heldBy"][change_id]))
        elif change["commits"]:
            rest[change["project"], is_private].append(change)
    shown = []
    for talk in talks:
        logged = [commit for commit in talk["commits"] if commit.get("id") not in homes]
        commits = [Commit(hash=commit["hash"], subject=commit["subject"]) for commit in logged]
        for change_id, home in homes.items():
            if home is talk:
                commits += from_git[change_id]["commits"]
        shown.append(talk | {"commits": commits})
    for changes in rest.values():
        main = max(changes, key=lambda change: change["weight"])
        commits = list(chain.from_iterable(change["commits"] for change in changes))
        shown.append(main | {"start": changes[0]["start"], "end": changes[-1]["end"], "commits": commits})
    return shown


def _has_made(talk: Conversation, change_id: str) -> bool:
    return any(commit.get("id") == change_id for commit in talk["commits"])


def with_each_commit_once(actions: list[ActionRecord], keep: str = "") -> list[ActionRecord]:
    """Keep a commit as its log shows it; or as git has it, if it was amended or rebased since. `keep` is an id."""
    hashes = {action["id"]: action["target"] for action in actions if action["source"] == GIT}
    left_out: set[str] = set()
    latest: dict[str, str] = {}  # by session, the id of its last commit
    for action in actions:
        if action["kind"] != "commit" or action["source"] == GIT:
            continue
        if "git" in action and (holder := action["git"].get("commit", "")) in hashes:
            is_unchanged = action["target"] and hashes[holder].startswith(action["target"][:7])
            left_out.add(holder if is_unchanged else action["id"])
        if action.get("amends"):
            left_out.add(latest.get(action["session"], ""))
        latest[action["session"]] = action["id"]
    return [action for action in actions if action["id"] == keep or action["id"] not in left_out]
