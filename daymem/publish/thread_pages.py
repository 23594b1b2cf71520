"""The page of each thread, and their list."""

from collections.abc import Iterator

from daymem.publish.page import Context, Page
from daymem.publish.render import ThreadRow
from daymem.publish.threads import Thread, Threads, active
from daymem.site.shapes import FullCard

LISTED_THREADS = 150


def thread_pages(threads: Threads, cards: dict[str, FullCard], stamps: dict[str, str]) -> Iterator[Page]:
    for thread in threads.all:
        if thread.kind != "project":  # which has a page of its own kind
            yield Page(thread.url, "thread.html", thread_context(thread, cards, stamps))
    current = active(threads.all, max(cards))[:LISTED_THREADS] if cards else []
    urls = {thread.url for thread in current}
    others = sorted((one for one in threads.all if one.url not in urls), key=lambda one: -len(one.days))
    groups = {"activeThreads": current, "earlierThreads": others[:LISTED_THREADS]}
    yield Page("threads.html", "threads.html", {"groups": {k: list(map(thread_link, v)) for k, v in groups.items()}})


def thread_context(thread: Thread, cards: dict[str, FullCard], stamps: dict[str, str]) -> Context:
    rows = []
    for day in thread.days:
        card = cards[day]
        event = next((event for event in card["events"] if thread.name.casefold() in event.casefold()), "")
        rows.append(ThreadRow(day, card["title"], event, card["pictures"][:1]))
    # The renderer looks up the subject's sentences. The stamps have the page made again when one may have changed.
    stamped = [stamps[day] for day in thread.days]
    return {"thread": thread_link(thread), "days": rows, "subject": thread.name, "stamps": stamped}


def thread_link(thread: Thread) -> Context:
    span = {"first": thread.days[0], "last": thread.days[-1], "count": len(thread.days)}
    return {"name": thread.name, "kind": thread.kind, "url": thread.url} | span
