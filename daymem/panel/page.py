"""The panel as a function from a request to HTML, for `daymem serve` and for DSH's settings alike."""

import base64
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

from daymem import forget, pipeline
from daymem.agent import decisions
from daymem.agent.memory import Memory
from daymem.agent.prompt import save_schedule
from daymem.core import files
from daymem.core.errors import DaymemError, describe
from daymem.core.shapes import Json
from daymem.dictionary.shelf import CORE, collation, core_path, entry_path
from daymem.distill.model import Complete
from daymem.distill.progress import Plan, day_status
from daymem.publish.days import day_pictures
from daymem.publish.render import environment
from daymem.store import pins
from daymem.store.folder import Store
from daymem.store.state import failures, load_state

MOST_PICTURES = 60


class Response(NamedTuple):
    html: str
    headers: dict[str, str]


def respond(
    root: Path, query: Mapping[str, str], form: Mapping[str, str], diary_url: str = "", lent: Complete | None = None
) -> Response:
    """`form` is empty unless something was posted. The host has checked who is asking."""
    store, outcome = Store(root), dict[str, object]()
    try:
        outcome = _act(store, form, lent) if form else {}
    except (DaymemError, OSError) as error:
        outcome = {"problem": describe(error)}
    except KeyError as error:
        outcome = {"problem": f"The form lacks {error}. Reload the page."}
    memory = Memory(store)
    language = (
        memory.index.head["site"]["language"] if memory.index else "en" if store.settings.language == "en" else "zh"
    )
    style = "".join((files.bundled("static") / name).read_text(encoding="utf-8") for name in ("theme.css", "panel.css"))
    context = _days(memory, query.get("month", "")) | _dictionary(memory, query) | outcome
    with suppress(DaymemError):
        context |= {"proposals": pins.waiting(store), "pins": pins.pins(store).items}
    context |= {"failures": failures(store), "limit": store.settings.max_pinned, "site": store.site}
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


def _act(store: Store, form: Mapping[str, str], lent: Complete | None) -> dict[str, object]:
    notice = ""
    match form["action"]:
        case "accept":
            decisions.accept(store, form["id"], form.get("text"))
        case "ignore":
            decisions.ignore(store, form["id"])
        case "pin":
            decisions.pin(store, form["text"])
        case "unpin":
            decisions.unpin(store, form["id"])
        case "caption":
            decisions.caption(store, form["day"], form["id"], form["text"])
        case "correct" | "delete" as action:
            new = form["text"] if action == "correct" else ""
            decisions.correct(store, form["space"] or None, form["entry"], form["old"], new)
        case "retry":
            _retry(store, form["day"], lent)
        case "preview":
            found = forget.preview(store, forget.Target(form["kind"], form["value"]))
            return {"forgetting": found.describe(), "target": form if found.changes else None}
        case "forget":
            forget.forget(store, forget.Target(form["kind"], form["value"]))
            notice = forget.BEYOND_REACH
        case "open":  # a page from DSH may not link to a file
            click.launch((store.site / "index.html").as_uri())
            notice = str(store.site / "index.html")
        case _:
            raise DaymemError("That action is unknown. Reload the page.")
    save_schedule(store)
    return {"done": True, "notice": notice}


def _retry(store: Store, day: str, lent: Complete | None) -> None:
    plan = Plan(dates=(day,))
    pipeline.distill_offline(store, plan)
    result = pipeline.distill_with_model(store, plan, lent)
    pipeline.build(store)
    if result and (problem := result.stopped or result.failed.get(day)):
        raise DaymemError(problem)


def _days(memory: Memory, month: str) -> Json:
    """One month's days and pictures, and the failed days of any month."""
    index, settings, records = memory.index, memory.store.settings, load_state(memory.store).days
    if not index or not index.cards:
        return {}
    months = sorted({day[:7] for day in index.cards}, reverse=True)
    month, days, pictures = month if month in months else months[0], [], []
    for day, card in reversed(index.cards.items()):
        record = records.get(day, {})
        status = day_status(record, settings)
        if day[:7] == month or status == "failed":
            days.append({"date": day, "title": card["title"], "status": status, "error": record.get("error")})
        if day[:7] == month and (data := index.load_day(day)):
            pictures += [picture | {"day": day} for picture in day_pictures(data)]
    for picture in pictures[:MOST_PICTURES]:
        with suppress(OSError):
            picture["data"] = base64.b64encode(
                (memory.site / "thumbs" / picture["day"] / f"{picture['id']}.webp").read_bytes()
            ).decode()
    return {"months": months, "month": month, "days": days, "pictures": pictures[:MOST_PICTURES]}


def _dictionary(memory: Memory, query: Mapping[str, str]) -> Json:
    if not memory.store.settings.dictionary:
        return {}
    shelf = memory.shelf
    spaces = {space: sorted(shelf.entries(space), key=collation) for space in shelf.spaces()}
    context: Json = {"spaces": spaces, "core": CORE}
    space, entry = query.get("space", ""), query.get("entry", "")
    if entry == CORE and (not space or space in spaces):
        document = shelf.document(core_path(space))
    elif entry in spaces.get(space, ()):
        document = shelf.document(entry_path(space, entry))
    else:
        return context
    return context | {"opened": {"space": space, "entry": entry, "facts": document.facts if document else []}}
