"""The stretch of a passage to show, and the words to mark in it."""

from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.search.matching import Matcher
from daymem.search.query import Term, squeeze
from daymem.search.terms import HUMP, JOINT, Analyser

SNIPPET_LENGTH = 160
SNIPPET_LEAD = 30
MOST_MARKS_WEIGHED = 40  # for each place where a snippet could start
HEADING_MARK = regex(r"(?<![^\n])#{2,6} ")  # a single one is as often a comment in code


class Mark(NamedTuple):
    start: int
    end: int


def find_marks(text: str, matcher: Matcher) -> list[Mark]:
    """Where the terms stand in the text as it was written, merged where they touch."""
    analyser = matcher.analyser
    by_char = {char: analyser.fold(char) for char in set(text)}
    forms = [by_char[char] for char in text]
    jointed = forms.copy()
    for hump in () if analyser.is_format_1 else HUMP.finditer(text):
        jointed[hump.start()] = JOINT + forms[hump.start()]
    spans = as_written(literal_spans("".join(forms), matcher), forms)
    spans += as_written(word_spans("".join(jointed), matcher), jointed)
    marks: list[Mark] = []
    for start, end in sorted(spans):
        if marks and start <= marks[-1].end:
            marks[-1] = Mark(marks[-1].start, max(end, marks[-1].end))
        else:
            marks.append(Mark(start, end))
    return marks


def literal_spans(folded: str, matcher: Matcher) -> list[tuple[int, int]]:
    """Of the terms that are found as they stand: Chinese, and dotted names."""
    spans = []
    for term in matcher.terms:
        at = folded.find(term.text) if term.kind == "run" or "." in term.text else -1
        while at >= 0:
            spans.append((at, at + len(term.text)))
            at = folded.find(term.text, at + 1)
    return spans


def word_spans(folded: str, matcher: Matcher) -> list[tuple[int, int]]:
    spaced = matcher.analyser.run.sub(lambda run: " " * len(run[0]), folded)
    return [word.span() for word in matcher.analyser.word.finditer(spaced) if matcher.matches_word(word[0])]


def as_written(spans: list[tuple[int, int]], forms: list[str]) -> list[tuple[int, int]]:
    """From places in the folded text to places in the written one. `forms` has each character, folded."""
    origin = [at for at, form in enumerate(forms) for _ in form] if spans else []
    return [(origin[start], origin[end - 1] + 1) for start, end in spans]


def make_snippet(text: str, matcher: Matcher) -> list[tuple[str, bool]]:
    """The stretch with the most different matches, as pieces that are marked or not."""
    text = squeeze(HEADING_MARK.sub("", text))
    marks = find_marks(text, matcher)

    def worth(at: int) -> int:
        reach = marks[at].start + SNIPPET_LENGTH - SNIPPET_LEAD
        different = {text[start:end] for start, end in marks[at : at + MOST_MARKS_WEIGHED] if end <= reach}
        return sum(map(len, different))

    first = marks[max(range(len(marks)), key=worth)].start if marks else 0
    start = max(0, min(first - SNIPPET_LEAD, len(text) - SNIPPET_LENGTH))
    if start and " " in text[start:first]:
        start = text.index(" ", start) + 1
    end = min(len(text), start + SNIPPET_LENGTH)
    pieces = [("…", False)] if start else []
    at = start
    for mark in marks:
        if mark.end > start and mark.start < end:
            left = max(at, mark.start)
            right = min(mark.end, end)
            pieces += [(text[at:left], False), (text[left:right], True)]
            at = right
    pieces.append((text[at:end], False))
    if end < len(text):
        pieces.append(("…", False))
    return [(piece, marked) for piece, marked in pieces if piece]


def marker(terms: list[Term], analyser: Analyser) -> Matcher:
    """Only real matches are marked."""
    return Matcher([term for term in terms if term.strong], analyser)
