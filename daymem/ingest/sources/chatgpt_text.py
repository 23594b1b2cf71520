"""What ChatGPT showed in place of its markers, writing blocks and canvas calls.

The model writes their JSON itself, and it may be invalid or cut short. So strings are picked out of it, not parsed.
"""

import json
import re

from daymem.core.patterns import regex
from daymem.ingest.fields import join_texts
from daymem.ingest.sources.documents import document, title_line

SEPARATOR = "\ue202"
MARKER = regex("\ue200([^\ue200\ue201]*)\ue201")
UNCLOSED_MARKER = regex("\ue200([a-z_]+(?:\ue202(?:turn[0-9a-z]+|\\[[^\\]\n\ue200]*\\]?))+)")
LEFTOVER = regex("【[^【】†]{1,20}†[^【】]*】|[\ue200-\ue206]")
WEB_ADDRESS = regex(r"https?://[^\s<>]+")
STRING = r'"([^"\\]*(?:\\.[^"\\]*)*)"?'
ESCAPES = regex(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]')
PRODUCT = regex(r'\[\s*"turn\w+"\s*,\s*' + STRING)
WRITING_START = regex(r":::writing(?:\{(.*)\})?")
WRITING_TITLE = regex(r'\b(?:title|subject)="([^"]+)"')
GROUP_REFERENCE = regex(r"\\(?:[1-9]|g<\w+>)")
CANVAS_CALLS = ("canmore.create_textdoc", "canmore.update_textdoc")


def without_markers(text: str) -> str:
    """Replaces each marker by its words. One is U+E200, its kind and arguments with U+E202 between them, and U+E201."""
    text = MARKER.sub(_visible_words, text)
    return LEFTOVER.sub("", UNCLOSED_MARKER.sub(_visible_words, text))


def _visible_words(marker: re.Match[str]) -> str:
    kind, _, payload = marker[1].partition(SEPARATOR)
    if kind.endswith("entity"):
        return _entity_name(payload)
    if kind in ("url", "link", "link_title", "video"):
        return _link(payload)
    if kind == "product":
        return _first_value(payload, "product_name")
    if kind == "products":
        return ", ".join(map(_unescaped, PRODUCT.findall(payload)))
    if kind == "product_rationale":
        return payload.partition(SEPARATOR)[0]
    if kind == "genui" and "math_block" in payload:
        return _formula(payload)
    return ""  # citations, image groups, lists of links and other widgets


def _entity_name(payload: str) -> str:
    """Returns the name in `["book", "Middlemarch", …]`, which follows a category or a reference."""
    if payload.lstrip().startswith("{"):
        return _first_value(payload, "name")
    strings = re.findall(STRING, payload)
    if len(strings) > 1:
        return _unescaped(strings[1])
    return payload.split(",")[:2][-1].strip("[]\"'“” ")


def _link(payload: str) -> str:
    """Returns a link as Markdown. The payload is a title, then an address or a reference to a search result."""
    title, _, target = payload.partition(SEPARATOR)
    if not WEB_ADDRESS.fullmatch(target):
        return "" if re.fullmatch(r"turn\d+[a-z]+\d+", title) else title
    label = re.sub(r"[\[\]\\]", r"\\\g<0>", title)
    address = target.replace("(", "%28").replace(")", "%29")
    return f"[{label}]({address})" if label else target


def _formula(payload: str) -> str:
    for raw in _raw_values(payload, "content"):
        # Where the backslashes were not doubled, `\frac` does not begin with a form feed.
        formula = _unescaped(raw) if "\\\\" in raw else raw
        return f"$${formula}$$"
    return ""


def without_writing_fences(text: str) -> str:
    """Removes the `:::writing{variant="email" subject="…"}` and `:::` around a draft, and keeps its title."""
    if ":::writing" not in text:
        return text
    lines = []
    in_draft = in_code = False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            in_code = not in_code
        if not in_code and (start := WRITING_START.fullmatch(line.strip())):
            in_draft = True
            lines += [title_line(title) + "\n" for title in WRITING_TITLE.findall(start[1] or "")]
        elif in_draft and not in_code and line.strip() == ":::":
            in_draft = False
            lines.append("")
        else:
            lines.append(line)
    return "\n".join(lines).strip("\n")


class Canvas:
    """The calls of one conversation. An update does not say whether it is code, so the last document decides."""

    def __init__(self) -> None:
        self._language: str | None = None

    def read_call(self, call: str, payload: str) -> str:
        """Returns what a call wrote into the canvas, as Markdown."""
        if not payload.lstrip().startswith("{"):
            return payload
        if call == "canmore.create_textdoc":
            kind, _, language = _first_value(payload, "type").partition("/")
            self._language = language if kind == "code" else None
            return document(_first_value(payload, "name"), _first_value(payload, "content"), self._language)
        # Only the new words are kept. The patterns are regular expressions from a file, and are never run.
        texts = []
        for text in map(_unescaped, _raw_values(payload, "replacement")):
            if self._language is None:
                text = GROUP_REFERENCE.sub("…", text)
            texts.append(document("", text, self._language))
        return join_texts(texts)


def _raw_values(payload: str, key: str) -> list[str]:
    return re.findall(rf'"{key}"\s*:\s*{STRING}', payload, re.DOTALL)


def _first_value(payload: str, key: str) -> str:
    values = _raw_values(payload, key)
    return _unescaped(values[0]) if values else ""


def _unescaped(raw: str) -> str:
    """Decodes JSON's escapes. One that JSON does not know stays as it is."""
    return ESCAPES.sub(lambda escape: str(json.loads(f'"{escape[0]}"')), raw)
