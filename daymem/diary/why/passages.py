"""The passages in which a change was asked for and explained, chosen by their place around its edits."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from daymem.core.parts import AGENTS_OWN_FILE, Turn
from daymem.core.patterns import regex
from daymem.core.shapes import WITHIN_A_TURN, Action, Message
from daymem.diary.why.evidence import Step
from daymem.diary.why.excerpts import Topic, word_count
from daymem.diary.why.sessions import Sessions

Purpose = Literal["request", "proposal", "plan", "explanation"]
# In characters, for the turn that did most. Each further turn gets half.
ROOM: dict[Purpose, int] = {"request": 640, "proposal": 480, "plan": 480, "explanation": 520}
MOST_TURNS = 3  # that are quoted for one commit
MOST_STEPS_BACK = 4
BARE_REPLY, SHORT_REPLY = 4, 25  # words
FEWEST_SHARED = 2  # as a `Topic` scores a text that is about it
LINES_CHANGED = regex(r"\+(\d+) -(\d+)")


class Passage(NamedTuple):
    message: Message
    text: str


class Exchange(msgspec.Struct):
    """The turn in which the file was changed, among the turns of its session."""

    turns: list[Turn]
    at: int
    items: list[Message | Action]  # that changed or named the file
    requests: list[tuple[Purpose, Message]] = []
    answers: list[Message] = []  # from the request to the next one

    @property
    def edits(self) -> list[Action]:
        return [item for item in self.items if isinstance(item, Action) and item.kind == "edit"]

    def lines(self, signs: int = 2) -> int:
        """Count the lines that its edits added, and by default removed. What the log does not count is one."""
        counts = [LINES_CHANGED.fullmatch(edit.detail) for edit in self.edits]
        return sum(sum(map(int, count.groups()[:signs])) if count else 1 for count in counts) if counts else 1


class Quotes(NamedTuple):
    passages: list[Passage]  # in time order
    others: list[Message]  # the request of each further turn that may have made the change


def find_quotes(sessions: Sessions, steps: list[Step], topic: Topic) -> Quotes:
    exchanges = _exchanges(sessions, steps)
    for exchange in exchanges:
        exchange.requests = list(_requests(exchange, topic))
        exchange.answers = _answers(exchange)
    exchanges = _ranked(exchanges, topic)
    passages: dict[str, Passage] = {}
    for rank, exchange in enumerate(exchanges[:MOST_TURNS]):
        explanations = _explanations(exchange, topic)
        for purpose, message in exchange.requests + explanations[: 1 if rank else 2]:
            room = ROOM[purpose] // 2 if rank else ROOM[purpose]
            text = topic.excerpt(message.text, room, keep="end" if purpose == "proposal" else "start")
            passages.setdefault(message.id, Passage(message, text))
    others = {}
    for exchange in exchanges[MOST_TURNS:]:
        if (prompt := exchange.turns[exchange.at].prompt) and prompt.id not in passages:
            others[prompt.id] = prompt
    quoted = [passage for passage in passages.values() if passage.text]
    return Quotes(sorted(quoted, key=lambda passage: passage.message.sort_key()), list(others.values()))


def _exchanges(sessions: Sessions, steps: list[Step]) -> list[Exchange]:
    exchanges: dict[tuple[str, str], Exchange] = {}  # by session and prompt
    for conversation, item in steps:
        if not item:
            continue
        turns = sessions.turns_around(conversation["session"], conversation["date"])
        for at, turn in enumerate(turns):
            if item is turn.prompt or any(item is other for other in (*turn.actions, *turn.answers)):
                key = item.session, turn.prompt.id if turn.prompt else ""
                exchanges.setdefault(key, Exchange(turns, at, [])).items.append(item)
    return list(exchanges.values())


def _ranked(exchanges: list[Exchange], topic: Topic) -> list[Exchange]:
    """Put first the turn that changed most. For a line, keep those that speak of it where the others do not."""
    exchanges = sorted(exchanges, key=lambda exchange: -exchange.lines())
    if not topic.line_terms and not topic.neighbour_terms:
        return exchanges
    exchanges = [exchange for exchange in exchanges if exchange.lines(signs=1)] or exchanges
    said = []
    for exchange in exchanges:
        prompt = exchange.turns[exchange.at].prompt
        messages = [*filter(None, [prompt]), *exchange.answers]
        if prompt and word_count(prompt.text) <= BARE_REPLY:
            messages += [message for _, message in exchange.requests]
        said.append(set().union(*(topic.words.of(message.text) for message in messages)))
    spread = Counter(term for terms in said for term in terms)
    for wanted in (topic.line_terms, topic.neighbour_terms):
        telling = {term for term in wanted if 0 < spread[term] < len(exchanges)}
        scores = [sum(1 / spread[term] for term in terms & telling) for terms in said]
        if telling:
            best_first = sorted(range(len(exchanges)), key=lambda at: -scores[at])
            return [exchanges[at] for at in best_first if 2 * scores[at] > max(scores)]
    return exchanges


def _requests(exchange: Exchange, topic: Topic) -> Iterator[tuple[Purpose, Message]]:
    """Yield what the person said before the edits, and for as long as that is only a reply, what it replied to."""
    turns = exchange.turns
    first = exchange.items[0]
    has_proposal = False
    steps_back = 0
    for at in range(exchange.at, -1, -1):
        turn = turns[at]
        for answer in turn.answers:
            if answer.kind == "plan" and answer.time <= first.time:
                yield "plan", answer
        if not (prompt := turn.prompt):
            return
        if prompt.kind in WITHIN_A_TURN and at:  # the work that it interrupted was asked for before
            if at == exchange.at or topic.score(f"{prompt.asked} {prompt.text}") >= FEWEST_SHARED:
                yield "request", prompt
            continue
        earlier = turns[at - 1] if at else Turn(None)
        is_reply = steps_back < MOST_STEPS_BACK and _is_reply(prompt, earlier, topic)
        if at == exchange.at or not is_reply or word_count(prompt.text) > BARE_REPLY:
            yield "request", prompt
        if not is_reply:
            return
        if earlier.answers and not has_proposal and not _was_cut_short(earlier):
            has_proposal = True
            yield "proposal", earlier.answers[-1]
        # If that turn did a job of its own and then offered more, the offer is the request.
        if _has_changed_files(earlier) and earlier.answers and _asks(earlier.answers[-1]):
            return
        steps_back += 1


def _is_reply(prompt: Message, earlier: Turn, topic: Topic) -> bool:
    """Whether a prompt does not stand by itself. Its length and what went before it tell, not its wording."""
    length = word_count(prompt.text)
    if length > SHORT_REPLY or prompt.kind == "command" or not (earlier.prompt or earlier.answers):
        return False
    names_the_change = topic.score(prompt.text) > 0
    if length <= BARE_REPLY and not names_the_change:
        return True
    if _was_cut_short(earlier):
        return not _has_changed_files(earlier) and _is_about(topic, earlier)
    if _has_changed_files(earlier):
        return not names_the_change and _asks(earlier.answers[-1]) and _is_about(topic, earlier)
    return _is_about(topic, earlier) or (not names_the_change and _asks(earlier.answers[-1]))


def _is_about(topic: Topic, turn: Turn) -> bool:
    messages = [*filter(None, [turn.prompt]), *turn.answers[-1:]]
    return any(topic.score(message.text) >= FEWEST_SHARED for message in messages)


def _asks(answer: Message) -> bool:
    last_paragraph = answer.text.rstrip().rpartition("\n\n")[2]
    return "?" in last_paragraph or "？" in last_paragraph


def _was_cut_short(turn: Turn) -> bool:
    """Whether the person stopped the agent before its last word."""
    return not turn.answers or any(action.time > turn.answers[-1].time for action in turn.actions)


def _has_changed_files(turn: Turn) -> bool:
    changes = [action for action in turn.actions if action.ok and action.kind in ("edit", "commit")]
    return any(not AGENTS_OWN_FILE.search(action.target) for action in changes)


def _answers(exchange: Exchange) -> list[Message]:
    """Return what the agent said in the turn, and in its rest after an interruption."""
    turns = [exchange.turns[exchange.at]]
    for later in exchange.turns[exchange.at + 1 :]:
        if not (later.prompt and later.prompt.kind in WITHIN_A_TURN):
            break
        turns.append(later)
    return [answer for turn in turns for answer in turn.answers if answer.kind != "plan"]


def _explanations(exchange: Exchange, topic: Topic) -> list[tuple[Purpose, Message]]:
    """Return what is nearest the topic of all that the agent said after the edits, and of what it said up to them."""
    last = exchange.items[-1]
    before = [answer for answer in exchange.answers if answer.time <= last.time]
    after = [answer for answer in exchange.answers if answer.time > last.time]
    chosen = []
    if after:  # of equals the last, which is its report
        report = max(reversed(after), key=lambda answer: topic.score(answer.text))
        chosen.append(report if topic.score(report.text) >= FEWEST_SHARED else after[-1])
    if before:  # of equals the one just before the edit
        chosen.append(max(reversed(before), key=lambda answer: topic.score(answer.text)))
    return [("explanation", answer) for answer in sorted(chosen, key=lambda answer: -topic.score(answer.text))]
