"""Chinese words: jieba's cut, mended, and what each says about a day. Kana, Hangul and Thai count as unknown words."""

import re
from functools import cache

from daymem.core.chinese import GREATEST_RARITY, jieba_tables
from daymem.core.patterns import regex
from daymem.core.text import count_han
from daymem.distill.offline.vocabulary import LISTS, TITLED_PERSON, Word, analyser, is_filler

# How much a part of speech says about a day, by the start of jieba's tag.
TAG_WEIGHTS = {"n": 1.0, "vn": 0.9, "j": 0.9, "v": 0.5, "l": 0.5, "s": 0.5, "b": 0.4, "an": 0.4, "t": 0.3, "a": 0.2}
UNKNOWN_WEIGHT, UNKNOWN_RARITY = 0.7, 9.0  # of a word that jieba's dictionary lacks
LEAST_NOUN_WEIGHT = 0.7
NAME_WEIGHT = 1.1
COMMON_COUNT = 200  # in jieba's dictionary
UNCOUNTED = 3  # the count of the words that jieba added unchecked, whose tags are often wrong
COMMON_NOUN_TAG = "n"
PERSON_TAG = "nr"
PLACE_TAG = "ns"
ORGANISATION_TAG = "nt"
LONGEST_UNSEGMENTED = 12  # characters of kana, Hangul or Thai, which jieba cannot cut
LONGEST_PERSON = 3  # characters of a Chinese name
SMALL_TALK = regex("^[我你您]|^太[^阳空极原湖平]$|[今昨明]天|会儿|声儿|[您们]$")
WORDLIKE_SURNAMES = "高钱周段程任"  # as the first of two characters, more often a word: 高管, 周度
BEFORE_A_PLACE = tuple("去在到回从往离飞")
PLACE_ENDINGS = tuple("省市县区州镇乡村路道街巷桥洲山岭峰湖河江海湾岛港园寺塔宫城站场")
ORGANISATION_ENDINGS = tuple("院学司会局行心部团所馆")
BEFORE_A_PERSON = tuple("和跟与给向找请叫约帮陪、友事户学弟妹哥姐理监管问练师员长板")
AFTER_A_PERSON = (*"说聊问讲约也他她、和跟", "推荐", "建议", "提", "告诉", "觉得", "认为", "一起", "发来")
AFTER_A_NAME = "开说聊约讲谈问发打提带送做看"  # verbs that jieba takes for a name's last character
SURNAMES_BEFORE_NOUNS = "张段周毛钱任高程戴"  # they are everyday words too: 一张邮票, 戴护腕
RARE_COUNT = 50  # in jieba's dictionary
NOUN_SUFFIXES = "币险券股费税证卡机器仪馆店站症炎课赛阁寺塔"  # each makes one word with the noun before it


def chinese_words(sentence: str) -> list[Word]:
    """Return the words of two characters or more, in the scripts that have no spaces."""
    words = []
    for run in analyser().run.finditer(sentence):
        start = run.start()
        texts = _segment(run[0]) if count_han(run[0]) else [run[0][:LONGEST_UNSEGMENTED]]
        for text in texts:
            if len(text) > 1:
                word = _weigh(text)
                is_name = _is_name_here(word, sentence[:start], sentence[start + len(text) :])
                words.append(Word(text, text, word.weight, word.is_noun, is_name, start))
            start += len(text)
    return words


@cache
def _weigh(text: str) -> Word:
    """Return the word with what is true of it wherever it stands."""
    simplified = analyser().fold(text)
    tag = jieba_tables().tags.get(simplified, "")
    if tag:
        weight = TAG_WEIGHTS.get(tag[:2], TAG_WEIGHTS.get(tag[:1], 0))
    elif any(character in LISTS.function_characters for character in simplified):
        weight = 0  # a word outside the dictionary is the segmenter's guess: often a name, often debris such as 我刚
    elif _has_noun_suffix(simplified):
        weight = TAG_WEIGHTS[COMMON_NOUN_TAG]
    else:
        weight = UNKNOWN_WEIGHT
    if not weight or is_filler(simplified) or SMALL_TALK.search(simplified):
        return Word(text, text)
    rarity = jieba_tables().rarity.get(simplified, GREATEST_RARITY if tag else UNKNOWN_RARITY)
    is_noun = weight >= LEAST_NOUN_WEIGHT
    if simplified not in LISTS.not_names and _looks_like_name(simplified, tag):
        return Word(text, text, rarity * NAME_WEIGHT, is_noun, is_name=True)
    return Word(text, text, rarity * weight, is_noun)


def _looks_like_name(word: str, tag: str) -> bool:
    """jieba's own name tags are generous (新鲜 is a place), so each needs a second sign."""
    if TITLED_PERSON.fullmatch(word):
        return tag != COMMON_NOUN_TAG or word[1] not in WORDLIKE_SURNAMES
    if tag in (PLACE_TAG, ORGANISATION_TAG):
        if _has_doubtful_tag(word):
            return len(word) == LONGEST_PERSON and word[0] in LISTS.surnames
        return len(word) > 2 and word[0] != word[1] and (tag == PLACE_TAG or word.endswith(ORGANISATION_ENDINGS))
    if len(word) > LONGEST_PERSON or word[0] not in LISTS.surnames or (not tag and _has_noun_suffix(word)):
        return False
    if word[0] in WORDLIKE_SURNAMES and (len(word) == 2 or (not tag and word[:2] in jieba_tables().tags)):
        return False
    counts = jieba_tables().tokenizer.FREQ
    is_phrase = len(word) == 3 and max(counts.get(word[:2], 0), counts.get(word[1:], 0)) > COMMON_COUNT
    is_full_name = tag.startswith(PERSON_TAG) and len(word) == 3
    return not is_phrase and (not tag or is_full_name)


def _is_name_here(word: Word, before: str, after: str) -> bool:
    """Whether the word is a name, given the text on either side of it."""
    text, tags = word.text, jieba_tables().tags
    if not word.is_name:
        is_visited = before.endswith(BEFORE_A_PLACE) and tags.get(text) == PLACE_TAG
        return is_visited and text not in LISTS.not_names and not _has_doubtful_tag(text)
    if len(text) != 2 or text in tags or TITLED_PERSON.fullmatch(text):
        return True
    # Two characters that start with a surname are often a piece of something else, so a name must stand where one can.
    opens_clause = not before[-1:].isalnum()
    return opens_clause or before.endswith(BEFORE_A_PERSON) or after.startswith(AFTER_A_PERSON)


def _has_doubtful_tag(place: str) -> bool:
    """jieba calls many a rare phrase a place. A real one mostly ends like one."""
    is_rare = jieba_tables().tokenizer.FREQ[place] <= UNCOUNTED
    return is_rare and not place.endswith(PLACE_ENDINGS + ORGANISATION_ENDINGS)


def _segment(text: str) -> list[str]:
    """Cut text into words. A person with a title (王总) goes first, as jieba joins either half to its neighbour."""
    words: list[str] = []
    start = 0
    for person in TITLED_PERSON.finditer(text):
        if _stands_alone(person):
            words += [*_cut_and_mend(text[start : person.start()]), person[0]]
            start = person.end()
    return words + _cut_and_mend(text[start:])


def _has_noun_suffix(word: str) -> bool:
    return word[-1] in NOUN_SUFFIXES and jieba_tables().tags.get(word[:-1], "").startswith("n")


def _stands_alone(person: re.Match[str]) -> bool:
    """Whether no word of the dictionary lies across either end, as one does for 周总 in 每周总 or 小程 in 小程序."""
    for word, start, end in jieba_tables().tokenizer.tokenize(person.string, HMM=False):
        crosses_start = start < person.start() < end and word[0] not in "和跟与给向找"
        if crosses_start or start < person.end() < end:
            return False
    return True


def _cut_and_mend(text: str) -> list[str]:
    words: list[str] = []
    for word in jieba_tables().tokenizer.cut(text):
        if words and _belong_together(words[-1], word):
            words[-1] += word
        elif _is_name_and_more(word):
            length = min(3, len(word) - 1)
            words += [word[:length], word[length:]]
        else:
            words.append(word)
    return words


def _belong_together(left: str, right: str) -> bool:
    """Whether they are a surname and a given name (王, 桂兰), or a noun and its suffix (医疗, 险)."""
    if len(left) > 1:
        return len(right) == 1 and _has_noun_suffix(left + right)
    if left not in LISTS.surnames or len(right) != 2:
        return False
    tag = jieba_tables().tags.get(right, PERSON_TAG)
    is_rare_noun = tag == "n" and jieba_tables().tokenizer.FREQ[right] <= RARE_COUNT  # as jieba lists some given names
    return tag.startswith((PERSON_TAG, PLACE_TAG)) or (is_rare_noun and left not in SURNAMES_BEFORE_NOUNS)


def _is_name_and_more(word: str) -> bool:
    """A name has three characters at most, and the third is no common verb or particle."""
    if len(word) < 3 or word[0] not in LISTS.surnames or word in jieba_tables().tags:
        return False
    return len(word) > 3 or word[2] in AFTER_A_NAME or word[2] in LISTS.function_characters
