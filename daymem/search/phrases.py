"""Finds a quoted phrase in a text, as it is written or as its page shows it."""

import re

from daymem.core.patterns import regex
from daymem.search.terms import JOINT, WORD, squeeze

EMPHASIS = regex(r"\*\*|`|~~")
STAR_IN_CHINESE = regex(r"\*(?<=[^\0-\x7f].)(?=[^\0-\x7f])")
# Its address has a dot, a slash or a colon, and no name stands before it. That tells it from `handlers[0](event)`.
LINK = regex(
    r"\[(?<![A-Za-z0-9_\]].)((?:[^\[\]]|\[[^\[\]]{0,99}\]){1,500})\]"
    r"\(((?=[^ \n)]{0,2000}[./:#])(?:[^ \n()]|\([^ \n()]{0,200}\)){1,2000}(?: \"[^\"\n]{0,200}\")?)\)"
)
UNSEEN = regex(f"[*`~{JOINT}\u00ad\u200b\u2060\ufe0f\ufeff]")
ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": " ", "&amp;": "&"}
# Markup, and what a reader sees in its place. `as_shown` applies them in this order.
MARKUP = (
    (regex(r"(?:^|\n)(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)]|#{1,6}|\[[ x]\]) ))+"), "\n"),  # quotes, lists and headings
    (regex(r"\n[ |:]*---[ |:-]*(?=\n)|<br ?/?>|(?<!\\)\|"), " "),  # rules, and the lines of a table
    (regex(r"\[([^\[\]]{1,500})\](?:\[[^\[\]]{0,99}\]|\([^ \n()]{0,2000}\))"), r"\1"),  # the other kinds of link
    (regex(r"<([a-z]+:[^ <>]+|[^ <>@]+@[^ <>]+)>"), r"\1"),
    (regex(r"(?<![a-z0-9\\_])_+|(?<![\\_])_+(?![a-z0-9_])"), ""),
    (regex(r"\\([!-/:-@\[-`{-~\n])"), r"\1"),
)


def readable(text: str) -> str:
    """Return a message with its words side by side as on the page. The addresses of its links come last."""
    text = EMPHASIS.sub("", text)
    if "*" in text:
        text = STAR_IN_CHINESE.sub("", text)
    if "](" not in text:
        return text
    addresses = [address for _, address in LINK.findall(text)]
    return "\n".join([LINK.sub(r"\1", text), *addresses])


def as_seen(folded: str) -> str:
    """Return a phrase, or a text to find it in, without what is never seen."""
    if "](" in folded:
        folded = LINK.sub(r"\1", folded)
    return squeeze(UNSEEN.sub("", folded)).replace("\u2010", "-")


def as_shown(folded: str) -> str:
    """Return a text without its Markdown. This is no parser, so a phrase is also looked for in the text as written."""
    for pattern, seen in MARKUP:
        folded = pattern.sub(seen, folded)
    for entity, char in ENTITIES.items():
        folded = folded.replace(entity, char)
    return folded


def has_phrase(folded: str, phrase: str) -> bool:
    """A number at either end must be whole: "version 1.2" is not in "version 1.25"."""
    if max(WORD.findall(phrase), key=len, default="") not in UNSEEN.sub("", folded):  # as for nearly all texts
        return False
    pattern = re.escape(phrase)
    if phrase[0] in "0123456789":
        pattern = rf"(?<![0-9])(?<![0-9]\.){pattern}"
    if phrase[-1] in "0123456789":
        pattern += r"(?!\.?[0-9])"
    return bool(re.search(pattern, as_seen(folded)) or re.search(pattern, as_seen(as_shown(folded))))
