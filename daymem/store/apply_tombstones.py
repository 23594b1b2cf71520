"""The one rule for what is left of a day when something is forgotten. It reads and writes no file.

It is applied by `forget`, when a tombstone arrives from another store, and when a day arrives from a store that lacks
one of this store's tombstones.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import chain, filterfalse
from operator import itemgetter
from typing import NamedTuple, cast

import msgspec

from daymem.core.conversations import Conversation, gist_texts, outcome_or_title, project_ref, start_and_end
from daymem.core.day_entry import DayEntry, Event
from daymem.core.days import Clock
from daymem.core.folders import last_name
from daymem.core.patterns import regex
from daymem.core.private import session_key
from daymem.core.shapes import Caption, MessageOrAction, messages_digest
from daymem.core.visible_text import Echoes, as_seen
from daymem.store.messages import DayLog, picture_ids
from daymem.store.tombstones import IsForgotten, Tombstones, texts_in, writing_mark

DAY = 24 * 3600  # seconds
MOVES = (-2, -1, 1, 2)  # the days by which a change of the clock can move a message
FARTHEST_MOVE = max(MOVES) * DAY
SENTENCE_END = regex(r"(?<=[。！？\n])|(?<=[.!?] )")
# The keys of a conversation that hold words. Only format 2 has `settled`.
GIST_KEYS = ("title", "outcome", "done", "decided", "open", "instructions", "settled")
TEXT_KEYS = (*GIST_KEYS, "edits", "commits", "branch", "pulls", "uncommitted")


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
        """Whether the entry and conversations could not be made again from the messages."""
        return self.summary_only or self.log.is_empty


class DayRemoval(NamedTuple):
    kept: DayRecord
    removed: list[MessageOrAction]
    is_forgotten: IsForgotten  # tests other texts from that day
    lost_talk: bool  # if so, anything that a model wrote of the day may tell of it in other words
    sessions: set[str]  # those that lost something, if only a word of a title or a path


def with_session_times(tombstones: Tombstones, records: Iterable[DayRecord]) -> Tombstones:
    """Add the times of the forgotten sessions. They find an entry whose talk the clock has moved to another day."""
    result = msgspec.structs.replace(tombstones, parts=[*tombstones.parts])
    if not tombstones.sessions:
        return result
    for record in records:
        for item in filter(tombstones.covers, record.log.everything):
            result.add_part(item.session, item.time.timestamp(), item.time.timestamp())
        if record.summary_only:
            for conversation in filter(tombstones.covers_conversation, record.conversations):
                result.add_part(conversation["session"], *start_and_end(conversation))
    return result


def apply_tombstones(
    record: DayRecord, tombstones: Tombstones, clock: Clock, may_guess: bool, other_days: Iterable[DayLog]
) -> DayRemoval:
    """Work out what is left of a day under tombstones that are new to the store or site that holds it.

    With `may_guess`, a summary that names no conversation is removed for its date alone. Pass it only if the person
    previews the removal, or the store that the day comes from keeps its copy.
    `other_days` has the talk that the clock may have moved away.
    """
    log = record.log
    day_start = clock.start_of(date.fromisoformat(log.day)).timestamp()
    removed = list(filter(tombstones.covers, log.everything))
    removed_ids = {item.id for item in removed}
    kept = replace(record, log=log.only(lambda item: item.id not in removed_ids))
    for item in kept.log.everything:
        tombstones.scrub(item)
    covered = list(filter(tombstones.covers_conversation, record.conversations))

    removed_texts = [item.text for item in removed]
    if record.summary_only:
        for conversation in covered:
            removed_texts += gist_texts(conversation)
    if record.entry and record.entry.departed:
        for item in chain.from_iterable(other.everything for other in other_days):
            if session_key(item.session) in record.entry.departed and tombstones.covers(item):
                removed_texts.append(item.text)
    echoes = Echoes(removed_texts, (item.text for item in kept.log.everything))

    def is_forgotten(text: str) -> bool:
        is_marked = bool(tombstones.writings) and writing_mark(log.day, text) in tombstones.writings
        # A phrase reaches up to when it was forgotten. But on a day that lost talk, it goes whenever it was written.
        return is_marked or tombstones.holds_phrase(text, 0 if removed else day_start) or text in echoes

    kept.captions = _captions_left(record, kept.log, is_forgotten)
    sessions = {item.session for item in removed} | {conversation["session"] for conversation in covered}
    if kept.log.is_empty and log.day in tombstones.whole_days(clock):
        sessions.update(conversation["session"] for conversation in record.conversations)
        return DayRemoval(DayRecord(kept.log, summary_only=record.summary_only), removed, is_forgotten, True, sessions)

    covers_absent_talk = any(record.is_last_copy or not _is_whole_in(log, conversation) for conversation in covered)
    lost_talk = bool(removed) or covers_absent_talk or _entry_may_be_affected(record, tombstones, day_start, may_guess)
    kept.conversations = []
    written = entry_texts(record.entry)
    for conversation in record.conversations:
        written += _texts_at(conversation, *TEXT_KEYS)
        if conversation not in covered:
            kept.conversations.append(_without_forgotten_project(conversation, tombstones))
    departed = frozenset(map(session_key, sessions))
    if lost_talk or kept.log != log or kept.conversations != record.conversations or any(map(is_forgotten, written)):
        for conversation in record.conversations:
            if any(map(tombstones.holds_phrase, _texts_at(conversation, *TEXT_KEYS, "folder", "project"))):
                sessions.add(conversation["session"])
        _remove_from_summaries(kept, lost_talk, is_forgotten, can_be_remade=not record.is_last_copy)
    if kept.entry:
        kept.entry = kept.entry.after_departure(departed)
    return DayRemoval(kept, removed, is_forgotten, lost_talk, sessions)


def _texts_at(conversation: Conversation, *keys: str) -> Iterator[str]:
    return texts_in(list(map(conversation.get, keys)))


def _captions_left(record: DayRecord, kept: DayLog, is_forgotten: IsForgotten) -> dict[str, Caption]:
    gone = picture_ids(record.log.messages + record.log.hidden) - picture_ids(kept.messages + kept.hidden)
    captions = record.captions.items()
    return {picture: caption for picture, caption in captions if picture not in gone and not is_forgotten(caption.text)}


def _is_whole_in(log: DayLog, conversation: Conversation) -> bool:
    """Whether the log has both ends of a conversation. A change of the clock may have moved one to another day."""
    times = {item.time for item in log.everything if item.session == conversation["session"]}
    return all(datetime.fromisoformat(conversation[end]) in times for end in ("start", "end"))


def _entry_may_be_affected(record: DayRecord, tombstones: Tombstones, start: float, may_guess: bool) -> bool:
    """Judge an entry by its date, if its talk has been dropped or moved and so cannot show what it was made from."""
    if record.entry is None:
        return False
    if record.summary_only:
        return may_guess and not record.conversations and tombstones.reaches_into(start, start + DAY)
    is_stale = record.log.is_empty or is_stale_for(record.entry, record.log)
    return is_stale and tombstones.reaches_into(start - FARTHEST_MOVE, start + DAY + FARTHEST_MOVE)


def is_stale_for(entry: DayEntry, log: DayLog) -> bool:
    """Whether a model wrote the entry from other talk than the day has now."""
    if entry.by != "model":
        return False
    shown = log.talk
    if entry.without:
        shown = [message for message in shown if session_key(message.session) not in entry.without]
    return entry.digest != messages_digest(shown)


def _without_forgotten_project(conversation: Conversation, tombstones: Tombstones) -> Conversation:
    before = project_ref(conversation)
    after = tombstones.project_without_phrases(before, start_and_end(conversation)[0])
    if after == before:
        return conversation
    return conversation | {"project": last_name(after.folder), "folder": after.folder, "repository": after.repository}


def _remove_from_summaries(day: DayRecord, lost_talk: bool, is_forgotten: IsForgotten, can_be_remade: bool) -> None:
    """Clean a day's entry and conversations. The person's own edits lose only what repeats the forgotten."""
    entry = _entry_without(day.entry, is_forgotten) if day.entry else None
    edits = entry.edits_alone() if entry else None
    conversations = [_conversation_without(conversation, is_forgotten) for conversation in day.conversations]
    if can_be_remade or (lost_talk and not conversations):
        entry = edits
        conversations = []
    elif lost_talk:  # the conversations are all that is left to make an entry from
        outcomes = list(filter(None, map(outcome_or_title, conversations)))
        title = max(conversations, key=itemgetter("weight"))["title"]
        entry = DayEntry(title, "\n\n".join(outcomes), list(map(Event, outcomes))).with_edits_of(edits)
    elif entry and not (entry.title or entry.summary or entry.events or conversations):
        entry = None
    day.entry = entry
    day.conversations = conversations


def entry_texts(entry: DayEntry | None) -> list[str]:
    if entry is None:
        return []
    events = [event.text for event in entry.events]
    return [entry.title, entry.summary, *events, *entry.keywords, *entry.entities, *entry.aliases]


def _entry_without(entry: DayEntry, is_forgotten: IsForgotten) -> DayEntry:
    summary = "".join(filterfalse(is_forgotten, SENTENCE_END.split(entry.summary)))
    kept = replace(entry, summary="" if is_forgotten(summary) else summary.strip())
    kept.title = "" if is_forgotten(entry.title) else entry.title
    kept.events = [event for event in entry.events if not is_forgotten(event.text)]
    removed_texts = list(map(as_seen, filter(is_forgotten, entry_texts(entry))))
    kept_text = as_seen("\0".join([kept.title, kept.summary, *(event.text for event in kept.events)]))

    def is_kept(word: str) -> bool:
        """A keyword may be a part of the phrase, so it goes with the last sentence that had it."""
        is_orphan = as_seen(word) not in kept_text and any(as_seen(word) in text for text in removed_texts)
        return not is_orphan and not is_forgotten(word)

    kept.keywords = list(filter(is_kept, entry.keywords))
    kept.entities = list(filter(is_kept, entry.entities))
    kept.aliases = list(filter(is_kept, entry.aliases))
    return kept


def _conversation_without(conversation: Conversation, is_forgotten: IsForgotten) -> Conversation:
    kept = dict(conversation)
    for key in kept.keys() & TEXT_KEYS:
        value = kept[key]
        if isinstance(value, list):
            kept[key] = [item for item in value if not any(map(is_forgotten, texts_in(item)))]
        elif isinstance(value, dict):
            kept[key] = {path: count for path, count in value.items() if not is_forgotten(path)}
        elif is_forgotten(str(value)):
            kept[key] = ""
    return cast(Conversation, kept)
