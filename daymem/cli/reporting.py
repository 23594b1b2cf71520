"""Commands about tasks and projects."""

from datetime import date
from pathlib import Path

import click

from daymem.cli.reading import filtered, open_diary, private_option
from daymem.cli.terminal import DAY, counted, is_read_by_person, json_option, say, say_all, say_json, site_option
from daymem.cli.working import warn_of_unwritten
from daymem.core.errors import DaymemError, describe, log
from daymem.store.folder import Store

project_option = click.option("--project", metavar="NAME", default="", help="Only this project.")
today_option = click.option("--today", type=DAY, help="Ask as if on this day.")


@click.command()
@click.argument("when", nargs=-1)
@project_option
@click.option("--facts", "facts_only", is_flag=True, help="Only what git and the logs show; ask no model.")
@click.option("--force", is_flag=True, help="Have the model write it again.")
@site_option
@today_option
@json_option
@click.pass_obj
def report(
    store: Store,
    when: tuple[str, ...],
    project: str,
    facts_only: bool,
    force: bool,
    site: Path | None,
    today: date | None,
    as_json: bool,
) -> None:
    """Say what landed and what is in progress; this week by default. A chosen model writes it."""
    from daymem.diary.reports import read_report
    from daymem.site.report_text import report_markdown

    if not (facts_only or site or store.settings.distiller == "offline" or store.joined):
        _have_it_written(store, " ".join(when), project, today, force)
    elif force:
        raise DaymemError("--force needs a model, on the device that writes the diary, and neither --facts nor --site.")
    index = filtered(store, site)
    made = read_report(index, " ".join(when), project, today or index.today(), facts_only)
    if as_json:
        say_json(made)
    else:
        say(report_markdown(made, index.settings["language"]))


def _have_it_written(store: Store, when: str, project: str, today: date | None, force: bool) -> None:
    """Whatever goes wrong with the model, the report of facts follows."""
    from daymem.diary.reports import asked_range
    from daymem.operations.run import refresh, write_report

    try:
        refresh(store)
    except (DaymemError, OSError) as error:
        log.warning("The diary could not be brought up to date: %s", describe(error))
        return
    result = write_report(store, *asked_range(filtered(store, None), when, project, today or store.today()), force)
    if result.tokens:
        click.echo(f"The model used {counted(result.tokens, 'token')}.", err=True)
    warn_of_unwritten(result)
    if result.stopped:
        log.warning("%s What the model has not written is given as facts.", result.stopped)


@click.command()
@project_option
@site_option
@today_option
@json_option
@click.pass_obj
def standup(store: Store, project: str, site: Path | None, today: date | None, as_json: bool) -> None:
    """The same, since your last working day."""
    from daymem.diary.reports import read_standup
    from daymem.site.report_text import standup_markdown

    index = filtered(store, site)
    made = read_standup(index, project, today or index.today())
    if as_json:
        say_json(made)
    else:
        say(standup_markdown(made["since"], made["projects"], index.settings["language"]))


@click.command()
@click.argument("task", metavar="[ID]", required=False)
@click.option("--undo", is_flag=True, help="Open it again.")
@click.pass_obj
def close(store: Store, task: str | None, undo: bool) -> None:
    """Take a task out of "In progress"; without ID, list those."""
    from daymem.diary.reports import tasks_in_progress
    from daymem.operations.tasks import close_task

    if task is not None:
        say_all(close_task(store, task, undo, is_read_by_person()))
        return
    if undo:
        raise DaymemError("Say which task to open again. Its project's page shows the id.")
    index = open_diary(store, None, with_private=False).index()
    lines = tasks_in_progress(index, index.today())
    rows = [f"{one.task.ids[0]}  {one.days[-1]}  {one.task.project}: {one.name}" for one in lines]
    say_all(rows or ["Nothing is in progress."])


@click.command()
@site_option
@private_option
@json_option
@click.pass_obj
def projects(store: Store, site: Path | None, with_private: bool, as_json: bool) -> None:
    """List the projects, the latest first."""
    from daymem.diary.reports import read_projects

    index = open_diary(store, site, with_private).index()
    found = read_projects(index, index.today())
    if as_json:
        say_json(found)
        return
    for one in found:
        counts = f"{counted(one['days'], 'day')}, {counted(one['commits'], 'commit')}, {one['open']} in progress"
        say(f"{one['name']}  {one['first']} to {one['last']}: {counts}")
    if not found:
        say("No projects yet. They come from an agent's work in a repository or a working folder.")


TITLE = "Report your work"
COMMANDS = [report, standup, close, projects]
