"""`daymem why`."""

from pathlib import Path

import click

from daymem.cli.open_diary import open_diary, private_option
from daymem.cli.terminal import json_option, say_all, say_json, site_option, styled
from daymem.diary.why.changes import Why
from daymem.diary.why.listing import list_changes, more_line
from daymem.operations.memory import open_memory
from daymem.site.steady import read_steadily
from daymem.store.folder import Store


@click.argument("path", metavar="PATH[:LINE]")
@site_option
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over this many changes.")
@private_option
@json_option
def why_command(store: Store, path: str, site: Path | None, offset: int, with_private: bool, as_json: bool) -> None:
    diary = open_diary(store, site, with_private)
    may_be_forgotten = open_memory(store, site, for_person=True).may_be_forgotten
    if as_json:
        say_json(read_steadily(lambda: Why(diary.index(), may_be_forgotten, path).to_json(offset)))
        return
    listing = read_steadily(lambda: list_changes(Why(diary.index(), may_be_forgotten, path), offset))
    say_all(listing.lines)
    if listing.next_offset:
        click.echo(styled(f"\n{more_line(listing, '--offset {}')}", dim=True))
