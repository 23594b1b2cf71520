"""The first ranking, from the index alone: BM25 over each day and each conversation, edits, dates and recency.

The browser must give the same order, so sums run in a fixed order and `log` and `pow` are rounded. A common character
is in every unit, so counts and scores are lists by number, which are twice as quick as dictionaries.
"""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import compress
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from daymem.search.postings import units_with_all
from daymem.search.query import Query, Term
from daymem.search.shapes import Index, Postings, Scope, Unit
from daymem.search.spelling import Lookup
from daymem.search.tables import Weights
from daymem.search.terms import CHANGED, HASH, SHORT_HASH

ROUNDING_STEPS = 4096  # in 1; a power of two, so that dividing by it is exact


class Candidate(msgspec.Struct):
    day: str
    units: list[int]  # those that match, best first
    words: float  # of the day and its best conversation; the best day has about 1
    change: float  # for an edit of a file, or a commit, that the query names
    passage: float = 0  # of its best passage; the best has 1
    closeness: float = 0  # to a date in the query
    recency: float = 1
    score: float = 0
    near: bool = False  # it lacks a word of the question, or is of another date


class Scores(msgspec.Struct):
    candidates: list[Candidate]
    terms: list[Term]  # weighted for passages
    mean_length: float  # of a message


class Worth(msgspec.Struct):
    """How much a match on a term counts."""

    in_day: float
    in_passage: float


class Sizes:
    """How much the diary holds up to today. The filters choose what may match, and leave these as they are."""

    def __init__(self, units: Sequence[Unit], today: str) -> None:
        self.days: dict[str, int] = {}  # the length of each
        past = [unit for unit in units if unit.day <= today]
        for unit in past:
            self.days[unit.day] = self.days.get(unit.day, 0) + unit.length
        self.length = max(1, sum(self.days.values()))
        self.messages = sum(map(attrgetter("messages"), past)) + len(self.days)  # a day's entry counts as one
        self.units_with_text = len([unit for unit in past if unit.length])
        numbers = {day: number for number, day in enumerate(self.days)}
        future = len(numbers)
        self._day_numbers = [numbers.get(unit.day, future) for unit in units]

    def by_day(self, postings: Postings) -> list[int]:
        """Return a term's count in each of `days`."""
        day_numbers = self._day_numbers
        counts = [0] * (len(self.days) + 1)
        for number, count in postings.items():
            counts[day_numbers[number]] += count
        return counts[:-1]  # without the future


def score_days(index: Index, query: Query, lookup: Lookup, scope: Scope, weights: Weights) -> Scores:
    units = index.units
    sizes = Sizes(units, scope.today)
    if not sizes.days:
        return Scores([], lookup.terms, mean_length=1)
    day_counts = list(map(sizes.by_day, lookup.postings))
    worth = weigh_terms(lookup.terms, day_counts, sizes, weights)

    allowed = allowed_units(units, scope)
    mean_unit = sizes.length / max(1, sizes.units_with_text)
    of_units = Bm25([unit.length / mean_unit for unit in units], weights)
    of_days = Bm25([length * len(sizes.days) / sizes.length for length in sizes.days.values()], weights)
    for term, postings, counts in zip(lookup.terms, lookup.postings, day_counts, strict=True):
        if len(allowed) < len(units):
            postings = {number: count for number, count in postings.items() if number in allowed}
            counts = sizes.by_day(postings)
        of_units.add(postings.items(), worth[term.text].in_day)
        of_days.add(compress(enumerate(counts), counts), worth[term.text].in_day)

    matching = sorted(candidate_units(units, query, lookup) & allowed)
    day_scores = dict(zip(sizes.days, of_days.scores, strict=True))
    bonuses = change_bonuses(index, query, lookup, weights)
    candidates = make_candidates(units, matching, of_units.scores, day_scores, bonuses, weights)
    add_dates(candidates, query, weights)
    terms = [replace(term, weight=worth[term.text].in_passage) for term in lookup.terms]
    return Scores(in_order(candidates, 0, weights), terms, sizes.length / sizes.messages)


class Bm25:
    """Sums the scores of numbered texts. Each earns `count / (count + damping)` of a term's weight."""

    def __init__(self, relative_lengths: list[float], weights: Weights) -> None:
        k1, b = 2 * weights["dayK1"], weights["dayB"]  # counts are doubled: the person's word is 2, an assistant's 1
        self._dampings = [k1 * (1 - b + b * length) for length in relative_lengths]
        self.scores = [0.0] * len(relative_lengths)

    def add(self, counts: Iterable[tuple[int, int]], weight: float) -> None:
        scores, dampings = self.scores, self._dampings
        for number, count in counts:
            scores[number] += weight * (count / (dampings[number] + count))


def rounded(value: float) -> float:
    return math.floor(value * ROUNDING_STEPS + 0.5) / ROUNDING_STEPS


def term_worth(day_counts: list[int], sizes: Sizes, weights: Weights) -> Worth:
    """A rare term is worth more. So is a topic, which repeats on the days when it comes up, as a filler does not."""
    days = len(day_counts)
    days_with_term = days - day_counts.count(0)
    count = sum(day_counts) / 2
    by_day = rounded(math.log(1 + (days - days_with_term + 0.5) / (days_with_term + 0.5)))
    by_message = rounded(math.log(1 + sizes.messages / (count + 0.5)))
    repeats = (count + 1) / (days_with_term + 1) / (1 + weights["burstDamping"] * count / days)
    burst = rounded(repeats ** weights["burst"])
    return Worth(in_day=burst * by_day, in_passage=burst * (by_day + weights["messageIdf"] * (by_message - by_day)))


def weigh_terms(terms: list[Term], day_counts: list[list[int]], sizes: Sizes, weights: Weights) -> dict[str, Worth]:
    """Return each term's worth. A pair has the mean of its words, and a synonym at most that of the word asked."""
    own = {term.text: term_worth(counts, sizes, weights) for term, counts in zip(terms, day_counts, strict=True)}
    worth = {}
    for term in terms:
        in_day = own[term.text].in_day
        in_passage = own[term.text].in_passage
        if term.kind == "pair":
            in_passage = sum(own[word].in_passage for word in term.text.split(" ")) / 2
        elif term.like:
            in_day = min(in_day, own[term.like].in_day)
            in_passage = min(in_passage, own[term.like].in_passage)
        worth[term.text] = Worth(term.weight * in_day, term.weight * in_passage)
    return worth


def units_between(units: Sequence[Unit], first: str, last: str) -> set[int]:
    return {number for number, unit in enumerate(units) if first <= unit.day <= last}


def allowed_units(units: Sequence[Unit], scope: Scope) -> set[int]:
    in_time = units_between(units, scope.first, min(scope.last, scope.today))
    if not scope.has_filter:
        return in_time
    return {number for number in in_time if scope.admits(units[number].project, units[number].source)}


def candidate_units(units: Sequence[Unit], query: Query, lookup: Lookup) -> set[int]:
    """Return those with a strong term or inside a date of the query. A quoted phrase needs all of its terms."""
    if query.phrases:
        required = [lookup.postings[at] for at, term in enumerate(lookup.terms) if term.required]
        return units_with_all(required) if required else set(range(len(units)))
    strong = [lookup.postings[at] for at, term in enumerate(lookup.terms) if term.strong]
    matching: set[int] = set()
    matching.update(*strong)
    for phrase in query.dates:
        if query.date_only or not phrase.vague:
            matching |= units_between(units, str(phrase.first), str(phrase.last))
    return matching


def change_bonuses(index: Index, query: Query, lookup: Lookup, weights: Weights) -> dict[int, float]:
    """Return, by unit, what it gains for having edited the file or made the commit that is asked about."""
    bonuses: dict[int, float] = {}
    subjects = [term for term in lookup.terms if term.typed and term.strong]
    for term in subjects:
        is_hash = bool(HASH.fullmatch(term.typed)) or (term.typed.isdigit() and len(term.typed) >= SHORT_HASH)
        if is_hash or (query.wants_change and (term.kind == "name" or len(subjects) == 1)):
            bonus = weights["askedChangeBonus"]
        elif term.kind == "name":
            bonus = weights["changeBonus"]
        else:
            continue
        name = term.typed[:SHORT_HASH] if is_hash else term.typed
        for number in index.lookup(CHANGED + name, prefix=is_hash):
            bonuses[number] = max(bonuses.get(number, 0), bonus)
    return bonuses


def make_candidates(
    units: Sequence[Unit],
    matching: list[int],
    unit_scores: list[float],
    day_scores: dict[str, float],
    bonuses: dict[int, float],
    weights: Weights,
) -> list[Candidate]:
    """A day's units are ordered by their bonus, then by their score, then as they stand in `matching`."""
    ranked = sorted(matching, key=unit_scores.__getitem__, reverse=True)
    if not ranked:
        return []
    top_unit = unit_scores[ranked[0]] or 1
    if bonuses:
        ranked.sort(key=lambda number: -bonuses.get(number, 0))
    units_by_day: dict[str, list[int]] = {}
    for number in ranked:
        units_by_day.setdefault(units[number].day, []).append(number)
    top_day = max(map(day_scores.__getitem__, units_by_day)) or 1
    share = weights["conversationShare"]
    candidates = []
    for day, numbers in units_by_day.items():
        words = (1 - share) * day_scores[day] / top_day + share * unit_scores[numbers[0]] / top_unit
        candidates.append(Candidate(day, numbers, words, bonuses.get(numbers[0], 0)))
    return candidates


def add_dates(candidates: list[Candidate], query: Query, weights: Weights) -> None:
    """Set closeness and recency. Age counts from the newest match, so that 上次 also works for something long ago."""
    decay, decay_days = weights["timeDecay"], weights["decayDays"]
    if query.wants_recent:
        decay, decay_days = max(decay, weights["askedDecay"]), weights["askedDecayDays"]
    days = [date.fromisoformat(candidate.day) for candidate in candidates]
    newest = max(days, default=date.min)
    for candidate, day in zip(candidates, days, strict=True):
        candidate.closeness = closeness(day, query, weights)
        candidate.recency = 1 - decay + decay * decay_days / (decay_days + (newest - day).days)


def closeness(day: date, query: Query, weights: Weights) -> float:
    """Return 1 inside a date of the query. People talk of an event in the days that follow, and less before it."""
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


def in_order(candidates: list[Candidate], passage_share: float, weights: Weights) -> list[Candidate]:
    """Set each score, and return the best first. Ties go to the later day."""
    for candidate in candidates:
        text = (1 - passage_share) * candidate.words + passage_share * candidate.passage + candidate.change
        candidate.score = text * (1 + weights["dateFactor"] * candidate.closeness) * candidate.recency
        candidate.score += weights["dateBonus"] * candidate.closeness
    return sorted(candidates, key=attrgetter("score", "day"), reverse=True)
