"""How much a text has to do with a change, and the part of a long one that has most. Only shared words tell."""

import re
from functools import cache

from daymem.core.folders import last_name
from daymem.core.patterns import regex
from daymem.core.text import count_han, one_line
from daymem.diary.why.commits import Line
from daymem.search.terms import Analyser

GAP = " […] "
# After a line or a sentence. The number of a list's item is no sentence.
PIECE_END = regex(r"(?<=\n)(?=[^\n])|(?<=[^\d\s][.!?] )|(?<=[。！？；])")
MOST_READ = 30_000  # characters of a message
LONGEST_LINE = 500  # characters. A minified file is one line
NAME_WEIGHT, LINE_WEIGHT, NEIGHBOUR_WEIGHT, SUBJECT_WEIGHT = 3, 2, 0.5, 1
SHORTEST_PIECE = 60  # characters, of one that is cut


def names_file(text: str, paths: list[str]) -> bool:
    names = [re.escape(last_name(path)) for path in paths if path]
    return any(re.search(rf"(?<![\w.-]){name}(?![\w-])", text, re.IGNORECASE | re.ASCII) for name in names)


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

    def excerpt(self, text: str, room: int, keep: str = "start") -> str:
        """Return a text's sentences that fit, in their order: its start or its end, then those nearest the topic."""
        text = text.strip()
        if size_of(text) <= room:
            return text
        pieces = PIECE_END.split(text[:MOST_READ] if keep == "start" else text[-MOST_READ:])
        scores = list(map(self.score, pieces))
        # A reason stands beside the sentence that names the change, and a paragraph below its heading.
        ranks = [score + max(scores[max(at - 1, 0) : at + 2]) / 2 for at, score in enumerate(scores)]
        order = list(range(len(pieces)))
        if keep == "end":
            order.reverse()
        chosen: dict[int, str] = {}
        opening = room // 2
        for at in order:
            if size_of(pieces[at]) > opening:
                break
            chosen[at] = pieces[at]
            opening -= size_of(pieces[at])
        room -= sum(map(size_of, chosen.values()))
        for at in ([] if chosen else order[:1]) + sorted(order, key=lambda at: -ranks[at]):
            if at in chosen:
                continue
            if size_of(pieces[at]) + len(GAP) > room:
                if room >= SHORTEST_PIECE:
                    chosen[at] = one_line(pieces[at], room * len(pieces[at]) // size_of(pieces[at])) + " "
                break
            chosen[at] = pieces[at]
            room -= size_of(pieces[at]) + len(GAP) * (at - 1 not in chosen)
        return _joined(chosen, len(pieces))


def size_of(text: str) -> int:
    """A Chinese character says as much as two letters at least."""
    return len(text) + count_han(text)


def _joined(pieces: dict[int, str], count: int) -> str:
    text = ""
    for at in range(count):
        if at in pieces:
            text += pieces[at]
        elif not text.endswith((GAP, "… ")):
            text = text.rstrip() + GAP
    return text.strip()
