"""The fixed word tables, and what they say of each word in a sentence."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from daymem.core.chinese import GREATEST_RARITY, jieba_tables
from daymem.core.patterns import regex
from daymem.core.text import count_han
from daymem.distill.offline.segmenter import PERSON_TAG, PLACE_TAG, Segmenter
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

# How much a part of speech says about a day, by the start of jieba's tag.
TAG_WEIGHTS = {"n": 1.0, "vn": 0.9, "j": 0.9, "v": 0.5, "l": 0.5, "s": 0.5, "b": 0.4, "an": 0.4, "t": 0.3, "a": 0.2}
GUESSED_WEIGHT = 0.7  # of a word that jieba's dictionary lacks
LEAST_NOUN_WEIGHT = 0.7
NAME_WEIGHT = 1.1
GUESSED_RARITY = 9.0
COMMON_COUNT = 200  # in jieba's dictionary
UNCOUNTED = 3  # the count of the words that jieba added unchecked, whose tags are often wrong
COMMON_NOUN_TAG = "n"
ORGANISATION_TAG = "nt"
LONGEST_UNSEGMENTED = 12  # characters of kana, Hangul or Thai, which jieba cannot cut
LONGEST_SPACED_WORD = 40
LONGEST_PERSON = 3  # characters of a Chinese name
LATIN = regex(r"[^\W\d_](?:[\w+#]|[.-](?=\w))*")
IDENTIFIER = regex(r".+[A-Z_.\d].*")
SMALL_TALK = regex("^[我你您]|^太[^阳空极原湖平]$|[今昨明]天|会儿|声儿|[您们]$")
WORDLIKE_SURNAMES = "高钱周段程任"  # as the first of two characters, more often a word: 高管, 周度
TOWARDS = "去在到回从往离飞"
PLACES = tuple("省市县区州镇乡村路道街巷桥洲山岭峰湖河江海湾岛港园寺塔宫城站场")
ORGANISATIONS = tuple("院学司会局行心部团所馆")
# Two characters that start with a surname are often a piece of something else, so a name must stand where one can.
BEFORE_A_PERSON = tuple("和跟与给向找请叫约帮陪、友事户学弟妹哥姐理监管问练师员长板")
AFTER_A_PERSON = (*"说聊问讲约也他她、和跟", "推荐", "建议", "提", "告诉", "觉得", "认为", "一起", "发来")
# A capital after one of these starts a sentence, a heading or a quotation, and so shows no name.
BEFORE_A_FRESH_START = tuple(':.!?;"“([|>*#-–—→')


class Word(NamedTuple):
    key: str  # the same for all its forms
    text: str
    start: int
    weight: float  # 0 for a word that could be said on any day
    is_noun: bool
    is_name: bool


class Judgement(NamedTuple):
    """What is true of a word wherever it stands."""

    weight: float
    is_noun: bool
    is_name: bool


class WordLists(TypedDict):
    """`words.json`."""

    chineseFillers: list[str]
    englishFillers: list[str]
    genericWords: list[str]  # they name a subject only with another word: "driving test", but not "test"
    vagueWords: list[str]  # English for how a thing felt or mattered, which does not say what it was
    pleasantries: list[str]
    functionCharacters: str
    surnames: str
    notNames: list[str]  # everyday words that jieba's dictionary tags as names, or lacks


class Vocabulary:
    def __init__(self) -> None:
        self.lists: WordLists = json.loads((Path(__file__).parent / "words.json").read_bytes())
        self.analyser = Analyser(load_tables()["words"])
        self.fillers = {*self.lists["chineseFillers"], *self.lists["englishFillers"], *self.analyser.stop_words}
        self.function_characters = set(self.lists["functionCharacters"])
        self.segmenter = Segmenter(self.lists["surnames"], self.lists["functionCharacters"])
        self.titled_person = self.segmenter.titled_person
        self._generic = {word + ending for word in self.lists["genericWords"] for ending in ("", "s", "es")}
        self.vague_keys = {self.analyser.stem(word) for word in self.lists["vagueWords"]}
        self._judge_spaced = cache(self._judge_spaced_afresh)
        self._known: dict[str, Judgement] = {}

    def is_generic(self, text: str) -> bool:
        return self._generic.issuperset(text.lower().split())

    def words(self, sentence: str) -> list[Word]:
        if sentence.isascii():
            return self._spaced_words(sentence, among_chinese=False)
        found = []
        for run in self.analyser.run.finditer(sentence):
            at = run.start()
            texts = self.segmenter.cut(run[0]) if count_han(run[0]) else [run[0][:LONGEST_UNSEGMENTED]]
            for text in texts:
                if len(text) > 1:
                    found.append(self._unspaced_word(text, sentence, at))
                at += len(text)
        spaced = self.analyser.run.sub(lambda run: "，" * len(run[0]), sentence)
        found += self._spaced_words(spaced, among_chinese=spaced != sentence)
        return sorted(found, key=lambda word: word.start)

    def _spaced_words(self, text: str, among_chinese: bool) -> list[Word]:
        matches = [match for match in LATIN.finditer(text) if len(match[0]) <= LONGEST_SPACED_WORD]
        return [self._spaced_word(match, among_chinese) for match in matches]

    def _unspaced_word(self, text: str, sentence: str, start: int) -> Word:
        if text not in self._known:
            self._known[text] = self._judge_chinese(text)
        known = self._known[text]
        visited = start > 0 and sentence[start - 1] in TOWARDS and jieba_tables().tags.get(text) == PLACE_TAG
        is_name = known.is_name or (visited and text not in self.lists["notNames"] and not _has_doubtful_tag(text))
        if is_name and len(text) == 2 and self._is_guessed_person(text):
            before, after = sentence[:start], sentence[start + len(text) :]
            opens_clause = not before[-1:].isalnum()
            is_name = opens_clause or before.endswith(BEFORE_A_PERSON) or after.startswith(AFTER_A_PERSON)
        return Word(text, text, start, known.weight, known.is_noun, is_name)

    def _is_guessed_person(self, text: str) -> bool:
        return text not in jieba_tables().tags and not self.titled_person.fullmatch(text)

    def _judge_chinese(self, text: str) -> Judgement:
        tables = jieba_tables()
        plain = self.analyser.fold(text)
        tag = tables.tags.get(plain, "")
        rarity = tables.rarity.get(plain, GREATEST_RARITY if tag else GUESSED_RARITY)
        # A word outside the dictionary is the segmenter's guess: often a name, often debris such as 我刚.
        debris = not tag and bool(self.function_characters & set(plain))
        weight = TAG_WEIGHTS.get(tag[:2], TAG_WEIGHTS.get(tag[:1], 0)) if tag else GUESSED_WEIGHT
        if not tag and self.segmenter.has_noun_suffix(plain):
            weight = TAG_WEIGHTS["n"]
        if debris or plain in self.fillers or SMALL_TALK.search(plain):
            weight = 0
        is_name = weight > 0 and plain not in self.lists["notNames"] and self._is_name(plain, tag)
        is_noun = weight >= LEAST_NOUN_WEIGHT
        if is_name:
            weight = NAME_WEIGHT
        return Judgement(rarity * weight, is_noun, is_name)

    def _is_name(self, word: str, tag: str) -> bool:
        """jieba's own name tags are generous (新鲜 is a place), so each needs a second sign."""
        if self.titled_person.fullmatch(word):
            return tag != COMMON_NOUN_TAG or word[1] not in WORDLIKE_SURNAMES
        if tag in (PLACE_TAG, ORGANISATION_TAG):
            if _has_doubtful_tag(word):
                return len(word) == LONGEST_PERSON and word[0] in self.lists["surnames"]
            return len(word) > 2 and word[0] != word[1] and (tag == PLACE_TAG or word.endswith(ORGANISATIONS))
        if len(word) > LONGEST_PERSON or (not tag and self.segmenter.has_noun_suffix(word)):
            return False
        if word[0] in WORDLIKE_SURNAMES and (len(word) == 2 or (not tag and word[:2] in jieba_tables().tags)):
            return False
        common = jieba_tables().tokenizer.FREQ
        is_phrase = len(word) == 3 and max(common.get(word[:2], 0), common.get(word[1:], 0)) > COMMON_COUNT
        is_full_name = tag.startswith(PERSON_TAG) and len(word) == 3
        return word[0] in self.lists["surnames"] and not is_phrase and (not tag or is_full_name)

    def _spaced_word(self, match: re.Match[str], among_chinese: bool) -> Word:
        text = match[0]
        has_telling_capital = text[0].isupper() and (among_chinese or not _starts_afresh(match))
        key, known = self._judge_spaced(text, has_telling_capital, among_chinese)
        return Word(key, text, match.start(), known.weight, known.is_noun, known.is_name)

    def _judge_spaced_afresh(self, text: str, has_telling_capital: bool, among_chinese: bool) -> tuple[str, Judgement]:
        """A word's key, and what is true of it."""
        lower = text.lower()
        is_name = has_telling_capital or bool(IDENTIFIER.fullmatch(text))
        shortest = 2 if is_name else 3
        if lower in self.fillers or len(text) < shortest:
            return lower, Judgement(weight=0, is_noun=False, is_name=False)
        # English has no table of rarity here; a long word is rarer, and these endings are seldom a subject.
        is_noun = is_name or not lower.endswith(("ly", "ed", "ful", "ous", "est", "ive", "selves", "able"))
        if is_name or among_chinese:
            weight = 10.0
        else:
            weight = min(9, 4.5 + len(text) / 2)
            if not is_noun:
                weight *= 0.5
        if lower.endswith("ing") and not is_name:
            weight *= 0.75
        return self.analyser.stem(lower), Judgement(weight, is_noun, is_name)


def _has_doubtful_tag(place: str) -> bool:
    """jieba calls many a rare phrase a place. A real one mostly ends like one."""
    return jieba_tables().tokenizer.FREQ[place] <= UNCOUNTED and not place.endswith(PLACES + ORGANISATIONS)


def _starts_afresh(word: re.Match[str]) -> bool:
    before = word.string[: word.start()].rstrip()
    after_abbreviation = before.endswith(".") and before[:-1].rpartition(" ")[2].istitle()  # St. Louis
    return not before or (before.endswith(BEFORE_A_FRESH_START) and not after_abbreviation)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
