"""`conversations/<date>.json`. It is made again if it is missing or damaged, unless retention has dropped the day."""

from typing import cast

from daymem.core import files
from daymem.core.conversations import Conversation, PullRequest, blank_conversation
from daymem.core.git_facts import are_git_facts
from daymem.core.shapes import are_texts
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS, read_day

LISTS_OF_TEXTS = ("done", "decided", "open", "instructions", "continues", "visited", "uncommitted")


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
    lists = [record.get(key, []) for key in LISTS_OF_TEXTS]
    rows_fit = _have_texts(record["commits"], "hash", "subject") and _have_texts(
        record.get("pulls", []), *PullRequest.__annotations__
    )
    git_fits = isinstance(record.get("heldBy", {}), dict) and ("git" not in record or are_git_facts(record["git"]))
    return rows_fit and git_fits and isinstance(record.get("minutes", 0), int) and all(map(are_texts, (place, *lists)))


def _have_texts(rows: object, *keys: str) -> bool:
    return isinstance(rows, list) and all(isinstance(one, dict) and are_texts([*map(one.get, keys)]) for one in rows)


def stored_sessions(store: Store) -> set[str]:
    sessions = {one.session for day in store.day_stamps(*FOLDERS) for one in read_day(store, day).everything}
    return sessions | {
        one["session"] for day in store.day_stamps("conversations") for one in read_conversations(store, day)
    }


def conversation_changes(day: str, conversations: list[Conversation]) -> dict[str, bytes | None]:
    return {conversations_path(day): files.pretty_json({"conversations": conversations}) if conversations else None}
