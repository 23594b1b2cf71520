"""The embedded distiller. It picks from what was said, using only that day's messages and fixed word tables."""

import re
from collections import Counter

from daymem.core.shapes import DayEntry, Event, Message
from daymem.core.text import is_chinese, one_line
from daymem.distill.offline.sentences import EDGE, split_clauses, split_sentences
from daymem.distill.offline.topics import Sentence, Topics
from daymem.distill.offline.vocabulary import vocabulary

FEWEST_EVENTS, MOST_EVENTS, LONGEST_SUMMARY = 3, 8, 500
MOST_MESSAGES = 600
QUESTION = ("?", "？")
PROSE_READ = 1500  # characters of a person's message
ANSWERS_READ = 2000  # characters of all the answers together: they weigh little, and segmenting is the cost
LONGEST_TITLE = {True: 26, False: 64}  # by whether it is Chinese
LONGEST_EVENT = {True: 60, False: 140}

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


def distill_offline(messages: list[Message]) -> DayEntry:
    sentences = read_sentences(messages)
    topics = Topics(sentences)
    ranked = rank_sentences(sentences, topics.scores)
    events = choose_events(ranked, sentences)
    return DayEntry(
        title=choose_title(ranked, topics.scores) or plain_title(messages, sentences),
        summary=write_summary(events, ranked, sentences) or plain_title(messages, sentences),
        events=[Event(event_text(sentence), sentence.message.id) for sentence in events],
        keywords=topics.keywords(),
        entities=topics.entities(),
    )


def read_sentences(messages: list[Message]) -> list[Sentence]:
    """Of a huge day, the start of each session and an even sample of the rest."""
    sentences, turns, step = [], Counter[str](), 1 + len(messages) // MOST_MESSAGES
    an_answer = max(60, ANSWERS_READ // (1 + sum(message.role == "assistant" for message in messages)))
    for message in messages:
        turn = turns[message.session]
        if message.role != "tool" and turn % step == 0:
            texts = split_sentences(
                message.text, PROSE_READ if message.role == "user" or message.speaker else an_answer
            )
            sentences += [Sentence(text, vocabulary().words(text), message, turn, at) for at, text in enumerate(texts)]
        turns[message.session] += message.role == "user"
    return sentences


def prominence(sentence: Sentence) -> float:
    """People open a conversation with what happened, and close it with thanks."""
    weight = (1 if sentence.is_personal else 0.35) * (1 + 0.8 / (1 + sentence.turn)) * 0.95 ** min(sentence.place, 6)
    weight *= 0.4 if len(sentence.words) < 3 else 1
    weight *= 1.5 if HAPPENED.search(sentence.text) else 1
    weight *= 0.7 if sentence.text.endswith(QUESTION) else 1
    return weight * (0.6 if ABOUT_THE_CHAT.search(sentence.text) else 1)


def rank_sentences(sentences: list[Sentence], scores: dict[str, float]) -> list[Sentence]:
    """Best first, where each pick lowers the worth of its words, so that the next says something else."""
    worth = dict(scores)

    def value(item: tuple[Sentence, list[str], float]) -> float:
        return sum(worth[key] for key in item[1]) * item[2]

    left = []
    for sentence in {sentence.text: sentence for sentence in reversed(sentences)}.values():
        if keys := list(dict.fromkeys(word.key for word in sentence.words if word.key in scores)):
            left.append((sentence, keys, prominence(sentence) / (len(sentence.words) + 4) ** 0.6))
    left.reverse()  # ties go to the earlier sentence
    left = sorted(left, key=value, reverse=True)[:150]
    ranked: list[Sentence] = []
    while left and len(ranked) < 3 * MOST_EVENTS:
        sentence, keys, _ = left.pop(max(range(len(left)), key=lambda at: value(left[at])))
        ranked.append(sentence)
        for key in keys:
            worth[key] *= 0.35
    return ranked


def choose_events(ranked: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """One from each conversation first, then one a message, then whatever else a thin day has."""
    said = {sentence.message.id for sentence in sentences if sentence.is_personal}
    sessions = {sentence.message.session for sentence in sentences}
    wanted = min(MOST_EVENTS, max(FEWEST_EVENTS, len(sessions) + len(said) // 4))
    chosen: list[Sentence] = []
    personal = [sentence for sentence in ranked if sentence.is_personal]
    statements = [sentence for sentence in ranked if not sentence.text.endswith(QUESTION)]
    rounds = [("session", personal, wanted), ("id", personal, wanted)]
    for field, pool, room in [*rounds, ("", personal, FEWEST_EVENTS), ("", statements, FEWEST_EVENTS)]:
        for sentence in pool:
            taken = field and any(getattr(one.message, field) == getattr(sentence.message, field) for one in chosen)
            if len(chosen) < room and not taken and event_text(sentence) not in map(event_text, chosen):
                chosen.append(sentence)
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


def event_text(sentence: Sentence) -> str:
    return speaker_label(sentence) + shorten(sentence.text, LONGEST_EVENT[is_chinese(sentence.text)])


def speaker_label(sentence: Sentence) -> str:
    """An assistant's sentence is marked, so that it is not taken for the person's."""
    if sentence.is_personal:
        return sentence.message.speaker and f"{sentence.message.speaker}: "
    return "助手：" if is_chinese(sentence.text) else "Assistant: "


def choose_title(ranked: list[Sentence], scores: dict[str, float]) -> str:
    """The clause, or two, of a leading sentence that holds most of the day's words, without its lead-in."""
    best, best_value = "", 0.0
    for sentence in [sentence for sentence in ranked if sentence.is_personal][:8] or ranked[:3]:
        chinese, clauses = is_chinese(sentence.text), split_clauses(sentence.text)
        limit = LONGEST_TITLE[chinese]
        for at in range(len(clauses)):
            for count in (1, 2):
                text = LEAD_IN.sub("", "".join(clauses[at : at + count]).strip()).strip(EDGE)
                shown = one_line(text, limit)
                keys = dict.fromkeys(word.key for word in sentence.words if word.text in shown)
                value = sum(scores.get(key, 0) for key in keys) / (len(shown) + limit) ** 0.7
                value *= prominence(sentence) ** 1.5
                value *= (1 if shown == text else 0.75) * 0.85**at * (1 if len(shown) >= limit // 4 else 0.6)
                value *= 0.85 if count == 2 and clauses[at + 2 :] else 1  # the second clause may need the third
                if value > best_value:
                    best, best_value = shown, value
    first = best.partition(" ")[0]
    return best[0].upper() + best[1:] if re.fullmatch("[a-z']+", first) and not is_chinese(best) else best


def plain_title(messages: list[Message], sentences: list[Sentence]) -> str:
    """For a day with no telling word: greetings, code or pictures alone."""
    if sentences:
        return shorten(sentences[0].text, LONGEST_TITLE[is_chinese(sentences[0].text)])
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
        if sentence not in chosen and len(summary_line(sentence)) + 2 <= room:
            chosen.append(sentence)
            room -= len(summary_line(sentence)) + 2
    paragraphs: dict[str, str] = {}
    for sentence in in_order(chosen, sentences):
        line, before = summary_line(sentence), paragraphs.get(sentence.message.session, "")
        paragraphs[sentence.message.session] = before + (" " if before[-1:].isascii() else "") + line
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs.values())


def summary_line(sentence: Sentence) -> str:
    chinese = is_chinese(sentence.text)
    text = shorten(sentence.text, 2 * LONGEST_EVENT[chinese])
    text += "" if text.endswith(("?", "？", "…")) else "。" if chinese else "."
    text = speaker_label(sentence) + text
    return text if sentence.is_personal else f"（{text}）" if chinese else f"({text})"
