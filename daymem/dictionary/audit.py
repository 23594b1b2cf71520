"""`daymem audit`: duplicates and gaps in what is already stored. It changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import combinations, pairwise, product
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


class Located(NamedTuple):
    where: str
    text: str


def audit(entry_files: EntryFiles, core_limit: int, cross: bool, today: date) -> list[Finding]:
    findings = []
    cores = {}
    for space in (None, *entry_files.spaces()):
        where = f"{space} › {CORE}" if space else CORE
        facts = [fact for fact in core_facts(entry_files, space) if not has_expired(fact, today)]
        cores[space] = [Located(where, fact.text) for fact in facts]
        used = sum(map(cost, facts))
        if used > core_limit:
            findings.append(Finding("基本记忆超额", where, f"{used} / {core_limit}"))
    in_any_core = [fact for core in cores.values() for fact in core]
    findings += _duplicates("基本记忆重复", combinations(in_any_core, 2))
    for space in entry_files.spaces():
        everything = []
        for name, document in entry_files.documents(space):
            where = f"{space} › {name}"
            own = [Located(where, fact.text) for fact in document.facts if not has_expired(fact, today)]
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


def _duplicates(kind: str, pairs: Iterator[tuple[Located, Located]]) -> Iterator[Finding]:
    for one, other in pairs:
        if how := likeness(one.text, other.text):
            where = one.where if one.where == other.where else f"{one.where} / {other.where}"
            doubt = "" if repeats(one.text, other.text) else "; one may correct the other"
            yield Finding(kind, where, f"「{one.text}」 「{other.text}」 ({how}{doubt})")


def _likely_pairs(facts: list[Located]) -> Iterator[tuple[Located, Located]]:
    """A near-duplicate holds at least one of the rarest quarter of a fact's character pairs, so try only those."""
    grams = [_character_pairs(fact.text) for fact in facts]
    holders = defaultdict(list)
    for at, own in enumerate(grams):
        for gram in own:
            holders[gram].append(at)
    pairs = set()
    for at, own in enumerate(grams):
        rarest_first = sorted(own, key=lambda gram: (len(holders[gram]), gram))
        for gram in rarest_first[: len(own) // 4 + 1]:
            for other in holders[gram]:
                if facts[other].where != facts[at].where:
                    pairs.add((min(at, other), max(at, other)))
    return ((facts[one], facts[other]) for one, other in sorted(pairs))


def _character_pairs(text: str) -> set[tuple[str, str]]:
    text = normalise(text)
    if len(text) < 2:
        text += " "  # so that a single character has a pair too
    return set(pairwise(text))
