"""What only the user does: pin, unpin, accept, ignore, caption. Each is published before it returns."""

from collections.abc import Iterator
from contextlib import contextmanager

from daymem.core.changes import CreateSpace, DictionaryChange, ProposePin, SaveCore, SetCaption
from daymem.core.errors import DaymemError
from daymem.diary.reading import find_day, find_picture
from daymem.dictionary.changes import apply_to_shelf
from daymem.dictionary.saving import correct_fact
from daymem.dictionary.shelf import folder_shelf, same_name
from daymem.operations.memory import open_memory, require_writer
from daymem.operations.publish import publish
from daymem.store import pins
from daymem.store.folder import Store


@contextmanager
def published(store: Store) -> Iterator[None]:
    require_writer(store)
    with store.lock():
        yield
        publish(store)


def pin(store: Store, text: str) -> str:
    today = store.today().isoformat()
    if store.joined:
        proposal = ProposePin(date=today, text=pins.checked_text(text), reason="Pinned on another device.")
        return open_memory(store).change(proposal)
    with published(store):
        pinned = pins.pins(store)
        added = pins.add_pin(store, pinned, store.clean(text), today)
        store.commit(pinned.changes())
    return f"Pinned ({added['id']}): {added['text']}"


def unpin(store: Store, which: str) -> str:
    """By id, or by the pin's text."""
    with published(store):
        pinned = pins.pins(store)
        found = pinned.get(which) or pinned.with_text(which)
        if not found:
            raise DaymemError(f"No pin has the id or text {which!r}. `daymem pins` lists them.")
        pinned.remove(found)
        store.commit(pinned.changes())
    return f"Unpinned: {found['text']}"


def _proposal(proposals: pins.Records[pins.Proposal], identity: str) -> pins.Proposal:
    if found := proposals.get(identity.strip()):
        return found
    raise DaymemError(f"There is no proposal {identity!r}. `daymem proposals` lists them.")


def accept(store: Store, identity: str, edited: str | None = None) -> str:
    with published(store):
        proposals = pins.proposals(store)
        proposal = _proposal(proposals, identity)
        proposal["text"] = pins.checked_text(store.clean(edited or proposal["text"]))
        proposal["status"] = "accepted"
        if pins.kind_of(proposal) == "pin":
            pinned = pins.pins(store)
            pins.add_pin(store, pinned, proposal["text"], str(proposal.get("date", "")))
            store.commit(pinned.changes() | proposals.changes())
            return f"Pinned: {proposal['text']}"
        answer = _accept_into_dictionary(store, proposal)
        store.commit(proposals.changes())
        return answer


def _accept_into_dictionary(store: Store, proposal: pins.Proposal) -> str:
    shelf, today = folder_shelf(store), store.today().isoformat()
    text, details = proposal["text"], proposal["action"]
    change: DictionaryChange
    if pins.kind_of(proposal) == "core":
        change = SaveCore(date=today, space=details.get("space"), facts=[text])
    elif same_name(text, shelf.spaces()):
        return f"The space 「{text}」 is there already."
    else:
        change = CreateSpace(
            date=today, space=text, description=details.get("description", ""), aliases=details.get("aliases", [])
        )
    return apply_to_shelf(shelf, change, store.settings.core_limit)


def ignore(store: Store, identity: str) -> str:
    with store.lock():
        proposals = pins.proposals(store)
        proposal = _proposal(proposals, identity)
        if proposal.get("status") == "accepted":
            raise DaymemError("That proposal was accepted. Unpin it, or delete the fact, instead.")
        proposal["status"] = "ignored"
        store.commit(proposals.changes())
    return f"Ignored: {proposal['text']}"


def caption(store: Store, day: str, picture: str, text: str) -> str:
    memory = open_memory(store, for_person=True)
    found = find_picture(find_day(memory.diary.index(), day), picture)
    return memory.change(SetCaption(date=day, picture=found, text=text, by="user"))


def correct(store: Store, space: str | None, entry: str, old: str, new: str) -> None:
    with published(store):
        correct_fact(folder_shelf(store), space, entry, old, store.clean(new), store.today())
