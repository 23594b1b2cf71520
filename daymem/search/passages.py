"""Scores each passage of a conversation, and finds the best."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.query import Query, Term, as_seen
from daymem.search.sections import Passage, Section
from daymem.search.shapes import SearchedAction
from daymem.search.tables import Weights
from daymem.search.terms import HASH, Analyser

WINDOW = 3  # messages: one and its two neighbours


def saturate(count: float, relative_length: float, k1: float, b: float) -> float:
    """BM25's share of a term's weight that a text earns."""
    return count / (count + k1 * (1 - b + b * relative_length))


class Scored(NamedTuple):
    score: float
    passage: Passage


def has_phrases(section: Section, phrases: list[str], analyser: Analyser) -> bool:
    text = "\0".join(as_seen(analyser.fold(passage.text)) for passage in section.passages) if phrases else ""
    return all(phrase in text for phrase in phrases)


def score_passages(
    section: Section, query: Query, matcher: Matcher, mean_length: float, weights: Weights
) -> list[Scored]:
    """Those that match, best first. A message is scored together with its two neighbours."""
    passages = section.passages
    texts = [matcher.analyser.fold_with_joints(passage.text) for passage in passages]
    counts = [matcher.count(text) for text in texts]
    named = named_speakers(passages, matcher)
    # At work the person's words are terse, and the agent's say what was done.
    is_work = any(passage.action for passage in passages)
    scored = []
    for at, passage in enumerate(passages):
        has_phrase = not query.phrases or any(phrase in as_seen(texts[at]) for phrase in query.phrases)
        if counts[at] and passage.weight and has_phrase:
            if passage.action:
                is_exact = any(is_exact_term(matcher.terms[index]) for index in counts[at])
                prior = action_prior(passage.action, is_exact, query, weights)
            elif is_work:
                prior = 1 if passage.weight == 1 else weights["reportPassage"]
            else:
                prior = message_prior(passage, texts[at], named, matcher.analyser, weights)
            score = window_score(passages, texts, counts, at, matcher.terms, mean_length, weights)
            scored.append(Scored(prior * score, passage))
    return sorted(scored, key=lambda one: -one.score)


def is_exact_term(term: Term) -> bool:
    return term.kind == "name" or bool(HASH.fullmatch(term.text))


def action_prior(action: SearchedAction, is_exact: bool, query: Query, weights: Weights) -> float:
    """A short path or command would otherwise beat any sentence."""
    is_deed = action["ok"] and (action["kind"] == "commit" or (action["kind"] == "edit" and query.wants_change))
    if is_deed and is_exact:
        return 1 + weights["askedDeed"]
    return 1 if action["kind"] in ("commit", "merge", "link") else weights["action"]


def window_score(
    passages: list[Passage],
    texts: list[str],
    counts: list[dict[int, int]],
    centre: int,
    terms: list[Term],
    mean_length: float,
    weights: Weights,
) -> float:
    totals: dict[int, float] = {}
    length = 0
    for at in range(max(0, centre - 1), min(len(passages), centre + 2)):
        if at == centre or (passages[centre].message and passages[at].message):
            length += len(texts[at])
            share = passages[at].weight * (1 if at == centre else weights["neighbour"])
            for index, count in counts[at].items():
                totals[index] = totals.get(index, 0) + share * count
    score = 0.0
    relative = length / (WINDOW * mean_length)
    for index in sorted(totals):
        score += terms[index].weight * saturate(totals[index], relative, weights["passageK1"], weights["passageB"])
    return score


def speaker_of(passage: Passage) -> str:
    return passage.message.get("speaker", "") if passage.message else ""


def named_speakers(passages: list[Passage], matcher: Matcher) -> list[str]:
    def is_asked_for(name: str) -> bool:
        return any(matcher.terms[at].strong for at in matcher.count(matcher.analyser.fold(name)))

    return [name for name in set(map(speaker_of, passages)) if name and is_asked_for(name)]


def message_prior(passage: Passage, text: str, named: list[str], analyser: Analyser, weights: Weights) -> float:
    """Favour the person's own words, the speaker whom the question names, and statements of what happened."""
    prior = 1.0
    if analyser.has_any(text, analyser.words["tellingWords"]):
        prior *= 1 + weights["telling"]
    if analyser.has_any(text, analyser.words["firstPersonWords"]):
        prior *= 1 + weights["firstPerson"]
    if named and speaker_of(passage) not in named:
        prior *= weights["otherSpeaker"]
    if passage.weight != 1:
        prior *= weights["assistantPassage"]
    return prior
