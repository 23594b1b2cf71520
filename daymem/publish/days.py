"""Takes a day from the store into the site. What cannot be read is added to `problems` and left out."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from daymem.core.day_entry import ENTRY_FIELDS, DayEntry
from daymem.core.errors import BadInput
from daymem.core.pictures import picture_id
from daymem.core.private import PrivateRules, session_key
from daymem.core.project_names import ShownNames
from daymem.core.shapes import Caption
from daymem.publish.output import put_twins
from daymem.publish.pictures import publish_picture
from daymem.site import paths
from daymem.site.builds import content_hash
from daymem.site.day import day_parts, number_pages, publish_action, publish_conversations, publish_day, publish_message
from daymem.site.folder import site_json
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
    """Return the day in the site's shape, and put its pictures into the site. None if it has nothing to show."""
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


def write_day(site: Path, day: PublishedDay) -> tuple[list[str], str]:
    """Write a day's data. Returns the names of its files, and the hash of the main one."""
    rest, parts = day_parts(day)
    written, hashes = [], []
    for part in parts:
        data = site_json(part)
        hashes.append(content_hash(data))
        written += put_twins(site, paths.day_part(day["date"], hashes[-1]), data)
    data = site_json(rest | {"parts": hashes} if parts else rest)
    return written + put_twins(site, paths.day_file(day["date"]), data), content_hash(data)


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
    """The day's entry or, if level 1 is broken, its summary alone."""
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
