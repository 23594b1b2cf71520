"""The word lists, weights and date grammar that a build puts into `index/tables.json`."""

from functools import cache
from pathlib import Path
from typing import Any, NotRequired

import msgspec
from typing_extensions import TypedDict


class Words(TypedDict):
    unspaced: str  # the scripts that put no space between words, as a character class
    letterFolds: dict[str, str]
    traditional: NotRequired[str]  # a site's tables have them: each folds to the one at its place in `simplified`
    simplified: NotRequired[str]
    stopWords: list[str]
    questionWords: list[str]
    requests: list[str]  # patterns for the words around a question, such as "tell me about". They are not searched
    questionForms: list[str]  # and for those that an answer does not repeat, such as "how old". They are not needed
    emptyWords: list[str]  # words that do not say what to look for
    recencyWords: list[str]
    earliestWords: list[str]
    verbs: list[str]  # that say too little to make a match by themselves
    lightCharacters: str  # the same in Chinese, where a pair of them is no subject either
    goingCharacters: str  # "to go", and then other verbs that stand before a place
    functionCharacters: str  # prepositions, adverbs and the like, which a matching day need not have
    placeCharacters: str  # those of them that follow a noun (桌上), and otherwise start a word (中秋)
    freeCharacters: str  # verbs and nouns of one character, which are no part of the word beside them,
    nounEndings: str  # unless they are one of these and stand after it
    functionWords: list[str]  # that a matching day need not have
    askingWords: list[str]  # besides `questionWords`, those that make a query a question
    framingWords: list[str]  # that a day need not have if the query is a question, as with `emptyWords`
    changeWords: list[str]  # that ask when something was edited
    synonyms: list[list[str]]
    kinds: dict[str, list[str]]  # a word also finds its kinds, but not the other way round
    endings: list[str]  # that a half-typed word may be on its way to
    dropAlone: str  # characters that are no term by themselves,
    dropFirst: str  # or as the first of a pair,
    dropSecond: str  # or as the second
    irregular: dict[str, str]


# A pattern, and the fields that a match sets: each is a number, or "$1" for the number in that group.
DateRule = tuple[str, dict[str, int | str]]


class Grammar(TypedDict):
    macros: dict[str, str]
    names: dict[str, int]
    digits: dict[str, int]
    tens: dict[str, int]
    slots: dict[str, str]  # by field, a letter for each slot that it fills
    slotOrder: str  # from coarse to fine
    monthParts: list[tuple[int, int]]  # first and last day
    yearParts: list[tuple[int, int]]  # first month, and how many
    glue: str  # patterns for what may stand between or around pieces
    through: str
    also: str
    between: str
    sinceBefore: str
    sinceAfter: str
    named: str  # the dates that also stand in titles
    numberRules: list[DateRule]
    chineseRules: list[DateRule]
    englishRules: list[DateRule]


# Those of `data/weights.json`, and the setting `timeDecay`. `docs/internals/ranking.md` says how they work together.
Weights = dict[str, float]


class Spelling(TypedDict):
    sounds: list[tuple[str, str]]  # patterns and their replacements, which in this order give a word's sound
    initials: dict[str, str]  # by first letter, the letters that a word of the same sound may start with
    homophones: list[str]  # each has the characters of one syllable
    english: str  # a Bloom filter of words and names, six bits to a character


class Tables(TypedDict):
    words: Words
    dates: Grammar
    weights: Weights
    spelling: NotRequired[Spelling]  # only a site's tables have it


def _read(name: str) -> Any:
    return msgspec.json.decode((Path(__file__).parent / "data" / f"{name}.json").read_bytes())


@cache
def load_tables() -> Tables:
    return {"words": _read("words"), "dates": _read("dates"), "weights": _read("weights")}


def tables_for_site(time_decay: float) -> Tables:
    """Return the tables with the setting, and with the traditional characters so that a reader needs no OpenCC."""
    tables = load_tables()
    forms = simplified_forms()
    words: Words = {**tables["words"], "traditional": "".join(forms), "simplified": "".join(forms.values())}
    weights = {**tables["weights"], "timeDecay": time_decay}
    spelling = _read("sounds") | _read("lexicon")
    return {"words": words, "dates": tables["dates"], "weights": weights, "spelling": spelling}


@cache
def simplified_forms() -> dict[str, str]:
    """Return OpenCC's table from traditional to simplified characters. Making it takes as long as Python's start."""
    import opencc

    han = [chr(code) for code in range(0x3400, 0xA000)]
    converted = opencc.OpenCC("tw2s").convert("\n".join(han)).split("\n")
    forms = {old: new for old, new in zip(han, converted, strict=True) if old != new and len(new) == 1}
    # A few simplified characters are also traditional ones (么). They stay, so folding twice changes nothing.
    simplified = set(forms.values())
    return {old: new for old, new in forms.items() if old not in simplified}
