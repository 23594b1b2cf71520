"""Ranks entries for a topic with the original's scores. Unlike there, a shared pair of letters is no match."""

import re
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.dictionary.document import Document
from daymem.dictionary.entry_files import EntryFiles, collation, entry_path
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

HAN = regex("[\u4e00-\u9fa5]")
SCORING = regex("[\u4e00-\u9fa5a-z0-9]")
LONGEST_TOPIC = 200
SHORTEST_STEMMED = 4  # letters
SHORTEST_PREFIX = 3  # a shorter word must match whole

# A term's weight, by how much of the topic it is.
WHOLE = 1.0
PAIR = 0.32
CHARACTER = 0.12

# A term's points, by where it is found.
IS_NAME = 110
IN_NAME = 60
IS_ALIAS = 95
IN_ALIAS = 50
IN_SUMMARY = 30
IN_FACTS = 12

# An entry's points, whatever the topic.
PER_FACT = 0.2
MOST_FACTS_COUNTED = 20
PER_USE = 1.5
MOST_USES_COUNTED = 10


class Match(NamedTuple):
    space: str
    name: str
    score: float
    strong: bool  # more than single characters
    document: Document


class Topic:
    """What is asked for, as weighted terms and as patterns that tell a strong match and a possible one."""

    def __init__(self, text: str) -> None:
        query = text.strip().lower()[:LONGEST_TOPIC]
        analyser = Analyser(load_tables()["words"])
        function_characters = analyser.words["dropAlone"]
        words = [word for word in analyser.spaced_words(query) if word not in analyser.stop_words]
        # A stem loses a last letter that the word itself may lack (berry, berri).
        stems = [analyser.stem(word).removesuffix("i") for word in words if len(word) >= SHORTEST_STEMMED] + words
        pairs = []
        for run in analyser.runs(query):
            pairs += _pairs(run) or [run]
        telling_pairs = [pair for pair in pairs if pair.strip(function_characters)]
        weak = [char for char in HAN.findall(query) if char not in function_characters]

        self.terms = _weigh_terms(query, telling_pairs + words)
        self.weak = set(weak)
        patterns = [re.escape(pair) for pair in telling_pairs] + [_word_start(stem) for stem in stems]
        self.strong = re.compile("|".join(patterns or [_word_start(query)]))
        signs = telling_pairs + stems + weak  # an entry that holds none of these cannot match
        self.possible = re.compile("|".join(map(re.escape, signs or [query])))


def _pairs(text: str) -> list[str]:
    return [text[at : at + 2] for at in range(len(text) - 1)]


def _weigh_terms(query: str, pieces: list[str]) -> dict[str, float]:
    """Weigh the original's terms, and add the pieces in scripts that it does not score."""
    terms = dict.fromkeys(HAN.findall(query), CHARACTER)
    for pair in _pairs(query):
        if SCORING.search(pair):
            terms[pair] = PAIR
    terms[query] = WHOLE
    for piece in pieces:
        if not SCORING.search(piece):
            terms.setdefault(piece, PAIR)
    return terms


def _word_start(word: str) -> str:
    pattern = rf"(?<![a-z]){re.escape(word)}"
    return pattern + "(?![a-z])" if len(word) < SHORTEST_PREFIX else pattern


def match_entry(topic: Topic, space: str, entry: str, document: Document, uses: int) -> Match | None:
    name = entry.lower()
    summary = document.get("summary").lower()
    aliases = [alias.lower() for alias in document.get_list("aliases")]
    facts = document.facts
    in_aliases = "\n".join(aliases)
    in_facts = "\n".join([fact.text for fact in facts]).lower()
    everything = "\n".join((name, in_aliases, summary, in_facts))
    strong = bool(topic.strong.search(everything))
    if not strong and not any(char in everything for char in topic.weak):
        return None
    score = 0.0
    for term, weight in topic.terms.items():
        if term not in everything:
            continue
        points = 0
        if term in name:
            points += IS_NAME if term == name else IN_NAME
        if term in in_aliases:
            points += IS_ALIAS if term in aliases else IN_ALIAS
        if term in summary:
            points += IN_SUMMARY
        if term in in_facts:
            points += IN_FACTS
        score += weight * points
    score += PER_FACT * min(len(facts), MOST_FACTS_COUNTED)
    score += PER_USE * min(uses, MOST_USES_COUNTED)
    return Match(space, entry, score, strong, document)


def highest_score(topic: Topic, name: str, text: str, uses: int) -> float:
    """Return the most that an entry could score, judged from its lower-cased text without parsing it."""
    after_opening_fence = text.find("---") + len("---")
    head = text[: text.find("\n---", after_opening_fence) + 1]
    score = PER_FACT * MOST_FACTS_COUNTED + PER_USE * min(uses, MOST_USES_COUNTED)
    for term, weight in topic.terms.items():
        points = IS_NAME if term in name else 0
        if term in text:
            points += IN_FACTS
            if term in head:
                points += IS_ALIAS + IN_SUMMARY
        score += weight * points
    return score


def rank_space(entry_files: EntryFiles, space: str, topic: Topic, limit: int) -> list[Match]:
    """Return a space's best entries. The most promising are parsed first, until no other can reach the list."""
    candidates = []
    usage = entry_files.usage()
    for name in entry_files.entries(space):
        text = entry_files.readable(entry_path(space, name)) or ""
        lowered = text.lower()
        if topic.possible.search(lowered) or topic.possible.search(name.lower()):
            uses = usage.get(f"{space}/{name}", 0)
            candidates.append((highest_score(topic, name.lower(), lowered, uses), name, text, uses))
    matches: list[Match] = []
    for highest, name, text, uses in sorted(candidates, reverse=True):
        if len(matches) == limit and highest < matches[-1].score:
            break
        match = match_entry(topic, space, name, Document(text), uses)
        if match and (len(matches) < limit or match.score >= matches[-1].score):
            matches = best([*matches, match], limit)
    return matches


def best(matches: list[Match], limit: int) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, collation(match.name)))[:limit]


def recall(entry_files: EntryFiles, space: str, text: str, limit: int) -> tuple[list[Match], list[Match]]:
    """Return the matches in this space and, only if none of them is strong, those in the others."""
    topic = Topic(text)
    here = rank_space(entry_files, space, topic, limit)
    if any(match.strong for match in here):
        return here, []
    others = []
    for other in entry_files.spaces():
        if other != space:
            others += rank_space(entry_files, other, topic, limit)
    elsewhere = best([match for match in others if match.strong or not here], limit)
    return here[: limit - len(elsewhere)], elsewhere
