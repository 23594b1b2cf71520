"""Templates to pages. A template in the data folder's `templates/` takes the place of the bundled one."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast
from urllib.parse import quote

from daymem.core import files
from daymem.core.errors import DaymemError, Phrase
from daymem.core.periods import week_name
from daymem.core.text import one_line
from daymem.core.translation import Translator
from daymem.publish.day_pages import for_own_templates, split_into_pages
from daymem.publish.markdown import Folded, to_html
from daymem.publish.output import put
from daymem.publish.page import Context, Page
from daymem.publish.talk import Talk, message_html
from daymem.publish.thread_pages import with_rows
from daymem.publish.wording import format_count, format_date, strings
from daymem.publish.work_pages import Source, from_source
from daymem.site import paths
from daymem.site.conversations import conversation_anchor
from daymem.site.day_commits import with_their_commits
from daymem.site.report import sections_of
from daymem.site.report_text import CODE_SPAN
from daymem.site.report_words import headings
from daymem.store.cache import Step

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment

# For the newest day, which is written again after every turn. A group is one of its pages.
MESSAGE_HTML = Step("messages", Folded)  # by a hash of the message
COMPILED_TEMPLATES = Step("templates", bytes, holds="hashes")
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
    def resume_programs(self) -> dict[str, str]:
        return {name: command for name, _, command in self.programs}

    @property
    def key(self) -> str:
        """Changes when every page must."""
        return files.fingerprint([value for value in self if not isinstance(value, Path)])


@cache
def environment(
    language: str, overrides: Path | None = None, stamp: str = "", root: Path | None = None
) -> "Environment":
    """`stamp` only makes a new environment when a long-running process meets changed overrides."""
    from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader
    from markupsafe import Markup, escape

    bundled = FileSystemLoader(files.bundled("templates"))
    own = [FileSystemLoader(overrides, encoding="utf-8-sig")] if overrides else []
    loader = ChoiceLoader([*own, bundled, PrefixLoader({"daymem": bundled})])
    env = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    if root:
        env.bytecode_cache = _bytecode_cache(root)
    env.globals |= {
        "t": strings(language),
        "language": language,
        "labels": {},
        "headings": headings(Translator(language)),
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


def _bytecode_cache(root: Path) -> "BytecodeCache":
    """Compiling the templates would be a fifth of the work after each turn."""
    from jinja2.bccache import Bucket, BytecodeCache

    class InStoreCache(BytecodeCache):
        def load_bytecode(self, bucket: Bucket) -> None:
            bucket.bytecode_from_string(COMPILED_TEMPLATES.open(root, bucket.key).get("") or b"")

        def dump_bytecode(self, bucket: Bucket) -> None:
            with COMPILED_TEMPLATES.open(root, bucket.key) as cached:
                cached.put("", "", bucket.bytecode_to_string())

    return InStoreCache()


def inline_style(*names: str) -> str:
    """Bundled style sheets, for a page that loads nothing."""
    return "".join((files.bundled("static") / name).read_text(encoding="utf-8") for name in names)


def render(job: tuple[Look, Page]) -> list[str]:
    """Write a page, or all the pages of a day, and return their names."""
    look, page = job
    if page.template == "day.html":
        pages = [page] if "talks" in page.context else split_into_pages(look.site, page, look.resume_programs)
        return [put(look.site, part.name, _day_html(look, part)) for part in pages]
    if isinstance(source := page.context.get("source"), Source):
        page = page._replace(context=page.context | from_source(look.site, page.template, source, look.language))
    if page.template == "thread.html":
        page = with_rows(look.site, page)
    return [put(look.site, page.name, _html(look, page))]


def _day_html(look: Look, page: Page) -> bytes:
    talks = cast(list[Talk], page.context["talks"])
    if page.context["next"] is None:
        with MESSAGE_HTML.open(look.root, str(page.context["number"])) as cached:
            for talk in talks:
                for message in talk.messages:
                    subject = files.fingerprint(message["role"], message["text"])
                    html = cached.make(subject, files.installation_stamp(), partial(message_html, message))
                    cast(Context, message)["html"] = html
            cached.drop_unused()
    return _html(look, for_own_templates(page))


def _html(look: Look, page: Page) -> bytes:
    from jinja2 import TemplateError

    try:
        templates = environment(look.language, look.overrides, look.overrides_stamp, look.root)
        labels = {name: label for name, label, _ in look.programs}
        root = "../" * page.name.count("/")
        return files.utf8(
            templates.get_template(page.template).render(page.context, root=root, look=look, labels=labels)
        )
    except TemplateError as error:
        place = f"{getattr(error, 'filename', None) or page.template}:{getattr(error, 'lineno', '')}".rstrip(":")
        problem = Phrase("{}: {}. Mend the template in {}, or remove it.", place, error, look.overrides)
        raise DaymemError(problem) from None
