"""Markdown to HTML in which nothing is live: no raw HTML, no script links, nothing loaded from anywhere."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from pygments.lexer import Lexer

# Most messages have none of this, and skipping the parser for them halves the time of a full build.
MARKUP = re.compile(r"[*_`\[&\\~|<\x00-\x09\x0b-\x1f]|^(?:[-+=#>]|[^\S\n]|\d+[.)](?!\S))|[^\S\n]$", re.MULTILINE)
WEB_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
TOKEN_CLASSES = {  # Pygments' many kinds of token, in the five colours of the style sheet
    "c": ("Comment",),
    "k": ("Keyword", "Name.Tag", "Generic.Deleted"),
    "s": ("Literal.String", "Generic.Inserted"),
    "n": ("Literal.Number",),
    "f": ("Name.Function", "Name.Class", "Name.Attribute"),
}
LONGEST_PARSED = 200_000  # characters
LONGEST_HIGHLIGHTED = 20_000


def to_html(text: str) -> str:
    if len(text) <= LONGEST_PARSED and MARKUP.search(text):
        return str(parser().render(text))
    return plain_html(text)


def plain_html(text: str) -> str:
    escaped = escape(text.strip("\n"), quote=False).replace('"', "&quot;")  # as the parser does: ' stays
    paragraphs = re.split(r"\n\n+", escaped)
    return "".join("<p>" + paragraph.replace("\n", "<br>\n") + "</p>\n" for paragraph in paragraphs if paragraph)


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("js-default", {"breaks": True, "highlight": _highlight, "maxNesting": 20})
    markdown.validateLink = lambda url: bool(WEB_LINK.match(url))  # type: ignore[method-assign]
    fixed = {
        "heading_open": '<p class="heading">',  # a message's headings are not the page's
        "heading_close": "</p>\n",
        "table_open": '<div class="table" tabindex="0"><table>\n',
        "table_close": "</table></div>\n",
    }
    for name, html in fixed.items():
        markdown.add_render_rule(name, lambda *_, html=html: html)
    for name, rule in {"image": _image, "link_open": _link, "th_open": _cell, "td_open": _cell}.items():
        markdown.add_render_rule(name, rule)
    return markdown


def _anchor(url: object) -> str:
    return f'<a href="{escape(str(url))}" rel="noopener noreferrer">'


def _link(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
    return _anchor(tokens[at].attrGet("href"))


def _image(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
    """Loading a remote image would tell its host that the diary is open, so it is only named."""
    return escape(f"[{tokens[at].content or 'image'}: {tokens[at].attrGet('src')}]")


def _cell(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
    """The content security policy forbids `style`."""
    style = str(tokens[at].attrGet("style") or "")
    align = style.removeprefix("text-align:")
    return f'<{tokens[at].tag} class="{align}">' if align else f"<{tokens[at].tag}>"


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None


def _highlight(code: str, language: str, _attributes: str) -> str:
    lexer = _lexer(language.lower()) if language and len(code) <= LONGEST_HIGHLIGHTED else None
    if lexer is None:
        return ""
    pieces = [(_class_of(kind), escape(text)) for kind, text in lexer.get_tokens(code)]
    return "".join(f'<span class="{name}">{text}</span>' if name else text for name, text in pieces)


@cache
def _class_of(kind: object) -> str:
    kind_name = str(kind).removeprefix("Token.")
    for class_name, starts in TOKEN_CLASSES.items():
        if kind_name.startswith(starts):
            return class_name
    return ""
