"""How the diary and its notes word something. The index has only stems and pairs of characters, so this reads text."""

import re
from functools import cached_property

from daymem.search.postings import units_with_all
from daymem.search.sections import day_sections
from daymem.search.shapes import Index, SearchedNote
from daymem.search.tables import Tables
from daymem.search.terms import Analyser, squeeze

MOST_UNITS_READ = 6


class Wording:
    def __init__(self, index: Index, notes: list[SearchedNote], analyser: Analyser, tables: Tables) -> None:
        self.index = index
        self.analyser = analyser
        self.tables = tables
        self._notes = notes

    @cached_property
    def notes(self) -> list[str]:
        return ["\n".join([*note["names"], note["text"]]) for note in self._notes]

    @cached_property
    def folded_notes(self) -> list[str]:
        return list(map(self.analyser.fold_with_joints, self.notes))

    def texts_with(self, terms: list[str]) -> list[str]:
        """Return the text of a few units that have all these terms: those that have them most often, or latest."""
        postings = [self.index.lookup(term) for term in terms]
        ranked = []
        for number in units_with_all(postings):
            unit = self.index.units[number]
            ranked.append((min(counts[number] for counts in postings), unit.day, unit.place))
        texts = []
        for _, date, place in sorted(ranked, reverse=True)[:MOST_UNITS_READ]:
            day = self.index.load_day(date)
            sections = day_sections(day, self.tables["weights"]) if day else []
            if place < len(sections):  # the day's file may be of another build
                texts.append("\n".join(passage.text for passage in sections[place].passages))
        return texts

    def terms_of(self, words: str) -> list[str]:
        """Return the terms that a text has if it has these folded words."""
        terms = [self.analyser.word_terms(word)[0] for word in self.analyser.spaced_words(words)]
        for run in self.analyser.runs(words):
            terms += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        return terms

    def texts_saying(self, words: str) -> list[str]:
        """Return a few texts that have these very words, which are folded. The texts are as they were written."""
        whole = re.escape(words)
        if words.isascii():
            whole = rf"(?<![a-z0-9]){whole}(?![a-z0-9]|\.[0-9])"
        texts = map(squeeze, self.texts_with(self.terms_of(words)) + self.notes)
        return [text for text in texts if re.search(whole, self.analyser.fold_with_joints(text))]
