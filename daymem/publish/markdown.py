"""Text to HTML in which nothing is live: no raw HTML, no script links, nothing loaded from anywhere."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from daymem.core.patterns import regex
from daymem.publish import dialect, formulas
from daymem.publish.highlight import highlight

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Most messages have none of this, and skipping the parser for them halves the time of a full build.
MARKUP = regex(r"[*_`\[&\\~|<$\x00-\x09\x0b-\x1f]|^(?:[-+=#>]|[^\S\n]|\d+[.)](?!\S))|[^\S\n]$", re.MULTILINE)
WEB_LINK = regex(r"https?://|mailto:", re.IGNORECASE)
# Only ASCII, since Chinese runs on with no space. Closing punctuation belongs to the sentence.
BARE_ADDRESS = regex(
    r"(https?://(?:[\w.~:/?#@!$&*+,;=%-]|\([\w.~%-]{1,80}\))*(?:[\w/=#]|\([\w.~%-]{1,80}\)))", re.ASCII
)
LONGEST_PARSED = 200_000  # characters
FOLDED_SIZE, OPENING_SIZE, LINE_SIZE = 2400, 800, 40  # in characters, where a line counts for some more


class Block(NamedTuple):
    html: str
    size: int


class Folded(NamedTuple):
    opening: str
    rest: str = ""


def to_html(text: str) -> str:
    return "".join(block.html for block in markdown_blocks(text))


def markdown_blocks(text: str) -> Iterator[Block]:
    if len(text) > LONGEST_PARSED or not MARKUP.search(text):
        for paragraph in filter(None, re.split(r"\n\n+", text.strip("\n"))):
            yield Block("<p>" + _with_links(paragraph).replace("\n", "<br>\n") + "</p>\n", _size(paragraph))
        return
    markdown = parser()
    tokens = []  # of one block at the top level
    for token in markdown.parse(text):
        tokens.append(token)
        if token.level == 0 and token.nesting <= 0:
            size = sum(_size(part.content) for part in tokens if part.content)
            yield Block(markdown.renderer.render(tokens, markdown.options, {}), size)
            tokens = []


def typed_blocks(text: str) -> Iterator[Block]:
    """What a person typed or pasted is no Markdown, apart from its fenced code."""
    lines = re.split(r"\r\n?|\n", text)
    done = 0
    if ("```" in text or "~~~" in text) and len(text) <= LONGEST_PARSED:
        for token in _fence_finder().parse(text):
            if token.type == "fence" and token.map:
                yield from _typed_lines(lines[done : token.map[0]])
                yield Block(_code_html(token), _size(token.content))
                done = token.map[1]
    yield from _typed_lines(lines[done:])


def _typed_lines(lines: list[str]) -> Iterator[Block]:
    """A long paste is cut once, at the end of a line, so that it can be folded."""
    text = "\n".join(lines).strip("\n")
    parts = [text]
    if _size(text) > FOLDED_SIZE and (cut := text.rfind("\n", 0, OPENING_SIZE // 2)) > 0:
        parts = [text[:cut], text[cut + 1 :]]
    for part in filter(None, parts):
        yield Block(f'<p class="typed">{_with_links(part)}</p>\n', _size(part))


def fold(blocks: list[Block]) -> Folded:
    """A long text shows its first blocks. If the very first is long too, it has no opening."""
    htmls = [block.html for block in blocks]
    if sum(block.size for block in blocks) <= FOLDED_SIZE:
        return Folded("".join(htmls))
    shown = size = 0
    while size < OPENING_SIZE and size + blocks[shown].size <= FOLDED_SIZE:
        size += blocks[shown].size
        shown += 1
    return Folded("".join(htmls[:shown]), "".join(htmls[shown:]))


def _size(text: str) -> int:
    return len(text) + LINE_SIZE * (1 + text.count("\n"))


@cache
def _fence_finder() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable("fence").disable("inline")


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20})
    markdown.validateLink = lambda url: bool(WEB_LINK.match(url))  # type: ignore[method-assign]
    markdown.disable("lheading")  # a lone "=" is far more often part of a formula
    markdown.disable(["html_block", "html_inline", "linkify"])  # they are off, but would be asked at every step
    markdown.core.ruler.at("inline", dialect.parse_inline)
    markdown.inline.ruler.at("text", dialect.plain_text)
    markdown.block.ruler.before("table", "formula", formulas.block_rule, {"alt": ["paragraph", "blockquote", "list"]})
    markdown.inline.ruler.before("escape", "formula", formulas.inline_rule)
    markdown.inline.ruler.before("emphasis", "stars", dialect.stars_beside_chinese)
    markdown.inline.ruler.before("autolink", "line_break", dialect.line_break)
    markdown.core.ruler.push("task_boxes", dialect.task_boxes)
    markdown.core.ruler.push("link_texts", dialect.mark_link_texts)
    for name, render in RENDERERS.items():
        markdown.add_render_rule(name, _for_one_token(render))
    return markdown


def _for_one_token(render: Callable[["Token"], str]) -> Callable[..., str]:
    def rule(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
        return render(tokens[at])

    return rule


def _with_links(text: str) -> str:
    if "://" not in text:
        return _escape_text(text)
    pieces = BARE_ADDRESS.split(text)
    htmls = list(map(_escape_text, pieces))
    for at in range(1, len(pieces), 2):
        htmls[at] = f"{_anchor(pieces[at])}{htmls[at]}</a>"
    return "".join(htmls)


def _escape_text(text: str) -> str:
    return escape(text, quote=False).replace('"', "&quot;")  # as the parser does: ' stays


def _anchor(url: object) -> str:
    return f'<a href="{escape(str(url))}" rel="noopener noreferrer">'


def _code_html(token: "Token") -> str:
    language = next(iter(token.info.split()), "")
    return f'<pre tabindex="0"><code>{highlight(token.content, language) or escape(token.content)}</code></pre>\n'


def _cell(token: "Token") -> str:
    """Align a cell by a class, since the content security policy forbids `style`."""
    align = str(token.attrGet("style") or "").removeprefix("text-align:")
    return f'<{token.tag} class="{align}">' if align else f"<{token.tag}>"


def _task_box(token: "Token") -> str:
    state = 'checked aria-label="✓"' if token.content else 'aria-label="☐"'
    return f'<input type="checkbox" disabled {state}> '


RENDERERS: dict[str, Callable[["Token"], str]] = {
    "heading_open": lambda _: '<p class="heading">',  # a message's headings are not the page's
    "heading_close": lambda _: "</p>\n",
    "table_open": lambda _: '<div class="table" tabindex="0"><table>\n',
    "table_close": lambda _: "</table></div>\n",
    "th_open": _cell,
    "td_open": _cell,
    # Loading a remote image would tell its host that the diary is open, so it is only named.
    "image": lambda token: escape(f"[{token.content or 'image'}: {token.attrGet('src')}]"),
    "link_open": lambda token: _anchor(token.attrGet("href")),
    "text": lambda token: _with_links(token.content),
    "link_text": lambda token: escape(token.content),
    "fence": _code_html,
    "code_block": _code_html,
    "task_box": _task_box,
    "formula": lambda token: formulas.formula_html(token.content, token.markup),
    "formula_block": lambda token: formulas.formula_html(token.content, token.markup) + "\n",
}
