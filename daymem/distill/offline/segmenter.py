"""Chinese text to words: jieba's cut, mended where it breaks a name or a noun."""

import re

from daymem.core.chinese import jieba_tables

PERSON_TAG = "nr"
PLACE_TAG = "ns"
TITLED_PERSON = (
    "(?:[老小][{0}]|[{0}](?:老师|医生|大夫|师傅|经理|阿姨|教授|主任|教练|律师|先生|女士|总监|总(?![是结共体算要得])))"
)
AFTER_A_NAME = "开说聊约讲谈问发打提带送做看"  # verbs that jieba takes for a name's last character
SURNAMES_BEFORE_NOUNS = "张段周毛钱任高程戴"  # they are everyday words too: 一张邮票, 戴护腕
RARE_COUNT = 50  # in jieba's dictionary
NOUN_SUFFIXES = "币险券股费税证卡机器仪馆店站症炎课赛阁寺塔"  # each makes one word with the noun before it


class Segmenter:
    def __init__(self, surnames: str, function_characters: str) -> None:
        self._surnames = surnames
        self._function_characters = function_characters
        self.titled_person = re.compile(TITLED_PERSON.format(surnames))

    def cut(self, run: str) -> list[str]:
        """A person with a title (王总) is taken out first, as jieba would join either half to its neighbour."""
        words: list[str] = []
        start = 0
        for person in self.titled_person.finditer(run):
            if self._stands_alone(person):
                words += [*self._cut_plain(run[start : person.start()]), person[0]]
                start = person.end()
        return words + self._cut_plain(run[start:])

    def has_noun_suffix(self, word: str) -> bool:
        return word[-1] in NOUN_SUFFIXES and jieba_tables().tags.get(word[:-1], "").startswith("n")

    def _stands_alone(self, person: re.Match[str]) -> bool:
        """Not the 周总 of 每周总, nor the 小程 of 小程序: no word of the dictionary lies across either end."""
        at = 0
        for word in jieba_tables().tokenizer.cut(person.string, HMM=False):
            end = at + len(word)
            crosses_start = at < person.start() < end and word[0] not in "和跟与给向找"
            if crosses_start or at < person.end() < end:
                return False
            at = end
        return True

    def _cut_plain(self, run: str) -> list[str]:
        words: list[str] = []
        for word in jieba_tables().tokenizer.cut(run):
            if words and self._belong_together(words[-1], word):
                words[-1] += word
            elif self._is_name_and_more(word):
                length = min(3, len(word) - 1)
                words += [word[:length], word[length:]]
            else:
                words.append(word)
        return words

    def _belong_together(self, left: str, right: str) -> bool:
        """A surname and a given name (王, 桂兰), or a noun and its suffix (医疗, 险)."""
        if len(left) == 1:
            return left in self._surnames and len(right) == 2 and _can_follow_surname(left, right)
        return len(right) == 1 and self.has_noun_suffix(left + right)

    def _is_name_and_more(self, word: str) -> bool:
        """A name has three characters at most, and the third is no common verb or particle."""
        if len(word) < 3 or word[0] not in self._surnames or word in jieba_tables().tags:
            return False
        return len(word) > 3 or word[2] in AFTER_A_NAME or word[2] in self._function_characters


def _can_follow_surname(surname: str, word: str) -> bool:
    """jieba lists some given names as rare nouns."""
    tables = jieba_tables()
    tag = tables.tags.get(word, PERSON_TAG)
    is_rare_noun = tag == "n" and tables.tokenizer.FREQ[word] <= RARE_COUNT
    return tag.startswith((PERSON_TAG, PLACE_TAG)) or (is_rare_noun and surname not in SURNAMES_BEFORE_NOUNS)
