"""Templates to pages. A template in the data folder's `templates/` takes the place of the bundled one."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast
from urllib.parse import quote

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.core.periods import week_name
from daymem.core.text import one_line
from daymem.publish.markdown import to_html
from daymem.publish.memo import Memo
from daymem.publish.output import built_day, put
from daymem.publish.page import Context, Page
from daymem.publish.quotes import read_quotes
from daymem.publish.resume import resume_command
from daymem.publish.talk import Talk, by_project, message_html, talks_of
from daymem.publish.wording import format_count, format_date, strings
from daymem.publish.work_pages import Source, from_source
from daymem.search.sections import message_url
from daymem.site import paths
from daymem.site.conversations import conversation_anchor, dated
from daymem.site.day import by_session, day_pictures
from daymem.site.day_commits import with_their_commits
from daymem.site.report import sections_of
from daymem.site.report_text import CODE_SPAN
from daymem.site.report_words import report_words
from daymem.site.shapes import LinkedPicture, PublishedDay, PublishedMessage

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDED_CHARACTERS, FOLDED_LINES = 1500, 40  # for users' templates, which fold a message whole

Programs = tuple[tuple[str, str, str], ...]  # a source's name, its label, and its command that resumes a session


class Look(NamedTuple):
    """What every page of a site shares."""

    site: Path
    overrides: Path
    overrides_stamp: str
    language: str
    time_zone: str
    stylesheets: tuple[str, ...]
    has_notes: bool
    has_projects: bool
    day_starts_at: int
    programs: Programs
    root: Path  # of the store, for its caches

    @property
    def key(self) -> str:
        """Changes when every page must."""
        return files.digest([value for value in self if not isinstance(value, Path)], length=6)


class ThreadRow(NamedTuple):
    """Users' templates unpack it, so it never gains a field."""

    day: str
    title: str
    event: str
    pictures: list[LinkedPicture]


@cache
def environment(
    language: str, overrides: Path | None = None, stamp: str = "", compiled: Path | None = None
) -> "Environment":
    """`stamp` only makes a new environment when a long-running process meets changed overrides."""
    from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, FileSystemLoader, PrefixLoader
    from markupsafe import Markup, escape

    bundled = FileSystemLoader(files.bundled("templates"))
    own = [FileSystemLoader(overrides, encoding="utf-8-sig")] if overrides else []
    loader = ChoiceLoader([*own, bundled, PrefixLoader({"daymem": bundled})])
    env = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    if compiled:  # compiling the templates would be a fifth of the work after each turn
        compiled.mkdir(parents=True, exist_ok=True)
        env.bytecode_cache = FileSystemBytecodeCache(str(compiled))
    env.globals |= {
        "t": strings(language),
        "language": language,
        "labels": {},
        "headings": report_words(language).headings,
    }
    env.filters |= {
        "markdown": lambda text: Markup(to_html(text)),
        "folded": lambda message: [Markup(part) for part in message.get("html") or message_html(message)],
        "opening": lambda html: one_line(Markup(html).striptags(), 140),
        "date": lambda day, form: format_date(day, form, language),
        "count": lambda number, noun: format_count(number, noun, language),
        "one_line": one_line,
        "with_code": lambda text: Markup(CODE_SPAN.sub(lambda span: f"<code>{span[0][1:-1]}</code>", escape(text))),
        "with_commits": with_their_commits,
        "sections": sections_of,
        "anchor": conversation_anchor,
        "project_page": paths.project_page,
        "week": week_name,
        "query": lambda text: quote(text, safe=""),
    }
    return env


def inline_style(*names: str) -> str:
    """Bundled style sheets, for a page that loads nothing."""
    return "".join((files.bundled("static") / name).read_text(encoding="utf-8") for name in names)


def render(job: tuple[Look, Page]) -> list[str]:
    """Write a page, or all the pages of a day, and return their names."""
    look, page = job
    if isinstance(source := page.context.get("source"), Source):
        page = page._replace(context=page.context | from_source(look.site, page.template, source, look.language))
    if page.template == "thread.html":
        page = with_quotes(look.site, page)
    pages = day_pages(look, page) if page.template == "day.html" else [page]
    return [put(look.site, one.name, files.utf8(_html(look, one))) for one in pages]


def _html(look: Look, page: Page) -> str:
    from jinja2 import TemplateError

    try:
        compiled = look.root / "cache" / "templates"
        template = environment(look.language, look.overrides, look.overrides_stamp, compiled).get_template(
            page.template
        )
        labels = {name: label for name, label, _ in look.programs}
        return template.render(page.context, root="../" * page.name.count("/"), look=look, labels=labels)
    except TemplateError as error:
        place = f"{getattr(error, 'filename', None) or page.template}:{getattr(error, 'lineno', '')}".rstrip(":")
        raise DaymemError(f"{place}: {error}. Mend the template in {look.overrides}, or remove it.") from None


def with_quotes(site: Path, page: Page) -> Page:
    """A thread's sentences are read here, so that only a page that has changed pays for them."""
    rows = cast(list[ThreadRow], page.context["days"])
    quotes = read_quotes(site, str(page.context["subject"]), [row.day for row in rows])
    days = [row._replace(event=quotes[row.day].text if row.day in quotes else "") for row in rows]
    links = {day: quote.url for day, quote in quotes.items()}
    return page._replace(context=page.context | {"days": days, "links": links})


def day_pages(look: Look, page: Page) -> list[Page]:
    """The messages are read here, in the worker, and not carried in the page's context."""
    day = built_day(look.site, str(page.context["date"]))
    if page.context["next"] is None:
        _render_from_memo(day, Memo(look.root, "messages"))
    count = max((message.get("page", 1) for message in day["messages"]), default=1)
    names = [paths.day_page(day["date"], number) for number in range(1, count + 1)]
    shared = page.context | {"day": _day_view(day), "pictures": day_pictures(day), "pages": names}
    shared["gists"] = {one["session"]: one for one in dated(day)}
    shared["overview"] = by_project(with_their_commits(day.get("conversations", []), day.get("private", ())))
    talks, programs = talks_of(day), {name: command for name, _, command in look.programs}
    shared["resume"] = {
        talk.session: resume_command(programs.get(talk.first["source"], ""), talk.session, _folder_of(day, talk))
        for talk in talks
    }
    sessions_on, talks_on = defaultdict(list), defaultdict(list)  # by the page's number
    for session in by_session(day["messages"]):
        for number, messages in groupby(session, key=lambda message: message.get("page", 1)):
            sessions_on[number].append(list(map(_message_view, messages)))
    for talk in talks:
        for number, passages in groupby(talk.passages, key=lambda passage: passage.page):
            talks_on[number].append(replace(talk, passages=list(passages)))
    return [
        Page(name, page.template, shared | {"number": at, "sessions": sessions_on[at], "talks": talks_on[at]})
        for at, name in enumerate(names, 1)
    ]


def _render_from_memo(day: PublishedDay, memo: Memo) -> None:
    """The newest day is written again after every turn."""
    for message in day["messages"]:
        html = memo.get((message["role"], message["text"]), partial(message_html, message))
        cast(Context, message)["html"] = html
    memo.save()


def _folder_of(day: PublishedDay, talk: Talk) -> str:
    return next((one.get("folder", "") for one in day["messages"] if one["session"] == talk.session), "")


def _day_view(day: PublishedDay) -> Context:
    by_id = {message["id"]: message for message in day["messages"]}
    events = []
    for event in day["events"]:
        url = message_url(day["date"], by_id[event["message"]]) if event["message"] else None
        events.append({**event, "url": url})
    return {**day, "events": events, "messages": [_message_view(message) for message in day["messages"]]}


def _message_view(message: PublishedMessage) -> Context:
    is_long = len(message["text"]) > FOLDED_CHARACTERS or message["text"].count("\n") > FOLDED_LINES
    return {**message, "folded": is_long}
