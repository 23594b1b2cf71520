"""Ranks days by their conversations: from the index, then by the best passages of the leading days."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.passages import Scored, has_phrases, score_passages
from daymem.search.query import Query
from daymem.search.scores import Candidate, in_order, score_days
from daymem.search.sections import Section, day_sections
from daymem.search.shapes import Index, Scope
from daymem.search.spelling import look_up
from daymem.search.tables import Weights
from daymem.search.terms import Analyser

HOURS_MEANT = 7  # by a time of day such as 下午, from its first hour
MOST_READ = 4  # conversations of a day
MOST_SHOWN = 3
LEAST_SHOWN = 0.6  # of the score of the day's best passage


class Reading(NamedTuple):
    """What the text of one day gives."""

    score: float  # of its best passage
    shown: list[Scored]  # the best passage of each conversation that matches well, best first


class Ranker:
    def __init__(self, index: Index, query: Query, scope: Scope, analyser: Analyser, weights: Weights) -> None:
        self.index = index
        self.query = query
        self.scope = scope
        self.analyser = analyser
        self.weights = weights
        self.lookup = look_up(index, query, analyser)
        self.scores = score_days(index, query, self.lookup, scope, weights)
        self.matcher = Matcher(self.scores.terms, analyser)
        self._sections: dict[str, list[Section]] = {}
        self._readings: dict[str, Reading] = {}

    def matching_days(self) -> list[Candidate]:
        """Return all of them, so that their number is true. Only a day's text can tell whether it has a phrase."""
        if all(len(phrase) <= 2 and self.analyser.run.fullmatch(phrase) for phrase in self.query.phrases):
            return self.scores.candidates  # such a phrase is a term of the index
        return list(filter(self.sections, self.scores.candidates))

    def best_first(self) -> list[Candidate]:
        candidates = self.matching_days()
        leading = self._leading(candidates)
        top = max((self.read(candidate).score for candidate in leading), default=0)
        for candidate in leading:
            candidate.passage = self.read(candidate).score / (top or 1)
        return in_order(candidates, self.weights["passageShare"], self.weights)

    def _leading(self, candidates: list[Candidate]) -> list[Candidate]:
        """Return the days to read, as far as the budget goes: a working day has many times the text of a chat."""
        leading = []
        length = 0
        for candidate in candidates[: int(self.weights["rerankDays"])]:
            if length > self.weights["rerankCharacters"] or not self.scores.terms:
                break
            leading.append(candidate)
            length += sum(self.index.units[number].length for number in candidate.units[:MOST_READ])
        return leading

    def sections(self, candidate: Candidate) -> list[Section]:
        """Return those that match, best first. The day's file may be of another build, so the filters apply again."""
        if candidate.day not in self._sections:
            day = self.index.load_day(candidate.day)
            sections = day_sections(day, self.weights) if day else []
            places = [self.index.units[number].place for number in candidate.units]
            matching = [sections[place] for place in places if place < len(sections)]
            self._sections[candidate.day] = list(filter(self._fits, matching))
        return self._sections[candidate.day]

    def _fits(self, section: Section) -> bool:
        is_admitted = self.scope.admits(section.project, section.source)
        return is_admitted and has_phrases(section, self.query.phrases, self.analyser)

    def read(self, candidate: Candidate) -> Reading:
        if candidate.day not in self._readings:
            self._readings[candidate.day] = self._read_sections(self.sections(candidate))
        return self._readings[candidate.day]

    def _read_sections(self, sections: list[Section]) -> Reading:
        best = []
        for section in sections[:MOST_READ]:
            if scored := score_passages(section, self.query, self.matcher, self.scores.mean_length, self.weights):
                best.append(best_quote(scored))
        best.sort(key=lambda match: -match.score)
        shown = worth_showing(best)
        if not shown or not any(term.strong and len(term.text) > 1 for term in self.scores.terms):
            shown = at_hour(sections, self.query) or shown or openings(sections)
        return Reading(best[0].score if best else 0, shown)


def best_quote(scored: list[Scored]) -> Scored:
    """Return a section's best score with its best message or action, which is shown rather than a gist."""
    for match in scored:
        if match.passage.message or match.passage.action:
            return Scored(scored[0].score, match.section, match.passage)
    return scored[0]


def worth_showing(best: list[Scored]) -> list[Scored]:
    """The entry is shown only if no conversation matches."""
    best = [match for match in best if match.section.session] or best
    return [match for match in best[:MOST_SHOWN] if match.score >= LEAST_SHOWN * best[0].score]


def at_hour(sections: list[Section], query: Query) -> list[Scored]:
    """For 上周三下午, return what the person first said that afternoon in each conversation."""
    starts = [phrase.hour for phrase in query.dates if phrase.hour is not None]
    firsts = []
    for section in sections:
        for at, message in enumerate(section.messages):
            hour = int(message["time"][11:13])  # the 15 of 2026-10-18T15:04
            if message["role"] == "user" and any(0 <= hour - start < HOURS_MEANT for start in starts):
                firsts.append((message["time"], Scored(0, section, section.passages[at])))
                break
    return [match for _, match in sorted(firsts, key=lambda pair: pair[0])[:MOST_SHOWN]]


def openings(sections: list[Section]) -> list[Scored]:
    """For a day that only its date has found, return its entry; or, if a filter left that out, its first words."""
    entries = [section for section in sections if not section.session]
    return [Scored(0, section, section.passages[0]) for section in entries or sections[:MOST_SHOWN]]
