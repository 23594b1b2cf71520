"""Looks up a question's terms. A word that occurs nowhere may be half typed, mistyped, or really missing."""

from typing import NamedTuple

from daymem.search.query import Query, Term
from daymem.search.shapes import Index, Postings
from daymem.search.terms import HASH, PLAIN_WORD, SHORT_HASH, Analyser

SHORTEST_PREFIX = 3
SHORTEST_CORRECTED = 6
MOST_CORRECTED = 8  # words of one question


class Found(NamedTuple):
    terms: list[Term]
    postings: list[Postings]
    missing: list[str]  # words asked for that occur nowhere
    corrected: list[Term]  # those that stand for another word than was typed


def look_up(index: Index, query: Query, analyser: Analyser) -> Found:
    terms = list(query.terms)
    index.expect(term.text for term in terms)
    postings = [{} if term.kind == "pair" else index.lookup(term.text) for term in terms]
    found = Found(terms, postings, [], [])
    typed = [at for at, term in enumerate(terms) if term.typed]
    for at in typed:
        term = terms[at]
        has_synonym = any(postings[place] for place, one in enumerate(terms) if one.like == term.text)
        if postings[at] or has_synonym:
            continue
        if not term.required and (other := stand_in(index, term, at == typed[-1], analyser)):
            substitute(found, at, other, index)
        elif promote_parts(term, found):
            continue
        elif not term.required and len(found.corrected) < MOST_CORRECTED and (other := corrected(index, term)):
            substitute(found, at, other, index)
            found.corrected.append(other)
        elif term.strong:
            found.missing.append(term.typed)
    found.missing.extend(missing_stretches(query, found, analyser))
    return found


def substitute(found: Found, at: int, other: Term, index: Index) -> None:
    """Also in the pairs and synonyms that name it."""
    old = found.terms[at].text
    found.terms[at], found.postings[at] = other, index.lookup(other.text, other.kind == "prefix")
    for place, term in enumerate(found.terms):
        if term.kind == "pair":
            words = [other.text if word == old else word for word in term.text.split(" ")]
            found.terms[place] = term._replace(text=" ".join(words))
        elif term.like == old:
            found.terms[place] = term._replace(like=other.text)


def stand_in(index: Index, term: Term, is_last: bool, analyser: Analyser) -> Term | None:
    """The start of a hash, or the last word on its way to being typed."""
    typed = term.typed
    if term.kind == "word" and len(typed) > SHORT_HASH and HASH.fullmatch(typed) and index.lookup(typed[:SHORT_HASH]):
        return term._replace(text=typed[:SHORT_HASH])
    if len(typed) < SHORTEST_PREFIX or not (is_last or HASH.fullmatch(typed)):
        return None
    if index.lookup(typed, prefix=True):
        return term._replace(text=typed, kind="prefix")
    # The index has stems, which may be shorter than what is typed so far: "campin" is on its way to "camp".
    for ending in analyser.words["endings"]:
        for length in range(1, len(ending)):
            stem = analyser.stem(typed + ending[length:]) if typed.endswith(ending[:length]) else ""
            if len(stem) >= SHORTEST_PREFIX and index.lookup(stem):
                return term._replace(text=stem)
    stem = analyser.stem(f"{typed}ing") if typed[-1] == typed[-2] else ""  # "runn"
    return term._replace(text=stem) if stem and index.lookup(stem) else None


def promote_parts(term: Term, found: Found) -> bool:
    """ShippingLabel is found by its parts, if some conversation has them all."""
    parts = [at for at, part in enumerate(found.terms) if part.part_of == term.text and term.kind == "word"]
    if len(parts) < 2 or not any(all(unit in found.postings[at] for at in parts) for unit in found.postings[parts[0]]):
        return False
    for at in parts:
        found.terms[at] = found.terms[at]._replace(weight=1, strong=term.strong)
    return True


def corrected(index: Index, term: Term) -> Term | None:
    """The most frequent word that is one slip away. People rarely mistype the first letter."""
    if not term.strong or len(term.typed) < SHORTEST_CORRECTED or not PLAIN_WORD.fullmatch(term.typed):
        return None
    near = sorted(word for word in index.words_starting(term.text[0]) if is_one_slip(term.text, word))
    near = [word for word in near if index.lookup(word)]  # an agent's index leaves some units out
    return term._replace(text=max(near, key=lambda word: len(index.lookup(word)))) if near else None


def is_one_slip(typed: str, word: str) -> bool:
    """A letter too many, too few or wrong, or two of them swapped."""
    if abs(len(typed) - len(word)) > 1 or len(word) < SHORTEST_CORRECTED - 1:
        return False
    at = 0
    while at < min(len(typed), len(word)) and typed[at] == word[at]:
        at += 1
    one, other = typed[at:], word[at:]
    is_swap = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return one[1:] == other or one == other[1:] or one[1:] == other[1:] or is_swap


def missing_stretches(query: Query, found: Found, analyser: Analyser) -> list[str]:
    """In unspaced script, what no known pair of characters covers."""
    known = {term.text for term, postings in zip(found.terms, found.postings, strict=True) if postings}
    strong = {term.text for term in found.terms if term.strong}
    missing = []
    for run in query.runs:
        stretch = ""
        for at, char in enumerate(run):
            pairs = [pair for pair in (run[max(0, at - 1) : at + 1], run[at : at + 2]) if len(pair) == 2]
            is_light = not stretch[-1:].strip() and char in analyser.words["lightCharacters"]
            is_covered = is_light or char in analyser.words["dropAlone"] or any(pair in known for pair in pairs)
            stretch += " " if is_covered else char
        missing += [word for word in stretch.split() if len(word) > 1 or (word in strong and word not in known)]
    return list(dict.fromkeys(missing))
