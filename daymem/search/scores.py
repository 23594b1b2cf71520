"""The first ranking, from the index alone: BM25 over each day and each conversation, edits, dates and recency.

The browser must give the same order, so sums run in a fixed order and `log` and `pow` are rounded.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, TypeVar

from daymem.search.query import Query, Term
from daymem.search.shapes import Index, Postings, Scope, Unit
from daymem.search.spelling import Found
from daymem.search.tables import Weights
from daymem.search.terms import DEED, HASH, SHORT_HASH

Key = TypeVar("Key")

ROUNDING_STEPS = 4096  # in 1; a power of two, so that dividing by it is exact
LONGEST_WHOLE_WORD = 3  # characters: a Chinese query of this length is one word


@dataclass(slots=True)
class Candidate:
    day: str
    units: list[int]  # those that match, best first
    words: float = 0  # of the day and its best conversation; the best day has about 1
    passage: float = 0  # of its best passage; the best has 1
    deed: float = 0  # for an edit of a file, or a commit, that the query names
    closeness: float = 0  # to a date in the query
    recency: float = 1
    score: float = 0


class Scores(NamedTuple):
    candidates: list[Candidate]
    terms: list[Term]  # weighted for passages
    mean_length: float  # of a message


class Worth(NamedTuple):
    """How much a match on a term counts."""

    in_day: float
    in_passage: float


def rounded(value: float) -> float:
    return math.floor(value * ROUNDING_STEPS + 0.5) / ROUNDING_STEPS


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


def score_days(index: Index, query: Query, found: Found, scope: Scope, weights: Weights) -> Scores:
    """The filters choose what may match, and leave the rarity of a term as it is."""
    units = index.units
    past = [unit for unit in units if unit.day <= scope.today]
    lengths: dict[str, int] = {}
    for unit in past:
        lengths[unit.day] = lengths.get(unit.day, 0) + unit.length
    if not past:
        return Scores([], found.terms, mean_length=1)
    length = max(1, sum(lengths.values()))
    messages = sum(unit.messages for unit in past) + len(lengths)  # a day's entry counts as one
    unit_days = [unit.day for unit in units]
    counts = [by_day(postings, unit_days, lengths) for postings in found.postings]
    worth = weigh_terms(found.terms, counts, len(lengths), messages, weights)
    allowed = [is_allowed(unit, scope) for unit in units]
    mean_unit = length / max(1, sum(unit.length > 0 for unit in past))
    k1, b = weights["dayK1"], weights["dayB"]
    of_unit: dict[int, float] = {}
    of_day: dict[str, float] = {}
    # `saturate`, with the part that depends on length worked out once: a common character is in every unit.
    unit_damping = {at: k1 * (1 - b + b * (unit.length / mean_unit)) for at, unit in enumerate(units)}
    day_damping = {day: k1 * (1 - b + b * (size * len(lengths) / length)) for day, size in lengths.items()}
    is_filtered = not all(allowed)
    for term, postings, in_days in zip(found.terms, found.postings, counts, strict=True):
        if is_filtered:
            postings = {number: count for number, count in postings.items() if allowed[number]}
            in_days = by_day(postings, unit_days, lengths)
        _add_term(of_unit, postings, unit_damping, worth[term.text].in_day)
        _add_term(of_day, in_days, day_damping, worth[term.text].in_day)
    matching = [number for number in matching_units(units, query, found) if allowed[number]]
    candidates = make_candidates(units, matching, of_unit, of_day, find_deeds(index, query, found, weights), weights)
    newest = date.fromisoformat(max((one.day for one in candidates), default=scope.today))
    for one in candidates:
        when = date.fromisoformat(one.day)
        one.closeness, one.recency = closeness(when, query, weights), recency((newest - when).days, query, weights)
    passage_terms = [term._replace(weight=worth[term.text].in_passage) for term in found.terms]
    return Scores(in_order(candidates, 0, weights), passage_terms, length / messages)


def _add_term(scores: dict[Key, float], counts: dict[Key, int], damping: dict[Key, float], weight: float) -> None:
    for key, count in counts.items():
        whole = count / 2
        scores[key] = scores.get(key, 0) + weight * (whole / (whole + damping[key]))


def is_allowed(unit: Unit, scope: Scope) -> bool:
    in_time = scope.first <= unit.day <= scope.last and unit.day <= scope.today
    return in_time and (
        unit.place < 0 or not (scope.project or scope.source) or scope.admits(unit.project, unit.source)
    )


def by_day(postings: Postings, unit_days: list[str], days: dict[str, int]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for number, count in postings.items():
        if (day := unit_days[number]) in days:
            counts[day] = counts.get(day, 0) + count
    return counts


def matching_units(units: Sequence[Unit], query: Query, found: Found) -> list[int]:
    """Those with a real match or inside a date of the query. A quoted phrase needs all of its terms."""
    both = list(zip(found.terms, found.postings, strict=True))
    if query.phrases:
        return with_all([postings for term, postings in both if term.required], len(units))
    strong = [(term, postings) for term, postings in both if term.strong]
    is_one_word = len(query.runs) == 1 and len(query.runs[0]) == LONGEST_WHOLE_WORD and len(strong) == 2
    # 羽毛球 does not mean every day with 羽毛, unless none has the whole.
    matched = set(with_all([postings for _, postings in strong], len(units)) if is_one_word else ())
    matched = matched or {number for _, postings in strong for number in postings}
    for one in query.dates:
        if query.date_only or not one.vague:
            first, last = str(one.first), str(one.last)
            matched.update(number for number, unit in enumerate(units) if first <= unit.day <= last)
    return sorted(matched)


def with_all(needed: list[Postings], count: int) -> list[int]:
    return [number for number in sorted(needed[0] if needed else range(count)) if all(number in one for one in needed)]


def find_deeds(index: Index, query: Query, found: Found, weights: Weights) -> dict[int, float]:
    """By unit, what it gains for having edited the file or made the commit that is asked about."""
    gains: dict[int, float] = {}
    subjects = [term for term in found.terms if term.typed and term.strong]
    for term in subjects:
        is_hash = bool(HASH.fullmatch(term.typed)) or (term.typed.isdigit() and len(term.typed) >= SHORT_HASH)
        is_asked = is_hash or (query.wants_change and (term.kind == "name" or len(subjects) == 1))
        if is_asked or term.kind == "name":
            name = term.typed[:SHORT_HASH] if is_hash else term.typed
            for number in index.lookup(DEED + name, prefix=is_hash):
                gains[number] = max(gains.get(number, 0), weights["askedDeed" if is_asked else "deed"])
    return gains


def make_candidates(
    units: Sequence[Unit],
    matching: list[int],
    of_unit: dict[int, float],
    of_day: dict[str, float],
    deeds: dict[int, float],
    weights: Weights,
) -> list[Candidate]:
    days: dict[str, list[int]] = {}
    for number in sorted(matching, key=lambda one: (-deeds.get(one, 0), -of_unit.get(one, 0), units[one].place)):
        days.setdefault(units[number].day, []).append(number)
    top_day = max((of_day.get(day, 0) for day in days), default=0) or 1
    top_unit = max((of_unit.get(number, 0) for number in matching), default=0) or 1
    share, candidates = weights["conversationShare"], []
    for day, numbers in days.items():
        words = (1 - share) * of_day.get(day, 0) / top_day + share * of_unit.get(numbers[0], 0) / top_unit
        candidates.append(Candidate(day, numbers, words, deed=deeds.get(numbers[0], 0)))
    return candidates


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
        text = (1 - passage_share) * one.words + passage_share * one.passage + one.deed
        one.score = text * (1 + weights["dateFactor"] * one.closeness) * one.recency
        one.score += weights["dateBonus"] * one.closeness
    return sorted(candidates, key=lambda one: (one.score, one.day), reverse=True)
