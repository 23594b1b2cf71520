"""The entry of a day of chats, as opposed to working sessions: what the person told is what happened.

Messages become sentences and words (`sentences.py`), and each word gets a score (`topics.py`). The best sentences are
the events and the summary, and the best headlines (`phrases.py`) are the titles. The factors only order candidates.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain, product
from typing import NamedTuple

from daymem.core.day_entry import DayEntry, Event
from daymem.core.shapes import Message
from daymem.core.text import is_chinese, one_line
from daymem.core.translation import Translator
from daymem.distill.offline import dialogue, phrases
from daymem.distill.offline.phrases import PATTERNS, Headline, opening_weight, statement_part, title_limit, total_score
from daymem.distill.offline.sentences import EDGE_MARKS, Sentence, personal, read_sentences, split_clauses
from daymem.distill.offline.topics import ASSISTANT_SHARE, MOST_EVENTS, Topics

SUBJECT_SHARES = (1, 1, 0.5)  # a third subject is seldom worth making the other two terse
MOST_IN_A_GIST = 2  # subjects of a dialogue
SENTENCES_TRIED = HEADLINES_KEPT = 4  # of each speaker
LEAST_SHARE = 0.4  # of the best headline's value, for another to stand beside it
LEAST_SHARE_OF_NEWS = 0.6
FEWEST_EVENTS = 3
LONGEST_SUMMARY = 500  # characters
MOST_CANDIDATES = 150  # sentences
SCORE_AFTER_USE = 0.35  # the share of its score that a word keeps each time a picked sentence holds it
QUESTION_MARKS = ("?", "？")

Shortlist = list[Headline]  # the best of one speaker in one conversation, best first. A title takes at most one


class ChatGist(NamedTuple):
    title: str
    outcome: str


class Chats(NamedTuple):
    entry: DayEntry  # of the day, if it had nothing else
    gists: dict[str, ChatGist]  # by session


def describe_chats(messages: list[Message]) -> Chats:
    sentences = read_sentences(messages)
    topics = Topics(sentences)
    ranked = _rank_sentences(sentences, topics.scores)
    events = _choose_events(ranked, sentences)
    title, gists = _write_titles(messages, sentences, topics.scores)
    entry = DayEntry(
        title=title or _fallback_title(messages, sentences),
        summary=_write_summary(events, ranked, sentences) or _fallback_title(messages, sentences),
        events=[Event(_event_text(sentence), sentence.message.id) for sentence in events],
        keywords=topics.keywords(),
        entities=topics.entities(),
    )
    return Chats(entry, gists)


def _write_titles(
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
            subjects = _choose(shortlists, phrases.LONGEST_ENGLISH_TITLE)
            gists[session] = _gist(own_messages, own_sentences, subjects, scores)
            day_shortlists += shortlists
    subjects = _choose(day_shortlists, phrases.LONGEST_ENGLISH_DAY_TITLE)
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
            headlines += phrases.headlines_of(sentence, scores)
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
        is_news = headline.sentence is not top.sentence and PATTERNS["happened"].search(headline.sentence.text)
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


def _fallback_title(messages: list[Message], sentences: list[Sentence]) -> str:
    """Return a title for talk in which no word has a score: greetings, code or pictures alone."""
    if sentences:
        return _shorten(sentences[0].text, title_limit(sentences[0].text))
    translate = Translator("zh" if is_chinese("".join(message.text[:200] for message in messages)) else "en")
    if any(message.images for message in messages):
        return translate("Pictures")
    return translate("A short exchange")


def _gist(
    messages: list[Message], sentences: list[Sentence], subjects: list[Headline], scores: dict[str, float]
) -> ChatGist:
    title = messages[0].title or _join(subjects) or _fallback_title(messages, sentences)
    if not sentences:
        return ChatGist(title, "")
    in_the_title = {headline.sentence.text for headline in subjects}
    others = [sentence for sentence in sentences if sentence.text not in in_the_title]
    outcome = max(others or sentences, key=lambda sentence: _value_as_outcome(sentence, scores))
    return ChatGist(title, _event_text(outcome))


def _value_as_outcome(sentence: Sentence, scores: dict[str, float]) -> float:
    """What the person resolved to do comes first. Otherwise it is the fullest statement, be it the assistant's."""
    value = math.sqrt(1 + total_score(sentence.keys, scores))
    if sentence.text.endswith((*QUESTION_MARKS, ":", "：")):
        return value * 0.1
    if sentence.is_personal and sentence.turn and PATTERNS["resolved"].search(sentence.text):
        value *= 1.5 if sentence.message.speaker else 2.5
    if sentence.is_personal and PATTERNS["aboutTheChat"].search(sentence.text):
        value *= 0.6
    if len(sentence.text) > _longest_event(chinese=not sentence.text.isascii()):  # it would lose its end
        value *= 0.6
    return value


def _rank_sentences(sentences: list[Sentence], scores: dict[str, float]) -> list[Sentence]:
    """Return the best sentences first. Each pick lowers its words' scores, so that the next says something else."""
    scores = dict(scores)
    keys: dict[Sentence, list[str]] = {}  # of its words that have a score
    weights: dict[Sentence, float] = {}

    def value(sentence: Sentence) -> float:
        return sum(scores[key] for key in keys[sentence]) * weights[sentence]

    first_with_text = {sentence.text: sentence for sentence in reversed(sentences)}
    for sentence in reversed(first_with_text.values()):  # ties go to the earlier sentence
        if scored := list(dict.fromkeys(word.key for word in sentence.words if word.key in scores)):
            keys[sentence] = scored
            length_penalty = (len(sentence.words) + 4) ** 0.6
            weights[sentence] = _prominence(sentence) / length_penalty
    candidates = sorted(keys, key=value, reverse=True)
    # A value only ever falls, so only the one at the head of the queue need be worked out again.
    queue = [(-value(candidate), index) for index, candidate in enumerate(candidates[:MOST_CANDIDATES])]
    ranked: list[Sentence] = []
    while queue and len(ranked) < 3 * MOST_EVENTS:
        queued_value, index = heapq.heappop(queue)
        best = candidates[index]
        if value(best) < -queued_value:
            heapq.heappush(queue, (-value(best), index))
            continue
        ranked.append(best)
        for key in keys[best]:
            scores[key] *= SCORE_AFTER_USE
    return ranked


def _prominence(sentence: Sentence) -> float:
    """People open a conversation with what happened, and close it with thanks."""
    weight = 1.0 if sentence.is_personal else 0.35
    weight *= 1 + 0.8 / (1 + sentence.turn)  # early in its conversation
    weight *= 0.95 ** min(sentence.position, 6)  # early in its message
    if len(sentence.words) < 3:
        weight *= 0.4
    if PATTERNS["happened"].search(sentence.text):
        weight *= 1.5
    if sentence.text.endswith(QUESTION_MARKS):
        weight *= 0.7
    if PATTERNS["aboutTheChat"].search(sentence.text):
        weight *= 0.6
    return weight


def _choose_events(ranked: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """Choose one sentence a conversation (a question only if it has nothing else), then one a message, then any."""
    personal_messages = {sentence.message.id for sentence in sentences if sentence.is_personal}
    sessions = {sentence.message.session for sentence in sentences}
    wanted = min(MOST_EVENTS, max(FEWEST_EVENTS, len(sessions) + len(personal_messages) // 4))
    statements = [sentence for sentence in ranked if statement_part(sentence.text)]
    chosen: dict[str, Sentence] = {}  # by its text as an event

    def fill(count: int, pool: list[Sentence], one_per: Callable[[Sentence], str]) -> None:
        for sentence in pool:
            if len(chosen) < count and one_per(sentence) not in map(one_per, chosen.values()):
                chosen.setdefault(_event_text(sentence), sentence)

    fill(wanted, personal(statements + ranked), one_per=lambda sentence: sentence.message.session)
    fill(wanted, personal(statements), one_per=lambda sentence: sentence.message.id)
    fill(FEWEST_EVENTS, personal(statements) + statements, one_per=lambda sentence: sentence.text)
    return sorted(chosen.values(), key=sentences.index)


def _write_summary(events: list[Sentence], ranked: list[Sentence], sentences: list[Sentence]) -> str:
    """Join the leading sentences and the best answer in the order they were said, a paragraph to a conversation."""
    best_first = sorted(events, key=ranked.index)
    for sentence in ranked:
        if not sentence.is_personal and not sentence.text.endswith(QUESTION_MARKS) and len(sentence.words) > 2:
            best_first.append(sentence)
            break
    best_first += personal(ranked)[: 2 * len(events) + 1]
    lines: dict[Sentence, str] = {}
    room = LONGEST_SUMMARY - 1
    for sentence in dict.fromkeys(best_first):
        line = _summary_line(sentence)
        if len(line + "\n\n") <= room:
            lines[sentence] = line
            room -= len(line + "\n\n")
    paragraphs: dict[str, str] = {}
    for sentence in sorted(lines, key=sentences.index):
        before = paragraphs.get(sentence.message.session, "")
        gap = " " if before[-1:].isascii() else ""  # Chinese puts no space between sentences
        paragraphs[sentence.message.session] = before + gap + lines[sentence]
    return "\n\n".join(map(str.strip, paragraphs.values()))


def _summary_line(sentence: Sentence) -> str:
    chinese = is_chinese(sentence.text)
    full_stop, brackets = ("。", "（{}）") if chinese else (".", "({})")
    text = _speaker_label(sentence) + _shorten(sentence.text, 2 * _longest_event(chinese))
    if not text.endswith((*QUESTION_MARKS, "…")):
        text += full_stop
    return text if sentence.is_personal else brackets.format(text)


def _event_text(sentence: Sentence) -> str:
    text = statement_part(sentence.text) or sentence.text
    return _speaker_label(sentence) + _shorten(text, _longest_event(is_chinese(text)))


def _speaker_label(sentence: Sentence) -> str:
    """An assistant's sentence is marked, so that it is not taken for the person's."""
    if sentence.message.speaker:
        return f"{sentence.message.speaker}: "
    if sentence.is_personal:
        return ""
    translate = Translator("zh" if is_chinese(sentence.text) else "en")
    return translate("Assistant: ")


def _longest_event(chinese: bool) -> int:
    return 60 if chinese else 140


def _shorten(text: str, limit: int) -> str:
    """Cut text to `limit` characters: at the end of a clause, if one ends in the second half."""
    if len(text) <= limit:
        return text.rstrip(EDGE_MARKS)
    kept = ""
    for clause in split_clauses(text):
        if len((kept + clause).rstrip(EDGE_MARKS)) > limit:
            if len(kept) <= limit // 2:
                return one_line(text, limit)
            break
        kept += clause
    return kept.rstrip(EDGE_MARKS)
