"""The gist of a working session, from what is already well written in it. A prompt is the last resort."""

from pathlib import PurePosixPath
from typing import NamedTuple

from daymem.core.conversations import AFTER_SUBJECT, Gist
from daymem.distill.offline.candidates import (
    ACHIEVED,
    Candidate,
    Origin,
    gather_candidates,
    sized,
    speaks_chinese,
    text_value,
)
from daymem.distill.offline.decisions import find_decisions, find_open_items
from daymem.distill.offline.statements import as_statement, read_lines
from daymem.distill.offline.work_terms import in_past_tense, telling_terms, terms_of
from daymem.distill.offline.work_title import choose_title
from daymem.distill.parts import Part

AS_DEED: dict[Origin, float] = {"todo": 1.1, "report": 1.0, "heading": 0.7}
WORTH_AFTER_USE = 0.25  # the share of its worth that a term keeps each time a picked statement holds it
MOST_DONE, MOST_DECIDED, MOST_CANDIDATES = 8, 3, 200
LEAST_WEIGHT = 0.3
MOST_TURNS = 80  # of a longer session, an even sample is read


class WorkGist(NamedTuple):
    gist: Gist
    message: str  # that the outcome rests on


def describe_work(part: Part) -> WorkGist:
    turns = part.turns()
    sampled = turns[:: -(1 + len(turns) // MOST_TURNS)][::-1]
    candidates, worth = gather_candidates(part, sampled)
    decided = _distinct(find_decisions(turns), [])[:MOST_DECIDED]
    left_open = _distinct(find_open_items(part, turns), [])
    deeds = [one for one in candidates if one.origin in AS_DEED and one.weight >= LEAST_WEIGHT]
    deeds = [one for one in deeds if _distinct([one.text], decided + left_open)]
    outcome = _choose_outcome(deeds, worth) or _outcome_of_last_resort(part)
    title = choose_title(part, candidates, worth, outcome.text)
    if sized(outcome.text) == title.rpartition(AFTER_SUBJECT)[2]:
        outcome = _choose_outcome([one for one in deeds if one != outcome], worth) or outcome
    done = _choose_done(deeds, worth, [title, outcome.text, *decided, *(one.detail for one in part.of_kind("commit"))])
    gist = Gist(title=title, outcome=sized(outcome.text), done=done, decided=decided, open=left_open)
    return WorkGist(gist, outcome.message)


def _choose_outcome(deeds: list[Candidate], worth: dict[str, float]) -> Candidate | None:
    """Of two good statements, the later tells better how things ended."""

    def value(one: Candidate) -> float:
        return text_value(sized(one.text), worth) * one.weight * (1 + 0.4 * one.place)

    reported = [one for one in deeds if one.origin == "report"]
    return max(reported, key=value) if reported else None


def _outcome_of_last_resort(part: Part) -> Candidate:
    chinese = speaks_chinese(part)
    if commits := part.of_kind("commit"):
        return Candidate(("已提交：" if chinese else "Committed: ") + commits[-1].detail, "commit")
    if done := [item for item, state in part.todo_states().items() if state == "done" and telling_terms(item)]:
        return Candidate(f"已完成：{done[-1]}" if chinese else in_past_tense(done[-1]), "todo")
    if names := list(dict.fromkeys(PurePosixPath(path).name for path in part.edited_files())):
        return Candidate(("改了 " if chinese else "Edited ") + ", ".join(names[:4]), "todo")
    answers = [message for message in part.messages[-1:] if message.role == "assistant"]
    last_words = [as_statement(line.text) for message in answers for line in read_lines(message.text)]
    return Candidate(next(filter(None, last_words), ""), "report")


def _choose_done(deeds: list[Candidate], worth: dict[str, float], said: list[str]) -> list[str]:
    """Best first, where each pick lowers the worth of its terms, so that the next says something else."""
    worth = dict(worth)

    def value(one: Candidate) -> float:
        return text_value(one.text, worth) * one.weight * AS_DEED[one.origin]

    def use(text: str) -> None:
        for term in terms_of(text):
            worth[term] = worth.get(term, 0) * WORTH_AFTER_USE

    left = sorted((one._replace(text=sized(one.text)) for one in deeds), key=value, reverse=True)[:MOST_CANDIDATES]
    for text in said:
        use(text)
    chosen: list[str] = []
    while left and len(chosen) < MOST_DONE:
        best = max(left, key=value)
        left.remove(best)
        is_label = best.origin == "heading" and not ACHIEVED.search(best.text)
        if not is_label and _distinct([best.text], said + chosen):
            chosen.append(in_past_tense(best.text) if best.origin == "todo" else best.text)
            use(best.text)
    return chosen


def _distinct(texts: list[str], said: list[str]) -> list[str]:
    """Those of which a third is new."""
    kept: list[str] = []
    for text in filter(None, texts):
        terms = set(terms_of(text))
        if all(3 * len(terms - set(terms_of(other))) >= len(terms) and text != other for other in said + kept):
            kept.append(sized(text, 90, 200))
    return kept
