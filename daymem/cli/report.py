"""The commands for projects, and for what is passed on. No report, export or share has a private conversation."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import click

from daymem.cli import terminal
from daymem.cli.open_diary import open_diary, private_option, public_index
from daymem.cli.terminal import DAY, PERIOD, as_one_text, counted, is_read_by_person, say, say_all, say_json, say_list
from daymem.core.errors import DaymemError, describe, log
from daymem.core.shapes import Json
from daymem.diary.reports import asked_range, read_projects, read_report, read_standup, tasks_in_progress
from daymem.site.index import SiteIndex
from daymem.site.report import Report, report_markdown, standup_markdown
from daymem.site.steady import read_steadily, steadily
from daymem.store.folder import Store

Rows = TypeVar("Rows")
project_option = click.option("--project", metavar="NAME", default="", help="Only this project.")


@click.argument("when", type=PERIOD, nargs=-1, callback=as_one_text)
@project_option
@click.option("--facts", "facts_only", is_flag=True, help="Only what git and the logs show; ask no model.")
@click.option("--force", is_flag=True, help="Have the model write it again.")
@terminal.site_option
@terminal.today_option
@terminal.json_option
def report_command(
    store: Store,
    when: str | None,
    project: str,
    facts_only: bool,
    force: bool,
    site: Path | None,
    today: date | None,
    as_json: bool,
) -> None:
    if not (facts_only or site or store.settings.distiller == "offline" or store.joined):
        _write_with_model(store, when or "", project, today, force)
    elif force:
        raise DaymemError("--force needs a model, on the device that writes the diary, and neither --facts nor --site.")

    def read() -> tuple[Report, str]:
        index = public_index(store, site)
        return read_report(index, when or "", project, today or index.today(), facts_only), index.settings["language"]

    report, language = read_steadily(read)
    if as_json:
        say_json(report)
    else:
        say(report_markdown(report, language))


def _write_with_model(store: Store, when: str, project: str, today: date | None, force: bool) -> None:
    """Has the model write the report. A failure only warns, since the report of facts can still be printed."""
    from daymem.cli.run import warn_of_unwritten
    from daymem.operations.run import refresh, write_report

    try:
        refresh(store)
    except (DaymemError, OSError) as error:
        log.warning("The diary could not be brought up to date: %s", describe(error))
        return
    result = write_report(store, *asked_range(public_index(store), when, project, today or store.today()), force)
    if result.tokens:
        click.echo(f"The model used {counted(result.tokens, 'token')}.", err=True)
    warn_of_unwritten(result)
    if result.stopped:
        log.warning("%s What the model has not written is given as facts.", result.stopped)


@project_option
@terminal.site_option
@terminal.today_option
@terminal.json_option
def standup_command(store: Store, project: str, site: Path | None, today: date | None, as_json: bool) -> None:
    def read() -> tuple[Json, str]:
        index = public_index(store, site)
        return read_standup(index, project, today or index.today()), index.settings["language"]

    standup, language = read_steadily(read)
    if as_json:
        say_json(standup)
    else:
        say(standup_markdown(standup["since"], standup["projects"], language))


@steadily
def _read_today(store: Store, site: Path | None, with_private: bool, read: Callable[[SiteIndex, date], Rows]) -> Rows:
    index = open_diary(store, site, with_private).index()
    return read(index, index.today())


@click.argument("task", metavar="[ID]", required=False)
@click.option("--undo", is_flag=True, help="Open it again.")
def close_command(store: Store, task: str | None, undo: bool) -> None:
    from daymem.operations.decide import close_task

    if task is not None:
        say_all(close_task(store, task, undo, is_read_by_person()))
        return
    if undo:
        raise DaymemError("Say which task to open again. Its project's page shows the id.")
    lines = _read_today(store, None, False, tasks_in_progress)
    rows = [f"{line.task.ids[0]}  {line.days[-1]}  {line.task.project}: {line.name}" for line in lines]
    say_all(rows or ["Nothing is in progress."])


@terminal.site_option
@private_option
@terminal.json_option
def projects_command(store: Store, site: Path | None, with_private: bool, as_json: bool) -> None:
    projects = _read_today(store, site, with_private, read_projects)
    rows = []
    for project in projects:
        counts = f"{counted(project['days'], 'day')}, {counted(project['commits'], 'commit')}, {project['open']}"
        rows.append(f"{project['name']}  {project['first']} to {project['last']}: {counts} in progress")
    advice = "No projects yet. They come from an agent's work in a repository or a working folder."
    say_list(as_json, projects, rows, advice)


@click.argument("folder", type=Path, default="daymem-export")
@terminal.site_option
@terminal.from_option
@terminal.to_option
@click.option("--conversations/--no-conversations", default=True, help="With the messages (default) or without.")
@click.option("--project", metavar="NAME", default="", help="Only this project's conversations.")
def export_command(store: Store, /, folder: Path, site: Path | None, **options: Any) -> None:
    from daymem.operations.export import export_markdown

    # The options are named as its parameters.
    count = read_steadily(lambda: export_markdown(public_index(store, site), folder.expanduser(), **options))
    say(f"Wrote {counted(count, 'note')} to {folder.absolute()}.")


@click.argument("file", type=Path)
@click.option("--session", metavar="ID", help="A conversation, with all its days.")
@click.option("--day", type=DAY, help="One day.")
@click.option("--report", type=PERIOD, help="Such as 上周, or 2026-12.")
@click.option("--project", metavar="NAME", default="", help="Only this project.")
@terminal.site_option
def share_command(
    store: Store, file: Path, session: str | None, day: date | None, report: str | None, project: str, site: Path | None
) -> None:
    from daymem.operations import share

    if [session, day, report].count(None) != 2:
        raise DaymemError("Give exactly one of --session, --day and --report.")
    target = file.expanduser().absolute()

    def write() -> None:
        index = public_index(store, site)
        if day:
            share.share_day(index, day, project, target)
        elif session is not None:
            share.share_session(index, session, project, target)
        else:
            share.share_report(index, report or "", project, target)

    read_steadily(write)
    say(f"Wrote {target}. Read it before you send it: it has the words as they were said.")
