"""`conversations/<date>.json`. It is made again if it is missing or damaged, unless retention has dropped the day."""

from typing import cast

from daymem.core import files
from daymem.core.conversations import Conversation, blank_conversation
from daymem.core.shapes import are_texts
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, read_day


def conversations_path(day: str) -> str:
    return f"conversations/{day}.json"


def read_conversations(store: Store, day: str) -> list[Conversation]:
    found = files.read_disposable(store.root / conversations_path(day)).get("conversations")
    return cast(list[Conversation], found) if isinstance(found, list) and all(map(_is_sound, found)) else []


def _is_sound(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    if any(type(record.get(key)) is not type(blank) for key, blank in blank_conversation().items()):
        return False
    place = [record.get("folder", ""), record.get("repository", "")]
    lists = [record.get(key, []) for key in ("done", "decided", "open", "settled", "continues", "visited")]
    commits_fit = all(isinstance(one, dict) and one.keys() == {"hash", "subject"} for one in record["commits"])
    return commits_fit and all(map(are_texts, (place, *lists)))


def stored_sessions(store: Store) -> set[str]:
    sessions = {one.session for day in store.day_stamps(*FOLDERS) for one in read_day(store, day).everything}
    return sessions | {
        one["session"] for day in store.day_stamps("conversations") for one in read_conversations(store, day)
    }


def conversation_changes(day: str, conversations: list[Conversation]) -> dict[str, bytes | None]:
    return {conversations_path(day): files.pretty_json({"conversations": conversations}) if conversations else None}
