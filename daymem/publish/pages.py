"""Which pages a site has, and what each shows. A page is rendered again only when its context changes."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from daymem.core.shapes import Json
from daymem.publish.notes import Notes
from daymem.publish.render import Page
from daymem.publish.threads import Thread, active, find_threads

HOME_DAYS, HOME_THREADS, LISTED_THREADS, ENTRY_DAYS, ABOUT_WORDS = 10, 8, 150, 100, 10
HEAT_STEPS = (1, 12, 30, 70)  # messages


class Contents:
    def __init__(self, cards: list[Json], notes: Notes, pins: list[Json]) -> None:
        self.cards, self.notes, self.pins = {card["date"]: card for card in cards}, notes, pins
        self.threads = find_threads(cards)
        self.months: dict[str, list[Json]] = {note["from"][:7]: [] for note in notes.journal if _in_one_month(note)}
        for card in cards:
            self.months.setdefault(card["date"][:7], []).append(card)
        self.months = dict(sorted(self.months.items()))
        self.years = sorted({month[:4] for month in self.months} | {note["from"][:4] for note in notes.journal})

    def pages(self, stamps: dict[str, str]) -> Iterator[Page]:
        yield Page("index.html", "home.html", self.home())
        yield Page("search.html", "search.html", {})
        yield from self.day_pages(stamps)
        yield from self.month_pages()
        yield from self.year_pages()
        yield from self.picture_pages()
        yield from self.thread_pages()
        if self.notes.exist:
            yield from self.dictionary_pages()

    def home(self) -> Json:
        days = list(self.cards.values())
        if not days:
            return {"days": [], "pins": self.pins}
        year, month = map(int, days[-1]["date"].split("-")[:2])
        last_twelve = [
            f"{(at := 12 * year + month - 1 - back) // 12:04}-{at % 12 + 1:02}" for back in range(11, -1, -1)
        ]
        return {
            "days": days[: -HOME_DAYS - 1 : -1],
            "pins": self.pins,
            "threads": [_thread_link(one) for one in active(self.threads.all, days[-1]["date"])[:HOME_THREADS]],
            "heat": [self.heat_row(one) for one in last_twelve if one >= days[0]["date"][:7]],
            "total": {"days": len(days), "messages": sum(day["messages"] for day in days), "since": days[0]["date"]},
            "earlier": days[-HOME_DAYS - 1]["date"] if len(days) > HOME_DAYS else None,
        }

    def heat_row(self, month: str) -> Json:
        cells = []
        for number in range(1, calendar.monthrange(int(month[:4]), int(month[5:]))[1] + 1):
            card = self.cards.get(f"{month}-{number:02}")
            level = max(1, sum(card["messages"] >= step for step in HEAT_STEPS)) if card else 0
            cells.append({"date": card["date"], "title": card["title"], "level": level} if card else None)
        return {"month": month, "cells": cells, "linked": month in self.months}

    def day_pages(self, stamps: dict[str, str]) -> Iterator[Page]:
        # Only a thread's neighbours are named, not its length, so a new day changes one earlier page a thread.
        threads, journal = defaultdict(list), defaultdict(list)
        for thread in sorted(self.threads.all, key=lambda one: (one.kind != "project", one.name)):
            for before, day, after in _with_neighbours(thread.days):
                threads[day].append({"name": thread.name, "url": thread.url, "previous": before, "next": after})
        for note in self.notes.journal:
            if note["from"] == note["to"]:
                journal[note["from"]].append(note)
        entries = {entry["id"]: {"name": entry["name"], "url": entry["url"]} for entry in self.notes.entries}
        for before, day, after in _with_neighbours(list(self.cards)):
            context: Json = {"date": day, "stamp": stamps[day], "previous": before, "next": after}
            context |= {"threads": threads[day], "journal": journal[day], "shown": self.cards[day]["pictures"]}
            context["entries"] = [entries[identity] for identity in self.notes.mentions.get(day, ())]
            yield Page(f"days/{day}.html", "day.html", context)

    @cached_property
    def about(self) -> dict[str, list[Json]]:
        """What each month was about: the labels on most of its days."""
        urls, about = {thread.name.casefold(): thread.url for thread in self.threads.all}, {}
        for month, cards in self.months.items():
            counts = Counter(
                name for c in cards for name in dict.fromkeys(c["projects"] + c["keywords"] + c["entities"])
            )
            names = [
                name
                for name, _ in counts.most_common(5 * ABOUT_WORDS)
                if name.casefold() not in self.threads.everywhere
            ]
            names.sort(key=lambda name: -counts[name] * (2 if name.casefold() in urls else 1))
            about[month] = [{"name": name, "url": urls.get(name.casefold())} for name in names[:ABOUT_WORDS]]
        return about

    def month_pages(self) -> Iterator[Page]:
        for before, month, after in _with_neighbours(list(self.months)):
            weeks = calendar.Calendar().monthdayscalendar(int(month[:4]), int(month[5:]))
            journal = [n for n in self.notes.journal if n["from"][:7] <= month <= n["to"][:7] and not _is_year(n)]
            context = {"month": month, "previous": before, "next": after, "weeks": weeks, "journal": journal}
            yield Page(
                f"months/{month}.html", "month.html", context | {"days": self.months[month], "about": self.about[month]}
            )

    def year_pages(self) -> Iterator[Page]:
        summaries = []
        for before, year, after in _with_neighbours(self.years):
            months = [self.month_summary(month) for month in self.months if month[:4] == year]
            journal = [n for n in self.notes.journal if n["from"][:4] == year and n["from"] != n["to"]]
            heat = [self.heat_row(f"{year}-{number:02}") for number in range(1, 13)]
            summaries.append({"year": year, "months": [(one["month"], one["count"]) for one in months]})
            context = {"year": year, "previous": before, "next": after, "months": months, "journal": journal}
            yield Page(f"years/{year}.html", "year.html", context | {"heat": heat})
        yield Page("calendar.html", "calendar.html", {"years": summaries[::-1]})

    def month_summary(self, month: str) -> Json:
        cards = self.months[month]
        fullest = sorted(sorted(cards, key=lambda card: -card["length"])[:3], key=lambda card: card["date"])
        summary = {"month": month, "count": len(cards), "about": self.about[month][:6]}
        summary["days"] = [{"date": card["date"], "title": card["title"]} for card in fullest]
        return summary | {"pictures": [card["pictures"][0] for card in cards if card["pictures"]][:4]}

    def picture_pages(self) -> Iterator[Page]:
        albums = {}
        for month, cards in self.months.items():
            if days := [{key: c[key] for key in ("date", "title", "pictures")} for c in cards if c["pictures"]]:
                albums[month] = days
        covers = []
        for before, month, after in _with_neighbours(list(albums)):
            pictures = [picture for day in albums[month] for picture in day["pictures"]]
            covers.append({"month": month, "count": len(pictures), "pictures": pictures[-6:]})
            context = {"month": month, "previous": before, "next": after, "days": albums[month]}
            yield Page(f"pictures/{month}.html", "album.html", context)
        yield Page("pictures.html", "pictures.html", {"albums": covers[::-1]})

    def thread_pages(self) -> Iterator[Page]:
        for thread in self.threads.all:
            label, days = thread.name.casefold(), []
            for day in thread.days:
                card = self.cards[day]
                event = next((event for event in card["events"] if label in event.casefold()), "")
                days.append((day, card["title"], event, card["pictures"][:1]))
            yield Page(thread.url, "thread.html", {"thread": _thread_link(thread), "days": days})
        current = active(self.threads.all, max(self.cards))[:LISTED_THREADS] if self.cards else []
        urls = {thread.url for thread in current}
        others = sorted((one for one in self.threads.all if one.url not in urls), key=lambda one: -len(one.days))
        groups = {"activeThreads": current, "earlierThreads": others[:LISTED_THREADS]}
        yield Page(
            "threads.html", "threads.html", {"groups": {k: list(map(_thread_link, v)) for k, v in groups.items()}}
        )

    def dictionary_pages(self) -> Iterator[Page]:
        days, listed = defaultdict(list), defaultdict(list)
        urls = {(entry["space"], entry["name"]): entry["url"] for entry in self.notes.entries}
        for day, identities in sorted(self.notes.mentions.items(), reverse=True):
            for identity in identities:
                days[identity].append((day, self.cards[day]["title"]))
        for entry in self.notes.entries:
            listed[entry["space"]].append({key: entry[key] for key in ("name", "summary", "url")})
            related = [{"name": name, "url": urls.get((entry["space"], name))} for name in entry["related"]]
            context = {"entry": entry, "related": related, "days": days[entry["id"]][:ENTRY_DAYS]}
            yield Page(entry["url"], "entry.html", context | {"more": len(days[entry["id"]]) > ENTRY_DAYS})
        spaces = [space | {"entries": listed[space["name"]]} for space in self.notes.spaces]
        years = sorted({note["from"][:4] for note in self.notes.journal})
        yield Page("dictionary.html", "dictionary.html", {"core": self.notes.core, "spaces": spaces, "years": years})

    def anniversaries(self) -> dict[str, Json]:
        """Titles by month of the year, from which the browser picks "on this day"."""
        titles: dict[str, Json] = {f"{number:02}": {} for number in range(1, 13)}
        for day, card in self.cards.items():
            titles[day[5:7]][day] = card["title"]
        return titles


def _with_neighbours(items: list[str]) -> Iterator[tuple[str | None, str, str | None]]:
    return zip([None, *items], items, [*items[1:], None], strict=False)


def _in_one_month(note: Json) -> bool:
    return bool(note["from"][:7] == note["to"][:7])


def _is_year(note: Json) -> bool:
    return bool((note["from"][5:], note["to"][5:]) == ("01-01", "12-31"))


def _thread_link(thread: Thread) -> Json:
    span = {"first": thread.days[0], "last": thread.days[-1], "count": len(thread.days)}
    return {"name": thread.name, "kind": thread.kind, "url": thread.url} | span
