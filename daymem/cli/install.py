"""`daymem install`, `uninstall` and `schedule`: the commands that change other programs' settings."""

import click

from daymem.cli.terminal import say, say_all
from daymem.hosts import schedule
from daymem.hosts.registry import HOSTS
from daymem.store.folder import Store

host_argument = click.argument("host", type=click.Choice(HOSTS, case_sensitive=False))


@click.command()
@host_argument
@click.pass_obj
def install_command(store: Store, host: str) -> None:
    say_all(HOSTS[host].install(store))


@click.command()
@host_argument
@click.pass_obj
def uninstall_command(store: Store, host: str) -> None:
    say_all(HOSTS[host].uninstall(store))


@click.command()
@click.argument("action", type=click.Choice(["install", "remove"]))
@click.option("--print", "only_print", is_flag=True, help="Show what would be written; change nothing.")
@click.option("--scheduler", type=click.Choice(schedule.SCHEDULERS), help="Default: this system's.")
@click.pass_obj
def schedule_command(store: Store, action: str, only_print: bool, scheduler: str | None) -> None:
    scheduler = scheduler or schedule.default_scheduler()
    if only_print:
        say_all(schedule.show(store, scheduler))
    elif action == "remove":
        schedule.remove(store, scheduler)
        say(f"The nightly run is no longer scheduled with {scheduler}.")
    else:
        schedule.install(store, scheduler)
        say(f"Scheduled with {scheduler}, for {store.root}.")
        say_all(schedule.provide_key(store))
