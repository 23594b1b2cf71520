"""Text to terms: characters and their pairs for unspaced scripts, stems for spaced ones."""

import re
import unicodedata
from operator import add

from daymem.search.tables import Words

ACCENTS = re.compile("[\u0300-\u036f]")
LETTERS_OR_DIGITS = re.compile(r"[0-9]+|[^0-9]+")
PLAIN_WORD = re.compile(r"[a-z]+")
SHORTEST_STEM = 3
DERIVING_STEP = 2  # the step of the suffix table that strips -ation, -ment, -er and the like
SHORTEST_DERIVED_STEM = 5
LONGEST_WORD = 64
MOST_WORD_PARTS = 3
END_OF_HAN = 0xA000  # no later character is folded


class Analyser:
    """Applies the word lists of one index, so a reader always cuts text as its writer did."""

    def __init__(self, words: Words) -> None:
        self.words = words
        variants = dict(zip(words["traditional"], words["simplified"], strict=True))
        # A list, because `translate` pays for an exception at each character that a dict lacks.
        self.folds: list[int | str] = list(range(END_OF_HAN))
        for char, plain in (variants | words["letterFolds"]).items():
            self.folds[ord(char)] = plain
        self.run = re.compile(f"[{words['unspaced']}]+")
        self.word = re.compile(r"[^\W_]+")
        self.stop_words = frozenset(words["stopWords"])
        self._stems: dict[str, list[str]] = {}

    def fold(self, text: str) -> str:
        """Remove the differences that nobody means: width, case, accents, traditional forms."""
        bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower()
        return unicodedata.normalize("NFC", bare).translate(self.folds)

    def has_any(self, folded: str, words: list[str]) -> bool:
        """Whether a text holds one of these words."""
        for word in words:
            if word in folded and (not word.isascii() or re.search(rf"\b{word}\b", folded, re.ASCII)):
                return True
        return False

    def runs(self, folded: str) -> list[str]:
        """The stretches of Han, kana, Hangul and Thai."""
        return self.run.findall(folded)

    def spaced_words(self, folded: str) -> list[str]:
        """The words of every other script, also where they touch Chinese."""
        return self.word.findall(self.run.sub(" ", folded))

    def stem(self, word: str) -> str:
        """Strip English endings, one step of the suffix table after another."""
        if not PLAIN_WORD.fullmatch(word):
            return word
        word = str(self.words["irregular"].get(word, word))
        for step, rules in enumerate(self.words["suffixes"]):
            shortest = SHORTEST_DERIVED_STEM if step == DERIVING_STEP else SHORTEST_STEM
            for suffix, replacement in rules:
                if word.endswith(suffix):
                    if len(word) - len(suffix) + len(replacement) >= shortest:
                        word = word[: -len(suffix)] + replacement
                    break
        ends_doubled = len(word) > SHORTEST_STEM and word[-1] == word[-2]  # the "runn" of "running"
        return word[:-1] if ends_doubled else word

    def word_terms(self, word: str) -> list[str]:
        """A word's stem, then its parts if it mixes letters and digits (iphone15)."""
        if word not in self._stems:
            kept = word[:LONGEST_WORD]
            parts = LETTERS_OR_DIGITS.findall(kept)
            terms = [self.stem(kept)]
            if 1 < len(parts) <= MOST_WORD_PARTS:
                terms += [self.stem(part) for part in parts if len(part) > 1]
            self._stems[word] = terms
        return self._stems[word]

    def all_terms(self, folded: str) -> list[str]:
        """Every term of a text. Only the writer needs this, so it has no twin in the browser."""
        terms: list[str] = []
        for run in self.runs(folded):
            terms += run  # each character
            terms += map(add, run, run[1:])  # each pair of neighbours
        for word in self.spaced_words(folded):
            terms += self.word_terms(word)
        return terms
