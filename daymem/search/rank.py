"""Ranks days by their conversations: from the index, then by the best passages of the leading days."""

from typing import NamedTuple

from daymem.search.matching import Matcher
from daymem.search.needed import Needs
from daymem.search.passages import Scored, has_phrases, score_passages
from daymem.search.query import Query
from daymem.search.roles import said_by
from daymem.search.scores import Candidate, in_order, score_days
from daymem.search.sections import Section, day_sections
from daymem.search.shapes import Index, Scope
from daymem.search.spelling import look_up
from daymem.search.tables import Weights
from daymem.search.terms import Analyser

HOURS_MEANT = 7  # by a time of day such as 下午, from its first hour
MOST_READ = 4  # conversations of a day
MOST_SHOWN = 3
LONG_WORD = 3  # characters. A longer one may be two words, which need not stand together
MOST_CHECKED = 30  # days, which are mostly read for their passages anyway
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
        lookup = look_up(index, query, analyser)
        self.needs = Needs(index.units, query, lookup, scope, analyser)
        self.lookup = lookup._replace(terms=self.needs.terms)
        self.scores = score_days(index, query, self.lookup, scope, weights)
        self.matcher = Matcher(self.scores.terms, analyser)
        self._sections: dict[str, list[Section]] = {}
        self._readings: dict[str, Reading] = {}

    def days(self) -> list[Candidate]:
        """Return every day that matches, so that their number is true, and the best of the near matches."""
        candidates = self.scores.candidates
        needs_text = self._needs_text()
        matches = self._matches(candidates)
        if needs_text:
            matches = list(filter(self.sections, matches))
        if needs_text or len(matches) <= MOST_CHECKED:
            self._check_long_words(matches)
            matches = self._matches(matches)
        matching = {candidate.day for candidate in matches}
        days = []
        room = self.weights["nearDays"]
        for candidate in candidates:
            candidate.near = candidate.day not in matching
            if not candidate.near:
                days.append(candidate)
            elif room and self._is_near(candidate, bool(matching)) and (not needs_text or self.sections(candidate)):
                days.append(candidate)
                room -= 1
        return days

    def _matches(self, candidates: list[Candidate]) -> list[Candidate]:
        matching = self.needs.matching([candidate.day for candidate in candidates])
        return [candidate for candidate in candidates if candidate.day in matching]

    def _check_long_words(self, candidates: list[Candidate]) -> None:
        """The index has only pairs, so it takes 老师 and 师傅 for 老师傅. That matters where few days are found."""
        for word in self.needs.words:
            if len(word.text) == LONG_WORD and self.analyser.run.fullmatch(word.text):
                for candidate in candidates:
                    sections = self.sections(candidate)  # none if the day's file is missing
                    if sections and not any(has_phrases(section, [word.text], self.analyser) for section in sections):
                        self.needs.rule_out(word.text, candidate.day)

    def _needs_text(self) -> bool:
        """Only a day's text tells who spoke, and whether it has a phrase that is longer than a term of the index."""
        are_terms = all(len(phrase) <= 2 and self.analyser.run.fullmatch(phrase) for phrase in self.query.phrases)
        return bool(self.scope.role) or not are_terms

    def _is_near(self, candidate: Candidate, some_day_matches: bool) -> bool:
        """A day that has only the date, or a piece of a word, is a last resort."""
        if self.query.phrases or self.needs.has_a_subject(candidate.day):
            return True
        are_keywords = self.needs.are_few and not self.query.is_question
        return not some_day_matches and not (are_keywords and self.query.dates)

    def best_first(self) -> list[Candidate]:
        candidates = self.days()
        leading = self._leading(candidates)
        top = max((self.read(candidate).score for candidate in leading), default=0)
        for candidate in leading:
            candidate.passage = self.read(candidate).score / (top or 1)
        ordered = in_order(candidates, self.weights["passageShare"], self.weights)
        # A day may have all the words of a long sentence by chance, while the day that is meant lacks one.
        if self.needs.are_few:
            ordered.sort(key=lambda candidate: candidate.near)
        return ordered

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
            places = [place for place in places if place < len(sections)]
            matching = [sections[place] for place in places]
            if self.scope.role:
                matching = self._of_role(candidate.day, sections, places)
            self._sections[candidate.day] = list(filter(self._fits, matching))
        return self._sections[candidate.day]

    def _of_role(self, day: str, sections: list[Section], places: list[int]) -> list[Section]:
        """Rule out the words that the role did not use. Return its side of the conversations that still match."""
        sides = [said_by(self.scope.role, section, self.matcher) for section in sections]
        used: set[str] = set()
        for section, terms in sides:
            if self.scope.admits(section.project, section.source):
                used |= terms
        for word in self.needs.words:
            if not word.is_among(used):
                self.needs.rule_out(word.text, day)
        strong = {term.text for term in self.lookup.terms if term.strong}
        matching = []
        for section, terms in map(sides.__getitem__, places):
            if section.messages and (terms & strong or self.query.phrases or self.needs.is_in_dates(day)):
                matching.append(section)
        return matching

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
