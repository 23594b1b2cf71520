"""The panel as a function from a request to HTML, for `daymem serve` and for DSH's settings alike."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

from daymem.core import files
from daymem.core.days import month_of, parse_day
from daymem.core.errors import DaymemError, describe
from daymem.core.private import RULE_KINDS
from daymem.dictionary.shelf import CORE, collation, core_path, entry_path
from daymem.distill.model import Complete
from daymem.distill.progress import DayStatus, day_status
from daymem.operations import decide, forget, hand, private
from daymem.operations.memory import Memory, open_memory
from daymem.operations.run import retry_day
from daymem.publish.render import environment
from daymem.site import paths
from daymem.site.day import day_pictures
from daymem.site.shapes import PublishedPicture
from daymem.store import pins
from daymem.store.failures import failures
from daymem.store.folder import Store
from daymem.store.state import DayState, load_state

MOST_PICTURES = 60


class Response(NamedTuple):
    html: str
    headers: dict[str, str]


class DayRow(NamedTuple):
    date: str
    title: str
    status: DayStatus
    error: str


class PictureRow(NamedTuple):
    day: str
    id: str
    caption: str
    data: str  # the thumbnail in base64, since the page may load nothing


def respond(
    root: Path,
    query: Mapping[str, str],
    form: Mapping[str, str],
    diary_url: str = "",
    lent: Complete | None = None,
    photos: Sequence[hand.Photo] = (),
) -> Response:
    """`form` is empty unless something was posted. The host has checked who is asking."""
    store, outcome = Store(root), dict[str, object]()
    try:
        outcome = _act(store, form, photos, lent) if form else {}
    except (DaymemError, OSError) as error:
        outcome = {"problem": describe(error)}
    except KeyError as error:
        outcome = {"problem": f"The form lacks {error}. Reload the page."}
    memory = open_memory(store, for_person=True)
    language = "en" if store.settings.language == "en" else "zh"
    if memory.index:
        language = memory.index.settings["language"]
    style = "".join((files.bundled("static") / name).read_text(encoding="utf-8") for name in ("theme.css", "panel.css"))
    context = _days(memory, query.get("month", "")) | _dictionary(memory, query) | outcome
    with suppress(DaymemError):
        context |= {
            "proposals": [{**one, "kind": pins.kind_of(one)} for one in pins.waiting(store)],
            "pins": pins.pins(store).items,
            "rules": private.all_rules(store).active,
        }
    context |= {
        "failures": failures(store),
        "limit": store.settings.max_pinned,
        "site": store.site,
        "today": memory.today,
    }
    html = environment(language).get_template("panel.html").render(context, style=style, diary_url=diary_url)
    return Response(files.valid_text(html), _headers(style))


def _headers(style: str) -> dict[str, str]:
    allowed = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{allowed}'; img-src data:; form-action 'self'; base-uri 'none'"
    return {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": f"{policy}; frame-ancestors 'self'",
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
    }


def _act(
    store: Store, form: Mapping[str, str], photos: Sequence[hand.Photo], lent: Complete | None
) -> dict[str, object]:
    notice = ""
    match form["action"]:
        case "accept":
            decide.accept(store, form["id"], form.get("text"))
        case "ignore":
            decide.ignore(store, form["id"])
        case "pin":
            decide.pin(store, form["text"])
        case "unpin":
            decide.unpin(store, form["id"])
        case "caption":
            decide.caption(store, form["day"], form["id"], form["text"])
        case "correct" | "delete" as action:
            new = form["text"] if action == "correct" else ""
            decide.correct(store, form["space"] or None, form["entry"], form["old"], new)
        case "title":
            hand.set_title(store, form["day"], form["text"])
        case "note":
            hand.add_note(store, parse_day(form["day"]), form["text"], photos)
        case "retry":
            retry_day(store, form["day"], lent)
        case "preview":
            found = forget.preview(store, forget.Target(form["kind"], form["value"]))
            return {"forgetting": found.describe(), "target": form if found.is_possible else None}
        case "forget":
            remains = forget.forget(store, forget.Target(form["kind"], form["value"]))
            if remains.holders:
                raise DaymemError(" ".join(remains.describe()))
            notice = " ".join([*remains.describe(), forget.BEYOND_REACH])
        case "private" | "public" as action:
            kinds = [kind for kind in RULE_KINDS if kind == form["kind"]]
            if not kinds:
                raise DaymemError("Choose a conversation, a project or a source.")
            private.set_private(store, kinds[0], form["value"], private=action == "private")
        case "open":  # a page from DSH may not link to a file
            click.launch((store.site / paths.HOME_PAGE).as_uri())
            notice = str(store.site / paths.HOME_PAGE)
        case _:
            raise DaymemError("That action is unknown. Reload the page.")
    return {"done": True, "notice": notice}


def _days(memory: Memory, month: str) -> dict[str, object]:
    """One month's days and pictures, and the failed days of any month."""
    index, records = memory.index, load_state(memory.store).days
    if not index or not index.cards:
        return {}
    months = sorted(set(map(month_of, index.cards)), reverse=True)
    month = month if month in months else months[0]
    days, pictures = [], []
    for day, card in reversed(index.cards.items()):
        record = records.get(day, DayState())
        status = day_status(record, memory.store.settings)
        if month_of(day) == month or status == "failed":
            days.append(DayRow(day, card["title"], status, record.error))
        if month_of(day) == month and (published := index.load_day(day)):
            pictures += [(day, picture) for picture in day_pictures(published)]
    rows = [_picture_row(memory.site, day, picture) for day, picture in pictures[:MOST_PICTURES]]
    return {"months": months, "month": month, "days": days, "pictures": rows}


def _picture_row(site: Path, day: str, picture: PublishedPicture) -> PictureRow:
    data = b""
    with suppress(OSError):
        data = (site / paths.thumbnail(day, picture["id"])).read_bytes()
    return PictureRow(day, picture["id"], picture.get("caption", ""), base64.b64encode(data).decode())


def _dictionary(memory: Memory, query: Mapping[str, str]) -> dict[str, object]:
    if not memory.store.settings.dictionary:
        return {}
    shelf = memory.shelf
    spaces = {space: sorted(shelf.entries(space), key=collation) for space in shelf.spaces()}
    context: dict[str, object] = {"spaces": spaces, "core": CORE}
    space, entry = query.get("space", ""), query.get("entry", "")
    if entry == CORE and (not space or space in spaces):
        document = shelf.document(core_path(space))
    elif entry in spaces.get(space, ()):
        document = shelf.document(entry_path(space, entry))
    else:
        return context
    return context | {"opened": {"space": space, "entry": entry, "facts": document.facts if document else []}}
