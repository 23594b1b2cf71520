"""`daymem export` and `share`. Neither sees a private conversation."""

from datetime import date
from pathlib import Path

import click

from daymem.cli.open_diary import public_index
from daymem.cli.terminal import DAY, counted, from_option, say, site_option, to_option
from daymem.core.errors import DaymemError
from daymem.operations import share
from daymem.operations.export import export_markdown
from daymem.store.folder import Store


@click.command()
@click.argument("folder", type=Path, default="daymem-export")
@site_option
@from_option
@to_option
@click.option("--conversations/--no-conversations", default=True, help="With the messages (default) or without.")
@click.option("--project", metavar="NAME", default="", help="Only this project's conversations.")
@click.pass_obj
def export_command(
    store: Store,
    folder: Path,
    site: Path | None,
    start: date | None,
    end: date | None,
    conversations: bool,
    project: str,
) -> None:
    count = export_markdown(public_index(store, site), folder.expanduser(), start, end, conversations, project)
    say(f"Wrote {counted(count, 'note')} to {folder.absolute()}.")


@click.command()
@click.argument("file", type=Path)
@click.option("--session", metavar="ID", help="A conversation, with all its days.")
@click.option("--day", type=DAY)
@click.option("--report", metavar="WHEN", help="Such as 上周, or 2026-12.")
@click.option("--project", metavar="NAME", default="", help="Only this project.")
@site_option
@click.pass_obj
def share_command(
    store: Store, file: Path, session: str | None, day: date | None, report: str | None, project: str, site: Path | None
) -> None:
    if [session, day, report].count(None) != 2:
        raise DaymemError("Give exactly one of --session, --day and --report.")
    index = public_index(store, site)
    target = file.expanduser().absolute()
    if day:
        share.share_day(index, day, project, target)
    elif session is not None:
        share.share_session(index, session, project, target)
    else:
        share.share_report(index, report or "", project, target)
    say(f"Wrote {target}. Read it before you send it: it has the words as they were said.")
