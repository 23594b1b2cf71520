"""Counts a question's terms in a text."""

from daymem.search.query import Term
from daymem.search.terms import JOINT, Analyser

MOST_CHANGED = 2  # letters at the end of a stem that its word may lack: happi and happy, die and dying


def _roots_of(terms: list[Term], analyser: Analyser) -> set[str]:
    """A word that matches a term holds one of these."""
    stems = {stem for term in terms if term.kind in ("word", "pair", "prefix") for stem in term.text.split()}
    roots = {stem[:-MOST_CHANGED] or stem[0] for stem in stems}
    return roots | {form for form, plain in analyser.words["irregular"].items() if plain.startswith(tuple(roots))}


class Matcher:
    """It stems only the words that could match, since stemming all of a working day would be most of a search."""

    def __init__(self, terms: list[Term], analyser: Analyser) -> None:
        self.terms, self.analyser = terms, analyser
        self._places = {term.text: at for at, term in enumerate(terms) if term.kind in ("word", "pair")}
        self._prefixes = [(at, term.text) for at, term in enumerate(terms) if term.kind == "prefix"]
        self._roots = _roots_of(terms, analyser)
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
        for word in self.analyser.spaced_words(folded) if self._may_match(folded) else ():
            places, stems = self._words.get(word) or self._read(word)
            for at in places:
                counts[at] = counts.get(at, 0) + 1
            for stem in stems:
                if before and stem and (pair := self._places.get(f"{before} {stem}")) is not None:
                    counts[pair] = counts.get(pair, 0) + 1
                before = stem
        return counts

    def _may_match(self, folded: str) -> bool:
        return any(map(folded.replace(JOINT, "").__contains__, self._roots))

    def _read(self, word: str) -> tuple[list[int], list[str]]:
        """The terms that a word matches, and its stems as far as pairs go: none for a stop word, "" for a stranger."""
        analyser = self.analyser
        own = analyser.word_terms(word) if self._may_match(word) else [""]
        places = [self._places[term] for term in own if term in self._places]
        places += [at for at, start in self._prefixes if any(term.startswith(start) for term in own)]
        stems = own[1:] if JOINT in word and own[1:] else own[:1]
        self._words[word] = places, [] if word in analyser.stop_words else stems
        return self._words[word]
