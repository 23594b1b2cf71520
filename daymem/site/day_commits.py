"""A day's conversations as they are shown. In the files each commit is one of its own, so that it can be private."""

from collections import defaultdict
from collections.abc import Collection

from daymem.core.conversations import Commit, Conversation
from daymem.core.git_facts import GIT, change_id_of
from daymem.core.shapes import ActionRecord


def with_their_commits(conversations: list[Conversation], private: Collection[str] = ()) -> list[Conversation]:
    """A commit stands under the conversation that it came out of. The rest of a project's stand together, last."""
    from_git = {change_id_of(one["session"]): one for one in conversations if one["source"] == GIT}
    talk = [one for one in conversations if one["source"] != GIT]
    homes: dict[str, Conversation] = {}  # by the id of a commit, the conversation that it holds most of
    for key, commit in from_git.items():
        alike = [one for one in talk if (one["session"] in private) == (commit["session"] in private)]
        if claims := [one for one in alike if key in one.get("heldBy", ())]:
            homes[key] = max(claims, key=lambda one: (_has_made(one, key), one["heldBy"][key]))
    shown = []
    for one in talk:
        logged = [Commit(hash=c["hash"], subject=c["subject"]) for c in one["commits"] if c.get("id") not in homes]
        held = [commit for key, home in homes.items() if home is one for commit in from_git[key]["commits"]]
        shown.append(one | {"commits": logged + held})
    rest = defaultdict(list)
    for key, one in from_git.items():
        if key not in homes and one["commits"]:
            rest[one["project"], one["session"] in private].append(one)
    return shown + [_as_one(group) for group in rest.values()]


def _has_made(one: Conversation, identity: str) -> bool:
    return any(commit.get("id") == identity for commit in one["commits"])


def with_each_commit_once(actions: list[ActionRecord], keep: str = "") -> list[ActionRecord]:
    """As its log shows it; or as git has it, if it has been amended or rebased since. `keep` is an id."""
    hashes = {one["id"]: one["target"] for one in actions if one["source"] == GIT}
    left_out: set[str] = set()
    latest: dict[str, str] = {}  # by session, the id of its last commit
    for one in (one for one in actions if one["kind"] == "commit" and one["source"] != GIT):
        holder = one["git"].get("commit", "") if "git" in one else ""
        if holder in hashes:
            left_out.add(holder if one["target"] and hashes[holder].startswith(one["target"][:7]) else one["id"])
        if one.get("amends"):
            left_out.add(latest.get(one["session"], ""))
        latest[one["session"]] = one["id"]
    return [one for one in actions if one["id"] == keep or one["id"] not in left_out]


def _as_one(group: list[Conversation]) -> Conversation:
    main = max(group, key=lambda one: one["weight"])
    commits = [commit for one in group for commit in one["commits"]]
    return main | {"start": group[0]["start"], "end": group[-1]["end"], "commits": commits}
