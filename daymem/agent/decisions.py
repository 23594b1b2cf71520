"""What only the user does: pin, unpin, accept, ignore, caption. Each is published before it returns."""

from collections.abc import Iterator
from contextlib import contextmanager

from daymem import pipeline
from daymem.agent.day_tools import find_picture
from daymem.agent.memory import Memory
from daymem.agent.prompt import save_schedule
from daymem.core.errors import DaymemError
from daymem.core.redact import redact
from daymem.core.shapes import Json
from daymem.dictionary.saving import correct_fact
from daymem.dictionary.shelf import same_name
from daymem.store import pins
from daymem.store.folder import Store
from daymem.sync.changes import apply_to_shelf, folder_shelf


@contextmanager
def published(store: Store) -> Iterator[None]:
    pipeline.require_writer(store)
    with store.lock():
        yield
        pipeline.build(store)
        save_schedule(store)


def _clean(store: Store, text: str) -> str:
    return redact(text) if store.settings.redact_secrets else text


def pin(store: Store, text: str) -> str:
    if store.joined:
        return Memory(store).change("pin", text=pins.checked_text(text), reason="Pinned on another device.")
    with published(store):
        pinned = pins.pins(store)
        added = pins.add_pin(store, pinned, _clean(store, text), store.today().isoformat())
        store.commit(pinned.changes())
    return f"Pinned ({added['id']}): {added['text']}"


def unpin(store: Store, which: str) -> str:
    """By id, or by the pin's text."""
    with published(store):
        pinned = pins.pins(store)
        found = pinned.get(which) or next(
            (p for p in pinned.items if pins.text_id(p["text"]) == pins.text_id(which)), None
        )
        if not found:
            raise DaymemError(f"No pin has the id or text {which!r}. `daymem pins` lists them.")
        pinned.remove(found)
        store.commit(pinned.changes())
    return f"Unpinned: {found['text']}"


def _proposal(proposals: pins.Records, identity: str) -> Json:
    if found := proposals.get(identity.strip()):
        return found
    raise DaymemError(f"There is no proposal {identity!r}. `daymem proposals` lists them.")


def accept(store: Store, identity: str, edited: str | None = None) -> str:
    with published(store):
        proposals, pinned = pins.proposals(store), pins.pins(store)
        proposal = _proposal(proposals, identity)
        text, kind = pins.checked_text(_clean(store, edited or proposal["text"])), proposal.get("kind", "pin")
        changes, answer = {}, f"Pinned: {text}"
        if kind == "pin":
            pins.add_pin(store, pinned, text, str(proposal.get("date", "")))
            changes = pinned.changes()
        elif kind == "space" and same_name(text, folder_shelf(store).spaces()):
            answer = f"The space 「{text}」 is there already."
        else:
            change = {"kind": kind, "date": store.today().isoformat(), "space": text, "facts": [text]}
            answer = apply_to_shelf(folder_shelf(store), change | proposal["action"], store.settings.core_limit)
        proposal |= {"status": "accepted", "text": text}
        store.commit(changes | proposals.changes())
    return answer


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
    memory = Memory(store)
    answer = memory.change("caption", date=day, picture=find_picture(memory, day, picture), text=text, by="user")
    memory.publish()
    return answer


def correct(store: Store, space: str | None, entry: str, old: str, new: str) -> None:
    with published(store):
        correct_fact(folder_shelf(store), space, entry, old, _clean(store, new), store.today())
