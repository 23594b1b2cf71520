"""What one session said and did, in time order and across midnight."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from daymem.core.errors import DaymemError
from daymem.core.private import session_key
from daymem.core.shapes import WITHIN_A_TURN
from daymem.diary.reading import Record, find_day, in_time_order, is_action
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay

DAYS_TRIED = 10  # for an id that came with the wrong date


class Dated(NamedTuple):
    day: str
    record: Record


def record_in(day: PublishedDay, wanted: str) -> Record | None:
    records: list[Record] = [*day["messages"], *day.get("actions", ())]
    return next((record for record in records if record["id"] == wanted), None)


def find_record(index: SiteIndex, day: str, wanted: str) -> Dated:
    """Return a message or an action. A conversation runs over midnight, so the nearest days are tried too."""
    asked = date.fromisoformat(day)
    for other in sorted(index.cards, key=lambda other: abs(date.fromisoformat(other) - asked))[:DAYS_TRIED]:
        if (published := index.load_day(other)) and (record := record_in(published, wanted)):
            return Dated(other, record)
    if find_day(index, day)["expired"]:
        raise DaymemError(f"Only the summary of {day} is kept. Use level=2.")
    raise DaymemError(f"{day} has no message {wanted[:64]!r}. Use an id from memory_search, or leave it out.")


def days_of_session(index: SiteIndex, key: str) -> list[str]:
    """`key` is the session's, as in the index."""
    return sorted({unit.day for unit in index.units if unit.session == key})


def session_records(index: SiteIndex, key: str, days: Iterable[str], keep: str = "") -> list[Dated]:
    """Return a session's part of these days, with the commits that came out of it. `keep` is an action's id."""
    dated = []
    for day in filter(None, map(index.load_day, days)):
        actions = day.get("actions", [])
        sessions = {message["session"] for message in day["messages"]} | {action["session"] for action in actions}
        own = {session for session in sessions if session_key(session) == key}
        part = day.copy()
        part["messages"] = [message for message in day["messages"] if message["session"] in own]
        part["actions"] = []
        for action in actions:
            if action["session"] in own or key in action.get("continues", ()) or action["id"] == keep:
                part["actions"].append(action)
        dated += [Dated(day["date"], record) for record in in_time_order(part, keep)]
    return dated


def begins_a_turn(record: Record) -> bool:
    return not is_action(record) and record["role"] == "user" and record.get("kind", "") not in WITHIN_A_TURN


def turn_around(dated: list[Dated], at: int) -> range:
    """Return the places from the person's request up to their next one."""
    start, end = at, at + 1
    while start and not begins_a_turn(dated[start].record):
        start -= 1
    while end < len(dated) and not begins_a_turn(dated[end].record):
        end += 1
    return range(start, end)


def is_said_by_agent(record: Record) -> bool:
    return not is_action(record) and record["role"] == "assistant"
