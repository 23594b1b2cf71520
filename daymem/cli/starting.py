"""`daymem setup`: from nothing to a diary of every agent on this machine."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from daymem.cli.terminal import counted, say, say_all
from daymem.core.config import CHOICES
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError, describe, log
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
    from daymem.cli.choosing import ask_for_distiller, what_is_sent, what_the_model_needs
    from daymem.hosts.connections import HOSTS
    from daymem.operations.distiller import choose_distiller
    from daymem.operations.survey import found_sources

    sources = found_sources(store)
    hosts = {name: host for name, host in HOSTS.items() if host.is_present() or name in [one.name for one in sources]}
    say_all(_findings(sources))
    say_all(_plan(store, sources, list(hosts.values()), no_schedule))
    say_all(what_is_sent(store, sources, list(hosts.values()), distiller))
    if not yes:
        click.confirm("Go ahead?", default=True, abort=True, err=True)
        distiller = distiller or ask_for_distiller(store, sources)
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
        say(what_the_model_needs(store.settings))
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
