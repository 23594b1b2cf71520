"""The words of a working session: which of them tell what it was about, and which are said in every session."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from operator import add
from pathlib import Path
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.distill.offline.vocabulary import vocabulary

WORD = regex(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|v?\d+(?:\.\d+)+")  # also the parts of an identifier
ROUTINE_SHARE = 0.15  # of its weight, for a word that any session has
SAID_ONCE = 0.4  # whoever said it: nobody took it up
HAN_PAIR_SHARE = 0.6  # a Chinese word gives about two pairs


class WorkWords(NamedTuple):
    past: dict[str, str]  # the verbs that open a commit's subject or a todo item, with their past forms
    routine: frozenset[str]  # stems
    routine_chinese: re.Pattern[str]


@cache
def work_words() -> WorkWords:
    lists = json.loads((Path(__file__).parent / "work_words.json").read_bytes())
    regular = {verb: re.sub("(?<![aeiou])y$", "i", verb).removesuffix("e") + "ed" for verb in lists["verbs"].split()}
    routine = frozenset(map(vocabulary().analyser.stem, lists["routine"].split()))
    return WorkWords(regular | lists["irregularPast"], routine, re.compile(lists["routineChinese"].replace(" ", "|")))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Empty for a word that says nothing."""
    word = word.lower()
    return "" if word in vocabulary().analyser.stop_words else vocabulary().analyser.stem(word)


def terms_of(text: str) -> list[str]:
    """Each once, in order."""
    return list(_terms_of(text))


@lru_cache(maxsize=4096)  # a statement is weighed many times
def _terms_of(text: str) -> tuple[str, ...]:
    terms = list(filter(None, map(_stem, WORD.findall(text))))
    if not text.isascii():
        for run in vocabulary().analyser.runs(work_words().routine_chinese.sub(" ", text)):
            terms += map(add, run, run[1:])
    return tuple(dict.fromkeys(terms))


def telling_terms(text: str) -> list[str]:
    return [term for term in terms_of(text) if term not in work_words().routine]


def in_past_tense(text: str) -> str:
    """ "Add a lock" was done, and is no longer an order."""
    first, _, rest = text.partition(" ")
    past = work_words().past.get(first.lower())
    return f"{past.capitalize()} {rest}" if past and rest else text


def worth_of_terms(texts: Iterable[tuple[str, float]]) -> dict[str, float]:
    """A term is worth more the more texts have it. Each text comes with its weight."""
    weights: defaultdict[str, list[float]] = defaultdict(list)
    for text, weight in texts:
        for term in terms_of(text):
            weights[term].append(weight)
    return {
        term: math.log2(1 + (sum(found) if len(found) > 1 else SAID_ONCE)) * _share(term)
        for term, found in weights.items()
    }


def _share(term: str) -> float:
    if term in work_words().routine:
        return ROUTINE_SHARE
    return 1 if term.isascii() else HAN_PAIR_SHARE
