"""The fixed word tables, and what they say of each word in a sentence."""

import json
import logging
import re
import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from daymem.core.text import count_han
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

# How much a part of speech says about a day, by the start of jieba's tag.
TAG_WEIGHTS = {"n": 1.0, "vn": 0.9, "j": 0.9, "v": 0.5, "l": 0.5, "s": 0.5, "b": 0.4, "an": 0.4, "t": 0.3, "a": 0.2}
GUESSED_WEIGHT = 0.7  # of a word that jieba's dictionary lacks
LEAST_NOUN_WEIGHT = 0.7
NAME_WEIGHT = 1.1
GUESSED_RARITY = 9.0
GREATEST_RARITY = 11.0
COMMON_COUNT = 200  # in jieba's dictionary
PERSON_TAG = "nr"
PLACE_TAG = "ns"
ORGANISATION_TAG = "nt"
LONGEST_UNSEGMENTED = 12  # characters of kana, Hangul or Thai, which jieba cannot cut
LONGEST_SPACED_WORD = 40
LATIN = re.compile(r"[^\W\d_](?:[\w+#]|[.-](?=\w))*")
IDENTIFIER = re.compile(r".+[A-Z_.\d].*")
SMALL_TALK = re.compile("^[我你您]|^太[^阳空极原湖平]$|[今昨明]天|会儿|声儿|[您们]$")
WORDLIKE_SURNAMES = "高钱周段程任"  # as the first of two characters, more often a word: 高管, 周度
AFTER_A_NAME = "开说聊约讲谈问发打"  # verbs that the segmenter takes for a name's last character
TOWARDS = "去在到回从往离飞"
ORGANISATIONS = tuple("院学司会局行心部团所馆")
TITLED_PERSON = "(?:[老小][{0}]|[{0}](?:老师|医生|大夫|师傅|经理|阿姨|教授|主任|总(?![是结共体算])))"


class Word(NamedTuple):
    key: str  # the same for all its forms
    text: str
    start: int
    weight: float  # 0 for a word that could be said on any day
    is_noun: bool
    is_name: bool


class Judgement(NamedTuple):
    """What is true of a Chinese word wherever it stands."""

    weight: float
    is_noun: bool
    is_name: bool


class WordLists(TypedDict):
    """`words.json`."""

    chineseFillers: list[str]
    englishFillers: list[str]
    pleasantries: list[str]
    functionCharacters: str
    surnames: str
    notNames: list[str]


class Vocabulary:
    def __init__(self) -> None:
        self.lists: WordLists = json.loads((Path(__file__).parent / "words.json").read_bytes())
        self.analyser = Analyser(load_tables()["words"])
        self.fillers = {*self.lists["chineseFillers"], *self.lists["englishFillers"], *self.analyser.stop_words}
        self.function_characters = set(self.lists["functionCharacters"])
        self.titled_person = re.compile(TITLED_PERSON.format(self.lists["surnames"]))
        self._known: dict[str, Judgement] = {}

    def words(self, sentence: str) -> list[Word]:
        found = []
        for run in self.analyser.run.finditer(sentence):
            at = run.start()
            texts = self._segment(run[0]) if count_han(run[0]) else [run[0][:LONGEST_UNSEGMENTED]]
            for text in texts:
                if len(text) > 1:
                    found.append(self._unspaced_word(text, sentence, at))
                at += len(text)
        spaced = self.analyser.run.sub(lambda run: "，" * len(run[0]), sentence)
        among_chinese = spaced != sentence
        for match in LATIN.finditer(spaced):
            if len(match[0]) <= LONGEST_SPACED_WORD:
                found.append(self._spaced_word(match, among_chinese))
        return sorted(found, key=lambda word: word.start)

    def _unspaced_word(self, text: str, sentence: str, start: int) -> Word:
        if text not in self._known:
            self._known[text] = self._judge_chinese(text)
        known = self._known[text]
        visited = start > 0 and sentence[start - 1] in TOWARDS and _jieba().tags.get(text) == PLACE_TAG
        is_name = known.is_name or (visited and text not in self.lists["notNames"])
        return Word(text, text, start, known.weight, known.is_noun, is_name)

    def _segment(self, run: str) -> list[str]:
        """jieba's words, with a surname that it cut from a given name (王, 桂兰) put back, and a verb taken off."""
        words: list[str] = []
        surnames = self.lists["surnames"]
        for word in _jieba().tokenizer.cut(run):
            after_surname = bool(words) and len(words[-1]) == 1 and words[-1] in surnames
            if (
                after_surname
                and len(word) == 2
                and _jieba().tags.get(word, PERSON_TAG).startswith((PERSON_TAG, PLACE_TAG))
            ):
                words[-1] += word
            elif len(word) == 3 and word[0] in surnames and word[2] in AFTER_A_NAME and word not in _jieba().tags:
                words += [word[:2], word[2]]
            else:
                words.append(word)
        return words

    def _judge_chinese(self, text: str) -> Judgement:
        tables = _jieba()
        plain = self.analyser.fold(text)
        tag = tables.tags.get(plain, "")
        rarity = tables.rarity.get(plain, GREATEST_RARITY if tag else GUESSED_RARITY)
        # A word outside the dictionary is the segmenter's guess: often a name, often debris such as 我刚.
        debris = not tag and bool(self.function_characters & set(plain))
        weight = TAG_WEIGHTS.get(tag[:2], TAG_WEIGHTS.get(tag[:1], 0)) if tag else GUESSED_WEIGHT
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
            return True
        if tag in (PLACE_TAG, ORGANISATION_TAG):
            return len(word) > 2 and word[0] != word[1] and (tag == PLACE_TAG or word.endswith(ORGANISATIONS))
        if word[0] in WORDLIKE_SURNAMES and len(word) == 2:
            return False
        common = _jieba().tokenizer.FREQ
        is_phrase = len(word) == 3 and max(common.get(word[:2], 0), common.get(word[1:], 0)) > COMMON_COUNT
        is_full_name = tag.startswith(PERSON_TAG) and len(word) == 3
        return word[0] in self.lists["surnames"] and not is_phrase and (not tag or is_full_name)

    def _spaced_word(self, match: re.Match[str], among_chinese: bool) -> Word:
        text = match[0]
        lower = text.lower()
        technical = bool(IDENTIFIER.fullmatch(text))
        is_name = technical or (text[0].isupper() and (among_chinese or match.start() > 0))
        shortest = 2 if is_name else 3
        if lower in self.fillers or len(text) < shortest:
            return Word(lower, text, match.start(), weight=0, is_noun=False, is_name=False)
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
        return Word(self.analyser.stem(lower), text, match.start(), weight, is_noun, is_name)


class Jieba(NamedTuple):
    tokenizer: Any  # jieba has no types
    tags: dict[str, str]
    rarity: dict[str, float]


@cache
def _jieba() -> Jieba:
    """Loaded at the first Chinese word. The tables are read here because `jieba.analyse` costs seconds more."""
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.ERROR)
    folder = Path(jieba.__file__).parent
    tokenizer = jieba.Tokenizer()
    # One pass makes jieba's trie and our tags, which then share their strings. That is also quicker than jieba's own
    # cache of the trie, which would live in the shared temporary folder.
    counts = tokenizer.FREQ
    tags = {}
    with (folder / "dict.txt").open(encoding="utf-8") as lines:
        for word, count, tag in map(str.split, lines):
            counts[word] = int(count)
            tags[word] = sys.intern(tag)
            for length in range(1, len(word)):
                counts.setdefault(word[:length], 0)
    tokenizer.total = sum(counts.values())
    tokenizer.initialized = True
    rarity = {}
    with (folder / "analyse" / "idf.txt").open(encoding="utf-8") as lines:
        for word, number in map(str.split, lines):
            value = float(number)
            if value < GREATEST_RARITY:
                rarity[word] = value
    return Jieba(tokenizer, tags, rarity)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
