"""Scores each passage of a conversation."""

import msgspec

from daymem.core.shapes import ActionRecord
from daymem.search.matching import Counts, Matcher
from daymem.search.phrases import has_phrase
from daymem.search.query import Query, Term
from daymem.search.sections import WRITTEN_ACTIONS, Passage, Section
from daymem.search.tables import Weights
from daymem.search.terms import HASH, Analyser

WINDOW = 3  # messages: one and its two neighbours


class Scored(msgspec.Struct):
    score: float
    section: Section
    passage: Passage


def has_phrases(section: Section, phrases: list[str], analyser: Analyser) -> bool:
    if not phrases:
        return True
    texts = [analyser.fold(passage.text) for passage in section.passages]
    return all(any(has_phrase(text, phrase) for text in texts) for phrase in phrases)


def score_passages(
    section: Section, query: Query, matcher: Matcher, mean_length: float, weights: Weights
) -> list[Scored]:
    """Return those that match, best first. A message is scored together with its two neighbours."""
    passages = section.passages
    texts = [matcher.analyser.fold_with_joints(passage.text) for passage in passages]
    counts = list(map(matcher.count, texts))
    scored = []
    for at, passage in enumerate(passages):
        if not counts[at] or not passage.weight:
            continue
        if query.phrases and not any(has_phrase(texts[at], phrase) for phrase in query.phrases):
            continue
        totals, length = window_counts(passages, texts, counts, at, weights)
        score = window_score(totals, length / (WINDOW * mean_length), matcher.terms, weights)
        if passage.action:
            score *= action_factor(passage.action, [matcher.terms[place] for place in counts[at]], query, weights)
        scored.append(Scored(score, section, passage))
    return sorted(scored, key=lambda match: -match.score)


def window_counts(
    passages: list[Passage], texts: list[str], counts: list[Counts], centre: int, weights: Weights
) -> tuple[dict[int, float], int]:
    """Return the weighted counts and the length of a passage, with those of its neighbours if it is a message."""
    totals: dict[int, float] = {}
    length = 0
    for at in range(max(0, centre - 1), min(len(passages), centre + 2)):
        share = passages[at].weight
        if at != centre:
            if not (passages[centre].message and passages[at].message):
                continue
            share *= weights["neighbour"]
        length += len(texts[at])
        for place, count in counts[at].items():
            totals[place] = totals.get(place, 0) + share * count
    return totals, length


def window_score(totals: dict[int, float], relative_length: float, terms: list[Term], weights: Weights) -> float:
    """Return the BM25 score."""
    damping = weights["passageK1"] * (1 - weights["passageB"] + weights["passageB"] * relative_length)
    score = 0.0
    for place in sorted(totals):
        count = totals[place]
        score += terms[place].weight * (count / (count + damping))
    return score


def action_factor(action: ActionRecord, matched: list[Term], query: Query, weights: Weights) -> float:
    """Favour the edit or commit that is asked about. Lower a path or command, which is so short that it would win."""
    is_change = action["ok"] and (action["kind"] == "commit" or (action["kind"] == "edit" and query.wants_change))
    if is_change and any(term.kind == "name" or HASH.fullmatch(term.text) for term in matched):
        return 1 + weights["askedChangeBonus"]
    return 1 if action["kind"] in WRITTEN_ACTIONS else weights["action"]
