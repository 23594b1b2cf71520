"""Threads: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import Counter, defaultdict
from datetime import date
from itertools import chain
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.publish.mentions import is_named
from daymem.site import paths
from daymem.site.shapes import FullCard

ThreadKind = Literal["project", "name", "topic"]
FEWEST_DAYS, FEWEST_DAYS_OF_A_PROJECT = 3, 2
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


class Label:
    """A project, name or keyword, over the whole diary."""

    def __init__(self, key: str, cards: dict[str, FullCard], uses_as_name: int) -> None:
        """`key` is its spelling in lower case, and `cards` has the days that use it."""
        self.key = key
        self.cards = cards
        self.days = list(cards)
        self.kind: ThreadKind = "name" if 3 * uses_as_name >= len(cards) else "topic"

    @property
    def spelling(self) -> str:
        return next(label for label in _labels_of(self.cards[self.days[0]]) if label.casefold() == self.key)

    def is_often_the_subject(self) -> bool:
        """Whether it is often a day's first keyword, or in its title."""
        headlines = 0
        for card in self.cards.values():
            is_first_keyword = card["keywords"] and card["keywords"][0].casefold() == self.key
            if is_first_keyword or is_named(self.key, card["title"].casefold()):
                headlines += 1
        share = LEAST_HEADLINES_OF_A_NAME if self.kind == "name" else LEAST_HEADLINES_OF_A_TOPIC
        return headlines >= share * len(self.days)


def _labels_of(card: FullCard) -> list[str]:
    return card["projects"] + card["entities"] + card["keywords"]


def find_threads(cards: list[FullCard]) -> Threads:
    project_days: defaultdict[str, list[str]] = defaultdict(list)
    cards_by_key: defaultdict[str, dict[str, FullCard]] = defaultdict(dict)
    for card in cards:
        for key in set(map(str.casefold, card["projects"])):
            project_days[key].append(card["date"])
        for key in map(str.casefold, _labels_of(card)):
            cards_by_key[key][card["date"]] = card
    uses_as_name = Counter(map(str.casefold, chain.from_iterable(card["entities"] for card in cards)))
    threads = []
    everywhere = set()
    for key, own_cards in cards_by_key.items():
        if len(own_cards) < (FEWEST_DAYS_OF_A_PROJECT if key in project_days else FEWEST_DAYS):
            continue
        label = Label(key, own_cards, uses_as_name[key])
        if key in project_days:
            if len(project_days[key]) >= FEWEST_DAYS_OF_A_PROJECT:
                threads.append(Thread(label.spelling, "project", project_days[key], paths.project_page(key)))
        elif _is_everywhere(label, len(cards)):
            everywhere.add(key)
        elif _is_story(label):
            url = f"threads/{files.digest(key, length=12)}.html"
            threads.append(Thread(label.spelling, label.kind, label.days, url))
    threads = sorted(_distinct(threads), key=lambda thread: (thread.days[-1], len(thread.days)), reverse=True)
    return Threads(threads, everywhere)


def _is_everywhere(label: Label, total: int) -> bool:
    """Frequency alone does not tell the town one lives in from the exam that took the year: being the subject does."""
    # A young diary may well be mostly about one thing, so the share falls as it grows.
    if len(label.days) <= max(4, min(0.6 * total, 15 + 0.12 * total)):
        return False
    return (label.kind != "name" and len(label.days) > 0.6 * total) or not label.is_often_the_subject()


def is_a_word(text: str) -> bool:
    """Whether a label is more than a bare number or a single letter, whichever distiller wrote it."""
    return any(map(str.isalpha, text)) and not (text.isascii() and len(text) == 1)


def _is_story(label: Label) -> bool:
    """A word that merely recurs (习惯, PPT) is no thread: it must come in a run, and often be the day's subject."""
    spelling = label.spelling
    if not is_a_word(spelling) and not (label.kind == "name" and len(spelling) > 2):  # a work may be called 1984
        return False
    is_acronym = spelling.isascii() and spelling.isupper()
    if label.kind == "name" and not is_acronym:
        return True
    days = list(map(date.fromisoformat, label.days))
    in_a_run = any((third - first).days <= RUN_DAYS for first, third in zip(days, days[2:], strict=False))
    return in_a_run and label.is_often_the_subject()


def _distinct(threads: list[Thread]) -> list[Thread]:
    """Drop each topic with nearly the same days as a project, a name or a longer topic: it tells the same story."""
    kept: list[Thread] = []
    on_day: defaultdict[str, list[int]] = defaultdict(list)  # positions in `kept`
    for thread in sorted(threads, key=lambda thread: (thread.kind == "topic", -len(thread.days), -len(thread.name))):
        if thread.kind == "topic":
            shared = Counter(chain.from_iterable(on_day[day] for day in thread.days))
            if any(count >= SAME_STORY * max(len(thread.days), len(kept[at].days)) for at, count in shared.items()):
                continue
        for day in thread.days:
            on_day[day].append(len(kept))
        kept.append(thread)
    return kept


def active(threads: list[Thread], newest: str) -> list[Thread]:
    """Return the threads with a day shortly before the newest (not before today), those with most such days first."""
    since = date.fromordinal(max(1, date.fromisoformat(newest).toordinal() - ACTIVE_DAYS)).isoformat()
    recent = [thread for thread in threads if thread.days[-1] >= since]
    return sorted(recent, key=lambda thread: -sum(day >= since for day in thread.days[-ACTIVE_DAYS - 1 :]))
