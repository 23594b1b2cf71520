"""Chinese text to words: jieba's cut, mended where it breaks a name or a noun."""

import re

from daymem.core.chinese import jieba_tables
from daymem.distill.offline.vocabulary import LISTS, TITLED_PERSON

PERSON_TAG = "nr"
PLACE_TAG = "ns"
AFTER_A_NAME = "开说聊约讲谈问发打提带送做看"  # verbs that jieba takes for a name's last character
SURNAMES_BEFORE_NOUNS = "张段周毛钱任高程戴"  # they are everyday words too: 一张邮票, 戴护腕
RARE_COUNT = 50  # in jieba's dictionary
NOUN_SUFFIXES = "币险券股费税证卡机器仪馆店站症炎课赛阁寺塔"  # each makes one word with the noun before it


def segment(text: str) -> list[str]:
    """Cut text into words. A person with a title (王总) goes first, as jieba joins either half to its neighbour."""
    words: list[str] = []
    start = 0
    for person in TITLED_PERSON.finditer(text):
        if _stands_alone(person):
            words += [*_cut_and_mend(text[start : person.start()]), person[0]]
            start = person.end()
    return words + _cut_and_mend(text[start:])


def has_noun_suffix(word: str) -> bool:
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
        return len(right) == 1 and has_noun_suffix(left + right)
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
