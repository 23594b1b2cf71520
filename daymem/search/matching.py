"""Counts a question's terms in a text."""

import re
from itertools import pairwise

from daymem.core.patterns import regex
from daymem.search.query import Term
from daymem.search.terms import JOINT, Analyser

# The end of a stem that its word may lack: happi and happy, die and dying, possibl and possibility.
CHANGED_END = regex(r"(?<=.)(?:ie|(?<=b)le?|[eiy])$")
CHANGED_END_IN_FORMAT_1 = regex(r"(?<=.)..?$")


def _roots_of(terms: list[Term], analyser: Analyser) -> set[str]:
    """A word that matches a term holds one of these."""
    stems = {stem for term in terms if term.kind in ("word", "pair", "prefix") for stem in term.text.split()}
    changed_end = CHANGED_END_IN_FORMAT_1 if analyser.is_format_1 else CHANGED_END
    roots = {changed_end.sub("", stem) for stem in stems}
    return roots | {form for form, plain in analyser.words["irregular"].items() if plain.startswith(tuple(roots))}


class Matcher:
    """It stems only the words that could match, since stemming all of a working day would be most of a search."""

    def __init__(self, terms: list[Term], analyser: Analyser) -> None:
        self.terms, self.analyser = terms, analyser
        self._places = {term.text: at for at, term in enumerate(terms) if term.kind in ("word", "pair")}
        self._prefixes = [(at, term.text) for at, term in enumerate(terms) if term.kind == "prefix"]
        self._root = re.compile("|".join(map(re.escape, sorted(_roots_of(terms, analyser)))) or "(?!)")
        self._pairs = {tuple(term.text.split()): at for at, term in enumerate(terms) if term.kind == "pair"}
        self._words: dict[str, tuple[list[int], list[str]]] = {}
        self._near: set[str] = set()  # the words that match a term, or are part of a pair

    def count(self, folded: str) -> dict[int, int]:
        """How often each term occurs, by its place in `terms`."""
        counts: dict[int, int] = {}
        for at, term in enumerate(self.terms):
            if term.kind == "run" and term.text in folded:
                counts[at] = folded.count(term.text)
            elif "." in term.text and term.text in folded.replace(JOINT, ""):
                names = self.analyser.names(folded)
                if found := sum(
                    name == term.text or (term.kind == "prefix" and name.startswith(term.text)) for name in names
                ):
                    counts[at] = found
        words = self.analyser.spaced_words(folded) if self._may_match(folded) else []
        for word in set(words).difference(self._words):
            self._read(word)
        near = list(filter(self._near.__contains__, words))
        for word in near:
            for at in self._words[word][0]:
                counts[at] = counts.get(at, 0) + 1
        stems = {stem for word in near for stem in self._words[word][1]}
        if any(map(stems.issuperset, self._pairs)):
            self._count_pairs(words, counts)
        return counts

    def matches_word(self, word: str) -> bool:
        if word not in self._words:
            self._read(word)
        return word in self._near and bool(self.count(word))

    def _count_pairs(self, words: list[str], counts: dict[int, int]) -> None:
        stems = [stem for word in words for stem in self._words[word][1]]
        for pair in filter(self._pairs.__contains__, pairwise(stems)):
            counts[self._pairs[pair]] = counts.get(self._pairs[pair], 0) + 1

    def _may_match(self, folded: str) -> bool:
        return self._root.search(folded.replace(JOINT, "")) is not None

    def _read(self, word: str) -> None:
        """Notes the terms that a word matches, and its stems for pairs: none for a stop word, "" for a stranger."""
        analyser = self.analyser
        if not self._may_match(word):
            self._words[word] = [], [] if word in analyser.stop_words else [""]
            return
        own = analyser.word_terms(word)
        places = [self._places[term] for term in own if term in self._places]
        places += [at for at, start in self._prefixes if any(term.startswith(start) for term in own)]
        stems = own[1:] if JOINT in word and own[1:] else own[:1]
        self._words[word] = places, [] if word in analyser.stop_words else stems
        if places or any(stem in pair for stem in stems for pair in self._pairs):
            self._near.add(word)
