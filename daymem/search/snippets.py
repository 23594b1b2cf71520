"""Chooses the stretch of a passage to show, and the words to mark in it."""

from bisect import bisect_right
from itertools import accumulate

from daymem.core.patterns import regex
from daymem.search.codes import CODE, code_of, is_code_for
from daymem.search.matching import Matcher
from daymem.search.query import Term
from daymem.search.terms import HUMP, JOINT, WORD, Analyser, squeeze

SNIPPET_LENGTH = 160
SNIPPET_LEAD = 30
MOST_MARKS_WEIGHED = 40  # for each place where a snippet could start
HEADING_MARK = regex(r"(?<![^\n])#{2,6} ")  # a single one is as often a comment in code

Span = tuple[int, int]  # a start and an end


def find_marks(text: str, matcher: Matcher) -> list[Span]:
    """Return where the terms stand in the text as it was written, merged where they touch."""
    forms = list(map(matcher.analyser.fold_character, text))
    jointed = forms.copy()
    for hump in HUMP.finditer(text):
        jointed[hump.start()] = JOINT + forms[hump.start()]
    spans = as_written(literal_spans("".join(forms), matcher), forms)
    folded = "".join(jointed)
    spans += as_written(word_spans(folded, matcher) + code_spans(folded, matcher), jointed)
    marks: list[Span] = []
    for start, end in sorted(spans):
        if marks and start <= marks[-1][1]:
            start, last_end = marks.pop()
            end = max(end, last_end)
        marks.append((start, end))
    return marks


def literal_spans(folded: str, matcher: Matcher) -> list[Span]:
    """Find the terms that occur as they stand: Chinese, and dotted names."""
    spans = []
    for term in matcher.terms:
        if term.kind == "run" or ("." in term.text and term.kind != "code"):
            at = folded.find(term.text)
            while at >= 0:
                spans.append((at, at + len(term.text)))
                at = folded.find(term.text, at + 1)
    return spans


def word_spans(folded: str, matcher: Matcher) -> list[Span]:
    spans = []
    for start, end in matcher.chunks(folded):
        spaced = matcher.analyser.run.sub(lambda run: " " * len(run[0]), folded[start:end])
        for word in WORD.finditer(spaced):
            if matcher.count(word[0]):
                spans.append((start + word.start(), start + word.end()))
    return spans


def code_spans(folded: str, matcher: Matcher) -> list[Span]:
    spans = []
    for _, asked in matcher.codes:
        spans += [match.span() for match in CODE.finditer(folded) if is_code_for(asked, code_of(match))]
    return spans


def as_written(spans: list[Span], forms: list[str]) -> list[Span]:
    """Turn places in the folded text into places in the written one. `forms` has each character, folded."""
    if not spans:
        return []
    ends = list(accumulate(map(len, forms)))
    return [(bisect_right(ends, start), bisect_right(ends, end - 1) + 1) for start, end in spans]


def snippet_start(text: str, marks: list[Span]) -> int:
    """Return a place shortly before the stretch with the most different matches."""
    first, most = 0, -1
    for at, (mark_start, _) in enumerate(marks):
        reach = mark_start + SNIPPET_LENGTH - SNIPPET_LEAD
        different = {text[start:end] for start, end in marks[at : at + MOST_MARKS_WEIGHED] if end <= reach}
        if (length := sum(map(len, different))) > most:
            first, most = mark_start, length
    start = max(0, min(first - SNIPPET_LEAD, len(text) - SNIPPET_LENGTH))
    if start and " " in text[start:first]:
        return text.index(" ", start) + 1
    return start


def make_snippet(passage: str, matcher: Matcher) -> tuple[str, list[Span]]:
    """Return the snippet, and the slices of it that are marked."""
    text = squeeze(HEADING_MARK.sub("", passage))
    marks = find_marks(text, matcher)
    start = snippet_start(text, marks)
    end = start + SNIPPET_LENGTH
    lead = "…" if start else ""
    tail = "…" if end < len(text) else ""
    shift = len(lead) - start
    shown = []
    for left, right in marks:
        if right > start and left < end:
            shown.append((max(left, start) + shift, min(right, end) + shift))
    return lead + text[start:end] + tail, shown


def marker(terms: list[Term], analyser: Analyser) -> Matcher:
    """Return the matcher for snippets, which mark only real matches."""
    return Matcher([term for term in terms if term.strong], analyser)
