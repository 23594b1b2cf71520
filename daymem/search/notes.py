"""Dictionary entries and journal notes in search results: a group of their own, ranked apart from the days."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.needed import DATE, Needs
from daymem.search.phrases import has_phrase
from daymem.search.query import Query
from daymem.search.shapes import Scope, SearchedNote
from daymem.search.spelling import Lookup

NAME_WEIGHT = 3
TIMELY_BONUS = 1  # for a journal note that overlaps a date of the query


class RankedNote(NamedTuple):
    note: SearchedNote
    score: float
    lacks: list[str]
    near: bool  # as a day is: it lacks a word of the question, or is of another date


def rank_notes(
    notes: list[SearchedNote], query: Query, needs: Needs, scope: Scope, matcher: Matcher
) -> list[RankedNote]:
    """Return the notes that match and then the near matches, best first; for a date alone, the journal of that time."""
    if scope.has_filter:
        return []
    ranked = []
    for note in notes:
        is_timely = False
        if "from" in note:
            if not overlaps(note, scope.first, scope.last):
                continue
            is_timely = any(overlaps(note, str(phrase.first), str(phrase.last)) for phrase in query.dates)
        score, found = note_score(note, query, matcher)
        if is_timely and (score or query.date_only):
            score += TIMELY_BONUS
        if score:
            absent = [word for word in needs.words if not word.is_among(found)]
            lacks = [word.text for word in absent if word.part != DATE or not is_timely]
            is_other_date = needs.has_sure_date and "from" in note and not is_timely
            ranked.append(RankedNote(note, score, lacks, near=is_other_date or bool(lacks)))
    return sorted(ranked, key=lambda match: (match.near, -match.score))


def missing_words(query: Query, lookup: Lookup, needs: Needs, notes: list[RankedNote]) -> list[str]:
    """Return the words asked for that no day and no note has. Every note that was found has the quoted ones."""
    quoted = [word for word in lookup.missing if not notes and any(word in phrase for phrase in query.phrases)]
    unquoted = [word for word in needs.nowhere() if all(word in match.lacks for match in notes)]
    return list(dict.fromkeys(quoted + unquoted))


def overlaps(note: SearchedNote, first: str, last: str) -> bool:
    return note["from"] <= last and first <= note["to"]


def note_score(note: SearchedNote, query: Query, matcher: Matcher) -> tuple[float, set[str]]:
    """Return its score, and the terms that it has."""
    if not matcher.terms:
        return 0, set()
    names = matcher.analyser.fold_with_joints(" ".join(note["names"]))
    text = matcher.analyser.fold_with_joints(note["text"])
    if not all(has_phrase(f"{names} {text}", phrase) for phrase in query.phrases):
        return 0, set()
    in_names = matcher.count(names)
    in_text = matcher.count(text)
    score = 0.0
    for at, term in enumerate(matcher.terms):
        count = in_text.get(at, 0)
        if term.strong:
            score += term.weight * (NAME_WEIGHT * (at in in_names) + count / (count + 1))
    return score, {matcher.terms[at].text for at in in_names | in_text}
