"""Counts the terms of a day for the index. Only the writer needs this, so it has no twin in the browser."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import msgspec

from daymem.core.patterns import regex
from daymem.core.private import session_key
from daymem.search.sections import Passage, Section, day_sections
from daymem.search.shapes import SearchedDay, Unit
from daymem.search.tables import Weights
from daymem.search.terms import CHANGED, SHORT_HASH, Analyser

PLAIN_NAME = regex(r"[a-z0-9_.-]{1,100}")
PIECE = 64  # passages


class Texts(NamedTuple):
    """Some passages, by how much their words count."""

    whole: str
    half: str
    commands: str  # and paths. They only make a term present: counted, they would drown what was said


class Counted(msgspec.Struct):
    counts: dict[str, int]  # by term, in halves
    present: list[str] = []  # of a piece: the terms of its commands
    length: int = 0  # of a section: the characters that are counted


# Takes a subject, its inputs and the work. Returns the subject's last result if the inputs are the same.
Cached = Callable[[str, object, Callable[[], Counted]], Counted]


def _uncached(_subject: str, _inputs: object, work: Callable[[], Counted]) -> Counted:
    return work()


def index_day(
    date: str, day: SearchedDay, analyser: Analyser, weights: Weights, cached: Cached = _uncached
) -> list[tuple[Unit, dict[str, int]]]:
    """Return each section's unit with the counts of its terms."""
    indexed = []
    sections = day_sections(day, weights)
    for place, section in enumerate(sections):
        subject = f"{date}/{place}"
        count = partial(_count_section, section, analyser, cached, subject)
        if section is sections[-1]:
            counted, session, is_private = count(), "", bool(day.get("withheld"))
        else:
            counted = cached(subject, (section.messages, section.actions, section.conversation), count)
            session, is_private = session_key(section.session), section.session in day.get("private", ())
        sizes = counted.length, len(section.messages)
        indexed.append(
            (Unit(date, place, *sizes, section.project, section.source, session, is_private), counted.counts)
        )
    return indexed


def _count_section(section: Section, analyser: Analyser, cached: Cached, subject: str) -> Counted:
    texts = _texts(section.passages)
    pieces = [("all", texts)] if cached is _uncached else _pieces(section.passages)
    counts: Counter[str] = Counter()
    present = []
    for name, piece in pieces:
        counted = cached(f"{subject}/{name}", piece, partial(_count, piece, analyser))
        counts.update(counted.counts)
        present += counted.present
    for name in _changed_names(section):
        name = analyser.fold(name).lstrip(".")
        if PLAIN_NAME.fullmatch(name):
            counts[CHANGED + name] += 1
    return Counted(dict.fromkeys(present, 1) | counts, length=len(texts.whole) + len(texts.half))


def _pieces(passages: list[Passage]) -> Iterator[tuple[str, Texts]]:
    """Yield named pieces, cut so that a turn changes only the last of the messages and the last of the actions."""
    for number, (_, group) in enumerate(groupby(passages, key=lambda passage: passage.action is None)):
        alike = list(group)
        for at in range(0, len(alike), PIECE):
            yield f"{number}/{at}", _texts(alike[at : at + PIECE])


def _texts(passages: list[Passage]) -> Texts:
    return Texts(
        whole="\n".join(passage.text for passage in passages if passage.weight == 1),
        half="\n".join(passage.text for passage in passages if 0 < passage.weight < 1 and not passage.action),
        commands="\n".join(passage.text for passage in passages if passage.weight < 1 and passage.action),
    )


def _count(texts: Texts, analyser: Analyser) -> Counted:
    counts = Counter(analyser.all_terms(texts.whole) * 2 + analyser.all_terms(texts.half))
    return Counted(counts, analyser.distinct_terms(texts.commands))


def _changed_names(section: Section) -> Iterator[str]:
    """Yield the names of the files that it changed, with and without their endings, and the hashes of its commits."""
    actions = [passage.action for passage in section.passages if passage.action and passage.action["ok"]]
    paths = [action["target"] for action in actions if action["kind"] == "edit"]
    hashes = [action["target"] for action in actions if action["kind"] == "commit"]
    if section.conversation and not actions:  # retention may have dropped them
        paths = list(section.conversation["edits"])
        hashes = [commit["hash"] for commit in section.conversation["commits"]]
    for path in paths:
        name = path.rpartition("/")[2].lstrip(".")
        yield from {name, name.partition(".")[0]}
    for commit_hash in hashes:
        yield commit_hash[:SHORT_HASH]
