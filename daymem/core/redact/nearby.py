"""Takes a word near a label whatever joins them, if it could hardly be anything but a secret."""

import re
from collections.abc import Iterator

from daymem.core.patterns import regex
from daymem.core.redact.labels import Kind, Label
from daymem.core.redact.links import NO_OTHER_SUBJECT, Span
from daymem.core.redact.values import is_unmistakable

# The reach is counted in words, not characters, so that a mark in place of a long secret does not extend it.
MOST_WORDS = 6
ABOUT_THE_SECRET_ITSELF = regex(NO_OTHER_SUBJECT)
NEXT_WORD = regex(
    r"(?:[^\w\n。!@#$%^&*]|(?<=[\[{,])\n){1,24}+"  # a line break counts only inside a list or a block
    r"(?P<word>[\w!@#$%^&*](?:(?!&\w{1,30}=)[\w!@#$%^&*+./~-]){0,200}+={0,2})",
    re.ASCII,
)


def secrets_near(text: str, label: Label) -> Iterator[Span]:
    if label.vague or label.kind in (Kind.PIN, Kind.PHRASE) or not ABOUT_THE_SECRET_ITSELF.match(text, label.end):
        return
    at = label.end
    for _ in range(MOST_WORDS):
        match = NEXT_WORD.match(text, at)
        if not match:
            return
        word = match["word"].rstrip(".")
        if is_unmistakable(word):
            yield match.start("word"), match.start("word") + len(word)
        at = match.end()
