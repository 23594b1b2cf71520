"""The phrases of a sentence, and its headlines: those that could be a title, each with a value."""

import math
import re
import tomllib
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

import msgspec

from daymem.core.patterns import regex
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.sentences import EDGE_MARKS, Sentence, split_clauses

TABLES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
PATTERNS: dict[str, re.Pattern[str]] = {
    name: regex(text.replace("{irregularPast}", TABLES["irregularPast"]).replace("\n", ""), re.IGNORECASE)
    for name, text in TABLES["patterns"].items()
}
WORDING_FACTORS: dict[str, float] = TABLES["wordingFactors"]
PHRASES_TRIED = 5  # of each sentence
PAIRS = {"《": "》", "“": "”", "「": "」", "（": "）", "(": ")"}
SHORTEST_CHINESE_STATEMENT, SHORTEST_ENGLISH_STATEMENT = 5, 20  # characters
# In characters.
LONGEST_CHINESE_TITLE = 42
LONGEST_ENGLISH_TITLE = 100
LONGEST_ENGLISH_DAY_TITLE = 160


class Headline(msgspec.Struct):
    text: str
    value: float
    keys: frozenset[str]  # of its words that have a score
    sentence: Sentence


def statement_part(sentence: str) -> str:
    """Return what a sentence states before it turns to asking or ordering. Empty if it does nothing else."""
    if not PATTERNS["asking"].search(sentence):
        return sentence
    clauses = list(takewhile(lambda clause: not PATTERNS["asking"].search(clause), split_clauses(sentence)))
    while clauses and PATTERNS["dependent"].search(clauses[-1].strip(EDGE_MARKS)):  # it leads up to the question
        clauses.pop()
    statement = "".join(clauses).rstrip(EDGE_MARKS)
    shortest = SHORTEST_CHINESE_STATEMENT if is_chinese(statement) else SHORTEST_ENGLISH_STATEMENT
    return statement if len(statement) >= shortest else ""


def split_phrases(sentence: str) -> list[str]:
    """Split into clauses that can each end a title. A comma inside quotation marks or brackets ends none."""
    phrases: list[str] = []
    for clause in split_clauses(sentence):
        for phrase in PATTERNS["unmarkedClauseEnd"].split(clause):
            if phrases and (_has_open_bracket(phrases[-1]) or _is_one_subject(phrases[-1], phrase)):
                phrases[-1] += phrase
            elif phrase:
                phrases.append(phrase)
    return phrases


def _is_one_subject(before: str, after: str) -> bool:
    if not after.lower().startswith("and i ") or before.endswith(", "):
        return False
    subject = trim(before)
    is_companion = PATTERNS["companion"].fullmatch(subject) and not PATTERNS["pastAction"].match(subject)
    return bool(is_companion or PATTERNS["pluralVerb"].match(after))


def _has_open_bracket(text: str) -> bool:
    unclosed = any(text.count(opening) > text.count(closing) for opening, closing in PAIRS.items())
    return unclosed or text.count("‘") > text.count("’") or text.count('"') % 2 == 1


def trim(phrase: str) -> str:
    """Return the phrase without its lead-in and padding."""
    text = PATTERNS["leadIn"].sub("", phrase.strip()).strip(EDGE_MARKS)
    return PATTERNS["padding"].sub("", text).strip(EDGE_MARKS)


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
    if PATTERNS["happened"].search(sentence.text):
        weight *= 1.4
    return weight


def headlines_of(sentence: Sentence, scores: dict[str, float]) -> list[Headline]:
    """Try each phrase of the sentence, alone and with the next."""
    limit = title_limit(sentence.text)
    scored_words = [word for word in sentence.words if word.key in scores]
    weight = opening_weight(sentence)
    tried = split_phrases(sentence.text)[:PHRASES_TRIED]
    headlines = []
    for index, phrase in enumerate(tried):
        alone = trim(phrase)
        if not any(word.text in alone for word in scored_words):
            continue
        uncut_texts = [alone]
        if index + 1 < len(tried) and _can_end_title(tried[index + 1]):
            uncut_texts.append(trim(phrase + tried[index + 1]))
        for uncut in uncut_texts:
            text = _cut(uncut, limit)
            keys = frozenset(word.key for word in scored_words if word.text in text)
            if not keys:
                continue
            wording = math.prod(factor for name, factor in WORDING_FACTORS.items() if PATTERNS[name].search(text))
            if len(text) < limit // 6:
                wording *= 0.6
            value = total_score(keys, scores) ** 0.6 * weight * wording
            if text != uncut:
                value *= 0.7
            if text != alone:  # the second phrase must earn its room
                value *= 0.85
            if PATTERNS["asking"].search(phrase):
                value *= 0.45 if sentence.message.speaker else 0.7  # to an assistant, the question may be the subject
            if PATTERNS["dependent"].search(phrase.strip(EDGE_MARKS)) or PATTERNS["dependent"].search(alone):
                value *= 0.6 if text == alone or PATTERNS["dependent"].match(alone) else 0.9
            headlines.append(Headline(text, value, keys, sentence))
        if not PATTERNS["scene"].search(alone):  # later phrases count less, unless the subject is yet to come
            weight *= 0.85
    return headlines


def _cut(text: str, limit: int) -> str:
    """End a phrase that is too long before its last part that fits, and only failing that with an ellipsis."""
    if len(text) <= limit:
        return text
    if ends := list(PATTERNS["lastResortEnd"].finditer(text, 0, limit)):
        return text[: ends[-1].start()].rstrip(EDGE_MARKS)
    return one_line(text, limit)


def _can_end_title(phrase: str) -> bool:
    return not any(PATTERNS[name].search(phrase.strip(EDGE_MARKS)) for name in ("asking", "dependent", "feeling"))
