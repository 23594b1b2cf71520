"""The terms of a day, for the index. Only the writer needs this, so it has no twin in the browser."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.private import session_key
from daymem.search.sections import Passage, Section, day_sections
from daymem.search.shapes import SearchedDay, Unit
from daymem.search.tables import Weights
from daymem.search.terms import DEED, SHORT_HASH, Analyser

PLAIN_NAME = regex(r"[a-z0-9_.-]{1,100}")
PIECE = 64  # passages


class Texts(NamedTuple):
    """Some passages, by how much their words count."""

    whole: str
    half: str
    done: str


Counted = tuple[dict[str, int], list[str]]  # the terms of what was said, and of what was done
Remember = Callable[[Texts, Callable[[], Counted]], Counted]  # may have the result from an earlier turn


def _afresh(_: Texts, count: Callable[[], Counted]) -> Counted:
    return count()


def index_day(
    date: str, day: SearchedDay, analyser: Analyser, weights: Weights, remember: Remember = _afresh
) -> list[tuple[Unit, Counter[str]]]:
    indexed, sections = [], day_sections(day, weights)
    for place, section in enumerate(sections):
        counts = _count_section(section, analyser, remember)
        for name in _deeds(section, day):
            if PLAIN_NAME.fullmatch(name := analyser.fold(name).lstrip(".")):
                counts[DEED + name] += 1
        messages = sum(passage.message is not None for passage in section.passages)
        texts = _texts(section.passages)
        unit = Unit(date, place, len(texts.whole) + len(texts.half), messages, section.project, section.source)
        if section is sections[-1]:
            unit = unit._replace(private=bool(day.get("withheld")))
        else:
            is_private = section.session in day.get("private", ())
            unit = unit._replace(session=session_key(section.session), private=is_private)
        indexed.append((unit, counts))
    return indexed


def _count_section(section: Section, analyser: Analyser, remember: Remember) -> Counter[str]:
    """In halves. Paths and commands only make a term present: counted, they would drown what was said."""
    counts: Counter[str] = Counter()
    present: set[str] = set()
    for texts in map(_texts, _pieces(section)):
        said, done = remember(texts, partial(_count, texts, analyser))
        counts.update(said)
        present.update(done)
    counts.update(present - counts.keys())
    return counts


def _pieces(section: Section) -> Iterator[list[Passage]]:
    """While a conversation goes on, all stay the same but the last of its messages and the last of its actions."""
    for _, group in groupby(section.passages, key=lambda one: one.action is None):
        passages = list(group)
        yield from (passages[at : at + PIECE] for at in range(0, len(passages), PIECE))


def _texts(passages: list[Passage]) -> Texts:
    return Texts(
        whole="\n".join(one.text for one in passages if one.weight == 1),
        half="\n".join(one.text for one in passages if 0 < one.weight < 1 and not one.action),
        done="\n".join(one.text for one in passages if one.weight < 1 and one.action),
    )


def _count(texts: Texts, analyser: Analyser) -> Counted:
    whole, half, done = (analyser.all_terms(analyser.fold_with_joints(text)) for text in texts)
    return Counter(whole * 2 + half), list(dict.fromkeys(done))


def _deeds(section: Section, day: SearchedDay) -> Iterator[str]:
    """The hashes of its commits, and the names of the files that it changed, with and without their endings."""
    actions = [one.action for one in section.passages if one.action and one.action["ok"]]
    paths = [action["target"] for action in actions if action["kind"] == "edit"]
    hashes = [action["target"] for action in actions if action["kind"] == "commit"]
    for one in () if actions else day.get("conversations", ()):  # retention may have dropped the actions
        if (one["session"], one["project"]) == (section.session, section.project):
            paths, hashes = list(one["edits"]), [commit["hash"] for commit in one["commits"]]
    for path in paths:
        name = path.rpartition("/")[2].lstrip(".")
        yield from dict.fromkeys([name, name.partition(".")[0]])
    yield from (identity[:SHORT_HASH] for identity in hashes)
