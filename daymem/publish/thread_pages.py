"""The page of each thread, and their list."""

from collections.abc import Iterator

from daymem.publish.page import Context, Page
from daymem.publish.threads import Thread, Threads, active
from daymem.site.shapes import FullCard

LISTED_THREADS = 150


def thread_pages(threads: Threads, cards: dict[str, FullCard]) -> Iterator[Page]:
    for thread in threads.all:
        label, days = thread.name.casefold(), []
        for day in thread.days:
            card = cards[day]
            event = next((event for event in card["events"] if label in event.casefold()), "")
            days.append((day, card["title"], event, card["pictures"][:1]))
        yield Page(thread.url, "thread.html", {"thread": thread_link(thread), "days": days})
    current = active(threads.all, max(cards))[:LISTED_THREADS] if cards else []
    urls = {thread.url for thread in current}
    others = sorted((one for one in threads.all if one.url not in urls), key=lambda one: -len(one.days))
    groups = {"activeThreads": current, "earlierThreads": others[:LISTED_THREADS]}
    yield Page("threads.html", "threads.html", {"groups": {k: list(map(thread_link, v)) for k, v in groups.items()}})


def thread_link(thread: Thread) -> Context:
    span = {"first": thread.days[0], "last": thread.days[-1], "count": len(thread.days)}
    return {"name": thread.name, "kind": thread.kind, "url": thread.url} | span
