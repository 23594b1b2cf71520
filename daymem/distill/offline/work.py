"""The gist of a working session, from what is already well written in it. A prompt is the last resort."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from daymem.core.conversations import Gist
from daymem.core.text import count_han, is_chinese
from daymem.distill.offline.chat import capitalise, shorten
from daymem.distill.offline.decisions import OPEN_SECTION, find_decisions, find_open_items
from daymem.distill.offline.sentences import EDGE
from daymem.distill.offline.statements import Line, as_statement, plain, read_lines
from daymem.distill.offline.work_terms import in_past_tense, telling_terms, terms_of, work_words, worth_of_terms
from daymem.distill.parts import Part, Turn

Origin = Literal["plan", "commit", "todo", "heading", "report", "request"]
AS_TITLE: dict[Origin, float] = {
    "plan": 3.0,
    "commit": 2.0,
    "todo": 0.8,
    "heading": 0.7,
    "report": 0.55,
    "request": 1.0,
}
AS_DEED: dict[Origin, float] = {"todo": 1.1, "report": 1.0, "heading": 0.7}
WORTH_AFTER_USE = 0.25  # the share of its worth that a term keeps each time a picked statement holds it
MOST_DONE, MOST_DECIDED, MOST_CANDIDATES = 8, 3, 200
LEAST_WEIGHT = 0.3
MOST_TURNS = 80  # of a longer session, an even sample is read
PROMPT_READ = 600  # characters

COMMIT_TYPE = re.compile(r"^[a-z]+(?:\([^)]*\))?!?[:：]\s*")
PLAN_LABEL = re.compile(
    r"^(?:implementation )?(?:plan|计划|方案)\s*[:：-]\s*|\s*[-:]?\s(?:implementation )?plan$", re.I
)
POLITE = re.compile(
    r"^(?:(?:ok(?:ay)?|alright|hi|hey|so|and|but|however|now|also|please|question|i think|i(?:['’]ve)? noticed|/\w+"
    r"|(?:take a )?look (?:at|into))\b[,: ]*|请你?|帮我|麻烦|顺便)+"
    r"|[,， ]*(?:can you (?:take a look|check|fix it|look into it)|please|[看查]一?下)\W*$",
    re.IGNORECASE,
)
ASKS_FOR = re.compile(
    r"\b(?:(?:can|could|would) (?:you|we)|let['’]s|we (?:need to|have to|want to|should)|help me"
    r"|i(?:['’]d| would)? (?:like|want|need) (?:you )?to) (?:(?:please|also|now|just|maybe) )*",
    re.IGNORECASE,
)
CODE_NAME = re.compile(r"\S*(?:\w\.[a-z]{1,4}\b|[a-z][A-Z]|\w_\w|\w\(|\w/\w|[#=→])\S*")
DANGLING = re.compile(r"\b(?:a|an|the|to|for|of|in|with|is|are|and|that|shows?|like|includes?)$|\([^)]*$")
ACHIEVED = re.compile(
    r"已|[好完成]了|改[为成用]|新增|修复|上线|[降升提]到|^[A-Za-z]\w+ed\b|"
    r"\b(?:now|no longer|(?:has|have) been|(?:was|were|are) \w+ed)\b"
)
FOUND = re.compile(
    r"原因|根因|导致|是因为|\b(?:root cause|caused by|the (?:issue|problem|bug) (?:is|was))\b", re.IGNORECASE
)
LEANS_ON_CONTEXT = re.compile(
    r"(?:it|this|that|these|those|they|both|but|and|so|then|only|same|just|which)\b|这|它|那", re.I
)
PROPOSAL = re.compile(
    r"建议|方案|\b(?:option|propos|recommend|suggest|could|would|should|might|before|example|alternative)", re.I
)
TRUNKS = ("", "main", "master", "develop", "dev", "trunk")


class Candidate(NamedTuple):
    text: str
    origin: Origin
    weight: float = 1.0
    message: str = ""
    place: float = 0.0  # in the session, from 0 to 1


class WorkGist(NamedTuple):
    gist: Gist
    message: str  # that the outcome rests on


def describe_work(part: Part) -> WorkGist:
    turns = part.turns()
    sampled = turns[:: -(1 + len(turns) // MOST_TURNS)][::-1]
    candidates = [*_headlines(part), *_requests(sampled), *_reported(sampled)]
    worth = _worth(part, sampled, candidates)
    candidates = [one for one in candidates if _is_telling(one)]
    decided = _distinct(find_decisions(turns), [])[:MOST_DECIDED]
    left_open = _distinct(find_open_items(part, turns), [])
    deeds = [one for one in candidates if one.origin in AS_DEED and one.weight >= LEAST_WEIGHT]
    deeds = [one for one in deeds if _distinct([one.text], decided + left_open)]
    title = _as_title(_own_title(part, worth)) or _choose_title(part, candidates, worth) or _title_of_last_resort(part)
    outcome = _choose_outcome(deeds, worth, title) or _outcome_of_last_resort(part)
    done = _choose_done(deeds, worth, [title, outcome.text, *decided, *(one.detail for one in part.of_kind("commit"))])
    gist = Gist(title=title, outcome=_sized(outcome.text), done=done, decided=decided, open=left_open)
    return WorkGist(gist, outcome.message)


def _own_title(part: Part, worth: dict[str, float]) -> str:
    """The session's title, unless it is only the first prompt cut off, or names what another day was about."""
    title = plain(next((message.title for message in reversed(part.messages) if message.title), ""))
    if any(plain(message.text[:300]).startswith(title.rstrip("….")) for message in part.messages[:1]):
        return ""
    terms = telling_terms(title)
    known = sum(worth.get(term, 0) >= (1 if term.isascii() else 0.1) for term in terms)
    return title if known and known >= len(terms) * (0.25 if is_chinese(title) else 0.6) else ""


def _headlines(part: Part) -> Iterator[Candidate]:
    """What was written to name a piece of work."""
    for message in part.messages:
        if message.kind == "plan" or (message.role == "user" and "\n# " in message.text[:200]):
            headings = [line.text for line in read_lines(message.text[:400]) if line.level]
            yield from (Candidate(PLAN_LABEL.sub("", text), "plan") for text in headings[:1])
    for action in part.of_kind("commit") + part.of_kind("link"):
        yield Candidate(plain(COMMIT_TYPE.sub("", action.detail)).strip(EDGE), "commit")
    done = [plain(item) for item, state in part.todo_states().items() if state == "done"]
    yield from (Candidate(item, "todo", _plainness(item)) for item in done)


def _plainness(text: str) -> float:
    """Names from the code tell a reader less than words do."""
    return float(0.72 ** min(4, len(CODE_NAME.findall(text))))


def _turn_weights(turns: list[Turn]) -> list[float]:
    """By the work that a turn led to. After "go on" or "yes", that still counts for the request before it."""
    sizes = [len(turn.answers) + len(turn.actions) + 3.0 * turn.has_changed_files for turn in turns]
    for at in reversed(range(1, len(turns))):
        if (prompt := turns[at].prompt) and len(telling_terms(prompt.text[:PROMPT_READ])) < 3:
            sizes[at - 1] = sizes[at] = sizes[at - 1] + sizes[at]
    return [0.45 + 0.65 * size / (max(sizes) or 1) for size in sizes]


def _requests(turns: list[Turn]) -> Iterator[Candidate]:
    for at, (turn, turn_weight) in enumerate(zip(turns, _turn_weights(turns), strict=True)):
        if not turn.prompt or turn.prompt.kind not in ("", "command"):
            continue
        for place, line in enumerate(list(read_lines(turn.prompt.text[:PROMPT_READ]))[:5]):
            asking = ASKS_FOR.search(line.text)
            text = POLITE.sub("", line.text[asking.end() :] if asking else line.text).strip(EDGE + "?？")
            names_a_task = text.partition(" ")[0].lower() in work_words().past or is_chinese(text)
            weight = (1.25 if names_a_task else 0.8) * (1 if asking else 0.85**place) * _plainness(text)
            yield Candidate(text, "request", weight * (turn_weight + (0.3 if at == 0 else 0)))


def _reported(turns: list[Turn]) -> Iterator[Candidate]:
    has_changed_files = any(turn.has_changed_files for turn in turns)
    for at, (turn, turn_weight) in enumerate(zip(turns, _turn_weights(turns), strict=True), 1):
        if has_changed_files and not turn.has_changed_files:
            turn_weight *= 0.7
        for report in (one for one in turn.reports if one.kind != "plan"):
            told = 0
            for line in read_lines(report.text):
                if (text := as_statement(line.text)) and not OPEN_SECTION.search(line.section):
                    weight = turn_weight * _standing(text, line, told) * (1 if report is turn.answers[-1] else 0.7)
                    yield Candidate(text, "heading" if line.level else "report", weight, report.id, at / len(turns))
                    told += len(telling_terms(text)) > 1 and not line.level


def _standing(text: str, line: Line, told_before: int) -> float:
    """A report opens with its gist. What was achieved or found counts for more than what might be."""
    weight = 1.4 if told_before == 0 else 0.97 ** min(told_before, 10)
    if ACHIEVED.search(text):
        weight *= 1.5
    elif FOUND.search(text) or FOUND.search(line.section):
        weight *= 1.25
    elif line.level:
        weight *= 1.3 if line.level < 3 else 1
    else:
        weight *= 0.75
    if LEANS_ON_CONTEXT.match(text):
        weight *= 0.6
    if PROPOSAL.search(f"{line.section} {text}"):
        weight *= 0.4
    if line.text.endswith((":", "：")) and not line.level:
        weight *= 0.3 if DANGLING.search(text) else 0.8
    return weight * _plainness(text)


def _worth(part: Part, turns: list[Turn], candidates: list[Candidate]) -> dict[str, float]:
    """What the person asked about weighs most, then the names of the work, then each thing that the agent said."""
    texts = [(turn.prompt.text[:PROMPT_READ], 2.0) for turn in turns if turn.prompt]
    texts += [
        (one.text, 0.4 if one.origin in ("report", "heading") else 1.5) for one in candidates if one.origin != "request"
    ]
    texts += [(PurePosixPath(path).stem, 0.5) for path in dict.fromkeys(part.edited_files())]
    texts += [(branch, 2.0) for branch in dict.fromkeys(one.branch for one in part.messages) if branch not in TRUNKS]
    return worth_of_terms(texts)


def _is_telling(candidate: Candidate) -> bool:
    is_headline = candidate.origin in ("plan", "commit")
    return len(telling_terms(candidate.text)) >= (1 if is_headline else 2)


def _value(text: str, worth: dict[str, float]) -> float:
    terms = terms_of(text)
    return float(sum(worth.get(term, 0) for term in terms) / (len(terms) + 4) ** 0.65)


def _sized(text: str, chinese: int = 64, english: int = 150) -> str:
    return capitalise(shorten(text, chinese if is_chinese(text) else english))


def _as_title(text: str) -> str:
    return _sized(text, 26, 80)


def _choose_title(part: Part, candidates: list[Candidate], worth: dict[str, float]) -> str:
    chinese = _speaks_chinese(part)

    def value(candidate: Candidate) -> float:
        title = _as_title(candidate.text)
        is_cut = title.endswith("…") or DANGLING.search(title)
        fit = (0.6 if is_cut else 1) * (0.2 if chinese and not count_han(title) else 1)
        return _value(title, worth) * AS_TITLE[candidate.origin] * candidate.weight * fit

    return _as_title(max(candidates, key=value).text) if candidates else ""


def _speaks_chinese(part: Part) -> bool:
    return is_chinese("".join(message.text[:100] for message in part.messages))


def _title_of_last_resort(part: Part) -> str:
    names = list(dict.fromkeys(PurePosixPath(path).name for path in part.edited_files()))
    texts = [
        *(one.detail for one in part.of_kind("commit")),
        ", ".join(names[:3]),
        *(one.text for one in part.happenings),
    ]
    return _as_title(next(filter(None, map(plain, texts)), "…"))


def _choose_outcome(deeds: list[Candidate], worth: dict[str, float], title: str) -> Candidate | None:
    """Of two good statements, the later tells better how things ended."""

    def value(one: Candidate) -> float:
        repeats_title = one.text.lower().startswith(title.lower().rstrip("…"))
        return _value(_sized(one.text), worth) * one.weight * (1 + 0.4 * one.place) * (0.4 if repeats_title else 1)

    reported = [one for one in deeds if one.origin == "report"]
    return max(reported, key=value) if reported else None


def _outcome_of_last_resort(part: Part) -> Candidate:
    chinese = _speaks_chinese(part)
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
        return _value(one.text, worth) * one.weight * AS_DEED[one.origin]

    def use(text: str) -> None:
        for term in terms_of(text):
            worth[term] = worth.get(term, 0) * WORTH_AFTER_USE

    left = sorted((one._replace(text=_sized(one.text)) for one in deeds), key=value, reverse=True)[:MOST_CANDIDATES]
    for text in said:
        use(text)
    chosen: list[str] = []
    while left and len(chosen) < MOST_DONE:
        best = max(left, key=value)
        left.remove(best)
        if _distinct([best.text], said + chosen):
            chosen.append(in_past_tense(best.text) if best.origin == "todo" else best.text)
            use(best.text)
    return chosen


def _distinct(texts: list[str], said: list[str]) -> list[str]:
    """Those of which a third is new."""
    kept: list[str] = []
    for text in filter(None, texts):
        terms = set(terms_of(text))
        if all(3 * len(terms - set(terms_of(other))) >= len(terms) and text != other for other in said + kept):
            kept.append(_sized(text, 90, 200))
    return kept
