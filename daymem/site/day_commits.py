"""A day's conversations as they are shown. In the files each commit is one of its own, so that it can be private."""

from collections import defaultdict
from collections.abc import Collection

from daymem.core.conversations import Commit, Conversation
from daymem.core.git_facts import GIT


def with_their_commits(conversations: list[Conversation], private: Collection[str] = ()) -> list[Conversation]:
    """A commit stands under the conversation that it came out of. The rest of a project's stand together, last."""
    from_git = {one["session"].removeprefix(f"{GIT}-"): one for one in conversations if one["source"] == GIT}
    shown, placed = [], set()
    for one in (one for one in conversations if one["source"] != GIT):
        is_private = one["session"] in private
        held = [key for key in from_git if key in one.get("heldBy", ())]
        held = [key for key in held if (from_git[key]["session"] in private) == is_private]
        logged = [Commit(hash=c["hash"], subject=c["subject"]) for c in one["commits"] if c.get("id") not in held]
        shown.append(one | {"commits": logged + [commit for key in held for commit in from_git[key]["commits"]]})
        placed.update(held)
    rest = defaultdict(list)
    for key, one in from_git.items():
        if key not in placed and one["commits"]:
            rest[one["project"], one["session"] in private].append(one)
    return shown + [_as_one(group) for group in rest.values()]


def _as_one(group: list[Conversation]) -> Conversation:
    main = max(group, key=lambda one: one["weight"])
    commits = [commit for one in group for commit in one["commits"]]
    return main | {"start": group[0]["start"], "end": group[-1]["end"], "commits": commits}
