"""`daymem audit`: duplicates and gaps in what is already stored. It changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import chain, combinations, pairwise, product
from typing import NamedTuple

from daymem.dictionary.duplicates import likeness, normalise, repeats
from daymem.dictionary.entry_files import CORE, EntryFiles
from daymem.dictionary.journal import has_expired
from daymem.dictionary.rendering import cost
from daymem.dictionary.saving import core_facts

KINDS = {
    "词条内重复": "duplicates within an entry",
    "缺摘要": "no summary",
    "缺别名": "no aliases",
    "词条与基本记忆重复": "an entry repeats core memory",
    "基本记忆重复": "duplicates in core memory",
    "跨词条重复": "duplicates across entries",
    "基本记忆超额": "core memory over its budget",
}


class Finding(NamedTuple):
    kind: str
    where: str
    detail: str = ""


class LocatedFact(NamedTuple):
    where: str
    text: str


def audit(entry_files: EntryFiles, core_limit: int, cross: bool, today: date) -> list[Finding]:
    """Return the findings, by kind. With `cross`, the entries of each space are compared with each other too."""
    findings = []
    cores = {}
    for space in (None, *entry_files.spaces()):
        where = f"{space} › {CORE}" if space else CORE
        facts = [fact for fact in core_facts(entry_files, space) if not has_expired(fact, today)]
        cores[space] = [LocatedFact(where, fact.text) for fact in facts]
        used = sum(map(cost, facts))
        if used > core_limit:
            findings.append(Finding("基本记忆超额", where, f"{used} / {core_limit}"))
    findings += _duplicates("基本记忆重复", combinations(chain(*cores.values()), 2))
    for space in entry_files.spaces():
        everything = []
        for name, document in entry_files.documents(space):
            where = f"{space} › {name}"
            own = [LocatedFact(where, fact.text) for fact in document.facts if not has_expired(fact, today)]
            if not document.get("summary"):
                findings.append(Finding("缺摘要", where))
            if not document.get_list("aliases"):
                findings.append(Finding("缺别名", where))
            findings += _duplicates("词条内重复", combinations(own, 2))
            findings += _duplicates("词条与基本记忆重复", product(own, cores[None] + cores[space]))
            everything += own
        if cross:
            findings += _duplicates("跨词条重复", _likely_pairs(everything))
    return sorted(findings, key=lambda finding: list(KINDS).index(finding.kind))


def _duplicates(kind: str, pairs: Iterator[tuple[LocatedFact, LocatedFact]]) -> Iterator[Finding]:
    for first, second in pairs:
        if how := likeness(first.text, second.text):
            where = first.where if first.where == second.where else f"{first.where} / {second.where}"
            doubt = "" if repeats(first.text, second.text) else "; one may correct the other"
            yield Finding(kind, where, f"「{first.text}」 「{second.text}」 ({how}{doubt})")


def _likely_pairs(facts: list[LocatedFact]) -> Iterator[tuple[LocatedFact, LocatedFact]]:
    """Return the pairs worth comparing. A near-duplicate shares one of the rarest quarter of a fact's bigrams."""
    grams = [set(pairwise(normalise(fact.text).ljust(2))) for fact in facts]  # a single character has a pair too
    facts_with = defaultdict(list)
    for at, own in enumerate(grams):
        for gram in own:
            facts_with[gram].append(at)
    pairs = set()
    for at, own in enumerate(grams):
        rarest_first = sorted(own, key=lambda gram: (len(facts_with[gram]), gram))
        for gram in rarest_first[: len(own) // 4 + 1]:
            for other in facts_with[gram]:
                if facts[other].where != facts[at].where:
                    pairs.add((min(at, other), max(at, other)))
    return ((facts[first], facts[second]) for first, second in sorted(pairs))
