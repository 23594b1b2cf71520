"""What only the user does: pin, unpin, accept, ignore, caption. Each is published before it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from daymem.core.changes import CreateSpace, ProposePin, SetCaption
from daymem.core.errors import DaymemError
from daymem.diary.reading import find_day, find_picture
from daymem.dictionary.changes import apply_to_entry_files
from daymem.dictionary.document import Document, Fact
from daymem.dictionary.duplicates import repeats
from daymem.dictionary.editing import editing
from daymem.dictionary.entry_files import folder_entry_files, same_name
from daymem.dictionary.journal import has_expired
from daymem.dictionary.rendering import core_lines, cost
from daymem.dictionary.saving import core_facts, save_core, typed_fact
from daymem.operations.change import make_change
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


def pin(store: Store, text: str, project: str = "") -> str:
    today = store.today().isoformat()
    if store.joined and not project:
        proposal = ProposePin(date=today, text=pins.checked_text(text), reason="Pinned on another device.")
        make_change(open_memory(store), proposal)
        return "Sent to the writer as a proposal. Once it has run, confirm it there with `daymem proposals`."
    with published(store):
        pinned = pins.pins(store)
        name = project and open_memory(store, for_person=True).diary.index().find_project(project)
        added = pins.add_pin(store, pinned, store.clean(text), today, name)
        store.commit(pinned.changes())
    return f"Pinned ({added['id']}): {added['text']}"


def unpin(store: Store, which: str) -> pins.Pin:
    """By id, or by the pin's text."""
    with published(store):
        pinned = pins.pins(store)
        in_a_project = (pin for pin in pinned.items if pins.text_id(pin["text"]) == pins.text_id(which))
        found = pinned.get(which) or pinned.with_text(which) or next(in_a_project, None)
        if not found:
            raise DaymemError(f"No pin has the id or text {which!r}. `daymem pins` lists them.")
        pinned.remove(found)
        store.commit(pinned.changes())
    return found


def _proposal(proposals: pins.Records[pins.Proposal], identity: str) -> pins.Proposal:
    if found := proposals.get(identity.strip()):
        return found
    raise DaymemError(f"There is no proposal {identity!r}. `daymem proposals` lists them.")


class Accepted(NamedTuple):
    answer: str
    but: str = ""  # what the person may not expect


def accept(store: Store, identity: str, edited: str | None = None) -> Accepted:
    """What cannot be saved raises an error, and goes on waiting."""
    with published(store):
        proposals = pins.proposals(store)
        proposal = _proposal(proposals, identity)
        proposal["text"] = pins.checked_text(store.clean(proposal["text"] if edited is None else edited))
        proposal["status"] = "accepted"
        if pins.kind_of(proposal) == "pin":
            pinned = pins.pins(store)
            pins.add_pin(store, pinned, proposal["text"], str(proposal.get("date", "")), pins.project_of(proposal))
            store.commit(pinned.changes() | proposals.changes())
            return Accepted(f"Pinned: {proposal['text']}")
        answer = (_accept_core if pins.kind_of(proposal) == "core" else _accept_space)(store, proposal)
        store.commit(proposals.changes())
        return answer


def _accept_core(store: Store, proposal: pins.Proposal) -> Accepted:
    entry_files, today, text = folder_entry_files(store), store.today(), proposal["text"]
    space = entry_files.space(named) if (named := proposal["action"].get("space")) else None
    before = core_facts(entry_files, space)
    outcome, fact = save_core(entry_files, space, [text], today), typed_fact(text, sections=False)
    held = core_facts(entry_files, space)
    if not any(one.text == fact.text for one in held):
        others = held + (core_facts(entry_files, None) if space else [])
        clash = next((one for one in others if repeats(one.text, fact.text) or one.slot == fact.slot != ""), fact)
        raise DaymemError(f"Not saved: core memory has 「{clash.text}」. Change that, or ignore this proposal.")
    limit, but = store.settings.core_limit, ""
    lines, _ = core_lines(held, limit, today)
    if space not in (None, entry_files.default_space):
        but = f"Saved, but only the default space's core is in the prompt. This is recalled with 「{space}」."
    elif any(one.text == fact.text and has_expired(one, today) for one in held):
        but = "Saved, but its @until has passed, so it will not reach the prompt."
    elif f"· {fact.text}" not in lines:
        but = f"Saved, but it will not reach the prompt: coreLimit ({limit}) is used up. Delete a fact, or raise it."
    elif ended := [one for one in before if one.text != fact.text and one.to_line() not in map(Fact.to_line, held)]:
        but = f"Saved, in place of 「{ended[0].text}」."
    return Accepted(f"{outcome}\nCore memory uses {sum(map(cost, held))} of {limit} characters.", but)


def _accept_space(store: Store, proposal: pins.Proposal) -> Accepted:
    entry_files, text, details = folder_entry_files(store), proposal["text"], proposal["action"]
    if same_name(text, entry_files.spaces()):
        return Accepted(f"The space 「{text}」 is there already.")
    about, aliases = details.get("description", ""), details.get("aliases", [])
    change = CreateSpace(date=store.today().isoformat(), space=text, description=about, aliases=aliases)
    return Accepted(apply_to_entry_files(entry_files, change, store.settings.core_limit))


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
    return make_change(memory, SetCaption(date=day, picture=found, text=text, by="user"))


@contextmanager
def editing_entry(store: Store, space: str | None, entry: str) -> Iterator[Document]:
    with published(store), editing(folder_entry_files(store), space, entry, store.today()) as document:
        yield document
