"""Titles for chats: the phrase that best names each conversation, and as many of those as a day's title holds."""

import math
from collections import Counter, defaultdict
from itertools import chain, product
from typing import NamedTuple

from daymem.core.patterns import regex
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.phrases import (
    ABOUT_THE_CHAT,
    ASKING,
    ENGLISH_DEED,
    ENGLISH_DOING,
    ENGLISH_REMARK,
    FEELING,
    HAPPENED,
    JUST_NOW,
    LEANING,
    LIFE_EVENT,
    LONG_AGO,
    OWN_NEWS,
    POINTS_BACK,
    REACTION,
    SCENE,
    bare,
    split_phrases,
)
from daymem.distill.offline.sentences import EDGE
from daymem.distill.offline.topics import ASSISTANT_SHARE, Noun, Sentence

LONGEST_CHINESE_TITLE = 42
LONGEST_ENGLISH_TITLE = 100
LONGEST_ENGLISH_DAY_TITLE = 160
SUBJECT_SHARES = (1, 1, 0.5)  # a third subject is seldom worth making the other two terse
SENTENCES_TRIED = 4  # of each voice
PHRASES_TRIED = 5  # of each sentence
HEADLINES_KEPT = 4  # of each voice
LEAST_SHARE = 0.4  # of the best headline's value, for another to stand beside it
LEAST_SHARE_OF_NEWS = 0.6
TALK_SENTENCES_TRIED = 10
LEAST_SHARE_IN_TALK = 0.3
LEAST_FRESH_SHARE = 0.45  # of a subject's worth, that the subjects before it must not hold
STRETCH = 4  # turns, in which a subject counts as followed up
ROOM_FOR_NOUNS = 32  # characters
MOST_NOUNS = 5
LAST_RESORT_END = regex(r"(?<=.{12})(?:、|并|以及| (?:and|that|to|with|for|in|at|from|after|before|when) )")


class Headline(NamedTuple):
    """A phrase that could be a title."""

    text: str
    value: float
    keys: frozenset[str]  # of its telling words
    sentence: Sentence


def title_limit(text: str) -> int:
    return LONGEST_CHINESE_TITLE if is_chinese(text) else LONGEST_ENGLISH_TITLE


def word_worth(conversation: list[Sentence], scores: dict[str, float]) -> dict[str, float]:
    """How much each word says about this conversation, whatever the rest of the day was about."""
    counts: defaultdict[str, float] = defaultdict(float)
    weights = {}
    for sentence in conversation:
        share = 1 if sentence.is_personal else 2 * ASSISTANT_SHARE  # an answer repeats what the question was about
        for word in sentence.words:
            if word.key in scores:
                counts[word.key] += share
                weights[word.key] = word.weight
    return {key: weights[key] * math.log2(1 + count) for key, count in counts.items()}


def find_headlines(conversation: list[Sentence], worth: dict[str, float]) -> list[list[Headline]]:
    """The best few of each voice, best first. Two people who talk each bring their own news."""
    voices: defaultdict[str, list[Sentence]] = defaultdict(list)
    for sentence in [one for one in conversation if one.is_personal] or conversation:
        voices[sentence.message.speaker].append(sentence)

    def promise(sentence: Sentence) -> float:
        keys = {word.key for word in sentence.words}
        return math.sqrt(math.fsum(worth.get(key, 0) for key in keys)) * _standing(sentence)

    found = []
    for sentences in voices.values():
        leading = sorted(sentences, key=promise, reverse=True)[:SENTENCES_TRIED]
        headlines = [headline for sentence in leading for headline in _headlines_of(sentence, worth)]
        if headlines:
            found.append(sorted(headlines, key=lambda headline: -headline.value)[:HEADLINES_KEPT])
    return found


def _standing(sentence: Sentence) -> float:
    """People open a conversation with what it is about. Two friends take longer to get there."""
    if sentence.message.speaker:
        weight = 1 + 1.4 / (1 + sentence.turn / 2)
    else:
        weight = (1 + 1.5 / (1 + sentence.turn) ** 2) * 0.85 ** min(sentence.place, 4)
    return weight * 1.4 if HAPPENED.search(sentence.text) else weight


def _headlines_of(sentence: Sentence, worth: dict[str, float]) -> list[Headline]:
    """Each phrase, alone and with the next."""
    phrases = split_phrases(sentence.text)[:PHRASES_TRIED]
    limit = title_limit(sentence.text)
    telling = [word for word in sentence.words if word.key in worth]
    weight = _standing(sentence)
    headlines = []
    for at, phrase in enumerate(phrases):
        first = bare(phrase)
        if not any(word.text in first for word in telling):
            continue
        texts = [first]
        if at + 1 < len(phrases) and _can_close(phrases[at + 1]):
            texts.append(bare(phrase + phrases[at + 1]))
        for whole in texts:
            text = _fitted(whole, limit)
            keys = frozenset(word.key for word in telling if word.text in text)
            if not keys:
                continue
            value = math.fsum(worth[key] for key in keys) ** 0.6 * weight * _fitness(text, limit)
            if text != whole:
                value *= 0.7
            if text != first:  # the second phrase must earn its room
                value *= 0.85
            if ASKING.search(phrase):
                value *= 0.45 if sentence.message.speaker else 0.7  # to an assistant, the question may be the subject
            if LEANING.search(phrase.strip(EDGE)) or LEANING.search(first):
                value *= 0.6 if text == first or LEANING.match(first) else 0.9
            headlines.append(Headline(text, value, keys, sentence))
        if not SCENE.search(first):
            weight *= 0.85
    return headlines


def _can_close(phrase: str) -> bool:
    text = phrase.strip(EDGE)
    return not (ASKING.search(text) or LEANING.search(text) or FEELING.search(text))


def _fitted(text: str, limit: int) -> str:
    """A phrase that is too long ends before its last part that fits, and only failing that with an ellipsis."""
    if len(text) <= limit:
        return text
    ends = [end.start() for end in LAST_RESORT_END.finditer(text, 0, limit)]
    return text[: ends[-1]].rstrip(EDGE) if ends else one_line(text, limit)


def _fitness(text: str, limit: int) -> float:
    """About 1 for a phrase that states a fact."""
    fitness = 1.0
    if FEELING.search(text):
        fitness *= 0.7
    if SCENE.search(text):
        fitness *= 0.6
    if ENGLISH_DEED.match(text):
        fitness *= 1.4
    if LONG_AGO.search(text):
        fitness *= 0.7
    if ENGLISH_REMARK.search(text):
        fitness *= 0.75
    if POINTS_BACK.search(text):
        fitness *= 0.6
    if ABOUT_THE_CHAT.search(text):
        fitness *= 0.5
    if text.endswith(("…", "?")):
        fitness *= 0.5
    if len(text) < limit // 6:
        fitness *= 0.6
    return fitness


def choose_subjects(voices: list[list[Headline]], english_room: int = LONGEST_ENGLISH_TITLE) -> list[Headline]:
    """At most one headline of each of the weightiest voices: those that together say most in a title's room."""
    weightiest = sorted(voices, key=lambda headlines: -headlines[0].value)[: len(SUBJECT_SHARES)]
    if not weightiest:
        return []
    top = weightiest[0][0]
    limit = LONGEST_CHINESE_TITLE if is_chinese(top.sentence.text) else english_room
    choices = [[*_nearly_as_good(headlines, top), None] for headlines in weightiest]
    best, best_value = [top], top.value
    for choice in product(*choices):
        chosen = [headline for headline in choice if headline]
        value = sum(headline.value * share for headline, share in zip(chosen, SUBJECT_SHARES, strict=False))
        fits = sum(len(headline.text) + len("; ") for headline in chosen) - len("; ") <= limit
        if value > best_value and fits and not _repeats_itself(chosen):
            best, best_value = chosen, value
    return best


def with_other_news(subjects: list[Headline], voices: list[list[Headline]]) -> list[Headline]:
    """Where a day's title has one subject and room to spare, something else that happened."""
    if len(subjects) != 1:
        return subjects
    top = subjects[0]
    room = title_limit(top.sentence.text) - len(top.text + "; ")
    for headline in sorted(chain(*voices), key=lambda headline: -headline.value):
        is_news = headline.sentence is not top.sentence and HAPPENED.search(headline.sentence.text)
        is_worthy = headline.value >= LEAST_SHARE_OF_NEWS * top.value and len(headline.text) <= room
        if is_news and is_worthy and not _repeats_itself([top, headline]):
            return [top, headline]
    return subjects


def is_english_talk(sentences: list[Sentence]) -> bool:
    """Between named people. Unlike a chat with an assistant, it drifts, and its opening news may be its least."""
    speakers = {sentence.message.speaker for sentence in sentences} - {""}
    return len(speakers) > 1 and not is_chinese("".join(sentence.text for sentence in sentences))


def talk_subjects(talk: list[Sentence], worth: dict[str, float]) -> list[Headline]:
    """Best first: what each told that the talk then stayed on. A word counts only for the first subject with it."""
    left = _talk_headlines(talk, worth)
    room = LONGEST_ENGLISH_DAY_TITLE - ROOM_FOR_NOUNS
    chosen: list[Headline] = []
    while left and len(chosen) < len(SUBJECT_SHARES):
        best = max(left, key=lambda headline: _value_beside(headline, chosen, worth))
        if chosen and _value_beside(best, chosen, worth) < LEAST_SHARE_IN_TALK * chosen[0].value:
            break
        chosen.append(best)
        room -= len(best.text + "; ")
        left = [one for one in left if one.sentence is not best.sentence and len(one.text) <= room]
    return chosen


def _talk_headlines(talk: list[Sentence], worth: dict[str, float]) -> list[Headline]:
    turns: defaultdict[str, set[str]] = defaultdict(set)  # the telling words of each message
    for sentence in talk:
        turns[sentence.message.id].update(word.key for word in sentence.words if word.key in worth)
    own = [one for one in talk if OWN_NEWS.search(one.text) or ENGLISH_DEED.match(one.text)]
    told = [one for one in own if not one.text.endswith("?")] or talk
    first_told: dict[str, Sentence] = {}
    for sentence in told:
        for word in sentence.words:
            first_told.setdefault(word.key, sentence)

    def promise(sentence: Sentence) -> float:
        """A subject is best named where it is brought up."""
        keys = {word.key for word in sentence.words if word.key in worth}
        held = math.fsum(worth[key] * (1 if first_told[key] is sentence else 0.5) for key in keys)
        return math.sqrt(held) * _standing(sentence) * _news_value(sentence.text) if held else 0

    headlines = []
    for sentence in sorted(told, key=promise, reverse=True)[:TALK_SENTENCES_TRIED]:
        at = list(turns).index(sentence.message.id)
        following = list(turns.values())[at + 1 : at + 1 + STRETCH]
        freshness = 1.3 if JUST_NOW.search(sentence.text) else 1
        for headline in _headlines_of(sentence, worth):
            followed_up = sum(not headline.keys.isdisjoint(keys) for keys in following)
            value = headline.value * (1 + 0.15 * followed_up) * freshness * _fitness_in_talk(headline)
            headlines.append(headline._replace(value=value))
    return headlines


def _news_value(text: str) -> float:
    if LIFE_EVENT.search(text):
        return 2
    return 1.3 if JUST_NOW.search(text) else 1


def _fitness_in_talk(headline: Headline) -> float:
    """Friends remark on much. A subject is something that one of them did or has, in few words."""
    text = headline.text
    fitness: float = min(1, 50 / len(text)) ** 0.6
    if not (ENGLISH_DEED.match(text) or ENGLISH_DOING.match(text)):
        fitness *= 0.7
    if LIFE_EVENT.search(text):
        fitness *= 1.7
    elif len(headline.keys) == 1:  # "Played a game"
        fitness *= 0.7
    if REACTION.search(text):
        fitness *= 0.5
    return fitness


def _value_beside(headline: Headline, chosen: list[Headline], worth: dict[str, float]) -> float:
    fresh = headline.keys.difference(*(one.keys for one in chosen))
    fresh_share = math.fsum(worth[key] for key in fresh) / math.fsum(worth[key] for key in headline.keys)
    if fresh_share < LEAST_FRESH_SHARE:
        return 0
    value = headline.value * math.sqrt(fresh_share)
    has_spoken = any(one.sentence.message.speaker == headline.sentence.message.speaker for one in chosen)
    return value * 0.8 if has_spoken else value


def with_nouns(title: str, subjects: list[Headline], nouns: list[Noun]) -> str:
    """The title, and in the room that is left, what else the talk was about."""
    covered = {key for headline in subjects for key in headline.keys}
    texts: list[str] = []
    for noun in nouns:
        fits = len(_with_list(title, [*texts, noun.text])) <= LONGEST_ENGLISH_DAY_TITLE
        is_new = noun.keys[-1] not in covered and noun.text.lower() not in " ".join([title, *texts]).lower()
        if fits and is_new and len(texts) < MOST_NOUNS:
            texts.append(noun.text)
            covered.update(noun.keys)
    return _with_list(title, texts) if texts else title


def _with_list(title: str, texts: list[str]) -> str:
    *others, last = texts
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"{title}; Talk of {listed}" if title else f"Talk of {listed}"


def _nearly_as_good(headlines: list[Headline], top: Headline) -> list[Headline]:
    """A poor phrase is not let in merely because it is short."""
    least = max(LEAST_SHARE * top.value, 0.7 * headlines[0].value)
    return [headline for headline in headlines if headline.value >= least and not headline.text.endswith("…")]


def _repeats_itself(chosen: list[Headline]) -> bool:
    uses = Counter(key for headline in chosen for key in headline.keys)
    return any(2 * sum(uses[key] > 1 for key in headline.keys) > len(headline.keys) for headline in chosen)
