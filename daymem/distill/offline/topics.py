"""What a day is about: a score for each of its words, and from those its keywords and entities."""

import math
import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from daymem.core.shapes import Message
from daymem.distill.offline.vocabulary import Word, vocabulary

FEWEST_KEYWORDS, MOST_KEYWORDS, MOST_ENTITIES = 5, 12, 8
ASSISTANT_SHARE = 0.35
WORK_TITLE = re.compile("《([^《》]{1,24})》")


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
        self._speakers = {sentence.message.speaker.lower() for sentence in sentences} - {""}
        compounds: defaultdict[str, list[tuple[Sentence, Word]]] = defaultdict(list)
        for sentence in sentences:
            for word in sentence.words:
                self._count(word, sentence)
            for left, right in pairwise(sentence.words):
                if compound := self._compound(sentence.text, left, right):
                    compounds[compound.key].append((sentence, compound))
        # 体检 and 报告 make one keyword when they come together more than once, or open a conversation.
        for uses in compounds.values():
            first, word = uses[0]
            opens = first.is_personal and first.turn == first.place == 0 and not word.text.isascii()
            for sentence, compound in uses if len(uses) > 1 or word.is_name or opens else ():
                self._count(compound, sentence)
        self.scores = {
            key: word.weight * math.log2(1 + self._counts[key]) * (1 if key in self._personal else 0.5)
            for key, word in self._words.items()
        }

    def _count(self, word: Word, sentence: Sentence) -> None:
        if word.weight and not any(name.startswith(word.text.lower()) for name in self._speakers):
            opening = 1.5 if sentence.turn == 0 else 1
            self._counts[word.key] += opening if sentence.is_personal else ASSISTANT_SHARE
            if word.key not in self._words or (word.is_name and not self._words[word.key].is_name):
                self._words[word.key] = word
            if sentence.is_personal:
                self._personal.add(word.key)

    def _compound(self, text: str, left: Word, right: Word) -> Word | None:
        gap, joined = text[left.start + len(left.text) : right.start], text[left.start : right.start + len(right.text)]
        if (
            not (left.weight and right.is_noun and right.weight)
            or gap not in ("", " ")
            or left.is_name != right.is_name
        ):
            return None
        if len(joined) > (30 if gap else 8) or not left.is_noun:
            return None
        weight = 0.7 * (left.weight + right.weight)
        return Word(f"{left.key} {right.key}", joined, left.start, weight, True, left.is_name and bool(gap))

    def _best_first(self) -> list[Word]:
        return sorted(self._words.values(), key=lambda word: (-self.scores[word.key], word.key))

    def keywords(self) -> list[str]:
        chosen: list[str] = []
        ranked = self._best_first()
        for word in ranked:
            enough = len(chosen) >= FEWEST_KEYWORDS and self.scores[word.key] < 0.4 * self.scores[ranked[0].key]
            if enough or len(chosen) == MOST_KEYWORDS:
                break
            if not _overlaps(word.text, chosen):
                chosen.append(word.text)
        return chosen

    def entities(self) -> list[str]:
        personal = [sentence.text for sentence in self._sentences if sentence.is_personal]
        works = Counter(title for text in personal for title in WORK_TITLE.findall(text))
        titled = Counter(name for text in personal for name in vocabulary().titled_person.findall(text))
        whole_words = {word.text for sentence in self._sentences for word in sentence.words}
        people = [name for name in titled if name in whole_words or len(name) > 2]
        names = [word.text for word in self._best_first() if word.is_name and word.key in self._personal]
        chosen: list[str] = []
        for name in [*list(works)[:3], *people[:3], *names]:
            if len(chosen) < MOST_ENTITIES and not _overlaps(name, chosen):
                chosen.append(name)
        return chosen


def _overlaps(text: str, chosen: list[str]) -> bool:
    return any(text.lower() in other.lower() or other.lower() in text.lower() for other in chosen)
