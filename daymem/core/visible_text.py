"""Text as a reader sees it, which is how forgetting compares."""

import re
import unicodedata
from collections.abc import Iterable

from daymem.core.patterns import regex

UNSEEN = regex("[*_`~\\\\\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]")
LINK = regex(r"\[([^\[\]]{0,500})\]\([^()\s]{0,2000}\)")
LINE_MARK = regex(r"^[ \t]*(?:>[ \t]*)+|<br ?/?>", re.MULTILINE)
# Only between two letters of a spaced script does a space mean something: "a cat" is not in "vacation".
SPACED_LETTER = "[a-z\u00df-\u052f]"
IDLE_SPACE = regex(f" (?!{SPACED_LETTER})|(?<!{SPACED_LETTER}) ")
DIGIT_GROUPING = regex(r"(?<=\d)[-\u2010-\u2013()]{1,2}(?=\d)")
# So many characters in a row are a quotation and no accident.
SHORTEST_ECHO_IN_ASCII, SHORTEST_ECHO = 16, 6


def folded(text: str) -> str:
    """Returns the text in one letter case and width, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def as_seen(text: str) -> str:
    """Returns the text folded, without Markdown's marks and the spaces and dashes that only group characters."""
    return _bare(folded(text))


def _bare(folded_text: str) -> str:
    return DIGIT_GROUPING.sub("", IDLE_SPACE.sub("", " ".join(UNSEEN.sub("", folded_text).split())))


def readings(text: str) -> str:
    """Joins every form of a text in which a phrase may be found. Tombstones of format 1 hold the first."""
    import html  # whose table of entities an ordinary turn need not load

    written = folded(text)
    forms = [written, _bare(written)]
    rendered = html.unescape(LINE_MARK.sub(" ", LINK.sub(r"\1", text)))
    if rendered != text:
        forms.append(as_seen(rendered))
    return "\0".join(dict.fromkeys(forms))


class Echoes:
    """Tells whether a text repeats words that are going, and that nothing which stays has."""

    def __init__(self, going: Iterable[str], staying: Iterable[str] = ()) -> None:
        self._going = "\0".join(map(as_seen, going))
        self._staying = self._going and "\0".join(map(as_seen, staying))

    def __contains__(self, text: str) -> bool:
        if not self._going:
            return False
        seen = as_seen(text).strip(".!?。…")
        pieces = [seen] if len(seen) > 1 else []
        for at in range(len(seen)):
            length = SHORTEST_ECHO_IN_ASCII if seen[at : at + SHORTEST_ECHO].isascii() else SHORTEST_ECHO
            if at + length <= len(seen):
                pieces.append(seen[at : at + length])
        return any(piece in self._going and piece not in self._staying for piece in pieces)
