"""The terms of a day, for the index. Only the writer needs this, so it has no twin in the browser."""

import re
from collections import Counter
from collections.abc import Iterator

from daymem.core.private import session_key
from daymem.search.sections import Section, day_sections
from daymem.search.shapes import SearchedDay, Unit
from daymem.search.tables import Weights
from daymem.search.terms import DEED, SHORT_HASH, Analyser

PLAIN_NAME = re.compile(r"[a-z0-9_.-]{1,100}")


def index_day(date: str, day: SearchedDay, analyser: Analyser, weights: Weights) -> list[tuple[Unit, Counter[str]]]:
    indexed, sections = [], day_sections(day, weights)
    for place, section in enumerate(sections):
        counts, length = _count_section(section, analyser)
        for name in _deeds(section, day):
            if PLAIN_NAME.fullmatch(name := analyser.fold(name).lstrip(".")):
                counts[DEED + name] += 1
        messages = sum(passage.message is not None for passage in section.passages)
        unit = Unit(date, place, length, messages, section.project, section.source)
        if section is sections[-1]:
            unit = unit._replace(private=bool(day.get("withheld")))
        else:
            is_private = section.session in day.get("private", ())
            unit = unit._replace(session=session_key(section.session), private=is_private)
        indexed.append((unit, counts))
    return indexed


def _count_section(section: Section, analyser: Analyser) -> tuple[Counter[str], int]:
    """In halves. Paths and commands only make a term present: counted, they would drown what was said."""
    whole = "\n".join(one.text for one in section.passages if one.weight == 1)
    half = "\n".join(one.text for one in section.passages if 0 < one.weight < 1 and not one.action)
    done = "\n".join(one.text for one in section.passages if one.weight < 1 and one.action)
    whole_terms, half_terms, done_terms = (
        analyser.all_terms(analyser.fold_with_joints(one)) for one in (whole, half, done)
    )
    counts = Counter(whole_terms * 2 + half_terms)
    counts.update(term for term in dict.fromkeys(done_terms) if term not in counts)
    return counts, len(whole) + len(half)


def _deeds(section: Section, day: SearchedDay) -> Iterator[str]:
    """The hashes of its commits, and the names of the files that it changed, with and without their endings."""
    actions = [one.action for one in section.passages if one.action and one.action["ok"]]
    paths = [action["target"] for action in actions if action["kind"] == "edit"]
    hashes = [action["target"] for action in actions if action["kind"] == "commit"]
    for one in () if actions else day.get("conversations", ()):  # retention may have dropped the actions
        if one["session"] == section.session:
            paths, hashes = list(one["edits"]), [commit["hash"] for commit in one["commits"]]
    for path in paths:
        name = path.rpartition("/")[2].lstrip(".")
        yield from dict.fromkeys([name, name.partition(".")[0]])
    yield from (identity[:SHORT_HASH] for identity in hashes)
