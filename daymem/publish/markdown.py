"""Text to HTML in which nothing is live: no raw HTML, no script links, nothing loaded from anywhere."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from daymem.core.patterns import regex
from daymem.publish import formulas

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token
    from pygments.lexer import Lexer

# Most messages have none of this, and skipping the parser for them halves the time of a full build.
MARKUP = regex(r"[*_`\[&\\~|<$\x00-\x09\x0b-\x1f]|^(?:[-+=#>]|[^\S\n]|\d+[.)](?!\S))|[^\S\n]$", re.MULTILINE)
WEB_LINK = regex(r"https?://|mailto:", re.IGNORECASE)
# Only ASCII, since Chinese runs on with no space. Closing punctuation belongs to the sentence.
BARE_ADDRESS = regex(
    r"(https?://(?:[\w.~:/?#@!$&*+,;=%-]|\([\w.~%-]{1,80}\))*(?:[\w/=#]|\([\w.~%-]{1,80}\)))", re.ASCII
)
LONGEST_PARSED = 200_000  # characters
FOLDED_SIZE, OPENING_SIZE, LINE_SIZE = 2400, 800, 40  # in characters, where a line counts for some more

CJK = regex("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")
LINE_BREAK = regex(r"<br ?/?>", re.IGNORECASE)
TASK = regex(r"\[([ xX])\] +")
# Where an inline rule can apply. A new rule must add its first character. Within a word, "_" is no emphasis.
INLINE_MARKUP = regex(r"[\n\\`*~\[\]<&$]|!\[|_(?:(?<![A-Za-z0-9]_)|(?![A-Za-z0-9]))")

TOKEN_CLASSES = {  # Pygments' many kinds of token, in the five colours of the style sheet
    "c": ("Comment",),
    "k": ("Keyword", "Name.Tag", "Generic.Deleted"),
    "s": ("Literal.String", "Generic.Inserted"),
    "n": ("Literal.Number",),
    "f": ("Name.Function", "Name.Class", "Name.Attribute"),
}
LONGEST_HIGHLIGHTED, LONGEST_LINE = 20_000, 240  # characters
LONG_GAP = regex(r"\s{100}")
# C's and Java's lexers read on to the next bracket or semicolon from each word, and to the end from each "/*".
LONG_STATEMENT = regex(r"(?:^|[;{}()])[^;{}()]{600}")
MOST_UNCLOSED = 8
WITH_STATEMENTS = ("C", "C++", "Objective-C", "CUDA", "Arduino", "Java", "C#", "Groovy", "Dart")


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
    # Two shortcuts, and then the rules for where the Markdown that models write differs from CommonMark.
    markdown.core.ruler.at("inline", _parse_inline)
    markdown.inline.ruler.at("text", _plain_text)
    markdown.block.ruler.before("table", "formula", formulas.block_rule, {"alt": ["paragraph", "blockquote", "list"]})
    markdown.inline.ruler.before("escape", "formula", formulas.inline_rule)
    markdown.inline.ruler.before("emphasis", "stars", _stars_beside_chinese)
    markdown.inline.ruler.before("autolink", "line_break", _line_break)
    markdown.core.ruler.push("task_boxes", _task_boxes)
    markdown.core.ruler.push("link_texts", _mark_link_texts)
    for name, render in RENDERERS.items():
        markdown.add_render_rule(name, lambda _, tokens, at, *__, render=render: render(tokens[at]))
    return markdown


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
    "ticked": lambda _: '<input type="checkbox" disabled checked aria-label="✓"> ',
    "unticked": lambda _: '<input type="checkbox" disabled aria-label="☐"> ',
    "formula": lambda token: formulas.formula_html(token.content, token.markup),
    "formula_block": lambda token: formulas.formula_html(token.content, token.markup) + "\n",
}


def _parse_inline(state: "StateCore") -> None:
    """Replaces the core rule `inline`. Many list items and cells have no markup, and need no parser."""
    from markdown_it.token import Token

    for block in state.tokens:
        if block.type == "inline":
            block.children = []
            if INLINE_MARKUP.search(block.content):
                state.md.inline.parse(block.content, state.md, state.env, block.children)
            elif block.content:
                block.children.append(Token("text", "", 0, content=block.content))


def _plain_text(state: "StateInline", silent: bool) -> bool:
    """Replaces the inline rule `text`, which stops to try every rule at "-", ":", "=" and other plain characters."""
    markup = INLINE_MARKUP.search(state.src, state.pos, state.posMax)
    end = markup.start() if markup else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _stars_beside_chinese(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space outside `**原因：**`, and Chinese has no spaces. So only a space inside counts."""
    start = state.pos
    if state.src[start] != "*":
        return False
    from markdown_it.rules_inline import emphasis

    known = len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before = state.src[max(start - 1, 0) : start]
    after = state.src[state.pos : state.pos + 1]
    if CJK.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open = bool(after.strip())
            delimiter.close = bool(before.strip())
    return True


def _line_break(state: "StateInline", silent: bool) -> bool:
    """Let `<br>` through, alone of all tags: a table's cell has no other way to break a line."""
    match = LINE_BREAK.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


def _task_boxes(state: "StateCore") -> None:
    from markdown_it.token import Token

    for item, text in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type != "list_item_open" or not text.children or text.children[0].type != "text":
            continue
        if match := TASK.match(text.children[0].content):
            item.attrSet("class", "task")
            text.children[0].content = text.children[0].content[match.end() :]
            text.children.insert(0, Token("unticked" if match[1] == " " else "ticked", "", 0))


def _mark_link_texts(state: "StateCore") -> None:
    """An address inside a link must not become a second link."""
    for block in state.tokens:
        depth = 0
        for token in block.children or ():
            if token.type in ("link_open", "link_close"):
                depth += token.nesting
            elif depth and token.type == "text":
                token.type = "link_text"


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None


def _is_ordinary(code: str, lexer: "Lexer") -> bool:
    """Pygments' patterns can take minutes on odd input, so only ordinary code is given to it."""
    if len(code) > LONGEST_HIGHLIGHTED or max(map(len, code.split("\n"))) > LONGEST_LINE or LONG_GAP.search(code):
        return False
    if any(code.count(start) - code.count(end) > MOST_UNCLOSED for start, end in (("/*", "*/"), "()", "[]", "{}")):
        return False
    return lexer.name not in WITH_STATEMENTS or not LONG_STATEMENT.search(code)


def highlight(code: str, language: str) -> str:
    """Return the code as coloured HTML, or nothing if it stays plain."""
    if not language or not (lexer := _lexer(language.lower())) or not _is_ordinary(code, lexer):
        return ""
    pieces = []
    for kind, text in lexer.get_tokens(code):
        class_name = _class_of(kind)
        pieces.append(f'<span class="{class_name}">{escape(text)}</span>' if class_name else escape(text))
    return "".join(pieces)


@cache
def _class_of(kind: object) -> str:
    kind_name = str(kind).removeprefix("Token.")
    for class_name, starts in TOKEN_CLASSES.items():
        if kind_name.startswith(starts):
            return class_name
    return ""
