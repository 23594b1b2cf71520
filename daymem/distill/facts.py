"""What is known of a conversation without reading it: its time, edits and commits, and what git says of those."""

from collections import Counter
from itertools import pairwise

from daymem.core.conversations import Commit, Conversation, PullRequest, blank_conversation
from daymem.core.folders import last_name
from daymem.core.git_facts import GIT, without_sighting
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.projects import is_temporary
from daymem.core.shapes import Action

LONGEST_PAUSE = 10 * 60  # seconds that count as active time
SHORT_HASH = 7
PULL_REQUEST = regex(r"https?://[\w.:/-]+/(?:pulls?|merge_requests)/\d+")


def bare_conversation(part: Part) -> Conversation:
    """With an empty gist."""
    items, edits, one = part.items, part.edits(), blank_conversation()
    one["session"], one["source"], one["project"] = part.session, items[0].source, last_name(part.project)
    one["start"], one["end"] = items[0].time.isoformat(), items[-1].time.isoformat()
    one["work"], one["digest"] = part.is_work or part.names_its_project, part.digest
    if part.project != one["project"]:
        one["folder"] = part.project
    if part.project_ref.repository:
        one["repository"] = part.project_ref.repository
    if continues := sorted({key for item in items for key in item.continues}):
        one["continues"] = continues
    if one["source"] == GIT:
        _add_commit(one, part.actions[0])
        return one
    one["branch"] = next((message.branch for message in reversed(part.messages) if message.branch), "")
    one["edits"], one["commits"] = edits, logged_commits(part)
    one["message"] = part.messages[0].id if part.messages else ""
    prompts = sum(message.role == "user" for message in part.messages)
    one["weight"] = 3 * prompts + len(part.messages) // 2 + len(part.actions) // 2 + 2 * len(edits)
    one["weight"] += 4 * len(one["commits"])
    pauses = ((later.time - earlier.time).total_seconds() for earlier, later in pairwise(items))
    one["minutes"] = round(sum(min(pause, LONGEST_PAUSE) for pause in pauses) / 60)
    if pulls := _opened_pulls(part):
        one["pulls"] = pulls
    _add_what_git_says(one, [action for action in part.actions if action.git])
    return one


def logged_commits(part: Part) -> list[Commit]:
    """Each once, as it was last amended; without those that were undone, or made in a scratch repository."""
    made: list[Action] = []
    for action in part.of_kind("commit"):
        made = made[:-1] if action.amends and made and made[-1].folder == action.folder else made
        made.append(action)
    commits = {}
    for action in made:
        state, holder = (action.git["state"], action.git.get("commit", "")) if action.git else ("", "")
        is_scratch = is_temporary(action.folder) and not is_temporary(action.project or action.folder)
        if holder:
            commits[holder] = Commit(hash=action.target, subject=action.detail, id=holder)
        elif state != "dropped" and not is_scratch:
            commits[action.target or action.detail] = Commit(hash=action.target, subject=action.detail)
    return list(commits.values())


def _add_commit(one: Conversation, action: Action) -> None:
    """The conversation stands for one commit or merge, and outlasts it under retention."""
    facts = without_sighting(action.git or {"state": "dropped"})
    facts.pop("places", None)
    if url := facts.pop("url", ""):
        one["pulls"] = [PullRequest(url=url, title="", branch=action.branch)]
    if facts["state"] != "dropped":
        one["commits"] = [Commit(hash=action.target[:SHORT_HASH], subject=action.detail)]
    one["git"], one["branch"], one["weight"] = facts, action.branch, 4 + min(facts.get("files", 4), 10)


def _opened_pulls(part: Part) -> list[PullRequest]:
    pulls = []
    for link in (one for one in part.of_kind("link") if PULL_REQUEST.fullmatch(one.target)):
        branches = [message.branch for message in part.messages if message.time <= link.time]
        pulls.append(PullRequest(url=link.target, title=link.detail, branch=branches[-1] if branches else ""))
    return pulls


def _add_what_git_says(one: Conversation, judged: list[Action]) -> None:
    facts = [(action, action.git) for action in judged if action.git]
    if facts:
        one["heldBy"] = dict(Counter(git["commit"] for _, git in facts if "commit" in git))
    if waiting := [action.target for action, git in facts if git["state"] == "uncommitted"]:
        one["uncommitted"] = list(dict.fromkeys(waiting))
    if facts and any("id" not in commit for commit in one["commits"]):
        one["absent"] = True
