"""Ranks days: BM25 over each whole day, then the best passage of the leading days, then dates and recency.

The browser must give the same order, so sums run in a fixed order and `log` and `pow` are rounded.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from daymem.search.passages import Passage, best_passage, day_passages, saturate
from daymem.search.query import Query, Term
from daymem.search.shapes import DaySize, SearchedDay
from daymem.search.tables import Weights
from daymem.search.terms import Analyser

SHORTEST_PREFIX = 3
HOURS_MEANT = 7  # by a time of day such as 下午, from its first hour
ROUNDING_STEPS = 4096  # in 1; a power of two, so that dividing by it is exact


class Index(Protocol):
    """What ranking needs of a site."""

    @property
    def cards(self) -> Mapping[str, DaySize]: ...

    def lookup(self, terms: list[Term]) -> list[dict[str, int]]:
        """For each term, its count in halves by day."""

    def load_day(self, day: str) -> SearchedDay | None: ...


@dataclass(slots=True)
class Candidate:
    day: str
    words: float = 0  # of the whole day; the best day has 1
    passage: float = 0  # of its best passage; the best has 1
    closeness: float = 0  # to a date in the query
    recency: float = 1
    score: float = 0
    best: Passage | None = None


class Ranking(NamedTuple):
    candidates: list[Candidate]
    terms: list[Term]  # weighted for passages
    mean_length: float  # of a message


class Worth(NamedTuple):
    """How much a match on a term counts."""

    in_day: float
    in_passage: float


def rounded(value: float) -> float:
    return math.floor(value * ROUNDING_STEPS + 0.5) / ROUNDING_STEPS


def rank(
    index: Index, query: Query, today: str, allowed: tuple[str, str], limit: int, analyser: Analyser, weights: Weights
) -> Ranking:
    """Every matching day between the two `allowed` ones, best first. The first `limit` have their passage."""
    cards = {day: card for day, card in index.cards.items() if day <= today}
    terms, postings = look_up(index, query.terms, cards)
    ranking = score_days(query, terms, postings, cards, allowed, weights)
    days_to_rerank = weights["rerankDays"] if terms or query.phrases else 0
    days_to_read = max(limit, days_to_rerank)
    kept: list[Candidate] = []
    for at, candidate in enumerate(ranking.candidates):
        if len(kept) >= days_to_read:
            # Days beyond this point are unread, so nobody knows whether they hold a quoted phrase.
            if not query.phrases:
                kept += ranking.candidates[at:]
            break
        if read_candidate(index, candidate, query, ranking, analyser, weights):
            read_only_to_show = len(kept) >= weights["rerankDays"]
            if read_only_to_show:
                candidate.passage = 0.0  # or the order would depend on `limit`
            kept.append(candidate)
    top = max((candidate.passage for candidate in kept), default=0)
    for candidate in kept:
        candidate.passage /= top or 1
    return ranking._replace(candidates=in_order(kept, weights["passageShare"], weights))


def look_up(index: Index, terms: list[Term], cards: Mapping[str, DaySize]) -> tuple[list[Term], list[dict[str, int]]]:
    """A last word that occurs nowhere is taken as the start of one, since it may be half typed."""
    terms = list(terms)
    postings = index.lookup(terms)
    typed_words = [at for at, term in enumerate(terms) if term.kind == "word" and term.weight == 1]
    if typed_words:
        last = typed_words[-1]
        if not postings[last] and len(terms[last].text) >= SHORTEST_PREFIX:
            terms[last] = terms[last]._replace(kind="prefix")
            postings[last] = index.lookup([terms[last]])[0]
    return terms, [{day: count for day, count in found.items() if day in cards} for found in postings]


def term_weights(found: dict[str, int], days: int, messages: int, weights: Weights) -> Worth:
    """A term's weight in a day and in a passage. A topic repeats on the days when it comes up; a filler does not."""
    total = sum(found.values()) / 2  # counts are in halves
    by_day = rounded(math.log(1 + (days - len(found) + 0.5) / (len(found) + 0.5)))
    by_message = rounded(math.log(1 + messages / (total + 0.5)))
    repeats = (total + 1) / (len(found) + 1) / (1 + weights["burstDamping"] * total / days)
    burst = rounded(repeats ** weights["burst"])
    return Worth(in_day=burst * by_day, in_passage=burst * (by_day + weights["messageIdf"] * (by_message - by_day)))


def weigh_terms(
    terms: list[Term], postings: list[dict[str, int]], days: int, messages: int, weights: Weights
) -> dict[str, Worth]:
    """A pair, which the index lacks, is as telling as its words; a synonym is at most as telling as the word asked."""
    own = {term.text: term_weights(found, days, messages, weights) for term, found in zip(terms, postings, strict=True)}
    worth = {}
    for term in terms:
        in_day, in_passage = own[term.text]
        if term.kind == "pair":
            in_passage = sum(own[word].in_passage for word in term.text.split(" ")) / 2
        elif term.like:
            in_day = min(in_day, own[term.like].in_day)
            in_passage = min(in_passage, own[term.like].in_passage)
        worth[term.text] = Worth(term.weight * in_day, term.weight * in_passage)
    return worth


def score_days(
    query: Query,
    terms: list[Term],
    postings: list[dict[str, int]],
    cards: Mapping[str, DaySize],
    allowed: tuple[str, str],
    weights: Weights,
) -> Ranking:
    if not cards:
        return Ranking([], terms, mean_length=1)
    length = max(1, sum(card["length"] for card in cards.values()))
    messages = sum(card["messages"] + 1 for card in cards.values())  # a day's entry counts as one
    relative = {day: card["length"] * len(cards) / length for day, card in cards.items()}
    scores: dict[str, float] = {}
    worth = weigh_terms(terms, postings, len(cards), messages, weights)
    passage_terms = [term._replace(weight=worth[term.text].in_passage) for term in terms]
    k1, b = weights["dayK1"], weights["dayB"]
    for term, found in zip(terms, postings, strict=True):
        in_day = worth[term.text].in_day
        for day, count in found.items():
            scores[day] = scores.get(day, 0) + in_day * saturate(count / 2, relative[day], k1, b)
    earliest, latest = allowed
    days = [day for day in matching_days(query, terms, postings, cards) if earliest <= day <= latest]
    top = max((scores.get(day, 0) for day in days), default=0)
    newest = date.fromisoformat(max(days)) if days else date.min
    candidates = []
    for day in days:
        when = date.fromisoformat(day)
        candidate = Candidate(day, scores.get(day, 0) / (top or 1), closeness=closeness(when, query, weights))
        candidate.recency = recency((newest - when).days, query, weights)
        candidates.append(candidate)
    return Ranking(in_order(candidates, 0, weights), passage_terms, length / messages)


def matching_days(query: Query, terms: list[Term], postings: list[dict[str, int]], days: Iterable[str]) -> list[str]:
    """Days with a real match or inside a date of the query. A quoted phrase needs all of its terms."""
    if query.phrases:
        needed = [found for term, found in zip(terms, postings, strict=True) if term.required and term.kind != "pair"]
        return [day for day in days if all(day in found for found in needed)]
    matched = {day for term, found in zip(terms, postings, strict=True) if term.strong for day in found}
    ranges = [(str(one.first), str(one.last)) for one in query.dates if query.date_only or not one.vague]
    return [day for day in days if day in matched or any(first <= day <= last for first, last in ranges)]


def closeness(day: date, query: Query, weights: Weights) -> float:
    """1 inside a date of the query. People talk of an event in the days that follow, and less before it."""
    best = 0.0
    for phrase in query.dates:
        after = (day - phrase.last).days
        before = (phrase.first - day).days
        value = 1.0
        if after > 0:
            value = weights["dateOutside"] * weights["daysAfter"] / (weights["daysAfter"] + after)
        elif before > 0:
            value = weights["dateOutside"] * weights["daysBefore"] / (weights["daysBefore"] + before)
        length = (phrase.last - phrase.first).days  # a long range says less than a day
        value *= 1 - weights["longRange"] * length / (length + weights["longRangeDays"])
        if phrase.vague and not query.date_only:
            value *= weights["vagueDate"]
        best = max(best, value)
    return best


def recency(age: int, query: Query, weights: Weights) -> float:
    """Age counts from the newest match, so that 上次 also works for something long ago."""
    decay = weights["timeDecay"]
    days = weights["decayDays"]
    if query.wants_recent:
        decay = max(decay, weights["askedDecay"])
        days = weights["askedDecayDays"]
    return float(1 - decay + decay * days / (days + age))


def in_order(candidates: list[Candidate], passage_share: float, weights: Weights) -> list[Candidate]:
    """Ties go to the later day."""
    for one in candidates:
        text = (1 - passage_share) * one.words + passage_share * one.passage
        one.score = text * (1 + weights["dateFactor"] * one.closeness) * one.recency
        one.score += weights["dateBonus"] * one.closeness
    return sorted(candidates, key=lambda one: (one.score, one.day), reverse=True)


def read_candidate(
    index: Index, candidate: Candidate, query: Query, ranking: Ranking, analyser: Analyser, weights: Weights
) -> bool:
    """Find a day's passage. Returns False if the day turns out not to match."""
    day = index.load_day(candidate.day)
    if day is None:
        return not query.phrases
    score, best = best_passage(day, ranking.terms, query.phrases, ranking.mean_length, analyser, weights)
    if best is None:
        return False
    candidate.passage = score
    candidate.best = best
    if not score or not any(term.strong and len(term.text) > 1 for term in ranking.terms):
        candidate.best = passage_at_hour(day, query, weights) or best
    return True


def passage_at_hour(day: SearchedDay, query: Query, weights: Weights) -> Passage | None:
    """For 上周三下午: what the person first said that afternoon."""
    for passage in day_passages(day, weights):
        if passage.message and passage.message["role"] == "user":
            hour = int(passage.message["time"][11:13])  # the 15 of 2026-10-18T15:04
            if any(one.hour is not None and 0 <= hour - one.hour < HOURS_MEANT for one in query.dates):
                return passage
    return None
