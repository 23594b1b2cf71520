"""`daymem prompt` and `hook`. An agent waits for these, so they import little."""

import sys
from datetime import date
from pathlib import Path

import click

from daymem.cli.terminal import DAY, json_option, say, site_option
from daymem.core.files import utf8
from daymem.hosts import hooks
from daymem.store.folder import Store


@click.command()
@site_option
@click.option("--today", type=DAY, help="The text as it would be on this day.")
@click.option("--cwd", metavar="DIR", help="Tell only of this folder's project.")
@click.pass_obj
def prompt_command(store: Store, site: Path | None, today: date | None, cwd: str | None) -> None:
    say(hooks.current_prompt(store, site, cwd, today).rstrip("\n"))


@click.command(hidden=True)
@click.argument("event", type=click.Choice(["start", "prompt", "compacted", "turn", "refresh"]))
@json_option
@click.pass_obj
def hook_command(store: Store, event: str, as_json: bool) -> None:
    """Answer a hook that `install` gave an agent.

    `start` prints the prompt text; `prompt` does so if the session lacks it, as it does once `compacted`.
    `turn` starts `refresh`, which publishes what was said.
    """
    if event == "refresh":
        hooks.refresh_after_turn(store)
    else:  # hosts speak UTF-8, whatever the locale
        payload = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        click.echo(utf8(hooks.answer_hook(store, event, payload, as_json)), nl=False)
