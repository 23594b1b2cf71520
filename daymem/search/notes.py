"""Dictionary entries and journal notes in search results: a group of their own, ranked apart from the days."""

from daymem.search.passages import count_matches, saturate
from daymem.search.query import Query, squeeze
from daymem.search.shapes import SearchedNote
from daymem.search.terms import Analyser

MOST_NOTES = 5
NAME_WEIGHT = 3
TIMELY_BONUS = 1  # for a journal note that overlaps a date of the query


def rank_notes(
    notes: list[SearchedNote], query: Query, allowed: tuple[str, str], analyser: Analyser
) -> list[SearchedNote]:
    """Notes with a real match; for a date alone, the journal of that time."""
    earliest, latest = allowed
    has_strong_term = any(term.strong for term in query.terms)
    scores: dict[int, float] = {}  # by place in `notes`
    for at, note in enumerate(notes):
        is_dated = "from" in note
        if is_dated and (note["to"] < earliest or note["from"] > latest):
            continue
        score = note_score(note, query, analyser) if has_strong_term else 0
        timely = is_dated and any(note["from"] <= str(one.last) and str(one.first) <= note["to"] for one in query.dates)
        if score or (timely and query.date_only):
            scores[at] = score + TIMELY_BONUS if timely else score
    best_first = sorted(scores, key=lambda at: -scores[at])
    return [notes[at] for at in best_first[:MOST_NOTES]]


def note_score(note: SearchedNote, query: Query, analyser: Analyser) -> float:
    terms = [term for term in query.terms if term.strong]
    names = analyser.fold(" ".join(note["names"]))
    text = analyser.fold(note["text"])
    if not all(phrase in squeeze(f"{names} {text}") for phrase in query.phrases):
        return 0
    in_names = count_matches(names, terms, analyser)
    in_text = count_matches(text, terms, analyser)
    score = 0.0
    for at, term in enumerate(terms):
        for_name = NAME_WEIGHT if at in in_names else 0
        for_text = saturate(in_text.get(at, 0), relative_length=1, k1=1, b=0)
        score += term.weight * (for_name + for_text)
    return score
