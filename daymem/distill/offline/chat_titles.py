"""Titles for chats: the headline that best names each conversation, and as many of those as a day's title holds."""

import math
import re
from collections import Counter, defaultdict
from itertools import chain, product
from typing import NamedTuple

from daymem.core.shapes import Message
from daymem.core.text import is_chinese
from daymem.core.translation import Translator
from daymem.distill.offline import dialogue
from daymem.distill.offline.chat_events import QUESTION_MARKS, event_text, longest_event, shorten
from daymem.distill.offline.headlines import (
    LONGEST_ENGLISH_DAY_TITLE,
    LONGEST_ENGLISH_TITLE,
    Headline,
    headlines_of,
    opening_weight,
    title_limit,
    total_score,
)
from daymem.distill.offline.phrases import ABOUT_THE_CHAT, HAPPENED, RESOLVED
from daymem.distill.offline.sentences import Sentence, personal
from daymem.distill.offline.topics import ASSISTANT_SHARE

SUBJECT_SHARES = (1, 1, 0.5)  # a third subject is seldom worth making the other two terse
MOST_IN_A_GIST = 2  # subjects of a dialogue
SENTENCES_TRIED = HEADLINES_KEPT = 4  # of each speaker
LEAST_SHARE = 0.4  # of the best headline's value, for another to stand beside it
LEAST_SHARE_OF_NEWS = 0.6

Shortlist = list[Headline]  # the best of one speaker in one conversation, best first. A title takes at most one


class ChatGist(NamedTuple):
    title: str
    outcome: str


def write_titles(
    messages: list[Message], sentences: list[Sentence], day_scores: dict[str, float]
) -> tuple[str, dict[str, ChatGist]]:
    """Return the day's title, and the gist of each conversation by its session."""
    conversations: dict[str, tuple[list[Message], list[Sentence]]] = defaultdict(lambda: ([], []))
    for message in messages:
        conversations[message.session][0].append(message)
    for sentence in sentences:
        conversations[sentence.message.session][1].append(sentence)
    gists = {}
    day_shortlists: list[Shortlist] = []
    for session, (own_messages, own_sentences) in conversations.items():
        if dialogue.is_english_dialogue(own_sentences):
            scores = dialogue.word_scores(own_sentences, day_scores)
            subjects = dialogue.choose_subjects(own_sentences, scores)
            gists[session] = _gist(own_messages, own_sentences, subjects[:MOST_IN_A_GIST], scores)
            if len(conversations) == 1:
                return dialogue.add_nouns(_join(subjects), subjects, own_sentences, scores), gists
            day_shortlists += [[subject] for subject in subjects]
        else:
            scores = _word_scores(own_sentences, day_scores)
            shortlists = _shortlists(own_sentences, scores)
            gists[session] = _gist(own_messages, own_sentences, _choose(shortlists, LONGEST_ENGLISH_TITLE), scores)
            day_shortlists += shortlists
    subjects = _choose(day_shortlists, LONGEST_ENGLISH_DAY_TITLE)
    if len(subjects) == 1:
        subjects = _with_other_news(subjects[0], day_shortlists)
    return _join(subjects), gists


def _word_scores(conversation: list[Sentence], day_scores: dict[str, float]) -> dict[str, float]:
    """Return how much each word says about this conversation, whatever the rest of the day was about."""
    counts: defaultdict[str, float] = defaultdict(float)
    weights = {}
    for sentence in conversation:
        share = 1 if sentence.is_personal else 2 * ASSISTANT_SHARE  # an answer repeats what the question was about
        for word in sentence.words:
            if word.key in day_scores:
                counts[word.key] += share
                weights[word.key] = word.weight
    return {key: weights[key] * math.log2(1 + count) for key, count in counts.items()}


def _shortlists(conversation: list[Sentence], scores: dict[str, float]) -> list[Shortlist]:
    """Make one for each speaker, since two people who talk each bring their own news."""
    by_speaker = defaultdict(list)
    for sentence in personal(conversation) or conversation:
        by_speaker[sentence.message.speaker].append(sentence)
    shortlists = []
    for sentences in by_speaker.values():
        sentences.sort(key=lambda sentence: -math.sqrt(total_score(sentence.keys, scores)) * opening_weight(sentence))
        headlines = []
        for sentence in sentences[:SENTENCES_TRIED]:
            headlines += headlines_of(sentence, scores)
        if headlines:
            shortlists.append(sorted(headlines, key=lambda headline: -headline.value)[:HEADLINES_KEPT])
    return shortlists


def _choose(shortlists: list[Shortlist], english_limit: int) -> list[Headline]:
    """From the best shortlists, choose the headlines that together say most in the room that a title has."""
    if not shortlists:
        return []
    shortlists = sorted(shortlists, key=lambda shortlist: -shortlist[0].value)[: len(SUBJECT_SHARES)]
    top = shortlists[0][0]
    limit = title_limit(top.sentence.text, english_limit)
    choices = []
    for shortlist in shortlists:
        least = max(LEAST_SHARE * top.value, 0.7 * shortlist[0].value)  # a poor phrase is not let in for being short
        good = [headline for headline in shortlist if headline.value >= least and not headline.text.endswith("…")]
        choices.append([*good, None])
    best, best_value = [top], top.value
    for choice in product(*choices):
        chosen = list(filter(None, choice))
        value = sum(headline.value * share for headline, share in zip(chosen, SUBJECT_SHARES, strict=False))
        fits = len("; ".join(headline.text for headline in chosen)) <= limit
        if value > best_value and fits and not _repeats_itself(chosen):
            best, best_value = chosen, value
    return best


def _with_other_news(top: Headline, shortlists: list[Shortlist]) -> list[Headline]:
    """Add something else that happened to a day's only subject, if its title has room to spare."""
    room = title_limit(top.sentence.text) - len(top.text + "; ")
    for headline in sorted(chain(*shortlists), key=lambda headline: -headline.value):
        is_news = headline.sentence is not top.sentence and HAPPENED.search(headline.sentence.text)
        is_worthy = headline.value >= LEAST_SHARE_OF_NEWS * top.value and len(headline.text) <= room
        if is_news and is_worthy and not _repeats_itself([top, headline]):
            return [top, headline]
    return [top]


def _repeats_itself(headlines: list[Headline]) -> bool:
    """Whether one of them shares more than half of its words with the others."""
    uses = Counter(chain.from_iterable(headline.keys for headline in headlines))
    shared = {key for key, count in uses.items() if count > 1}
    return any(2 * len(headline.keys & shared) > len(headline.keys) for headline in headlines)


def _join(subjects: list[Headline]) -> str:
    texts = []
    for subject in subjects:
        text = subject.text
        # Only a plain English word gets a capital, so that iPhone and main.py stay as they are.
        if re.fullmatch("[a-z'’]+,?", text.partition(" ")[0]) and not is_chinese(text):
            text = text[0].upper() + text[1:]
        texts.append(text)
    separator = "；" if is_chinese("".join(texts)) else "; "
    return separator.join(texts)


def fallback_title(messages: list[Message], sentences: list[Sentence]) -> str:
    """Return a title for talk in which no word has a score: greetings, code or pictures alone."""
    if sentences:
        return shorten(sentences[0].text, title_limit(sentences[0].text))
    translate = Translator("zh" if is_chinese("".join(message.text[:200] for message in messages)) else "en")
    if any(message.images for message in messages):
        return translate("Pictures")
    return translate("A short exchange")


def _gist(
    messages: list[Message], sentences: list[Sentence], subjects: list[Headline], scores: dict[str, float]
) -> ChatGist:
    title = messages[0].title or _join(subjects) or fallback_title(messages, sentences)
    if not sentences:
        return ChatGist(title, "")
    in_the_title = {headline.sentence.text for headline in subjects}
    others = [sentence for sentence in sentences if sentence.text not in in_the_title]
    outcome = max(others or sentences, key=lambda sentence: _value_as_outcome(sentence, scores))
    return ChatGist(title, event_text(outcome))


def _value_as_outcome(sentence: Sentence, scores: dict[str, float]) -> float:
    """What the person resolved to do comes first. Otherwise it is the fullest statement, be it the assistant's."""
    value = math.sqrt(1 + total_score(sentence.keys, scores))
    if sentence.text.endswith((*QUESTION_MARKS, ":", "：")):
        return value * 0.1
    if sentence.is_personal and sentence.turn and RESOLVED.search(sentence.text):
        value *= 1.5 if sentence.message.speaker else 2.5
    if sentence.is_personal and ABOUT_THE_CHAT.search(sentence.text):
        value *= 0.6
    if len(sentence.text) > longest_event(chinese=not sentence.text.isascii()):  # it would lose its end
        value *= 0.6
    return value
