"""Cuts text into terms: characters and their pairs for unspaced scripts, stems for spaced ones."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import chain
from operator import add

from Stemmer import Stemmer  # type: ignore[import-not-found]

from daymem.core.patterns import regex
from daymem.search.codes import find_codes
from daymem.search.tables import Words, simplified_forms

# Folding loses the capitals of parseShippingLabel, so a rare letter is first put where its parts meet.
JOINT = "\u02c8"
HUMP = regex(r"[A-Z](?:(?<=[a-z].)|(?<=[0-9].)(?=[a-z])|(?<=[A-Z].)(?=[a-z]{2}))")  # the capital first, for speed
# What takes the slow way of folding: a lone character, such as a dash in English, or else all the rest of the text.
BEYOND_ASCII = regex(f"[^\0-\x7f{JOINT}](?:[^\0-\x7f].*)?", re.DOTALL)
SPACES = regex("[\t-\r \x85\u2028\u2029]+")
ACCENTS = regex("[\u0300-\u036f]")
LETTERS_OR_DIGITS = regex(r"[0-9]+|[^0-9]+")
PLAIN_WORD = regex(r"[a-z]+")
WORD = regex(r"[a-z](?:\+\+|#(?![0-9a-z]))|[^\W_]+")  # C++ and C# are not C
NAME = regex(r"(?<![a-z0-9_-])[a-z0-9_][a-z0-9_-]{0,99}(?:\.[a-z0-9_-]{1,99}){0,5}\.[a-z][a-z0-9]{0,5}(?![a-z0-9_-])")
HASH = regex(r"(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{4,64}")
SHORT_HASH = 7
CHANGED = "="  # before a file's name or a hash: it was edited or committed there, and not only mentioned
LONGEST_WORD = 64
MOST_WORD_PARTS = 3
MOST_IDENTIFIER_PARTS = 10

porter2 = Stemmer("english", maxCacheSize=0).stemWord


def squeeze(text: str) -> str:
    return SPACES.sub(" ", text).strip(" ")


def _any_character(characters: Iterable[str]) -> re.Pattern[str]:
    return regex(f"[{re.escape(''.join(characters))}]")


class Analyser:
    """Applies the word lists of one index, so a reader always cuts text as its writer did."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self.run = regex(f"[{words['unspaced']}]+")
        self.stop_words = frozenset(words["stopWords"])
        self.fold_character = cache(self.fold)
        self.word_terms = cache(self._word_terms)
        self._foldable_letter = _any_character(words["letterFolds"])  # so that English need not compile `_foldable`

    @cached_property
    def _folds(self) -> dict[str, str]:
        if "traditional" not in self.words:  # only a site's tables have them
            return simplified_forms() | self.words["letterFolds"]
        return dict(zip(self.words["traditional"], self.words["simplified"], strict=True)) | self.words["letterFolds"]

    @cached_property
    def _foldable(self) -> re.Pattern[str]:
        """Few characters of a text fold, so finding them is ten times as quick as `translate`."""
        return _any_character(self._folds)

    def fold(self, text: str) -> str:
        """Remove the differences that nobody means: width, case, accents, traditional forms."""
        if not text.isascii():
            text = BEYOND_ASCII.sub(self._fold_beyond_ascii, text)
        return text.lower()

    def _fold_beyond_ascii(self, match: re.Match[str]) -> str:
        bare = ACCENTS.sub("", unicodedata.normalize("NFKD", match[0])).lower()
        composed = unicodedata.normalize("NFC", bare)
        if self.run.search(composed):
            return self._foldable.sub(lambda char: self._folds[char[0]], composed)
        return self._foldable_letter.sub(lambda char: self.words["letterFolds"][char[0]], composed)

    def fold_with_joints(self, text: str) -> str:
        jointed = HUMP.sub(lambda capital: JOINT + capital[0], text)
        return jointed.lower() if text.isascii() else self.fold(jointed)

    def names(self, folded: str) -> list[str]:
        """Return the dotted names, such as those of files."""
        dotted = [chunk for chunk in folded.split() if "." in chunk]  # the pattern is slow
        return NAME.findall(" ".join(dotted).replace(JOINT, ""))

    def runs(self, folded: str) -> list[str]:
        """Return the stretches of Han, kana, Hangul and Thai."""
        return [] if folded.isascii() else self.run.findall(folded)

    def spaced_words(self, folded: str) -> list[str]:
        """Return the words of every other script, also where they touch Chinese."""
        return WORD.findall(folded if folded.isascii() else self.run.sub(" ", folded))

    def stem(self, word: str) -> str:
        if not PLAIN_WORD.fullmatch(word):
            return word
        return str(porter2(self.words["irregular"].get(word, word)))

    def _word_terms(self, word: str) -> list[str]:
        """Return a word's stem, then its parts (useEffect, iphone15) or the short form of a hash."""
        whole = (word.replace(JOINT, "") or word)[:LONGEST_WORD]
        return list(map(self.stem, [whole, *word_parts(word[:LONGEST_WORD], whole)]))

    def all_terms(self, text: str) -> list[str]:
        """Return every term of a text, as often as it occurs. Only the writer needs this."""
        folded = self.fold_with_joints(text)
        return find_codes(folded) + self._plain_terms(folded)

    def distinct_terms(self, text: str) -> list[str]:
        """Return each term once. Most words of commands are repeats, but a code such as "pr view 12" has several."""
        folded = self.fold_with_joints(text)
        return list(dict.fromkeys(find_codes(folded) + self._plain_terms(" ".join(dict.fromkeys(folded.split())))))

    def _plain_terms(self, folded: str) -> list[str]:
        terms = self.names(folded)
        for run in self.runs(folded):
            terms += run  # each character
            terms += map(add, run, run[1:])  # each pair of neighbours
        terms += chain.from_iterable(map(self.word_terms, self.spaced_words(folded)))
        return terms


def word_parts(word: str, whole: str) -> list[str]:
    """`whole` is the word without its joints."""
    if len(whole) >= SHORT_HASH and HASH.fullmatch(whole):
        return [whole[:SHORT_HASH]] if len(whole) > SHORT_HASH else []
    if JOINT in word:
        parts, most = word.split(JOINT), MOST_IDENTIFIER_PARTS
    else:
        parts, most = LETTERS_OR_DIGITS.findall(word), MOST_WORD_PARTS
    if not 1 < len(parts) <= most:
        return []
    return [part for part in parts if len(part) > 1]
