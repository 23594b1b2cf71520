"""Commands that take something out of the diary. None of them sees a private conversation."""

from datetime import date
from pathlib import Path

import click

from daymem.cli.reading import filtered
from daymem.cli.terminal import DAY, counted, from_option, say, site_option, to_option
from daymem.core.errors import DaymemError
from daymem.store.folder import Store


@click.command()
@click.argument("folder", type=Path, default="daymem-export")
@site_option
@from_option
@to_option
@click.option("--conversations/--no-conversations", default=True, help="With the messages (default) or without.")
@click.option("--project", metavar="NAME", default="", help="Only this project's conversations.")
@click.pass_obj
def export(
    store: Store,
    folder: Path,
    site: Path | None,
    start: date | None,
    end: date | None,
    conversations: bool,
    project: str,
) -> None:
    """Write the diary as Markdown daily notes for Obsidian."""
    from daymem.operations.export import export_markdown

    count = export_markdown(filtered(store, site), folder.expanduser(), start, end, conversations, project)
    say(f"Wrote {counted(count, 'note')} to {folder.absolute()}.")


@click.command()
@click.argument("file", type=Path)
@click.option("--session", metavar="ID", help="A conversation, with all its days.")
@click.option("--day", type=DAY)
@click.option("--report", metavar="WHEN", help="Such as 上周, or 2026-12.")
@click.option("--project", metavar="NAME", default="", help="Only this project.")
@site_option
@click.pass_obj
def share(
    store: Store, file: Path, session: str | None, day: date | None, report: str | None, project: str, site: Path | None
) -> None:
    """Write a conversation, a day or a report as one HTML file."""
    from daymem.operations import share

    if sum(one is not None for one in (session, day, report)) != 1:
        raise DaymemError("Give exactly one of --session, --day and --report.")
    index, target = filtered(store, site), file.expanduser().absolute()
    if day:
        share.share_day(index, day, project, target)
    elif session is not None:
        share.share_session(index, session, project, target)
    else:
        share.share_report(index, report or "", project, target)
    say(f"Wrote {target}. Read it before you send it: it has the words as they were said.")


TITLE = "Pass it on"
COMMANDS = [export, share]
