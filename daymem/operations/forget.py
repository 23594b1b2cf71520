"""`daymem forget`: work out what would go, let the user see it, then remove it in one commit."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, cast

from daymem.core import files
from daymem.core.conversations import Conversation
from daymem.core.days import parse_day
from daymem.core.errors import BadInput, DaymemError
from daymem.core.pictures import picture_id
from daymem.core.shapes import Action, DayEntry, Event, Happening, Message
from daymem.core.text import one_line
from daymem.dictionary.shelf import folder_shelf
from daymem.distill.progress import Plan
from daymem.operations.memory import require_writer
from daymem.operations.publish import publish
from daymem.operations.run import distill_offline, refresh
from daymem.store import pins
from daymem.store.captions import read_captions
from daymem.store.conversations import conversation_changes, read_conversations
from daymem.store.entries import distilled_paths, entry_changes, entry_paths, read_entry
from daymem.store.erase import chunk_deletions, erase_from_day
from daymem.store.folder import SUFFIXES, Store
from daymem.store.messages import DayLog, read_day, remove_empty_media_folders
from daymem.store.tombstones import comparable, message_mark, read_tombstones, title_mark

KINDS = ("match", "day", "session", "message")
SHOWN_LINES = 20
WORDED = ("title", "outcome", "done", "decided", "open", "settled", "edits", "commits", "project", "branch")
BEYOND_REACH = (
    "Beyond daymem's reach: the source log or export, the sync tool's history and conflict copies, backups and other "
    "copies of the site, and devices that have not yet run daymem. Delete it there too."
)


class Target(NamedTuple):
    kind: str
    value: str


@dataclass
class Forgetting:
    messages: list[Message] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    edits: dict[str, DayEntry] = field(default_factory=dict)  # hand-edited entries that would be lost
    days: set[str] = field(default_factory=set)
    proposals: int = 0
    to_decide: list[str] = field(default_factory=list)  # pins and dictionary files, which stay
    changes: dict[str, bytes | None] = field(default_factory=dict)

    def describe(self) -> list[str]:
        pictures = len({name for message in self.messages for name in message.images})
        lines = [f"{len(self.messages)} message(s), {pictures} picture(s) and {self.proposals} proposal(s) will go."]
        lines += _listed(self.messages)
        if self.actions:
            lines += [f"So will {len(self.actions)} action(s).", *_listed(self.actions)]
        if self.days:
            lines.append(f"Distilled again, or removed if nothing is left: {', '.join(sorted(self.days))}")
        for day, entry in self.edits.items():
            edit = " | ".join([entry.title, *(event.text for event in entry.events), entry.summary])
            lines.append(f"Your edit of {day} will be lost: {edit}")
        return lines + [f"Stays, for you to decide: {item}" for item in self.to_decide]


def _listed(going: Sequence[Happening]) -> list[str]:
    lines = []
    for one in going[:SHOWN_LINES]:
        label = one.role if isinstance(one, Message) else one.kind
        lines.append(f"  {one.time:%Y-%m-%d %H:%M} {label}: {one_line(one.text, 80)}")
    if len(going) > SHOWN_LINES:
        lines.append(f"  … and {len(going) - SHOWN_LINES} more")
    return lines


class Planner:
    def __init__(self, store: Store, target: Target) -> None:
        value = str(parse_day(target.value)) if target.kind == "day" else target.value.strip()
        if target.kind not in KINDS or not comparable(value):
            raise DaymemError("Say what to forget: a text, a day, a session or a message.")
        self.store, self.kind, self.value = store, target.kind, value
        self._phrase = comparable(value) if self.kind == "match" else ""
        self.tombstones, self.result = read_tombstones(store), Forgetting()

    def has_phrase(self, text: str) -> bool:
        return bool(self._phrase) and self._phrase in comparable(text)

    def has_phrase_in_json(self, raw: bytes) -> bool:
        """Also where JSON's escapes hide it."""
        with suppress(ValueError, RecursionError):
            return self.has_phrase(_flatten(json.loads(raw)))
        return self.has_phrase(raw.decode("utf-8", "replace"))

    def plan(self) -> Forgetting:
        days = self.store.day_stamps(*SUFFIXES)
        self.mark_messages(list(days))
        for day in days:
            self.plan_day(read_day(self.store, day))
        self.plan_proposals()
        self.find_what_stays()
        if self.result.changes:
            self.result.changes |= self.tombstones.changes()
        return self.result

    def is_meant(self, one: Happening) -> bool:
        named = {"day": one.day, "session": one.session, "message": one.id}.get(self.kind)
        return named == self.value or self.has_phrase(one.text)

    def mark_messages(self, days: list[str]) -> None:
        begun = set()
        for day in days:
            captioned = [
                key for key, caption in read_captions(self.store, day).items() if self.has_phrase(caption.text)
            ]
            log = read_day(self.store, day)
            for action in filter(self.is_meant, log.actions):
                self.result.actions.append(action)
                self.tombstones.messages.add(message_mark(action))
            for message in log.messages + log.hidden:
                if self.is_meant(message) or any(picture_id(name) in captioned for name in message.images):
                    self.result.messages.append(message)
                    self.tombstones.messages.add(message_mark(message))
                    # A session's title is made from its first message.
                    if message.title and (message.session not in begun or message.title in message.text):
                        self.tombstones.titles.add(title_mark(message))
                begun.add(message.session)
        going: list[Happening] = [*self.result.messages, *self.result.actions]
        until = max([time.time(), *(one.moment for one in going)])
        if self.kind == "match":
            self.tombstones.add_phrase(self.value, until)
        elif self.kind == "session":
            self.tombstones.sessions.append({"hash": files.digest(self.value), "until": until})
        elif self.kind == "day":
            start = self.store.settings.clock.start_of(parse_day(self.value))
            end = (start + timedelta(1)).timestamp() - 1e-3
            self.tombstones.spans.append({"from": start.timestamp(), "until": min(until, end)})

    def plan_day(self, log: DayLog) -> None:
        day, root = log.day, self.store.root
        whole = self.kind == "day" and day == self.value
        foreign = {} if whole else {folder: self.lines_without_phrase(lines) for folder, lines in log.foreign.items()}
        changes = replace(log, foreign=foreign).changes(log.in_progress) if foreign != log.foreign else {}
        changes |= erase_from_day(self.store, replace(log, foreign=foreign), self.tombstones)
        derived = [
            root / name
            for name in (*distilled_paths(day), *chunk_deletions(self.store, day))
            if (root / name).is_file()
        ]
        if whole or (self._phrase and any(self.has_phrase_in_json(path.read_bytes()) for path in derived)):
            changes |= dict.fromkeys(path.relative_to(root).as_posix() for path in derived)
        conversations = read_conversations(self.store, day)
        is_past_retention = log.is_empty or day in self.tombstones.expired
        kept = [self.conversation_without_phrase(one) for one in conversations if not self.is_session(one)]
        if is_past_retention and len(kept) < len(conversations):  # the entry may tell of it, and cannot be made again
            changes |= dict.fromkeys(distilled_paths(day))
        if not changes:
            return
        entry = None
        with suppress(BadInput):
            entry = read_entry(self.store, day)
        if entry and entry.frozen and any(name in changes for name in entry_paths(day)):
            self.result.edits[day] = entry
        if entry and is_past_retention and not whole:  # it cannot be distilled again, so only the phrase goes
            entry = self.without_phrase(entry) if len(kept) == len(conversations) else _entry_of(kept)
            changes |= entry_changes(self.store, day, entry, keep_unknown=False) | conversation_changes(day, kept)
        elif log.is_empty:
            self.tombstones.emptied.add(day)
        self.result.days.add(day)
        self.result.changes |= changes

    def is_session(self, conversation: Conversation) -> bool:
        return self.kind == "session" and conversation["session"] == self.value

    def conversation_without_phrase(self, conversation: Conversation) -> Conversation:
        def scrubbed(value: object) -> object:
            if isinstance(value, list):
                return [item for item in value if not self.has_phrase(_flatten(item))]
            if isinstance(value, dict):
                return {key: count for key, count in value.items() if not self.has_phrase(key)}
            return "" if self.has_phrase(str(value)) else value

        return cast(Conversation, {key: scrubbed(one) if key in WORDED else one for key, one in conversation.items()})

    def lines_without_phrase(self, lines: list[bytes]) -> list[bytes]:
        return [line for line in lines if not self.has_phrase_in_json(line)]

    def words_without_phrase(self, words: list[str]) -> list[str]:
        """A keyword may also be a part of the phrase."""
        return [word for word in words if not self.has_phrase(word) and comparable(word) not in self._phrase]

    def without_phrase(self, entry: DayEntry) -> DayEntry:
        sentences = re.split(r"(?<=[。！？\n])|(?<=[.!?] )", entry.summary)
        summary = "".join(sentence for sentence in sentences if not self.has_phrase(sentence))
        kept = replace(entry, summary="" if self.has_phrase(summary) else summary)
        kept.title = "" if self.has_phrase(entry.title) else entry.title
        kept.events = [event for event in entry.events if not self.has_phrase(event.text)]
        kept.keywords = self.words_without_phrase(entry.keywords)
        kept.entities = self.words_without_phrase(entry.entities)
        kept.aliases = self.words_without_phrase(entry.aliases)
        return kept

    def plan_proposals(self) -> None:
        """A proposal from an affected day may say the same in other words. An ignored one keeps its id alone."""
        proposals = pins.proposals(self.store)
        for item in proposals.items:
            if item["text"] and (self.has_phrase(_flatten(item)) or item.get("date") in self.result.days):
                proposals.remove(item)
                if item.get("status") == "ignored":
                    proposals.add({"id": item["id"], "text": "", "reason": "", "status": "ignored"})
                self.result.proposals += 1
        if self.result.proposals:
            self.result.changes |= proposals.changes()

    def find_what_stays(self) -> None:
        for pin in pins.pins(self.store).items:
            if self.has_phrase(pin["text"]) or (not self._phrase and pin.get("date") in self.result.days):
                self.result.to_decide.append(f"the pin 「{pin['text']}」 (`daymem unpin {pin['id']}`)")
        if not self._phrase:
            return
        for path, text in folder_shelf(self.store).texts().items():
            for line in filter(self.has_phrase, [Path(path).stem, *text.splitlines()]):
                self.result.to_decide.append(f"{self.store.dictionary_dir / 'spaces' / path}: {one_line(line, 80)}")


def _entry_of(conversations: list[Conversation]) -> DayEntry:
    """For a day that has nothing else left."""
    outcomes = [one["outcome"] for one in conversations if one["outcome"]]
    title = max(conversations, key=lambda one: one["weight"])["title"] if conversations else ""
    return DayEntry(title, "\n\n".join(outcomes), [Event(text) for text in outcomes])


def _flatten(value: object) -> str:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return "\0".join(map(_flatten, value)) if isinstance(value, list) else str(value)


def preview(store: Store, target: Target) -> Forgetting:
    """What logs and other devices hold is brought in first, so that it is shown too."""
    require_writer(store)
    with store.lock():
        refresh(store)
        return Planner(store, target).plan()


def forget(store: Store, target: Target) -> Forgetting:
    require_writer(store)
    with store.lock():
        result = Planner(store, target).plan()
        store.commit(result.changes)
        remove_empty_media_folders(store)
        distill_offline(store, Plan())
        publish(store)
    return result
