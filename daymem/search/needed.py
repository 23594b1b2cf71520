"""What a day must have to match a question: each word that matters, or a synonym, and the date if one is given.

A day that has only some of that is a near match. It may well be the day that is sought, but it is never counted.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from daymem.search.postings import units_with_all
from daymem.search.query import Query, Term, remove_words
from daymem.search.segments import Segmenter
from daymem.search.shapes import Scope, Unit
from daymem.search.spelling import Lookup
from daymem.search.terms import JOINT, Analyser

# The parts that a word may play in "what did I last buy to paint the fence in June".
SUBJECT = "subject"  # fence
VERB = "verb"  # paint: needed, but it makes no day a near match by itself
DATE = "date"  # June, which may be meant as a word. A day of that time need not say it
LIGHT = "light"  # buy: needed only if the question has no subject
FRAME = "frame"  # last: needed only if it has nothing else at all

MOST_KEYWORDS = 3


class NeededWord(NamedTuple):
    text: str
    part: str
    ways: list[list[str]]  # a text has the word if it has all the terms of one of these

    def is_among(self, terms: Collection[str]) -> bool:
        return any(all(term in terms for term in way) for way in self.ways)


class Needs:
    def __init__(self, units: Sequence[Unit], query: Query, lookup: Lookup, scope: Scope, analyser: Analyser) -> None:
        self.words = needed_words(query, lookup, analyser)
        self.terms = with_true_strength(lookup.terms, self.words)
        self.are_few = len(self.words) <= MOST_KEYWORDS
        self.has_sure_date = not all(phrase.vague for phrase in query.dates)
        self._ranges = [(str(phrase.first), str(phrase.last)) for phrase in query.dates]
        self._days: dict[str, set[str]] = {}  # by word
        self._elsewhere: set[str] = set()  # the words that a filter may hide
        postings = {term.text: of_term for term, of_term in zip(lookup.terms, lookup.postings, strict=True)}
        days = [unit.day for unit in units]
        for word in self.words:
            numbers: set[int] = set()
            for way in word.ways:
                numbers |= units_with_all([postings.get(term, {}) for term in way])
            if scope.has_filter:
                if numbers:
                    self._elsewhere.add(word.text)
                numbers = {number for number in numbers if scope.admits(units[number].project, units[number].source)}
            self._days[word.text] = set(map(days.__getitem__, numbers))

    def is_in_dates(self, day: str) -> bool:
        return any(first <= day <= last for first, last in self._ranges)

    def matching(self, days: list[str]) -> set[str]:
        """Return those of these days that lack nothing; or if none does, what comes closest to a long question."""
        return self._with_all_words(days) or self._with_most_words(days)

    def _with_most_words(self, days: list[str]) -> set[str]:
        """A sentence seldom has all its words on one day. But a word that no day has may be what it is about."""
        words = [word.text for word in self.words if word.part != DATE]
        if len(words) <= MOST_KEYWORDS or not all(self._days[word] for word in words):
            return set()
        counts = Counter(chain.from_iterable(self._days[word] for word in words))
        timely = [day for day in days if not self._ranges or self.is_in_dates(day)]
        most = max(map(counts.__getitem__, timely), default=0)
        return {day for day in timely if counts[day] == most} if 2 * most > len(words) else set()

    def _with_all_words(self, days: list[str]) -> set[str]:
        matching = set(days)
        for word in self.words:
            if word.part != DATE:
                matching &= self._days[word.text]
        if self._ranges:
            return {day for day in matching if self.is_in_dates(day) or not (self.has_sure_date or self.lacks(day))}
        return matching

    def lacks(self, day: str) -> list[str]:
        """Return the words that a day does not have."""
        absent = [word for word in self.words if day not in self._days[word.text]]
        return [word.text for word in absent if word.part != DATE or not self.is_in_dates(day)]

    def has_a_subject(self, day: str) -> bool:
        return any(day in self._days[word.text] for word in self.words if word.part == SUBJECT)

    def nowhere(self) -> list[str]:
        """Return the words that no day has, whatever the scope."""
        absent = [word for word in self.words if not self._days[word.text] and word.text not in self._elsewhere]
        return [word.text for word in absent if word.part != DATE]

    def rule_out(self, word: str, day: str) -> None:
        """Note that a day's text does not have a word, though the index says so."""
        self._days[word].discard(day)


def needed_words(query: Query, lookup: Lookup, analyser: Analyser) -> list[NeededWord]:
    parts = Parts(query, analyser)
    asked = {word.text: word for word in unspaced_words(query, lookup, parts) + spaced_words(query, lookup, parts)}
    present = {word.part for word in asked.values()}
    if SUBJECT in present or query.phrases:
        return [word for word in asked.values() if word.part in (SUBJECT, VERB, DATE)]
    # The next best words are then the subject: "what did I buy in June".
    next_best = next((part for part in (VERB, LIGHT) if part in present), "" if query.dates else FRAME)
    searched = {term.text for term in lookup.terms}
    needed = []
    for word in asked.values():
        if word.part == DATE:
            needed.append(word)
        elif word.part == next_best and word.is_among(searched):
            needed.append(word._replace(part=SUBJECT))
    return needed


class Parts:
    """Tells which part a word plays in a question."""

    def __init__(self, query: Query, analyser: Analyser) -> None:
        self.analyser = analyser
        self.words = words = analyser.words
        self.frames = set(map(analyser.stem, words["functionWords"]))
        self.light: set[str] = set()
        if query.is_question:  # the "time" of "time zone" is meant, unlike that of "what time did I land"
            frames = words["emptyWords"] + words["framingWords"] + words["earliestWords"] + words["changeWords"]
            self.frames.update(map(analyser.stem, frames))
            self.light.update(map(analyser.stem, words["verbs"]))
        self.dates = " ".join(query.text[phrase.start : phrase.end] for phrase in query.dates if phrase.vague)
        self.wanted = query.wanted.replace(JOINT, "")

    def of_spaced(self, term: Term) -> str:
        if term.typed in self.analyser.spaced_words(self.dates):
            return DATE
        if term.kind == "word" and term.typed not in self.wanted:
            return FRAME
        return self._listed(term.text) or (SUBJECT if term.strong else VERB)

    def of_unspaced(self, word: str) -> str:
        if word in self.dates:
            return DATE
        if listed := self._listed(word):
            return listed
        is_noun = word[-1] in self.words["nounEndings"]
        light = self.words["lightCharacters"]
        loose = set(light + self.words["dropAlone"] + self.words["functionCharacters"])
        if loose.issuperset(word) and (len(word) == 1 or word[0] in light or not is_noun):  # 去 and 想学, but not 上学
            return LIGHT if word[0] in light else FRAME
        return VERB if len(word) == 1 and word in self.words["freeCharacters"] and not is_noun else SUBJECT

    def _listed(self, text: str) -> str:
        if text in self.frames:
            return FRAME
        return LIGHT if text in self.light else ""


def unspaced_words(query: Query, lookup: Lookup, parts: Parts) -> list[NeededWord]:
    counts = {}
    for term, postings in zip(lookup.terms, lookup.postings, strict=True):
        if term.kind == "run":
            counts[term.text] = sum(postings.values())
    listed = parts.frames | parts.light | {term.like for term in lookup.terms}
    runs = parts.analyser.runs(remove_words(query.wanted, parts.words["earliestWords"] + parts.words["functionWords"]))
    words = []
    for run in runs or parts.analyser.runs(query.wanted):
        for word in Segmenter(run, counts, listed, parts.words).cut():
            ways = [covering_pairs(word), *synonym_ways(word, lookup)]
            words.append(NeededWord(word, parts.of_unspaced(word), ways))
    return words


def covering_pairs(word: str) -> list[str]:
    """A word of four or more may be two that the diary could not tell apart, so the pair between them is left out."""
    pairs = ["".join(pair) for pair in pairwise(word)]
    return [*pairs[:-1:2], pairs[-1]] if pairs else [word]


def spaced_words(query: Query, lookup: Lookup, parts: Parts) -> list[NeededWord]:
    """A term may have been replaced, since no day has it as it was typed. A note still may."""
    words = []
    for typed, term in zip(query.terms, lookup.terms, strict=True):
        if term.typed and not term.required:
            ways = [[term.text], *synonym_ways(term.text, lookup)]
            if typed.text != term.text:
                ways.append([typed.text])
            if promoted := [part.text for part in lookup.terms if part.part_of == term.text and part.weight == 1]:
                ways.append(promoted)
            words.append(NeededWord(term.typed, parts.of_spaced(typed), ways))
    return words


def synonym_ways(text: str, lookup: Lookup) -> list[list[str]]:
    return [[term.text] for term in lookup.terms if term.like == text]


def with_true_strength(terms: list[Term], words: list[NeededWord]) -> list[Term]:
    """Make a subject's terms real matches. Of unspaced script no others are, such as the 去武 of 去武汉."""
    of_subjects: set[str] = set()
    for word in words:
        if word.part in (SUBJECT, DATE):
            of_subjects.update(*word.ways)
    judged = []
    for term in terms:
        stays_strong = term.strong and (term.kind != "run" or term.required or not words)
        judged.append(replace(term, strong=stays_strong or term.text in of_subjects))
    return judged
