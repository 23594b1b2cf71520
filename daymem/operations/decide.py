"""What only the user does: pin, unpin, accept, ignore, caption, close a task. Each is published before it returns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from daymem.core.changes import CloseTask, CreateSpace, ProposePin, SetCaption
from daymem.core.errors import DaymemError, Phrase
from daymem.diary.reading import find_day, find_picture
from daymem.diary.reports import read_tasks, read_work
from daymem.dictionary.document import Document, Fact
from daymem.dictionary.editing import apply_to_entry_files, editing
from daymem.dictionary.entry_files import folder_entry_files, same_name
from daymem.dictionary.journal import has_expired
from daymem.dictionary.rendering import core_lines, cost
from daymem.dictionary.saving import core_facts, find_in_core, save_core, typed_fact
from daymem.operations.change import SENT, make_change
from daymem.operations.memory import open_memory, require_writer
from daymem.operations.publish import publish
from daymem.site.report_items import ID_SEPARATOR
from daymem.site.task_lines import whole_line
from daymem.site.tasks import Task
from daymem.store import pins
from daymem.store.folder import Store

SHORTEST_START = 4  # characters of an id that may stand for it


@contextmanager
def published(store: Store) -> Iterator[None]:
    """Hold the writer's lock for a change, and then build the site."""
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
        if project:
            project = open_memory(store, for_person=True).diary.index().find_project(project)
        added = pins.add_pin(store, pinned, store.clean(text), today, project)
        store.commit(pinned.changes())
    return f"Pinned ({added['id']}): {added['text']}"


def unpin(store: Store, which: str) -> pins.Pin:
    with published(store):
        pinned = pins.pins(store)
        in_a_project = (pin for pin in pinned.items if pins.text_id(pin["text"]) == pins.text_id(which))
        chosen = pinned.get(which) or pinned.with_text(which) or next(in_a_project, None)
        if not chosen:
            raise DaymemError(Phrase("No pin has the id or text {}. `daymem pins` lists them.", repr(which)))
        pinned.remove(chosen)
        store.commit(pinned.changes())
    return chosen


def _proposal(proposals: pins.Records[pins.Proposal], identity: str) -> pins.Proposal:
    if proposal := proposals.get(identity.strip()):
        return proposal
    raise DaymemError(Phrase("There is no proposal {}. `daymem proposals` lists them.", repr(identity)))


class Accepted(NamedTuple):
    answer: str
    but: str = ""  # a caveat, if the result is not what the person may expect


def accept(store: Store, identity: str, edited: str | None = None) -> Accepted:
    """Accept a proposal, perhaps with an `edited` text. One that cannot be saved raises, and keeps waiting."""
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
        save = _accept_core if pins.kind_of(proposal) == "core" else _accept_space
        answer = save(store, proposal)
        store.commit(proposals.changes())
        return answer


def _accept_core(store: Store, proposal: pins.Proposal) -> Accepted:
    entry_files = folder_entry_files(store)
    space = entry_files.space(name) if (name := proposal["action"].get("space")) else None
    before = core_facts(entry_files, space)
    outcome = save_core(entry_files, space, [proposal["text"]], store.today())
    after = core_facts(entry_files, space)
    fact = typed_fact(proposal["text"], sections=False)
    if not any(saved.text == fact.text for saved in after):
        clash = find_in_core(fact, after + core_facts(entry_files, None)) or fact
        problem = Phrase("Not saved: core memory has 「{}」. Change that, or ignore this proposal.", clash.text)
        raise DaymemError(problem)
    answer = f"{outcome}\nCore memory uses {sum(map(cost, after))} of {store.settings.core_limit} characters."
    if space not in (None, entry_files.default_space):
        but = Phrase("Saved, but only the default space's core is in the prompt. This is recalled with 「{}」.", space)
        return Accepted(answer, but)
    return Accepted(answer, _core_caveat(store, fact.text, before, after))


def _core_caveat(store: Store, text: str, before: list[Fact], after: list[Fact]) -> str:
    """Say why a saved core fact will not reach the prompt, or which fact it has replaced."""
    limit = store.settings.core_limit
    if any(fact.text == text and has_expired(fact, store.today()) for fact in after):
        return Phrase("Saved, but its @until has passed, so it will not reach the prompt.")
    lines, _ = core_lines(after, limit, store.today())
    if f"· {text}" not in lines:
        return Phrase(
            "Saved, but it will not reach the prompt: coreLimit ({}) is used up. Delete a fact, or raise it.", limit
        )
    for fact in before:
        if fact.text != text and fact.to_line() not in map(Fact.to_line, after):
            return Phrase("Saved, in place of 「{}」.", fact.text)
    return ""


def _accept_space(store: Store, proposal: pins.Proposal) -> Accepted:
    entry_files = folder_entry_files(store)
    name = proposal["text"]
    if same_name(name, entry_files.spaces()):
        return Accepted(f"The space 「{name}」 is there already.")
    description = proposal["action"].get("description", "")
    aliases = proposal["action"].get("aliases", [])
    change = CreateSpace(date=store.today().isoformat(), space=name, description=description, aliases=aliases)
    return Accepted(apply_to_entry_files(entry_files, change, store.settings.core_limit))


def ignore(store: Store, identity: str) -> str:
    with store.lock():
        proposals = pins.proposals(store)
        proposal = _proposal(proposals, identity)
        if proposal.get("status") == "accepted":
            raise DaymemError(Phrase("That proposal was accepted. Unpin it, or delete the fact, instead."))
        proposal["status"] = "ignored"
        store.commit(proposals.changes())
    return f"Ignored: {proposal['text']}"


def caption(store: Store, day: str, picture: str, text: str) -> str:
    memory = open_memory(store, for_person=True)
    picture_id = find_picture(find_day(memory.diary.index(), day), picture)
    return make_change(memory, SetCaption(date=day, picture=picture_id, text=text, by="user"))


@contextmanager
def editing_entry(store: Store, space: str | None, entry: str) -> Iterator[Document]:
    with published(store), editing(folder_entry_files(store), space, entry, store.today()) as document:
        yield document


def close_task(store: Store, typed: str, undo: bool, for_person: bool) -> list[str]:
    """Close or reopen the tasks that `typed` names by ids, a branch or a ticket. Returns the lines to print."""
    memory = open_memory(store, for_person=for_person)
    index = memory.diary.index()
    tasks = read_tasks(index)
    closings = read_work(index).get("closed", {})
    chosen = [_find_task(tasks, name.strip()) for name in typed.split(ID_SEPARATOR)]
    for task in chosen:
        if undo and not task.is_closed(closings) and not store.joined:
            raise DaymemError(Phrase("That task is not closed: {}", whole_line(task).name))
        if not undo and not task.is_unfinished:
            raise DaymemError(Phrase("That task is not in progress: {}", whole_line(task).name))
    today = str(memory.today)
    lines = []
    for task in chosen:
        if undo:
            ids = [identity for identity in task.ids if identity in closings] or task.ids[:1]
            make_change(memory, CloseTask(date=today, ids=ids, until=0, at=time.time()))
            lines.append(f"Open again: {whole_line(task).name}")
        else:
            make_change(memory, CloseTask(date=today, ids=task.ids[:1], until=task.last_moment, at=time.time()))
            lines.append(f"Closed: {whole_line(task).name}")
    if store.joined:
        lines.append(SENT)
    return lines


def _find_task(tasks: list[Task], typed: str) -> Task:
    wanted = typed.casefold()
    matches = []
    if len(wanted) >= SHORTEST_START:
        matches = [task for task in tasks if any(identity.startswith(wanted) for identity in task.ids)]
    if not matches:
        unfinished = (whole_line(task) for task in tasks if task.is_unfinished)
        matches = [line.task for line in unfinished if wanted in map(str.casefold, line.branches + line.tickets)]
    if not matches:
        raise DaymemError(Phrase("There is no task {}. `daymem close` lists those in progress.", repr(typed[:60])))
    if len(matches) > 1:
        raise DaymemError(f"{typed[:60]!r} may be {' or '.join(task.ids[0] for task in matches[:5])}. Say which.")
    return matches[0]
