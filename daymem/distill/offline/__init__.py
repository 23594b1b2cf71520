"""The embedded distiller. It picks from what was said and done, using only that day and fixed word tables."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from daymem.core.conversations import Commit, Conversation, Gist
from daymem.core.folders import last_name
from daymem.core.private import session_key
from daymem.core.project_names import ShownNames
from daymem.core.shapes import Action, DayEntry, Message
from daymem.core.text import is_chinese
from daymem.distill.offline.day import entry_of_work
from daymem.distill.offline.work import WorkGist, describe_work
from daymem.distill.parts import Part, split_day
from daymem.store.memo import Memo


class Distilled(NamedTuple):
    entry: DayEntry
    conversations: list[Conversation]


def distill_offline(
    talk: list[Message], actions: list[Action], names: ShownNames | None = None, memo: Memo | None = None
) -> Distilled:
    parts = split_day(talk, actions)
    chatting = [note for note in talk if note.is_note]
    for part in parts:
        if not part.is_work:
            chatting += [replace(message, session=_chat_name(part)) for message in part.messages]
    chatting.sort(key=Message.sort_key)
    chats = None
    if chatting:
        from daymem.distill.offline.chat import describe_chats  # which a day of work need not wait for

        chats = describe_chats(chatting)
    conversations, work, others = [], [], []
    for part in parts:
        if chats and not part.is_work:
            title, outcome = chats.gists[_chat_name(part)]
            others.append(_conversation(part, Gist(title=title, outcome=outcome, done=[], decided=[], open=[])))
            conversations.append(others[-1])
        else:
            work.append(_conversation(part, *_work_gist(part, memo or Memo())))
            conversations.append(work[-1])
    if chats and not work:
        return Distilled(chats.entry, conversations)
    return Distilled(entry_of_work(work, others, chats.entry if chats else None, names or {}), conversations)


def _chat_name(part: Part) -> str:
    """The describer of chats tells them apart by their sessions, and a session may have several parts."""
    return f"{part.session}\0{part.project}" if part.project else part.session


def distill_around(
    private: set[str], talk: list[Message], actions: list[Action], names: ShownNames, memo: Memo | None = None
) -> Distilled:
    """Private sessions get their conversations, and have no part in the entry."""

    def distilled(is_private: bool) -> Distilled | None:
        said = [one for one in talk if (one.session in private) == is_private]
        done = [one for one in actions if (one.session in private) == is_private]
        return distill_offline(said, done, names, memo) if said or done else None

    shown, hidden = distilled(is_private=False), distilled(is_private=True)
    entry = shown.entry if shown else DayEntry("私密对话" if hidden and is_chinese(hidden.entry.title) else "Private")
    entry.without = frozenset(map(session_key, private))
    conversations = {one["digest"]: one for part in filter(None, (shown, hidden)) for one in part.conversations}
    return Distilled(entry, [conversations[part.digest] for part in split_day(talk, actions)])


def _work_gist(part: Part, memo: Memo) -> WorkGist:
    return WorkGist(*memo.get([one.record() for one in part.happenings], partial(describe_work, part)))


def _conversation(part: Part, gist: Gist, message: str = "") -> Conversation:
    happenings = part.happenings
    edits = Counter(part.edited_files())
    commits = {action.target or action.detail: action for action in part.of_kind("commit")}
    conversation = Conversation(
        title=gist["title"],
        outcome=gist["outcome"],
        done=gist["done"],
        decided=gist["decided"],
        open=gist["open"],
        session=part.session,
        source=happenings[0].source,
        project=last_name(part.project),
        branch=next((one.branch for one in reversed(part.messages) if one.branch), ""),
        start=happenings[0].time.isoformat(),
        end=happenings[-1].time.isoformat(),
        edits=dict(edits.most_common()),
        commits=[Commit(hash=action.target, subject=action.detail) for action in commits.values()],
        settled=[item for item, state in part.todo_states().items() if state != "open"],
        work=part.is_work or part.names_its_project,
        weight=_weight(part, len(edits), len(commits)),
        message=message or (part.messages[0].id if part.messages else ""),
        by="offline",
        digest=part.digest,
    )
    if part.project != conversation["project"]:
        conversation["folder"] = part.project
    if part.project_ref.repository:
        conversation["repository"] = part.project_ref.repository
    if continues := sorted({key for message in part.messages for key in message.continues}):
        conversation["continues"] = continues
    return conversation


def _weight(part: Part, files: int, commits: int) -> int:
    prompts = sum(message.role == "user" for message in part.messages)
    return 3 * prompts + len(part.messages) // 2 + len(part.actions) // 2 + 2 * files + 4 * commits
