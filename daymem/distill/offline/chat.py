"""Chats, as opposed to working sessions: what the person told is what happened."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from daymem.core.day_entry import DayEntry, Event
from daymem.core.shapes import Message
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.chat_titles import (
    LONGEST_CHINESE_TITLE,
    LONGEST_ENGLISH_DAY_TITLE,
    LONGEST_ENGLISH_TITLE,
    Headline,
    choose_subjects,
    find_headlines,
    is_english_talk,
    talk_subjects,
    with_nouns,
    with_other_news,
    word_worth,
)
from daymem.distill.offline.phrases import ABOUT_THE_CHAT, HAPPENED, RESOLVED, told_part
from daymem.distill.offline.sentences import EDGE, split_clauses, split_sentences
from daymem.distill.offline.topics import Sentence, Topics, main_nouns, talk_worth
from daymem.distill.offline.vocabulary import vocabulary

FEWEST_EVENTS = 3
MOST_EVENTS = 8
LONGEST_SUMMARY = 500  # characters
MOST_IN_A_GIST = 2  # subjects
MOST_MESSAGES = 600
MOST_CANDIDATES = 150  # sentences
MOST_RANKED = 3 * MOST_EVENTS
WORTH_AFTER_USE = 0.35  # the share of its worth that a word keeps each time a picked sentence holds it
QUESTION = ("?", "？")
PROSE_READ = 1500  # characters of a person's message
ANSWERS_READ = 2000  # characters of all the answers together: they weigh little, and segmenting is the cost
LEAST_READ_OF_AN_ANSWER = 60


class Candidate(NamedTuple):
    sentence: Sentence
    keys: list[str]  # of its words that have a score
    weight: float


class Conversation(NamedTuple):
    messages: list[Message]
    sentences: list[Sentence]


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
    title, gists = write_titles(by_conversation(messages, sentences), topics.scores)
    entry = DayEntry(
        title=title or plain_title(messages, sentences),
        summary=write_summary(events, ranked, sentences) or plain_title(messages, sentences),
        events=[Event(event_text(sentence), sentence.message.id) for sentence in events],
        keywords=topics.keywords(),
        entities=topics.entities(),
    )
    return Chats(entry, gists)


def write_titles(conversations: dict[str, Conversation], scores: dict[str, float]) -> tuple[str, dict[str, ChatGist]]:
    """The day's title, and the gist of each conversation."""
    gists = {}
    voices: list[list[Headline]] = []
    for session, conversation in conversations.items():
        sentences = conversation.sentences
        if is_english_talk(sentences):
            worth = talk_worth(sentences, scores)
            subjects = talk_subjects(sentences, worth)
            gists[session] = write_gist(conversation, subjects[:MOST_IN_A_GIST], worth)
            if len(conversations) == 1:
                return with_nouns(write_title(subjects), subjects, main_nouns(sentences, worth)), gists
            voices += [[subject] for subject in subjects]
        else:
            worth = word_worth(sentences, scores)
            own_voices = find_headlines(sentences, worth)
            gists[session] = write_gist(conversation, choose_subjects(own_voices), worth)
            voices += own_voices
    subjects = choose_subjects(voices, LONGEST_ENGLISH_DAY_TITLE)
    return write_title(with_other_news(subjects, voices)), gists


def by_conversation(messages: list[Message], sentences: list[Sentence]) -> dict[str, Conversation]:
    conversations: defaultdict[str, Conversation] = defaultdict(lambda: Conversation([], []))
    for message in messages:
        conversations[message.session].messages.append(message)
    for sentence in sentences:
        conversations[sentence.message.session].sentences.append(sentence)
    return conversations


def write_gist(conversation: Conversation, subjects: list[Headline], worth: dict[str, float]) -> ChatGist:
    messages, sentences = conversation
    title = messages[0].title or write_title(subjects) or plain_title(messages, sentences)
    if not sentences:
        return ChatGist(title, "")
    in_the_title = {headline.sentence.text for headline in subjects}
    others = [sentence for sentence in sentences if sentence.text not in in_the_title] or sentences
    outcome = max(others, key=lambda sentence: outcome_value(sentence, worth))
    return ChatGist(title, event_text(outcome))


def outcome_value(sentence: Sentence, worth: dict[str, float]) -> float:
    """What the person resolved to do comes first. Otherwise it is the fullest statement, be it the assistant's."""
    keys = {word.key for word in sentence.words}
    value = math.sqrt(1 + math.fsum(worth.get(key, 0) for key in keys))
    if sentence.text.endswith((*QUESTION, ":", "：")):
        return value * 0.1
    if sentence.is_personal and sentence.turn and RESOLVED.search(sentence.text):
        value *= 1.5 if sentence.message.speaker else 2.5
    if sentence.is_personal and ABOUT_THE_CHAT.search(sentence.text):
        value *= 0.6
    if len(sentence.text) > longest_event(chinese=not sentence.text.isascii()):  # it would lose its end
        value *= 0.6
    return value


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
    best_first = sorted(candidates, key=value, reverse=True)[:MOST_CANDIDATES]
    # A value only ever falls, so only the one at the head of the queue need be worked out again.
    queue = [(-value(candidate), at) for at, candidate in enumerate(best_first)]
    ranked: list[Sentence] = []
    while queue and len(ranked) < MOST_RANKED:
        queued_value, at = heapq.heappop(queue)
        best = best_first[at]
        if value(best) < -queued_value:
            heapq.heappush(queue, (-value(best), at))
            continue
        ranked.append(best.sentence)
        for key in best.keys:
            worth[key] *= WORTH_AFTER_USE
    return ranked


def choose_events(ranked: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """One from each conversation first, then one a message, then whatever else a thin day has.

    A question or an order is an event only where its conversation has nothing else.
    """
    said = {sentence.message.id for sentence in sentences if sentence.is_personal}
    sessions = {sentence.message.session for sentence in sentences}
    wanted = min(MOST_EVENTS, max(FEWEST_EVENTS, len(sessions) + len(said) // 4))
    chosen: dict[str, Sentence] = {}  # by its text as an event
    statements = [sentence for sentence in ranked if told_part(sentence.text)]
    told = [sentence for sentence in statements if sentence.is_personal]

    def fill(room: int, pool: list[Sentence], one_per: Callable[[Message], str] | None = None) -> None:
        for sentence in pool:
            if len(chosen) >= room:
                break
            is_taken = one_per and any(one_per(one.message) == one_per(sentence.message) for one in chosen.values())
            if not is_taken:
                chosen.setdefault(event_text(sentence), sentence)

    fill(wanted, told + [one for one in ranked if one.is_personal], one_per=lambda message: message.session)
    fill(wanted, told, one_per=lambda message: message.id)
    fill(FEWEST_EVENTS, told + statements)
    return in_order(list(chosen.values()), sentences)


def in_order(chosen: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    wanted = set(map(id, chosen))
    return [sentence for sentence in sentences if id(sentence) in wanted]


def shorten(text: str, limit: int) -> str:
    """At the end of a clause, if one ends in the second half."""
    if len(text) <= limit:
        return text.rstrip(EDGE)
    kept = ""
    for clause in split_clauses(text):
        if len((kept + clause).rstrip(EDGE)) > limit:
            return kept.rstrip(EDGE) if len(kept) > limit // 2 else one_line(text, limit)
        kept += clause
    return kept.rstrip(EDGE)


def longest_title(chinese: bool) -> int:
    return LONGEST_CHINESE_TITLE if chinese else LONGEST_ENGLISH_TITLE


def longest_event(chinese: bool) -> int:
    return 60 if chinese else 140


def event_text(sentence: Sentence) -> str:
    text = told_part(sentence.text) or sentence.text
    return speaker_label(sentence) + shorten(text, longest_event(is_chinese(text)))


def speaker_label(sentence: Sentence) -> str:
    """An assistant's sentence is marked, so that it is not taken for the person's."""
    if sentence.is_personal:
        return f"{sentence.message.speaker}: " if sentence.message.speaker else ""
    return "助手：" if is_chinese(sentence.text) else "Assistant: "


def write_title(subjects: list[Headline]) -> str:
    texts = [headline.text for headline in subjects]
    separator = "；" if is_chinese("".join(texts)) else "; "
    return separator.join(map(capitalise, texts))


def capitalise(title: str) -> str:
    """Only a plain English word, so that iPhone and main.py stay as they are."""
    first_word, _, _ = title.partition(" ")
    if re.fullmatch("[a-z'’]+,?", first_word) and not is_chinese(title):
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
