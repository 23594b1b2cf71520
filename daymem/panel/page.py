"""The panel as a function from a request to HTML, for `daymem serve` and for DSH's settings alike."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from daymem.core import files
from daymem.core.errors import DaymemError, Phrase, describe
from daymem.core.language import system_language
from daymem.core.translation import Translator
from daymem.distill.model import Complete
from daymem.operations.memory import open_memory
from daymem.operations.user_edits import Photo
from daymem.panel import views
from daymem.panel.actions import Outcome, Row, act
from daymem.panel.forms import is_edited, rows_of
from daymem.publish.render import environment, inline_style
from daymem.site.notes import shown_space
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import failures

PLACE = ("month", "pictures", "day", "session", "space", "entry")  # the part of an address that says what is on show
ONLY_SHOWING = ("find", "preview", "show", "back")
SEARCHING = ("find", "preview")  # these two rows have their action's name
SAVING = ("title", "caption", "correct", "summary")
ON_ENTER = (*SAVING, "find", "preview", "pin", "private")  # a one-line row's name starts with its action


class Response(NamedTuple):
    html: str
    headers: dict[str, str]
    # After a change, the query to redirect to, so that a reload posts nothing. The host shows `html` there, once.
    redirect: str | None = None


def respond(
    root: Path,
    query: Mapping[str, str],
    form: Mapping[str, str],
    diary_url: str = "",
    lent: Complete | None = None,
    photos: Sequence[Photo] = (),
) -> Response:
    """Does what was posted, and renders the page. `form` is empty for a GET. The host has checked who is asking."""
    store = open_store(root)
    rows = rows_of(form)
    actions: dict[str, str] = {}  # by row
    if form.get("action") == "enter":
        actions = _actions_of_enter(rows)
    elif "action" in form:
        actions[query.get("row", "")] = form["action"]
    elif not form and "forget" in query:  # a link from the diary
        actions[""] = "preview"
        rows[""] = {"kind": query["forget"], "value": query.get("value", "")}

    outcome = _act_on_rows(store, actions, rows, photos, lent)
    if photos and ("note" not in actions.values() or outcome.problems):
        outcome.notices.append(Phrase("The pictures that you had chosen were not added. Choose them again."))
    drafts = {name: row for name, row in rows.items() if is_edited(row)}
    if outcome.leftovers:  # the user has searched for what has just been forgotten
        for name in SEARCHING:
            drafts.pop(name, None)
    place = {name: query[name] for name in PLACE if query.get(name)}
    if "show" in actions.values():
        place = {"month": form.get("month", "")}
    html, style = _render(store, place, outcome, {"drafts": drafts, "diary_url": diary_url})
    has_changed = any(action not in ONLY_SHOWING for action in actions.values())
    return Response(html, _headers(style), urlencode(place) if has_changed else None)


def _actions_of_enter(rows: Mapping[str, Row]) -> dict[str, str]:
    """Returns actions by row. The Enter key names no row: it stands for the one that was edited, or saves them all."""
    actions = {name: name.partition("-")[0] for name, row in rows.items() if is_edited(row)}
    edited = {name: action for name, action in actions.items() if action in ON_ENTER}
    if len(edited) == 1:
        return edited
    saves = {name: action for name, action in edited.items() if action in SAVING}
    searches = {name: action for name, action in edited.items() if action in SEARCHING}
    return saves or searches


def _act_on_rows(
    store: Store, actions: Row, rows: dict[str, dict[str, str]], photos: Sequence[Photo], lent: Complete | None
) -> Outcome:
    """Returns the outcome of the last action, with the problems of all."""
    outcome = Outcome()
    problems = []
    for name, action in actions.items():
        try:
            outcome = act(store, action, rows[name], photos, lent)
        except (DaymemError, OSError) as error:
            outcome = Outcome(problems=[describe(error)])
        except KeyError as error:
            outcome = Outcome(problems=[Phrase("The form lacks {}. Reload the page.", error)])
        if not outcome.problems and action not in SEARCHING:
            rows[name].pop("was", None)  # so it is no draft
        problems += outcome.problems
    outcome.problems = problems
    return outcome


def _render(store: Store, place: dict[str, str], outcome: Outcome, context: views.View) -> tuple[str, str]:
    """Returns the page and its style sheet."""
    memory = open_memory(store, for_person=True)
    language = memory.index.settings["language"] if memory.index else store.settings.language
    if language == "auto":
        language = system_language()
    for view in (
        partial(views.decisions, store),
        partial(views.private_titles, memory),
        partial(views.tasks, memory),
        partial(views.days, memory, place),
        partial(views.dictionary, memory, place),
        partial(views.conversation, memory, place.get("session", "")),
        partial(views.search, memory, outcome.query),
    ):
        try:
            context |= view()
        except DaymemError as error:
            outcome.problems.append(describe(error))
    context |= {"outcome": outcome, "place": urlencode(place), "failures": failures(store), "today": memory.today}
    context |= {"limit": store.settings.max_pinned, "say": partial(translated, language=language)}
    context |= {"row_name": partial(files.digest, length=8), "space_name": partial(shown_space, language=language)}
    style = inline_style("theme.css", "panel.css")
    return files.valid_text(environment(language).get_template("panel.html").render(context, style=style)), style


def translated(message: str, language: str) -> str:
    """Quotes what has no translation, such as the words of another program."""
    translate = Translator(language)
    if isinstance(message, Phrase) and translate(message) != message:
        return translate(message)
    return translate("{}", message, context="untranslated")


def _headers(style: str) -> dict[str, str]:
    allowed = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{allowed}'; img-src data:; form-action 'self'; base-uri 'none'"
    return {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": f"{policy}; frame-ancestors 'self'",
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
    }
