"""Chats, as opposed to working sessions: what the person told is what happened."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from daymem.core.shapes import DayEntry, Event, Message
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.sentences import EDGE, split_clauses, split_sentences
from daymem.distill.offline.topics import Sentence, Topics
from daymem.distill.offline.vocabulary import vocabulary

FEWEST_EVENTS = 3
MOST_EVENTS = 8
LONGEST_SUMMARY = 500  # characters
MOST_MESSAGES = 600
MOST_CANDIDATES = 150  # sentences
MOST_RANKED = 3 * MOST_EVENTS
WORTH_AFTER_USE = 0.35  # the share of its worth that a word keeps each time a picked sentence holds it
QUESTION = ("?", "？")
PROSE_READ = 1500  # characters of a person's message
ANSWERS_READ = 2000  # characters of all the answers together: they weigh little, and segmenting is the cost
LEAST_READ_OF_AN_ANSWER = 60

HAPPENED = re.compile(
    r"今天|今早|今晚|昨|刚|上午|下午|决定|终于|完成|确定|定了|收到|发现|报错|修好|原因是|改成|上线|报名|买了|去了"
    r"|\b(?:today|yesterday|finally|recently|ago|last \w+"
    r"|(?:i|we) (?:just |also )?(?:\w{3,}ed|went|got|took|made|met|bought|found|ran|won|lost|saw|had))\b",
    re.IGNORECASE,
)
ABOUT_THE_CHAT = re.compile(r"[你您]|这个(?:建议|主意|思路|方法|办法|框架)|\byour?\b|\bthanks?\b", re.IGNORECASE)
LEAD_IN = re.compile(
    r"^(?:你好|您好|请问|请你?(?=帮)|麻烦你?|能不能|可以(?=帮)|帮我(?:看看|看一?下)?|我们(?!家)|我(?![家妈爸的姐哥妹弟儿女老朋同对和跟与们])"
    r"|今天|今早|刚刚|刚才|刚(?!好)|最近|现在|正在|就是|其实|另外|还有|然后|但是?|不过|所以|而且|因为|特别是|比如说?|包括|首先|想(?![法到起象])|又|还(?![款贷书有是])|也"
    r"|(?:and|but|so|also|please|can you|could you|help me|i'm|i am|i've|i have|i|we|just|recently|today|yesterday"
    r"|last \w+|actually|lately)\b(?!')[, ]*)+",
    re.IGNORECASE,
)


class Candidate(NamedTuple):
    sentence: Sentence
    keys: list[str]  # of its words that have a score
    weight: float


class ChatGist(NamedTuple):
    """Of one conversation."""

    title: str
    outcome: str


class Chats(NamedTuple):
    entry: DayEntry  # of the day, if it had nothing else
    gists: dict[str, ChatGist]  # by session


def describe_chats(messages: list[Message]) -> Chats:
    sentences = read_sentences(messages)
    topics = Topics(sentences)
    ranked = rank_sentences(sentences, topics.scores)
    events = choose_events(ranked, sentences)
    entry = DayEntry(
        title=choose_title(ranked, topics.scores) or plain_title(messages, sentences),
        summary=write_summary(events, ranked, sentences) or plain_title(messages, sentences),
        events=[Event(event_text(sentence), sentence.message.id) for sentence in events],
        keywords=topics.keywords(),
        entities=topics.entities(),
    )
    gists = {}
    for session in dict.fromkeys(message.session for message in messages):
        own_messages = [message for message in messages if message.session == session]
        own = [sentence for sentence in ranked if sentence.message.session == session]
        own = own or [sentence for sentence in sentences if sentence.message.session == session]
        title = own_messages[0].title or choose_title(own, topics.scores) or plain_title(own_messages, own)
        gists[session] = ChatGist(title, event_text(own[0]) if own else "")
    return Chats(entry, gists)


def read_sentences(messages: list[Message]) -> list[Sentence]:
    """Of a huge day, the start of each session and an even sample of the rest."""
    step = 1 + len(messages) // MOST_MESSAGES
    answers = sum(message.role == "assistant" for message in messages)
    read_of_an_answer = max(LEAST_READ_OF_AN_ANSWER, ANSWERS_READ // (1 + answers))
    sentences = []
    turns: Counter[str] = Counter()
    for message in messages:
        turn = turns[message.session]
        if message.role != "tool" and turn % step == 0:
            is_personal = message.role == "user" or message.speaker
            texts = split_sentences(message.text, PROSE_READ if is_personal else read_of_an_answer)
            sentences += [Sentence(text, vocabulary().words(text), message, turn, at) for at, text in enumerate(texts)]
        if message.role == "user":
            turns[message.session] += 1
    return sentences


def prominence(sentence: Sentence) -> float:
    """People open a conversation with what happened, and close it with thanks."""
    weight = 1.0 if sentence.is_personal else 0.35
    weight *= 1 + 0.8 / (1 + sentence.turn)  # early in its conversation
    weight *= 0.95 ** min(sentence.place, 6)  # early in its message
    if len(sentence.words) < 3:
        weight *= 0.4
    if HAPPENED.search(sentence.text):
        weight *= 1.5
    if sentence.text.endswith(QUESTION):
        weight *= 0.7
    if ABOUT_THE_CHAT.search(sentence.text):
        weight *= 0.6
    return weight


def rank_sentences(sentences: list[Sentence], scores: dict[str, float]) -> list[Sentence]:
    """Best first, where each pick lowers the worth of its words, so that the next says something else."""
    worth = dict(scores)

    def value(candidate: Candidate) -> float:
        return sum(worth[key] for key in candidate.keys) * candidate.weight

    candidates = []
    first_with_text = {sentence.text: sentence for sentence in reversed(sentences)}
    for sentence in first_with_text.values():
        keys = list(dict.fromkeys(word.key for word in sentence.words if word.key in scores))
        if keys:
            length_penalty = (len(sentence.words) + 4) ** 0.6
            candidates.append(Candidate(sentence, keys, prominence(sentence) / length_penalty))
    candidates.reverse()  # ties go to the earlier sentence
    left = sorted(candidates, key=value, reverse=True)[:MOST_CANDIDATES]
    ranked: list[Sentence] = []
    while left and len(ranked) < MOST_RANKED:
        best_at = max(range(len(left)), key=lambda at: value(left[at]))
        best = left.pop(best_at)
        ranked.append(best.sentence)
        for key in best.keys:
            worth[key] *= WORTH_AFTER_USE
    return ranked


def choose_events(ranked: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """One from each conversation first, then one a message, then whatever else a thin day has."""
    said = {sentence.message.id for sentence in sentences if sentence.is_personal}
    sessions = {sentence.message.session for sentence in sentences}
    wanted = min(MOST_EVENTS, max(FEWEST_EVENTS, len(sessions) + len(said) // 4))
    chosen: list[Sentence] = []
    personal = [sentence for sentence in ranked if sentence.is_personal]
    statements = [sentence for sentence in ranked if not sentence.text.endswith(QUESTION)]

    def fill(room: int, pool: list[Sentence], one_per: Callable[[Message], str] | None = None) -> None:
        for sentence in pool:
            if len(chosen) >= room:
                break
            is_taken = one_per and any(one_per(one.message) == one_per(sentence.message) for one in chosen)
            if not is_taken and event_text(sentence) not in map(event_text, chosen):
                chosen.append(sentence)

    fill(wanted, personal, one_per=lambda message: message.session)
    fill(wanted, personal, one_per=lambda message: message.id)
    fill(FEWEST_EVENTS, personal + statements)
    return in_order(chosen, sentences)


def in_order(chosen: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    wanted = set(map(id, chosen))
    return [sentence for sentence in sentences if id(sentence) in wanted]


def shorten(text: str, limit: int) -> str:
    """At the end of a clause, if one ends in the second half."""
    kept = ""
    for clause in split_clauses(text):
        if len((kept + clause).rstrip(EDGE)) > limit:
            return kept.rstrip(EDGE) if len(kept) > limit // 2 else one_line(text, limit)
        kept += clause
    return kept.rstrip(EDGE)


def longest_title(chinese: bool) -> int:
    return 26 if chinese else 64


def longest_event(chinese: bool) -> int:
    return 60 if chinese else 140


def event_text(sentence: Sentence) -> str:
    return speaker_label(sentence) + shorten(sentence.text, longest_event(is_chinese(sentence.text)))


def speaker_label(sentence: Sentence) -> str:
    """An assistant's sentence is marked, so that it is not taken for the person's."""
    if sentence.is_personal:
        return f"{sentence.message.speaker}: " if sentence.message.speaker else ""
    return "助手：" if is_chinese(sentence.text) else "Assistant: "


def choose_title(ranked: list[Sentence], scores: dict[str, float]) -> str:
    """The clause, or two, of a leading sentence that holds most of the day's words, without its lead-in."""
    personal = [sentence for sentence in ranked if sentence.is_personal]
    leading = personal[:8] if personal else ranked[:3]
    best = ""
    best_value = 0.0
    for sentence in leading:
        clauses = split_clauses(sentence.text)
        limit = longest_title(is_chinese(sentence.text))
        sentence_weight = prominence(sentence) ** 1.5
        for at in range(len(clauses)):
            for count in (1, 2):
                text = LEAD_IN.sub("", "".join(clauses[at : at + count]).strip()).strip(EDGE)
                shown = one_line(text, limit)
                keys = dict.fromkeys(word.key for word in sentence.words if word.text in shown)
                value = sum(scores.get(key, 0) for key in keys) / (len(shown) + limit) ** 0.7
                value *= sentence_weight
                value *= title_fit(at, is_cut=shown != text, is_short=len(shown) < limit // 4)
                if count == 2 and at + count < len(clauses):  # the second clause may need the third
                    value *= 0.85
                if value > best_value:
                    best = shown
                    best_value = value
    return capitalise(best)


def title_fit(clauses_before: int, is_cut: bool, is_short: bool) -> float:
    """1 for a title that opens its sentence and has a good length."""
    fit = 0.85**clauses_before
    if is_cut:
        fit *= 0.75
    if is_short:
        fit *= 0.6
    return fit


def capitalise(title: str) -> str:
    """Only a plain English word, so that iPhone and main.py stay as they are."""
    first_word, _, _ = title.partition(" ")
    if re.fullmatch("[a-z']+", first_word) and not is_chinese(title):
        return title[0].upper() + title[1:]
    return title


def plain_title(messages: list[Message], sentences: list[Sentence]) -> str:
    """For a day with no telling word: greetings, code or pictures alone."""
    if sentences:
        return shorten(sentences[0].text, longest_title(is_chinese(sentences[0].text)))
    chinese = is_chinese("".join(message.text[:200] for message in messages))
    if any(message.images for message in messages):
        return "图片" if chinese else "Pictures"
    return "简短的对话" if chinese else "A short exchange"


def write_summary(events: list[Sentence], ranked: list[Sentence], sentences: list[Sentence]) -> str:
    """The leading sentences and the best answer, in the order they were said, a paragraph to a conversation."""
    personal = [sentence for sentence in ranked if sentence.is_personal][: 2 * len(events) + 1]
    answers = [one for one in ranked if not (one.is_personal or one.text.endswith(QUESTION)) and len(one.words) > 2]
    chosen: list[Sentence] = []
    room = LONGEST_SUMMARY - 1
    for sentence in [one for one in ranked if one in events] + answers[:1] + personal:
        if sentence in chosen:
            continue
        size = len(summary_line(sentence)) + len("\n\n")
        if size <= room:
            chosen.append(sentence)
            room -= size
    paragraphs: dict[str, str] = {}
    for sentence in in_order(chosen, sentences):
        before = paragraphs.get(sentence.message.session, "")
        gap = " " if before[-1:].isascii() else ""  # Chinese puts no space between sentences
        paragraphs[sentence.message.session] = before + gap + summary_line(sentence)
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs.values())


def summary_line(sentence: Sentence) -> str:
    chinese = is_chinese(sentence.text)
    text = shorten(sentence.text, 2 * longest_event(chinese))
    if not text.endswith(("?", "？", "…")):
        text += "。" if chinese else "."
    text = speaker_label(sentence) + text
    if sentence.is_personal:
        return text
    return f"（{text}）" if chinese else f"({text})"
