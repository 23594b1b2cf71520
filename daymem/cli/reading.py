"""Commands that read a site. They need no store."""

from datetime import date
from pathlib import Path

import click

from daymem.cli.terminal import (
    DAY,
    from_option,
    is_read_by_person,
    json_option,
    say,
    say_all,
    say_json,
    site_option,
    styled,
    to_option,
)
from daymem.core.days import clock_of
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError, log
from daymem.core.git_facts import GIT
from daymem.diary.live import LiveDiary
from daymem.diary.reading import (
    action_line,
    conversation_lines,
    conversations_on,
    day_at_level,
    find_day,
    in_time_order,
    is_action,
    journal_only_day,
    note_lines,
    threads_on,
    word_lines,
)
from daymem.diary.results import Passage, Results, remarks
from daymem.site import paths
from daymem.site.index import SiteIndex
from daymem.site.index_files import open_index
from daymem.site.shapes import PublishedDay, PublishedMessage
from daymem.store.folder import Store

private_option = click.option(
    "--private", "with_private", is_flag=True, help="Show private conversations, also in a pipe or a file."
)


def open_diary(store: Store, site: Path | None, with_private: bool) -> LiveDiary:
    """With what this device has and the site does not yet: its unmerged messages, and the dictionary as it is now."""
    for_person = with_private or is_read_by_person()
    try:
        may_have_more = store.joined or (store.dictionary_dir / "spaces").is_dir()
    except DaymemError as error:  # reading needs only the site
        log.warning("%s", error)
        may_have_more = False
    if not may_have_more:
        folder = (site or store.site).expanduser()
        return LiveDiary(folder, lambda: open_index(folder) if for_person else filtered(store, folder))
    from daymem.operations.memory import open_memory

    return open_memory(store, site, for_person).diary


def filtered(store: Store, site: Path | None) -> SiteIndex:
    """For what leaves the person's own hands."""
    from daymem.site.privacy_filter import with_privacy_filter
    from daymem.store.private import read_rules

    return with_privacy_filter(open_index((site or store.site).expanduser()), read_rules(store).all)


@click.command()
@click.argument("query", nargs=-1, required=True)
@site_option
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many days.")
@click.option("--today", type=DAY, help="Ask as if on this day.")
@from_option
@to_option
@click.option("--project", metavar="NAME", default="", help="Only conversations of this project.")
@click.option("--source", metavar="NAME", default="", help="Only conversations from this source.")
@click.option(
    "--order",
    type=click.Choice(["score", "time"], case_sensitive=False),
    default="score",
    help="By time is oldest first.",
)
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over this many days.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@private_option
@json_option
@click.pass_obj
def search(
    store: Store,
    query: tuple[str, ...],
    site: Path | None,
    limit: int,
    today: date | None,
    start: date | None,
    end: date | None,
    project: str,
    source: str,
    order: str,
    offset: int,
    explain: bool,
    with_private: bool,
    as_json: bool,
) -> None:
    """Ask in your own words, and get the day."""
    diary = open_diary(store, site, with_private)
    results = diary.search(
        " ".join(query), limit, today, start=start, end=end, project=project, source=source, order=order, offset=offset
    )
    for warning in results.warnings:
        log.warning("%s", warning)
    if as_json:
        say_json(results.to_json(explain))
    else:
        print_results(results, diary.site.absolute(), explain, offset)


def print_results(results: Results, site: Path, explain: bool, offset: int) -> None:
    for line in remarks(results, offset, "--offset {}"):
        click.echo(styled(line, dim=True))
    for hit in results.hits:
        click.echo(f"\n{styled(str(hit.date), 'cyan')}  {styled(hit.conversation or hit.title, bold=True)}")
        for at, passage in enumerate(hit.passages):
            if at:
                click.echo(f"  {styled(passage.conversation, bold=True)}")
            link = "  ".join(filter(None, [passage.project, f"{site.as_uri()}/{passage.url}"]))
            click.echo(f"  {marked(passage)}\n  {styled(link, dim=True)}")
        if explain:
            say(f"  score {hit.score:.3f}: " + ", ".join(f"{name} {value:.3f}" for name, value in hit.parts.items()))
    say_all(f"{day.date}  {day.title}" for day in results.recent)
    if results.notes:
        click.echo(styled("\nDictionary and journal", bold=True))
        say_all(f"  {note.title}: {note.snippet}" for note in results.notes)


def marked(hit: Passage) -> str:
    pieces, at = [], 0
    for start, end in hit.marks:
        pieces += [styled(hit.snippet[at:start]), styled(hit.snippet[start:end], "yellow", bold=True)]
        at = end
    return "".join([*pieces, styled(hit.snippet[at:])])


@click.command()
@click.argument("day", metavar="DATE", type=DAY)
@site_option
@click.option(
    "--level",
    type=click.IntRange(1, 3),
    default=2,
    show_default=True,
    help="1 events, 2 summary, 3 messages and actions.",
)
@private_option
@json_option
@click.pass_obj
def read(store: Store, day: date, site: Path | None, level: int, with_private: bool, as_json: bool) -> None:
    """Show one day."""
    diary, wanted = open_diary(store, site, with_private), day.isoformat()
    index = diary.index()
    journal = diary.journal(wanted) if level < 3 else []
    is_journal_only = bool(journal) and wanted not in index.cards
    found = journal_only_day(wanted) if is_journal_only else find_day(index, wanted)
    if as_json:
        say_json(day_at_level(index, found, level, journal))
    elif level == 3:
        print_level_3(found)
    else:
        print_entry(index, found, level)
        for line in note_lines(found, journal, level):
            say_all(["", line])


def progress_mark(in_progress: bool) -> str:
    return " (in progress)" if in_progress else ""


def print_entry(index: SiteIndex, day: PublishedDay, level: int) -> None:
    click.echo(f"{styled(day['date'], 'cyan')}  {styled(day['title'], bold=True)}{progress_mark(day['inProgress'])}")
    say_all(f"  · {event['text']}" for event in day["events"])
    say_all(word_lines(day))
    for thread in threads_on(index, day["date"]):
        say(f"Thread {thread['name']}: {thread['previous'] or '…'} ← → {thread['next'] or '…'}")
    if level == 2 and day["summary"]:
        say_all(["", day["summary"]])
    for conversation in conversations_on(day):
        say_all(["", *conversation_lines(conversation, level)])


def print_level_3(day: PublishedDay) -> None:
    session = None
    titles = {message["session"]: message["title"] for message in day["messages"] if "title" in message}
    for one in in_time_order(day):
        if one["session"] != session and one["source"] != GIT:
            session = one["session"]
            about = f"{one['source']}, session {session}"
            click.echo(f"{styled(titles.get(session, 'Conversation'), bold=True)}  {styled(about, dim=True)}\n")
        if is_action(one):
            click.echo(styled(f"{clock_of(one['time'])} {action_line(one)}", dim=True))
        else:
            print_message(one)
    if not day["messages"] and not day.get("actions"):
        say("Only this day's summary is kept: use --level 2.")


def print_message(message: PublishedMessage) -> None:
    who = f"{clock_of(message['time'])} {message.get('speaker', message['role'])}"
    click.echo(f"{styled(who, 'cyan')}  {styled(message['id'], dim=True)}")
    if "asked" in message:
        click.echo(styled(f"(asked: {message['asked']})", dim=True))
    say_all([message["text"], *(f"[{one['path']}] {one.get('caption', '')}" for one in message["images"]), ""])


@click.command()
@site_option
@from_option
@to_option
@private_option
@json_option
@click.pass_obj
def days(
    store: Store, site: Path | None, start: date | None, end: date | None, with_private: bool, as_json: bool
) -> None:
    """List the days, newest first."""
    found = open_diary(store, site, with_private).days(start, end)
    if as_json:
        say_json([{"date": day.date.isoformat(), "title": day.title} for day in found])
    else:
        say_all(f"{day.date}  {day.title}{progress_mark(day.in_progress)}" for day in found)


@click.command("open")
@click.argument("day", metavar="[DATE]", type=DAY, required=False)
@site_option
@click.pass_obj
def open_site(store: Store, day: date | None, site: Path | None) -> None:
    """Open the diary, or one day, in the browser."""
    index = open_index((site or store.site).expanduser().absolute())
    page = index.site / paths.HOME_PAGE
    if day:
        page = index.site / paths.day_page(find_day(index, day.isoformat())["date"])
    say(str(page))
    open_page(page)


@click.command()
@site_option
@click.option("--today", type=DAY, help="The text as it would be on this day.")
@click.option("--cwd", metavar="DIR", help="Tell only of this folder's project.")
@click.pass_obj
def prompt(store: Store, site: Path | None, today: date | None, cwd: str | None) -> None:
    """Print the text that joins an agent's prompt."""
    from daymem.diary.prompt import prompt_text
    from daymem.operations.memory import open_memory

    memory = open_memory(store, site)
    say(prompt_text(memory.prompt_sources(), today or memory.today, cwd).rstrip("\n"))


TITLE = "Read it"
COMMANDS = [search, read, days, open_site, prompt]
