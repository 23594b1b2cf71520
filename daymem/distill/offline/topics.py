"""What a day is about: a score for each of its words, and from those its keywords and entities."""

import math
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.shapes import Message
from daymem.distill.offline.phrases import JUST_NOW
from daymem.distill.offline.vocabulary import Word, vocabulary

FEWEST_KEYWORDS = 5
MOST_KEYWORDS = 12
LEAST_KEYWORD_SHARE = 0.4  # of the best score, once there are enough keywords
MOST_ENTITIES = 8
MOST_OF_A_KIND = 3  # works, and people with a title
ASSISTANT_SHARE = 0.35
LONGEST_SPACED_COMPOUND = 30  # characters
LONGEST_UNSPACED_COMPOUND = 8
WORK_TITLE = regex("《([^《》]{1,24})》")
TAKEN_UP = 1.3  # times the worth of a word that only one of two speakers uses
BEFORE_A_NOUN = regex(
    r"\b(?:(?P<determiner>an?|the|my|your|our|his|their|some|any|these|those|new)|of|about|in|for|with|from|into) $",
    re.IGNORECASE,
)
AFTER_A_NOUN = regex(
    r"[.,!?;:]| [-–—]|$| (?:is|are|was|were|has|have|can|and|or|but|of|in|on|at|for|with|to|from|that|i|you|we|last)\b",
    re.IGNORECASE,
)
NAME_PARTICLES = ("de", "da", "del", "di", "la", "van", "von")
NOUN_CONTEXT = 10  # characters


class Noun(NamedTuple):
    text: str
    keys: tuple[str, ...]  # of its words


class Sentence(NamedTuple):
    text: str
    words: list[Word]
    message: Message
    turn: int  # how many of the person's messages came before it in its session
    place: int  # in its message

    @property
    def is_personal(self) -> bool:
        return self.message.role == "user" or bool(self.message.speaker)


class Topics:
    def __init__(self, sentences: list[Sentence]) -> None:
        self._sentences = sentences
        self._counts: defaultdict[str, float] = defaultdict(float)
        self._personal: set[str] = set()
        self._words: dict[str, Word] = {}
        self._named: Counter[str] = Counter()  # how often the person wrote a word as a name
        self._in_lower_case: Counter[str] = Counter()
        speakers = {sentence.message.speaker.lower() for sentence in sentences}
        self._speaker_names = {name[: end + 1] for name in speakers for end in range(len(name))}  # Sam, of Samantha
        for sentence in sentences:
            for word in sentence.words:
                self._count(word, sentence)
        self._count_compounds()
        self.scores = {key: self._score(word) for key, word in self._words.items()}

    def _score(self, word: Word) -> float:
        score = word.weight * math.log2(1 + self._counts[word.key])
        return score if word.key in self._personal else score / 2

    def _count_compounds(self) -> None:
        """体检 and 报告 make one keyword when they come together more than once, or open a conversation."""
        compounds: defaultdict[str, list[tuple[Sentence, Word]]] = defaultdict(list)
        for sentence in self._sentences:
            for left, right in pairwise(sentence.words):
                if compound := self._compound(sentence.text, left, right):
                    compounds[compound.key].append((sentence, compound))
        for uses in compounds.values():
            first, word = uses[0]
            opens = first.is_personal and first.turn == first.place == 0 and not word.text.isascii()
            if len(uses) > 1 or word.is_name or opens:
                for sentence, compound in uses:
                    self._count(compound, sentence)

    def _count(self, word: Word, sentence: Sentence) -> None:
        if word.weight and word.text.lower() not in self._speaker_names:
            opening = 1.5 if sentence.turn == 0 else 1
            self._counts[word.key] += opening if sentence.is_personal else ASSISTANT_SHARE
            if word.key not in self._words or (word.is_name and not self._words[word.key].is_name):
                self._words[word.key] = word
            if sentence.is_personal:
                self._personal.add(word.key)
                if word.is_name:
                    self._named[word.key] += 1
            if not word.is_name and word.text.islower():
                self._in_lower_case[word.key] += 1

    def _compound(self, text: str, left: Word, right: Word) -> Word | None:
        both_telling_nouns = left.weight and left.is_noun and right.weight and right.is_noun
        if not both_telling_nouns or left.is_name != right.is_name:
            return None
        gap = text[left.start + len(left.text) : right.start]
        joined = text[left.start : right.start + len(right.text)]
        longest = LONGEST_SPACED_COMPOUND if gap else LONGEST_UNSPACED_COMPOUND
        if gap not in ("", " ") or len(joined) > longest:
            return None
        weight = 0.7 * (left.weight + right.weight)
        return Word(
            f"{left.key} {right.key}", joined, left.start, weight, is_noun=True, is_name=left.is_name and bool(gap)
        )

    @cached_property
    def _best_first(self) -> list[Word]:
        subjects = [word for word in self._words.values() if not vocabulary().is_generic(word.text)]
        return sorted(subjects, key=lambda word: (-self.scores[word.key], word.key))

    def _is_name(self, word: Word) -> bool:
        """A heading or emphasis gives any word a capital, but a name seldom goes without."""
        return self._named[word.key] > self._in_lower_case[word.key]

    def keywords(self) -> list[str]:
        chosen: list[str] = []
        ranked = self._best_first
        for word in ranked:
            is_weak = self.scores[word.key] < LEAST_KEYWORD_SHARE * self.scores[ranked[0].key]
            enough = is_weak and len(chosen) >= FEWEST_KEYWORDS
            if enough or len(chosen) == MOST_KEYWORDS:
                break
            if not _overlaps(word.text, chosen):
                chosen.append(word.text)
        return chosen

    def entities(self) -> list[str]:
        personal = [sentence.text for sentence in self._sentences if sentence.is_personal]
        works = Counter(title for text in personal for title in WORK_TITLE.findall(text))
        names = [word.text for word in self._best_first if self._is_name(word)]
        people = [name for name in names if vocabulary().titled_person.fullmatch(name)]
        chosen: list[str] = []
        for name in [*list(works)[:MOST_OF_A_KIND], *people[:MOST_OF_A_KIND], *names]:
            if len(chosen) < MOST_ENTITIES and not _overlaps(name, chosen):
                chosen.append(name)
        return chosen


def talk_worth(talk: list[Sentence], scores: dict[str, float]) -> dict[str, float]:
    """How much of two people's talk each word holds: the turns that stay on it, and more if both take it up."""
    turns: defaultdict[str, set[str]] = defaultdict(set)
    speakers: defaultdict[str, set[str]] = defaultdict(set)
    weights: dict[str, float] = {}
    vague = vocabulary().vague_keys
    for sentence in talk:
        for word in sentence.words:
            if word.weight and word.key in scores and word.key not in vague:
                turns[word.key].add(sentence.message.id)
                speakers[word.key].add(sentence.message.speaker)
                weights[word.key] = max(word.weight, weights.get(word.key, 0))
    worth = {}
    for key, weight in weights.items():
        worth[key] = weight * len(turns[key]) ** 0.7
        if len(speakers[key]) > 1:
            worth[key] *= TAKEN_UP
    return worth


def main_nouns(talk: list[Sentence], worth: dict[str, float]) -> list[Noun]:
    """The English nouns that the talk keeps coming back to, best first, then the compounds in its recent news."""
    uses: defaultdict[str, list[Noun]] = defaultdict(list)
    turns: defaultdict[str, set[str]] = defaultdict(set)
    in_news = []
    for sentence in talk:
        before = None
        for word in sentence.words:
            if word.weight and word.key in worth:
                turns[word.key].add(sentence.message.id)
                if noun := _noun_at(sentence.text, before, word, worth):
                    uses[word.key].append(noun)
                    if len(noun.keys) > 1 and JUST_NOW.search(sentence.text):
                        in_news.append(noun)
            before = word
    repeated = [key for key in uses if len(turns[key]) > 1]
    repeated.sort(key=lambda key: -worth[key] * math.sqrt(len(uses[key])))
    return [_usual_form(uses[key], turns) for key in repeated] + in_news


def _noun_at(text: str, before: Word | None, word: Word, worth: dict[str, float]) -> Noun | None:
    """With no table of parts of speech, a noun is known by its place: after "the" or "about", at a phrase's end."""
    end = word.start + len(word.text)
    if not (before and word.is_noun and AFTER_A_NOUN.match(text, end)):
        return None
    is_compound = before.key in worth and before.is_noun and text[before.start : word.start] == before.text + " "
    if is_compound and before.is_name == word.is_name:
        opening = BEFORE_A_NOUN.search(text[: before.start][-NOUN_CONTEXT:])
        is_verb = before.text.endswith("ing") and not (opening and opening["determiner"])  # "about buying shoes"
        if (opening or word.is_name) and not is_verb:
            return Noun(text[before.start : end], (before.key, word.key))
    if word.is_name and before.text in NAME_PARTICLES:
        name = re.search(rf"[A-Z]\w+ {before.text} $", text[: word.start])
        return Noun(name[0] + word.text, (word.key,)) if name else None
    if word.is_name or BEFORE_A_NOUN.search(text[: word.start][-NOUN_CONTEXT:]):
        return Noun(word.text, (word.key,))
    return None


def _usual_form(uses: list[Noun], turns: dict[str, set[str]]) -> Noun:
    """A compound says more (dog park, not park), if the talk was about its first word too."""
    compounds = [noun for noun in uses if len(noun.keys) > 1 and len(turns[noun.keys[0]]) > 1]
    names = [noun for noun in uses if noun.text[0].isupper()]
    return Counter(compounds or names or uses).most_common(1)[0][0]


def _overlaps(text: str, chosen: list[str]) -> bool:
    return any(text.lower() in other.lower() or other.lower() in text.lower() for other in chosen)
