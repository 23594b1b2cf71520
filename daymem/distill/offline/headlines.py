"""A headline is a phrase that could be a title. This file finds those of a sentence, and gives each a value."""

import math
from collections.abc import Iterable

import msgspec

from daymem.core.patterns import regex
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline import phrases
from daymem.distill.offline.sentences import EDGE_MARKS, Sentence

# In characters.
LONGEST_CHINESE_TITLE = 42
LONGEST_ENGLISH_TITLE = 100
LONGEST_ENGLISH_DAY_TITLE = 160

PHRASES_TRIED = 5  # of each sentence
LAST_RESORT_END = regex(r"(?<=.{12})(?:、|并|以及| (?:and|that|to|with|for|in|at|from|after|before|when) )")
# A headline's value is multiplied by the factor of each pattern that it has.
WORDING_FACTORS = [
    (phrases.FEELING, 0.7),
    (phrases.SCENE, 0.6),
    (phrases.PAST_ACTION, 1.4),
    (phrases.LONG_AGO, 0.7),
    (phrases.REMARK, 0.75),
    (phrases.POINTS_BACK, 0.6),
    (phrases.ABOUT_THE_CHAT, 0.5),
    (regex(r"[…?]\Z"), 0.5),
]


class Headline(msgspec.Struct):
    text: str
    value: float
    keys: frozenset[str]  # of its words that have a score
    sentence: Sentence


def title_limit(text: str, english: int = LONGEST_ENGLISH_TITLE) -> int:
    return LONGEST_CHINESE_TITLE if is_chinese(text) else english


def total_score(keys: Iterable[str], scores: dict[str, float]) -> float:
    return math.fsum(scores.get(key, 0) for key in keys)  # unlike `sum`, it does not depend on a set's order


def opening_weight(sentence: Sentence) -> float:
    """People open a conversation with what it is about. Two friends take longer to get there."""
    if sentence.message.speaker:
        weight = 1 + 1.4 / (1 + sentence.turn / 2)
    else:
        weight = (1 + 1.5 / (1 + sentence.turn) ** 2) * 0.85 ** min(sentence.position, 4)
    if phrases.HAPPENED.search(sentence.text):
        weight *= 1.4
    return weight


def headlines_of(sentence: Sentence, scores: dict[str, float]) -> list[Headline]:
    """Try each phrase of the sentence, alone and with the next."""
    limit = title_limit(sentence.text)
    scored_words = [word for word in sentence.words if word.key in scores]
    weight = opening_weight(sentence)
    tried = phrases.split_phrases(sentence.text)[:PHRASES_TRIED]
    headlines = []
    for index, phrase in enumerate(tried):
        alone = phrases.trim(phrase)
        if not any(word.text in alone for word in scored_words):
            continue
        uncut_texts = [alone]
        if index + 1 < len(tried) and _can_end_title(tried[index + 1]):
            uncut_texts.append(phrases.trim(phrase + tried[index + 1]))
        for uncut in uncut_texts:
            text = _cut(uncut, limit)
            keys = frozenset(word.key for word in scored_words if word.text in text)
            if not keys:
                continue
            value = total_score(keys, scores) ** 0.6 * weight * _wording_factor(text, limit)
            if text != uncut:
                value *= 0.7
            if text != alone:  # the second phrase must earn its room
                value *= 0.85
            if phrases.ASKING.search(phrase):
                value *= 0.45 if sentence.message.speaker else 0.7  # to an assistant, the question may be the subject
            if phrases.DEPENDENT.search(phrase.strip(EDGE_MARKS)) or phrases.DEPENDENT.search(alone):
                value *= 0.6 if text == alone or phrases.DEPENDENT.match(alone) else 0.9
            headlines.append(Headline(text, value, keys, sentence))
        if not phrases.SCENE.search(alone):  # later phrases count less, unless the subject is yet to come
            weight *= 0.85
    return headlines


def _can_end_title(phrase: str) -> bool:
    text = phrase.strip(EDGE_MARKS)
    return not (phrases.ASKING.search(text) or phrases.DEPENDENT.search(text) or phrases.FEELING.search(text))


def _cut(text: str, limit: int) -> str:
    """End a phrase that is too long before its last part that fits, and only failing that with an ellipsis."""
    if len(text) <= limit:
        return text
    if ends := list(LAST_RESORT_END.finditer(text, 0, limit)):
        return text[: ends[-1].start()].rstrip(EDGE_MARKS)
    return one_line(text, limit)


def _wording_factor(text: str, limit: int) -> float:
    """Return about 1 for a phrase that states a fact, and less for any other."""
    total = math.prod(factor for pattern, factor in WORDING_FACTORS if pattern.search(text))
    if len(text) < limit // 6:
        total *= 0.6
    return total
