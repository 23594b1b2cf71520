"""How much a text has to do with a change, and the part of a long one that has most. Only shared words tell."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain

from daymem.core.files import utf8
from daymem.core.folders import last_name
from daymem.core.patterns import regex
from daymem.core.text import both_ends, count_han, one_line
from daymem.diary.why.commits import Line
from daymem.search.terms import Analyser

GAP = " […] "
SENTENCE_END = regex(r"(?<=[^\d\s][.!?] )|(?<=[。！？；])")  # the number of a list's item is no sentence
MOST_READ = 30_000  # characters of a message
LONGEST_LINE = 500  # characters. A minified file is one line
NAME_WEIGHT, LINE_WEIGHT, NEIGHBOUR_WEIGHT, SUBJECT_WEIGHT = 3, 2, 0.5, 1
MOST_TELLING, LEAST_TELLING = 4, 0.75  # pieces of a text, and the score of one
SHORTEST_PIECE = 60  # characters, of one that is cut


def names_file(text: str, paths: list[str]) -> bool:
    """Whether a text has the file's name, and not with the folder of another file of that name."""
    for path in filter(None, paths):
        name = last_name(path).casefold()
        folded = text[:MOST_READ].casefold().replace("\\", "/")
        if name in folded:
            for named in re.findall(rf"(?<![\w./-])((?:[\w.-]*/)*{re.escape(name)})(?![\w-])", folded, re.ASCII):
                ours, theirs = f"/{path.casefold()}", f"/{named.removeprefix('./').lstrip('/')}"
                if ours.endswith(theirs) or theirs.endswith(ours):
                    return True
    return False


def word_count(text: str) -> float:
    """Two Chinese characters count as a word."""
    return len(re.findall(r"[^\W\u3400-\u9fff]+", text)) + count_han(text) / 2


class Words:
    """Cuts a text into the terms that a search would look for."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._stop_terms = set(map(analyser.stem, analyser.stop_words))
        self.of = cache(self._of)

    def _of(self, text: str) -> set[str]:
        terms = self._analyser.all_terms(text[:MOST_READ])
        return {term for term in terms if len(term) > 1 and term not in self._stop_terms}


class Topic:
    """The words of a change: its file's name, its commit's subject, and the line that is asked about."""

    def __init__(self, words: Words, paths: list[str], subject: str, line: Line | None) -> None:
        self.words = words
        self.paths = paths
        self.line_terms = words.of(line.text[:LONGEST_LINE]) if line else set()
        self.neighbour_terms = words.of(line.neighbours[: 3 * LONGEST_LINE]) - self.line_terms if line else set()
        stems = " ".join(last_name(path).rsplit(".", 1)[0] for path in paths)
        self._weights: dict[str, float] = dict.fromkeys(self.neighbour_terms, NEIGHBOUR_WEIGHT)
        self._weights |= dict.fromkeys(words.of(subject) | words.of(stems), SUBJECT_WEIGHT)
        self._weights |= dict.fromkeys(self.line_terms, LINE_WEIGHT)

    def score(self, text: str) -> float:
        shared = sum(self._weights[term] for term in self.words.of(text) & self._weights.keys())
        return shared + NAME_WEIGHT * names_file(text, self.paths)

    def excerpt(self, text: str, room: int, start_share: float, with_end: bool) -> str:
        """Return what fits of a text: its start, its end if asked, and the lines that are nearest the topic."""
        text = text.strip()
        if size_of(text) <= room:
            return text
        pieces = _pieces(both_ends(text, MOST_READ), room // 3)
        order = list(range(len(pieces)))
        chosen: dict[int, str] = {}
        _take_run(pieces, order, chosen, round(room * start_share))
        if with_end:
            _take_run(pieces, order[::-1], chosen, 2 * room // 3)
        kept_for_start = 0 if 0 in chosen else room // 3  # a first sentence that is too long is cut, below
        for at in self._telling(pieces):
            if size_of("".join(chosen.values()) + pieces[at]) <= room - kept_for_start:
                chosen[at] = pieces[at]
        _take_run(pieces, order, chosen, room)
        left = room - size_of("".join(chosen.values()))
        rest = [at for at in order if at not in chosen]
        if rest and left >= SHORTEST_PIECE:
            piece = pieces[rest[0]]
            chosen[rest[0]] = one_line(piece, left * len(piece) // size_of(piece)) + " "
        return _joined(chosen, len(pieces))

    def _telling(self, pieces: list[str]) -> Iterator[int]:
        """Yield the best pieces, each with the one after it. A word that is all over the text tells little."""
        terms = [self.words.of(piece) & self._weights.keys() for piece in pieces]
        naming = [names_file(piece, self.paths) for piece in pieces]
        spread = Counter(chain.from_iterable(terms))
        scores = []
        for own_terms, is_naming in zip(terms, naming, strict=True):
            shared = sum(self._weights[term] / spread[term] for term in sorted(own_terms))
            scores.append(shared + (NAME_WEIGHT / sum(naming) if is_naming else 0))
        for at in sorted(range(len(pieces)), key=lambda at: -scores[at])[:MOST_TELLING]:
            if scores[at] >= LEAST_TELLING:
                yield from range(len(pieces))[at : at + 2]


def _pieces(text: str, longest: int) -> list[str]:
    """Cut a text into lines, and a line that is too long into sentences."""
    pieces: list[str] = []
    for line in re.findall(r"[^\n]+\n*", text):
        pieces += filter(None, SENTENCE_END.split(line)) if size_of(line) > longest else [line]
    return pieces


def _take_run(pieces: list[str], order: list[int], chosen: dict[int, str], room: int) -> None:
    """Add pieces to `chosen` in that order, up to the first that does not fit."""
    for at in order:
        if at not in chosen and size_of("".join(chosen.values()) + pieces[at]) > room:
            return
        chosen[at] = pieces[at]


def size_of(text: str) -> int:
    """A Chinese character counts twice, since it says more than a letter, and takes three bytes."""
    return (len(text) + len(utf8(text))) // 2


def _joined(pieces: dict[int, str], count: int) -> str:
    text = ""
    for at in range(count):
        if at in pieces:
            text += pieces[at]
        elif not text.endswith((GAP, "… ")):
            text = text.rstrip() + GAP
    return text.strip()
