"""The entry of a day of chats, as opposed to working sessions: what the person told is what happened.

Messages become sentences and words (`sentences.py`), and each word gets a score (`topics.py`). The best sentences are
the events and the summary (`chat_events.py`), and the best phrases are the titles (`headlines.py`, `chat_titles.py`).
The factors in those files mean nothing alone: they only order candidates.
"""

from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from daymem.core.day_entry import DayEntry, Event
from daymem.core.shapes import Message
from daymem.distill.offline.sentences import Sentence, split_sentences, split_words
from daymem.distill.offline.topics import Topics

if TYPE_CHECKING:
    from daymem.distill.offline.chat_titles import ChatGist

MOST_EVENTS = 8
MOST_MESSAGES = 600
# How many characters are read.
READ_OF_A_PERSON = 1500  # in each message
READ_OF_ALL_ANSWERS = 2000  # they weigh little, and segmenting is the cost
LEAST_READ_OF_AN_ANSWER = 60


class Chats(msgspec.Struct):
    entry: DayEntry  # of the day, if it had nothing else
    gists: dict[str, "ChatGist"]  # by session


def describe_chats(messages: list[Message]) -> Chats:
    # A day of work alone needs neither, and each of its turns starts a new process.
    from daymem.distill.offline.chat_events import choose_events, event_text, rank_sentences, write_summary
    from daymem.distill.offline.chat_titles import fallback_title, write_titles

    sentences = read_sentences(messages)
    topics = Topics(sentences)
    ranked = rank_sentences(sentences, topics.scores, most=3 * MOST_EVENTS)
    events = choose_events(ranked, sentences, most=MOST_EVENTS)
    title, gists = write_titles(messages, sentences, topics.scores)
    entry = DayEntry(
        title=title or fallback_title(messages, sentences),
        summary=write_summary(events, ranked, sentences) or fallback_title(messages, sentences),
        events=[Event(event_text(sentence), sentence.message.id) for sentence in events],
        keywords=topics.keywords(),
        entities=topics.entities(),
    )
    return Chats(entry, gists)


def read_sentences(messages: list[Message]) -> list[Sentence]:
    """Return the messages' sentences. Of a huge day, read the start of each session and an even sample of the rest."""
    step = 1 + len(messages) // MOST_MESSAGES
    answers = sum(message.role == "assistant" for message in messages)
    read_of_an_answer = max(LEAST_READ_OF_AN_ANSWER, READ_OF_ALL_ANSWERS // (1 + answers))
    sentences = []
    turns: Counter[str] = Counter()
    for message in messages:
        turn = turns[message.session]
        if message.role != "tool" and turn % step == 0:
            is_personal = message.role == "user" or bool(message.speaker)
            texts = split_sentences(message.text, READ_OF_A_PERSON if is_personal else read_of_an_answer)
            for position, text in enumerate(texts):
                sentences.append(Sentence(text, split_words(text), message, is_personal, turn, position))
        if message.role == "user":
            turns[message.session] += 1
    return sentences
