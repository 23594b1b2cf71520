"""Reads a day from the store, for the site. What cannot be read is added to `problems` and left out."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from daymem.core.day_entry import ENTRY_FIELDS, DayEntry
from daymem.core.errors import BadInput
from daymem.core.pictures import picture_id
from daymem.core.private import PrivateRules, session_key
from daymem.core.project_names import ShownNames
from daymem.core.shapes import Caption
from daymem.publish.pictures import publish_picture
from daymem.site.day import number_pages, publish_action, publish_conversations, publish_day, publish_message
from daymem.site.shapes import PublishedDay
from daymem.store.apply_tombstones import is_stale_for
from daymem.store.captions import read_captions
from daymem.store.conversations import read_conversations
from daymem.store.entries import read_entry, read_summary
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day
from daymem.store.private import private_sessions


def gather_day(
    store: Store, site: Path, day: str, expired: bool, names: ShownNames, rules: PrivateRules, problems: list[str]
) -> PublishedDay | None:
    """Also puts the day's pictures into the site. None if the day has nothing to show."""
    log = read_day(store, day)
    problems += log.problems
    entry = _readable_entry(store, day, problems)
    captions = _readable_captions(store, day, problems)
    if log.is_empty and entry is None:
        return None
    messages = []
    for message in log.messages:
        pictures = []
        for name in message.images:
            try:
                pictures.append(publish_picture(store.media(day) / name, site, day, captions.get(picture_id(name))))
            except BadInput as error:
                problems.append(str(error))
        messages.append(publish_message(message, pictures, names))
    number_pages(messages)
    actions = [publish_action(action, names) for action in log.actions]
    entry = replace(entry or DayEntry(), in_progress=log.in_progress)
    published = publish_day(day, entry, messages, actions, expired)
    conversations = read_conversations(store, day)
    published["conversations"] = publish_conversations(conversations, names)
    if entry.frozen and (departed := entry.departed - entry.edited_without):
        published["departed"] = sorted(departed)
    if rules:
        _mark_private(published, entry, log, rules, private_sessions(rules, log, conversations))
    return published


def _mark_private(
    published: PublishedDay, entry: DayEntry, log: DayLog, rules: PrivateRules, private: set[str]
) -> None:
    departed = frozenset(key for key in entry.departed if rules.covers_keyed(key, "", ""))
    withheld = entry.withheld(frozenset(map(session_key, private)), departed)
    # Nobody knows what a model's entry was made from once the clock has moved some talk to another day.
    if not published["expired"] and (is_stale_for(entry, log) or (log.is_empty and entry.digest)):
        withheld = ENTRY_FIELDS
    elif private and not entry.title:  # the opening words stand in for it
        withheld = tuple(dict.fromkeys(["title", *withheld]))
    if private:
        published["private"] = sorted(private)
    if withheld:
        published["withheld"] = list(withheld)


def _readable_entry(store: Store, day: str, problems: list[str]) -> DayEntry | None:
    """With a broken level 1, the summary alone."""
    try:
        return read_entry(store, day)
    except BadInput as error:
        problems.append(str(error))
    with suppress(BadInput):
        if summary := read_summary(store, day):
            return DayEntry(summary=summary, by="user")
    return None


def _readable_captions(store: Store, day: str, problems: list[str]) -> dict[str, Caption]:
    try:
        return read_captions(store, day)
    except BadInput as error:
        problems.append(str(error))
        return {}
