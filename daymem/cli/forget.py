"""`daymem forget` and `private`."""

from collections.abc import Callable

import click

from daymem.cli.terminal import counted, json_option, say, say_all, say_json
from daymem.core.errors import DaymemError, log
from daymem.core.private import RULE_KINDS
from daymem.operations import forget, private
from daymem.store.folder import Store


@click.command()
@click.option("--match", metavar="TEXT", help="Every message that holds this text.")
@click.option("--day", metavar="DATE", help="A whole day.")
@click.option("--session", metavar="ID", help="A whole session; `read --level 3` shows the ids.")
@click.option("--message", metavar="ID", help="One message.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
def forget_command(store: Store, /, yes: bool, **options: str | None) -> None:
    targets = [forget.Target(kind, value) for kind, value in options.items() if value is not None]
    if len(targets) != 1:
        raise DaymemError("Give exactly one of --match, --day, --session and --message.")
    preview = forget.preview(store, targets[0])
    say_all(preview.describe())
    if not preview.is_possible:
        return
    if not yes:
        click.confirm("Forget this for good?", abort=True, err=True)
    result = forget.forget(store, targets[0], None if yes else preview.token)
    say_all(result.leftovers.describe())
    if holders := result.leftovers.holders:
        raise DaymemError(f"It is gone from all but the {counted(len(holders), 'file')} named above.")
    say(f"{result.caveat or 'Forgotten.'} {forget.BEYOND_REACH}")


@click.group()
def private_command() -> None:
    pass


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, metavar in (("source", "NAME"), ("project", "NAME"), ("session", "ID")):
        command = click.option(f"--{name}", metavar=metavar)(command)
    return click.pass_obj(command)


@private_command.command("add")
@rule_options
def add_rule(store: Store, /, **options: str | None) -> None:
    """Make a session, a project or a source private, past and future."""
    covered = _set_private(store, options, is_private=True)
    say(f"Private from now on. So far that covers {counted(covered.conversations, 'conversation')}.")
    if not covered.conversations:
        log.warning("Nothing in the diary fits yet. Check the spelling. A home folder stands only for itself.")
    if store.joined:
        say("That holds here at once, and on the other devices once the writer has run.")
    if covered.unknown_days:
        say(f"Not covered: {counted(covered.unknown_days, 'day')} with only a summary, which names no conversation.")


@private_command.command("remove")
@rule_options
def remove_rule(store: Store, /, **options: str | None) -> None:
    """Remove such a rule."""
    covered = _set_private(store, options, is_private=False)
    still = f" Another rule keeps {covered.still_private} of them private." if covered.still_private else ""
    say(f"The rule is removed. It covered {counted(covered.conversations, 'conversation')}.{still}")


def _set_private(store: Store, options: dict[str, str | None], is_private: bool) -> private.Covered:
    rules = [(kind, value) for kind in RULE_KINDS if (value := options[kind]) is not None]
    if len(rules) != 1:
        raise DaymemError("Give exactly one of --session, --project and --source.")
    return private.set_private(store, *rules[0], is_private)


@private_command.command("list")
@json_option
@click.pass_obj
def list_rules(store: Store, as_json: bool) -> None:
    """List the rules."""
    rules = private.all_rules(store).listed
    if as_json:
        say_json([{"kind": kind, "value": value} for kind, value in rules])
    else:
        say_all([f"{kind:<9}{value}" for kind, value in rules] or ["Nothing is private."])
