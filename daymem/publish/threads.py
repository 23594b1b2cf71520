"""Threads: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.publish.mentions import is_named
from daymem.site import paths
from daymem.site.shapes import FullCard

ThreadKind = Literal["project", "name", "topic"]
FEWEST_DAYS = {"project": 2, "name": 3, "topic": 3}
RUN_DAYS = 30  # within which a topic must come up three times
LEAST_HEADLINES_OF_A_NAME = 0.4  # of its days
LEAST_HEADLINES_OF_A_TOPIC = 0.5
SAME_STORY = 0.7
ACTIVE_DAYS = 14


class Thread(NamedTuple):
    name: str
    kind: ThreadKind
    days: list[str]  # oldest first
    url: str


class Threads(NamedTuple):
    all: list[Thread]  # the most recently active first
    everywhere: set[str]  # labels that say nothing: too common, or no word at all


@dataclass
class Label:
    """A project, name or keyword, over the whole diary."""

    spelling: str  # the first that it had
    days: dict[str, None] = field(default_factory=dict)  # a set that keeps its order
    uses: dict[ThreadKind, int] = field(default_factory=lambda: defaultdict(int))
    headlines: set[str] = field(default_factory=set)  # the days on which it is in the title, or the first keyword

    @property
    def kind(self) -> ThreadKind:
        if self.uses["project"]:
            return "project"
        return "name" if 3 * self.uses["name"] >= len(self.days) else "topic"

    @property
    def is_often_the_subject(self) -> bool:
        share = LEAST_HEADLINES_OF_A_NAME if self.kind == "name" else LEAST_HEADLINES_OF_A_TOPIC
        return len(self.headlines) >= share * len(self.days)


def collect_labels(cards: list[FullCard]) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for card in cards:
        title = card["title"].casefold()
        by_kind: dict[ThreadKind, list[str]] = {
            "project": card["projects"],
            "name": card["entities"],
            "topic": card["keywords"],
        }
        for kind, names in by_kind.items():
            for at, name in enumerate(names):
                key = name.casefold()
                if key not in labels:
                    labels[key] = Label(name)
                label = labels[key]
                label.days[card["date"]] = None
                label.uses[kind] += 1
                if is_named(key, title) or (kind == "topic" and at == 0):
                    label.headlines.add(card["date"])
    return labels


def find_threads(cards: list[FullCard]) -> Threads:
    threads, everywhere = [], set()
    for key, label in collect_labels(cards).items():
        if len(label.days) < min(FEWEST_DAYS.values()):
            continue
        if label.kind == "project":
            days = [card["date"] for card in cards if key in map(str.casefold, card["projects"])]
            threads += [Thread(label.spelling, "project", days, paths.project_page(key))] if len(days) > 1 else []
        elif is_everywhere(label, len(cards)) or is_meaningless(label):
            everywhere.add(key)
        elif len(label.days) >= FEWEST_DAYS[label.kind] and is_story(label):
            url = f"threads/{files.digest(key, length=12)}.html"
            threads.append(Thread(label.spelling, label.kind, list(label.days), url))
    return Threads(sorted(distinct(threads), key=lambda one: (one.days[-1], len(one.days)), reverse=True), everywhere)


def is_everywhere(label: Label, total: int) -> bool:
    """Frequency alone does not tell the town one lives in from the exam that took the year: being the subject does."""
    if label.is_often_the_subject:
        allowed = total if label.kind == "name" else 0.6 * total
    else:  # a young diary may well be mostly about one thing, so the share falls as it grows
        allowed = min(0.6 * total, 15 + 0.12 * total)
    return len(label.days) > max(4, allowed)


def is_meaningless(label: Label) -> bool:
    """A bare number or a single letter, whichever distiller wrote it. A work may be called 1984."""
    text = label.spelling
    if label.kind == "name" and len(text) > 2:
        return False
    return not any(map(str.isalpha, text)) or (text.isascii() and len(text) == 1)


def is_story(label: Label) -> bool:
    """A word that merely recurs (习惯, PPT) is no thread: it must come in a run, and often be the day's subject."""
    is_acronym = label.spelling.isascii() and label.spelling.isupper()
    if label.kind == "name" and not is_acronym:
        return True
    numbers = [date.fromisoformat(day).toordinal() for day in label.days]
    in_a_run = any(later - earlier <= RUN_DAYS for earlier, later in zip(numbers, numbers[2:], strict=False))
    return in_a_run and label.is_often_the_subject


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
