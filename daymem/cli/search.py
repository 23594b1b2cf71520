"""`daymem search`. Nothing else is here, since a search must start fast."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from daymem.cli import terminal
from daymem.cli.open_diary import open_diary, private_option
from daymem.cli.terminal import say, say_all, say_json, styled
from daymem.diary.hit_context import Context, HitContexts, context_lines
from daymem.diary.live import LiveDiary
from daymem.diary.results import Hit, Passage, Results, near_label, remarks
from daymem.diary.task_facts import TaskFacts, named_task_lines
from daymem.site.steady import steadily
from daymem.store.folder import Store

ORDER = click.Choice(["score", "time"], case_sensitive=False)
ROLE = click.Choice(["user", "assistant"], case_sensitive=False)


@click.argument("query", nargs=-1, required=True)
@terminal.site_option
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many days.")
@terminal.today_option
@terminal.from_option
@terminal.to_option
@click.option("--project", metavar="NAME", default="", help="Only conversations of this project.")
@click.option("--source", metavar="NAME", default="", help="Only conversations from this source.")
@click.option("--role", type=ROLE, help="Only what you said, or only what the agent said.")
@click.option("--order", type=ORDER, default="score", help="By time is oldest first.")
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over this many days.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@private_option
@terminal.json_option
def search_command(
    store: Store, /, site: Path | None, explain: bool, with_private: bool, as_json: bool, **options: Any
) -> None:
    diary = open_diary(store, site, with_private)
    results, found, named = _search(diary, " ".join(options.pop("query")), options)
    if as_json:
        shown = results.to_json(explain)
        for hit, fields in zip(results.hits, shown["hits"], strict=True):
            _add_contexts(fields, found[hit.date])
        say_json(shown | {"tasks": named})
        return
    for facts in named:
        say_all([*named_task_lines(facts), ""])
    if named:  # they are the answer, whatever the words have found
        results.recent.clear()
    if results.hits or results.notes or not named:
        for line in remarks(results, options["offset"], "--offset {}"):
            click.echo(styled(line, dim=True))
    for hit in results.hits:
        _print_hit(hit, found[hit.date], diary.site.absolute())
        if explain:
            say(f"  score {hit.score:.3f}: " + ", ".join(f"{name} {value:.3f}" for name, value in hit.parts.items()))
    say_all(f"{day.date}  {day.title}" for day in results.recent)
    if results.notes:
        click.echo(styled("\nDictionary and journal", bold=True))
        say_all(f"  {note.title}{near_label(note)}: {note.snippet}" for note in results.notes)


@steadily
def _search(
    diary: LiveDiary, query: str, options: dict[str, Any]
) -> tuple[Results, dict[date, list[Context]], list[TaskFacts]]:
    """Return the results, the context of each day's passages, and the tasks that the query names."""
    results = diary.search(query, **options)  # the options are named as its parameters
    contexts = HitContexts(diary.index(), query, options["role"])
    named = []
    if not options["offset"]:
        named = contexts.named_tasks(options["project"], options["start"], options["end"])
    found = {}
    for hit in results.hits:
        found[hit.date] = [contexts.of(str(hit.date), passage) for passage in hit.passages]
    results.warnings[:] = diary.index().warnings  # the tasks' files may have added to them
    return results, found, named


def _add_contexts(hit: dict[str, Any], contexts: list[Context]) -> None:
    """Each passage gets its own, and the hit that of its best."""
    for fields, context in zip([hit, *hit["passages"]], [*(contexts[:1] or [Context()]), *contexts], strict=True):
        fields.update(task=context.task, next=context.retry, editsDropped=context.edits_dropped)


def _print_hit(hit: Hit, contexts: list[Context], site: Path) -> None:
    title = styled(hit.conversation or hit.title, bold=True) + styled(near_label(hit), dim=True)
    click.echo(f"\n{styled(str(hit.date), 'cyan')}  {title}")
    for number, (passage, context) in enumerate(zip(hit.passages, contexts, strict=True)):
        if number:
            click.echo(f"  {styled(passage.conversation, bold=True)}")
        link = f"{site.as_uri()}/{passage.url}"
        if passage.project:
            link = f"{passage.project}  {link}"
        click.echo(f"  {_highlighted(passage)}")
        say_all(f"  {line}" for line in context_lines(context))
        click.echo(f"  {styled(link, dim=True)}")


def _highlighted(passage: Passage) -> str:
    text = ""
    position = 0
    for start, end in passage.marks:
        text += styled(passage.snippet[position:start]) + styled(passage.snippet[start:end], "yellow", bold=True)
        position = end
    return text + styled(passage.snippet[position:])
