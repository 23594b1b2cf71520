"""Threads: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

from daymem.core import files
from daymem.core.shapes import Json

KINDS = {"projects": "project", "entities": "name", "keywords": "topic"}  # a label takes the first kind it has
FEWEST_DAYS = {"project": 2, "name": 3, "topic": 3}
RUN_DAYS = 30  # within which a topic must come up three times
SAME_STORY = 0.7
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
        elif len(dates) >= FEWEST_DAYS[kind] and is_story(spelling[label], kind, list(dates), headlines):
            threads.append(Thread(spelling[label], kind, list(dates), f"threads/{files.digest(label, length=12)}.html"))
    return Threads(sorted(distinct(threads), key=lambda one: (one.days[-1], len(one.days)), reverse=True), everywhere)


def is_everywhere(count: int, total: int, kind: str) -> bool:
    """A young diary may well be mostly about one thing, so the share allowed falls as it grows."""
    return count > max(4, 0.8 * total if kind == "project" else min(0.6 * total, 15 + 0.12 * total))


def is_story(label: str, kind: str, days: list[str], headlines: set[tuple[str, str]]) -> bool:
    """A word that merely recurs (习惯, PPT) is no thread: it must come in a run, and often be the day's subject."""
    if kind == "project" or (kind == "name" and not (label.isascii() and label.isupper())):
        return True
    numbers = [date.fromisoformat(day).toordinal() for day in days]
    in_a_run = any(later - earlier <= RUN_DAYS for earlier, later in zip(numbers, numbers[2:], strict=False))
    return in_a_run and 2 * sum((label.casefold(), day) in headlines for day in days) >= len(days)


def distinct(threads: list[Thread]) -> list[Thread]:
    """A topic with nearly the same days as a project, a name or a longer topic tells the same story."""
    kept: list[Thread] = []
    on_day: defaultdict[str, list[int]] = defaultdict(list)
    for thread in sorted(threads, key=lambda one: (one.kind == "topic", -len(one.days), -len(one.name))):
        shared = Counter(at for day in thread.days for at in on_day[day]) if thread.kind == "topic" else {}
        if all(count < SAME_STORY * max(len(thread.days), len(kept[at].days)) for at, count in shared.items()):
            for day in thread.days:
                on_day[day].append(len(kept))
            kept.append(thread)
    return kept


def active(threads: list[Thread], newest: str) -> list[Thread]:
    """Relative to the newest day, not to the clock. Those with most days lately come first."""
    since = date.fromordinal(max(1, date.fromisoformat(newest).toordinal() - ACTIVE_DAYS)).isoformat()
    recent = [thread for thread in threads if thread.days[-1] >= since]
    return sorted(recent, key=lambda thread: -sum(day >= since for day in thread.days[-ACTIVE_DAYS - 1 :]))
