"""Commands with which the user decides what is kept, and where."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daymem.cli.terminal import DAY, counted, json_option, say, say_all, say_json
from daymem.core.errors import DaymemError, log
from daymem.core.private import RULE_KINDS
from daymem.search.when import read_one_day
from daymem.store.folder import Store
from daymem.store.migrations import open_store

if TYPE_CHECKING:
    from daymem.operations.devices import Adopted
    from daymem.operations.private import Covered


@click.command()
@click.argument("text")
@click.option("--project", metavar="NAME", default="", help="Only into those of this project.")
@click.pass_obj
def pin(store: Store, text: str, project: str) -> None:
    """Put one fact into every prompt."""
    from daymem.operations import decide

    say(decide.pin(store, text, project))


@click.command()
@click.argument("which", metavar="ID_OR_TEXT")
@click.pass_obj
def unpin(store: Store, which: str) -> None:
    """Take a pin out of the prompt."""
    from daymem.operations import decide

    say(f"Unpinned: {decide.unpin(store, which)['text']}")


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
        rows = [f"{pin['id']}  {pin.get('date', '')}  {pin['text']}{_scope(pins.project_of(pin))}" for pin in items]
        say_all(rows or ["Nothing is pinned."])


def _scope(project: str) -> str:
    return f" (only in {project})" if project else ""


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def proposals(ctx: click.Context, as_json: bool) -> None:
    """List what a model has proposed; accept or ignore it."""
    from daymem.store import pins

    if ctx.invoked_subcommand:
        return
    if as_json:
        items = [{"reason": "", "status": "", **one} for one in pins.proposals(ctx.obj).items if one["text"]]
        say_json(sorted(items, key=lambda one: one["status"] != "pending"))
        return
    waiting = pins.waiting(ctx.obj)
    for one in waiting:
        say(f"{one['id']}  {one['text']}{_scope(pins.project_of(one))}")
        say(f"{'':10}{pins.kind_of(one)}, from {one.get('date')}. {one.get('reason', '')}")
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
    from daymem.operations import decide

    say_all(filter(None, decide.accept(store, identity, text)))


@proposals.command()
@click.argument("identity", metavar="ID")
@click.pass_obj
def ignore(store: Store, identity: str) -> None:
    """Decline a proposal, for good."""
    from daymem.operations import decide

    say(decide.ignore(store, identity))


@click.command()
@click.argument("day", metavar="DATE", type=DAY)
@click.argument("image")
@click.argument("text")
@click.pass_obj
def caption(store: Store, day: date, image: str, text: str) -> None:
    """Caption a picture; no model will replace it."""
    from daymem.operations import decide

    say(decide.caption(store, str(day), image, text))


@click.command()
@click.argument("day", metavar="DATE")
@click.argument("text", default="")
@click.option("--picture", "pictures", metavar="FILE", type=Path, multiple=True, help="A photo; may be repeated.")
@click.pass_obj
def note(store: Store, day: str, text: str, pictures: tuple[Path, ...]) -> None:
    """Add your own words or a photo to a day."""
    from daymem.operations import user_edits

    photos = [user_edits.read_photo(path.expanduser()) for path in pictures]
    say(user_edits.add_note(store, read_one_day(day, store.today()), text, photos))


@click.command()
@click.argument("day", metavar="DATE")
@click.argument("text")
@click.pass_obj
def title(store: Store, day: str, text: str) -> None:
    """Give a day your own title; an empty one undoes that."""
    from daymem.operations import user_edits

    say(user_edits.set_title(store, read_one_day(day, store.today()).isoformat(), text))


@click.command()
@click.option("--match", metavar="TEXT", help="Every message that holds this text.")
@click.option("--day", metavar="DATE", help="A whole day.")
@click.option("--session", metavar="ID", help="A whole session; `read --level 3` shows the ids.")
@click.option("--message", metavar="ID", help="One message.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
def forget(store: Store, /, yes: bool, **targets: str | None) -> None:
    """Remove something from the store and the site, for good."""
    from daymem.operations import forget

    given = [forget.Target(kind, value) for kind, value in targets.items() if value is not None]
    if len(given) != 1:
        raise DaymemError("Give exactly one of --match, --day, --session and --message.")
    found = forget.preview(store, given[0])
    say_all(found.describe())
    if found.is_possible:
        if not yes:
            click.confirm("Forget this for good?", abort=True, err=True)
        result = forget.forget(store, given[0], None if yes else found.token)
        leftovers = result.leftovers
        say_all(leftovers.describe())
        if leftovers.holders:
            raise DaymemError(f"It is gone from all but the {counted(len(leftovers.holders), 'file')} named above.")
        say(f"{result.caveat or 'Forgotten.'} {forget.BEYOND_REACH}")


@click.group()
def private() -> None:
    """Keep conversations from agents, models, reports and exports."""


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, value in (("source", "NAME"), ("project", "NAME"), ("session", "ID")):
        command = click.option(f"--{name}", metavar=value)(command)
    return click.pass_obj(command)


@private.command("add")
@rule_options
def add_private(store: Store, /, **targets: str | None) -> None:
    """Make a session, a project or a source private, past and future."""
    covered = set_private(store, targets, is_private=True)
    say(f"Private from now on. So far that covers {counted(covered.conversations, 'conversation')}.")
    if not covered.conversations:
        log.warning("Nothing in the diary fits yet. Check the spelling. A home folder stands only for itself.")
    if store.joined:
        say("That holds here at once, and on the other devices once the writer has run.")
    if covered.unknown_days:
        say(f"Not covered: {counted(covered.unknown_days, 'day')} with only a summary, which names no conversation.")


@private.command("remove")
@rule_options
def remove_private(store: Store, /, **targets: str | None) -> None:
    """Remove such a rule."""
    covered = set_private(store, targets, is_private=False)
    still = f" Another rule keeps {covered.still_private} of them private." if covered.still_private else ""
    say(f"The rule is removed. It covered {counted(covered.conversations, 'conversation')}.{still}")


def set_private(store: Store, targets: dict[str, str | None], is_private: bool) -> "Covered":
    from daymem.operations import private

    given = [(kind, value) for kind in RULE_KINDS if (value := targets[kind]) is not None]
    if len(given) != 1:
        raise DaymemError("Give exactly one of --session, --project and --source.")
    return private.set_private(store, *given[0], is_private)


@private.command("list")
@json_option
@click.pass_obj
def list_private(store: Store, as_json: bool) -> None:
    """List the rules."""
    from daymem.operations.private import all_rules

    rules = [{"kind": kind, "value": value} for kind, value in all_rules(store).listed]
    if as_json:
        say_json(rules)
    else:
        say_all([f"{one['kind']:<9}{one['value']}" for one in rules] or ["Nothing is private."])


@click.command()
@click.argument("site", type=Path)
@click.pass_context
def join(ctx: click.Context, site: Path) -> None:
    """Add this device's chats to a diary that another device writes."""
    from daymem.cli.working import run
    from daymem.operations import devices

    folder = devices.join(ctx.obj, site.expanduser())
    say(f"Joined. This device writes only {folder}; the writer merges it on its next run.")
    ctx.invoke(run)


@click.command()
@click.argument("site", type=Path)
@click.option("--as-it-is", is_flag=True, help="Take what is there, though some files have not arrived.")
@click.pass_obj
def takeover(store: Store, site: Path, as_it_is: bool) -> None:
    """Restore a diary from its site, and become its writer."""
    from daymem.operations import devices

    report_adoption(store, devices.take_over(store, site.expanduser(), as_it_is))


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.pass_obj
def merge(store: Store, folder: Path) -> None:
    """Join another store into this one, with nothing lost."""
    from daymem.operations import devices

    report_adoption(store, devices.merge(store, open_store(folder)))


def report_adoption(store: Store, adopted: "Adopted") -> None:
    from daymem.store import pins

    say(f"Took in {counted(adopted.messages, 'message')}. The diary has {counted(adopted.days, 'day')}.")
    say_all(f"Both sides had written on {day}; l1 and l2 now hold both versions." for day in adopted.conflicts)
    say_all(f"Not taken: the edit of {day}, which may tell of something forgotten." for day in adopted.left_out)
    if adopted.forgotten:
        say(f"Forgotten there, and so now here too: {counted(adopted.forgotten, 'message')}.")
    if adopted.settings:
        say(f"Settings that came with it: {', '.join(adopted.settings)}. `daymem config get` shows them.")
    if adopted.excluded:
        say(f"Kept in this store but out of the diary, which excludes them: {counted(adopted.excluded, 'message')}.")
    if adopted.drop:
        say(f"Retention {'would drop' if adopted.drop.needs_confirming else 'has dropped'} {adopted.drop}.")
    if waiting := pins.waiting(store):
        say(f"To confirm with `daymem proposals`: {counted(len(waiting), 'proposal')}.")


TITLE = "Decide what is kept"
COMMANDS = [note, title, pin, unpin, list_pins, proposals, caption, forget, private, join, takeover, merge]
