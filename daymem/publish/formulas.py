"""Finds TeX in Markdown before anything else can take it apart, and typesets it as MathML."""

import re
from html import escape, unescape
from typing import TYPE_CHECKING

from daymem.core.patterns import regex

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

LONGEST_FORMULA, MOST_LINES = 4000, 100
CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "$": "$"}
OPENER = regex(r"\$\$?|\\[\[(]")
DISPLAYED = ("$$", "\\[")
SIGN_OF_TEX = regex(r"\\[A-Za-z{]|[=^_+]")
# After a closing dollar these show that it opens a price or a variable: $5-$10, $HOME/$USER, ${a}${b}.
AFTER_NO_FORMULA = regex(r"[A-Za-z0-9_{(]")
PROSE = regex(r"[\u3000-\u9fff\uff00-\uffef\n`\"]|\*\*|^[\d.,]+\s*[-–/,]\s*$")

# The converter passes over what it does not know, so that is found here, and shown as TeX.
NOT_TYPESET = regex(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator|href|style|class)(?![a-z])")
ENVIRONMENT = regex(r"\\(begin|end)\s*\{([^{}]*?)\*?\}")
MATRICES = ("matrix", "smallmatrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix")
ENVIRONMENTS = {name: name for name in ("array", "cases", *MATRICES)}  # and what each is typeset as
ENVIRONMENTS |= {"align": "split", "aligned": "split", "split": "split", "dcases": "cases"}
ENVIRONMENTS |= {"gather": "matrix", "gathered": "matrix", "equation": "matrix"}
CHILDREN = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3}
UNSAFE_ATTRIBUTES = ("href", "style", "class", "id", "xmlns")


def block_rule(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """Parse a displayed formula on lines of its own, which may look like a list or hold an empty line."""
    start = state.bMarks[first] + state.tShift[first]
    opener = state.src[start : start + 2]
    if opener not in DISPLAYED:
        return False
    for last in range(first, min(end, first + MOST_LINES)):
        line = state.src[max(start + 2, state.bMarks[last]) : state.eMarks[last]]
        if CLOSERS[opener] in line:
            break
    else:
        return False
    if last == first or line.partition(CLOSERS[opener])[2].strip():
        return False
    if not silent:
        token = state.push("formula_block", "", 0)
        token.markup = opener
        token.map = [first, last + 1]
        token.content = state.getLines(first, last + 1, state.blkIndent, False).strip()[2:-2]
        state.line = last + 1
    return True


def inline_rule(state: "StateInline", silent: bool) -> bool:
    if not (match := OPENER.match(state.src, state.pos)):
        return False
    opener = match[0]
    start = match.end()
    end = state.src.find(CLOSERS[opener], start, min(state.posMax, start + LONGEST_FORMULA))
    after = end + len(opener)
    if end < 0 or not _is_formula(opener, state.src[start:end], state.src[after : after + 1]):
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.markup = opener
        token.content = state.src[start:end]
    state.pos = after
    return True


def _is_formula(opener: str, tex: str, following: str) -> bool:
    if not tex.strip():
        return False
    if opener == "\\[":  # or it is Markdown's escape, as in \[1\]
        return bool(SIGN_OF_TEX.search(tex)) or tex[0].isspace()
    if opener != "$":
        return True
    if AFTER_NO_FORMULA.match(following) or tex.endswith("\\") or (PROSE.search(tex) and "\\" not in tex):
        return False
    if tex[0].isspace() or tex[-1].isspace():
        return tex[0].isspace() and tex[-1].isspace() and bool(SIGN_OF_TEX.search(tex) or len(tex.strip()) == 1)
    return True


def formula_html(tex: str, opener: str) -> str:
    display = "block" if opener in DISPLAYED else "inline"
    try:
        body = "".join(map(_serialised, _converted(tex, display)))
    except Exception:  # the converter's failures have no common class
        return f'<code class="tex">{escape(opener + tex + CLOSERS[opener])}</code>'
    source = f'<annotation encoding="application/x-tex">{escape(tex.strip())}</annotation>'
    focus = ' tabindex="0"' if display == "block" else ""  # it may scroll
    return f'<math display="{display}"{focus}><semantics>{body}{source}</semantics></math>'


def _converted(tex: str, display: str) -> "Element":
    unescaped = re.sub(r"\\[\\{}]", "", tex)
    if len(tex) > LONGEST_FORMULA or NOT_TYPESET.search(tex) or unescaped.count("{") != unescaped.count("}"):
        raise ValueError(tex)
    tex = ENVIRONMENT.sub(lambda match: f"\\{match[1]}{{{ENVIRONMENTS[match[2]]}}}", tex)
    tex = re.sub(r"(?<!\\)%", r"\\%", tex)  # in a chat it is a percentage, and no comment
    if "\\\\" in tex and "\\begin" not in tex and "\\substack" not in tex:  # browsers break lines only in a table
        tex = f"\\begin{{matrix}}{tex}\\end{{matrix}}"
    from latex2mathml.converter import convert_to_element

    return convert_to_element(tex, display=display)


def _serialised(element: "Element") -> str:
    """Write the converter's tree as MathML, and raise ValueError at what it left undone.

    Its own output does not escape the words in `\\text`.
    """
    text = unescape(element.text or "")
    tag = element.tag
    is_left_over = tag != "mtext" and (re.match(r"\\.", text) or element.text == "&")
    if is_left_over or not re.fullmatch("m[a-z]+", tag) or len(element) != CHILDREN.get(tag, len(element)):
        raise ValueError(text)
    kept = {name: value for name, value in element.attrib.items() if name not in UNSAFE_ATTRIBUTES}
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in kept.items())
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_serialised, element))}</{tag}>"
