"""What the panel shows."""

import base64
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from daymem.core.days import month_of
from daymem.diary.reports import tasks_in_progress
from daymem.diary.results import Passage
from daymem.dictionary.entry_files import CORE, collation, core_path, entry_path
from daymem.distill.progress import DayStatus, Progress
from daymem.operations.memory import Memory
from daymem.operations.private import all_rules
from daymem.site import paths
from daymem.site.day import day_pictures
from daymem.site.shapes import DatedConversation, PublishedPicture
from daymem.store import pins
from daymem.store.folder import Store

PICTURES_ON_A_PAGE = 60

Query = Mapping[str, str]
View = dict[str, object]


class DayRow(NamedTuple):
    date: str
    title: str
    status: DayStatus
    error: str


class TaskRow(NamedTuple):
    id: str
    project: str
    name: str
    day: str  # its last


class PictureRow(NamedTuple):
    day: str
    id: str
    caption: str
    data: str  # the thumbnail in base64, since the page may load nothing


class Found(NamedTuple):
    day: str
    passage: Passage
    is_private: bool


def decisions(store: Store) -> View:
    return {
        "proposals": [{**one, "kind": pins.kind_of(one)} for one in pins.waiting(store)],
        "pins": pins.pins(store).items,
        "rules": [{"kind": kind, "value": value} for kind, value in all_rules(store).listed],
    }


def tasks(memory: Memory) -> View:
    """Those in progress."""
    lines = tasks_in_progress(memory.index, memory.today) if memory.index and memory.index.read_work() else []
    return {"tasks": [TaskRow(one.task.ids[0], one.task.project, one.name, one.days[-1]) for one in lines]}


def days(memory: Memory, query: Query) -> View:
    """One month's days and pictures with the failed days of any month, or one day alone."""
    index = memory.index
    if not index or not index.cards:
        return {}
    months, only = sorted(set(map(month_of, index.cards)), reverse=True), query.get("day")
    month = query["month"] if query.get("month") in months else months[0]
    progress = Progress(memory.store)
    rows, pictures = [], []
    for day, card in reversed(index.cards.items()):
        is_chosen = day == only if only else month_of(day) == month
        status = progress.status(day) if day in progress.days else "offline"
        if is_chosen or (status == "failed" and not only):
            rows.append(DayRow(day, card["title"], status, progress.attempts(day).error))
        if is_chosen and (published := index.load_day(day)):
            pictures += [(day, picture) for picture in day_pictures(published)]
    numbers = [str(number + 1) for number in range(math.ceil(len(pictures) / PICTURES_ON_A_PAGE))] if not only else []
    page = query["pictures"] if query.get("pictures") in numbers else "1"
    shown = pictures if only else pictures[(int(page) - 1) * PICTURES_ON_A_PAGE :][:PICTURES_ON_A_PAGE]
    view: View = {"months": months, "month": month, "only": only, "days": rows, "pages": numbers, "page": page}
    return view | {"pictures": [_picture_row(memory.site, day, picture) for day, picture in shown]}


def conversation(memory: Memory, session: str) -> View:
    """The one that a link from the diary names."""
    if not session:
        return {}
    parts = [one for one in _conversations(memory) if one["session"] == session]
    is_private = any(one.get("private") for one in parts)
    return {"session": session, "parts": parts, "is_private": is_private}


def private_titles(memory: Memory) -> View:
    """By session, so that a rule shows what it hides."""
    has_sessions = any(rule["kind"] == "session" for rule in all_rules(memory.store).active)
    return {"titles": {one["session"]: one["title"] for one in _conversations(memory)} if has_sessions else {}}


def _conversations(memory: Memory) -> list[DatedConversation]:
    return memory.index.conversations() if memory.index else []


def search(memory: Memory, query: str) -> View:
    if not query:
        return {}
    results, rules = memory.diary.search(query), all_rules(memory.store)
    found = [
        Found(str(hit.date), passage, rules.covers(passage.session, passage.project, ""))
        for hit in results.hits
        for passage in hit.passages
        if passage.session
    ]
    return {"searched": True, "found": found, "more_days": results.total - len(results.hits)}


def _picture_row(site: Path, day: str, picture: PublishedPicture) -> PictureRow:
    data = b""
    with suppress(OSError):
        data = (site / paths.thumbnail(day, picture["id"])).read_bytes()
    return PictureRow(day, picture["id"], picture.get("caption", ""), base64.b64encode(data).decode())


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
