"""The one rule for what is left of a day when something is forgotten. It reads and writes no file.

`forget` applies it to this store. So does a tombstone that arrives from another, and a day that arrives from a store
which has not heard of one of ours.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import NamedTuple, cast

from daymem.core.conversations import Conversation, gist_texts, in_brief, project_ref, start_and_end
from daymem.core.day_entry import DayEntry, Event
from daymem.core.days import Clock
from daymem.core.folders import last_name
from daymem.core.patterns import regex
from daymem.core.pictures import picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Caption, MessageOrAction, messages_digest
from daymem.core.visible_text import Echoes, as_seen
from daymem.store.messages import DayLog
from daymem.store.tombstones import Tombstones, writing_mark

DAY = 24 * 3600  # seconds
FARTHEST_MOVE = 2 * DAY  # that a change of the clock gives a message
SENTENCE_END = regex(r"(?<=[。！？\n])|(?<=[.!?] )")
# Of a conversation. Only one of format 2 has `settled`.
WORDED = (
    "title",
    "outcome",
    "done",
    "decided",
    "open",
    "instructions",
    "settled",
    "edits",
    "commits",
    "branch",
    "pulls",
    "uncommitted",
)

IsForgotten = Callable[[str], bool]


@dataclass
class DayRecord:
    """All that a store or a site holds of a day."""

    log: DayLog
    entry: DayEntry | None = None
    conversations: list[Conversation] = field(default_factory=list)
    captions: dict[str, Caption] = field(default_factory=dict)
    summary_only: bool = False  # its entry and conversations tell of talk that is no longer there

    @property
    def is_last_copy(self) -> bool:
        return self.summary_only or self.log.is_empty


class DayRemoval(NamedTuple):
    left: DayRecord
    going: list[MessageOrAction]
    is_forgotten: IsForgotten  # for other texts from that day
    lost_talk: bool  # and so anything that a model wrote of the day may tell of it in other words
    sessions: set[str]  # that lost something, if only a word of a title or a path


def days_around(day: str) -> list[str]:
    """Those to which a change of the clock can move its talk."""
    reach = FARTHEST_MOVE // DAY
    return [str(date.fromisoformat(day) + timedelta(step)) for step in range(-reach, reach + 1) if step]


def located(news: Tombstones, records: Iterable[DayRecord]) -> Tombstones:
    """With the times of forgotten sessions, by which an entry is known that the clock has parted from its talk."""
    found = replace(news, parts=[*news.parts])
    for record in records if news.sessions else ():
        for one in filter(news.covers, record.log.everything):
            found.add_part(one.session, one.time.timestamp(), one.time.timestamp())
        for told in filter(news.covers_conversation, record.conversations if record.summary_only else ()):
            found.add_part(told["session"], *start_and_end(told))
    return found


def apply_tombstones(
    record: DayRecord, news: Tombstones, clock: Clock, may_guess: bool, elsewhere: Iterable[DayLog]
) -> DayRemoval:
    """`news` are the tombstones that the day's holder has not heard of.

    A summary that names no conversation goes for its date alone only if `may_guess`: the person is shown that first, or
    it stays in the store that it comes from. `elsewhere` has the talk that the clock may have moved from the day.
    """
    log, start = record.log, clock.start_of(date.fromisoformat(record.log.day)).timestamp()
    going = [one for one in log.everything if news.covers(one)]
    gone = {one.id for one in going}
    kept = log.only(lambda one: one.id not in gone)
    for one in kept.everything:
        news.scrub(one)
    told = [one for one in record.conversations if news.covers_conversation(one)]
    going_texts = [one.text for one in going] + [
        text for one in told if record.summary_only for text in gist_texts(one)
    ]
    moved_away = _going_after_departure(record.entry, news, elsewhere)
    echoes = Echoes(going_texts + moved_away, (one.text for one in kept.everything))

    def is_forgotten(text: str) -> bool:
        is_marked = bool(news.writings) and writing_mark(log.day, text) in news.writings
        return is_marked or news.holds_phrase(text, 0 if going else start) or text in echoes

    pictures = {picture_id(name) for message in kept.messages + kept.hidden for name in message.images}
    departed = {picture_id(name) for message in log.messages + log.hidden for name in message.images} - pictures
    captions = {key: one for key, one in record.captions.items() if key not in departed and not is_forgotten(one.text)}
    left = replace(record, log=kept, captions=captions)
    is_told_of_absent_talk = any(record.is_last_copy or not _is_all_in(log, one) for one in told)
    lost_talk = bool(going) or is_told_of_absent_talk or _may_tell_of(record, news, start, may_guess)
    sessions = {one.session for one in going} | {one["session"] for one in told}
    if kept.is_empty and log.day in news.whole_days(clock):
        emptied = replace(left, entry=None, conversations=[], captions={})
        return DayRemoval(
            emptied, going, is_forgotten, True, sessions | {one["session"] for one in record.conversations}
        )
    left.conversations = [_without_forgotten_project(one, news) for one in record.conversations if one not in told]
    is_relabelled = kept != log or left.conversations != record.conversations
    reworded = set()
    if lost_talk or is_relabelled or any(map(is_forgotten, _written_texts(record))):
        reworded = {one["session"] for one in record.conversations if _names_forgotten(one, news)}
        _remove_from_summaries(left, lost_talk, is_forgotten, can_be_remade=not record.is_last_copy)
    if left.entry:
        left.entry = left.entry.after_departure(frozenset(map(session_key, sessions)))
    return DayRemoval(left, going, is_forgotten, lost_talk, sessions | reworded)


def _names_forgotten(conversation: Conversation, news: Tombstones) -> bool:
    words = [value for key, value in conversation.items() if key in (*WORDED, "folder", "project")]
    return any(map(news.holds_phrase, texts_in(words)))


def _going_after_departure(entry: DayEntry | None, news: Tombstones, elsewhere: Iterable[DayLog]) -> list[str]:
    if not (entry and entry.departed):
        return []
    items = (one for log in elsewhere for one in log.everything)
    return [one.text for one in items if session_key(one.session) in entry.departed and news.covers(one)]


def _is_all_in(log: DayLog, conversation: Conversation) -> bool:
    """A change of the clock may have moved its start or its end to another day."""
    times = {one.time for one in log.everything if one.session == conversation["session"]}
    return all(datetime.fromisoformat(conversation[end]) in times for end in ("start", "end"))


def _may_tell_of(record: DayRecord, news: Tombstones, start: float, may_guess: bool) -> bool:
    """For an entry that cannot show what it was made from: its talk has gone, or has moved with the clock."""
    if record.entry is None:
        return False
    if record.summary_only:
        return may_guess and not record.conversations and news.reaches_into(start, start + DAY)
    is_stale = record.log.is_empty or is_stale_for(record.entry, record.log)
    return is_stale and news.reaches_into(start - FARTHEST_MOVE, start + DAY + FARTHEST_MOVE)


def is_stale_for(entry: DayEntry, log: DayLog) -> bool:
    """Whether a model wrote it from other talk than the day has now."""
    if entry.by != "model":
        return False
    shown = [one for one in log.talk if not entry.without or session_key(one.session) not in entry.without]
    return entry.digest != messages_digest(shown)


def _without_forgotten_project(conversation: Conversation, news: Tombstones) -> Conversation:
    before = project_ref(conversation)
    after = news.project_without_phrases(before, start_and_end(conversation)[0])
    if after == before:
        return conversation
    return conversation | {"project": last_name(after.folder), "folder": after.folder, "repository": after.repository}


def _remove_from_summaries(day: DayRecord, lost_talk: bool, is_forgotten: IsForgotten, can_be_remade: bool) -> None:
    """What the person wrote loses only the sentences that repeat something forgotten."""
    entry = _entry_without(day.entry, is_forgotten) if day.entry else None
    edits = entry.edits_alone() if entry else None
    conversations = [_conversation_without(one, is_forgotten) for one in day.conversations]
    if can_be_remade or (lost_talk and not conversations):
        day.entry, day.conversations = edits, []
    elif lost_talk:
        day.entry, day.conversations = _entry_of(conversations).with_edits_of(edits), conversations
    else:
        is_blank = entry is not None and not (entry.title or entry.summary or entry.events or conversations)
        day.entry, day.conversations = None if is_blank else entry, conversations


def _written_texts(record: DayRecord) -> Iterator[str]:
    yield from entry_texts(record.entry)
    for conversation in record.conversations:
        yield from texts_in([value for key, value in conversation.items() if key in WORDED])


def entry_texts(entry: DayEntry | None) -> list[str]:
    if entry is None:
        return []
    events = [event.text for event in entry.events]
    return [entry.title, entry.summary, *events, *entry.keywords, *entry.entities, *entry.aliases]


def texts_in(value: object) -> Iterator[str]:
    """Every key and value of some JSON."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def _entry_without(entry: DayEntry, is_forgotten: IsForgotten) -> DayEntry:
    going = [as_seen(text) for text in entry_texts(entry) if is_forgotten(text)]
    summary = "".join(sentence for sentence in SENTENCE_END.split(entry.summary) if not is_forgotten(sentence))
    kept = replace(entry, summary="" if is_forgotten(summary) else summary.strip())
    kept.title = "" if is_forgotten(entry.title) else entry.title
    kept.events = [event for event in entry.events if not is_forgotten(event.text)]
    staying = as_seen("\0".join([kept.title, kept.summary, *(event.text for event in kept.events)]))

    def words_left(words: list[str]) -> list[str]:
        """A keyword may be a part of the phrase, so it goes with the last sentence that had it."""
        orphans = [one for one in words if as_seen(one) not in staying and any(as_seen(one) in text for text in going)]
        return [word for word in words if word not in orphans and not is_forgotten(word)]

    kept.keywords, kept.entities, kept.aliases = map(words_left, (entry.keywords, entry.entities, entry.aliases))
    return kept


def _conversation_without(conversation: Conversation, is_forgotten: IsForgotten) -> Conversation:
    def scrubbed(value: object) -> object:
        if isinstance(value, list):
            return [item for item in value if not any(map(is_forgotten, texts_in(item)))]
        if isinstance(value, dict):
            return {key: count for key, count in value.items() if not is_forgotten(key)}
        return "" if is_forgotten(str(value)) else value

    return cast(Conversation, {key: scrubbed(one) if key in WORDED else one for key, one in conversation.items()})


def _entry_of(conversations: list[Conversation]) -> DayEntry:
    """For a day that has nothing else left."""
    outcomes = list(filter(None, map(in_brief, conversations)))
    title = max(conversations, key=lambda one: one["weight"])["title"]
    return DayEntry(title, "\n\n".join(outcomes), [Event(text) for text in outcomes])
