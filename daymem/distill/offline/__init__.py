"""The embedded distiller. Of work it states the facts; from a chat it picks sentences. It sees only that one day."""

from itertools import compress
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
from daymem.core.translation import Translator
from daymem.distill.facts import bare_conversation
from daymem.distill.offline.chat import describe_chats
from daymem.distill.offline.day import entry_of_work
from daymem.distill.offline.work import describe_work


class Distilled(NamedTuple):
    entry: DayEntry
    conversations: list[Conversation]


def distill_offline(talk: list[Message], actions: list[Action], names: ShownNames | None = None) -> Distilled:
    parts = split_day(talk, actions)
    return _distill(talk, parts, list(map(bare_conversation, parts)), names or {})


def _distill(talk: list[Message], parts: list[Part], facts: list[Conversation], names: ShownNames) -> Distilled:
    chatting = [note for note in talk if note.is_note]
    for part in parts:
        if not part.is_work:
            chatting += [replace(message, session=_chat_name(part)) for message in part.messages]
    chatting.sort(key=Message.sort_key)
    chats = describe_chats(chatting) if chatting else None
    conversations, work = [], []
    for part, bare in zip(parts, facts, strict=True):
        if chats and not part.is_work:
            title, outcome = chats.gists[_chat_name(part)]
            conversations.append(bare | {"title": title, "outcome": outcome})
        else:
            conversations.append(_with_gist(bare, part))
            work.append(conversations[-1])
    if chats and not work:
        return Distilled(chats.entry, conversations)
    prompts = [message.text for message in talk if message.role == "user"]
    is_in_chinese = speaks_chinese(prompts or [conversation["title"] for conversation in work])
    translate = Translator("zh" if is_in_chinese else "en")
    return Distilled(entry_of_work(work, chats.entry if chats else None, names, translate), conversations)


def _with_gist(bare: Conversation, part: Part) -> Conversation:
    if bare["source"] == GIT:
        return bare | {"title": part.actions[0].detail}
    gist = describe_work(part)
    return bare | {"title": gist["title"], "outcome": gist["outcome"], "open": gist["open"]}


def _chat_name(part: Part) -> str:
    """The describer of chats tells them apart by their sessions, and a session may have several parts."""
    return f"{part.session}\0{part.project}" if part.project else part.session


def distill_around(
    private: set[str], talk: list[Message], parts: list[Part], facts: list[Conversation], names: ShownNames
) -> Distilled:
    """Distill a day so that private sessions get their conversations, and have no part in the entry.

    `facts` has the `bare_conversation` of each part.
    """

    def distill_side(is_private: bool) -> Distilled | None:
        messages = [message for message in talk if (message.session in private) == is_private]
        chosen = [(part.session in private) == is_private for part in parts]
        if not messages and not any(chosen):
            return None
        return _distill(messages, list(compress(parts, chosen)), list(compress(facts, chosen)), names)

    shown = distill_side(is_private=False)
    hidden = distill_side(is_private=True)
    translate = Translator("zh" if hidden and is_chinese(hidden.entry.title) else "en")
    entry = shown.entry if shown else DayEntry(translate("Private"))
    entry.without = frozenset(map(session_key, private))
    by_digest: dict[str, Conversation] = {}
    for side in filter(None, (shown, hidden)):
        by_digest |= {conversation["digest"]: conversation for conversation in side.conversations}
    return Distilled(entry, [by_digest[part.digest] for part in parts])
