"""Drops level 3 and the pictures of old days, once they have a summary. Other stores are not affected."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

from daymem.core.errors import DaymemError, Phrase, log
from daymem.store.cache import remove_talk
from daymem.store.captions import picture_names
from daymem.store.conversations import conversation_changes, holds_talk_of, read_conversations
from daymem.store.folder import HIDDEN, Store
from daymem.store.messages import FOLDERS, MESSAGE_FOLDERS, read_day, remove_empty_media_folders, unused_pictures
from daymem.store.private import with_visits
from daymem.store.state import editing_state, load_state
from daymem.store.tombstones import read_tombstones

# A drop is small if it has at most this share or this number of the messages, from at most this many days.
SMALL_SHARE, SMALL_MESSAGES, SMALL_DAYS = 0.25, 4, 31
USUAL_STEP = 14  # days by which the cutoff may move between two runs, as it does over a holiday


class Drop(NamedTuple):
    cutoff: str = ""  # the first day that stays
    days: tuple[str, ...] = ()
    messages: int = 0
    pictures: int = 0
    needs_confirming: bool = False

    def __str__(self) -> str:
        counts = Phrase("{} message(s) and {} picture(s)", f"{self.messages:,}", f"{self.pictures:,}")
        return Phrase("{} of {} day(s), {} to {}", counts, f"{len(self.days):,}", self.days[0], self.days[-1])


def plan_drop(store: Store, spared: Collection[str] = ()) -> Drop:
    """Work out what retention would drop now, apart from the `spared` days."""
    if not store.settings.retention_days or store.joined:
        return Drop()
    stored_days = store.day_stamps(*FOLDERS)
    if not stored_days:
        return Drop()
    # A clock that has jumped ahead must not empty the diary, so age counts from the newest day if that is earlier.
    newest = min(store.today(), date.fromisoformat(max(stored_days)))
    cutoff = str(newest - timedelta(store.settings.retention_days))
    summarised = store.day_stamps("l1")
    days = []
    messages = pictures = 0
    for day in sorted({*stored_days, *store.day_stamps(HIDDEN)}):
        if day >= cutoff or day in spared:
            continue
        day_log = read_day(store, day)
        dropped = day_log.only(lambda item: not item.is_note)
        if dropped.everything and (day in summarised or day_log.is_empty):
            days.append(day)
            messages += len(dropped.messages)
            pictures += len(picture_names(dropped.messages))
    drop = Drop(cutoff, tuple(days), messages, pictures)
    return drop._replace(needs_confirming=not _is_routine(store, cutoff) and not _is_small(store, drop))


def _is_routine(store: Store, cutoff: str) -> bool:
    """Whether the setting was in force at the last drop, and only the usual time has passed since."""
    state = load_state(store)
    if not state.cutoff or store.settings.retention_days < state.retention_days:
        return False
    return (date.fromisoformat(cutoff) - date.fromisoformat(state.cutoff)).days <= USUAL_STEP


def _is_small(store: Store, drop: Drop) -> bool:
    if len(drop.days) > SMALL_DAYS:
        return False
    if drop.messages <= SMALL_MESSAGES:
        return True
    total = sum(len(read_day(store, day).messages) for day in store.day_stamps(*MESSAGE_FOLDERS))
    return drop.messages <= SMALL_SHARE * total


def apply_drop(store: Store, drop: Drop) -> None:
    """Remove the days' messages, actions and pictures. The person's notes stay."""
    with editing_state(store) as state:
        tombstones = read_tombstones(store)
        changes: dict[str, bytes | None] = {}
        for day in drop.days:
            day_log = read_day(store, day)
            kept = day_log.only(lambda item: item.is_note)
            changes |= kept.changes(day_log.in_progress) | unused_pictures(store, day_log, kept)
            conversations = [with_visits(conversation, day_log) for conversation in read_conversations(store, day)]
            if conversations:
                changes |= conversation_changes(day, conversations)
            tombstones.expired.add(day)
        if drop.days:
            remove_talk(store.root, drop.days)
        store.commit(changes | tombstones.changes())
        remove_empty_media_folders(store)
        state.cutoff = drop.cutoff
        state.retention_days = store.settings.retention_days


def reopen_days(store: Store, days: Collection[str]) -> None:
    """Let logs be read into days that retention has closed. Their summaries stay until `restore_reopened_days`."""
    tombstones = read_tombstones(store)
    cutoff = plan_drop(store).cutoff
    for day in days:
        if day not in tombstones.summary_only:
            raise DaymemError(f"Retention has not closed {day}, so there is nothing to reopen.")
        if day < cutoff:
            raise DaymemError(f"The next run would drop {day} again. Raise retentionDays first.")
    tombstones.expired.difference_update(days)
    tombstones.inherited.update(days)
    store.commit(tombstones.changes())


def restore_reopened_days(store: Store, days: Collection[str]) -> None:
    """Make each an ordinary day again, unless its summary tells of talk that no log has brought back."""
    tombstones = read_tombstones(store)
    for day in days:
        conversations = read_conversations(store, day)
        if holds_talk_of(store, day, conversations) and (conversations or read_day(store, day).talk):
            tombstones.inherited.discard(day)
        else:
            log.warning("The logs no longer have all of %s, so its summary stays as it is.", day)
    store.commit(tombstones.changes())
