"""A session's talk as turns, in which `why` looks for a request and its answer. Each day is read once."""

from functools import cache, partial

from daymem.core.conversations import Conversation
from daymem.core.parts import Part, Turn
from daymem.core.private import session_key
from daymem.core.shapes import Action, Message
from daymem.diary.reading import unreadable_day
from daymem.diary.session_records import days_of_session
from daymem.site.index import SiteIndex


class SessionTurns:
    def __init__(self, index: SiteIndex) -> None:
        self._index = index
        self._days_of = cache(partial(days_of_session, index))
        self._key_of = cache(session_key)
        self._on_day = cache(self._read)
        self.turns_around = cache(self._turns_around)

    def _read(self, key: str, day: str) -> Part:
        if not (published := self._index.load_day(day)):
            raise unreadable_day(day)
        part = Part(key)
        for message in published["messages"]:
            if self._key_of(message["session"]) == key and message["role"] != "tool":
                part.messages.append(Message.from_json({**message, "images": []}, day))
        for action in published.get("actions", ()):
            if self._key_of(action["session"]) == key:
                part.actions.append(Action.from_json(action, day))
        return part

    def part_of(self, conversation: Conversation, day: str) -> Part:
        """Return all that the conversation's session said and did on that day. Retention leaves it empty."""
        return self._on_day(self._key_of(conversation["session"]), day)

    def _turns_around(self, session: str, day: str) -> list[Turn]:
        """Return a session's turns on a day, with those of its days before and after, or of the one it continues."""
        key = self._key_of(session)
        days = sorted({*self._days_of(key), day})
        at = days.index(day)
        parts = [self._on_day(key, near) for near in days[max(at - 1, 0) : at + 2]]
        whole = Part(session)
        for part in parts:
            whole.messages += part.messages
            whole.actions += part.actions
        if at > 1 or not whole.messages:
            return whole.turns()
        return self._turns_before(whole.messages[0]) + whole.turns()

    def _turns_before(self, first: Message) -> list[Turn]:
        """Return the last turns of the session that a fork or a resumed session goes on from."""
        earlier = Part("")
        for key in first.continues:
            for day in [day for day in self._days_of(key) if day <= first.day][-2:]:
                part = self._on_day(key, day)
                earlier.messages += [message for message in part.messages if message.time < first.time]
                earlier.actions += [action for action in part.actions if action.time < first.time]
        return earlier.turns()
