"""The embedded distiller. Of work it states the facts; from a chat it picks sentences. It sees only that one day."""

from msgspec.structs import replace

from daymem.core.conversations import Conversation
from daymem.core.day_entry import DayEntry
from daymem.core.parts import Part
from daymem.core.private import session_key
from daymem.core.project_names import ShownNames
from daymem.core.shapes import Message
from daymem.core.text import is_chinese, speaks_chinese
from daymem.core.translation import Translator
from daymem.distill.offline.work import describe_work, entry_of_work


def make_offline_entry(
    talk: list[Message], parts: list[Part], conversations: list[Conversation], private: set[str], names: ShownNames
) -> DayEntry:
    """Fill in the gist of each part's `bare_conversation`. Return the entry, in which private sessions have no part."""

    def distill_side(is_private: bool) -> DayEntry | None:
        messages = [message for message in talk if (message.session in private) == is_private]
        pairs = [pair for pair in zip(parts, conversations, strict=True) if (pair[0].session in private) == is_private]
        return _distill(messages, pairs, names) if messages or pairs else None

    shown = distill_side(is_private=False)
    hidden = distill_side(is_private=True)
    translate = Translator("zh" if hidden and is_chinese(hidden.title) else "en")
    entry = shown or DayEntry(translate("Private"))
    entry.without = frozenset(map(session_key, private))
    return entry


def _distill(talk: list[Message], pairs: list[tuple[Part, Conversation]], names: ShownNames) -> DayEntry:
    chatting = [note for note in talk if note.is_note]
    chats, work = {}, []
    for part, conversation in pairs:
        if part.is_work:
            describe_work(part, conversation)
            work.append(conversation)
        else:  # chats are told apart by their sessions, and a session may have several parts
            session = f"{part.session}\0{part.project}" if part.project else part.session
            chatting += [replace(message, session=session) for message in part.messages]
            chats[session] = conversation
    of_chats = None
    if chatting:
        from daymem.distill.offline.chat import describe_chats  # which a turn on a day of work alone is spared

        of_chats, gists = describe_chats(sorted(chatting, key=Message.sort_key))
        for session, conversation in chats.items():
            conversation["title"], conversation["outcome"] = gists[session]
        if not work:
            return of_chats
    prompts = [message.text for message in talk if message.role == "user"]
    is_in_chinese = speaks_chinese(prompts or [conversation["title"] for conversation in work])
    return entry_of_work(work, of_chats, names, Translator("zh" if is_in_chinese else "en"))
