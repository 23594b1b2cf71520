"""`daymem note`, `title` and `caption`: the user's own words on a day."""

from datetime import date
from pathlib import Path

import click

from daymem.cli.terminal import DAY, say
from daymem.operations import decide, user_edits
from daymem.search.when import read_one_day
from daymem.store.folder import Store


@click.command()
@click.argument("day", metavar="DATE")
@click.argument("text", default="")
@click.option("--picture", "pictures", metavar="FILE", type=Path, multiple=True, help="A photo; may be repeated.")
@click.pass_obj
def note_command(store: Store, day: str, text: str, pictures: tuple[Path, ...]) -> None:
    photos = [user_edits.read_photo(path.expanduser()) for path in pictures]
    say(user_edits.add_note(store, read_one_day(day, store.today()), text, photos))


@click.command()
@click.argument("day", metavar="DATE")
@click.argument("text")
@click.pass_obj
def title_command(store: Store, day: str, text: str) -> None:
    say(user_edits.set_title(store, read_one_day(day, store.today()).isoformat(), text))


@click.command()
@click.argument("day", metavar="DATE", type=DAY)
@click.argument("image")
@click.argument("text")
@click.pass_obj
def caption_command(store: Store, day: date, image: str, text: str) -> None:
    say(decide.caption(store, str(day), image, text))
