"""Corrects a wrong character in a Chinese name. An input method offers those that sound alike, so only they are tried.

Any other character makes another name (西安 and 西藏), and so may one that sounds alike in a word of only two.
"""

from daymem.search.query import Query
from daymem.search.spelling import Lookup
from daymem.search.wording import Wording

SHORTEST_NAME = 3
SHORT_QUESTION = 12  # characters, without its dates and question words


def meant_names(query: Query, lookup: Lookup, wording: Wording, homophones: list[str]) -> dict[str, str]:
    """Return what was meant, by what was typed."""
    known = {term.text for term, postings in zip(lookup.terms, lookup.postings, strict=True) if postings}
    names = Names(known, wording, homophones, len("".join(query.runs)) <= SHORT_QUESTION)
    corrections = {}
    for run in query.runs:
        if any(run in phrase for phrase in query.phrases):
            continue
        done = 0
        for start in range(len(run) - SHORTEST_NAME + 1):
            if start >= done and (meant := names.corrected_run(run, start)):
                first, done = names.extent(meant, start, done)
                corrections[run[first:done]] = meant[first:done]
    return corrections


class Names:
    def __init__(self, known: set[str], wording: Wording, homophones: list[str], is_short: bool) -> None:
        self.known = known  # the question's terms that some day has
        self.wording = wording
        self.homophones = homophones
        self.is_short = is_short
        self.particles = wording.analyser.words["dropAlone"]
        self.light = self.particles + wording.analyser.words["lightCharacters"]

    def corrected_run(self, run: str, start: int) -> str | None:
        """Return the run with a name that the diary has in place of the three characters from `start`."""
        typed = run[start : start + SHORTEST_NAME]
        if typed[0] in self.light or typed[-1] in self.light:
            return None
        strays = [self._is_stray(run, at) for at in range(start, start + SHORTEST_NAME)]
        if not any(strays):
            return None
        # Two strays in a row may be a word of two characters, so more than one mention must speak against that.
        least = 2 if self._strays_around(run, start + strays.index(True)) == 2 else 1
        end = start + SHORTEST_NAME
        around = run[max(0, start - 1) : start] + run[end : end + 1]
        stands_alone = self.is_short and all(char in self.light for char in around)
        best, most = None, least - 1
        for at in self._suspects(run, start, strays):
            names = self._alike(typed, at)
            self.wording.index.preload(names)
            for name in names:
                if (count := self._mentions(name, at, stands_alone)) > most:
                    best, most = run[:start] + name + run[end:], count
        return best

    def _has(self, pair: str) -> bool:
        return pair in self.known or any(pair in note for note in self.wording.folded_notes)

    def _is_stray(self, run: str, at: int) -> bool:
        """Return whether a character stands beside neither of its neighbours anywhere in the diary."""
        pairs = [pair for pair in (run[max(0, at - 1) : at + 1], run[at : at + 2]) if len(pair) == 2]
        return run[at] not in self.light and self.known.isdisjoint(pairs) and not any(map(self._has, pairs))

    def _strays_around(self, run: str, at: int) -> int:
        first = last = at
        while first and self._is_stray(run, first - 1):
            first -= 1
        while last + 1 < len(run) and self._is_stray(run, last + 1):
            last += 1
        return last - first + 1

    def _suspects(self, run: str, start: int, strays: list[bool]) -> list[int]:
        """An end can be the wrong character only if the other two belong together."""
        typed = run[start : start + SHORTEST_NAME]
        suspects = [] if typed[1] in self.particles else [1]
        # The first is slow to try, as the index is sorted by it, and nearly every long question has a stray.
        if strays[0] and self.is_short and self._belong_together(typed[1:], run[start + 2 : start + 4]):
            suspects.append(0)
        if strays[2] and self._belong_together(typed[:2], run[max(0, start - 1) : start + 1]):
            suspects.append(2)
        return suspects

    def _belong_together(self, pair: str, rival: str) -> bool:
        """The rival is the pair that would take one of them away: in 支付新居, the 付 is that of 支付."""
        if not self._has(pair):
            return False
        return len(rival) < 2 or len(self._holders(rival)) <= len(self._holders(pair))

    def _alike(self, typed: str, at: int) -> list[str]:
        chars = set("".join(group for group in self.homophones if typed[at] in group))
        others = sorted(chars - set(typed[at] + self.particles))
        return [typed[:at] + char + typed[at + 1 :] for char in others]

    def _holders(self, pair: str) -> set[int]:
        """Return the units that have a pair, and the notes, which count from -1 down."""
        notes = {-1 - at for at, note in enumerate(self.wording.folded_notes) if pair in note}
        return notes.union(self.wording.index.lookup(pair))

    def _mentions(self, name: str, at: int, stands_alone: bool) -> int:
        """Return how often the diary has a name; or 0 if it is none, since its characters mostly stand in others."""
        opening = self._holders(name[:2])
        if not opening:
            return 0
        ending = self._holders(name[1:])
        count = len(opening & ending)
        # At an end, the pair that was typed right must point to this name. In the middle, each must need the other.
        others = (len(ending), max(len(opening), len(ending)), len(opening))[at]
        if stands_alone:  # so the question has cut it out, and it is enough that the diary has the three in a row
            others = min(len(opening), len(ending))
        return count if 2 * count >= others else 0

    def extent(self, run: str, start: int, earliest: int) -> tuple[int, int]:
        """Return where the whole name starts and ends: 清华大 is always followed by 学."""
        end = start + SHORTEST_NAME
        holders = self._holders(run[start : start + 2]) & self._holders(run[start + 1 : end])
        while (
            start > earliest
            and run[start - 1] not in self.light
            and holders <= self._holders(run[start - 1 : start + 1])
        ):
            start -= 1
        while end < len(run) and run[end] not in self.particles and holders <= self._holders(run[end - 1 : end + 1]):
            end += 1
        return start, end
