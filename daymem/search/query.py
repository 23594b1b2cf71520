"""Turns a question in someone's own words into dates, quoted phrases and weighted terms."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from daymem.core.patterns import regex
from daymem.search.codes import code_of, split_codes
from daymem.search.dates import DatePhrase, cut_out, find_dates
from daymem.search.diary_dates import in_this_diary, without_titles
from daymem.search.phrases import EMPHASIS, as_seen
from daymem.search.shapes import Index
from daymem.search.tables import Tables, Weights
from daymem.search.terms import JOINT, Analyser, squeeze

LONGEST_QUERY = 1000
QUOTED = regex('["“”「『]([^"“”「」『』]*)["“”」』]')
# The verb of "when did I fly" and of 学过.
ASKED_VERB = regex(r"\b(?:did|do|have|had) (?:i|we|you) (?:(?:ever|first|last) )?([a-z]+)|([^ ]过)", re.ASCII)


class Term(msgspec.Struct, frozen=True):
    """`kind` is "run" (unspaced script), "word", "name" (dotted), "code", "prefix" or "pair" (in passages only)."""

    text: str
    kind: str
    weight: float
    strong: bool  # a match on it is a real match, not a stray character or the question's verb
    required: bool = False  # it stands in a quoted phrase
    like: str = ""  # the term that it is a synonym of
    typed: str = ""  # the word that it was made from, if that was asked for
    part_of: str = ""  # the identifier that it is a part of


class Query(NamedTuple):
    terms: list[Term]
    phrases: list[str]
    dates: list[DatePhrase]
    date_only: bool
    wants_recent: bool
    wants_change: bool
    is_question: bool  # and not some bare words, each of which is meant
    runs: list[str]  # of unspaced script, without the question words
    text: str  # folded, and without its quoted phrases. The dates have their places in it
    wanted: str  # `text` without its sure dates and what only asks: "when", "how old", 哪家


def remove_words(text: str, words: list[str]) -> str:
    """Remove the longest of these words wherever one fits; English ones only as whole words."""
    patterns = []
    for word in sorted(words, key=len, reverse=True):
        if word in text:
            patterns.append(rf"\b{word}\b" if word.isascii() else word)
    return re.sub("|".join(patterns), " ", text, flags=re.ASCII) if patterns else text


def remove_patterns(text: str, patterns: list[str]) -> str:
    for pattern in patterns:
        text = squeeze(re.sub(pattern, " ", text, flags=re.ASCII))
    return text


def has_any_word(text: str, words: list[str]) -> bool:
    return remove_words(text, words) != text


def parse_query(
    text: str, today: date, index: Index, analyser: Analyser, tables: Tables, titles: Sequence[str] = ()
) -> Query:
    words = analyser.words
    weights = tables["weights"]
    folded = squeeze(analyser.fold_with_joints(EMPHASIS.sub("", text)))
    phrases = list(filter(None, map(as_seen, QUOTED.findall(folded))))
    request = squeeze(QUOTED.sub(" | ", folded))
    unquoted = remove_patterns(request, words["requests"]) or request
    dates = in_this_diary(
        find_dates(without_titles(unquoted, titles), today, tables["dates"]), unquoted, index, analyser
    )
    undated = cut_out(unquoted, dates)
    wants_recent = has_any_word(undated, words["recencyWords"])
    wants_change = has_any_word(undated, words["changeWords"])

    # 上周三聊了什么 has words, but none that says what to look for.
    asking_words = words["recencyWords"] + words["questionWords"]
    subject = remove_words(undated, asking_words + words["emptyWords"])
    if not dates and not phrases and index.units and asks_for_first_day(undated, subject, analyser, weights):
        first = date.fromisoformat(min(unit.day for unit in index.units))
        dates = [DatePhrase(0, 0, first, first)]
        subject = ""
    has_subject = bool(phrases or find_terms(subject, analyser, weights))
    asks_only_when = not has_subject and bool(dates or wants_recent)

    if asks_only_when:
        searched = wanted = " ".join(unquoted[phrase.start : phrase.end] for phrase in dates if phrase.vague)
    else:
        worded = cut_out(unquoted, [phrase for phrase in dates if not phrase.vague])
        searched = remove_words(worded, asking_words)
        wanted = remove_words(remove_patterns(worded, words["questionForms"]), asking_words)
        if not find_terms(wanted, analyser, weights):
            wanted = searched
    terms = weaken_verbs(find_terms(searched, analyser, weights), searched, analyser)
    terms += synonyms_of(terms, analyser, weights) + other_ways_to_go(searched, analyser)
    if terms and not asks_only_when:
        terms += date_terms(unquoted, dates, analyser, weights)
    for phrase in phrases:
        terms = phrase_terms(phrase, analyser, weights) + terms
    if not terms and not asks_only_when:
        searched = wanted = unquoted
        terms = find_terms(searched, analyser, weights, keep_all=True)
    runs = analyser.runs(" ".join([searched, *phrases]))
    return Query(
        terms=distinct(terms),
        phrases=phrases,
        dates=dates,
        date_only=asks_only_when and bool(dates),
        wants_recent=wants_recent,
        wants_change=wants_change,
        is_question=unquoted != request or has_any_word(unquoted, asking_words + words["askingWords"]),
        runs=runs,
        text=unquoted,
        wanted=wanted,
    )


def asks_for_first_day(text: str, subject: str, analyser: Analyser, weights: Weights) -> bool:
    """Recognise "what did we first talk about". Without such empty words around it, "first" is an ordinary word."""
    rest = remove_words(subject, analyser.words["earliestWords"])
    return text != subject != rest and not find_terms(rest, analyser, weights)


def weaken_verbs(terms: list[Term], text: str, analyser: Analyser) -> list[Term]:
    """A verb adds to a day's score, but makes no match by itself if the question has a subject."""
    light = analyser.words["lightCharacters"] + analyser.words["dropAlone"]
    asked = [english or chinese for english, chinese in ASKED_VERB.findall(text)]
    verbs = set(map(analyser.stem, analyser.words["verbs"] + asked))
    weakened = []
    for term in terms:
        if term.text in verbs or (term.kind == "run" and set(term.text).issubset(light)):
            term = replace(term, strong=False)
        weakened.append(term)
    return weakened if any(term.strong for term in weakened) else terms


def date_terms(text: str, dates: list[DatePhrase], analyser: Analyser, weights: Weights) -> list[Term]:
    """Return the words of the dates as weak terms, since a plan names its date long before that day."""
    terms = []
    for phrase in dates:
        for term in find_terms(text[phrase.start : phrase.end], analyser, weights):
            if term.weight == 1:
                terms.append(Term(term.text, term.kind, weights["dateWords"], strong=False))
    return terms


def phrase_terms(phrase: str, analyser: Analyser, weights: Weights) -> list[Term]:
    terms = find_terms(phrase, analyser, weights, keep_all=True)
    return [replace(term, required=term.kind in ("run", "word", "code") and not term.part_of) for term in terms]


def distinct(terms: list[Term]) -> list[Term]:
    by_text: dict[str, Term] = {}
    for term in terms:
        kept = by_text.get(term.text, term)
        by_text[term.text] = replace(kept, strong=kept.strong or term.strong, required=kept.required or term.required)
    return list(by_text.values())


def find_terms(text: str, analyser: Analyser, weights: Weights, keep_all: bool = False) -> list[Term]:
    """Function words are left out, unless `keep_all` is set."""
    terms = []
    for run in analyser.runs(text):
        terms += run_terms(run, analyser, weights, keep_all)
    names = analyser.names(text)
    terms += [Term(name, "name", 1, strong=True, typed=name) for name in names]
    codes, rest = split_codes(text)
    for code in codes:
        if not any(code[0] in name for name in names):
            terms.append(Term(code_of(code), "code", 1, strong=True, typed=code[0].replace(JOINT, "")))
    stems = []
    for word in analyser.spaced_words(rest):
        if word in analyser.stop_words and not keep_all:
            continue
        stem, *parts = analyser.word_terms(word)
        typed = word.replace(JOINT, "")
        # The `py` of callback.py must not find every other such file.
        name = next((name for name in names if typed in re.split("[._-]", name)), "")
        if name:
            terms.append(Term(stem, "word", weights["wordPart"], strong=False, part_of=name))
        else:
            terms.append(Term(stem, "word", 1, strong=True, typed=typed))
        terms += [Term(part, "word", weights["wordPart"], strong=False, part_of=name or stem) for part in parts]
        stems += stems_for_pairs(word, [stem, *parts])
    return terms + [Term(" ".join(pair), "pair", weights["wordPair"], strong=False) for pair in pairwise(stems)]


def stems_for_pairs(word: str, terms: list[str]) -> list[str]:
    """Of a word's terms, return those that pair with their neighbours: the parts of an identifier, or else its stem."""
    return terms[1:] if JOINT in word and len(terms) > 1 else terms[:1]


def run_terms(run: str, analyser: Analyser, weights: Weights, keep_all: bool) -> list[Term]:
    not_alone = not_first = not_second = ""
    if not keep_all:
        not_alone = analyser.words["dropAlone"]
        not_first = analyser.words["dropFirst"]
        not_second = analyser.words["dropSecond"]
    terms = []
    for at, char in enumerate(run):
        before = run[max(0, at - 1) : at]
        after = run[at + 1 : at + 2]
        if char not in not_alone:
            stands_alone = set(before + after).issubset(not_alone)
            terms.append(Term(char, "run", weights["character"], strong=stands_alone))
        if after and char not in not_first and after not in not_second:
            terms.append(Term(char + after, "run", 1, strong=True))
    return terms


def synonyms_of(terms: list[Term], analyser: Analyser, weights: Weights) -> list[Term]:
    """People rarely ask in the words that they used then: 父亲 for 爸爸, "photo" for "pic", "pet" for "dog"."""
    groups = [(group, group) for group in analyser.words["synonyms"]]
    groups += [([word], kinds) for word, kinds in analyser.words["kinds"].items()]
    synonyms = []
    for asked_words, others in groups:
        stems = set(map(analyser.stem, asked_words))
        if asked := next((term for term in terms if term.text in stems and not term.part_of), None):
            kind = "word" if others[0].isascii() else "run"
            for stem in map(analyser.stem, others):
                synonyms.append(Term(stem, kind, weights["synonym"], asked.strong, like=asked.text))
    return synonyms


def other_ways_to_go(text: str, analyser: Analyser) -> list[Term]:
    """Who asks about 去武汉 may have said 回武汉 or 到武汉 on the day itself."""
    verbs = analyser.words["goingCharacters"]
    terms = []
    for run in analyser.runs(text):
        for at in range(len(run) - 2):
            if run[at] == verbs[0]:
                terms += [Term(verb + run[at + 1], "run", 1, strong=False) for verb in verbs[1:]]
    return terms
