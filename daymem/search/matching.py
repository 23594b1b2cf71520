"""Counts a question's terms in a text."""

from daymem.search.query import Term
from daymem.search.terms import JOINT, Analyser


class Matcher:
    """It stems only the words that could match, since stemming all of a working day would be most of a search."""

    def __init__(self, terms: list[Term], analyser: Analyser) -> None:
        self.terms, self.analyser = terms, analyser
        self._places = {term.text: at for at, term in enumerate(terms) if term.kind in ("word", "pair")}
        self._prefixes = [(at, term.text) for at, term in enumerate(terms) if term.kind == "prefix"]
        self._starts = {term.text[0] for term in terms if term.kind in ("word", "prefix")}
        self._words: dict[str, tuple[list[int], list[str]]] = {}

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
        before = ""
        for word in self.analyser.spaced_words(folded) if self._starts else ():
            places, stems = self._words.get(word) or self._read(word)
            for at in places:
                counts[at] = counts.get(at, 0) + 1
            for stem in stems:
                if before and stem and (pair := self._places.get(f"{before} {stem}")) is not None:
                    counts[pair] = counts.get(pair, 0) + 1
                before = stem
        return counts

    def _read(self, word: str) -> tuple[list[int], list[str]]:
        """The terms that a word matches, and its stems as far as pairs go: none for a stop word, "" for a stranger."""
        analyser = self.analyser
        is_plain = word.isalpha() and word.isascii() and word not in analyser.words["irregular"]
        own = [""] if is_plain and word[0] not in self._starts else analyser.word_terms(word)
        places = [self._places[term] for term in own if term in self._places]
        places += [at for at, start in self._prefixes if any(term.startswith(start) for term in own)]
        stems = own[1:] if JOINT in word and own[1:] else own[:1]
        self._words[word] = places, [] if word in analyser.stop_words else stems
        return self._words[word]
