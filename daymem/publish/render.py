"""Templates to pages. A template in the data folder's `templates/` takes the place of the bundled one."""

import json
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.shapes import Json
from daymem.core.text import one_line
from daymem.publish.days import by_session, day_pictures
from daymem.publish.markdown import to_html
from daymem.publish.output import put
from daymem.search.passages import message_url

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDED_CHARACTERS, FOLDED_LINES = 1500, 40


class Look(NamedTuple):
    """What every page of a site shares."""

    site: Path
    overrides: Path
    overrides_stamp: str
    language: str
    time_zone: str
    stylesheets: tuple[str, ...]
    has_notes: bool


class Page(NamedTuple):
    name: str
    template: str
    context: Json


@cache
def strings(language: str) -> Json:
    """The interface's words. Each is a pair in the file, Chinese and English, so neither can be forgotten."""
    pairs = json.loads((files.bundled("templates") / "strings.json").read_bytes())
    return {key: pair[language == "en"] for key, pair in pairs.items()}


def format_date(day: str, form: str, language: str) -> str:
    """`day` may be just a month. `form` names a pattern in the strings."""
    words, when = strings(language), date.fromisoformat(f"{day}-01"[:10])
    names = {"month": words["monthNames"][when.month - 1], "weekday": words["weekdayNames"][when.weekday()]}
    short = {"mon": words["shortMonthNames"][when.month - 1], "wd": words["shortWeekdayNames"][when.weekday()]}
    return str(words[form].format(year=when.year, day=when.day, **names, **short))


@cache
def environment(language: str, overrides: Path | None = None, stamp: str = "") -> "Environment":
    """`stamp` only makes a new environment when a long-running process meets changed overrides."""
    from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
    from markupsafe import Markup

    bundled = FileSystemLoader(files.bundled("templates"))
    own = [FileSystemLoader(overrides, encoding="utf-8-sig")] if overrides else []
    loader = ChoiceLoader([*own, bundled, PrefixLoader({"daymem": bundled})])
    env = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    env.globals |= {"t": strings(language), "language": language}
    env.filters |= {
        "markdown": lambda text: Markup(to_html(text)),
        "date": lambda day, form: format_date(day, form, language),
        "count": lambda number, noun: strings(language)[noun][number != 1].format(n=number),
        "one_line": one_line,
        "query": lambda text: quote(text, safe=""),
    }
    return env


def render(job: tuple[Look, Page]) -> list[str]:
    """Write a page, or all the pages of a day, and return their names."""
    look, page = job
    pages = day_pages(look.site, page) if page.template == "day.html" else [page]
    return [put(look.site, one.name, files.utf8(_html(look, one))) for one in pages]


def _html(look: Look, page: Page) -> str:
    from jinja2 import TemplateError

    try:
        template = environment(look.language, look.overrides, look.overrides_stamp).get_template(page.template)
        return template.render(page.context, root="../" * page.name.count("/"), look=look)
    except TemplateError as error:
        place = f"{getattr(error, 'filename', None) or page.template}:{getattr(error, 'lineno', '')}".rstrip(":")
        raise DaymemError(f"{place}: {error}. Mend the template in {look.overrides}, or remove it.") from None


def day_pages(site: Path, page: Page) -> list[Page]:
    """The messages are read here, in the worker, and not carried in the page's context."""
    day = files.read_json(site / "data" / f"{page.context['date']}.json")
    messages = {message["id"]: message for message in day["messages"]}
    for message in day["messages"]:
        message["folded"] = len(message["text"]) > FOLDED_CHARACTERS or message["text"].count("\n") > FOLDED_LINES
    for event in day["events"]:
        event["url"] = message_url(day["date"], messages[event["message"]]) if event["message"] else None
    count = max((message.get("page", 1) for message in day["messages"]), default=1)
    names = [f"days/{day['date']}{f'-{number}' if number > 1 else ''}.html" for number in range(1, count + 1)]
    shared = page.context | {"day": day, "pictures": day_pictures(day), "pages": names}
    sessions, pages = by_session(day["messages"]), []
    for number, name in enumerate(names, 1):
        parts = [[message for message in session if message.get("page", 1) == number] for session in sessions]
        pages.append(Page(name, page.template, shared | {"number": number, "sessions": list(filter(None, parts))}))
    return pages
