"""The page of each thread, and their list."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from daymem.publish.page import Context, Page
from daymem.publish.quotes import read_quotes
from daymem.publish.threads import Thread, Threads, active
from daymem.site import paths
from daymem.site.shapes import FullCard, LinkedPicture

LISTED_THREADS = 150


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


def with_rows(site: Path, page: Page) -> Page:
    """Turn the cards of a thread's page into its rows."""
    cards = cast(list[FullCard], page.context["days"])
    batches = {card["date"]: paths.batch_of(card["date"], str(page.context["newestDay"])) for card in cards}
    quotes = read_quotes(site, str(page.context["subject"]), batches)
    rows = []
    for card in cards:
        quote = quotes.get(card["date"])
        rows.append(ThreadRow(card["date"], card["title"], quote.text if quote else "", card["pictures"][:1]))
    links = {day: quote.url for day, quote in quotes.items()}
    return page._replace(context=page.context | {"days": rows, "links": links})


def thread_link(thread: Thread) -> Context:
    span = {"first": thread.days[0], "last": thread.days[-1], "count": len(thread.days)}
    return {"name": thread.name, "kind": thread.kind, "url": thread.url} | span
