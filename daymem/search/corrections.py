"""Finds what was meant by a word that the diary lacks. The question is then asked again, with that in its place."""

import re

from daymem.core.patterns import regex
from daymem.search.homophones import meant_names
from daymem.search.phrases import EMPHASIS
from daymem.search.query import Query
from daymem.search.spelling import Lookup
from daymem.search.tables import Spelling
from daymem.search.terms import JOINT, PLAIN_WORD, Analyser
from daymem.search.wording import Wording

SHORTEST_CORRECTED = 5  # letters, if one is dropped or two are swapped. Any other slip needs one more
LONGEST_CORRECTED = 30
MOST_CORRECTED = 8  # words of one question
MOST_TRIED = 4  # stems for one word
LETTERS = "abcdefghijklmnopqrstuvwxyz"
BASE64 = f"{LETTERS.upper()}{LETTERS}0123456789+/"
BITS_PER_WORD = 8
LATIN_WORD = regex(f"[a-z0-9{JOINT}]+")

Slips = dict[str, int]  # the words that may have been meant, each with how likely such a slip is


def find_corrections(query: Query, lookup: Lookup, wording: Wording) -> dict[str, str]:
    """Return what was meant, by what was typed. A quoted phrase is taken at its word."""
    spelling = wording.tables.get("spelling")
    if not spelling:
        return {}
    unknown = []
    corrections = {}
    for term, postings in zip(lookup.terms, lookup.postings, strict=True):
        is_unknown = term.typed in lookup.missing or not (term.strong or postings)
        if not is_unknown or term.required:
            continue
        if may_be_mistyped(term.typed, spelling):
            unknown.append(term.typed)
        elif term.kind == "code" and "-" in term.text and wording.texts_saying(term.text.replace("-", " ")):
            corrections[term.typed] = term.text.replace("-", " ")  # "GPT 4"
    if unknown:
        speller = Speller(wording, spelling)
        for typed in unknown[:MOST_CORRECTED]:
            if meant := speller.meant_word(typed):
                corrections[typed] = meant
    return corrections | meant_names(query, lookup, wording, spelling["homophones"])


def respelled(text: str, corrections: dict[str, str], analyser: Analyser) -> str:
    folded = analyser.fold_with_joints(EMPHASIS.sub("", text))
    for typed, meant in corrections.items():
        if not PLAIN_WORD.fullmatch(typed):
            folded = folded.replace(typed, meant)
    return LATIN_WORD.sub(lambda word: corrections.get(word[0].replace(JOINT, ""), word[0]), folded)


def may_be_mistyped(typed: str, spelling: Spelling) -> bool:
    """Whoever asks for a monkey does not mean money."""
    is_long = SHORTEST_CORRECTED <= len(typed) <= LONGEST_CORRECTED
    return is_long and bool(PLAIN_WORD.fullmatch(typed)) and not is_english(typed, spelling)


def is_english(word: str, spelling: Spelling) -> bool:
    """The words are a Bloom filter: it is a fifth of their size, and no forgotten word can be found in it."""
    bits = spelling["english"]
    return all(BASE64.index(bits[bit // 6]) >> bit % 6 & 1 for bit in bits_of(word, 6 * len(bits)))


def bits_of(word: str, size: int) -> list[int]:
    """Return a word's places in the filter, by FNV-1a."""
    bits = []
    value = 0x811C9DC5
    for _ in range(BITS_PER_WORD):
        for char in word:
            value = (value ^ ord(char)) * 0x01000193 & 0xFFFFFFFF
        value ^= value >> 15  # or the low bits would depend on nothing but each other
        bits.append(value % size)
    return bits


def slips_at(typed: str, places: range) -> Slips:
    """There are 26 ways to add or change a letter, and one to drop it, so each of those is that much less likely."""
    slips: Slips = {}
    for at in places:
        start, rest = typed[:at], typed[at:]
        if len(typed) > SHORTEST_CORRECTED + (at == 0):
            for letter in ["", *LETTERS]:
                slips.setdefault(start + letter + rest[1:], 1)
        for letter in LETTERS:
            slips[start + letter + rest] = len(LETTERS)
        slips[start + rest[1:2] + rest[:1] + rest[2:]] = len(LETTERS)
    slips.pop(typed, None)
    return slips


def sounds_of(words: list[str], spelling: Spelling) -> list[str]:
    """Return a key for each word, which is the same for those that sound alike."""
    text = " ".join(words)
    for pattern, sound in spelling["sounds"]:
        text = re.sub(pattern, sound.replace("$", "\\"), text)
    return text.split(" ") if words else []


class Speller:
    """The index names the stems that are worth a look. Only a text can tell whether it has the word."""

    def __init__(self, wording: Wording, spelling: Spelling) -> None:
        self.wording = wording
        self.index = wording.index
        self.analyser = wording.analyser
        self.spelling = spelling
        self.in_notes: dict[str, list[str]] = {}  # their words, by stem
        for word in plain_words("\n".join(wording.folded_notes)):
            self.in_notes.setdefault(self.analyser.stem(word), []).append(word)

    def meant_word(self, typed: str) -> str | None:
        """People rarely mistype the first letter, and to try it means reading the words of every letter."""
        if self.analyser.stem(typed) in self.in_notes:
            return None
        stems = self._stems_starting(typed[0])
        slips = slips_at(typed, range(1, len(typed) + 1))
        meant = self._by_slip({word: slips[word] for word in slips if self.analyser.stem(word) in stems})
        if meant or len(typed) == SHORTEST_CORRECTED:
            return meant
        return self._by_sound(typed) or self._by_slip(slips_at(typed, range(1)))

    def _stems_starting(self, letter: str) -> set[str]:
        return self.index.words_starting(letter) | {stem for stem in self.in_notes if stem[0] == letter}

    def _by_slip(self, slips: Slips) -> str | None:
        """Prefer the word as the diary has it; it may have only "vacation" where "vacations" was meant."""
        words_by_stem: dict[str, list[str]] = {}
        for word in sorted(slips, key=lambda word: (-slips[word], word)):
            words_by_stem.setdefault(self.analyser.stem(word), []).append(word)
        other_form = None
        for stem in self._likeliest({stem: slips[words[0]] for stem, words in words_by_stem.items()}):
            written = self._written(stem)
            for word in words_by_stem[stem]:
                if word in written:
                    return word
                if not other_form and is_english(word, self.spelling):
                    other_form = word
        return other_form

    def _by_sound(self, typed: str) -> str | None:
        (sound,) = sounds_of([typed], self.spelling)
        stems: list[str] = []
        for letter in self.spelling["initials"].get(typed[0], typed[0]):
            stems += self._stems_starting(letter)
        alike = {}
        for stem, start in zip(stems, sounds_of(stems, self.spelling), strict=True):
            if 2 * len(start) > len(sound) and sound.startswith(start[:-1]):  # an ending may change the last sound
                alike[stem] = len(LETTERS) if sound.startswith(start) else 1
        for stem in self._likeliest(alike):
            written = self._written(stem)
            sounds = sounds_of(written, self.spelling)
            if sound in sounds:
                return written[sounds.index(sound)]
        return None

    def _likeliest(self, odds: dict[str, int]) -> list[str]:
        """Weigh the stems by how much the diary uses them. One may have no units, as an agent's index omits some."""
        self.index.preload(odds)
        weights = {stem: odds[stem] * (len(self.index.lookup(stem)) + (stem in self.in_notes)) for stem in odds}
        return sorted(filter(weights.get, odds), key=lambda stem: (-weights[stem], stem))[:MOST_TRIED]

    def _written(self, stem: str) -> list[str]:
        """Return the words with this stem that the diary or a note has."""
        words = plain_words(self.analyser.fold_with_joints("\n".join(self.wording.texts_with([stem]))))
        return [word for word in words if self.analyser.stem(word) == stem] + self.in_notes.get(stem, [])


def plain_words(folded: str) -> list[str]:
    """Return each word once, and the parts of an identifier too."""
    words = set()
    for word in set(LATIN_WORD.findall(folded)):
        words.update([word.replace(JOINT, ""), *re.findall("[a-z]+", word)])
    return sorted(filter(PLAIN_WORD.fullmatch, words))
