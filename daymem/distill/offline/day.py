"""The entry of a working day, made from its conversations."""

from collections import Counter
from datetime import datetime

from daymem.core.conversations import AFTER_SUBJECT, Conversation, gist_texts, project_ref
from daymem.core.project_names import ShownNames, shown_name
from daymem.core.shapes import DayEntry, Event, Message
from daymem.core.text import count_han, is_chinese, one_line
from daymem.distill.offline.chat import MOST_EVENTS, read_sentences, shorten
from daymem.distill.offline.topics import MOST_ENTITIES, MOST_KEYWORDS, Topics
from daymem.distill.offline.work_terms import telling_terms

FEWEST_EVENTS = 3
MOST_IN_TITLE, MOST_PROJECTS_IN_TITLE = 3, 4
LEAST_SHARE_IN_TITLE = 0.2  # of the weightiest conversation's weight
LONGEST_TITLE = {True: 48, False: 190}  # characters, in Chinese or not
MOST_CHAT_EVENTS = 2
LONGEST_SUMMARY = 500  # characters


def entry_of_work(
    work: list[Conversation], chats: list[Conversation], of_chats: DayEntry | None, names: ShownNames
) -> DayEntry:
    """`of_chats` is the entry that the day's chats and notes would make alone."""
    named = [one | {"project": shown_name(project_ref(one), names)} for one in work]
    topics = Topics(read_sentences([_as_message(one) for one in _weightiest(work)]))
    other = of_chats or DayEntry()
    chat_events = other.events[:MOST_CHAT_EVENTS]
    return DayEntry(
        title=_title(named, chats),
        summary=_summary(named, other.summary),
        events=_events(named, MOST_EVENTS - len(chat_events)) + chat_events,
        keywords=_both(topics.keywords(), other.keywords, MOST_KEYWORDS),
        entities=_both(topics.entities(), other.entities, MOST_ENTITIES),
    )


def _weightiest(conversations: list[Conversation]) -> list[Conversation]:
    return sorted(conversations, key=lambda one: -one["weight"])


def _as_message(conversation: Conversation) -> Message:
    text = "\n".join(gist_texts(conversation))
    return Message("", datetime.fromisoformat(conversation["start"]), conversation["session"], "user", text, "")


def _both(of_work: list[str], of_chats: list[str], most: int) -> list[str]:
    kept = of_chats[: most // 3]
    return list(dict.fromkeys(of_work[: most - len(kept)] + kept))


def _leaders(work: list[Conversation]) -> list[Conversation]:
    """The weightiest conversation of each project, the weightiest project first."""
    weights: Counter[str] = Counter()
    leaders: dict[str, Conversation] = {}
    for one in _weightiest(work):
        weights[one["project"]] += one["weight"]
        leaders.setdefault(one["project"], one)
    return [leaders[project] for project, _ in weights.most_common()]


def _joined(texts: list[str]) -> str:
    return ("；" if count_han("".join(texts)) else "; ").join(texts)


def _labelled(label: str, text: str) -> str:
    return f"{label}{'：' if count_han(text) else ': '}{text}" if label and text else label or text


def _title(work: list[Conversation], chats: list[Conversation]) -> str:
    leaders = _leaders(work)[:MOST_PROJECTS_IN_TITLE]
    if sum(bool(one["project"]) for one in leaders) > 1:
        return _joined([_labelled(one["project"], _brief(one["title"], len(leaders))) for one in leaders])
    ranked = _weightiest(work + chats)
    least = LEAST_SHARE_IN_TITLE * ranked[0]["weight"]
    subjects = [one["title"] for one in ranked if one["weight"] >= least * (1 if one["work"] else 3)]
    chinese = is_chinese(ranked[0]["title"])
    # A long session has often had a second subject, and a short title leaves room for how it ended.
    endings = [ranked[0]["outcome"], *ranked[0]["done"][: 0 if chinese else 1]] if ranked[0]["work"] else []
    titles = [ranked[0]["title"]]
    for text in subjects + [shorten(text, 24 if chinese else 90) for text in endings if len(subjects) < 3]:
        text = _without_known_subject(text, titles)
        terms = set(telling_terms(text))
        says_more = 2 * len(terms - set(telling_terms(" ".join(titles)))) > len(terms)
        if says_more and len(titles) < MOST_IN_TITLE and len(_joined([*titles, text])) <= LONGEST_TITLE[chinese]:
            titles.append(text)
    return _joined(titles)


def _without_known_subject(text: str, titles: list[str]) -> str:
    subject, dash, step = text.partition(AFTER_SUBJECT)
    return step if dash and any(title.startswith(subject + dash) for title in titles) else text


def _brief(title: str, count: int) -> str:
    return title if count <= 2 else shorten(title, 20 if is_chinese(title) else 60)


def _events(work: list[Conversation], room: int) -> list[Event]:
    """One for each project, then for each conversation, and on a thin day what else they did."""
    several = len({one["project"] for one in work}) > 1
    ranked = list({one["digest"]: one for one in _leaders(work) + _weightiest(work) if one["outcome"]}.values())[:room]
    texts = {one["digest"]: [one["outcome"]] for one in ranked}
    for one in ranked:
        texts[one["digest"]] += one["done"][: max(0, FEWEST_EVENTS - sum(map(len, texts.values())))]
    events = [
        Event(_labelled(one["project"] if several else "", text), one["message"])
        for one in work
        for text in texts.get(one["digest"], ())
    ]
    return list({event.text: event for event in events}.values())


def _summary(work: list[Conversation], of_chats: str) -> str:
    """A paragraph to a conversation, for as many of the weightiest as fit."""
    closing = one_line(of_chats, LONGEST_SUMMARY // 4)
    room, paragraphs = LONGEST_SUMMARY - len(closing) - 2, {}
    for one in _weightiest(work):
        more = one["decided"][:1] + one["done"][: max(0, 4 - len(work))]
        told = [text for text in dict.fromkeys([one["outcome"], *more]) if text and not text.startswith(one["title"])]
        paragraph = one_line(_labelled(one["title"], _joined(told)), LONGEST_SUMMARY - len(closing) - 5)
        paragraph += "" if paragraph.endswith("…") else "。" if is_chinese(paragraph) else "."
        if len(paragraph) + 2 <= room:
            paragraphs[one["digest"]] = paragraph
            room -= len(paragraph) + 2
    return "\n\n".join(filter(None, [*(paragraphs.get(one["digest"]) for one in work), closing]))
