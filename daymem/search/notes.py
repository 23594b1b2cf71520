"""Dictionary entries and journal notes in search results: a group of their own, ranked apart from the days."""

from daymem.search.passages import count_matches, saturate
from daymem.search.query import Query, squeeze
from daymem.search.shapes import SearchedNote
from daymem.search.terms import Analyser

MOST_NOTES = 5
NAME_WEIGHT = 3


def rank_notes(
    notes: list[SearchedNote], query: Query, allowed: tuple[str, str], analyser: Analyser
) -> list[SearchedNote]:
    """Notes with a real match; for a date alone, the journal of that time."""
    scored = []
    terms = [term for term in query.terms if term.strong]
    for at, note in enumerate(notes):
        if "from" in note and (note["to"] < allowed[0] or note["from"] > allowed[1]):
            continue
        score = note_score(note, query, analyser) if terms else 0
        timely = "from" in note and any(note["from"] <= str(d.last) and str(d.first) <= note["to"] for d in query.dates)
        if score or (timely and query.date_only):
            scored.append((-score - timely, at))
    return [notes[at] for _, at in sorted(scored)[:MOST_NOTES]]


def note_score(note: SearchedNote, query: Query, analyser: Analyser) -> float:
    terms = [term for term in query.terms if term.strong]
    names, text = analyser.fold(" ".join(note["names"])), analyser.fold(note["text"])
    if not all(phrase in squeeze(f"{names} {text}") for phrase in query.phrases):
        return 0
    in_names, in_text = count_matches(names, terms, analyser), count_matches(text, terms, analyser)
    score = 0.0
    for at, term in enumerate(terms):
        score += term.weight * (NAME_WEIGHT * (at in in_names) + saturate(in_text.get(at, 0), 1, 1, 0))
    return score
