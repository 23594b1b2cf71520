"""A question in someone's own words becomes dates, quoted phrases and weighted terms."""

import re
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from daymem.search.dates import DatePhrase, find_dates
from daymem.search.tables import Tables, Weights
from daymem.search.terms import Analyser

LONGEST_QUERY = 1000
QUOTED = re.compile('["“”「『]([^"“”「」『』]*)["“”」』]')
SPACES = re.compile("[\t-\r \x85\u2028\u2029]+")


class Term(NamedTuple):
    """`kind` is "run" (unspaced script), "word", "prefix" or "pair" (two words, scored in passages only)."""

    text: str
    kind: str
    weight: float
    strong: bool  # a match on it is a real match, not a stray character
    required: bool = False  # it stands in a quoted phrase
    like: str = ""  # the term that it is a synonym of


class Query(NamedTuple):
    terms: list[Term]
    phrases: list[str]
    dates: list[DatePhrase]
    date_only: bool
    wants_recent: bool


def squeeze(text: str) -> str:
    return SPACES.sub(" ", text).strip(" ")


def any_of(words: list[str]) -> str:
    """A pattern for the longest of these words that fits; English ones only as whole words."""
    return "|".join(rf"\b{word}\b" if word.isascii() else word for word in sorted(words, key=lambda word: -len(word)))


def remove_words(text: str, words: list[str]) -> str:
    return re.sub(any_of(words), " ", text, flags=re.ASCII)


def parse_query(text: str, today: date, analyser: Analyser, tables: Tables) -> Query:
    words = analyser.words
    weights = tables["weights"]
    folded = squeeze(analyser.fold(text))
    phrases = [squeeze(phrase) for phrase in QUOTED.findall(folded) if squeeze(phrase)]
    outside = squeeze(QUOTED.sub(" | ", folded))
    dates = find_dates(outside, today, tables["dates"])
    undated = cut_out(outside, dates)
    wants_recent = remove_words(undated, words["recencyWords"]) != undated
    asking = words["recencyWords"] + words["questionWords"]
    # 上周三聊了什么 has words, but none that says what to look for.
    subject = find_terms(remove_words(undated, asking + words["emptyWords"]), analyser, weights, drop=True)
    aimless = not subject and not phrases and (bool(dates) or wants_recent)
    if aimless:
        kept = " ".join(outside[phrase.start : phrase.end] for phrase in dates if phrase.vague)
    else:
        kept = remove_words(cut_out(outside, [phrase for phrase in dates if not phrase.vague]), asking)
    terms = find_terms(kept, analyser, weights, drop=True)
    terms += synonyms_of(terms, analyser, weights)
    if terms and not aimless:
        for one in dates:  # a plan names its date long before that day
            named = find_terms(outside[one.start : one.end], analyser, weights, drop=True)
            terms += [
                Term(term.text, term.kind, weights["dateWords"], strong=False) for term in named if term.weight == 1
            ]
    for phrase in phrases:
        required = [term._replace(required=True) for term in find_terms(phrase, analyser, weights, drop=False)]
        terms = required + terms
    if not terms and not aimless:
        terms = find_terms(outside, analyser, weights, drop=False)
    return Query(distinct(terms), phrases, dates, date_only=aimless and bool(dates), wants_recent=wants_recent)


def cut_out(text: str, dates: list[DatePhrase]) -> str:
    for phrase in reversed(dates):
        text = f"{text[: phrase.start]} | {text[phrase.end :]}"
    return text


def distinct(terms: list[Term]) -> list[Term]:
    first: dict[str, Term] = {}
    for term in terms:
        kept = first.setdefault(term.text, term)
        first[term.text] = kept._replace(strong=kept.strong or term.strong)
    return list(first.values())


def find_terms(text: str, analyser: Analyser, weights: Weights, drop: bool) -> list[Term]:
    """With `drop`, function words are left out."""
    terms = [term for run in analyser.runs(text) for term in run_terms(run, analyser, weights, drop)]
    stems = []
    for word in analyser.spaced_words(text):
        if not (drop and word in analyser.stop_words):
            stem, *parts = analyser.word_terms(word)
            terms.append(Term(stem, "word", 1, strong=True))
            terms += [Term(part, "word", weights["wordPart"], strong=False) for part in parts]
            stems.append(stem)
    pairs = [Term(f"{one} {other}", "pair", weights["wordPair"], strong=False) for one, other in pairwise(stems)]
    return terms + pairs


def run_terms(run: str, analyser: Analyser, weights: Weights, drop: bool) -> list[Term]:
    alone = first = second = ""
    if drop:
        alone = analyser.words["dropAlone"]
        first = analyser.words["dropFirst"]
        second = analyser.words["dropSecond"]
    terms = []
    for at, char in enumerate(run):
        before = run[at - 1] if at else ""
        after = run[at + 1 : at + 2]
        if char not in alone:
            stands_alone = all(other == "" or other in alone for other in (before, after))
            terms.append(Term(char, "run", weights["character"], strong=stands_alone))
        if after and char not in first and after not in second:
            terms.append(Term(char + after, "run", 1, strong=True))
    return terms


def synonyms_of(terms: list[Term], analyser: Analyser, weights: Weights) -> list[Term]:
    """People rarely ask in the words that they used then: 父亲 for 爸爸, "photo" for "pic"."""
    found = []
    for group in analyser.words["synonyms"]:
        kind = "word" if group[0].isascii() else "run"
        if any(term.kind == kind for term in terms):
            stems = [analyser.stem(word) for word in group]
            asked = next((term.text for term in terms if term.text in stems), None)
            if asked:
                found += [Term(stem, kind, weights["synonym"], strong=True, like=asked) for stem in stems]
    return found
