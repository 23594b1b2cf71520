"""Threads and their pages: a project, a name or a topic that runs over several days. Made from level 1 alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from daymem.core import files
from daymem.publish.notes import is_named
from daymem.publish.output import Context, Page
from daymem.publish.quotes import read_quote
from daymem.site import paths
from daymem.site.shapes import FullCard, LinkedPicture

FEWEST_DAYS, FEWEST_DAYS_OF_A_PROJECT = 3, 2
RUN_DAYS = 30  # within which a topic must come up three times
LEAST_HEADLINES = {"name": 0.4, "topic": 0.5}  # of its days
SAME_STORY = 0.7
ACTIVE_DAYS = 14
LISTED_THREADS = 150


class Thread(NamedTuple):
    name: str
    kind: Literal["project", "name", "topic"]
    days: list[str]  # oldest first
    url: str


class Threads(NamedTuple):
    all: list[Thread]  # the most recently active first
    everywhere: set[str]  # labels that are too common to say anything


def _labels_of(card: FullCard) -> list[str]:
    return card["projects"] + card["entities"] + card["keywords"]


def find_threads(cards: list[FullCard]) -> Threads:
    project_days = defaultdict(list)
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
        if len(project_days.get(key, own_cards)) < (FEWEST_DAYS_OF_A_PROJECT if key in project_days else FEWEST_DAYS):
            continue
        days = list(own_cards)
        spelling = next(label for label in _labels_of(own_cards[days[0]]) if label.casefold() == key)
        thread = Thread(spelling, "name" if 3 * uses_as_name[key] >= len(days) else "topic", days, "")
        if key in project_days:
            threads.append(Thread(spelling, "project", project_days[key], paths.project_page(key)))
        elif _is_everywhere(thread, own_cards, len(cards)):
            everywhere.add(key)
        elif _is_story(thread, own_cards):
            threads.append(thread._replace(url=f"threads/{files.digest(key, length=12)}.html"))
    threads = sorted(_distinct(threads), key=lambda thread: (thread.days[-1], len(thread.days)), reverse=True)
    return Threads(threads, everywhere)


def _is_often_the_subject(thread: Thread, cards: dict[str, FullCard]) -> bool:
    key = thread.name.casefold()
    headlines = 0
    for card in cards.values():
        is_first_keyword = card["keywords"] and card["keywords"][0].casefold() == key
        if is_first_keyword or is_named(key, card["title"].casefold()):
            headlines += 1
    return headlines >= LEAST_HEADLINES[thread.kind] * len(cards)


def _is_everywhere(thread: Thread, cards: dict[str, FullCard], total: int) -> bool:
    """Frequency alone does not tell the town one lives in from the exam that took the year: being the subject does."""
    # A young diary may well be mostly about one thing, so the share falls as it grows.
    if len(cards) <= max(4, min(0.6 * total, 15 + 0.12 * total)):
        return False
    return (thread.kind != "name" and len(cards) > 0.6 * total) or not _is_often_the_subject(thread, cards)


def is_a_word(text: str) -> bool:
    """Whether a label is more than a bare number or a single letter, whichever distiller wrote it."""
    return any(map(str.isalpha, text)) and not (text.isascii() and len(text) == 1)


def _is_story(thread: Thread, cards: dict[str, FullCard]) -> bool:
    """A word that merely recurs (习惯, PPT) is no thread: it must come in a run, and often be the day's subject."""
    if not is_a_word(thread.name) and not (thread.kind == "name" and len(thread.name) > 2):  # a work may be called 1984
        return False
    is_acronym = thread.name.isascii() and thread.name.isupper()
    if thread.kind == "name" and not is_acronym:
        return True
    days = list(map(date.fromisoformat, thread.days))
    in_a_run = any((third - first).days <= RUN_DAYS for first, third in zip(days, days[2:], strict=False))
    return in_a_run and _is_often_the_subject(thread, cards)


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


class ThreadRow(NamedTuple):
    """Users' templates unpack it, so it never gains a field."""

    day: str
    title: str
    event: str
    pictures: list[LinkedPicture]


def thread_pages(threads: Threads, cards: dict[str, FullCard], stamps: dict[str, str]) -> Iterator[Page]:
    newest_day = max(stamps, default="")
    for thread in threads.all:
        if thread.kind != "project":  # which has a page of its own kind
            # The renderer looks up the subject's sentences, and makes the rows: only a changed page pays for that.
            context: Context = {"thread": thread_link(thread), "subject": thread.name, "newestDay": newest_day}
            context["days"] = [cards[day] for day in thread.days]
            of_days = [cards[day]["file"] for day in thread.days]
            yield Page(thread.url, "thread.html", context, {"days": of_days, "newestDay": ""})
    current = active(threads.all, max(cards))[:LISTED_THREADS] if cards else []
    urls = {thread.url for thread in current}
    others = sorted((thread for thread in threads.all if thread.url not in urls), key=lambda thread: -len(thread.days))
    groups = {"activeThreads": current, "earlierThreads": others[:LISTED_THREADS]}
    yield Page("threads.html", "threads.html", {"groups": {k: list(map(thread_link, v)) for k, v in groups.items()}})


def thread_rows(site: Path, context: Context) -> Context:
    """Turn the cards of a thread's page into its rows."""
    rows = []
    links = {}
    for card in context["days"]:
        day = card["date"]
        if quote := read_quote(site, paths.batch_of(day, context["newestDay"]), day, context["subject"]):
            links[day] = quote["url"]
        rows.append(ThreadRow(day, card["title"], quote["text"] if quote else "", card["pictures"][:1]))
    return {"days": rows, "links": links}


def thread_link(thread: Thread) -> Context:
    span = {"first": thread.days[0], "last": thread.days[-1], "count": len(thread.days)}
    return {"name": thread.name, "kind": thread.kind, "url": thread.url} | span
