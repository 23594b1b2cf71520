"""`daymem why`."""

from pathlib import Path

import click

from daymem.cli.open_diary import open_diary, private_option
from daymem.cli.terminal import json_option, say_all, say_json, site_option, styled
from daymem.diary.why.changes import Why
from daymem.diary.why.listing import list_changes, more_line
from daymem.store.folder import Store


@click.argument("path", metavar="PATH[:LINE]")
@site_option
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over this many changes.")
@private_option
@json_option
def why_command(store: Store, path: str, site: Path | None, offset: int, with_private: bool, as_json: bool) -> None:
    why = Why(open_diary(store, site, with_private).index(), path)
    if as_json:
        changes = [change.to_json() for change in why.changes(offset)]
        say_json({"path": why.target.whole_path, "line": why.line, "remark": why.remark, "changes": changes})
        return
    listing = list_changes(why, offset)
    say_all(listing.lines)
    if listing.next_offset:
        click.echo(styled(f"\n{more_line(listing, '--offset {}')}", dim=True))
