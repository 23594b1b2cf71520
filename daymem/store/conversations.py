"""`conversations/<date>.json`. It is made again if it is missing or damaged, unless retention has dropped the day."""

from datetime import date, datetime, timedelta
from typing import cast

from daymem.core import files
from daymem.core.checking import has_shape
from daymem.core.conversations import Conversation
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, read_day


def conversations_path(day: str) -> str:
    return f"conversations/{day}.json"


def read_conversations(store: Store, day: str) -> list[Conversation]:
    found = files.read_disposable(store.root / conversations_path(day)).get("conversations")
    return cast(list[Conversation], found) if has_shape(found, list[Conversation]) else []


def stored_sessions(store: Store) -> set[str]:
    sessions: set[str] = set()
    for day in store.day_stamps(*FOLDERS, "conversations"):
        sessions.update(item.session for item in read_day(store, day).everything)
        sessions.update(conversation["session"] for conversation in read_conversations(store, day))
    return sessions


def holds_talk_of(store: Store, day: str, conversations: list[Conversation]) -> bool:
    """Whether the store has the first and the last message or action of each. They may be filed a day off."""
    stored = set()
    for step in (-1, 0, 1):
        log = read_day(store, str(date.fromisoformat(day) + timedelta(step)))
        stored |= {(item.session, item.time) for item in log.everything}
    for conversation in conversations:
        for time in (conversation["start"], conversation["end"]):
            if (conversation["session"], datetime.fromisoformat(time)) not in stored:
                return False
    return True


def conversation_changes(day: str, conversations: list[Conversation]) -> dict[str, bytes | None]:
    return {conversations_path(day): files.pretty_json({"conversations": conversations}) if conversations else None}
