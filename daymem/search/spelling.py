"""Looks up a question's terms. A word that occurs nowhere may be half typed, or written another way."""

from typing import NamedTuple

from msgspec.structs import replace

from daymem.core.patterns import regex
from daymem.search.postings import units_with_all
from daymem.search.query import Query, Term
from daymem.search.shapes import Index, Postings
from daymem.search.terms import HASH, SHORT_HASH, Analyser

SHORTEST_PREFIX = 3
NAME_AND_NUMBER = regex(r"([a-z]{2,})-?([0-9]+)")


class Lookup(NamedTuple):
    terms: list[Term]
    postings: list[Postings]  # of each term
    missing: list[str]  # words asked for that occur nowhere
    corrected: list[Term]  # those that stand for another word than was typed


def look_up(index: Index, query: Query, analyser: Analyser) -> Lookup:
    terms = list(query.terms)
    index.preload(term.text for term in terms)
    postings = [term_postings(index, term) for term in terms]
    lookup = Lookup(terms, postings, [], [])
    typed = [at for at, term in enumerate(terms) if term.typed]
    for at in typed:
        term = terms[at]
        has_synonym = any(postings[place] for place, other in enumerate(terms) if other.like == term.text)
        if postings[at] or has_synonym:
            continue
        if not term.required and (other := other_spelling(index, term)):
            substitute(lookup, at, other, index)
            lookup.corrected.append(other)
        elif not term.required and (other := completed(index, term, at == typed[-1], analyser)):
            substitute(lookup, at, other, index)
        elif promote_parts(term, lookup):
            continue
        elif term.strong:
            lookup.missing.append(term.typed)
    lookup.missing.extend(missing_stretches(query, lookup, analyser))
    return lookup


def term_postings(index: Index, term: Term) -> Postings:
    if term.kind == "pair":
        return {}
    return index.lookup(term.text, prefix=term.kind == "prefix" or term.text.endswith("."))


def substitute(lookup: Lookup, at: int, other: Term, index: Index) -> None:
    """Put another term in the place of one, also in the pairs and synonyms that name it."""
    new_text = {lookup.terms[at].text: other.text}
    lookup.terms[at] = other
    lookup.postings[at] = term_postings(index, other)
    for place, term in enumerate(lookup.terms):
        if term.kind == "pair":
            words = [new_text.get(word, word) for word in term.text.split(" ")]
            lookup.terms[place] = replace(term, text=" ".join(words))
        elif term.like in new_text:
            lookup.terms[place] = replace(term, like=other.text)


def other_spelling(index: Index, term: Term) -> Term | None:
    """Return gpt-4 for gpt4, or the other way round, if the index has that."""
    match = NAME_AND_NUMBER.fullmatch(term.typed)
    if not match:
        return None
    text, kind = ("".join(match.groups()), "word") if term.kind == "code" else ("-".join(match.groups()), "code")
    return replace(term, text=text, kind=kind) if index.lookup(text) else None


def completed(index: Index, term: Term, is_last: bool, analyser: Analyser) -> Term | None:
    """Return the term that the index has for a hash of another length, or for a last word that is half typed."""
    typed = term.typed
    if term.kind == "code":  # ENT-22 is not on its way to ENT-221, but 3.11 stands for 3.11.4
        is_series = term.text.count(".") == 1 and index.lookup(f"{term.text}.", prefix=True)
        return replace(term, text=f"{term.text}.") if is_series else None
    if term.kind == "word" and len(typed) > SHORT_HASH and HASH.fullmatch(typed) and index.lookup(typed[:SHORT_HASH]):
        return replace(term, text=typed[:SHORT_HASH])
    if len(typed) < SHORTEST_PREFIX or not (is_last or HASH.fullmatch(typed)):
        return None
    if index.lookup(typed, prefix=True):
        return replace(term, text=typed, kind="prefix")
    # The index has stems, which may be shorter than what is typed so far: "campin" is on its way to "camp".
    for ending in analyser.words["endings"]:
        for length in range(1, len(ending)):
            if typed.endswith(ending[:length]):
                stem = analyser.stem(typed + ending[length:])
                if len(stem) >= SHORTEST_PREFIX and index.lookup(stem):
                    return replace(term, text=stem)
    stem = analyser.stem(f"{typed}ing")
    if typed[-1] == typed[-2] and index.lookup(stem):  # "runn"
        return replace(term, text=stem)
    return None


def promote_parts(term: Term, lookup: Lookup) -> bool:
    """Let ShippingLabel be found by its parts, if some conversation has them all. Returns whether one has."""
    parts = [at for at, part in enumerate(lookup.terms) if part.part_of == term.text]
    if term.kind != "word" or len(parts) < 2 or not units_with_all([lookup.postings[at] for at in parts]):
        return False
    for at in parts:
        lookup.terms[at] = replace(lookup.terms[at], weight=1, strong=term.strong)
    return True


def missing_stretches(query: Query, lookup: Lookup, analyser: Analyser) -> list[str]:
    """Return the stretches of unspaced script that no known pair of characters covers."""
    known = {term.text for at, term in enumerate(lookup.terms) if lookup.postings[at]}
    unknown = {term.text for term in lookup.terms if term.strong} - known
    missing = []
    for run in query.runs:
        uncovered = ""  # the run, with a space for each character that is covered
        for at, char in enumerate(run):
            pairs = run[max(0, at - 1) : at + 1], run[at : at + 2]
            is_known = any(len(pair) == 2 and pair in known for pair in pairs)
            is_light = not uncovered[-1:].strip() and char in analyser.words["lightCharacters"]
            if is_known or is_light or char in analyser.words["dropAlone"]:
                char = " "
            uncovered += char
        missing += [word for word in uncovered.split() if len(word) > 1 or word in unknown]
    return list(dict.fromkeys(missing))
