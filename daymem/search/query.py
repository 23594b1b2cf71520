"""A question in someone's own words becomes dates, quoted phrases and weighted terms."""

import re
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.search.dates import DatePhrase, find_dates
from daymem.search.diary_dates import in_this_diary
from daymem.search.sections import EMPHASIS
from daymem.search.shapes import Index
from daymem.search.tables import Tables, Weights
from daymem.search.terms import JOINT, Analyser

LONGEST_QUERY = 1000
QUOTED = regex('["“”「『]([^"“”「」『』]*)["“”」』]')
UNSEEN = regex(f"[*`~{JOINT}]")
# The verb of "when did I fly" and of 学过.
ASKED_VERB = regex(r"\b(?:did|do|have|had) (?:i|we|you) (?:(?:ever|first|last) )?([a-z]+)|([^ ]过)", re.ASCII)
SPACES = regex("[\t-\r \x85\u2028\u2029]+")


class Term(NamedTuple):
    """`kind` is "run" (unspaced script), "word", "name" (dotted), "prefix" or "pair" (scored in passages only)."""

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
    runs: list[str]  # of unspaced script, without the question words


def squeeze(text: str) -> str:
    return SPACES.sub(" ", text).strip(" ")


def as_seen(folded: str) -> str:
    """For comparing phrases."""
    return squeeze(UNSEEN.sub("", folded))


def any_of(words: list[str]) -> str:
    """A pattern for the longest of these words that fits; English ones only as whole words."""
    return "|".join(rf"\b{word}\b" if word.isascii() else word for word in sorted(words, key=lambda word: -len(word)))


def remove_words(text: str, words: list[str]) -> str:
    return re.sub(any_of(words), " ", text, flags=re.ASCII)


def parse_query(text: str, today: date, index: Index, analyser: Analyser, tables: Tables) -> Query:
    words = analyser.words
    weights = tables["weights"]
    folded = squeeze(analyser.fold_with_joints(EMPHASIS.sub("", text)))
    phrases = [as_seen(phrase) for phrase in QUOTED.findall(folded) if as_seen(phrase)]
    outside = squeeze(QUOTED.sub(" | ", folded))
    dates = in_this_diary(find_dates(outside, today, tables["dates"]), outside, index, analyser)
    undated = cut_out(outside, dates)
    wants_recent = remove_words(undated, words["recencyWords"]) != undated
    asking = words["recencyWords"] + words["questionWords"]
    # 上周三聊了什么 has words, but none that says what to look for.
    aim = remove_words(undated, asking + words["emptyWords"])
    if not dates and not phrases and index.units and asks_for_first_day(undated, aim, analyser, weights):
        first = date.fromisoformat(min(unit.day for unit in index.units))
        dates, aim = [DatePhrase(0, 0, first, first, vague=False, hour=None)], ""
    subject = find_terms(aim, analyser, weights, drop=True)
    aimless = not subject and not phrases and (bool(dates) or wants_recent)
    if aimless:
        kept = " ".join(outside[phrase.start : phrase.end] for phrase in dates if phrase.vague)
    else:
        kept = remove_words(cut_out(outside, [phrase for phrase in dates if not phrase.vague]), asking)
    terms = without_mere_verbs(find_terms(kept, analyser, weights, drop=True), kept, analyser)
    terms += synonyms_of(terms, analyser, weights)
    if terms and not aimless:
        for one in dates:  # a plan names its date long before that day
            named = find_terms(outside[one.start : one.end], analyser, weights, drop=True)
            terms += [
                Term(term.text, term.kind, weights["dateWords"], strong=False) for term in named if term.weight == 1
            ]
    for phrase in phrases:
        found = find_terms(phrase, analyser, weights, drop=False)
        terms = [term._replace(required=term.kind in ("run", "word") and not term.part_of) for term in found] + terms
    if not terms and not aimless:
        terms = find_terms(outside, analyser, weights, drop=False)
    wants_change = analyser.has_any(undated, words["changeWords"])
    runs = analyser.runs(" ".join([kept, *phrases]))
    return Query(distinct(terms), phrases, dates, aimless and bool(dates), wants_recent, wants_change, runs)


def asks_for_first_day(text: str, aim: str, analyser: Analyser, weights: Weights) -> bool:
    """As "what did we first talk about" does. `aim` is the text without its empty words; "first" alone is a word."""
    rest = remove_words(aim, analyser.words["earliestWords"])
    return text != aim != rest and not find_terms(rest, analyser, weights, drop=True)


def without_mere_verbs(terms: list[Term], text: str, analyser: Analyser) -> list[Term]:
    """A verb adds to a day's score, but makes no match by itself if the question has a subject."""
    words = analyser.words
    light = words["lightCharacters"] + words["dropAlone"]
    asked = [english or chinese for english, chinese in ASKED_VERB.findall(text)]
    verbs = {analyser.stem(word) for word in words["verbs"] + asked}

    def is_verb(term: Term) -> bool:
        return term.text in verbs or (term.kind == "run" and all(char in light for char in term.text))

    if not any(term.strong and not is_verb(term) for term in terms):
        return terms
    return [term._replace(strong=False) if is_verb(term) else term for term in terms]


def cut_out(text: str, dates: list[DatePhrase]) -> str:
    for phrase in reversed(dates):
        text = f"{text[: phrase.start]} | {text[phrase.end :]}"
    return text


def distinct(terms: list[Term]) -> list[Term]:
    first: dict[str, Term] = {}
    for term in terms:
        kept = first.setdefault(term.text, term)
        first[term.text] = kept._replace(strong=kept.strong or term.strong, required=kept.required or term.required)
    return list(first.values())


def find_terms(text: str, analyser: Analyser, weights: Weights, drop: bool) -> list[Term]:
    """With `drop`, function words are left out."""
    terms = [term for run in analyser.runs(text) for term in run_terms(run, analyser, weights, drop)]
    names = analyser.names(text)
    terms += [Term(name, "name", 1, strong=True, typed=name) for name in names]
    stems = []
    for word in analyser.spaced_words(text):
        if not (drop and word in analyser.stop_words):
            stem, *parts = analyser.word_terms(word)
            typed = word.replace(JOINT, "")
            # The `py` of callback.py must not find every other such file.
            name = next((name for name in names if typed in re.split("[._-]", name)), "")
            if name:
                terms.append(Term(stem, "word", weights["wordPart"], strong=False, part_of=name))
            else:
                terms.append(Term(stem, "word", 1, strong=True, typed=typed))
            terms += [Term(part, "word", weights["wordPart"], strong=False, part_of=name or stem) for part in parts]
            stems += parts if JOINT in word and parts else [stem]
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
    """People rarely ask in the words that they used then: 父亲 for 爸爸, "photo" for "pic", "pet" for "dog"."""
    found = []
    kinds = [([word], others) for word, others in analyser.words["kinds"].items()]
    for asked_words, others in [(group, group) for group in analyser.words["synonyms"]] + kinds:
        kind = "word" if others[0].isascii() else "run"
        # Stemming every list would be a good part of a cold search.
        stems = [analyser.stem(word) for word in asked_words if any(term.text[0] == word[0] for term in terms)]
        asked = next((term for term in terms if term.text in stems and not term.part_of), None)
        if asked:
            found += [
                Term(analyser.stem(word), kind, weights["synonym"], asked.strong, like=asked.text) for word in others
            ]
    return found
