"""Looks up a question's terms. A word that occurs nowhere may be half typed, mistyped, or really missing."""

from typing import NamedTuple

from msgspec.structs import replace

from daymem.search.postings import units_with_all
from daymem.search.query import Query, Term
from daymem.search.shapes import Index, Postings
from daymem.search.terms import HASH, PLAIN_WORD, SHORT_HASH, Analyser

SHORTEST_PREFIX = 3
SHORTEST_CORRECTED = 6
MOST_CORRECTED = 8  # words of one question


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
        if not term.required and (other := completed(index, term, at == typed[-1], analyser)):
            substitute(lookup, at, other, index)
        elif promote_parts(term, lookup):
            continue
        elif not term.required and len(lookup.corrected) < MOST_CORRECTED and (other := corrected(index, term)):
            substitute(lookup, at, other, index)
            lookup.corrected.append(other)
        elif term.strong:
            lookup.missing.append(term.typed)
    lookup.missing.extend(missing_stretches(query, lookup, analyser))
    return lookup


def term_postings(index: Index, term: Term) -> Postings:
    return {} if term.kind == "pair" else index.lookup(term.text, prefix=term.kind == "prefix")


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


def completed(index: Index, term: Term, is_last: bool, analyser: Analyser) -> Term | None:
    """Return the term that the index has for a hash of another length, or for a last word that is half typed."""
    typed = term.typed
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


def corrected(index: Index, term: Term) -> Term | None:
    """Return the most frequent word that is one slip away. People rarely mistype the first letter."""
    if not term.strong or len(term.typed) < SHORTEST_CORRECTED or not PLAIN_WORD.fullmatch(term.typed):
        return None
    best = None
    most_units = 0  # a word may have none, since an agent's index leaves some out
    for word in sorted(index.words_starting(term.text[0])):
        if is_one_slip(term.text, word) and (units := len(index.lookup(word))) > most_units:
            best, most_units = replace(term, text=word), units
    return best


def is_one_slip(typed: str, word: str) -> bool:
    """Return whether a letter is too many, too few or wrong, or two are swapped."""
    if abs(len(typed) - len(word)) > 1 or len(word) < SHORTEST_CORRECTED - 1:
        return False
    while typed and typed[:1] == word[:1]:
        typed, word = typed[1:], word[1:]
    is_swap = typed[:2] == word[:2][::-1] and typed[2:] == word[2:]
    return typed[1:] == word or typed == word[1:] or typed[1:] == word[1:] or is_swap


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
