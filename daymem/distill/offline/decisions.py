"""What a working session decided, and what it left open."""

import re
from collections.abc import Iterator
from itertools import pairwise

from daymem.core.patterns import regex
from daymem.distill.offline.sentences import EDGE
from daymem.distill.offline.statements import as_statement, plain, read_lines
from daymem.distill.offline.work_terms import telling_terms
from daymem.distill.parts import Part, Turn

LONGEST_TYPED_DECISION = 300  # characters: a longer message is pasted, or asks for several things
ASSENT = regex(
    r"行|好|可以|嗯|对|就|同意|按|听你|用"
    r"|(?:ok(?:ay)?|yes|yeah|yep|sure|agreed|sounds good|do (?:it|that)|go (?:ahead|with|for))\b",
    re.IGNORECASE,
)
RECOMMENDED = regex(
    r"(?:我(?:更|还是)?(?:推荐|建议|倾向于?)|推荐|建议(?=[用选采改])"
    r"|(?:I(?:['’]d| would)? (?:recommend|suggest|go with)|(?:My )?recommendation(?: is)?:?) (?!against))(.+)",
    re.IGNORECASE,
)
CHOSEN = regex(
    r"决定|改用|一律|统一用|我们用|就用|不用.+[用改]|算了|先不"
    r"|\b(?:let['’]s (?:use|keep|go with|stick|not|drop)|go with|we(?:['’]ll| will) (?:use|keep)|decided|instead of"
    r"|rather than)\b",
    re.IGNORECASE,
)
ALTERNATIVE = regex(r"不用|而不是|一律|改用|选用|\b(?:instead of|rather than|chose|opted|went with|decided)\b", re.I)
REASON = regex(r"因为|避免|以免|这样|\b(?:because|since|so that|to avoid|to prevent)\b", re.IGNORECASE)
ASKING = regex(r"[?？吗呢]|还是|^(?:why|what|how|can|could|should|is|are|do|does|would)\b", re.IGNORECASE)
LETS = regex(r"^(?:(?:ok(?:ay)?|yes|yeah|no|and|but|so|also|then|actually|hmm?)\b[, ]*)*(?:let['’]s )?", re.IGNORECASE)

OPEN_SECTION = regex(
    r"还没|未完成|待办|遗留|后续|下一步"
    r"|\b(?:remaining (?:work|tasks|items|steps)|next steps?|to-?dos?|not (?:yet )?(?:done|implemented)|follow-?ups?"
    r"|still (?:to do|open|needed)|what['’]s left|open (?:items|questions))\b",
    re.IGNORECASE,
)
STILL_OPEN = regex(
    r"还没有?|尚未|还有.{0,12}(?:失败|没)|还需要|仍然?(?:失败|报错)"
    r"|\b(?:not yet (?:implemented|done|fixed|tested|committed)|still (?:fail|need)\w*"
    r"|(?:haven|hasn)['’]t been \w+ed yet|left as a (?:todo|follow-?up))\b",
    re.IGNORECASE,
)


def find_decisions(turns: list[Turn]) -> list[str]:
    """The surest first: answers, then accepted advice, what the person laid down, and the agent's reasoned choices."""
    return [*_answers(turns), *_accepted_advice(turns), *_laid_down(turns), *_reasoned_choices(turns)]


def _answers(turns: list[Turn]) -> Iterator[str]:
    for turn in turns:
        if turn.prompt and turn.prompt.kind == "answer":
            question = next((line.text for line in read_lines(turn.prompt.asked) if ASKING.search(line.text)), "")
            answer = plain(turn.prompt.text).removesuffix("(Recommended)").strip()
            yield f"{question or plain(turn.prompt.asked)} → {answer}".removeprefix(" → ")


def _accepted_advice(turns: list[Turn]) -> Iterator[str]:
    for turn, following in pairwise(turns):
        if turn.answers and following.prompt and ASSENT.match(following.prompt.text.strip()):
            advice = filter(None, (RECOMMENDED.match(line.text) for line in read_lines(turn.answers[-1].text)))
            for found in [one for one in advice if not ASKING.search(one[1][-1])][-1:]:
                needs_verb = (
                    found[1].lstrip()[:1].isascii() and not found[0][0].isascii()
                )  # 推荐 Redis was decided as 选用 Redis
                yield ("选用 " if needs_verb else "") + found[1].strip(EDGE)


def _laid_down(turns: list[Turn]) -> Iterator[str]:
    for prompt in (turn.prompt for turn in turns[1:] if turn.prompt and turn.prompt.kind != "answer"):
        if len(prompt.text) <= LONGEST_TYPED_DECISION:
            for line in read_lines(prompt.text):
                if CHOSEN.search(line.text) and not ASKING.search(line.text) and len(telling_terms(line.text)) > 2:
                    yield LETS.sub("", line.text).strip(EDGE)


def _reasoned_choices(turns: list[Turn]) -> Iterator[str]:
    for turn in turns:
        for report in turn.reports:
            if (report.kind == "plan" or turn.has_changed_files) and REASON.search(report.text):
                lines = (line.text for line in read_lines(report.text))
                yield from (as_statement(text) for text in lines if ALTERNATIVE.search(text) and REASON.search(text))


def find_open_items(part: Part, turns: list[Turn]) -> list[str]:
    """The todo list, and what the agent said after it had last changed a file."""
    todos = [item for item, state in part.todo_states().items() if state == "open"]
    last_change = max((at for at, turn in enumerate(turns) if turn.has_changed_files), default=len(turns))
    said = []
    for turn in turns[last_change:]:
        for line in read_lines(turn.answers[-1].text if turn.answers else ""):
            is_listed = line.is_item and OPEN_SECTION.search(line.section)
            if not line.level and (is_listed or STILL_OPEN.search(line.text)) and len(telling_terms(line.text)) > 1:
                said.append(as_statement(line.text))
    return todos + list(filter(None, said))
