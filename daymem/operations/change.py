"""Carries out a change, such as a saved fact or a caption: on the writer, or by sending it there."""

import msgspec

from daymem.core.changes import (
    Change,
    CloseTask,
    CreateSpace,
    ProposePin,
    SaveCore,
    SaveEntry,
    SetCaption,
    WriteJournal,
)
from daymem.core.closings import Closing
from daymem.core.days import is_day
from daymem.core.errors import DaymemError, Phrase
from daymem.core.redact import redact_all
from daymem.core.shapes import Caption
from daymem.dictionary.changes import apply_to_entry_files
from daymem.dictionary.entry_files import folder_entry_files
from daymem.dictionary.saving import check_facts, check_new_space
from daymem.operations.memory import JoinedDevice, Memory, Writer
from daymem.operations.publish import publish, refresh_prompt
from daymem.store import pins
from daymem.store.captions import picture_ids, set_caption
from daymem.store.closed import adopt_closings
from daymem.store.folder import Store
from daymem.store.messages import read_day

TO_CONFIRM = (
    "It has no effect until the user confirms it: in DSH under Settings → 日记忆, on the page of `daymem serve`, "
    "or with `daymem proposals`. Tell the user so."
)
SENT = Phrase("It is on its way to the device that writes the diary.")
SETTLED = {
    "accepted": "The user has confirmed this already.",
    "ignored": "The user has declined this before. Do not propose it again.",
}


def make_change(memory: Memory, change: Change) -> str:
    """Carry out a change as far as this device can. Returns what to tell the caller."""
    if isinstance(memory, Writer):
        return _change_here(memory, _redacted(memory.store, change))
    if isinstance(memory, JoinedDevice):
        return _send_to_writer(memory, _redacted(memory.store, change))
    problem = Phrase('This device only reads the diary. To write too, the user runs `daymem join "{}"`.', memory.site)
    raise DaymemError(problem)


def _change_here(memory: Writer, change: Change) -> str:
    store = memory.store
    _check_change(change, is_proposal=store.settings.confirm_core)
    answer = apply_change(store, change)
    if isinstance(change, SetCaption | CloseTask):
        publish(store, memory.site)
    elif isinstance(change, SaveCore | CreateSpace):  # the dictionary is read in place, so it needs no build
        refresh_prompt(store)
    return answer


def _send_to_writer(memory: JoinedDevice, change: Change) -> str:
    from daymem.sync.device import send_change

    _check_change(change, is_proposal=True)
    if isinstance(change, SaveEntry | WriteJournal):  # these need nobody's confirmation
        answer = f"{apply_to_entry_files(memory.entry_files, change, memory.core_limit)} {SENT}"
    elif isinstance(change, SetCaption | CloseTask):
        answer = SENT
    else:
        answer = f"{SENT} {TO_CONFIRM}"
    send_change(memory.store, change)
    return answer


def _redacted(store: Store, change: Change) -> Change:
    """Return the change without its secrets."""
    if not store.settings.redact_secrets:
        return change
    return type(change)(**redact_all(msgspec.structs.asdict(change)))


def _check_change(change: Change, is_proposal: bool) -> None:
    """Refuse now, while the agent can still mend it, what would be dropped on being merged or accepted."""
    if isinstance(change, SaveEntry | SaveCore):
        check_facts(change.facts, sections=isinstance(change, SaveEntry))
    if isinstance(change, SaveCore) and is_proposal:
        for fact in change.facts:
            pins.checked_text(fact)


def apply_change(store: Store, change: Change, synced: bool = False) -> str:
    """Write a change to the store, and return what to tell the agent.

    A `synced` change comes from another device, and never reaches the prompt unconfirmed.
    """
    if not is_day(change.date):
        raise DaymemError(f"{change.date!r} is not a date.")
    needs_confirming = synced or store.settings.confirm_core
    match change:
        case ProposePin():
            return _answer(pins.propose_pin(store, change.text, change.reason, change.date))
        case SetCaption():
            return _set_caption(store, change)
        case CloseTask():
            adopt_closings(store, dict.fromkeys(change.ids, Closing(until=change.until, at=change.at)))
            return ""
        case SaveCore() if needs_confirming:
            return _propose_core(store, change)
        case CreateSpace() if needs_confirming:
            name = check_new_space(folder_entry_files(store), change.space, change.description)
            return _answer(pins.propose_space(store, name, change.description, change.aliases, change.date))
        case _:
            return apply_to_entry_files(folder_entry_files(store), change, store.settings.core_limit, once=synced)


def merge_devices(store: Store) -> int:
    """Take in what joined devices have sent. Returns how many messages were new."""
    from daymem.sync import writer

    def apply(change: Change) -> None:
        apply_change(store, _redacted(store, change), synced=True)

    return writer.merge_devices(store, apply)


def _set_caption(store: Store, change: SetCaption) -> str:
    if change.picture not in picture_ids(read_day(store, change.date).messages):
        raise DaymemError(Phrase("{} has no such picture in the store.", change.date))
    if set_caption(store, change.date, change.picture, Caption(change.text, change.by)):
        return "The caption is saved."
    return "The user wrote this picture's caption, so it stays."


def _propose_core(store: Store, change: SaveCore) -> str:
    space = folder_entry_files(store).space(change.space) if change.space else None
    proposed = [pins.propose_core_fact(store, fact, space, change.date) for fact in change.facts]
    return "\n".join(f"「{proposal['text']}」: {_answer(proposal)}" for proposal in proposed)


def _answer(proposal: pins.Proposal) -> str:
    return SETTLED.get(proposal.get("status", ""), f"Proposed as {proposal['id']}. {TO_CONFIRM}")
