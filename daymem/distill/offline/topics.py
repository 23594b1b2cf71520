"""What a day is about: a score for each of its words, and from those its keywords and entities."""

import math
from collections import Counter, defaultdict
from functools import cached_property
from itertools import accumulate, pairwise

from daymem.core.patterns import regex
from daymem.distill.offline.sentences import Sentence, personal
from daymem.distill.offline.vocabulary import GENERIC_WORDS, TITLED_PERSON, Word

MOST_EVENTS = 8
FEWEST_KEYWORDS = 5
MOST_KEYWORDS = 12
LEAST_KEYWORD_SHARE = 0.4  # of the best score, once there are enough keywords
MOST_ENTITIES = 8
MOST_OF_A_KIND = 3  # works, and people with a title
ASSISTANT_SHARE = 0.35  # what an assistant's use of a word counts, where the person's counts 1
LONGEST_SPACED_COMPOUND = 30  # characters
LONGEST_UNSPACED_COMPOUND = 8
WORK_TITLE = regex("《([^《》]{1,24})》")


class Topics:
    def __init__(self, sentences: list[Sentence]) -> None:
        self._sentences = sentences
        self._speaker_names: set[str] = set()  # with their short forms: Sam, of Samantha
        for name in {sentence.message.speaker.lower() for sentence in sentences}:
            self._speaker_names.update(accumulate(name))
        # All these are by a word's key.
        self._words: dict[str, Word] = {}
        self._counts: defaultdict[str, float] = defaultdict(float)
        self._said_by_person: set[str] = set()
        self._name_votes: Counter[str] = Counter()  # a heading gives any word a capital, but a name seldom goes without
        for sentence in sentences:
            for word in sentence.words:
                self._count(word, sentence)
        self._count_compounds()
        self.scores: dict[str, float] = {}
        for key, word in self._words.items():
            self.scores[key] = word.weight * math.log2(1 + self._counts[key])
            if key not in self._said_by_person:
                self.scores[key] /= 2

    def _count(self, word: Word, sentence: Sentence) -> None:
        if not word.weight or word.text.lower() in self._speaker_names:
            return
        if word.key not in self._words or (word.is_name and not self._words[word.key].is_name):
            self._words[word.key] = word
        if sentence.is_personal:
            self._counts[word.key] += 1.5 if sentence.turn == 0 else 1
            self._said_by_person.add(word.key)
        else:
            self._counts[word.key] += ASSISTANT_SHARE
        if word.is_name and sentence.is_personal:
            self._name_votes[word.key] += 1
        elif not word.is_name and word.text.islower():
            self._name_votes[word.key] -= 1

    def _count_compounds(self) -> None:
        """体检 and 报告 make one keyword when they come together more than once, or open a conversation."""
        compounds = defaultdict(list)
        for sentence in self._sentences:
            for left, right in pairwise(sentence.words):
                if compound := _compound(sentence.text, left, right):
                    compounds[compound.key].append((compound, sentence))
        for uses in compounds.values():
            word, first = uses[0]
            opens = first.is_personal and first.turn == first.position == 0 and not word.text.isascii()
            if len(uses) > 1 or word.is_name or opens:
                for compound, sentence in uses:
                    self._count(compound, sentence)

    @cached_property
    def _best_first(self) -> list[Word]:
        subjects = [word for word in self._words.values() if not GENERIC_WORDS.issuperset(word.text.lower().split())]
        return sorted(subjects, key=lambda word: (-self.scores[word.key], word.key))

    def keywords(self) -> list[str]:
        chosen: list[str] = []
        for word in self._best_first:
            is_weak = self.scores[word.key] < LEAST_KEYWORD_SHARE * self.scores[self._best_first[0].key]
            if len(chosen) == MOST_KEYWORDS or (is_weak and len(chosen) >= FEWEST_KEYWORDS):
                break
            if not _overlaps(word.text, chosen):
                chosen.append(word.text)
        return chosen

    def entities(self) -> list[str]:
        """Return the names of works, then of people with a title, then all other names."""
        works = []
        for sentence in personal(self._sentences):
            works += WORK_TITLE.findall(sentence.text)
        names = [word.text for word in self._best_first if self._name_votes[word.key] > 0]
        people = [name for name in names if not name.isascii() and TITLED_PERSON.fullmatch(name)]
        chosen: list[str] = []
        for name in list(dict.fromkeys(works))[:MOST_OF_A_KIND] + people[:MOST_OF_A_KIND] + names:
            if len(chosen) < MOST_ENTITIES and not _overlaps(name, chosen):
                chosen.append(name)
        return chosen


def _compound(text: str, left: Word, right: Word) -> Word | None:
    """Return two nouns that stand side by side in the text as one word."""
    if not (left.weight and left.is_noun and right.weight and right.is_noun) or left.is_name != right.is_name:
        return None
    gap = text[left.start + len(left.text) : right.start]
    joined = text[left.start : right.start + len(right.text)]
    longest = LONGEST_SPACED_COMPOUND if gap else LONGEST_UNSPACED_COMPOUND
    if gap not in ("", " ") or len(joined) > longest:
        return None
    weight = 0.7 * (left.weight + right.weight)
    return Word(f"{left.key} {right.key}", joined, weight, is_noun=True, is_name=left.is_name and bool(gap))


def _overlaps(text: str, chosen: list[str]) -> bool:
    return any(text.lower() in other.lower() or other.lower() in text.lower() for other in chosen)
