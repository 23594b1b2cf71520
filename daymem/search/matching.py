"""Counts a question's terms in a text."""

import re
from collections.abc import Iterator
from functools import cache

from daymem.core.patterns import regex
from daymem.search.codes import find_codes, is_code_for
from daymem.search.query import Term, stems_for_pairs
from daymem.search.terms import JOINT, Analyser

# The end of a stem that its word may lack: happi and happy, die and dying, possibl and possibility.
CHANGED_END = regex(r"(?<=.)(?:ie|(?<=b)le?|[eiy])$")

Counts = dict[int, int]  # by a term's place in the matcher's `terms`


def roots_of(terms: list[Term], analyser: Analyser) -> set[str]:
    """Return the roots, of which a word must hold one to match a term."""
    roots: set[str] = set()
    for term in terms:
        if term.kind in ("word", "pair", "prefix"):
            roots.update(CHANGED_END.sub("", stem) for stem in term.text.split())
    starts = tuple(roots)
    return roots | {form for form, plain in analyser.words["irregular"].items() if plain.startswith(starts)}


class Matcher:
    """Cuts and stems only the chunks of a text that hold a root. Doing it to all would be most of a search."""

    def __init__(self, terms: list[Term], analyser: Analyser) -> None:
        self.terms = terms
        self.analyser = analyser
        self.read_chunk = cache(self._read_chunk)
        self._runs = [(at, term.text) for at, term in enumerate(terms) if term.kind == "run"]
        self.codes = [(at, term.text) for at, term in enumerate(terms) if term.kind == "code"]
        self._names = [(at, term) for at, term in enumerate(terms) if "." in term.text and term.kind != "code"]
        self._prefixes = [(at, term.text) for at, term in enumerate(terms) if term.kind == "prefix"]
        self._places = {term.text: at for at, term in enumerate(terms) if term.kind in ("word", "pair")}
        roots = [f"{JOINT}*".join(map(re.escape, root)) for root in sorted(roots_of(terms, analyser))]
        self._root = re.compile(f"(?:{'|'.join(roots)})[^ ]*") if roots else None

    def count(self, folded: str) -> Counts:
        """Return how often each term occurs."""
        counts = {at: folded.count(run) for at, run in self._runs if run in folded}
        self._count_codes(folded, counts)
        self._count_names(folded, counts)
        self._count_words(folded, counts)
        return counts

    def chunks(self, folded: str) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each stretch between spaces that holds a root."""
        if self._root:
            for match in self._root.finditer(folded):
                yield folded.rfind(" ", 0, match.start()) + 1, match.end()

    def _count_codes(self, folded: str, counts: Counts) -> None:
        for at, asked in self.codes:
            if asked.lstrip("#").rpartition("-")[2] in folded:
                for code in find_codes(folded):
                    if is_code_for(asked, code):
                        counts[at] = counts.get(at, 0) + 1

    def _count_names(self, folded: str, counts: Counts) -> None:
        for at, term in self._names:
            if term.text in folded.replace(JOINT, ""):
                for name in self.analyser.names(folded):
                    if name == term.text or (term.kind == "prefix" and name.startswith(term.text)):
                        counts[at] = counts.get(at, 0) + 1

    def _count_words(self, folded: str, counts: Counts) -> None:
        """Two words are a pair if only stop words stand between them."""
        last_stem, last_end = "", 0
        for start, end in self.chunks(folded):
            places, stems = self.read_chunk(folded[start:end])
            for at in places:
                counts[at] = counts.get(at, 0) + 1
            for stem in stems:
                pair = self._places.get(f"{last_stem} {stem}")
                if pair is not None and self._has_only_stop_words(folded[last_end:start]):
                    counts[pair] = counts.get(pair, 0) + 1
                last_stem, last_end = stem, end

    def _has_only_stop_words(self, folded: str) -> bool:
        return self.analyser.stop_words.issuperset(self.analyser.spaced_words(folded))

    def _read_chunk(self, chunk: str) -> tuple[list[int], list[str]]:
        """Return the places of the terms that its words match, and their stems for finding pairs."""
        places: list[int] = []
        stems: list[str] = []
        for word in self.analyser.spaced_words(chunk):
            terms = self.analyser.word_terms(word)
            places += [self._places[term] for term in terms if term in self._places]
            for at, prefix in self._prefixes:
                if any(term.startswith(prefix) for term in terms):
                    places.append(at)
            if word not in self.analyser.stop_words:
                stems += stems_for_pairs(word, terms)
        return places, stems
