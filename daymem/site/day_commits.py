"""A day's conversations as they are shown. In the files each commit is one of its own, so that it can be private."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain

from daymem.core.conversations import Commit, Conversation
from daymem.core.git_facts import GIT, change_id_of
from daymem.core.shapes import ActionRecord


def with_their_commits(conversations: list[Conversation], private: Collection[str] = ()) -> list[Conversation]:
    """Put each commit under the conversation that it came out of. The rest of a project's stand together, last."""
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
    return shown + list(map(_as_one, rest.values()))


def _has_made(talk: Conversation, change_id: str) -> bool:
    return any(commit.get("id") == change_id for commit in talk["commits"])


def _as_one(changes: list[Conversation]) -> Conversation:
    main = max(changes, key=lambda change: change["weight"])
    commits = list(chain.from_iterable(change["commits"] for change in changes))
    return main | {"start": changes[0]["start"], "end": changes[-1]["end"], "commits": commits}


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
