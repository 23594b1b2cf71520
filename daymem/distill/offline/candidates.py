"""The lines of a working session that could stand for it, each with a weight for its origin and its form."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from daymem.core.conversations import TRUNKS
from daymem.core.patterns import regex
from daymem.core.text import count_han, is_chinese
from daymem.distill.offline.chat import capitalise, shorten
from daymem.distill.offline.decisions import OPEN_SECTION
from daymem.distill.offline.sentences import EDGE
from daymem.distill.offline.statements import Line, as_statement, plain, read_lines
from daymem.distill.offline.work_terms import telling_terms, terms_of, work_words, worth_of_terms
from daymem.distill.parts import Part, Turn

Origin = Literal["plan", "commit", "todo", "heading", "report", "request"]
PROMPT_READ = 600  # characters
COMMIT_TYPE = regex(r"^[a-z]+(?:\([^)]*\))?!?[:：]\s*")
PLAN_LABEL = regex(r"^(?:implementation )?(?:plan|计划|方案)\s*[:：-]\s*|\s*[-:]?\s(?:implementation )?plan$", re.I)
POLITE = regex(
    r"^(?:(?:ok(?:ay)?|alright|hi|hey|so|and|or better|but|however|now|also|please|question"
    r"|i think|i(?:['’]ve)? noticed|/\w+"
    r"|(?:take a )?look (?:at|into))\b[,: ]*|请你?|帮我|麻烦|顺便)+"
    r"|[,， ]*(?:can you (?:take a look|check|fix it|look into it)|please|[看查]一?下)\W*$",
    re.IGNORECASE,
)
ASKS_FOR = regex(
    r"\b(?:(?:can|could|would) (?:you|we)|let['’]s|we (?:need to|have to|want to|should)|help me"
    r"|i(?:['’]d| would)? (?:like|want|need) (?:you )?to) (?:(?:please|also|now|just|maybe) )*",
    re.IGNORECASE,
)
MENTION = regex(r" @[!-~]+$", re.MULTILINE)  # a file that is handed over with the request
VAGUE = regex(r"\b(?:it|this|that|there|these|those|them)\b", re.IGNORECASE)
CODE_NAME = regex(r"(?<!\S)\S*(?:\w\.[a-z]{1,4}\b|[a-z][A-Z]|\w_\w|\w\(|\w/\w|[#=→])\S*")
DANGLING = regex(r"\b(?:a|an|the|to|for|of|in|with|is|are|and|that|shows?|like|by|includes?)$|\([^)]*$")
ACHIEVED = regex(
    r"已|[好完成]了|改[为成用]|新增|修复|上线|[降升提]到|^[A-Za-z]\w+ed\b|"
    r"\b(?:now|no longer|(?:has|have) been|(?:was|were|are) \w+ed)\b"
)
FOUND = regex(r"原因|根因|导致|是因为|\b(?:root cause|caused by|the (?:issue|problem|bug) (?:is|was))\b", re.IGNORECASE)
LEANS_ON_CONTEXT = regex(
    r"(?:it|this|that|these|those|they|both|but|and|so|then|only|same|just|which)\b|这|它|那|是", re.I
)
PROPOSAL = regex(
    r"建议|方案|\b(?:option|propos|recommend|suggest|could|would|should|might|before|example|alternative)", re.I
)


class Candidate(NamedTuple):
    text: str
    origin: Origin
    weight: float = 1.0
    message: str = ""
    place: float = 0.0  # in the session, from 0 to 1


def gather_candidates(part: Part, turns: list[Turn]) -> tuple[list[Candidate], dict[str, float]]:
    """And the worth of each term in this session."""
    candidates = [*_headlines(part), *_requests(turns), *_reported(turns)]
    return list(filter(_is_telling, candidates)), _worth(part, turns, candidates)


def _headlines(part: Part) -> Iterator[Candidate]:
    """What was written to name a piece of work."""
    for message in part.messages:
        if message.kind == "plan" or (message.role == "user" and "\n# " in message.text[:200]):
            headings = [line.text for line in read_lines(message.text[:400]) if line.level]
            yield from (Candidate(PLAN_LABEL.sub("", text), "plan") for text in headings[:1])
    for action in part.of_kind("commit") + part.of_kind("link"):
        yield Candidate(plain(COMMIT_TYPE.sub("", action.detail)).strip(EDGE), "commit")
    done = [plain(item) for item, state in part.todo_states().items() if state == "done"]
    yield from (Candidate(item, "todo", _plainness(item) * (1 if len(done) <= 2 else 0.75)) for item in done)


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
        for place, line in enumerate(list(read_lines(MENTION.sub("", turn.prompt.text[:PROMPT_READ])))[:5]):
            asking = ASKS_FOR.search(line.text)
            text = POLITE.sub("", line.text[asking.end() :] if asking else line.text).strip(EDGE + "?？")
            weight = _as_task(text, is_opening=at == 0) * (1 if asking else 0.85**place) * _plainness(text)
            weight *= 0.7 ** len(VAGUE.findall(text))
            yield Candidate(text, "request", weight * (turn_weight + (0.3 if at == 0 else 0)))


def _as_task(request: str, is_opening: bool) -> float:
    """How likely it is to name the task, and not to remark on the way."""
    if count_han(request):
        return 1.7 if is_opening and len(request) > 4 else 0.7
    if request.partition(" ")[0].lower() in work_words().past:
        return 1.25
    return 0.7 if is_opening else 0.45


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
    weight = 1.6 if told_before == 0 else 0.97 ** min(told_before, 10)
    if ACHIEVED.search(text):
        weight *= 1.5
    elif FOUND.search(text) or FOUND.search(line.section):
        weight *= 1.25
    elif not line.level:
        weight *= 0.65
    if line.level:
        weight *= 1.3 if line.level < 3 else 0.8
    if LEANS_ON_CONTEXT.match(text):
        weight *= 0.6
    if PROPOSAL.search(f"{line.section} {text}"):
        weight *= 0.4
    if line.text.endswith((":", "：")) and not line.level:
        weight *= 0.8 if re.match(r"\w+ed ", text) and not DANGLING.search(text) else 0.3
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
    is_terse_task = candidate.origin == "request" and len(candidate.text) > 8 and count_han(candidate.text)
    return len(telling_terms(candidate.text)) >= (1 if is_terse_task or candidate.origin in ("plan", "commit") else 2)


def text_value(text: str, worth: dict[str, float]) -> float:
    terms = terms_of(text)
    return float(sum(worth.get(term, 0) for term in terms) / (len(terms) + 4) ** 0.65)


def sized(text: str, chinese: int = 64, english: int = 150) -> str:
    short = shorten(text, chinese if is_chinese(text) else english)
    return short if count_han(text) else capitalise(short)


def speaks_chinese(part: Part) -> bool:
    return is_chinese("".join(message.text[:100] for message in part.messages))
