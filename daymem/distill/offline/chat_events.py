"""The events and the summary of a day of chats: its best sentences, quoted."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

from daymem.core.text import is_chinese, one_line
from daymem.core.translation import Translator
from daymem.distill.offline.phrases import ABOUT_THE_CHAT, HAPPENED, statement_part
from daymem.distill.offline.sentences import EDGE_MARKS, Sentence, personal, split_clauses

FEWEST_EVENTS = 3
LONGEST_SUMMARY = 500  # characters
MOST_CANDIDATES = 150  # sentences
SCORE_AFTER_USE = 0.35  # the share of its score that a word keeps each time a picked sentence holds it
QUESTION_MARKS = ("?", "？")


class Candidate(NamedTuple):
    sentence: Sentence
    keys: list[str]  # of its words that have a score
    weight: float


def rank_sentences(sentences: list[Sentence], scores: dict[str, float], most: int) -> list[Sentence]:
    """Return the best sentences first. Each pick lowers its words' scores, so that the next says something else."""
    scores = dict(scores)

    def value(candidate: Candidate) -> float:
        return sum(scores[key] for key in candidate.keys) * candidate.weight

    candidates = []
    first_with_text = {sentence.text: sentence for sentence in reversed(sentences)}
    for sentence in reversed(first_with_text.values()):  # ties go to the earlier sentence
        if keys := list(dict.fromkeys(word.key for word in sentence.words if word.key in scores)):
            length_penalty = (len(sentence.words) + 4) ** 0.6
            candidates.append(Candidate(sentence, keys, _prominence(sentence) / length_penalty))
    candidates.sort(key=value, reverse=True)
    # A value only ever falls, so only the one at the head of the queue need be worked out again.
    queue = [(-value(candidate), index) for index, candidate in enumerate(candidates[:MOST_CANDIDATES])]
    ranked: list[Sentence] = []
    while queue and len(ranked) < most:
        queued_value, index = heapq.heappop(queue)
        best = candidates[index]
        if value(best) < -queued_value:
            heapq.heappush(queue, (-value(best), index))
            continue
        ranked.append(best.sentence)
        for key in best.keys:
            scores[key] *= SCORE_AFTER_USE
    return ranked


def _prominence(sentence: Sentence) -> float:
    """People open a conversation with what happened, and close it with thanks."""
    weight = 1.0 if sentence.is_personal else 0.35
    weight *= 1 + 0.8 / (1 + sentence.turn)  # early in its conversation
    weight *= 0.95 ** min(sentence.position, 6)  # early in its message
    if len(sentence.words) < 3:
        weight *= 0.4
    if HAPPENED.search(sentence.text):
        weight *= 1.5
    if sentence.text.endswith(QUESTION_MARKS):
        weight *= 0.7
    if ABOUT_THE_CHAT.search(sentence.text):
        weight *= 0.6
    return weight


def choose_events(ranked: list[Sentence], sentences: list[Sentence], most: int) -> list[Sentence]:
    """Choose one sentence from each conversation first, then one a message, then whatever else a thin day has.

    A question or an order is an event only where its conversation has nothing else.
    """
    personal_messages = {sentence.message.id for sentence in sentences if sentence.is_personal}
    sessions = {sentence.message.session for sentence in sentences}
    wanted = min(most, max(FEWEST_EVENTS, len(sessions) + len(personal_messages) // 4))
    statements = [sentence for sentence in ranked if statement_part(sentence.text)]
    chosen: dict[str, Sentence] = {}  # by its text as an event

    def fill(count: int, pool: list[Sentence], one_per: Callable[[Sentence], str]) -> None:
        for sentence in pool:
            if len(chosen) < count and one_per(sentence) not in map(one_per, chosen.values()):
                chosen.setdefault(event_text(sentence), sentence)

    fill(wanted, personal(statements + ranked), one_per=lambda sentence: sentence.message.session)
    fill(wanted, personal(statements), one_per=lambda sentence: sentence.message.id)
    fill(FEWEST_EVENTS, personal(statements) + statements, one_per=lambda sentence: sentence.text)
    return sorted(chosen.values(), key=sentences.index)


def write_summary(events: list[Sentence], ranked: list[Sentence], sentences: list[Sentence]) -> str:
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
    text = _speaker_label(sentence) + shorten(sentence.text, 2 * longest_event(chinese))
    if not text.endswith((*QUESTION_MARKS, "…")):
        text += full_stop
    return text if sentence.is_personal else brackets.format(text)


def event_text(sentence: Sentence) -> str:
    text = statement_part(sentence.text) or sentence.text
    return _speaker_label(sentence) + shorten(text, longest_event(is_chinese(text)))


def _speaker_label(sentence: Sentence) -> str:
    """An assistant's sentence is marked, so that it is not taken for the person's."""
    if sentence.message.speaker:
        return f"{sentence.message.speaker}: "
    if sentence.is_personal:
        return ""
    translate = Translator("zh" if is_chinese(sentence.text) else "en")
    return translate("Assistant: ")


def longest_event(chinese: bool) -> int:
    return 60 if chinese else 140


def shorten(text: str, limit: int) -> str:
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
