"""Ranks entries with the original's scores. A shared pair of letters, or a stray character, no longer decides."""

import re
from typing import NamedTuple

from daymem.dictionary.document import Document
from daymem.dictionary.shelf import Shelf, collation, entry_path
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

HAN = re.compile("[\u4e00-\u9fa5]")
SCORING = re.compile("[\u4e00-\u9fa5a-z0-9]")
WHOLE, PAIR, CHARACTER = 1.0, 0.32, 0.12
LONGEST_TOPIC = 200


class Match(NamedTuple):
    space: str
    name: str
    score: float
    strong: bool  # more than single characters
    document: Document


class Topic:
    def __init__(self, text: str) -> None:
        query, analyser = text.strip().lower()[:LONGEST_TOPIC], Analyser(load_tables()["words"])
        pairs = [query[at : at + 2] for at in range(len(query) - 1)]
        self.terms = dict.fromkeys(HAN.findall(query), CHARACTER)
        self.terms |= {pair: PAIR for pair in pairs if SCORING.search(pair)} | {query: WHOLE}
        runs = analyser.runs(query)
        words = [word for word in analyser.spaced_words(query) if word not in analyser.stop_words]
        # A stem may end in a letter that the word lacks (berry, berri), so its last letter is let go.
        stems = [word if len(word) < 4 else re.sub("i$", "", analyser.stem(word)) for word in words] + words
        strong = [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]
        strong = [term for term in strong if term.strip(analyser.words["dropAlone"])]
        self.terms |= {term: PAIR for term in strong + words if term not in self.terms and not SCORING.search(term)}
        patterns = [*map(re.escape, strong), *(_word_start(stem) for stem in stems)] or [_word_start(query)]
        self.strong = re.compile("|".join(patterns))
        weak = [char for char in HAN.findall(query) if char not in analyser.words["dropAlone"]]
        self.possible = re.compile("|".join([*map(re.escape, strong + stems + weak or [query])]))
        self.weak = set(weak)


def _word_start(word: str) -> str:
    return rf"(?<![a-z]){re.escape(word)}" + ("(?![a-z])" if len(word) < 3 else "")


def score_entry(topic: Topic, name: str, document: Document, uses: int) -> tuple[float, bool] | None:
    name, summary = name.lower(), document.get("summary").lower()
    aliases, facts = [alias.lower() for alias in document.get_list("aliases")], document.facts
    in_aliases, in_facts = "\n".join(aliases), "\n".join([fact.text for fact in facts]).lower()
    everything = "\n".join((name, in_aliases, summary, in_facts))
    strong = bool(topic.strong.search(everything))
    if not strong and not any(char in everything for char in topic.weak):
        return None
    score = 0.0
    for term, weight in topic.terms.items():
        if term in everything:
            points = 110 if term == name else 60 * (term in name)
            points += 95 if term in aliases else 50 * (term in in_aliases)
            score += weight * (points + 30 * (term in summary) + 12 * (term in in_facts))
    return score + 0.2 * min(len(facts), 20) + 1.5 * min(uses, 10), strong


def highest_score(topic: Topic, name: str, text: str, uses: int) -> float:
    """What an entry could score at most, judged from its lower-cased text without parsing it."""
    head, score = text[: text.find("\n---", text.find("---") + 3) + 1], 4 + 1.5 * min(uses, 10)
    for term, weight in topic.terms.items():
        score += weight * (110 * (term in name) + ((12 + 125 * (term in head)) if term in text else 0))
    return score


def rank_space(shelf: Shelf, space: str, topic: Topic, limit: int) -> list[Match]:
    """The most promising entries are parsed first, until none that is left can reach the list."""
    candidates, usage = [], shelf.usage()
    for name in shelf.entries(space):
        text = shelf.readable(entry_path(space, name)) or ""
        if topic.possible.search(lowered := text.lower()) or topic.possible.search(name.lower()):
            uses = usage.get(f"{space}/{name}", 0)
            candidates.append((highest_score(topic, name.lower(), lowered, uses), name, text, uses))
    matches: list[Match] = []
    for highest, name, text, uses in sorted(candidates, reverse=True):
        if len(matches) == limit and highest < matches[-1].score:
            break
        document = Document(text)
        scored = score_entry(topic, name, document, uses)
        if scored and (len(matches) < limit or scored[0] >= matches[-1].score):
            matches = best([*matches, Match(space, name, *scored, document)], limit)
    return matches


def best(matches: list[Match], limit: int) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, collation(match.name)))[:limit]


def recall(shelf: Shelf, space: str, text: str, limit: int) -> tuple[list[Match], list[Match]]:
    """Matches in this space and, only if none of them is strong, in the others."""
    topic = Topic(text)
    here = rank_space(shelf, space, topic, limit)
    if any(match.strong for match in here):
        return here, []
    others = [match for other in shelf.spaces() if other != space for match in rank_space(shelf, other, topic, limit)]
    elsewhere = best([match for match in others if match.strong or not here], limit)
    return here[: limit - len(elsewhere)], elsewhere
