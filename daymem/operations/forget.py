"""`daymem forget`: work out what would go, let the user see it, remove it in one commit, and check the result."""

import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from daymem.core import files
from daymem.core.config import key_of
from daymem.core.conversations import start_and_end
from daymem.core.day_entry import DayEntry
from daymem.core.days import parse_day
from daymem.core.errors import DaymemError
from daymem.core.git_facts import GIT
from daymem.core.pictures import picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Action, Message, MessageOrAction
from daymem.core.text import one_line
from daymem.core.visible_text import as_seen, readings
from daymem.dictionary.entry_files import JOURNAL, folder_entry_files
from daymem.dictionary.journal import read_journal
from daymem.distill.progress import Plan
from daymem.operations.memory import require_writer
from daymem.operations.publish import catch_up_with_sites, publish
from daymem.operations.run import distill_offline, refresh
from daymem.operations.verify_forgotten import Leftovers, verify_forgotten
from daymem.site.conversations import whole_session_id
from daymem.store import pins
from daymem.store.apply_tombstones import DayRecord, entry_texts
from daymem.store.conversations import stored_sessions
from daymem.store.erase import Erasure, read_record
from daymem.store.folder import SUFFIXES, Store
from daymem.store.published import read_published
from daymem.store.tombstones import Tombstones, title_mark, writing_mark
from daymem.sync.catch_up import is_own_site

KINDS = ("match", "day", "session", "message")
SHOWN_LINES = 20
REACH = {
    "match": "Any earlier message with this text is kept out, and goes from every store that joins or is merged.",
    "session": "All of this session so far is kept out, and goes from every store that joins or is merged.",
    "day": "What this store's logs hold of the day is kept out. Other devices keep what is not listed here.",
}
BEYOND_REACH = (
    "Beyond daymem's reach: the source log, notes and files from `export` and `share`, the sync tool's history, "
    "backups, what a model has received, and devices that have not yet run daymem. Delete it there too."
)


class Target(NamedTuple):
    kind: str
    value: str


class Edit(NamedTuple):
    """The person's own words on a day that is affected."""

    day: str
    before: str
    after: str


class PreviewOutdated(DaymemError):
    pass


class Forgetting:
    """Making it changes nothing."""

    def __init__(self, store: Store, target: Target) -> None:
        value = str(parse_day(target.value)) if target.kind == "day" else target.value.strip()
        if target.kind not in KINDS or not as_seen(value):
            raise DaymemError("Say what to forget: a text, a day, a session or a message.")
        if target.kind == "session":
            value = whole_session_id(value, stored_sessions(store))
        self.store, self.kind, self.value = store, target.kind, value
        self._phrase = as_seen(value) if self.kind == "match" else ""
        self.erasure = Erasure(store, self._tombstones(), is_shown=True)
        self.messages = [one for one in self.erasure.going if isinstance(one, Message)]
        self.actions = [one for one in self.erasure.going if isinstance(one, Action)]
        self.to_decide = self._what_stays()

    @property
    def is_possible(self) -> bool:
        """What matches nothing here may yet arrive from a device or an export, unless it is one message."""
        return self.kind != "message" or bool(self.erasure.going)

    @property
    def removes_something(self) -> bool:
        return bool(self.erasure.changes)

    @property
    def token(self) -> str:
        """Stands for what was shown."""
        erasure = self.erasure
        return files.digest([one.id for one in erasure.going], erasure.proposals, sorted(erasure.days), self.edits)

    @property
    def pictures(self) -> int:
        return len({name for message in self.messages for name in message.images})

    @property
    def edits(self) -> list[Edit]:
        pairs = self.erasure.edits.items()
        return [Edit(day, _in_one_line(before), _in_one_line(after)) for day, (before, after) in pairs]

    def has_phrase(self, text: str) -> bool:
        return bool(self._phrase) and self._phrase in readings(text)

    def _is_meant(self, one: MessageOrAction) -> bool:
        named = {"day": one.day, "session": one.session, "message": one.id}.get(self.kind)
        came_out_of_it = self.kind == "session" and one.source == GIT and session_key(self.value) in one.continues
        return named == self.value or came_out_of_it or self.has_phrase(one.text)

    def _tombstones(self) -> Tombstones:
        """What is here is marked one by one, whatever its date. The rest reaches up to now."""
        new, begun, now = Tombstones(), set(), time.time()
        for day in self.store.day_stamps(*SUFFIXES):
            record = read_record(self.store, day, new)
            captioned = {key for key, caption in record.captions.items() if self.has_phrase(caption.text)}
            going: list[MessageOrAction] = list(filter(self._is_meant, record.log.actions))
            for message in record.log.messages + record.log.hidden:
                is_going = self._is_meant(message) or any(picture_id(name) in captioned for name in message.images)
                # A session's title is made from its first message.
                is_titled = is_going and (message.session not in begun or message.title in message.text)
                if message.title and (is_titled or self.has_phrase(message.title)):
                    new.titles.add(title_mark(message))
                going += [message] if is_going else []
                begun.add(message.session)
            new.add_items(going)
            if self.kind == "day" and day == self.value:
                _mark_writings(new, record)
        if self.kind == "match":
            new.add_phrase(self.value, now)
        elif self.kind == "session":
            new.sessions.append({"hash": files.digest(self.value), "until": now})
        elif self.kind == "day":
            start = self.store.settings.clock.start_of(parse_day(self.value))
            end = (start + timedelta(1)).timestamp() - 1e-3
            new.spans.append({"from": start.timestamp(), "until": min(now, end)})
        return new

    def _what_stays(self) -> list[str]:
        """What the person has confirmed or written elsewhere."""
        store, stays = self.store, []
        for pin in pins.pins(store).items:
            has_phrase = self.has_phrase(pin["text"]) or self.has_phrase(pins.project_of(pin))
            if has_phrase or (not self._phrase and pin.get("date") in self.erasure.days):
                stays.append(f"「{pin['text']}」 (`daymem unpin {pin['id']}`)")
        for name in ("exclude", "project_names"):  # the site has them too
            holding = filter(self.has_phrase, getattr(store.settings, name))
            stays += [f"「{item}」 in the setting {key_of(name)}" for item in holding]
        entry_files, folder = folder_entry_files(store), store.dictionary_dir / "spaces"
        if self.kind == "day":
            day = parse_day(self.value)
            notes = [one.text for one in read_journal(entry_files, day, day) if one.first == one.last]
            stays += [f"{folder / JOURNAL / f'{day.year}.md'} ({day}): {one_line(text, 80)}" for text in notes]
        for path, text in entry_files.texts().items() if self._phrase else ():
            lines = list(filter(self.has_phrase, [Path(path).stem, *text.splitlines()]))
            stays += [f"{folder / path}: {one_line(line, 80)}" for line in lines or filter(self.has_phrase, [text])]
        return stays

    def describe(self) -> list[str]:
        counts = f"{len(self.messages)} message(s), {self.pictures} picture(s) and {self.erasure.proposals} proposal(s)"
        lines = [f"{counts} will go.", *_listed(self.messages)]
        if self.actions:
            lines += [f"So will {len(self.actions)} action(s).", *_listed(self.actions)]
        if self.erasure.days:
            lines.append(f"Distilled again, or removed if nothing is left: {', '.join(sorted(self.erasure.days))}")
        if self.kind in REACH:
            lines.append(REACH[self.kind])
        for day, before, after in self.edits:
            if after != before:
                lines.append(f"Your edit of {day} will be {'cut' if after else 'lost'}: {before}")
            if after:
                lines.append(f"Stays, for you to decide: your edit of {day}: {after}")
        return lines + [f"Stays, for you to decide: {item}" for item in self.to_decide]


class Forgotten(NamedTuple):
    plan: Forgetting
    leftovers: Leftovers

    @property
    def caveat(self) -> str:
        """Why it is not simply done."""
        if self.leftovers.unreadable:
            return "Forgotten, as far as it could be checked."
        if self.plan.to_decide:
            return "Forgotten, apart from the pins and notes that stay for you to decide."
        if not self.plan.removes_something:
            return "Nothing here matched, so nothing was removed. Check the spelling."
        return ""


def _mark_writings(new: Tombstones, record: DayRecord) -> None:
    """By these, another store knows its copy of what was written about a day from its own talk of that day."""
    if entry := record.entry:
        texts = [entry.title, entry.summary, *(event.text for event in entry.events)]
        new.writings |= {writing_mark(record.log.day, text) for text in texts if text}
    for one in record.conversations:
        new.add_part(one["session"], *start_and_end(one))


def _in_one_line(entry: DayEntry | None) -> str:
    return " | ".join(filter(None, entry_texts(entry)))


def _listed(going: Sequence[MessageOrAction]) -> list[str]:
    lines = []
    for one in going[:SHOWN_LINES]:
        label = one.role if isinstance(one, Message) else one.kind
        lines.append(f"  {one.time:%Y-%m-%d %H:%M} {label}: {one_line(one.text, 80)}")
    if len(going) > SHOWN_LINES:
        lines.append(f"  … and {len(going) - SHOWN_LINES} more")
    return lines


def preview(store: Store, target: Target) -> Forgetting:
    """What logs and other devices hold is brought in first, so that it is shown too."""
    require_writer(store)
    with store.lock():
        refresh(store)
        return Forgetting(store, target)


def forget(store: Store, target: Target, previewed: str | None = None) -> Forgotten:
    """`previewed` is the token of what the person agreed to. Every site that this store still writes is built again."""
    require_writer(store)
    with store.lock():
        catch_up_with_sites(store, store.site)
        forgetting = Forgetting(store, target) if previewed is None else preview(store, target)
        if previewed not in (None, forgetting.token):
            raise PreviewOutdated("Nothing was forgotten: what would go has changed since it was shown. Look again.")
        forgetting.erasure.carry_out()
        distill_offline(store, Plan())
        others = [Path(one) for one in read_published(store).sites if is_own_site(store, Path(one))]
        sites = list(dict.fromkeys([store.site, *others]))
        for site in sites:
            publish(store, site)
        if forgetting.kind != "match":
            return Forgotten(forgetting, verify_forgotten(store, [], None, forgetting.erasure.days))
        return Forgotten(forgetting, verify_forgotten(store, sites, forgetting.has_phrase))
