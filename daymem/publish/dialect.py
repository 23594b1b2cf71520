"""Rules for markdown-it: where the Markdown that models write differs from CommonMark, and two shortcuts."""

import re
from typing import TYPE_CHECKING

from daymem.core.patterns import regex

if TYPE_CHECKING:
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline

CJK = regex("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")
LINE_BREAK = regex(r"<br ?/?>", re.IGNORECASE)
TASK = regex(r"\[([ xX])\] +")
# Where an inline rule can apply. A new rule must add its first character. Within a word, "_" is no emphasis.
INLINE_MARKUP = regex(r"[\n\\`*~\[\]<&$]|!\[|_(?:(?<![A-Za-z0-9]_)|(?![A-Za-z0-9]))")


def parse_inline(state: "StateCore") -> None:
    """Replaces the core rule `inline`. Many list items and cells have no markup, and need no parser."""
    from markdown_it.token import Token

    for block in state.tokens:
        if block.type == "inline":
            block.children = []
            if INLINE_MARKUP.search(block.content):
                state.md.inline.parse(block.content, state.md, state.env, block.children)
            elif block.content:
                block.children.append(Token("text", "", 0, content=block.content))


def plain_text(state: "StateInline", silent: bool) -> bool:
    """Replaces the inline rule `text`, which stops to try every rule at "-", ":", "=" and other plain characters."""
    markup = INLINE_MARKUP.search(state.src, state.pos, state.posMax)
    end = markup.start() if markup else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def stars_beside_chinese(state: "StateInline", silent: bool) -> bool:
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


def line_break(state: "StateInline", silent: bool) -> bool:
    """Let `<br>` through, alone of all tags: a table's cell has no other way to break a line."""
    match = LINE_BREAK.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


def task_boxes(state: "StateCore") -> None:
    from markdown_it.token import Token

    for item, text in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type != "list_item_open" or not text.children or text.children[0].type != "text":
            continue
        if match := TASK.match(text.children[0].content):
            item.attrSet("class", "task")
            text.children[0].content = text.children[0].content[match.end() :]
            text.children.insert(0, Token("task_box", "", 0, content=match[1].strip()))


def mark_link_texts(state: "StateCore") -> None:
    """An address inside a link must not become a second link."""
    for block in state.tokens:
        depth = 0
        for token in block.children or ():
            if token.type in ("link_open", "link_close"):
                depth += token.nesting
            elif depth and token.type == "text":
                token.type = "link_text"
