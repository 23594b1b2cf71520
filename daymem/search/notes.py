"""Dictionary entries and journal notes in search results: a group of their own, ranked apart from the days."""

from daymem.search.matching import Matcher
from daymem.search.passages import saturate
from daymem.search.query import Query, as_seen
from daymem.search.shapes import SearchedNote
from daymem.search.snippets import marker
from daymem.search.terms import Analyser

NAME_WEIGHT = 3
TIMELY_BONUS = 1  # for a journal note that overlaps a date of the query


def rank_notes(
    notes: list[SearchedNote], query: Query, allowed: tuple[str, str], analyser: Analyser
) -> list[SearchedNote]:
    """Notes with a real match; for a date alone, the journal of that time."""
    earliest, latest = allowed
    matcher = marker(query.terms, analyser)
    scores: dict[int, float] = {}  # by place in `notes`
    for at, note in enumerate(notes):
        is_dated = "from" in note
        if is_dated and (note["to"] < earliest or note["from"] > latest):
            continue
        score = note_score(note, query, matcher) if matcher.terms else 0
        timely = is_dated and any(note["from"] <= str(one.last) and str(one.first) <= note["to"] for one in query.dates)
        if score or (timely and query.date_only):
            scores[at] = score + TIMELY_BONUS if timely else score
    best_first = sorted(scores, key=lambda at: -scores[at])
    return [notes[at] for at in best_first]


def note_score(note: SearchedNote, query: Query, matcher: Matcher) -> float:
    terms, analyser = matcher.terms, matcher.analyser
    names = analyser.fold_with_joints(" ".join(note["names"]))
    text = analyser.fold_with_joints(note["text"])
    if not all(phrase in as_seen(f"{names} {text}") for phrase in query.phrases):
        return 0
    in_names = matcher.count(names)
    in_text = matcher.count(text)
    score = 0.0
    for at, term in enumerate(terms):
        for_name = NAME_WEIGHT if at in in_names else 0
        for_text = saturate(in_text.get(at, 0), relative_length=1, k1=1, b=0)
        score += term.weight * (for_name + for_text)
    return score
