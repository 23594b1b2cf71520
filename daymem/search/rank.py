"""Ranks days by their conversations: from the index, then by the best passages of the leading days."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.passages import has_phrases, score_passages
from daymem.search.query import Query
from daymem.search.scores import Candidate, in_order, score_days
from daymem.search.sections import Passage, Section, day_sections
from daymem.search.shapes import Index, Scope
from daymem.search.spelling import look_up
from daymem.search.tables import Weights
from daymem.search.terms import Analyser

HOURS_MEANT = 7  # by a time of day such as 下午, from its first hour
MOST_READ = 4  # conversations of a day
MOST_SHOWN = 3
LEAST_SHOWN = 0.6  # of the score of the day's best passage


class Shown(NamedTuple):
    section: Section
    passage: Passage


class Reading(NamedTuple):
    """Of one day."""

    score: float
    shown: list[Shown]  # the best passage of each conversation that matches well, best first


class Ranker:
    def __init__(self, index: Index, query: Query, scope: Scope, analyser: Analyser, weights: Weights) -> None:
        self.index, self.query, self.scope, self.analyser, self.weights = index, query, scope, analyser, weights
        self.found = look_up(index, query, analyser)
        self.scores = score_days(index, query, self.found, scope, weights)
        self.matcher = Matcher(self.scores.terms, analyser)
        self._sections: dict[str, list[Section]] = {}
        self._readings: dict[str, Reading] = {}

    def matching_days(self) -> list[Candidate]:
        """All of them, so that their number is true. Only a day's text can tell whether it has a phrase."""
        is_exact = all(len(phrase) <= 2 and self.analyser.run.fullmatch(phrase) for phrase in self.query.phrases)
        has_filter = bool(self.scope.project or self.scope.source)
        return [
            one
            for one in self.scores.candidates
            if (is_exact and not (has_filter and self.index.units[one.units[0]].place < 0)) or self.sections(one)
        ]

    def best_first(self) -> list[Candidate]:
        """The leading days are read, as far as the budget goes: a working day has many times the text of a chat."""
        candidates, characters = self.matching_days(), 0
        for one in candidates[: self.weights["rerankDays"] if self.scores.terms else 0]:
            if characters > self.weights["rerankCharacters"]:
                break
            one.passage = self.read(one).score
            characters += sum(self.index.units[number].length for number in one.units[:MOST_READ])
        top = max((one.passage for one in candidates), default=0)
        for one in candidates:
            one.passage /= top or 1
        return in_order(candidates, self.weights["passageShare"], self.weights)

    def sections(self, candidate: Candidate) -> list[Section]:
        """Those that match, best first. The day's file may be of another build, so the filters apply again."""
        if candidate.day not in self._sections:
            day = self.index.load_day(candidate.day)
            every = day_sections(day, self.weights) if day else []
            places = [self.index.units[number].place for number in candidate.units]
            chosen = every if places[0] < 0 else [every[place] for place in places if place < len(every)]
            self._sections[candidate.day] = [one for one in chosen if self._fits(one)]
        return self._sections[candidate.day]

    def _fits(self, section: Section) -> bool:
        is_admitted = self.scope.admits(section.project, section.source)
        return is_admitted and has_phrases(section, self.query.phrases, self.analyser)

    def read(self, candidate: Candidate) -> Reading:
        if candidate.day not in self._readings:
            self._readings[candidate.day] = self._read(candidate)
        return self._readings[candidate.day]

    def _read(self, candidate: Candidate) -> Reading:
        sections = self.sections(candidate)
        is_whole_day = self.index.units[candidate.units[0]].place < 0
        best = []
        for section in sections if is_whole_day else sections[:MOST_READ]:
            if scored := score_passages(section, self.query, self.matcher, self.scores.mean_length, self.weights):
                quoted = next((one for one in scored if one.passage.message or one.passage.action), scored[0])
                best.append((scored[0].score, Shown(section, quoted.passage)))
        best.sort(key=lambda pair: -pair[0])
        top = best[0][0] if best else 0
        best = [pair for pair in best if pair[1].section.session] or best  # the entry only if nothing else
        shown = [one for score, one in best[:MOST_SHOWN] if score >= LEAST_SHOWN * best[0][0]]
        if not shown or not any(term.strong and len(term.text) > 1 for term in self.scores.terms):
            shown = self._at_hour(sections) or shown or _opening(sections)
        return Reading(top, shown)

    def _at_hour(self, sections: list[Section]) -> list[Shown]:
        """For 上周三下午: what the person first said that afternoon, in each conversation."""
        hours = [one.hour for one in self.query.dates if one.hour is not None]
        firsts = []
        for section in sections:
            for passage in section.passages:
                if passage.message and passage.message["role"] == "user":
                    hour = int(passage.message["time"][11:13])  # the 15 of 2026-10-18T15:04
                    if any(0 <= hour - start < HOURS_MEANT for start in hours):
                        firsts.append((passage.message["time"], Shown(section, passage)))
                        break
        return [shown for _, shown in sorted(firsts, key=lambda pair: pair[0])[:MOST_SHOWN]]


def _opening(sections: list[Section]) -> list[Shown]:
    """For a day that only its date has found: its entry, unless a filter has left that out."""
    chosen = [one for one in sections if not one.session] or sections[:MOST_SHOWN]
    return [Shown(one, one.passages[0]) for one in chosen]
