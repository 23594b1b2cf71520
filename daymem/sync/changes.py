"""What an agent may change, as plain data: applied at once on the writer, or sent to it from another device."""

from datetime import date

from daymem.core.days import is_day
from daymem.core.errors import DaymemError
from daymem.core.shapes import Json
from daymem.dictionary import saving
from daymem.dictionary.journal import write_journal
from daymem.dictionary.rendering import cost
from daymem.dictionary.shelf import FolderShelf, Shelf
from daymem.store import pins
from daymem.store.captions import set_caption
from daymem.store.folder import Store
from daymem.store.messages import read_day

TO_CONFIRM = (
    "It has no effect until the user confirms it: in DSH under Settings → 日记忆, on the page of `daymem serve`, "
    "or with `daymem proposals`. Tell the user so."
)
SETTLED = {
    "accepted": "The user has confirmed this already.",
    "ignored": "The user has declined this before. Do not propose it again.",
}


def folder_shelf(store: Store) -> FolderShelf:
    return FolderShelf(store.dictionary_dir, store.settings.default_space)


def apply_change(store: Store, change: Json, synced: bool = False) -> str:
    """Returns what to tell the agent. What arrived by sync never reaches the prompt unconfirmed."""
    kind, day = change["kind"], change["date"]
    if not is_day(day):
        raise DaymemError(f"{day!r} is not a date.")
    if kind == "pin":
        return proposal_answer(pins.propose(store, change["text"], change["reason"], day))
    if kind == "caption":
        held = {name.partition(".")[0] for message in read_day(store, day).messages for name in message.images}
        if change["picture"] not in held:
            raise DaymemError(f"{day} has no such picture in the store.")
        written = set_caption(store, day, change["picture"], change["text"], change["by"])
        return "The caption is saved." if written else "The user wrote this picture's caption, so it stays."
    if kind in ("core", "space") and (synced or store.settings.confirm_core):
        return propose_to_dictionary(store, change)
    return apply_to_shelf(folder_shelf(store), change, store.settings.core_limit, once=synced)


def proposal_answer(proposal: Json) -> str:
    return SETTLED.get(proposal.get("status", ""), f"Proposed as {proposal['id']}. {TO_CONFIRM}")


def propose_to_dictionary(store: Store, change: Json) -> str:
    day = change["date"]
    if change["kind"] == "space":
        name = saving.check_new_space(folder_shelf(store), change["space"], change["description"])
        action = {"description": change["description"], "aliases": change["aliases"]}
        return proposal_answer(pins.propose(store, name, change["description"], day, "space", action))
    space = change["space"] and folder_shelf(store).space(change["space"])
    where = f"基本记忆 · {space}" if space else "全局基本记忆"
    proposed = [pins.propose(store, fact, where, day, "core", {"space": space}) for fact in change["facts"]]
    return "\n".join(f"「{proposal['text']}」: {proposal_answer(proposal)}" for proposal in proposed)


def apply_to_shelf(shelf: Shelf, change: Json, core_limit: int, once: bool = False) -> str:
    kind, today = change["kind"], date.fromisoformat(change["date"])
    if kind == "journal":
        days = date.fromisoformat(change["first"]), date.fromisoformat(change["last"])
        section = write_journal(shelf, days, change["text"], once)
        return f"Written in 日记/{section.year}.md under {section.heading} ({section.first} to {section.last})."
    if kind == "space":
        name = saving.create_space(shelf, change["space"], change["description"], change["aliases"], today)
        return f"The space 「{name}」 is made."
    if kind == "core":
        space = change["space"] and shelf.space(change["space"])
        outcome = saving.save_core(shelf, space, change["facts"], today)
        used = sum(map(cost, saving.core_facts(shelf, space)))
        over = " That is over the budget, so some facts will not reach the prompt." if used > core_limit else ""
        return f"{outcome}\nCore memory uses {used} of {core_limit} characters.{over}"
    space = shelf.space(change["space"])
    about = saving.About(change["summary"], tuple(change["aliases"]), tuple(change["related"]), change["details"])
    name, outcome = saving.save_entry(shelf, space, change["entry"], change["facts"], about, today)
    return f"【{space} › {name}】 {outcome}"
