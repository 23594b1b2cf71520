"""What `daymem setup` says and asks about the model that writes the diary."""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress

import click

from daymem.cli.terminal import is_attended, say, say_all
from daymem.core.config import Settings
from daymem.core.programs import find_program
from daymem.distill.agents import AGENTS, terms_of_choice
from daymem.hosts.host import Host
from daymem.operations.survey import FoundSource
from daymem.store.folder import Store


def what_is_sent(store: Store, sources: list[FoundSource], hosts: list[Host], named: str | None) -> Iterator[str]:
    adds_chats = not all(one.is_read for one in sources) or not all(host.is_source(store) for host in hosts)
    if named in AGENTS:
        yield f"  have {AGENTS[named].label} write the diary and the reports"
        yield from terms_of_choice(named, store.settings)
    elif named in ("dsh", "openai"):
        recipient = "the model of your DSH" if named == "dsh" else store.settings.base_url or "the endpoint at baseUrl"
        yield f"Later runs will send your chats from every source, and your commit messages, to {recipient}."
    elif (named or store.settings.distiller) == "offline":
        yield "Summaries are made on this machine. No model is chosen, so daymem itself sends nothing."
    elif not store.settings.distiller_automatic and adds_chats:
        yield "Later runs will send the added chats to the model that you chose for distilling."


def ask_for_distiller(store: Store, sources: list[FoundSource]) -> str | None:
    """Offers each agent whose program is here, the most used first. A model that is chosen stays."""
    if store.settings.distiller != "offline" or store.joined:
        return None
    used = [source.name for source in sorted(sources, key=lambda source: -source.logs) if source.name in AGENTS]
    for name in used:
        if find_program(AGENTS[name].program, os.get_exec_path()):
            say(f"\n{AGENTS[name].label} can write each day's entry and your weekly report, with no tools and no log.")
            say_all(terms_of_choice(name, store.settings))
            with suppress(click.Abort) if not is_attended() else nullcontext():  # a script that answers once means no
                if click.confirm(f"Let {AGENTS[name].label} write them?", default=False, err=True):
                    return name
    return None


def what_the_model_needs(settings: Settings) -> str:
    agent = AGENTS.get(settings.distiller)
    if agent and not find_program(agent.program, os.get_exec_path()):
        return f"The {agent.program} command was not found, so no model writes until you install it."
    if settings.distiller == "openai" and not (settings.base_url and settings.model):
        return "No model writes until you run `daymem config set baseUrl URL`, and `model NAME`."
    return "The model writes on the next run, or now with `daymem run`."
