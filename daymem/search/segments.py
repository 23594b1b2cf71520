"""Cuts a question's run of unspaced script into its words.

A segmenter is too slow to load, and the browser has none. So the diary says which pairs of characters are words, and
the word lists say which characters stand by themselves. In doubt a character stays with its neighbour: a word that is
too long finds its days as near matches, but one that is too short counts days that are about something else.
"""

from collections.abc import Mapping
from itertools import pairwise

from daymem.search.tables import Words

LEAST_COHESION = 0.05  # of a pair that is surely a word
LISTED_COHESION = 2  # above that of any other pair
AFTER_A_VERB = "过着"  # particles there, and else the start of a word: 养过猫, but 过敏

# How surely a character that no pair has taken belongs to a neighbour.
NOT_AT_ALL, LIGHT_VERB, UNKNOWN_ENDING, LOOSE_NEIGHBOUR, KNOWN_ENDING, UNKNOWN_WORD, SURE_ENDING = range(7)


class Segmenter:
    """`counts` says how often the diary has each of the question's terms. A pair that is no term is no word."""

    def __init__(self, run: str, counts: Mapping[str, int], listed: set[str], words: Words) -> None:
        self.run = run
        self.counts = counts
        self.listed = listed  # words that are known to be words, whatever the diary has
        self.words = words
        self.loose = words["dropAlone"] + words["lightCharacters"] + words["functionCharacters"]
        self.pairs = ["".join(pair) for pair in pairwise(run)]  # a gap has the number of the character before it
        self.cohesions = list(map(self._cohesion, self.pairs))
        self.paired = [False] * len(run)
        self.joined = [False] * len(self.pairs)

    def cut(self) -> list[str]:
        self._take_pairs()
        # Verbs and the like come last, when it is known what they stand beside.
        for at in sorted(range(len(self.run)), key=lambda at: self._stands_alone(self.run[at])):
            if not any(self.joined[max(0, at - 1) : at + 1]):
                self._attach(at)
        words = [self.run[0]]
        for char, is_joined in zip(self.run[1:], self.joined, strict=True):
            if is_joined:
                words[-1] += char
            else:
                words.append(char)
        return words

    def _cohesion(self, pair: str) -> float:
        """Return which share of the uses of its rarer character a pair accounts for."""
        if pair in self.listed:
            return LISTED_COHESION
        if pair[0] == self.words["goingCharacters"][0]:  # or a diary that often has 去西安 would not see 西藏 in 去西藏
            return 0
        uses = [self.counts[char] for char in pair if self.counts.get(char)]
        return self.counts.get(pair, 0) / min(uses) if uses else 0

    def _stands_alone(self, char: str) -> bool:
        return char in self.loose or char in self.words["freeCharacters"]

    def _take_pairs(self) -> None:
        """Join the surest pairs first, and of equally sure ones the more frequent."""
        for gap in sorted(range(len(self.pairs)), key=lambda gap: (-self.cohesions[gap], -self._uses(gap))):
            if self._is_word(gap) and not (self.paired[gap] or self.paired[gap + 1]):
                self.joined[gap] = self.paired[gap] = self.paired[gap + 1] = True

    def _uses(self, gap: int) -> int:
        return self.counts.get(self.pairs[gap], 0) if 0 <= gap < len(self.pairs) else 0

    def _is_word(self, gap: int) -> bool:
        """A verb or the like must not take a character that belongs more often to its other side: 打高尔夫."""
        first, second = map(self._stands_alone, self.pairs[gap])
        if not (first or second) or self.cohesions[gap] == LISTED_COHESION:
            return self.cohesions[gap] > 0
        rival = 0 if first and second else self._uses(gap + 1 if first else gap - 1)
        return self.cohesions[gap] > LEAST_COHESION and self._uses(gap) >= rival

    def _attach(self, at: int) -> None:
        """Join a character that is left over to the neighbour that it most surely belongs to, if there is one."""
        best, best_gap = (NOT_AT_ALL, 0.0), None
        for neighbour in (at - 1, at + 1):
            gap = min(at, neighbour)
            if 0 <= gap < len(self.pairs) and self.pairs[gap] in self.counts:
                bond = self._bond(at, neighbour, gap)
                if bond != NOT_AT_ALL and (bond, self.cohesions[gap]) > best:
                    best, best_gap = (bond, self.cohesions[gap]), gap
        if best_gap is not None:
            self.joined[best_gap] = True

    def _bond(self, at: int, neighbour: int, gap: int) -> int:
        char = self.run[at]
        cohesion = self.cohesions[gap]
        if not self.paired[neighbour] and self._is_particle(neighbour):
            return NOT_AT_ALL
        if self._stands_alone(char):
            return self._bond_of_lone_character(at, neighbour, cohesion)
        if not self.paired[neighbour]:
            other = self.run[neighbour]
            if other == self.words["goingCharacters"][0] or (other in self.words["lightCharacters"] and not cohesion):
                return LIGHT_VERB  # the 节 of 端午节去, the 吉 of 学吉他
            return LOOSE_NEIGHBOUR if self._stands_alone(other) else UNKNOWN_WORD
        if cohesion > LEAST_COHESION:
            return SURE_ENDING
        return KNOWN_ENDING if cohesion else UNKNOWN_ENDING

    def _bond_of_lone_character(self, at: int, neighbour: int, cohesion: float) -> int:
        char = self.run[at]
        ends_a_noun = neighbour < at and char in self.words["nounEndings"] and char not in self.words["dropAlone"]
        if ends_a_noun and (cohesion or at == len(self.run) - 1):  # 演唱会, 流浪猫
            return KNOWN_ENDING
        if at == 0 and char in self.words["placeCharacters"] and not self.paired[neighbour]:  # 中秋节
            return NOT_AT_ALL if self._stands_alone(self.run[neighbour]) else UNKNOWN_WORD
        if char in self.loose:
            return NOT_AT_ALL
        if not any(self.joined[max(0, at - 2) : at + 2]):  # it is beside no word: 买车
            return LOOSE_NEIGHBOUR
        return KNOWN_ENDING if cohesion and neighbour > at and self.paired[neighbour] else NOT_AT_ALL  # 写字楼

    def _is_particle(self, at: int) -> bool:
        char = self.run[at]
        if char in AFTER_A_VERB:
            return at > 0 and self.run[at - 1] in self.words["lightCharacters"] + self.words["freeCharacters"]
        return char in self.words["dropAlone"] and char not in self.words["nounEndings"]
