"""The passages in which a change was asked for and explained, chosen by their place around its edits."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from daymem.core.parts import AGENTS_OWN_FILE, LONGEST_COMMENTARY, Turn
from daymem.core.patterns import regex
from daymem.core.shapes import WITHIN_A_TURN, Action, Message, in_order
from daymem.core.text import without_code
from daymem.diary.why.evidence import Step
from daymem.diary.why.excerpts import Topic, size_of, word_count
from daymem.diary.why.turns import SessionTurns

Purpose = Literal["request", "proposal", "plan", "explanation"]
# In characters, for the turn that did most. Each further turn gets half.
ROOM: dict[Purpose, int] = {"request": 720, "proposal": 520, "plan": 560, "explanation": 520}
# A request and a plan begin with their reasons, while a report goes file by file.
START_SHARE: dict[Purpose, float] = {"request": 0.75, "proposal": 0.35, "plan": 0.75, "explanation": 0.4}
ROOM_FOR_A_CHANGE = 2800
MOST_TURNS = 3  # that are quoted for one commit
MOST_REQUESTS, MOST_TURNS_BACK = 3, 8  # in a chain of replies
BARE_REPLY, SHORT_REPLY, LONGEST_REPLY = 4, 25, 60  # words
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
    sessions: list[str]  # of all those turns, in time order
    turns: int  # how many they are


def find_quotes(sessions: SessionTurns, steps: list[Step], topic: Topic) -> Quotes:
    exchanges = _exchanges(sessions, steps)
    for exchange in exchanges:
        exchange.requests = list(_requests(exchange, topic))
        exchange.answers = _answers(exchange)
    exchanges = _ranked(exchanges, topic)
    passages: dict[str, Passage] = {}
    others = {}
    room = ROOM_FOR_A_CHANGE
    for rank, exchange in enumerate(exchanges):
        if rank >= MOST_TURNS or room < ROOM["request"]:
            if (prompt := exchange.turns[exchange.at].prompt) and prompt.id not in passages:
                others[prompt.id] = prompt
            continue
        for passage in _passages(exchange, topic, is_main=not rank):
            if passage.text and passage.message.id not in passages and size_of(passage.text) <= room:
                passages[passage.message.id] = passage
                room -= size_of(passage.text)
    quoted = sorted(passages.values(), key=lambda passage: passage.message.sort_key())
    items = in_order([exchange.items[0] for exchange in exchanges])
    return Quotes(quoted, list(others.values()), [item.session for item in items], len(exchanges))


def _passages(exchange: Exchange, topic: Topic, is_main: bool) -> Iterator[Passage]:
    """Yield first those that can least be spared."""
    explanations = _explanations(exchange, topic)[: 2 if is_main else 1]
    for purpose, message in exchange.requests[:2] + explanations[:1] + exchange.requests[2:] + explanations[1:]:
        room = ROOM[purpose] if is_main else ROOM[purpose] // 2
        text = message.text
        if message.role != "user" and size_of(text) > room:  # the person's code may be the error that they pasted
            text = without_code(text)
        yield Passage(message, topic.excerpt(text, room, START_SHARE[purpose], with_end=purpose == "proposal"))


def _exchanges(sessions: SessionTurns, steps: list[Step]) -> list[Exchange]:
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
        said.append(_terms_in(messages, topic))
    spread = Counter(term for terms in said for term in terms)

    def share_of(wanted: set[str], terms: set[str]) -> float:
        return sum(1 / spread[term] for term in sorted(wanted & terms) if spread[term] < len(exchanges))

    # The neighbours only settle the order: the next line may well be another turn's.
    scores = [(share_of(topic.line_terms, terms), share_of(topic.neighbour_terms, terms)) for terms in said]
    best = max((score for score, _ in scores), default=0)
    best_first = sorted(range(len(exchanges)), key=scores.__getitem__, reverse=True)
    return [exchanges[at] for at in best_first if not best or 2 * scores[at][0] > best]


def _requests(exchange: Exchange, topic: Topic) -> Iterator[tuple[Purpose, Message]]:
    """Yield what the person said before the edits, and for as long as that is only a reply, what it replied to."""
    turns = exchange.turns
    first = exchange.items[0]
    has_proposal = False
    requests = 0
    for at in range(exchange.at, -1, -1)[:MOST_TURNS_BACK]:
        turn = turns[at]
        plans = [answer for answer in turn.answers if answer.kind == "plan" and answer.time <= first.time]
        if plans:  # a later plan takes the place of an earlier one
            requests += 1
            yield "plan", plans[-1]
        if not (prompt := turn.prompt):
            return
        if prompt.kind in WITHIN_A_TURN and at:  # the work that it interrupted was asked for before
            if at == exchange.at or topic.score(f"{prompt.asked} {prompt.text}") >= FEWEST_SHARED:
                yield "request", prompt
            continue
        earlier = turns[at - 1] if at else Turn(None)
        is_reply = _is_reply(prompt, turn, earlier, topic)
        if at == exchange.at or not is_reply or word_count(prompt.text) > BARE_REPLY:
            requests += 1
            yield "request", prompt
        if not is_reply or requests >= MOST_REQUESTS:
            return
        if not has_proposal and not _was_cut_short(earlier):
            has_proposal = True
            yield "proposal", earlier.answers[-1]
        # If that turn did a job of its own and then offered more, the offer is the request.
        is_job = _has_changed_files(earlier) and not _was_cut_short(earlier)
        if is_job and (_asks(earlier.answers[-1]) or not _is_about(topic, earlier)):
            return


def _is_reply(prompt: Message, turn: Turn, earlier: Turn, topic: Topic) -> bool:
    """Whether a prompt does not stand by itself. Its length and the talk around it tell, and no list of words."""
    length = word_count(prompt.text)
    if length > LONGEST_REPLY or prompt.kind == "command" or not (earlier.prompt or earlier.answers):
        return False
    said_before = _terms_in(earlier.answers[-1:], topic)
    new_terms = topic.words.of(prompt.text) - said_before
    # A request of its own has words of the change, or new ones that the agent takes up.
    stands_alone = topic.score(prompt.text) > 0 or len(new_terms & _terms_in(turn.answers, topic)) >= FEWEST_SHARED
    # Further back, a few words that got only an answer are more often a question of their own.
    is_bare = length <= (BARE_REPLY if turn.actions else BARE_REPLY / 2)
    if is_bare and not stands_alone:
        return True
    if _has_changed_files(earlier):
        is_open = _was_cut_short(earlier) or _asks(earlier.answers[-1])
        return is_open and not stands_alone and _is_about(topic, earlier)
    if _was_cut_short(earlier):
        return _is_about(topic, earlier)
    takes_it_up = 2 * len(new_terms) <= len(topic.words.of(prompt.text))
    if _is_about(topic, earlier):
        return length <= SHORT_REPLY or takes_it_up
    return length <= SHORT_REPLY and not stands_alone and (takes_it_up or _asks(earlier.answers[-1]))


def _terms_in(messages: list[Message], topic: Topic) -> set[str]:
    return set().union(*(topic.words.of(message.text) for message in messages))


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
        lead = max(reversed(before), key=lambda answer: _substance(answer, topic))
        has_full_report = bool(chosen) and len(chosen[0].text) > LONGEST_COMMENTARY
        if word_count(lead.text) > SHORT_REPLY or not has_full_report:  # or it only says what the agent does next
            chosen.append(lead)
    return [("explanation", answer) for answer in sorted(chosen, key=lambda answer: -_substance(answer, topic))]


def _substance(answer: Message, topic: Topic) -> float:
    """A reason takes more words than an announcement."""
    return topic.score(answer.text) + min(word_count(answer.text) / SHORT_REPLY, FEWEST_SHARED)
