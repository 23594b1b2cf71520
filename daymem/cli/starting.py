"""`daymem setup`: from nothing to a diary of every agent on this machine."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from daymem.cli.terminal import counted, is_attended, say, say_all
from daymem.core.config import CHOICES, Settings
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError, describe, log
from daymem.core.programs import find_program
from daymem.distill.agents import AGENTS, terms_of_choice
from daymem.site import paths
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.hosts.host import Host
    from daymem.operations.survey import FoundSource


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
@click.option("--no-schedule", is_flag=True, help="Do not schedule a nightly run.")
@click.option(
    "--distiller",
    type=click.Choice(CHOICES["distiller"], case_sensitive=False),
    help="Who writes the diary and the reports. Any but offline is sent your chats.",
)
@click.pass_obj
def setup(store: Store, yes: bool, no_open: bool, no_schedule: bool, distiller: str | None) -> None:
    """Find your agents, build their diary, and connect them."""
    from daymem.hosts.connections import HOSTS
    from daymem.operations.distiller import choose_distiller
    from daymem.operations.survey import found_sources

    sources = found_sources(store)
    hosts = {name: host for name, host in HOSTS.items() if host.is_present() or name in [one.name for one in sources]}
    say_all(_findings(sources))
    say_all(_plan(store, sources, list(hosts.values()), no_schedule))
    say_all(_what_is_sent(store, sources, list(hosts.values()), distiller))
    if not yes:
        click.confirm("Go ahead?", default=True, abort=True, err=True)
        distiller = distiller or _ask_for_distiller(store, sources)
    if distiller:
        choose_distiller(store, distiller)
    steps: dict[str, Callable[[], Iterable[str]]] = {"run": partial(_build, store, sources)}
    steps |= {f"install {name}": partial(host.install, store, choose_model=False) for name, host in hosts.items()}
    failed = [command for command, step in steps.items() if not _succeeds(step)]
    if not no_schedule and not _succeeds(partial(_schedule, store)):  # connected agents keep it current anyway
        log.warning("No nightly run is scheduled. `daymem schedule install` tries again.")
    if not no_open and "run" not in failed:
        open_page(store.site / paths.HOME_PAGE)
    if failed:
        again = ", ".join(f"`daymem {command}`" for command in failed)
        raise DaymemError(f"Not all is set up. Mend what is named above, then run {again}.")
    if distiller not in (None, "offline"):
        say(_what_the_model_needs(store.settings))
    say('Try `daymem report`, or `daymem search "what did we change last week"`.')


def _findings(sources: list["FoundSource"]) -> Iterator[str]:
    yield "Found:" if sources else "Found no agent's logs here. `daymem ingest PATH` reads a log or an export."
    for one in sources:
        days = f", {one.first} to {one.last}" if one.first else ""
        yield f"  {one.label:<13}{counted(one.logs, 'log')}{days}, in {one.folder}"


def _plan(store: Store, sources: list["FoundSource"], hosts: list["Host"], no_schedule: bool) -> Iterator[str]:
    yield "daymem will:"
    yield f"  {'read these logs, and ' if sources else ''}build the diary in {store.site}"
    if hosts:
        yield f"  add its tools to the settings of {', '.join(host.label for host in hosts)}"
        yield "  (what an agent reads of the diary goes to that agent's model; `daymem private` keeps things from it)"
    if not no_schedule:
        yield "  run every night, by the system's scheduler"


def _what_is_sent(store: Store, sources: list["FoundSource"], hosts: list["Host"], named: str | None) -> Iterator[str]:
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


def _ask_for_distiller(store: Store, sources: list["FoundSource"]) -> str | None:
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


def _what_the_model_needs(settings: Settings) -> str:
    agent = AGENTS.get(settings.distiller)
    if agent and not find_program(agent.program, os.get_exec_path()):
        return f"The {agent.program} command was not found, so no model writes until you install it."
    if settings.distiller == "openai" and not (settings.base_url and settings.model):
        return "No model writes until you run `daymem config set baseUrl URL`, and `model NAME`."
    return "The model writes on the next run, or now with `daymem run`."


def _succeeds(step: Callable[[], Iterable[str]]) -> bool:
    """One host's broken settings do not hold up the others."""
    try:
        say_all(step())
    except (DaymemError, OSError) as error:
        log.warning("%s", describe(error))
        return False
    return True


def _build(store: Store, sources: list["FoundSource"]) -> Iterator[str]:
    from daymem.operations.run import refresh

    if unread := [one.name for one in sources if not one.is_read]:
        store.configure(sources=[*store.settings.sources, *unread])
    refreshed = refresh(store)
    days = "" if store.joined else f" The diary has {counted(refreshed.days, 'day')}:"
    yield f"{counted(refreshed.messages, 'new message')}.{days} {store.site / paths.HOME_PAGE}"


def _schedule(store: Store) -> Iterator[str]:
    from daymem.hosts import schedule

    scheduler = schedule.default_scheduler()
    schedule.install(store, scheduler)
    yield f"Scheduled with {scheduler}."
    yield from schedule.provide_key(store)


TITLE = "Start here"
COMMANDS = [setup]
