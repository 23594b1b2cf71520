"""The variables of `panel.html`, a function for each part of the page."""

import base64
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from daymem.core.days import month_of
from daymem.core.translation import read_phrase
from daymem.diary.reports import tasks_in_progress
from daymem.dictionary.entry_files import CORE, collation, core_path, entry_path
from daymem.distill.progress import Progress
from daymem.operations.memory import Memory
from daymem.operations.private import all_rules
from daymem.site import paths
from daymem.site.day import day_pictures
from daymem.site.shapes import PublishedPicture
from daymem.store import pins
from daymem.store.folder import Store

PICTURES_ON_A_PAGE = 60

Query = Mapping[str, str]
View = dict[str, object]


def decisions(store: Store) -> View:
    return {
        "proposals": [{**proposal, "kind": pins.kind_of(proposal)} for proposal in pins.waiting(store)],
        "pins": pins.pins(store).items,
        "rules": [{"kind": kind, "value": value} for kind, value in all_rules(store).listed],
    }


def tasks(memory: Memory) -> View:
    """Shows the tasks in progress, each with its last day."""
    rows = []
    if memory.index and memory.index.read_work():
        for line in tasks_in_progress(memory.index, memory.today):
            rows.append({"id": line.task.ids[0], "project": line.task.project, "name": line.name, "day": line.days[-1]})
    return {"tasks": rows}


def days(memory: Memory, query: Query) -> View:
    """Shows one month's days and pictures with the failed days of any month, or one day alone."""
    index = memory.index
    if not index or not index.cards:
        return {}
    months = sorted(set(map(month_of, index.cards)), reverse=True)
    month = query["month"] if query.get("month") in months else months[0]
    only = query.get("day")
    progress = Progress(memory.store)
    rows = []
    pictures = []
    for day, card in reversed(index.cards.items()):
        is_chosen = day == only or (not only and month_of(day) == month)
        status = progress.status(day) if day in progress.days else "offline"
        if is_chosen or (status == "failed" and not only):
            error = read_phrase(progress.attempts(day).phrase, progress.attempts(day).error)
            rows.append({"date": day, "title": card["title"], "status": status, "error": error})
        if is_chosen and (published := index.load_day(day)):
            pictures += [(day, picture) for picture in day_pictures(published)]
    view: View = {"months": months, "month": month, "only": only, "days": rows}
    if not only:
        pages = [str(number + 1) for number in range(math.ceil(len(pictures) / PICTURES_ON_A_PAGE))]
        page = query["pictures"] if query.get("pictures") in pages else "1"
        pictures = pictures[(int(page) - 1) * PICTURES_ON_A_PAGE :][:PICTURES_ON_A_PAGE]
        view |= {"pages": pages, "page": page}
    return view | {"pictures": [_picture_row(memory.site, day, picture) for day, picture in pictures]}


def _picture_row(site: Path, day: str, picture: PublishedPicture) -> View:
    data = ""  # the thumbnail in base64, since the page may load nothing
    with suppress(OSError):
        data = base64.b64encode((site / paths.thumbnail(day, picture["id"])).read_bytes()).decode()
    return {"day": day, "id": picture["id"], "caption": picture.get("caption", ""), "data": data}


def conversation(memory: Memory, session: str) -> View:
    """Shows the conversation that a link from the diary names."""
    parts = []
    if session and memory.index:
        parts = [part for part in memory.index.conversations() if part["session"] == session]
    return {"session": session, "parts": parts, "is_private": any(part.get("private") for part in parts)}


def private_titles(memory: Memory) -> View:
    """Gives the titles by session, so that a rule can show what it hides."""
    if any(rule["kind"] == "session" for rule in all_rules(memory.store).active) and memory.index:
        return {"titles": {part["session"]: part["title"] for part in memory.index.conversations()}}
    return {"titles": {}}


def search(memory: Memory, query: str) -> View:
    if not query:
        return {}
    results = memory.diary.search(query)
    rules = all_rules(memory.store)
    rows = []
    for hit in results.hits:
        for passage in hit.passages:
            if passage.session:
                is_private = rules.covers(passage.session, passage.project, "")
                rows.append({"day": str(hit.date), "passage": passage, "is_private": is_private})
    return {"searched": True, "found": rows, "more_days": results.total - len(results.hits)}


def dictionary(memory: Memory, query: Query) -> View:
    if not memory.store.settings.dictionary:
        return {}
    entry_files = memory.entry_files
    spaces = {space: sorted(entry_files.entries(space), key=collation) for space in entry_files.spaces()}
    context: View = {"spaces": spaces, "core": CORE}
    space, entry = query.get("space", ""), query.get("entry", "")
    if entry == CORE and (not space or space in spaces):
        document = entry_files.document(core_path(space))
    elif entry in spaces.get(space, ()):
        document = entry_files.document(entry_path(space, entry))
    else:
        return context
    return context | {"opened": {"space": space, "entry": entry, "document": document}}
