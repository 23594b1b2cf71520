"""The embedded distiller. Of work it states the facts; from a chat it picks sentences. It sees only that one day."""

from typing import NamedTuple

from msgspec.structs import replace

from daymem.core.conversations import Conversation
from daymem.core.day_entry import DayEntry
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.private import session_key
from daymem.core.project_names import ShownNames
from daymem.core.shapes import Action, Message
from daymem.core.text import is_chinese, speaks_chinese
from daymem.distill.facts import bare_conversation
from daymem.distill.offline.chat import describe_chats
from daymem.distill.offline.day import entry_of_work
from daymem.distill.offline.work import describe_work
from daymem.site.report_words import report_words


class Distilled(NamedTuple):
    entry: DayEntry
    conversations: list[Conversation]


def distill_offline(talk: list[Message], actions: list[Action], names: ShownNames | None = None) -> Distilled:
    parts = split_day(talk, actions)
    chatting = [note for note in talk if note.is_note]
    for part in parts:
        if not part.is_work:
            chatting += [replace(message, session=_chat_name(part)) for message in part.messages]
    chatting.sort(key=Message.sort_key)
    chats = describe_chats(chatting) if chatting else None
    conversations, work = [], []
    for part in parts:
        one = bare_conversation(part)
        if chats and not part.is_work:
            one["title"], one["outcome"] = chats.gists[_chat_name(part)]
        else:
            one = _with_gist(one, part)
            work.append(one)
        conversations.append(one)
    if chats and not work:
        return Distilled(chats.entry, conversations)
    said = [one.text for one in talk if one.role == "user"] or [one["title"] for one in work]
    words = report_words("zh" if speaks_chinese(said) else "en")
    return Distilled(entry_of_work(work, chats.entry if chats else None, names or {}, words), conversations)


def _with_gist(one: Conversation, part: Part) -> Conversation:
    if one["source"] == GIT:
        return one | {"title": part.actions[0].detail}
    gist = describe_work(part)
    return one | {"title": gist["title"], "outcome": gist["outcome"], "open": gist["open"]}


def _chat_name(part: Part) -> str:
    """The describer of chats tells them apart by their sessions, and a session may have several parts."""
    return f"{part.session}\0{part.project}" if part.project else part.session


def distill_around(private: set[str], talk: list[Message], actions: list[Action], names: ShownNames) -> Distilled:
    """Private sessions get their conversations, and have no part in the entry."""

    def distilled(is_private: bool) -> Distilled | None:
        said = [one for one in talk if (one.session in private) == is_private]
        done = [one for one in actions if (one.session in private) == is_private]
        return distill_offline(said, done, names) if said or done else None

    shown, hidden = distilled(is_private=False), distilled(is_private=True)
    entry = shown.entry if shown else DayEntry("私密对话" if hidden and is_chinese(hidden.entry.title) else "Private")
    entry.without = frozenset(map(session_key, private))
    conversations = {one["digest"]: one for part in filter(None, (shown, hidden)) for one in part.conversations}
    return Distilled(entry, [conversations[part.digest] for part in split_day(talk, actions)])
