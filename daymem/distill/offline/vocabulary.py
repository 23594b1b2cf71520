"""The fixed word lists, and how much a word in Latin letters says about a day. `chinese_words.py` does the rest."""

import re
from functools import cache
from itertools import product
from pathlib import Path

import msgspec

from daymem.core.patterns import regex
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser


class Word(msgspec.Struct, frozen=True, gc=False):
    key: str  # the same for all its forms
    text: str
    weight: float = 0  # 0 for a word that could be said on any day
    is_noun: bool = False
    is_name: bool = False
    start: int = 0  # in its sentence


class WordLists(msgspec.Struct, rename="camel"):
    chinese_fillers: set[str]
    english_fillers: set[str]
    generic_words: list[str]  # they name a subject only with another word: "driving test", but not "test"
    vague_words: list[str]  # English for how a thing felt or mattered, which does not say what it was
    pleasantries: list[str]
    function_characters: str
    surnames: str
    not_names: set[str]  # everyday words that jieba's dictionary tags as names, or lacks


LISTS = msgspec.json.decode(Path(__file__).with_name("words.json").read_bytes(), type=WordLists)
TITLED_PERSON = regex(  # 老王, 王总
    f"(?:[老小][{LISTS.surnames}]|[{LISTS.surnames}]"
    "(?:老师|医生|大夫|师傅|经理|阿姨|教授|主任|教练|律师|先生|女士|总监|总(?![是结共体算要得])))"
)
GENERIC_WORDS = {word + ending for word, ending in product(LISTS.generic_words, ("", "s", "es"))}
LATIN_WORD = regex(r"[^\W\d_](?:[\w+#]|[.-](?=\w))*")
LONGEST_LATIN_WORD = 40  # characters
IDENTIFIER = regex(r".+[A-Z_.\d].*")
NOT_NOUN_ENDINGS = ("ly", "ed", "ful", "ous", "est", "ive", "selves", "able")
# A capital after one of these starts a sentence, a heading or a quotation, and so shows no name.
BEFORE_A_FRESH_START = tuple(':.!?;"“([|>*#-–—→')


@cache
def analyser() -> Analyser:
    return Analyser(load_tables()["words"])


def is_filler(word: str) -> bool:
    return word in LISTS.chinese_fillers or word in LISTS.english_fillers or word in analyser().stop_words


def latin_words(text: str, among_chinese: bool) -> list[Word]:
    words = []
    for match in LATIN_WORD.finditer(text):
        if len(match[0]) <= LONGEST_LATIN_WORD:
            has_name_capital = match[0][0].isupper() and (among_chinese or not _starts_afresh(match))
            word = _weigh(match[0], has_name_capital, among_chinese)
            words.append(msgspec.structs.replace(word, start=match.start()))
    return words


@cache
def _weigh(text: str, has_name_capital: bool, among_chinese: bool) -> Word:
    lower = text.lower()
    is_name = has_name_capital or bool(IDENTIFIER.fullmatch(text))
    shortest = 2 if is_name else 3
    if is_filler(lower) or len(text) < shortest:
        return Word(lower, text)
    is_noun = is_name or not lower.endswith(NOT_NOUN_ENDINGS)
    weight = 10.0
    if not (is_name or among_chinese):
        weight = min(9, 4.5 + len(text) / 2)  # English has no table of rarity here, but a long word is rarer
        if not is_noun:
            weight *= 0.5
    if lower.endswith("ing") and not is_name:
        weight *= 0.75
    return Word(analyser().stem(lower), text, weight, is_noun, is_name)


def _starts_afresh(word: re.Match[str]) -> bool:
    before = word.string[: word.start()].rstrip()
    after_abbreviation = before.endswith(".") and before[:-1].rpartition(" ")[2].istitle()  # St. Louis
    return not before or (before.endswith(BEFORE_A_FRESH_START) and not after_abbreviation)
