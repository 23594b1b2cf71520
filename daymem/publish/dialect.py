"""Where the Markdown that models write differs from CommonMark. Each function is a rule for markdown-it."""

import re
from typing import TYPE_CHECKING

from daymem.core.patterns import regex

if TYPE_CHECKING:
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline

CJK = regex("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")
LINE_BREAK = regex(r"<br ?/?>", re.IGNORECASE)
TASK = regex(r"\[([ xX])\] +")


def stars_beside_chinese(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space outside `**原因：**`, and Chinese has no spaces. So only a space inside counts."""
    from markdown_it.rules_inline import emphasis

    start, known = state.pos, len(state.delimiters)
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] if start else "", state.src[state.pos : state.pos + 1]
    if CJK.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def line_break(state: "StateInline", silent: bool) -> bool:
    """The one tag that is let through: a table's cell has no other way to break a line."""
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
            depth += {"link_open": 1, "link_close": -1}.get(token.type, 0)
            if depth and token.type == "text":
                token.type = "link_text"
