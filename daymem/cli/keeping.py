"""Commands with which the user decides what is kept, and where."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daymem.cli.terminal import DAY, counted, json_option, say, say_all, say_json
from daymem.core.errors import DaymemError
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.sync.adopt import Adoption


@click.command()
@click.argument("text")
@click.pass_obj
def pin(store: Store, text: str) -> None:
    """Put one fact into every prompt."""
    from daymem.agent import decisions

    say(decisions.pin(store, text))


@click.command()
@click.argument("which", metavar="ID_OR_TEXT")
@click.pass_obj
def unpin(store: Store, which: str) -> None:
    """Take a pin out of the prompt."""
    from daymem.agent import decisions

    say(decisions.unpin(store, which))


@click.command("pins")
@json_option
@click.pass_obj
def list_pins(store: Store, as_json: bool) -> None:
    """List the pins."""
    from daymem.store import pins

    items = pins.pins(store).items
    if as_json:
        say_json(items)
    else:
        say_all([f"{one['id']}  {one.get('date', '')}  {one['text']}" for one in items] or ["Nothing is pinned."])


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def proposals(ctx: click.Context, as_json: bool) -> None:
    """List what a model has proposed; accept or ignore it."""
    from daymem.store import pins

    if ctx.invoked_subcommand:
        return
    if as_json:
        items = [{"reason": "", "status": ""} | one for one in pins.proposals(ctx.obj).items if one["text"]]
        say_json(sorted(items, key=lambda one: one["status"] != "pending"))
        return
    waiting = pins.waiting(ctx.obj)
    for one in waiting:
        say(
            f"{one['id']}  {one['text']}\n"
            f"{'':10}{one.get('kind', 'pin')}, from {one.get('date')}. {one.get('reason', '')}"
        )
    say(
        "\n`daymem proposals accept ID [--text EDITED]`, or `daymem proposals ignore ID`."
        if waiting
        else "Nothing waits."
    )


@proposals.command()
@click.argument("identity", metavar="ID")
@click.option("--text", help="Accept it in these words instead.")
@click.pass_obj
def accept(store: Store, identity: str, text: str | None) -> None:
    """Confirm a proposal."""
    from daymem.agent import decisions

    say(decisions.accept(store, identity, text))


@proposals.command()
@click.argument("identity", metavar="ID")
@click.pass_obj
def ignore(store: Store, identity: str) -> None:
    """Decline a proposal, for good."""
    from daymem.agent import decisions

    say(decisions.ignore(store, identity))


@click.command()
@click.argument("day", metavar="DATE", type=DAY)
@click.argument("image")
@click.argument("text")
@click.pass_obj
def caption(store: Store, day: date, image: str, text: str) -> None:
    """Caption a picture; no model will replace it."""
    from daymem.agent import decisions

    say(decisions.caption(store, str(day), image, text))


@click.command()
@click.option("--match", metavar="TEXT", help="Every message that holds this text.")
@click.option("--day", metavar="DATE", help="A whole day.")
@click.option("--session", metavar="ID", help="A whole session; `read --level 3` shows the ids.")
@click.option("--message", metavar="ID", help="One message.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
def forget(store: Store, /, yes: bool, **targets: str | None) -> None:
    """Remove something from the store and the site, for good."""
    from daymem import forget
    from daymem.agent.prompt import save_schedule

    given = [forget.Target(kind, value) for kind, value in targets.items() if value is not None]
    if len(given) != 1:
        raise DaymemError("Give exactly one of --match, --day, --session and --message.")
    found = forget.preview(store, given[0])
    say_all(found.describe())
    if found.changes:
        if not yes:
            click.confirm("Forget this for good?", abort=True, err=True)
        forget.forget(store, given[0])
        say(f"Forgotten. {forget.BEYOND_REACH}")
    save_schedule(store)


@click.command()
@click.argument("site", type=Path)
@click.pass_context
def join(ctx: click.Context, site: Path) -> None:
    """Add this device's chats to a diary that another device writes."""
    from daymem.cli.working import run
    from daymem.sync import device

    device.join(ctx.obj, site.expanduser())
    say(f"Joined. This device writes only {device.own_folder(ctx.obj)}; the writer merges it on its next run.")
    ctx.invoke(run)


@click.command()
@click.argument("site", type=Path)
@click.pass_context
def takeover(ctx: click.Context, site: Path) -> None:
    """Restore a diary from its site, and become its writer."""
    from daymem.sync.adopt import take_over

    finish_adoption(ctx, take_over(ctx.obj, site.expanduser()))


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.pass_context
def merge(ctx: click.Context, folder: Path) -> None:
    """Join another store into this one, with nothing lost."""
    from daymem import pipeline
    from daymem.sync.adopt import merge_store

    pipeline.require_writer(ctx.obj)
    finish_adoption(ctx, merge_store(ctx.obj, Store(folder)))


def finish_adoption(ctx: click.Context, adoption: "Adoption") -> None:
    from daymem import pipeline
    from daymem.agent.prompt import save_schedule
    from daymem.store import pins

    days = pipeline.refresh(ctx.obj).days
    save_schedule(ctx.obj)
    say(f"Took in {counted(adoption.intake.added, 'message')}. The diary has {counted(days, 'day')}.")
    say_all(f"Both sides had written on {day}; l1 and l2 now hold both versions." for day in adoption.conflicts)
    if waiting := pins.waiting(ctx.obj):
        say(f"To confirm with `daymem proposals`: {counted(len(waiting), 'proposal')}.")


TITLE = "Decide what is kept"
COMMANDS = [pin, unpin, list_pins, proposals, caption, forget, join, takeover, merge]
