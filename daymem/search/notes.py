"""Dictionary entries and journal notes in search results: a group of their own, ranked apart from the days."""

from daymem.search.matching import Matcher
from daymem.search.query import Query, as_seen
from daymem.search.shapes import Scope, SearchedNote

NAME_WEIGHT = 3
TIMELY_BONUS = 1  # for a journal note that overlaps a date of the query


def rank_notes(notes: list[SearchedNote], query: Query, scope: Scope, matcher: Matcher) -> list[SearchedNote]:
    """Return the notes with a real match, best first; for a date alone, the journal of that time."""
    if scope.has_filter:
        return []
    scored = []
    for note in notes:
        is_timely = False
        if "from" in note:
            if not overlaps(note, scope.first, scope.last):
                continue
            is_timely = any(overlaps(note, str(phrase.first), str(phrase.last)) for phrase in query.dates)
        score = note_score(note, query, matcher)
        if is_timely and (score or query.date_only):
            score += TIMELY_BONUS
        if score:
            scored.append((score, note))
    return [note for _, note in sorted(scored, key=lambda pair: -pair[0])]


def overlaps(note: SearchedNote, first: str, last: str) -> bool:
    return note["from"] <= last and first <= note["to"]


def note_score(note: SearchedNote, query: Query, matcher: Matcher) -> float:
    if not matcher.terms:
        return 0
    names = matcher.analyser.fold_with_joints(" ".join(note["names"]))
    text = matcher.analyser.fold_with_joints(note["text"])
    if not all(phrase in as_seen(f"{names} {text}") for phrase in query.phrases):
        return 0
    in_names = matcher.count(names)
    in_text = matcher.count(text)
    score = 0.0
    for at, term in enumerate(matcher.terms):
        count = in_text.get(at, 0)
        score += term.weight * (NAME_WEIGHT * (at in in_names) + count / (count + 1))
    return score
