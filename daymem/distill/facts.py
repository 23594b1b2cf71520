"""What is known of a conversation without reading it: its time, edits and commits, and what git says of those."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain, pairwise

from daymem.core.conversations import Commit, Conversation, Gist, PullRequest, blank_conversation, with_model_gist
from daymem.core.folders import last_name
from daymem.core.git_facts import GIT, GitFacts, comparable_facts
from daymem.core.parts import Part
from daymem.core.patterns import regex
from daymem.core.projects import is_temporary
from daymem.core.shapes import Action

LONGEST_PAUSE = 10 * 60  # seconds that count as active time
SHORT_HASH = 7
PULL_REQUEST = regex(r"https?://[\w.:/-]+/(?:pulls?|merge_requests)/\d+")


def bare_conversation(part: Part) -> Conversation:
    """Return the conversation of a part, with an empty gist."""
    first, last = part.items[0], part.items[-1]
    # A chat that names its project itself, as the plain format can, is meant to count for it.
    names_project = (message.project and not message.folder and message.source == "chat" for message in part.messages)
    conversation = blank_conversation()
    conversation |= {"session": part.session, "source": first.source, "project": last_name(part.project)}
    conversation |= {"start": first.time.isoformat(), "end": last.time.isoformat(), "digest": part.digest}
    conversation["work"] = part.is_work or any(names_project)
    if part.project != conversation["project"]:
        conversation["folder"] = part.project
    if part.project_ref.repository:
        conversation["repository"] = part.project_ref.repository
    if continues := set(chain.from_iterable(item.continues for item in part.items)):
        conversation["continues"] = sorted(continues)
    if first.source == GIT:
        _add_commit(conversation, part.actions[0])
    else:
        _add_work(conversation, part)
        _add_what_git_says(conversation, part.actions)
    return conversation


def _add_work(conversation: Conversation, part: Part) -> None:
    messages, edits, commits = part.messages, part.edits(), logged_commits(part)
    conversation["branch"] = next((message.branch for message in reversed(messages) if message.branch), "")
    conversation["edits"] = edits
    conversation["commits"] = commits
    conversation["message"] = messages[0].id if messages else ""
    prompts = sum(message.role == "user" for message in messages)
    activity = len(messages) // 2 + len(part.actions) // 2
    conversation["weight"] = 3 * prompts + activity + 2 * len(edits) + 4 * len(commits)
    pauses = [(later.time - earlier.time).total_seconds() for earlier, later in pairwise(part.items)]
    conversation["minutes"] = round(sum(min(pause, LONGEST_PAUSE) for pause in pauses) / 60)
    for link in part.of_kind("link"):
        if PULL_REQUEST.fullmatch(link.target):
            branch = next((message.branch for message in reversed(messages) if message.time <= link.time), "")
            conversation.setdefault("pulls", []).append(PullRequest(url=link.target, title=link.detail, branch=branch))


def logged_commits(part: Part) -> list[Commit]:
    """The commits in a part's log, as last amended. Those undone, or made in a scratch repository, are left out."""
    made: list[Action] = []
    for action in part.of_kind("commit"):
        if action.amends and made and made[-1].folder == action.folder:
            made.pop()
        made.append(action)
    commits = {}
    for action in made:
        git = action.git or GitFacts(state="absent")
        is_scratch = is_temporary(action.folder) and not is_temporary(action.project or action.folder)
        if holder := git.get("commit"):
            commits[holder] = Commit(hash=action.target, subject=action.detail, id=holder)
        elif git["state"] != "dropped" and not is_scratch:
            commits[action.target or action.detail] = Commit(hash=action.target, subject=action.detail)
    return list(commits.values())


def _add_commit(conversation: Conversation, action: Action) -> None:
    """The conversation stands for one commit or merge, and outlasts it under retention."""
    facts = comparable_facts(action.git or {"state": "dropped"})
    facts.pop("places", None)
    if url := facts.pop("url", ""):
        conversation["pulls"] = [PullRequest(url=url, title="", branch=action.branch)]
    if facts["state"] != "dropped":
        conversation["commits"] = [Commit(hash=action.target[:SHORT_HASH], subject=action.detail)]
    conversation.update({"git": facts, "branch": action.branch, "weight": 4 + min(facts.get("files", 4), 10)})


def _add_what_git_says(conversation: Conversation, actions: list[Action]) -> None:
    facts = [(action, action.git) for action in actions if action.git]
    if facts:
        conversation["heldBy"] = dict(Counter(git["commit"] for _, git in facts if "commit" in git))
    if waiting := [action.target for action, git in facts if git["state"] == "uncommitted"]:
        conversation["uncommitted"] = list(dict.fromkeys(waiting))
    if facts and any("id" not in commit for commit in conversation["commits"]):
        conversation["absent"] = True


def without_gist(conversation: Conversation) -> Conversation:
    return with_model_gist(conversation, blank_conversation()) | {"by": "offline"}


def with_gists(conversations: list[Conversation], gists: Mapping[str, Gist]) -> list[Conversation]:
    """Put in what a model wrote. It is by digest, so it stays for as long as its conversation is unchanged."""
    for at, conversation in enumerate(conversations):
        if gist := gists.get(conversation["digest"]):
            conversations[at] = with_model_gist(conversation, gist)
    return conversations
