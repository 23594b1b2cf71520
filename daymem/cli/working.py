"""Commands that make the diary."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daymem.cli.keys import keys
from daymem.cli.terminal import DAY, counted, is_attended, json_option, say, say_all, say_json, site_option
from daymem.core import config
from daymem.core.desktop import open_page
from daymem.core.errors import DaymemError, describe, log
from daymem.store.folder import Store

if TYPE_CHECKING:
    from daymem.distill.model_run import ModelRun
    from daymem.store.retention import Drop


@click.command()
@click.option("--site", type=Path, default="site", show_default=True, help="Where to put the sample diary.")
@click.option("--language", type=click.Choice(["zh", "en"]), help="The sample's language; by default the system's.")
@click.option("--no-open", is_flag=True, help="Do not open the browser.")
def demo(site: Path, language: str | None, no_open: bool) -> None:
    """Build a sample diary and open it. Your own store is not touched."""
    from daymem.core.language import system_language
    from daymem.demo import QUESTIONS, build_demo

    language = language or system_language()
    days = build_demo(site.absolute(), language)
    say(f"The sample diary has {days} days: {site.absolute() / 'index.html'}")
    say(f'Try: daymem search "{QUESTIONS[language]}" --site "{site}"')
    if not no_open:
        open_page(site / "index.html")


@click.command()
@click.option("--yes", is_flag=True, help="Confirm a large drop by retention.")
@click.pass_obj
def run(store: Store, yes: bool) -> None:
    """Ingest, distill and build: bring the diary up to date."""
    from daymem.operations.run import run
    from daymem.store.failures import note_failure

    try:
        refreshed, by_model = run(store, confirmed=yes)
    except (DaymemError, OSError) as error:
        with suppress(DaymemError, OSError):  # a scheduled run has nobody watching
            note_failure(store, "run", describe(error))
        raise
    note_failure(store, "run", None)
    if refreshed.waiting is None:
        say(
            f"{counted(refreshed.messages, 'new message')}. "
            f"The diary has {counted(refreshed.days, 'day')}: {store.site / 'index.html'}"
        )
    else:
        say(f"{counted(refreshed.messages, 'new message')}; {refreshed.waiting} waiting for the writer to merge them.")
    if refreshed.unread:
        click.echo(f"Seen but not read: chats of {', '.join(refreshed.unread)}. `daymem setup` adds them.", err=True)
    report_drop(store, refreshed.drop)
    report_model(by_model)


def report_drop(store: Store, drop: "Drop | None") -> None:
    from daymem.operations.run import refresh

    if drop and drop.needs_confirming:
        log.warning("With today as %s, retention would drop %s. Only their summaries would stay.", store.today(), drop)
        if not (is_attended() and click.confirm("Drop them for good?", err=True)):
            log.warning("Nothing was dropped. `daymem run --yes` confirms it; or raise retentionDays.")
            return
        drop = refresh(store, confirmed=True).drop
    if drop:
        say(f"Retention dropped {drop}. Their summaries stay.")


def report_model(result: "ModelRun | None") -> None:
    if result is None:
        return
    written = [counted(len(result.done), "day")]
    if result.reports:
        written.append(counted(result.reports, "report"))
    if result.periods:
        written.append(f"{result.periods} finished week(s), month(s) or year(s)")
    if result.tokens or result.done:
        say(f"The model summarised {' and '.join(written)}, using {counted(result.tokens, 'token')}.")
    warn_of_unwritten(result)
    for day, reason in sorted(result.failed.items()):
        log.warning("%s failed and keeps its earlier entry: %s.", day, reason)
    if result.over_budget:
        days = counted(len(result.over_budget), "day")
        log.warning("dailyTokenBudget is used up; left for tomorrow or for `daymem distill --all`: %s.", days)
    elif result.has_reports_left:
        log.warning("dailyTokenBudget is used up, so reports wait until tomorrow.")
    if result.stopped:
        raise DaymemError(result.stopped)


def warn_of_unwritten(result: "ModelRun") -> None:
    for project, reason in result.unwritten.items():
        log.warning("The report of %s keeps to the facts: %s.", project, reason)


@click.command()
@click.argument("paths", nargs=-1, type=Path)
@click.option("--again", is_flag=True, help="Also read what has not changed, to mend damaged messages or pictures.")
@click.option("--reopen", type=DAY, multiple=True, help="Bring a day that retention has closed back from its logs.")
@click.pass_obj
def ingest(store: Store, paths: tuple[Path, ...], again: bool, reopen: tuple[date, ...]) -> None:
    """Read a DSH home, a log or an export; with no path, the sources."""
    from daymem.operations.run import ingest

    result = ingest(store, [path.expanduser() for path in paths], again, list(map(str, reopen)))
    actions = f" and {counted(result.actions, 'action')}" if result.actions else ""
    say(
        f"{counted(result.messages, 'new message')}{actions} on {counted(result.days, 'day')}, "
        f"from {counted(result.files, 'changed file')}."
    )
    if result.days:
        click.echo("`daymem run` puts them into the diary.", err=True)


@click.command()
@click.argument("dates", nargs=-1, type=DAY)
@click.option("--all", "everything", is_flag=True, help="Go past backfillDays and the daily budget.")
@click.option("--force", is_flag=True, help="Redo finished entries, hand-edited ones too.")
@click.option("--dry-run", is_flag=True, help="Estimate the tokens; call no model.")
@click.pass_obj
def distill(store: Store, dates: tuple[date, ...], everything: bool, force: bool, dry_run: bool) -> None:
    """Summarise days: offline, and by the model if you have chosen one."""
    from daymem.distill.progress import Plan
    from daymem.operations.run import distill_offline, distill_with_model

    plan = Plan(tuple(map(str, dates)), everything, force)
    if dry_run:
        from daymem.distill.nightly import estimate, estimate_reports

        tokens = estimate(store, plan)
        say_all(f"{day}  about {count:,} tokens" for day, count in tokens.items())
        say(f"{counted(len(tokens), 'day')} for the model, about {sum(tokens.values()):,} tokens.")
        if for_reports := estimate_reports(store, plan, tokens):
            say(f"The reports of their weeks take about {for_reports:,} more.")
        return
    if force and not dates and is_attended():
        confirm_discarding_edits(store)
    say(f"Wrote the offline entry of {counted(distill_offline(store, plan), 'day')}.")
    result = distill_with_model(store, plan)
    report_model(result)
    if result and result.failed and plan.dates:
        raise DaymemError(f"The model failed on {', '.join(sorted(result.failed))}. Try again, or another model.")


def confirm_discarding_edits(store: Store) -> None:
    from daymem.distill.local import survey_days

    if days := [day for day, facts in survey_days(store).items() if facts.edited or facts.by == "user"]:
        question = f"You have edited {counted(len(days), 'day')}, such as {days[-1]}. --force discards edits. Go on?"
        click.confirm(question, abort=True, err=True)


@click.command()
@site_option
@click.option("--full", is_flag=True, help="Render every page and the index again.")
@click.pass_obj
def build(store: Store, site: Path | None, full: bool) -> None:
    """Write the site from the store."""
    from daymem.operations.publish import publish

    site = (site or store.site).expanduser().absolute()
    built = publish(store, site, full)
    say(f"{counted(built.days, 'day')}, {counted(built.changed, 'file')} changed: {site / 'index.html'}")


@click.command()
@click.option("--check", is_flag=True, help="Verify store and site, and say how to repair them.")
@json_option
@click.pass_obj
def status(store: Store, check: bool, as_json: bool) -> None:
    """Show sources, days, spending and failures, and what to do next."""
    from daymem import health

    report = health.status(store)
    problems = health.check(store) if check else []
    if as_json:
        say_json({**report, "problems": problems} if check else report)
    else:
        say_all(f"{label:<11}{text}" for label, text in health.status_lines(report))
        say_all(f"{'Problem':<11}{problem}" for problem in problems)
        if check and not problems:
            say(f"{'Check':<11}The store and the site are sound.")
    if problems:
        raise DaymemError(f"The check found {counted(len(problems), 'problem')}; each line names its repair.")


@click.group("config")
def settings() -> None:
    """Show or change settings."""


@settings.command("get")
@click.argument("key", required=False)
@json_option
@click.pass_obj
def get_setting(store: Store, key: str | None, as_json: bool) -> None:
    """Show one setting, or all."""
    import json

    values = vars(store.settings) | {"time_zone": store.settings.zone.key}
    if key:
        value = values[config.name_of(key)]
        say(value if isinstance(value, str) and not as_json else json.dumps(value, ensure_ascii=as_json))
    elif as_json:
        say_json({config.key_of(name): value for name, value in values.items()})
    else:
        say_all(f"{config.key_of(name)} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())


@settings.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@click.pass_obj
def set_setting(store: Store, key: str, value: str) -> None:
    """Change a setting. Separate a list's items with commas; an empty value restores the default."""
    from daymem.hosts.dsh_install import update_plugin
    from daymem.operations.distiller import choose_distiller

    name = config.name_of(key)
    if value and name in ("site_dir", "dictionary_dir"):
        value = str(Path(value).expanduser().absolute())
    typed: config.Value = value
    if value and name == "exclude":
        typed = tuple(map(with_whole_path, config.typed_list(value)))
    if name == "distiller":
        choose_distiller(store, value or None)
    else:
        store.configure(**{name: typed or None})
    update_plugin(store)
    say(f"{config.key_of(name)} is {'set' if value else 'back at its default'}.")
    say_all(consequences(store, name))


def with_whole_path(pattern: str) -> str:
    """A run starts in another folder than the one in which `./diary` was typed."""
    from daymem.core.folders import folder_text, is_absolute, is_on_disk, typed_folder

    text = folder_text(pattern)
    is_link = not is_absolute(text) and Path(text).is_symlink()
    is_path = text.partition("/")[0] in (".", "..") or ("/" in text and is_on_disk(typed_folder(text))) or is_link
    return typed_folder(text) if is_path and not is_absolute(text) else pattern


def consequences(store: Store, name: str) -> Iterator[str]:
    from daymem.core.folders import folder_text, is_home
    from daymem.distill.agents import terms_of_choice
    from daymem.operations.run import coming_drop
    from daymem.operations.survey import stored_though_excluded

    if name == "distiller" and store.settings.distiller in config.AGENT_DISTILLERS:
        yield from terms_of_choice(store.settings.distiller, store.settings)
    if name == "api_key_env" and store.settings.api_key_env:
        yield "A nightly run has none of your shell's variables. `daymem keys set` keeps the key for it."
    if name == "retention_days" and (drop := coming_drop(store)).days:
        when = "once you confirm it there" if drop.needs_confirming else "without asking"
        yield f"The next `daymem run` drops {drop}, {when}. Their summaries stay."
    if name == "exclude" and (count := stored_though_excluded(store)):
        yield f"The diary already has {counted(count, 'such session')}. `daymem forget` or `private` deals with those."
    for pattern in store.settings.exclude if name == "exclude" else ():
        if is_home(folder_text(pattern)):
            yield f'{pattern} excludes the chats held in that folder itself; "{pattern}/*" would exclude every project.'


TITLE = "Make the diary"
COMMANDS = [demo, run, ingest, distill, build, status, settings, keys]
