"""`daymem pin`, `unpin`, `pins` and `proposals`."""

import click

from daymem.cli.terminal import json_option, say, say_all, say_json
from daymem.operations import decide
from daymem.store import pins
from daymem.store.folder import Store


@click.command()
@click.argument("text")
@click.option("--project", metavar="NAME", default="", help="Only into those of this project.")
@click.pass_obj
def pin_command(store: Store, text: str, project: str) -> None:
    say(decide.pin(store, text, project))


@click.command()
@click.argument("id_or_text")
@click.pass_obj
def unpin_command(store: Store, id_or_text: str) -> None:
    say(f"Unpinned: {decide.unpin(store, id_or_text)['text']}")


@click.command()
@json_option
@click.pass_obj
def pins_command(store: Store, as_json: bool) -> None:
    pinned = pins.pins(store).items
    if as_json:
        say_json(pinned)
    else:
        rows = [f"{pin['id']}  {pin.get('date', '')}  {pin['text']}{_scope(pins.project_of(pin))}" for pin in pinned]
        say_all(rows or ["Nothing is pinned."])


def _scope(project: str) -> str:
    return f" (only in {project})" if project else ""


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def proposals_command(ctx: click.Context, as_json: bool) -> None:
    if ctx.invoked_subcommand:
        return
    store: Store = ctx.obj
    if as_json:
        proposals = [{"reason": "", "status": "", **item} for item in pins.proposals(store).items if item["text"]]
        say_json(sorted(proposals, key=lambda proposal: proposal["status"] != "pending"))
    elif waiting := pins.waiting(store):
        for proposal in waiting:
            say(f"{proposal['id']}  {proposal['text']}{_scope(pins.project_of(proposal))}")
            say(f"{'':10}{pins.kind_of(proposal)}, from {proposal.get('date')}. {proposal.get('reason', '')}")
        say("\n`daymem proposals accept ID [--text EDITED]`, or `daymem proposals ignore ID`.")
    else:
        say("Nothing waits.")


@proposals_command.command()
@click.argument("proposal_id", metavar="ID")
@click.option("--text", help="Accept it in these words instead.")
@click.pass_obj
def accept(store: Store, proposal_id: str, text: str | None) -> None:
    """Confirm a proposal."""
    say_all(filter(None, decide.accept(store, proposal_id, text)))


@proposals_command.command()
@click.argument("proposal_id", metavar="ID")
@click.pass_obj
def ignore(store: Store, proposal_id: str) -> None:
    """Decline a proposal, for good."""
    say(decide.ignore(store, proposal_id))
