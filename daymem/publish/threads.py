"""Threads: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import chain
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
    everywhere: set[str]  # labels that are too common to say anything


Use = tuple[FullCard, ThreadKind, int, str]  # where a label stands, as what, its place in that list, and its spelling


class Label:
    """A project, name or keyword, over the whole diary."""

    def __init__(self, key: str, uses: list[Use]) -> None:
        self.key, self._uses = key, uses
        *_, self.spelling = uses[0]
        self.days = list(dict.fromkeys(card["date"] for card, *_ in uses))
        kinds = [kind for _, kind, _, _ in uses]
        self.kind: ThreadKind = "name" if 3 * kinds.count("name") >= len(self.days) else "topic"
        if "project" in kinds:
            self.kind = "project"

    @property
    def days_as_project(self) -> list[str]:
        return list(dict.fromkeys(card["date"] for card, kind, _, _ in self._uses if kind == "project"))

    @property
    def is_often_the_subject(self) -> bool:
        """In the title, or the first keyword."""
        headlines = {
            card["date"]
            for card, kind, place, _ in self._uses
            if (kind == "topic" and place == 0) or is_named(self.key, card["title"].casefold())
        }
        share = LEAST_HEADLINES_OF_A_NAME if self.kind == "name" else LEAST_HEADLINES_OF_A_TOPIC
        return len(headlines) >= share * len(self.days)


def possible_labels(cards: list[FullCard]) -> Iterator[Label]:
    """The projects, and what is used often enough for a thread. That is few of a long diary's keywords."""
    counts = Counter(map(str.casefold, chain.from_iterable(card["entities"] + card["keywords"] for card in cards)))
    wanted = {key for key, count in counts.items() if count >= min(FEWEST_DAYS["name"], FEWEST_DAYS["topic"])}
    wanted.update(name.casefold() for card in cards for name in card["projects"])
    uses: defaultdict[str, list[Use]] = defaultdict(list)
    for card in cards:
        by_kind: dict[ThreadKind, list[str]] = {
            "project": card["projects"],
            "name": card["entities"],
            "topic": card["keywords"],
        }
        for kind, names in by_kind.items():
            for place, name in enumerate(names):
                if (key := name.casefold()) in wanted:
                    uses[key].append((card, kind, place, name))
    return (Label(key, found) for key, found in uses.items())


def find_threads(cards: list[FullCard]) -> Threads:
    threads, everywhere = [], set()
    for label in possible_labels(cards):
        if label.kind == "project":
            if len(days := label.days_as_project) >= FEWEST_DAYS["project"]:
                threads.append(Thread(label.spelling, "project", days, paths.project_page(label.key)))
        elif is_everywhere(label, len(cards)):
            everywhere.add(label.key)
        elif len(label.days) >= FEWEST_DAYS[label.kind] and not is_meaningless(label) and is_story(label):
            url = f"threads/{files.digest(label.key, length=12)}.html"
            threads.append(Thread(label.spelling, label.kind, label.days, url))
    return Threads(sorted(distinct(threads), key=lambda one: (one.days[-1], len(one.days)), reverse=True), everywhere)


def is_everywhere(label: Label, total: int) -> bool:
    """Frequency alone does not tell the town one lives in from the exam that took the year: being the subject does."""
    # A young diary may well be mostly about one thing, so the share falls as it grows.
    if len(label.days) <= max(4, min(0.6 * total, 15 + 0.12 * total)):
        return False
    return not label.is_often_the_subject or (label.kind != "name" and len(label.days) > 0.6 * total)


def is_a_word(text: str) -> bool:
    """No bare number or single letter, whichever distiller wrote it."""
    return any(map(str.isalpha, text)) and not (text.isascii() and len(text) == 1)


def is_meaningless(label: Label) -> bool:
    """A work may be called 1984."""
    return not (is_a_word(label.spelling) or (label.kind == "name" and len(label.spelling) > 2))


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
