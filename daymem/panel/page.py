"""The panel as a function from a request to HTML, for `daymem serve` and for DSH's settings alike.

The page is one form, so that what is typed in one row outlasts the saving of another. A row's fields are named
`<row>.<field>`, and each button names its row in the address. Fields with plain names, as a script posts, are one row.
"""

import base64
import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.parser import BytesParser
from email.policy import HTTP
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from daymem.core import files
from daymem.core.days import month_of
from daymem.core.errors import DaymemError, Phrase, describe
from daymem.core.translation import Translator, read_phrase, system_language
from daymem.diary.reports import tasks_in_progress
from daymem.dictionary.entry_files import CORE, collation, core_path, entry_path
from daymem.distill.model import Complete
from daymem.distill.progress import Progress
from daymem.operations.memory import Memory, open_memory
from daymem.operations.private import all_rules
from daymem.operations.user_edits import Photo
from daymem.panel.actions import Outcome, Row, act
from daymem.publish.render import environment, inline_style
from daymem.site import paths
from daymem.site.day import day_pictures
from daymem.site.notes import shown_space
from daymem.site.shapes import PublishedPicture
from daymem.store import pins
from daymem.store.folder import Store
from daymem.store.migrations import open_store
from daymem.store.state import failures

PLACE = ("month", "pictures", "day", "session", "space", "entry")  # the part of an address that says what is on show
ONLY_SHOWING = ("find", "preview", "show", "back")
SEARCHING = ("find", "preview")  # these two rows have their action's name
SAVING = ("title", "caption", "correct", "summary")
ON_ENTER = (*SAVING, "find", "preview", "pin", "private")  # a one-line row's name starts with its action
PICTURES_ON_A_PAGE = 60
HEADERS = {"content-type": "text/html; charset=utf-8", "cache-control": "no-store", "x-content-type-options": "nosniff"}
POLICY = "default-src 'none'; style-src {}; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"

View = dict[str, object]  # the variables of `panel.html` for one part of the page


class Response(NamedTuple):
    html: str
    headers: dict[str, str]
    # After a change, the query to redirect to, so that a reload posts nothing. The host shows `html` there, once.
    redirect: str | None = None


def read_form(body: bytes, content_type: str) -> tuple[dict[str, str], list[Photo]]:
    """Returns the posted fields, and the uploaded photos."""
    if not content_type.lower().startswith("multipart/form-data"):
        return dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True)), []
    form = {}
    photos = []
    message = BytesParser(policy=HTTP).parsebytes(f"content-type: {content_type}\r\n\r\n".encode() + body)
    for part in message.iter_parts():
        data = part.get_payload(decode=True)
        if isinstance(data, bytes) and part.get_filename() is None:
            name = str(part.get_param("name", "", "content-disposition"))
            form[name] = data.decode("utf-8", "replace").replace("\r\n", "\n")
        elif isinstance(data, bytes) and data:
            photos.append(Photo(part.get_filename(""), data))
    return form, photos


def respond(
    root: Path,
    query: Mapping[str, str],
    form: Mapping[str, str],
    diary_url: str = "",
    host_model: Complete | None = None,
    photos: Sequence[Photo] = (),
) -> Response:
    """Does what was posted, and renders the page. `form` is empty for a GET. The host has checked who is asking."""
    store = open_store(root)
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, value in form.items():
        row_name, _, field = name.rpartition(".")
        rows[row_name][field] = value
    actions: dict[str, str] = {}  # by row
    if form.get("action") == "enter":
        actions = _actions_of_enter(rows)
    elif "action" in form:
        actions[query.get("row", "")] = form["action"]
    elif not form and "forget" in query:  # a link from the diary
        actions[""] = "preview"
        rows[""] = {"kind": query["forget"], "value": query.get("value", "")}

    outcome = _act_on_rows(store, actions, rows, photos, host_model)
    if photos and ("note" not in actions.values() or outcome.problems):
        outcome.notices.append(Phrase("The pictures that you had chosen were not added. Choose them again."))
    drafts = {name: row for name, row in rows.items() if is_edited(row)}
    if outcome.leftovers:  # the user has searched for what has just been forgotten
        for name in SEARCHING:
            drafts.pop(name, None)
    place = {name: query[name] for name in PLACE if query.get(name)}
    if "show" in actions.values():
        place = {"month": form.get("month", "")}
    style = inline_style("theme.css", "panel.css")
    html = _render(store, place, outcome, {"drafts": drafts, "diary_url": diary_url, "style": style})
    has_changed = any(action not in ONLY_SHOWING for action in actions.values())
    headers = {**HEADERS, "content-security-policy": POLICY.format(policy_hash(style))}
    return Response(html, headers, urlencode(place) if has_changed else None)


def is_edited(row: Row) -> bool:
    """Returns whether a row's text differs from the one that the page showed, which it posts as `was`."""
    return "was" in row and row.get("text", "").split() != row["was"].split()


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
    store: Store, actions: Row, rows: dict[str, dict[str, str]], photos: Sequence[Photo], host_model: Complete | None
) -> Outcome:
    """Returns the outcome of the last action, with the problems of all."""
    outcome = Outcome()
    problems = []
    for name, action in actions.items():
        try:
            outcome = act(store, action, rows[name], photos, host_model)
        except (DaymemError, OSError) as error:
            outcome = Outcome(problems=[describe(error)])
        except KeyError as error:
            outcome = Outcome(problems=[Phrase("The form lacks {}. Reload the page.", error)])
        if not outcome.problems and action not in SEARCHING:
            rows[name].pop("was", None)  # so it is no draft
        problems += outcome.problems
    outcome.problems = problems
    return outcome


def _render(store: Store, place: dict[str, str], outcome: Outcome, context: View) -> str:
    memory = open_memory(store, for_person=True)
    language = memory.index.settings["language"] if memory.index else store.settings.language
    if language == "auto":
        language = system_language()
    query = place | {"search": outcome.query}
    for view in (_decisions, _private_titles, _tasks, _days, _dictionary, _conversation, _search):
        try:
            context |= view(memory, query)
        except DaymemError as error:
            outcome.problems.append(describe(error))
    context |= {"outcome": outcome, "place": urlencode(place), "failures": failures(store), "today": memory.today}
    context |= {"limit": store.settings.max_pinned, "say": partial(translated, language=language)}
    context |= {"row_name": partial(files.digest, length=8), "space_name": partial(shown_space, language=language)}
    return files.valid_text(environment(language).get_template("panel.html").render(context))


def translated(message: str, language: str) -> str:
    """Quotes what has no translation, such as the words of another program."""
    translate = Translator(language)
    if isinstance(message, Phrase) and translate(message) != message:
        return translate(message)
    return translate("{}", message, context="untranslated")


def policy_hash(source: str) -> str:
    """Returns the words by which a content security policy allows this style sheet or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _decisions(memory: Memory, query: Mapping[str, str]) -> View:
    return {
        "proposals": [{**proposal, "kind": pins.kind_of(proposal)} for proposal in pins.waiting(memory.store)],
        "pins": pins.pins(memory.store).items,
        "rules": [{"kind": kind, "value": value} for kind, value in all_rules(memory.store).listed],
    }


def _tasks(memory: Memory, query: Mapping[str, str]) -> View:
    if memory.index and memory.index.read_work():
        return {"tasks": tasks_in_progress(memory.index, memory.today)}
    return {}


def _days(memory: Memory, query: Mapping[str, str]) -> View:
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


def _conversation(memory: Memory, query: Mapping[str, str]) -> View:
    """Shows the conversation that a link from the diary names."""
    parts = []
    if (session := query.get("session", "")) and memory.index:
        parts = [part for part in memory.index.conversations() if part["session"] == session]
    return {"session": session, "parts": parts, "is_private": any(part.get("private") for part in parts)}


def _private_titles(memory: Memory, query: Mapping[str, str]) -> View:
    """Gives the titles by session, so that a rule can show what it hides."""
    if any(rule["kind"] == "session" for rule in all_rules(memory.store).active) and memory.index:
        return {"titles": {part["session"]: part["title"] for part in memory.index.conversations()}}
    return {"titles": {}}


def _search(memory: Memory, query: Mapping[str, str]) -> View:
    if not query["search"]:
        return {}
    results = memory.diary.search(query["search"])
    rules = all_rules(memory.store)
    rows = []
    for hit in results.hits:
        for passage in hit.passages:
            if passage.session:
                is_private = rules.covers(passage.session, passage.project, "")
                rows.append({"day": str(hit.date), "passage": passage, "is_private": is_private})
    shown_matches = [hit for hit in results.hits if not hit.near]
    return {"searched": True, "found": rows, "more_days": results.total - len(shown_matches)}


def _dictionary(memory: Memory, query: Mapping[str, str]) -> View:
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
