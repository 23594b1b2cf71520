"""Threads: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import defaultdict
from datetime import date
from typing import NamedTuple

from daymem import files
from daymem.models import Json

KINDS = {"projects": "project", "entities": "name", "keywords": "topic"}  # a label takes the first kind it has
FEWEST_DAYS = {"project": 2, "name": 3, "topic": 3}
TOPIC_GAP = 10  # days between two mentions of a running topic
ACTIVE_DAYS = 14


class Thread(NamedTuple):
    name: str
    kind: str
    days: list[str]  # oldest first
    url: str


class Threads(NamedTuple):
    all: list[Thread]  # the most recently active first
    everywhere: set[str]  # labels that are too common to say anything


def find_threads(cards: list[Json]) -> Threads:
    days: defaultdict[str, dict[str, None]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    kinds: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    headlines = set()
    for card in cards:
        title = card["title"].casefold()
        for field, kind in KINDS.items():
            for at, name in enumerate(card[field]):
                label = name.casefold()
                days[label][card["date"]] = None
                spelling.setdefault(label, name)
                kinds[label][kind] += 1
                if label in title or (field == "keywords" and at == 0):
                    headlines.add((label, card["date"]))
    threads, everywhere = [], set()
    for label, dates in days.items():
        if len(dates) < 2:
            continue
        kind = "project" if "project" in kinds[label] else "name" if 3 * kinds[label]["name"] >= len(dates) else "topic"
        if is_everywhere(len(dates), len(cards), kind):
            everywhere.add(label)
        elif len(dates) >= FEWEST_DAYS[kind] and (kind != "topic" or is_story(label, list(dates), headlines)):
            threads.append(Thread(spelling[label], kind, list(dates), f"threads/{files.digest(label, length=12)}.html"))
    return Threads(sorted(distinct(threads), key=lambda one: (one.days[-1], len(one.days)), reverse=True), everywhere)


def is_everywhere(count: int, total: int, kind: str) -> bool:
    """A young diary may well be mostly about one thing, so the share allowed falls as it grows."""
    return count > max(4, 0.8 * total if kind == "project" else min(0.6 * total, 15 + 0.12 * total))


def is_story(label: str, days: list[str], headlines: set[tuple[str, str]]) -> bool:
    """A keyword that merely recurs (习惯, 颜色) is no thread: it must come in a run, and often be the day's subject."""
    numbers = [date.fromisoformat(day).toordinal() for day in days]
    in_a_run = any(later - earlier <= 2 * TOPIC_GAP for earlier, later in zip(numbers, numbers[2:], strict=False))
    return in_a_run and 2 * sum((label, day) in headlines for day in days) >= len(days)


def distinct(threads: list[Thread]) -> list[Thread]:
    """Of labels with the very same days, a project or name stands for the topics."""
    best: dict[tuple[str, ...], list[Thread]] = defaultdict(list)
    for thread in threads:
        best[tuple(thread.days)].append(thread)
    kept = []
    for same in best.values():
        named = [one for one in same if one.kind != "topic"]
        kept += named or [max(same, key=lambda one: len(one.name))]
    return kept


def active(threads: list[Thread], newest: str) -> list[Thread]:
    """Relative to the newest day, not to the clock. Those with most days lately come first."""
    since = date.fromordinal(max(1, date.fromisoformat(newest).toordinal() - ACTIVE_DAYS)).isoformat()
    recent = [thread for thread in threads if thread.days[-1] >= since]
    return sorted(recent, key=lambda thread: -sum(day >= since for day in thread.days[-ACTIVE_DAYS - 1 :]))
