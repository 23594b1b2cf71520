"""A device that has joined a diary. It writes only `devices/<its id>/`, and clears that as the writer merges."""

import json
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from daymem.core import files
from daymem.core.changes import Change, SaveEntry, WriteJournal
from daymem.core.conversations import accounts_for
from daymem.core.errors import BadInput, DaymemError
from daymem.core.exclusion import Exclusion
from daymem.core.patterns import regex
from daymem.core.pictures import outgoing_copy, picture_id
from daymem.core.private import Rule
from daymem.core.project_names import name_in_table
from daymem.core.shapes import Action, ActionRecord, Json, Line, Message, MessageOrAction
from daymem.site import paths
from daymem.site.builds import BuildCheck
from daymem.site.conversations import named_folders
from daymem.site.day import UnmergedDay, publish_action, publish_message
from daymem.site.folder import SiteFolder
from daymem.site.index import SiteIndex, Unmerged
from daymem.site.index_files import open_index
from daymem.site.shapes import PublishedPicture
from daymem.site.writer import known_writer
from daymem.store.apply_tombstones import texts_in
from daymem.store.arrivals import knows_more
from daymem.store.cache import Step
from daymem.store.erase import adopt_tombstones
from daymem.store.folder import Store
from daymem.store.messages import FOLDERS_WITH_HIDDEN, DayLog, read_day, stored_line
from daymem.store.outbox import add_change, drop_change, keep_change, read_changes, sent_at, waiting_changes
from daymem.store.private import PRIVATE_FILE, adopt_rules, read_rules
from daymem.store.published import home_of, read_published
from daymem.store.tombstones import TOMBSTONES_FILE, Tombstones, read_tombstones
from daymem.sync.diary_settings import settings_in_site

QUOTED_DAYS = 3  # of the latest, the prompt text may quote a summary
DAY_FILE = regex(r"(?:messages|actions|hidden)/(\d{4}-\d\d-\d\d)\.jsonl")
# The days of which the writer has everything. The inputs are the stamps of the day's files here and in the site.
MERGED_DAYS = Step("merged days", bool, holds="hashes")


def own_folder(store: Store) -> Path:
    return store.site / paths.device_folder(store.identity.id)


def join(store: Store, site: Path) -> None:
    """A copy of the writer's store becomes a store of its own."""
    clock = open_index(site).clock
    with store.lock():
        identity = store.identity._replace(joined=True)
        if (writer := known_writer(site)) and writer.store == identity.id:
            home = read_published(store).home
            if home == home_of(store) or (not home and writer.host == socket.gethostname()):
                raise DaymemError(f"This store is the writer of {site}; it has no need to join.")
            identity = identity._replace(id=os.urandom(6).hex())
        store.configure(site_dir=str(site.absolute()))
        store.set_clock(clock)
        store.identify(identity)


def follow_writer(store: Store) -> None:
    """Take over the writer's clock, private rules and redaction, and forget what it has forgotten."""
    index = open_index(store.site)
    files.make_private(store.site)  # a sync tool made this copy of it
    store.set_clock(index.clock)
    adopt_rules(store, index.settings.get("private", ()))
    if news := index.read_sync_news():
        if settings_in_site(news.get("settings")).redact_secrets and not store.settings.redact_secrets:
            store.configure(redact_secrets=None)
        adopt_tombstones(store, Tombstones.from_json(news["forgotten"], store.site / paths.SYNC))


def send(store: Store) -> int:
    """Make this device's folder hold what the writer has not merged. Returns how many messages that is.

    A message that the site lacks may have been forgotten. So a day is compared only with a file of the same build as
    the tombstones; until there is one, what was sent of it stays as it is.
    """
    folder, index = own_folder(store), open_index(store.site)
    check, news = BuildCheck(index), index.read_sync_news()
    is_one_build = news is not None and check.index_fits() and check.file_fits(paths.SYNC)
    merged, closed = (set(news["merged"]), set(news.get("closed", ()))) if news else (set(), set())
    excluded = settings_in_site(news.get("settings") if news else None).exclude
    sent, exclusion = {log.day: log for log in read_sent(folder)}, Exclusion(excluded)
    wanted: set[str] = set()
    count = 0
    with store.lock(), MERGED_DAYS.open(store.root) as merged_days:
        for day, stamp in store.day_stamps(*FOLDERS_WITH_HIDDEN).items():
            both_stamps = stamp + files.stamp(store.site / paths.day_file(day)) + files.digest(excluded, length=6)
            if merged_days.get(day, both_stamps) and day not in sent:
                continue
            can_compare = is_one_build and check.day_fits(day)
            waiting = _unmerged(store, day, merged, day in closed).only(lambda one: not exclusion.covers(one))
            count += len(waiting.messages)
            if not can_compare:
                waiting = _already_sent(store, sent.get(day, DayLog(day)))
            elif not waiting.everything:
                merged_days.put(day, both_stamps, True)
            wanted |= _write_day(store, folder, waiting)
    for name in files.stamp_tree(folder):
        is_ours = DAY_FILE.fullmatch(name) or name.startswith("media/") or name.endswith(files.TEMPORARY_SUFFIX)
        if is_ours and name not in wanted:
            files.remove(folder / name)
    send_changes(store)
    send_rules(store, index.settings.get("private", []))
    _send_or_clear(folder / TOMBSTONES_FILE, unheard_tombstones(store).to_json())
    return count


def _already_sent(store: Store, sent: DayLog) -> DayLog:
    """As far as the store still has it."""
    ids = {one.id for one in sent.everything}
    return read_day(store, sent.day).only(lambda one: one.id in ids)


def send_rules(store: Store, published: list[Rule]) -> None:
    _send_or_clear(own_folder(store) / PRIVATE_FILE, [rule for rule in read_rules(store).all if rule not in published])


def _send_or_clear(path: Path, content: object) -> None:
    if content:
        files.write(path, files.pretty_json(content))
    else:
        files.remove(path)


def unheard_tombstones(store: Store) -> Tombstones:
    """What this device forgot before it joined, or has from a build of which it has lost the rest."""
    news = SiteFolder(store.site).read_sync_news()
    theirs = Tombstones.from_json(news["forgotten"] if news else {}, store.site / paths.SYNC)
    return read_tombstones(store).of_things_said().unknown_to(theirs)


def may_show_forgotten(store: Store, index: SiteIndex) -> bool:
    """Whether what the prompt text is made from may be older than something that this device knows to be forgotten."""
    if not read_tombstones(store).forgets_anything:
        return False
    check = BuildCheck(index)
    is_one_build = check.overviews_fit() and all(map(check.day_fits, list(index.cards)[-QUOTED_DAYS:]))
    return bool(unheard_tombstones(store).to_json()) or not is_one_build


def merged_ids(site: Path) -> set[str]:
    """Changes that the writer has applied, and what it has refused. Merged messages and actions are in their day."""
    news = SiteFolder(site).read_sync_news()
    return set(news["merged"]) if news else set()


def _unmerged(store: Store, day: str, merged: set[str], is_closed: bool) -> DayLog:
    """What the site lacks, has from an older reader, or shows though it is hidden here."""
    published = SiteFolder(store.site).read_day(day)
    readers = {one["id"]: one.get("reader", 1) for one in published["messages"]} if published else {}
    actions = {one["id"]: one for one in published.get("actions", ())} if published else {}
    log = read_day(store, day).only(lambda one: one.id not in merged)
    if is_closed and published:  # the writer keeps only a summary, so it needs only what that lacks
        told = published.get("conversations", [])
        log = log.only(lambda one: one.is_note or not accounts_for(told, one.session, one.time))
        log.messages = log.talk
    log.messages = [one for one in log.messages if readers.get(one.id, 0) < one.reader]
    log.actions = [one for one in log.actions if one.id not in actions or _has_news(one, actions[one.id])]
    log.hidden_actions = []
    log.hidden = [one for one in log.hidden if one.id in readers and readers[one.id] <= one.reader]
    return log


def _has_news(own: Action, published: ActionRecord) -> bool:
    has_failed = published["ok"] and not own.ok
    has_more_origins = not set(own.continues) <= set(published.get("continues", ()))
    return has_failed or has_more_origins or knows_more(own, Action.from_json(published))


def _write_day(store: Store, folder: Path, log: DayLog) -> set[str]:
    """Pictures first, since the writer waits for a message's pictures."""
    media = store.media(log.day)
    for message in log.messages:
        message.images = [name for name in message.images if (media / name).is_file()]
        for name in message.images:
            with suppress(BadInput):  # it is damaged, and the writer waits until it is mended
                files.write(folder / "media" / log.day / name, outgoing_copy((media / name).read_bytes()), folder)
    parts: dict[str, Sequence[MessageOrAction]] = {
        "messages": log.messages,
        "actions": log.actions,
        "hidden": log.hidden,
    }
    contents = {f"{kind}/{log.day}.jsonl": lines for kind, lines in parts.items() if lines}
    for name, lines in contents.items():
        files.write(folder / name, b"".join(stored_line(line) + b"\n" for line in lines), folder)
    return {*contents, *(f"media/{log.day}/{name}" for message in log.messages for name in message.images)}


def send_change(store: Store, change: Change) -> None:
    with store.lock():
        add_change(store, change)
        if (store.site / paths.INDEX).exists():  # or the next run sends it
            send_changes(store)


def send_changes(store: Store) -> None:
    """Each names the one before it, so that the writer applies them in order however they arrive."""
    folder, merged, tombstones = own_folder(store) / "changes", merged_ids(store.site), read_tombstones(store)
    sent = read_changes(folder)
    for identity in sent.keys() - waiting_changes(store).keys():  # an older daymem kept no copy
        keep_change(store, identity, {key: value for key, value in sent[identity].items() if key != "after"})
    before = ""
    for identity, record in waiting_changes(store).items():
        if identity in merged or is_forgotten_change(identity, record, tombstones):
            files.remove(folder / f"{identity}.json")
            drop_change(store, identity)
        else:
            files.write(folder / f"{identity}.json", files.pretty_json(record | {"after": before}), own_folder(store))
            before = identity


def is_forgotten_change(identity: str, record: Json, tombstones: Tombstones) -> bool:
    moment = sent_at(identity)
    texts = texts_in([value for key, value in record.items() if key not in ("kind", "after", "picture", "by")])
    return any(tombstones.holds_phrase(text, moment) for text in texts)


def read_sent(folder: Path) -> list[DayLog]:
    """What a device has sent, by day. A sync tool's conflict copy is passed over."""
    days = {match[1] for match in map(DAY_FILE.fullmatch, files.stamp_tree(folder)) if match}
    return [
        DayLog(
            day,
            messages=_whole_lines(folder / "messages" / f"{day}.jsonl", Message.from_json),
            actions=_whole_lines(folder / "actions" / f"{day}.jsonl", Action.from_json),
            hidden=_whole_lines(folder / "hidden" / f"{day}.jsonl", Message.from_json),
        )
        for day in sorted(days)
    ]


def _whole_lines(path: Path, parse: Callable[[object], Line]) -> list[Line]:
    """Without a line that has only half arrived."""
    found = []
    with suppress(OSError):
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError, RecursionError):
                found.append(parse(json.loads(line)))
    return found


def unmerged_notes(store: Store) -> list[SaveEntry | WriteJournal]:
    """This device's waiting changes to the dictionary. It wrote them itself, so a tool need not wait for pydantic."""
    notes: list[SaveEntry | WriteJournal] = []
    merged = merged_ids(store.site)
    for identity, record in sorted((read_changes(own_folder(store) / "changes") | waiting_changes(store)).items()):
        record.pop("after", None)
        if identity in merged:
            continue
        with suppress(TypeError):
            if record.get("kind") == "entry":
                notes.append(SaveEntry(**record))
            elif record.get("kind") == "journal":
                notes.append(WriteJournal(**record))
    return notes


def unmerged_days(store: Store) -> Unmerged:
    """What waits on this device, as the site would carry it, for its own readers."""
    days, sent = {}, read_sent(own_folder(store))
    table = named_folders(SiteFolder(store.site).read_work()) if sent else []
    refs = {one.project_ref for log in sent for one in log.everything if one.project}
    names = {ref: name_in_table(table, ref) for ref in refs}
    for log in sent:
        media = f"{paths.device_folder(store.identity.id)}/{paths.media(log.day)}"
        messages = [publish_message(message, _pictures_in(media, message), names) for message in log.messages]
        if not log.is_empty:
            days[log.day] = UnmergedDay(messages, [publish_action(action, names) for action in log.actions])
    return days


def _pictures_in(media: str, message: Message) -> list[PublishedPicture]:
    return [PublishedPicture(id=picture_id(name), path=f"{media}/{name}") for name in message.images]
