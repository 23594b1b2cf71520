"""Text to terms: characters and their pairs for unspaced scripts, stems for spaced ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from operator import add

from daymem.core.patterns import regex
from daymem.search.stemmer import porter2
from daymem.search.suffixes import strip_suffixes
from daymem.search.tables import Words, simplified_forms

ACCENTS = regex("[\u0300-\u036f]")
LETTERS_OR_DIGITS = regex(r"[0-9]+|[^0-9]+")
PLAIN_WORD = regex(r"[a-z]+")
# Folding loses the capitals of parseShippingLabel, so a rare letter is first put where its parts meet.
JOINT = "\u02c8"
HUMP = regex(r"[A-Z](?:(?<=[a-z].)|(?<=[0-9].)(?=[a-z])|(?<=[A-Z].)(?=[a-z]{2}))")  # the capital first, for speed
WORD = r"[a-z](?:\+\+|#(?![0-9a-z]))|[^\W_]+"  # C++ and C# are not C
NAME = regex(r"(?<![a-z0-9_-])[a-z0-9_][a-z0-9_-]{0,99}(?:\.[a-z0-9_-]{1,99}){0,5}\.[a-z][a-z0-9]{0,5}(?![a-z0-9_-])")
HASH = regex(r"(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{4,64}")
SHORT_HASH = 7
DEED = "="  # before a file's name or a hash: it was edited or committed there, and not only mentioned
LONGEST_WORD = 64
MOST_WORD_PARTS = 3
MOST_IDENTIFIER_PARTS = 10


def _after_joint(capital: re.Match[str]) -> str:
    return JOINT + capital[0]


def _any_character(characters: Iterable[str]) -> re.Pattern[str]:
    return regex(f"[{re.escape(''.join(characters))}]")


class Analyser:
    """Applies the word lists of one index, so a reader always cuts text as its writer did."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self._foldable_letter = _any_character(words["letterFolds"])  # so that English need not compile the other
        self.run = regex(f"[{words['unspaced']}]+")
        self.is_format_1 = "suffixes" in words
        self.word = re.compile(r"[^\W_]+" if self.is_format_1 else WORD)
        self.stop_words = frozenset(words["stopWords"])
        self._stems: dict[str, list[str]] = {}

    @cached_property
    def _folds(self) -> dict[str, str]:
        if "traditional" not in self.words:  # a site's tables have them
            return simplified_forms() | self.words["letterFolds"]
        return dict(zip(self.words["traditional"], self.words["simplified"], strict=True)) | self.words["letterFolds"]

    @cached_property
    def _foldable(self) -> re.Pattern[str]:
        """Few characters of a text fold, so finding them is ten times as quick as `translate`."""
        return _any_character(self._folds)

    def fold(self, text: str) -> str:
        """Remove the differences that nobody means: width, case, accents, traditional forms."""
        if text.isascii():
            return text.lower()
        bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower()
        if self.run.search(bare):
            foldable, folds = self._foldable, self._folds
        else:
            foldable, folds = self._foldable_letter, self.words["letterFolds"]
        return foldable.sub(lambda char: folds[char[0]], unicodedata.normalize("NFC", bare))

    def fold_with_joints(self, text: str) -> str:
        jointed = text if self.is_format_1 else HUMP.sub(_after_joint, text)
        return jointed.lower() if text.isascii() else self.fold(jointed)

    def names(self, folded: str) -> list[str]:
        """Dotted names, such as those of files."""
        return [] if self.is_format_1 or "." not in folded else NAME.findall(folded.replace(JOINT, ""))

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
        return self.word.findall(folded if folded.isascii() else self.run.sub(" ", folded))

    def stem(self, word: str) -> str:
        if not PLAIN_WORD.fullmatch(word):
            return word
        word = self.words["irregular"].get(word, word)
        return strip_suffixes(word, self.words["suffixes"]) if "suffixes" in self.words else porter2(word)

    def word_terms(self, word: str) -> list[str]:
        """A word's stem, then its parts (useEffect, iphone15) or the short form of a hash."""
        if word not in self._stems:
            whole = word.replace(JOINT, "")[:LONGEST_WORD] or word[:LONGEST_WORD]
            self._stems[word] = [self.stem(one) for one in [whole, *self._parts(word[:LONGEST_WORD], whole)]]
        return self._stems[word]

    def _parts(self, word: str, whole: str) -> list[str]:
        if len(whole) >= SHORT_HASH and HASH.fullmatch(whole) and not self.is_format_1:
            return [whole[:SHORT_HASH]] if len(whole) > SHORT_HASH else []
        parts = word.split(JOINT) if JOINT in word else LETTERS_OR_DIGITS.findall(word)
        most = MOST_IDENTIFIER_PARTS if JOINT in word else MOST_WORD_PARTS
        return [part for part in parts if len(part) > 1] if 1 < len(parts) <= most else []

    def all_terms(self, folded: str) -> list[str]:
        """Every term of a text, as often as it occurs. Only the writer needs this, so it has no twin in the browser."""
        terms: list[str] = []
        for run in self.runs(folded):
            terms += run  # each character
            terms += map(add, run, run[1:])  # each pair of neighbours
        for word, count in Counter(self.spaced_words(folded)).items():
            terms += self.word_terms(word) * count
        return terms + self.names(folded)
